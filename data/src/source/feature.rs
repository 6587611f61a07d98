//! One feature of a table or a drawing, in a form that owes nothing to its file.

use glam::DVec3;

use crate::scene::{Altitude, Color};

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Point(DVec3),
    Line(Vec<DVec3>),
    /// Closed rings: the outline, and then the holes.
    Polygon(Vec<Vec<DVec3>>),
    /// The corners of triangles that are filled solid, with no outline.
    Hatch(Vec<DVec3>),
    /// Where a drawing's text stands.
    Text(DVec3),
}

#[derive(Clone, Debug, Default)]
pub struct Feature {
    pub parts: Vec<Part>,
    /// One for each field. Those that are null, or were not asked for, are empty.
    pub values: Vec<String>,
    /// These three are what the file itself says, if it does.
    pub color: Option<Color>,
    pub altitude: Option<Altitude>,
    pub height_m: Option<f64>,
    /// Whether its record cannot be read, which leaves it with no parts.
    pub is_damaged: bool,
    /// Whether its Z is zero only for want of one.
    pub lacks_z: bool,
}

impl Part {
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        let (points, rings): (&[DVec3], &[Vec<DVec3>]) = match self {
            Self::Point(point) | Self::Text(point) => (std::slice::from_ref(point), &[]),
            Self::Line(points) | Self::Hatch(points) => (points, &[]),
            Self::Polygon(rings) => (&[], rings),
        };
        points.iter().chain(rings.iter().flatten()).copied()
    }

    pub fn points_mut(&mut self) -> impl Iterator<Item = &mut DVec3> {
        let (points, rings): (&mut [DVec3], &mut [Vec<DVec3>]) = match self {
            Self::Point(point) | Self::Text(point) => (std::slice::from_mut(point), &mut []),
            Self::Line(points) | Self::Hatch(points) => (points, &mut []),
            Self::Polygon(rings) => (&mut [], rings),
        };
        points.iter_mut().chain(rings.iter_mut().flatten())
    }
}

impl Feature {
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        self.parts.iter().flat_map(Part::points)
    }

    pub fn points_mut(&mut self) -> impl Iterator<Item = &mut DVec3> {
        self.parts.iter_mut().flat_map(Part::points_mut)
    }

    /// Whether some of its text was not in the encoding that it was read in.
    pub fn is_garbled(&self) -> bool {
        self.values.iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER))
    }

    pub fn text(&self, field: Option<usize>) -> Option<&str> {
        Some(self.values.get(field?)?.trim()).filter(|text| !text.is_empty())
    }

    pub fn number(&self, field: Option<usize>) -> Option<f64> {
        number(self.text(field)?)
    }
}

/// A number as people store one in text: `12.5`, `12,5` or `12.5 m`. `1,200` could be either of two, so is none.
pub fn number(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches(['m', '°']).trim_end();
    let is_ambiguous = text.split_once(',').is_some_and(|(_, decimals)| decimals.len() == 3);
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite() && !is_ambiguous)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them_or_not_at_all() {
        assert!([" 12.5", "12,5", "12.50 m", "1.25e1"].iter().all(|text| number(text) == Some(12.5)));
        assert!(["", "1,200", "40 ft", "12 km", "NaN", "1.200,5"].iter().all(|text| number(text).is_none()));
    }
}

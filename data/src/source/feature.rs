//! A feature of a vector file or a CAD drawing, in a form that does not depend on the file format.

use escarp_scene::{Altitude, Color};
use glam::DVec3;

/// One single-part geometry of a feature.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    Point(DVec3),
    Line(Vec<DVec3>),
    /// Closed rings: the exterior ring, and then the holes.
    Polygon(Vec<Vec<DVec3>>),
    /// A solid fill with no outline, as a triangle list: three vertices for each triangle.
    Hatch(Vec<DVec3>),
    /// The insertion point of a text in a drawing.
    Text(DVec3),
}

/// Geometries and their attribute values.
#[derive(Clone, Debug, Default)]
pub struct Feature {
    /// The geometries. A multi-part feature has several.
    pub parts: Vec<Geometry>,
    /// One attribute value for each field. A value is empty if it is null or was not requested.
    pub values: Vec<String>,
    /// The colour, if the file specifies one.
    pub color: Option<Color>,
    /// The altitude mode, if the file specifies one.
    pub altitude: Option<Altitude>,
    /// The extrusion height, if the file specifies one.
    pub height_m: Option<f64>,
    /// Whether the feature's record could not be read. A damaged feature has no geometries.
    pub is_damaged: bool,
    /// Whether the geometry is 2D, so that its Z values of zero are not real heights.
    pub lacks_z: bool,
}

impl Geometry {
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
        self.parts.iter().flat_map(Geometry::points)
    }

    pub fn points_mut(&mut self) -> impl Iterator<Item = &mut DVec3> {
        self.parts.iter_mut().flat_map(Geometry::points_mut)
    }

    /// Whether an attribute value contains bytes that were invalid in the encoding used to read it.
    pub fn has_encoding_errors(&self) -> bool {
        self.values.iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER))
    }

    /// The trimmed value of a field. `None` if no field is given, or if the value is empty.
    pub fn text(&self, field: Option<usize>) -> Option<&str> {
        Some(self.values.get(field?)?.trim()).filter(|text| !text.is_empty())
    }

    /// The value of a field, parsed as a number.
    pub fn number(&self, field: Option<usize>) -> Option<f64> {
        parse_number(self.text(field)?)
    }
}

/// Parses a number that is stored as text, such as `12.5`, `12,5` or `12.5 m`.
///
/// Returns `None` for `1,200`, because the comma could be a decimal mark or a thousands separator.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches(['m', '°']).trim_end();
    let is_ambiguous = text.split_once(',').is_some_and(|(_, decimals)| decimals.len() == 3);
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite() && !is_ambiguous)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_number_formats_parse_and_ambiguous_ones_do_not() {
        assert!([" 12.5", "12,5", "12.50 m", "1.25e1"].iter().all(|text| parse_number(text) == Some(12.5)));
        assert!(["", "1,200", "40 ft", "12 km", "NaN", "1.200,5"].iter().all(|text| parse_number(text).is_none()));
    }
}

//! The dashes of a CAD line type.

use std::sync::Arc;

/// A dot is drawn as a dash of this fraction of the period, which the line's round ends make into a dot.
const DOT_LENGTH: f64 = 0.005;
/// AutoCAD allows 12 elements.
const MAX_ELEMENTS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LinePattern {
    /// The length after which the pattern repeats.
    pub period: f64,
    /// Where each dash starts and ends, as fractions of the period.
    dashes: Arc<[[f64; 2]]>,
}

impl LinePattern {
    /// A positive length is a dash, zero is a dot, and a negative length is a gap. `None` for a solid line.
    pub fn new(lengths: &[f64]) -> Option<Self> {
        let period: f64 = lengths.iter().map(|length| length.abs()).sum();
        let mut dashes = Vec::new();
        let mut start = 0.0;
        for length in lengths.iter().map(|length| length / period) {
            dashes.extend((length >= 0.0).then_some([start, start + length.max(DOT_LENGTH)]));
            start += length.abs();
        }
        let has_dashes_and_gaps = (1..lengths.len()).contains(&dashes.len());
        (has_dashes_and_gaps && period.is_normal() && lengths.len() <= MAX_ELEMENTS)
            .then(|| Self { period, dashes: dashes.into() })
    }

    /// The period, and where each dash starts and ends as fractions of it.
    pub fn to_fractions(&self) -> (f64, Vec<[f64; 2]>) {
        (self.period, self.dashes.to_vec())
    }

    /// The inverse of [`Self::to_fractions`]. `None` for values that no pattern has.
    pub fn from_fractions(period: f64, dashes: Vec<[f64; 2]>) -> Option<Self> {
        let are_fractions = dashes.as_flattened().iter().all(|fraction| (0.0..=1.0 + DOT_LENGTH).contains(fraction));
        (are_fractions && dashes.len() <= MAX_ELEMENTS && period.is_normal() && period > 0.0)
            .then(|| Self { period, dashes: dashes.into() })
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { period: self.period * factor, dashes: self.dashes.clone() }
    }

    /// The start and end of each dash between two distances along a line, cut to those distances.
    pub fn dashes_between(&self, [from, to]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
        let repeats = (from / self.period) as i64..=(to / self.period) as i64;
        let dashes = repeats.flat_map(move |repeat| {
            self.dashes.iter().map(move |dash| dash.map(|fraction| (repeat as f64 + fraction) * self.period))
        });
        dashes.map(move |[start, end]| [start.max(from), end.min(to)]).filter(|[start, end]| start < end)
    }
}

//! Maps the values of an attribute field to colours, by category or along a colour ramp.

use std::collections::BTreeSet;

use escarp_core::Result;
use escarp_scene::Palette;

use crate::pyramid::CancelCheck;
use crate::source::{Table, parse_number};

/// Only this many categories, the first in sorted order, get colours. The others are grey, like missing values.
const MAX_CATEGORIES: usize = 1000;
const MISSING_COLOR: [u8; 3] = [150, 150, 150];

/// The shape of a layer's colour swatch in a legend.
#[derive(Clone, Copy, PartialEq)]
pub enum LegendSymbol {
    Fill,
    Line,
    Dot,
}

/// The mapping from a field's values to colours.
pub enum Legend {
    /// One colour for each distinct value. The values are sorted.
    Categories(Vec<String>),
    /// A continuous colour ramp from the field's minimum (`low`) to its maximum (`high`).
    Ramp { palette: Palette, low: f64, high: f64 },
}

impl Legend {
    /// Reads a field's values from the whole table, ignoring the layer's filter, so that filtering changes no colour.
    pub(super) fn from_table(table: &Table, field: usize, palette: Palette, check: CancelCheck) -> Result<Self> {
        let mut names = BTreeSet::new();
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for feature in table.features("", &[field])? {
            check()?;
            let Some(feature) = Some(feature?).filter(|feature| !feature.parts.is_empty()) else { continue };
            names.extend(feature.text(Some(field)).filter(|_| palette == Palette::Categories).map(str::to_owned));
            if names.len() > MAX_CATEGORIES {
                names.pop_last();
            }
            if let Some(value) = feature.number(Some(field)) {
                low = low.min(value);
                high = high.max(value);
            }
        }
        Ok(if palette == Palette::Categories {
            Self::Categories(names.into_iter().collect())
        } else {
            Self::Ramp { palette, low, high }
        })
    }

    /// The colour and text of each legend row: every category, or five steps of a ramp from high to low.
    pub fn rows(&self) -> Vec<([u8; 3], String)> {
        let values = match *self {
            Self::Categories(ref names) => names.clone(),
            Self::Ramp { low, high, .. } if low <= high => {
                // Round to about two significant figures of the range, which is enough to tell the steps apart.
                let scale = 10_f64.powi((2.0 - (high - low).log10()).clamp(0.0, 9.0) as i32);
                let value = |step| ((high + (low - high) * f64::from(step) / 4.0) * scale).round() / scale;
                (0..if low < high { 5 } else { 1 }).map(|step| value(step).to_string()).collect()
            }
            Self::Ramp { .. } => Vec::new(),
        };
        values.into_iter().map(|value| (self.color(&value), value)).collect()
    }

    /// The sRGB colour for a field value. Grey if the value is not a known category or, for a ramp, not a number.
    pub fn color(&self, value: &str) -> [u8; 3] {
        let color = match self {
            Self::Categories(names) => {
                names.binary_search_by(|name| name.as_str().cmp(value)).ok().map(Palette::category)
            }
            Self::Ramp { palette, low, high } => {
                let fraction = |value: f64| if high > low { (value - low) / (high - low) } else { 0.5 };
                parse_number(value).map(|value| palette.color_at(fraction(value)))
            }
        };
        color.unwrap_or(MISSING_COLOR)
    }
}

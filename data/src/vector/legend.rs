//! Maps the values of an attribute field to colours, by category or along a colour ramp.

use escarp_core::Result;
use escarp_scene::Palette;
use itertools::Itertools;

use crate::pyramid::CancelCheck;
use crate::source::{FieldValues, Table, parse_number};

/// The colour of a missing value, and of the categories past the first thousand.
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
    /// One colour for each distinct value. The values are sorted. A repeated or empty one stands for a category of
    /// which a server shares no feature.
    Categories(Vec<String>),
    /// A continuous colour ramp from the field's minimum (`low`) to its maximum (`high`).
    Ramp { palette: Palette, low: f64, high: f64 },
}

impl Legend {
    /// Reads a field's values from the whole table, ignoring the layer's filter, so that filtering changes no colour.
    pub(super) fn from_table(table: &Table, field: usize, palette: Palette, check: CancelCheck) -> Result<Self> {
        Ok(match table.field_values(field, palette == Palette::Categories, check)? {
            FieldValues::Categories(names) => Self::Categories(names),
            FieldValues::Range([low, high]) => Self::Ramp { palette, low, high },
        })
    }

    /// The colour and text of each legend row: every category, or five steps of a ramp from high to low.
    pub fn rows(&self) -> Vec<([u8; 3], String)> {
        let values = match *self {
            Self::Categories(ref names) => names.iter().filter(|name| !name.is_empty()).dedup().cloned().collect(),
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
                let index = names.partition_point(|name| name.as_str() < value);
                names.get(index).filter(|name| *name == value && !value.is_empty()).map(|_| Palette::category(index))
            }
            Self::Ramp { palette, low, high } => {
                let fraction = |value: f64| if high > low { (value - low) / (high - low) } else { 0.5 };
                parse_number(value).map(|value| palette.color_at(fraction(value)))
            }
        };
        color.unwrap_or(MISSING_COLOR)
    }
}

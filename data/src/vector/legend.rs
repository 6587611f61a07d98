//! The colours that a field's values are given.

use std::collections::BTreeSet;

use crate::Result;
use crate::scene::Palette;
use crate::source::{Table, number};

/// Values past this many, in order, are grey like those that are missing.
const MOST_CATEGORIES: usize = 1000;
const MISSING: [u8; 3] = [150, 150, 150];

/// The shape that a legend shows a colour in.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Fill,
    Line,
    Dot,
}

pub enum Legend {
    /// In order.
    Categories(Vec<String>),
    Ramp {
        palette: Palette,
        low: f64,
        high: f64,
    },
}

impl Legend {
    /// Of the whole table, so that a filter changes no colour.
    pub(super) fn survey(table: &Table, field: usize, palette: Palette) -> Result<Self> {
        let (mut names, mut low, mut high) = (BTreeSet::new(), f64::INFINITY, f64::NEG_INFINITY);
        for feature in table.features("", &[field])? {
            let Some(feature) = Some(feature?).filter(|feature| !feature.parts.is_empty()) else { continue };
            names.extend(feature.text(Some(field)).filter(|_| palette == Palette::Categories).map(str::to_owned));
            if names.len() > MOST_CATEGORIES {
                names.pop_last();
            }
            feature.number(Some(field)).into_iter().for_each(|value| (low, high) = (low.min(value), high.max(value)));
        }
        Ok(if palette == Palette::Categories {
            Self::Categories(names.into_iter().collect())
        } else {
            Self::Ramp { palette, low, high }
        })
    }

    /// Each category, or five steps of a ramp from the top, with its colour.
    pub fn rows(&self) -> Vec<([u8; 3], String)> {
        let values = match *self {
            Self::Categories(ref names) => names.clone(),
            Self::Ramp { low, high, .. } if low <= high => {
                // Two figures of the range tell the steps apart.
                let scale = 10_f64.powi((2.0 - (high - low).log10()).clamp(0.0, 9.0) as i32);
                let value = |step| ((high + (low - high) * f64::from(step) / 4.0) * scale).round() / scale;
                (0..if low < high { 5 } else { 1 }).map(|step| value(step).to_string()).collect()
            }
            Self::Ramp { .. } => Vec::new(),
        };
        values.into_iter().map(|value| (self.color(&value), value)).collect()
    }

    pub fn color(&self, value: &str) -> [u8; 3] {
        let color = match self {
            Self::Categories(names) => {
                names.binary_search_by(|name| name.as_str().cmp(value)).ok().map(Palette::category)
            }
            Self::Ramp { palette, low, high } => {
                number(value).map(|it| palette.at(if high > low { (it - low) / (high - low) } else { 0.5 }))
            }
        };
        color.unwrap_or(MISSING)
    }
}

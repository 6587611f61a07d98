//! Colour ramps for numbers, and a palette for categories.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Palette {
    /// A separate colour for each value. The other palettes are ramps over numbers.
    Categories,
    Viridis,
    Magma,
    Blues,
    Reds,
    Spectral,
}

impl Palette {
    pub fn category(index: usize) -> [u8; 3] {
        // Steps of the golden ratio keep each new hue far from all earlier hues.
        let generated = || colorous::SINEBOW.eval_continuous((index as f64 * 0.618_034).fract());
        colorous::TABLEAU10.get(index).copied().unwrap_or_else(generated).as_array()
    }

    /// The ramp's colour at a position from 0 to 1.
    pub fn color_at(self, position: f64) -> [u8; 3] {
        let color = match self {
            Self::Viridis | Self::Categories => colorous::VIRIDIS.eval_continuous(position),
            Self::Magma => colorous::MAGMA.eval_continuous(position),
            Self::Blues => colorous::BLUES.eval_continuous(position),
            Self::Reds => colorous::REDS.eval_continuous(position),
            Self::Spectral => colorous::SPECTRAL.eval_continuous(1.0 - position),
        };
        color.as_array()
    }
}

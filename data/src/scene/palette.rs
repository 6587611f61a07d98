//! The sets of colours that values are drawn through.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Palette {
    /// A colour for each value. The others are ramps over numbers.
    Categories,
    Viridis,
    Magma,
    Blues,
    Reds,
    Spectral,
}

impl Palette {
    pub fn category(index: usize) -> [u8; 3] {
        // Steps of the golden ratio keep each new hue far from all before it.
        let further = || colorous::SINEBOW.eval_continuous((index as f64 * 0.618_034).fract());
        colorous::TABLEAU10.get(index).copied().unwrap_or_else(further).as_array()
    }

    /// `share` runs from 0 to 1 along the ramp.
    pub fn at(self, share: f64) -> [u8; 3] {
        let color = match self {
            Self::Viridis | Self::Categories => colorous::VIRIDIS.eval_continuous(share),
            Self::Magma => colorous::MAGMA.eval_continuous(share),
            Self::Blues => colorous::BLUES.eval_continuous(share),
            Self::Reds => colorous::REDS.eval_continuous(share),
            Self::Spectral => colorous::SPECTRAL.eval_continuous(1.0 - share),
        };
        color.as_array()
    }
}

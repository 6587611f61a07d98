//! The style that a file gives one feature.

use serde::{Deserialize, Serialize};

/// Colours are sRGB with alpha. A setting is `None` where the file leaves it open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FeatureStyle {
    pub dot_color: Option<[u8; 4]>,
    pub line_color: Option<[u8; 4]>,
    pub line_width_px: Option<f32>,
    pub fill_color: Option<[u8; 4]>,
    pub is_filled: Option<bool>,
    pub is_outlined: Option<bool>,
}

impl FeatureStyle {
    /// This style, with the settings that it leaves open taken from `base`.
    pub fn or(self, base: Self) -> Self {
        Self {
            dot_color: self.dot_color.or(base.dot_color),
            line_color: self.line_color.or(base.line_color),
            line_width_px: self.line_width_px.or(base.line_width_px),
            fill_color: self.fill_color.or(base.fill_color),
            is_filled: self.is_filled.or(base.is_filled),
            is_outlined: self.is_outlined.or(base.is_outlined),
        }
    }
}

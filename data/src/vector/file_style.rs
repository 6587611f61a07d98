//! Decides which parts of the styles in a file apply. Whatever the layer's own style sets replaces them.

use escarp_scene::Style;
use serde::Serialize;

use crate::source::FeatureStyle;

/// Which parts of a file's styles are used. By default, none are.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct FileStyleUse {
    colors: bool,
    line_widths: bool,
    fill_colors: bool,
    fill_opacities: bool,
}

impl FileStyleUse {
    pub fn unless_set(style: &Style) -> Self {
        let colors = style.color.is_none() && style.color_by.is_none() && !style.water;
        Self {
            colors,
            line_widths: style.width_px.is_none() && style.width_m.is_none(),
            fill_colors: colors && style.fill_color.is_none(),
            fill_opacities: colors && style.fill_color.is_none() && style.fill_opacity.is_none(),
        }
    }

    /// The parts of a feature's style that are used.
    pub fn filter(self, style: FeatureStyle) -> FeatureStyle {
        FeatureStyle {
            dot_color: style.dot_color.filter(|_| self.colors),
            line_color: style.line_color.filter(|_| self.colors),
            line_width_px: style.line_width_px.filter(|_| self.line_widths),
            is_outlined: style.is_outlined.filter(|_| self.colors && self.line_widths),
            fill_color: style.fill_color.filter(|_| self.fill_colors),
            is_filled: style.is_filled.filter(|_| self.fill_opacities),
        }
    }

    /// The opacity of a feature's fill, if its filtered style sets one and the layer does not.
    pub fn fill_opacity(self, style: FeatureStyle) -> Option<f32> {
        let opacity = if style.is_filled == Some(false) { Some(0.0) } else { style.fill_color.map(opacity_of) };
        opacity.filter(|_| self.fill_opacities)
    }
}

pub(super) fn opacity_of([.., alpha]: [u8; 4]) -> f32 {
    f32::from(alpha) / 255.0
}

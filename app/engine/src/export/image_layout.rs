//! The ways in which an exported image, or the live view, arranges one or more views.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Which views an image holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImageLayout {
    /// One view.
    #[default]
    Flat,
    /// A stereo pair: the left eye's view on the left, and the right eye's on the right.
    SideBySide,
    /// A stereo pair in one view, for red and cyan glasses.
    Anaglyph,
    /// The view on the left, and its greyscale depth map on the right.
    Depth,
    /// A 360° view around the camera, in the equirectangular projection.
    Panorama,
}

impl ImageLayout {
    /// Every layout.
    pub const ALL: [Self; 5] = [Self::Flat, Self::SideBySide, Self::Anaglyph, Self::Depth, Self::Panorama];
    /// Every layout, with its name in a menu.
    pub const NAMED: [(Self, &str); 5] = [
        (Self::Flat, "One view"),
        (Self::SideBySide, "Side by side"),
        (Self::Anaglyph, "Anaglyph"),
        (Self::Depth, "With depth"),
        (Self::Panorama, "360° panorama"),
    ];

    /// The layout's name on the command line and in stored settings.
    pub fn key(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::SideBySide => "side-by-side",
            Self::Anaglyph => "anaglyph",
            Self::Depth => "depth",
            Self::Panorama => "panorama",
        }
    }

    /// One line of help for the user.
    pub fn description(self) -> &'static str {
        match self {
            Self::Flat => "One view",
            Self::SideBySide => "The left eye's view, and the right's beside it",
            Self::Anaglyph => "For red and cyan glasses",
            Self::Depth => "The view, and beside it its depth in grey",
            Self::Panorama => "All round the camera, as an equirectangular picture",
        }
    }

    /// Whether the image has a view for each eye.
    pub fn is_stereo(self) -> bool {
        matches!(self, Self::SideBySide | Self::Anaglyph)
    }

    /// The number of views that are placed side by side in the image.
    pub fn columns(self) -> u32 {
        if matches!(self, Self::SideBySide | Self::Depth) { 2 } else { 1 }
    }

    /// Combines one row from each of the two views into one row of the image.
    pub fn join_rows(self, left: &[[u8; 4]], right: &[[u8; 4]]) -> Vec<[u8; 4]> {
        let anaglyph = |(left, right): (&[u8; 4], &[u8; 4])| [left[0], right[1], right[2], left[3].max(right[3])];
        if self == Self::Anaglyph { left.iter().zip(right).map(anaglyph).collect() } else { [left, right].concat() }
    }
}

impl FromStr for ImageLayout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let layout = Self::ALL.into_iter().find(|layout| layout.key() == text);
        layout.ok_or("give flat, side-by-side, anaglyph, depth or panorama")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_has_the_same_key_as_a_flag_and_in_stored_settings() {
        for layout in ImageLayout::ALL {
            assert_eq!(serde_json::to_value(layout).unwrap(), layout.key());
            assert_eq!(layout.key().parse(), Ok(layout));
        }
    }
}

//! What is asked of a picture, or of each frame of a film.

use std::ops::RangeInclusive;

use escarp_data::export::{Format, Furniture};
use escarp_data::scene::View;
use escarp_render::Finish;
use glam::UVec2;
use serde::{Deserialize, Serialize};

/// A style's pixel is this part of an inch on paper, or else one pixel of a picture with this many.
const STYLE_DPI: f64 = 96.0;
const STYLE_PIXELS: f64 = 1920.0 * 1080.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// One view
    #[default]
    Flat,
    /// The left eye's view, and the right's beside it
    SideBySide,
    /// For red and cyan glasses
    Anaglyph,
    /// The view, and beside it its depth in grey
    Depth,
    /// All round the camera, as an equirectangular picture
    Panorama,
}

impl Layout {
    pub const NAMED: [(Self, &str); 5] = [
        (Self::Flat, "One view"),
        (Self::SideBySide, "Side by side"),
        (Self::Anaglyph, "Anaglyph"),
        (Self::Depth, "With depth"),
        (Self::Panorama, "360° panorama"),
    ];

    pub fn is_stereo(self) -> bool {
        matches!(self, Self::SideBySide | Self::Anaglyph)
    }

    /// How many views lie across the picture.
    pub fn columns(self) -> u32 {
        if matches!(self, Self::SideBySide | Self::Depth) { 2 } else { 1 }
    }

    /// A row of the picture from that of each of its two views.
    pub fn join(self, left: &[[u8; 4]], right: &[[u8; 4]]) -> Vec<[u8; 4]> {
        let mixed = |(left, right): (&[u8; 4], &[u8; 4])| [left[0], right[1], right[2], left[3].max(right[3])];
        if self == Self::Anaglyph { left.iter().zip(right).map(mixed).collect() } else { [left, right].concat() }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Picture {
    /// Of the whole file.
    pub size: UVec2,
    pub dpi: Option<u16>,
    pub samples: u32,
    /// The picture's pixels for each of a style's. With none, it suits the size.
    pub scale: Option<f64>,
    #[serde(skip)]
    pub tile_px: u32,
    pub is_transparent: bool,
    pub layout: Layout,
    pub stereo_strength: f64,
    pub furniture: Furniture,
}

impl Default for Picture {
    fn default() -> Self {
        let Finish { samples, tile_px, .. } = Finish::default();
        Self {
            size: UVec2::new(1920, 1080),
            dpi: None,
            samples,
            scale: None,
            tile_px,
            is_transparent: false,
            layout: Layout::Flat,
            stereo_strength: 1.0,
            furniture: Furniture::default(),
        }
    }
}

impl Picture {
    pub const SIDE: RangeInclusive<u32> = 1..=30_000;
    /// Of one that is held in memory whole.
    pub const LARGEST_HELD: u32 = 8192;
    pub const USUAL_PANORAMA: UVec2 = UVec2::new(4096, 2048);
    pub const WIDEST_PANORAMA: u32 = 16_384;
    pub const DPI: RangeInclusive<u16> = 10..=4800;
    pub const SAMPLES: RangeInclusive<u32> = 1..=Finish::MOST_SAMPLES;
    pub const SCALE: RangeInclusive<f64> = 0.1..=32.0;
    pub const STEREO_STRENGTH: RangeInclusive<f64> = 0.1..=4.0;

    /// Says why it cannot be made, if it cannot.
    pub fn check(&self, view: &View, format: Format) -> Result<(), String> {
        let (UVec2 { x: width, y: height }, is_panorama) = (self.size, self.layout == Layout::Panorama);
        let is_in_range = Self::SAMPLES.contains(&self.samples)
            && self.dpi.is_none_or(|dpi| Self::DPI.contains(&dpi))
            && self.scale.is_none_or(|scale| Self::SCALE.contains(&scale))
            && Self::STEREO_STRENGTH.contains(&self.stereo_strength);
        Err(if !Self::SIDE.contains(&width) || !Self::SIDE.contains(&height) {
            format!("{width} x {height} pixels cannot be; a side is from 1 to 30,000")
        } else if !is_in_range {
            "the samples, the DPI, the scale or the stereo strength is out of range".into()
        } else if width % self.layout.columns() != 0 {
            "two views side by side need an even width".into()
        } else if is_panorama && (width != 2 * height || width > Self::WIDEST_PANORAMA) {
            "a panorama is twice as wide as it is high, and at most 16,384 pixels".into()
        } else if is_panorama && !self.furniture.is_bare() {
            "a panorama has no corners for a title, a legend, an arrow, a scale bar or credits".into()
        } else if view.orthographic && (is_panorama || self.layout.is_stereo()) {
            "a top-down view has no perspective for stereo or a panorama".into()
        } else if self.is_transparent && format == Format::Jpeg {
            "a JPEG cannot be transparent; choose PNG or TIFF".into()
        } else {
            return Ok(());
        })
    }

    /// Of each view in it.
    pub fn view_size(&self) -> UVec2 {
        self.size.with_x(self.size.x / self.layout.columns())
    }

    pub fn style_scale(&self) -> f64 {
        // A panorama is looked at a part at a time.
        let seen = self.view_size().as_dvec2() / if self.layout == Layout::Panorama { 3.0 } else { 1.0 };
        let on_screen = (seen.element_product() / STYLE_PIXELS).sqrt().max(1.0);
        self.scale.unwrap_or(self.dpi.map_or(on_screen, |dpi| (f64::from(dpi) / STYLE_DPI).min(*Self::SCALE.end())))
    }

    pub fn finish(&self) -> Finish {
        let has_depths = self.layout == Layout::Depth;
        Finish { samples: self.samples, tile_px: self.tile_px, has_clear_sky: self.is_transparent, has_depths }
    }

    /// The same picture as it would look shrunk to fit a size, and quick to draw.
    pub fn reduced(&self, room: UVec2) -> Self {
        let ratio = (room.as_dvec2() / self.size.as_dvec2()).min_element().min(1.0);
        let size = (self.size.as_dvec2() * ratio / 2.0).round().as_uvec2().max(UVec2::ONE) * 2;
        Self { size, scale: Some(self.style_scale() * ratio), samples: self.samples.min(3), ..self.clone() }
    }
}

//! The options of an exported image, or of each frame of a video, with their limits and validation.

use std::ops::RangeInclusive;

use escarp_data::export::{Decorations, Format};
use escarp_data::scene::View;
use escarp_render::TiledOptions;
use glam::UVec2;
use serde::{Deserialize, Serialize};

/// Styles give line widths and text sizes in *style pixels*. On paper, there are this many style pixels to the inch.
const STYLE_DPI: f64 = 96.0;
/// With no DPI, a style pixel is one image pixel in images of up to this many pixels, and grows in larger images.
const REFERENCE_PIXEL_COUNT: f64 = 1920.0 * 1080.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ImageLayout {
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

impl ImageLayout {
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

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ImageOptions {
    /// The size of the whole image in pixels, including both views of a side-by-side layout.
    pub size: UVec2,
    pub dpi: Option<u16>,
    /// The number of antialiasing samples per pixel.
    pub samples: u32,
    /// Image pixels per style pixel. With `None`, [`Self::style_scale`] derives it from the DPI or the size.
    pub scale: Option<f64>,
    /// The longest side of the pieces in which the image is rendered.
    #[serde(skip)]
    pub tile_px: u32,
    pub is_transparent: bool,
    pub layout: ImageLayout,
    /// A multiplier for the separation of the eyes.
    pub stereo_strength: f64,
    /// The title, legend, north arrow, scale bar and credits.
    pub furniture: Decorations,
}

impl Default for ImageOptions {
    fn default() -> Self {
        let TiledOptions { samples, tile_px, .. } = TiledOptions::default();
        Self {
            size: UVec2::new(1920, 1080),
            dpi: None,
            samples,
            scale: None,
            tile_px,
            is_transparent: false,
            layout: ImageLayout::Flat,
            stereo_strength: 1.0,
            furniture: Decorations::default(),
        }
    }
}

impl ImageOptions {
    pub const SIDE: RangeInclusive<u32> = 1..=30_000;
    /// The longest side of an image that must be held in memory whole, and cannot be streamed in rows.
    pub const MAX_IN_MEMORY_SIDE: u32 = 8192;
    pub const DEFAULT_PANORAMA_SIZE: UVec2 = UVec2::new(4096, 2048);
    pub const MAX_PANORAMA_WIDTH: u32 = 16_384;
    pub const DPI: RangeInclusive<u16> = 10..=4800;
    pub const SAMPLES: RangeInclusive<u32> = 1..=TiledOptions::MAX_SAMPLES;
    pub const SCALE: RangeInclusive<f64> = 0.1..=32.0;
    pub const STEREO_STRENGTH: RangeInclusive<f64> = 0.1..=4.0;

    /// Validates the options for this view and file format. The error is a message for the user.
    pub fn validate(&self, view: &View, format: Format) -> Result<(), String> {
        let UVec2 { x: width, y: height } = self.size;
        let is_panorama = self.layout == ImageLayout::Panorama;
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
        } else if is_panorama && (width != 2 * height || width > Self::MAX_PANORAMA_WIDTH) {
            "a panorama is twice as wide as it is high, and at most 16,384 pixels".into()
        } else if is_panorama && !self.furniture.is_empty() {
            "a panorama has no corners for a title, a legend, an arrow, a scale bar or credits".into()
        } else if view.orthographic && (is_panorama || self.layout.is_stereo()) {
            "a top-down view has no perspective for stereo or a panorama".into()
        } else if self.is_transparent && format == Format::Jpeg {
            "a JPEG cannot be transparent; choose PNG or TIFF".into()
        } else {
            return Ok(());
        })
    }

    /// The size of one view, which is half as wide as the image in a side-by-side layout.
    pub fn view_size(&self) -> UVec2 {
        self.size.with_x(self.size.x / self.layout.columns())
    }

    /// Image pixels per style pixel: the factor by which lines and labels are enlarged.
    pub fn style_scale(&self) -> f64 {
        // A panorama viewer shows about a third of the image's width at a time.
        let visible_size = self.view_size().as_dvec2() / if self.layout == ImageLayout::Panorama { 3.0 } else { 1.0 };
        let screen_scale = (visible_size.element_product() / REFERENCE_PIXEL_COUNT).sqrt().max(1.0);
        let print_scale = self.dpi.map(|dpi| (f64::from(dpi) / STYLE_DPI).min(*Self::SCALE.end()));
        self.scale.or(print_scale).unwrap_or(screen_scale)
    }

    pub fn tiled_options(&self) -> TiledOptions {
        let has_depths = self.layout == ImageLayout::Depth;
        TiledOptions { samples: self.samples, tile_px: self.tile_px, has_clear_sky: self.is_transparent, has_depths }
    }

    /// Options for a quick preview: the same image, scaled down to fit `max_size`, with few samples.
    pub fn for_preview(&self, max_size: UVec2) -> Self {
        let ratio = (max_size.as_dvec2() / self.size.as_dvec2()).min_element().min(1.0);
        let size = (self.size.as_dvec2() * ratio / 2.0).round().as_uvec2().max(UVec2::ONE) * 2;
        Self { size, scale: Some(self.style_scale() * ratio), samples: self.samples.min(3), ..self.clone() }
    }
}

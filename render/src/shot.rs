//! What a picture is of, and how well it is drawn.

use escarp_data::scene::{Camera, Preset, Scene, View};
use escarp_data::site::Site;
use glam::DVec3;

use crate::Viewpoint;

/// Texels then look between 0.7 and 1.4 pixels wide.
pub const TEXEL_PX: f64 = std::f64::consts::SQRT_2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    pub error_px: f64,
    /// How many jittered samples make the picture.
    pub samples: u32,
    /// How many of the screen's pixels one of the picture's spans. Lines keep their width on the screen.
    pub pixel_size: u32,
    /// The most samples of a photo to take along a pixel's footprint.
    pub taps: u32,
    /// Shadows are found at every nth pixel of the picture, and ambient light at every 2nth.
    pub light_stride: u32,
    /// A frame's budget of surfel rays, for each tile of the screen. With none, surfels stay as they are.
    pub rays_per_tile: u32,
    pub spared: Spared,
}

/// What a hurried picture goes without.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spared {
    /// Every surface then has the ambient light of an open slope.
    pub surfels: bool,
    /// The ground keeps its materials' colours.
    pub detail_textures: bool,
    /// With their reflections and the light that they block.
    pub object_shadows: bool,
    /// Objects are simplified and left out as if they were this many halvings smaller.
    pub object_halvings: u8,
    /// From 0 for none to 3 for the most: where lines crowd, some are left out and the rest are the stronger.
    pub crowded_lines: u8,
}

impl Quality {
    /// After this many frames at full quality, surfels have settled from any change.
    pub const SETTLING_FRAMES: u32 = 20;
    pub const FULL_SAMPLES: u32 = 8;

    pub fn full(view: &View) -> Self {
        let samples = Self::FULL_SAMPLES;
        let (error_px, spared) = (view.error_px, Spared::default());
        Self { error_px, samples, pixel_size: 1, taps: 3, light_stride: 1, rays_per_tile: 12, spared }
    }

    /// Many samples average a texture themselves, so each may read a sharper mip.
    pub(crate) fn anisotropy(self) -> f32 {
        if self.samples > 1 { 6.0 } else { 2.0 }
    }

    /// With one sample, a tile reaches its first mip just as its parent, which equals that, takes over.
    pub(crate) fn mip_bias(self) -> f32 {
        if self.samples > 1 { -0.5 } else { TEXEL_PX.log2() as f32 }
    }
}

/// Everything that decides a picture.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub site: &'a Site,
    pub scene: &'a Scene,
    pub viewpoint: Viewpoint,
    pub quality: Quality,
    /// The camera's, in metres a second. With none, as for a still, no windows are kept and labels stay where they are.
    pub velocity: Option<DVec3>,
    /// Whether to show the wireframe, the levels and the windows.
    pub shows_overlay: bool,
}

impl Shot<'_> {
    /// Where a time cannot place the sun, its angles do; those who set a time report that.
    pub(crate) fn toward_sun(&self) -> DVec3 {
        let (sun, frame) = (&self.scene.sun, &self.site.frame);
        let [azimuth, elevation] = sun.angles(frame.place).unwrap_or([sun.azimuth, sun.elevation]);
        Camera { eye: DVec3::ZERO, heading: azimuth + frame.true_north, pitch: elevation }.forward()
    }

    pub fn is_natural(&self) -> bool {
        self.scene.look.preset == Preset::Natural
    }

    /// How many of the picture's pixels one of a style's spans.
    pub(crate) fn style_px(&self) -> f64 {
        self.site.pixel_scale / f64::from(self.quality.pixel_size)
    }

    pub(crate) fn has_water(&self) -> bool {
        self.site.water.is_some() || self.scene.look.water_level_m.is_some()
    }

    pub(crate) fn moves_surfels(&self) -> bool {
        self.is_natural() && self.quality.rays_per_tile > 0 && !self.quality.spared.surfels
    }
}

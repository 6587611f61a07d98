//! The input of one frame: what to draw, from which viewpoint, and at what quality.

use escarp_data::scene::{Camera, Preset, Scene, View};
use escarp_data::site::Site;
use glam::DVec3;

use crate::Viewpoint;

/// The maximum on-screen width of a texel. With this value, texels are between 0.7 and 1.4 pixels wide.
pub const MAX_TEXEL_PX: f64 = std::f64::consts::SQRT_2;

/// The settings that trade image quality against frame time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    /// The maximum screen-space error of the terrain mesh, in pixels of the rendered image.
    pub error_px: f64,
    /// The number of jittered samples that are averaged for each pixel.
    pub samples: u32,
    /// The downscale factor: the width of one rendered pixel, in screen pixels. Lines keep their width on screen.
    pub pixel_size: u32,
    /// The maximum number of anisotropic filtering samples of the imagery for one pixel.
    pub taps: u32,
    /// With a stride of n, shadows are computed at every nth pixel, and ambient light at every 2nth.
    pub light_stride: u32,
    /// The budget of surfel rays in one frame, for each screen tile. With zero, the surfels are not updated.
    pub rays_per_tile: u32,
    /// The effects that are skipped or reduced to save time.
    pub spared: QualityCuts,
}

/// The effects that a frame skips or reduces to save time. The default cuts nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct QualityCuts {
    /// Skips the surfels. Every surface then receives the ambient light of an unoccluded slope.
    pub surfels: bool,
    /// Skips the detail textures. The terrain keeps the colours of its materials.
    pub detail_textures: bool,
    /// Skips the shadows of objects, and also their reflections and their occlusion of ambient light.
    pub object_shadows: bool,
    /// A level of detail bias: objects are simplified and culled as if their size were halved this many times.
    pub object_halvings: u8,
    /// How much dense lines are thinned out, from 0 (none) to 3. Some are skipped, and the rest are drawn stronger.
    pub crowded_lines: u8,
}

impl Quality {
    /// The surfels converge from any change within this many frames at full quality.
    pub const CONVERGENCE_FRAMES: u32 = 20;
    /// The number of samples for each pixel at full quality.
    pub const FULL_SAMPLES: u32 = 8;

    /// The best quality, with the mesh error that `view` asks for.
    pub fn full(view: &View) -> Self {
        Self {
            error_px: view.error_px,
            samples: Self::FULL_SAMPLES,
            pixel_size: 1,
            taps: 3,
            light_stride: 1,
            rays_per_tile: 12,
            spared: QualityCuts::default(),
        }
    }

    /// The maximum anisotropy. Averaging several samples filters the texture too, so each can read a sharper mip.
    pub(crate) fn anisotropy(self) -> f32 {
        if self.samples > 1 { 6.0 } else { 2.0 }
    }

    /// The mip level bias. With one sample, a tile reaches mip 1 exactly when its parent replaces it. Mip 1 has the
    /// same texels as the parent, so the switch is invisible.
    pub(crate) fn mip_bias(self) -> f32 {
        if self.samples > 1 { -0.5 } else { MAX_TEXEL_PX.log2() as f32 }
    }
}

/// All the inputs that determine a frame.
#[derive(Clone, Copy)]
pub struct FrameRequest<'a> {
    pub site: &'a Site,
    pub scene: &'a Scene,
    pub viewpoint: Viewpoint,
    pub quality: Quality,
    /// The camera's velocity, in metres per second. With `None`, as in an export, no tiles are prefetched and the
    /// labels are not placed again.
    pub velocity: Option<DVec3>,
    /// Whether to show the debug overlay: the wireframe, the tile levels and the prefetch rings.
    pub shows_overlay: bool,
}

impl FrameRequest<'_> {
    /// The unit vector toward the sun, in scene coordinates. If the sun's position cannot be computed from its time,
    /// its azimuth and elevation settings are used. The code that sets the time reports that error.
    pub(crate) fn toward_sun(&self) -> DVec3 {
        let sun = &self.scene.sun;
        let frame = &self.site.frame;
        let [azimuth, elevation] = sun.angles(frame.place).unwrap_or([sun.azimuth, sun.elevation]);
        Camera { eye: DVec3::ZERO, heading: azimuth + frame.true_north, pitch: elevation }.forward()
    }

    /// Whether the scene uses the `natural` preset, which is the only one with shadows, surfels and a physical sky.
    pub fn is_natural(&self) -> bool {
        self.scene.look.preset == Preset::Natural
    }

    /// The number of rendered pixels in one style pixel, which is the unit of line widths and label sizes.
    pub(crate) fn px_per_style_px(&self) -> f64 {
        self.site.pixel_scale / f64::from(self.quality.pixel_size)
    }

    pub(crate) fn has_water(&self) -> bool {
        self.site.water.is_some() || self.scene.look.water_level_m.is_some()
    }

    pub(crate) fn updates_surfels(&self) -> bool {
        self.is_natural() && self.quality.rays_per_tile > 0 && !self.quality.spared.surfels
    }
}

//! The settings that trade image quality against frame time.

/// The maximum on-screen width of a texel. With this value, texels are between 0.7 and 1.4 pixels wide.
pub(crate) const MAX_TEXEL_PX: f64 = std::f64::consts::SQRT_2;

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

/// The effects that a frame skips or reduces to save time. The default keeps every effect.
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
    /// How much dense lines are thinned out, from 0 (none) to 3. Some are skipped, and the rest become more opaque.
    pub crowded_lines: u8,
}

impl Quality {
    /// The surfels converge from any change within this many frames at full quality.
    pub const CONVERGENCE_FRAMES: u32 = 20;
    /// The number of samples for each pixel at full quality.
    pub const FULL_SAMPLES: u32 = 8;

    /// The best quality, with this maximum screen-space error of the mesh.
    pub fn highest(error_px: f64) -> Self {
        Self {
            error_px,
            samples: Self::FULL_SAMPLES,
            pixel_size: 1,
            taps: 3,
            light_stride: 1,
            rays_per_tile: 12,
            spared: QualityCuts::default(),
        }
    }

    /// The maximum anisotropy. Averaging several samples filters the texture too, so each can read a sharper mip.
    pub fn anisotropy(self) -> f32 {
        if self.samples > 1 { 6.0 } else { 2.0 }
    }

    /// The mip level bias. With one sample, a tile reaches mip 1 exactly when its parent replaces it. Mip 1 has the
    /// same texels as the parent, so the switch is invisible.
    pub fn mip_bias(self) -> f32 {
        if self.samples > 1 { -0.5 } else { MAX_TEXEL_PX.log2() as f32 }
    }
}

//! Everything that the passes read while they draw one sample of one frame.

use escarp_plan::uniforms::{Globals, LightUniforms};
use escarp_plan::{FramePlan, FrameStep};
use glam::{DMat4, DQuat, DVec2, Mat4};

use crate::light_maps::LightMaps;
use crate::shaders::{Shaders, SkyTable, UniformValues, uniform_values};
use crate::simd::*;
use crate::textures::CpuTextures;

/// A moving frame takes one tap of each texture. With less anisotropy than this, ground at eye height is blurred until
/// the camera stops. With more, it sparkles.
const MIN_ANISOTROPY: f32 = 3.0;

/// Whether a plan is for a *quick frame*: a live view's frame of one sample, which leaves slow work to later frames.
pub fn is_quick(plan: &FramePlan) -> bool {
    plan.quality.samples == 1
}

/// The values that are the same for every pixel.
pub struct FrameUniforms {
    pub globals: Globals,
    pub light: LightUniforms,
    /// The index of the sample.
    pub sample: u32,
    /// The projection to homogeneous coordinates in which x and y are pixels of the region, and z is the depth.
    pub pixel_from_relative: Mat4,
    /// One mip is read where a GPU blends two. This is added to a fractional mip before it is rounded down, and differs
    /// from sample to sample, so that the samples' mean is that blend.
    pub mip_rounding: f32,
    /// The factor on a filter's width that applies `mip_rounding` and the mip bias.
    pub filter_scale: f32,
    shader_values: UniformValues,
    sky_table: SkyTable,
}

impl FrameUniforms {
    pub fn new(plan: &FramePlan, sample: u32) -> Self {
        let jitter = FrameStep::Sample(sample).jitter();
        let (mut globals, light) = (Globals::new(plan, jitter), LightUniforms::new(plan));
        globals.anisotropy = globals.anisotropy.max(MIN_ANISOTROPY);
        let half_size = plan.viewpoint.piece.size.as_dvec2() / 2.0;
        let scale = (half_size * DVec2::new(1.0, -1.0)).extend(1.0);
        let pixel_from_clip = DMat4::from_scale_rotation_translation(scale, DQuat::IDENTITY, half_size.extend(0.0));
        let mip_rounding = (0.5 + 0.618_034 * sample as f32).fract();
        Self {
            sample,
            pixel_from_relative: (pixel_from_clip * plan.viewpoint.view_projection(jitter, plan.depth_range)).as_mat4(),
            mip_rounding,
            // A positive bias suits two blended mips, and would blur the nearest one.
            filter_scale: (mip_rounding + globals.mip_bias.min(0.0)).exp2(),
            shader_values: uniform_values(&globals, &light),
            sky_table: SkyTable::new(plan.light.daylight.as_deref()),
            globals,
            light,
        }
    }
}

pub struct CpuFrame<'a, S: Simd> {
    pub simd: S,
    pub plan: &'a FramePlan,
    pub uniforms: &'a FrameUniforms,
    pub shaders: Shaders<'a, S>,
    pub textures: &'a CpuTextures,
    pub light_maps: &'a LightMaps,
}

impl<'a, S: Simd> CpuFrame<'a, S> {
    pub fn new(
        simd: S,
        plan: &'a FramePlan,
        uniforms: &'a FrameUniforms,
        textures: &'a CpuTextures,
        light_maps: &'a LightMaps,
    ) -> Self {
        let shaders = Shaders::new(simd, &uniforms.shader_values, &uniforms.sky_table);
        Self { simd, plan, uniforms, shaders, textures, light_maps }
    }

    /// See [`is_quick`].
    pub fn is_quick(&self) -> bool {
        is_quick(self.plan)
    }

    #[inline(always)]
    pub fn splat(&self, value: f32) -> Floats<S> {
        splat(self.simd, value)
    }

    #[inline(always)]
    pub fn vector<const N: usize>(&self, value: impl Into<[f32; N]>) -> Vector<S, N> {
        Vector::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn project(&self, relative: Vector<S, 3>) -> Vector<S, 4> {
        relative.transformed(&self.uniforms.pixel_from_relative)
    }

    /// The width of a pixel at a point.
    #[inline(always)]
    pub fn pixel_m(&self, relative: Vector<S, 3>) -> Floats<S> {
        self.shaders.view_distance(relative) * self.uniforms.globals.focal_px.recip()
    }
}

impl<S: Simd> ExtractToken for CpuFrame<'_, S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.simd
    }
}

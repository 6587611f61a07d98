//! The shaders' functions, as methods that run on SIMD lanes. The build translates most of them from `shaders/*.wgsl`,
//! where they are documented. An integer is held in floats.

use escarp_plan::light::{Daylight, SKY_TABLE_SIZE};
use escarp_plan::materials;

use crate::simd::*;

#[allow(clippy::all, reason = "the code is generated")]
mod translated {
    use escarp_plan::uniforms::{Globals, LightUniforms};

    use super::{Shaders, constants};
    use crate::simd::*;

    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}
pub use translated::*;

/// The values of the names in `build/rust_constants.wgsl`.
mod constants {
    pub use escarp_core::{BLOCK_CELLS, TILE_CELLS};
    pub use escarp_plan::NEAR_M;
    pub use escarp_plan::light::*;
    pub use escarp_plan::materials::*;
    pub use escarp_tiles::{BORDER as TILE_BORDER, SLOPE_SOFTNESS, TEXELS as TILE_TEXELS};

    pub const IMPOSTOR_TEXELS: u32 = IMPOSTOR_SIZE.x;
    pub const PRESET_HILLSHADE: u32 = escarp_scene::Preset::Hillshade as u32;
    // The indices of `MATERIALS`.
    pub const GRASS: u32 = 0;
    pub const SOIL: u32 = 1;
    pub const SCREE: u32 = 2;
    pub const ROCK: u32 = 3;
    pub const SNOW: u32 = 4;
}

const _: () =
    assert!(MATERIAL_COUNT as usize == materials::MATERIAL_COUNT && BAND_COUNT as usize == materials::BAND_COUNT);

#[derive(Clone, Copy)]
pub struct Shaders<'a, S: Simd> {
    simd: S,
    uniforms: &'a UniformValues,
    sky_table: &'a SkyTable,
}

/// The sky's radiance, with one table for each colour channel.
pub struct SkyTable([Vec<f32>; 3]);

impl SkyTable {
    /// The sky is black if there is no daylight.
    pub fn new(daylight: Option<&Daylight>) -> Self {
        Self([0, 1, 2].map(|channel| match daylight {
            Some(daylight) => daylight.sky.iter().map(|radiance| radiance[channel]).collect(),
            None => vec![0.0; 2],
        }))
    }
}

impl<'a, S: Simd> Shaders<'a, S> {
    pub fn new(simd: S, uniforms: &'a UniformValues, sky_table: &'a SkyTable) -> Self {
        Self { simd, uniforms, sky_table }
    }

    #[inline(always)]
    pub fn sky_radiance(&self, direction: Vector<S, 3>) -> Vector<S, 3> {
        self.sky_table.sample(self.simd, self.sky_table_position(direction))
    }

    /// A polynomial replaces the power, with a relative error under 0.0004.
    #[inline(always)]
    pub fn linear_from_srgb(&self, mut color: Vector<S, 3>) -> Vector<S, 3> {
        for value in &mut color.0 {
            let curved =
                value.polynomial([0.000_883_282, 0.033_922_89, 0.507_549_6, 0.710_381_9, -0.368_964_3, 0.116_594]);
            *value = value.simd_le(0.040_45).select(*value * (1.0 / 12.92), curved);
        }
        color
    }

    /// A polynomial of the fourth root replaces the power, with an error under 0.06 steps of a byte up to white.
    #[inline(always)]
    pub fn srgb_from_linear(&self, mut color: Vector<S, 3>) -> Vector<S, 3> {
        for value in &mut color.0 {
            let curved = value.sqrt().sqrt().polynomial([-0.071_762_01, 0.255_801_36, 0.952_567, -0.136_821_01]);
            *value = value.simd_le(0.003_130_8).select(*value * 12.92, curved);
        }
        color
    }
}

impl SkyTable {
    #[simd]
    fn sample<S: Simd>(&self, _: S, position: Vector<S, 2>) -> Vector<S, 3> {
        let position = GridPosition::clamped(position, SKY_TABLE_SIZE);
        let [red, green, blue] = &self.0;
        Vector([position.sample_floats(red), position.sample_floats(green), position.sample_floats(blue)])
    }
}

//! Maps of the light that leaves the terrain, which is what bounces to other slopes and what water reflects.
//!
//! A map's own ambient light comes from the next coarser level. Each level therefore adds one bounce, and no map depends
//! on itself.

use std::sync::Arc;

use escarp_core::PyramidId;
use glam::IVec2;

use super::ambient::top_level;
use super::cache::{LightMap, TilesRead};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapKey};
use super::tile_windows::SampleWindow;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The brightest light that a map holds. A white slope that faces a low sun has about this.
const MAX_LIGHT: f32 = 3.0;

/// Packs light and a fraction into four bytes. The light is stored as its square root, which keeps dim light precise.
#[inline(always)]
pub fn pack_light<S: Simd>(light: Vector<S, 3>, fraction: Floats<S>) -> Words<S> {
    let Vector([red, green, blue]) = light * MAX_LIGHT.recip();
    pack_color(Vector([red.max(0.0), green.max(0.0), blue.max(0.0)]).sqrt().extend(fraction))
}

/// The inverse of [`pack_light`], for bytes that have been converted to floats.
#[inline(always)]
pub fn decode_light<S: Simd>(texel: Vector<S, 4>) -> Vector<S, 4> {
    (texel.truncate() * texel.truncate::<3>() * MAX_LIGHT).extend(texel[3])
}

/// The texels of the cells around a map's samples.
pub struct MapTexels(SampleWindow<u32>);

impl MapTexels {
    pub fn new<S: Simd>(frame: &CpuFrame<S>, pyramid: PyramidId, key: MapKey, tiles: &mut TilesRead) -> Self {
        Self(frame.windows(tiles).texels(
            pyramid,
            key.level,
            key.first_sample() - 1,
            IVec2::splat(MAP_SAMPLES as i32 + 1),
        ))
    }

    /// The mean of the four cells around each of the 16 samples from the index `first`.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, first: usize) -> Vector<S, 4> {
        let mut sum = Vector::zero(simd);
        for offset in [0, 1, MAP_SAMPLES + 1, MAP_SAMPLES + 2] {
            sum = sum + unpack_color(load_words(simd, &self.0.values, first + first / MAP_SAMPLES + offset));
        }
        sum * 0.25
    }
}

impl<S: Simd> CpuFrame<'_, S> {
    pub(super) fn radiance_map(&self, key: MapKey) -> Arc<LightMap<[u32; MAP_LENGTH]>> {
        self.light_maps.radiance.get(key, self.light_maps.frame_number, |tiles| compute_radiance_map(self, key, tiles))
    }
}

#[simd]
fn compute_radiance_map<S: Simd>(frame: &CpuFrame<S>, key: MapKey, tiles: &mut TilesRead) -> [u32; MAP_LENGTH] {
    let CpuFrame { simd, shaders, plan, .. } = frame;
    let ambient = (key.level < top_level(plan)).then(|| frame.ambient_map(key.ancestor(key.level + 1)));
    let ambient = ambient.as_ref().map(|map| map.read(tiles));
    let (heights, shadows) = (frame.height_map(key), frame.shadow_map(key));
    let (heights, shadows) = (heights.read(tiles), shadows.read(tiles));
    let slopes = MapTexels::new(frame, plan.terrain.pyramid, key, tiles);
    let imagery = plan.light.imagery.map(|pyramid| MapTexels::new(frame, pyramid, key, tiles));

    let mut map = [0; MAP_LENGTH];
    for first in (0..MAP_LENGTH).step_by(LANES) {
        let normal = shaders.normal_from_slope_map(slopes.at(*simd, first));
        let height = load_floats(*simd, heights, first) * frame.uniforms.globals.exaggeration.recip();
        let color = if let Some(imagery) = &imagery { imagery.at(*simd, first) } else { Vector::zero(*simd) };
        let albedo = shaders.terrain_albedo(height.max(frame.uniforms.globals.height_range.x), normal, color);
        let ambient = match ambient {
            Some(ambient) => {
                decode_light(key.positions_in_ancestor(*simd, key.level + 1, first).sample_colors(ambient))
            }
            // The last bounce comes from level ground of the same colour.
            None => {
                let ground = albedo * frame.vector(frame.uniforms.light.horizontal_irradiance);
                (ground * normal[2].mul_add(-0.5, 0.5)).extend(frame.splat(1.0))
            }
        };
        let sun_visibility = shadows.visibility(&key.positions_in_ancestor(*simd, key.level, first), frame.splat(0.0));
        let radiance = albedo * shaders.irradiance(normal, sun_visibility, ambient);
        pack_light(radiance, frame.splat(1.0)).store_slice(&mut map[first..first + LANES]);
    }
    map
}

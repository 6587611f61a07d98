//! Maps of the terrain's heights, for what lies above it: objects, water and reflected rays.

use std::sync::Arc;

use escarp_tiles::TileId;
use glam::IVec2;

use super::cache::{LightMap, TilesRead};
use super::grid::{MAP_LENGTH, MAP_SAMPLES, MapKey};
use super::tile_windows::WindowReader;
use crate::frame::CpuFrame;
use crate::simd::*;

/// The height of a void, which is so low that it blocks no light.
pub const NO_HEIGHT: f32 = -1e9;

/// False for [`NO_HEIGHT`], and for a height that is interpolated from it.
#[inline(always)]
pub fn has_height<S: Simd>(height: Floats<S>) -> Mask<S> {
    height.simd_gt(NO_HEIGHT / 1000.0)
}

impl<'a, S: Simd> CpuFrame<'a, S> {
    pub(super) fn windows<'b>(&'b self, tiles: &'b mut TilesRead) -> WindowReader<'b> {
        WindowReader { plan: self.plan, textures: self.textures, tiles }
    }

    /// Whether a map is worth computing, because a height tile of its own level is resident under it.
    pub(super) fn has_heights_for(&self, key: MapKey) -> bool {
        key.tiles().any(|key| self.textures.tiles.contains_key(&TileId { pyramid: self.plan.terrain.pyramid, key }))
    }

    pub(super) fn height_map(&self, key: MapKey) -> Arc<LightMap<[f32; MAP_LENGTH]>> {
        self.light_maps.heights.get(key, self.light_maps.frame_number, |tiles| {
            let window = self.windows(tiles).heights(key.level, key.first_sample(), IVec2::splat(MAP_SAMPLES as i32));
            std::array::from_fn(|index| window.values[index])
        })
    }
}

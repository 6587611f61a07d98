//! The terrain around a map of ambient light. Each level gives one *ring* of it, twice as far out as the level before.

use std::cell::OnceCell;

use glam::{IVec2, Vec2};

use super::cache::TilesRead;
use super::grid::{MAP_CELLS, MAP_SAMPLES, MapKey};
use super::tile_windows::SampleWindow;
use crate::frame::CpuFrame;
use crate::simd::*;

/// How far a ring's window reaches beyond the map, in its own cells.
const RING_MARGIN: i32 = 17;

/// The terrain around a map, at one level.
pub struct TerrainRing {
    level: i32,
    /// The ring's cells in one of the map's.
    pub scale: f32,
    /// The map's first sample, in the ring's cells from the window's first.
    pub corner: Vec2,
    pub heights: SampleWindow<f32>,
    pub highest: f32,
    /// Filled when the ring first raises a horizon.
    radiance: OnceCell<SampleWindow<u32>>,
}

impl TerrainRing {
    pub fn new<S: Simd>(frame: &CpuFrame<S>, key: MapKey, level: i32, tiles: &mut TilesRead) -> Self {
        let scale = f64::from(key.level - level).exp2();
        let corner = key.first_sample().as_dvec2() * scale;
        let first = corner.floor().as_ivec2() - RING_MARGIN;
        let size = IVec2::splat((f64::from(MAP_CELLS) * scale).ceil() as i32 + 2 * RING_MARGIN + 2);
        let heights = frame.windows(tiles).heights(level, first, size);
        let highest = heights.highest();
        Self {
            level,
            scale: scale as f32,
            corner: (corner - first.as_dvec2()).as_vec2(),
            heights,
            highest,
            radiance: OnceCell::new(),
        }
    }

    #[inline(always)]
    pub fn radiance<S: Simd>(&self, frame: &CpuFrame<S>, tiles: &mut TilesRead) -> &[u32] {
        &self.radiance.get_or_init(|| self.read_radiance(frame, tiles)).values
    }

    fn read_radiance<S: Simd>(&self, frame: &CpuFrame<S>, tiles: &mut TilesRead) -> SampleWindow<u32> {
        let SampleWindow { first, size, .. } = self.heights;
        let mut window = SampleWindow::filled(first, size, 0);
        if !frame.plan.light.has_color_bleeding {
            return window;
        }
        let last_on_grid = frame.windows(tiles).last_sample(self.level);
        let [low, high] = [first.max(IVec2::ZERO), (first + size - 1).min(last_on_grid)];
        let [first_map, last_map] = [low, high - 1].map(|sample| sample.max(low) / MAP_CELLS);
        for (x, y) in (first_map.y..=last_map.y).flat_map(|y| (first_map.x..=last_map.x).map(move |x| (x, y))) {
            let key = MapKey { level: self.level, xy: IVec2::new(x, y) };
            let map = frame.radiance_map(key);
            let samples = map.read(tiles);
            let [from, to] = [low.max(key.first_sample()), high.min(key.first_sample() + MAP_CELLS)];
            for y in from.y..=to.y {
                let in_map = (from.with_y(y) - key.first_sample()).as_usizevec2();
                let (start, length) = (window.index(from.with_y(y)), (to.x - from.x + 1) as usize);
                window.values[start..][..length]
                    .copy_from_slice(&samples[in_map.y * MAP_SAMPLES + in_map.x..][..length]);
            }
        }
        window
    }
}

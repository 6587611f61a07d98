//! Keeps the edges of the drawn terrain out of sight where they border a culled block.
//!
//! A block is culled because the box around its true heights cannot be seen. But the drawn block beside it may come from a
//! tile that lacks quality layers, and its edge could stand above that box. The terrain would then be seen from below.
//! So such an edge is clamped to the box, which can only bring it nearer to the true heights.

use escarp_core::{BLOCK_CELLS, TileKey};
use escarp_tiles::HeightBounds;
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::block_heights::{BlockHeights, side_vertex};
use super::selection::{BlockSelection, SIDES};

pub struct CulledBlocks<'a> {
    selection: &'a BlockSelection,
    bounds: FxHashMap<TileKey, HeightBounds>,
    /// The levels that have a culled block.
    levels: Vec<i32>,
}

impl<'a> CulledBlocks<'a> {
    pub fn new(selection: &'a BlockSelection) -> Self {
        let mut levels: Vec<_> = selection.culled.iter().map(|(key, _)| key.level).collect();
        levels.sort_unstable();
        levels.dedup();
        Self { selection, bounds: selection.culled.iter().copied().collect(), levels }
    }

    /// Clamps each edge vertex of a drawn block to the heights of the culled blocks that it touches.
    pub fn clamp_edges(&self, block: TileKey, heights: &mut BlockHeights) {
        let spacing = block.span() / BLOCK_CELLS as f64;
        for outward in SIDES {
            // Beside a drawn block, only the corners can touch a culled one.
            let step = if self.selection.drawn_containing(block.offset(outward)).is_some() { BLOCK_CELLS } else { 1 };
            for (x, y) in (0..=BLOCK_CELLS).step_by(step).map(|index| side_vertex(outward, index)) {
                let vertex = block.corner() + DVec2::new(x as f64, y as f64) * spacing;
                let clamp = |height: f32, bounds: &HeightBounds| height.max(bounds.low).min(bounds.high);
                heights[y][x] = self.touching(vertex, spacing).fold(heights[y][x], clamp);
            }
        }
    }

    /// The bounds of the culled blocks that touch a vertex.
    fn touching(&self, vertex: DVec2, spacing: f64) -> impl Iterator<Item = &HeightBounds> {
        let around = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
        let points = around.map(|diagonal| vertex + DVec2::from(diagonal) * spacing / 1024.0);
        let bounds_at =
            |point| self.levels.iter().find_map(|&level| self.bounds.get(&TileKey::containing(level, point)));
        points.into_iter().filter_map(bounds_at)
    }
}

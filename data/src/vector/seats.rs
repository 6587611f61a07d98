//! The ground at one level of the pyramid, for seating what a tile of that level holds.

use glam::DVec2;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::pyramid::{HeightTile, Pyramid, Surface};
use crate::space::TileKey;

pub struct Seats<'a> {
    heights: &'a Pyramid<HeightTile>,
    level: i32,
    loaded: FxHashMap<TileKey, Result<Surface>>,
}

impl<'a> Seats<'a> {
    pub fn new(heights: &'a Pyramid<HeightTile>, level: i32) -> Self {
        Self { heights, level, loaded: FxHashMap::default() }
    }

    /// `None` over a void, outside the ground, or where a tile fails.
    pub fn height(&mut self, in_scene: DVec2) -> Option<f64> {
        let (grid, coverage) = (self.heights.sources.grid, self.heights.coverage());
        let at = Some(grid.to_grid(in_scene)).filter(|&at| grid.rect().contains(at))?;
        let key = coverage.at_or_above(TileKey::containing(self.level, at.min(grid.size - 1e-6)))?;
        let surface = self.loaded.entry(key).or_insert_with(|| Ok(self.heights.tile(key)?.surface)).as_ref().ok()?;
        let in_tile = (at - key.corner()) / key.cell();
        surface.is_ground(in_tile).then(|| surface.height(in_tile))
    }

    /// Fails if any tile did.
    pub fn finish(self) -> Result<()> {
        self.loaded.into_values().try_for_each(|surface| surface.map(drop))
    }
}

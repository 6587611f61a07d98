//! Samples terrain heights from one level of the height pyramid. A vector tile uses the level that matches its own,
//! so that its contents rest on the terrain that is drawn with it.

use escarp_core::{Result, TileKey};
use escarp_tiles::{HeightSamples, HeightTile};
use glam::DVec2;
use rustc_hash::FxHashMap;

use crate::pyramid::Pyramid;

pub struct TerrainSampler<'a> {
    heights: &'a Pyramid<HeightTile>,
    level: i32,
    /// The result of loading each height tile that has been sampled.
    loaded: FxHashMap<TileKey, Result<HeightSamples>>,
}

impl<'a> TerrainSampler<'a> {
    pub fn new(heights: &'a Pyramid<HeightTile>, level: i32) -> Self {
        Self { heights, level, loaded: FxHashMap::default() }
    }

    /// The terrain height at a point. `None` in a void, outside the terrain, or if the height tile failed to load.
    pub fn height(&mut self, in_scene: DVec2) -> Option<f64> {
        let grid = self.heights.sources.grid;
        let coverage = self.heights.coverage();
        let in_grid = Some(grid.to_grid(in_scene)).filter(|&point| grid.rect().contains(point))?;
        let key = coverage.nearest_existing_tile(TileKey::containing(self.level, in_grid.min(grid.size - 1e-6)))?;
        let samples = self.loaded.entry(key).or_insert_with(|| self.heights.drawn_surface(key)).as_ref().ok()?;
        let in_tile = (in_grid - key.corner()) / key.cell();
        samples.has_data(in_tile).then(|| samples.height(in_tile))
    }

    /// Returns an error if any height tile failed to load.
    pub fn finish(self) -> Result<()> {
        self.loaded.into_values().try_for_each(|result| result.map(drop))
    }
}

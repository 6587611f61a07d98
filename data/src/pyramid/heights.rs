//! Reads a tile of heights from the DEMs that cover the tile.

use escarp_core::{Result, TileKey};
use escarp_tiles::{BORDER, HeightTile, TILE_SAMPLES, Tile};

use super::composite::CompositeHeights;
use super::point_grid::PointGrid;
use super::raster::RasterTile;
use super::sources::Sources;
use super::terrace_filter::TerraceFilter;

impl RasterTile for HeightTile {
    fn read(sources: &Sources, key: TileKey) -> Result<Self> {
        let cell_m = sources.grid.cell_m * key.cell();
        let steps_m =
            sources.inputs_for_tile(key, sample_points(key)).map(|(input, _)| input.placed.raster.height_step_m);
        let filter = TerraceFilter::new(steps_m.reduce(f64::min).unwrap_or(0.0), cell_m);
        let points = sample_points(key).grown(filter.radius());
        let CompositeHeights { samples, edge_ramp } = CompositeHeights::for_tile(sources, key, points)?;
        let mut tile = if filter.radius() == 0 {
            Self::from_samples(&samples, &samples, edge_ramp.as_deref(), cell_m)
        } else {
            let crop = |values: &[f32]| points.crop_margin(values, filter.radius());
            let smoothed = filter.smoothed(&samples, points.side);
            Self::from_samples(&crop(&samples), &crop(&smoothed), edge_ramp.as_deref().map(crop).as_deref(), cell_m)
        };
        if sources.coverage.depth(key) > 0 {
            tile.widen_bounds_for_sparse_read();
        }
        Ok(tile)
    }

    fn blank() -> Self {
        Self::empty()
    }

    fn absorb(&mut self, quadrant: usize, child: &Self) {
        self.merge_child(quadrant, child);
    }

    fn finished(self) -> Self {
        self.finish_merge()
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.encode()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::decode(bytes)
    }

    fn into_tile(self) -> Tile {
        Tile::Heights(self)
    }
}

/// The positions of a tile's samples, including the border that the slope map needs.
fn sample_points(key: TileKey) -> PointGrid {
    PointGrid { origin: key.corner(), step: key.cell(), side: TILE_SAMPLES }.grown(BORDER)
}

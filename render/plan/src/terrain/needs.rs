//! Works out how precise the drawn terrain needs each tile to be, for tiles that arrive in quality layers.
//!
//! Only the tile that a block will finally be drawn from must be precise. Its ancestors stand in for it for a moment, so
//! bytes that refine them are wasted.

use escarp_core::{BLOCK_TIERS, TileKey};
use escarp_tiles::Need;
use escarp_tiles::coding::CodingError;

use super::requests::TileRequests;
use super::resident::{PyramidRef, ResidentTerrain};
use super::selection::{BlockSelection, LodThresholds};
use crate::viewpoint::Viewpoint;

/// The part of the screen-space error that the coding of the heights may take. The mesh has the rest.
const CODING_ERROR_SHARE: f64 = 0.25;
/// The error of colours and slopes that is accepted for each pixel of screen-space error, in steps of a byte.
const TEXEL_RMS_PER_ERROR_PX: f64 = 3.0;
/// Errors show more in magnified texels, so their tolerance is lower, down to this fraction.
const MIN_MAGNIFIED_TOLERANCE: f64 = 0.25;

/// Adds the needs of the drawn blocks to `requests`.
pub fn add_needs(
    selection: &BlockSelection,
    terrain: &ResidentTerrain,
    viewpoint: &Viewpoint,
    thresholds: LodThresholds,
    requests: &mut TileRequests,
) {
    let picture_px = viewpoint.size.as_dvec2().element_product();
    for block in selection.blocks() {
        let px_per_m = viewpoint.focal_px / block.distance;
        let px_per_cell = terrain.grid.cell_m * px_per_m;
        let level = thresholds.tile_level(block.key, px_per_cell);
        let area_px = (block.key.span() * px_per_cell).powi(2).min(picture_px) as f32;
        let mut add = |tiles: &PyramidRef, max: f64| {
            let Some(last) = tiles.coverage.nearest_existing_tile(block.key.ancestor(level)) else { return };
            let magnification = (last.cell() * px_per_cell / thresholds.texel_px).max(1.0);
            let fraction = magnification.sqrt().recip().max(MIN_MAGNIFIED_TOLERANCE);
            let texel_rms = (TEXEL_RMS_PER_ERROR_PX * thresholds.error_px * fraction) as f32;
            requests.add_need(tiles, last, Need::new(CodingError { max: max as f32, texel_rms }, area_px));
            for level in last.level + 1..=tiles.coverage.root.level {
                requests.add_need(tiles, last.ancestor(level), Need::new(CodingError::ANY, area_px));
            }
        };
        add(&terrain.heights, CODING_ERROR_SHARE * thresholds.error_px / (px_per_m * viewpoint.exaggeration));
        terrain.imagery.iter().for_each(|imagery| add(imagery, f64::INFINITY));
    }
}

impl LodThresholds {
    /// The level of the tiles that a block should be drawn from, if a base cell is `px_per_cell` wide on screen.
    pub(super) fn tile_level(self, block: TileKey, px_per_cell: f64) -> i32 {
        let texel_level = (self.texel_px / px_per_cell).log2().floor() as i32;
        texel_level.clamp(block.level, block.level + BLOCK_TIERS)
    }
}

//! Works out how precise the drawn terrain needs each tile to be, for tiles that arrive in quality layers.
//!
//! Only the tile that a block will finally be drawn from must be precise. Its ancestors stand in for it for a moment, so
//! bytes that refine them are wasted.

use escarp_core::{BLOCK_TIERS, TileKey};
use escarp_tiles::Need;
use escarp_tiles::coding::CodingError;

use super::requests::TileRequests;
use super::resident::{PyramidRef, ResidentTerrain};
use super::selection::{BlockSelection, LodThresholds, TerrainBlock};
use crate::viewpoint::Viewpoint;

/// The part of the screen-space error that the coding of the heights may take. The mesh has the rest.
const CODING_ERROR_SHARE: f64 = 0.25;
/// The errors of colours and of slopes that are accepted for each pixel of screen-space error, in steps of a byte, where a
/// texel covers one pixel. The first is about that of JPEG at quality 75, and the second is about one degree.
const COLOR_RMS: f64 = 4.0;
const SLOPE_RMS: f64 = 6.0;
/// Errors show more in magnified texels, and average out where many texels share a pixel. This limits both effects.
const TOLERANCE_FACTORS: [f64; 2] = [0.4, 3.0];

/// Adds the needs of the drawn blocks to `requests`. `pixel_size` is the width of a rendered pixel, in screen pixels.
pub fn add_needs(
    selection: &BlockSelection,
    terrain: &ResidentTerrain,
    viewpoint: &Viewpoint,
    thresholds: LodThresholds,
    pixel_size: u32,
    requests: &mut TileRequests,
) {
    let picture_px = viewpoint.size.as_dvec2().element_product();
    for block in selection.blocks() {
        let px_per_m = viewpoint.focal_px / block.distance;
        let px_per_cell = terrain.grid.cell_m * px_per_m;
        let level = thresholds.tile_level(block.key, px_per_cell);
        let cell_area_px = px_per_cell.powi(2) * foreshortening(block, terrain, viewpoint);
        let area_px = (block.key.span().powi(2) * cell_area_px).min(picture_px) as f32;
        let mut add = |tiles: &PyramidRef, max: f64, rms_per_px: f64| {
            let Some(last) = tiles.coverage.nearest_existing_tile(block.key.ancestor(level)) else { return };
            let texels_per_pixel = (last.cell().powi(2) * cell_area_px).recip();
            let factor = texels_per_pixel.sqrt().clamp(TOLERANCE_FACTORS[0], TOLERANCE_FACTORS[1]);
            let texel_rms = (rms_per_px * factor * thresholds.error_px * f64::from(pixel_size)) as f32;
            requests.add_need(tiles, last, Need::new(CodingError { max: max as f32, texel_rms }, area_px));
            for level in last.level + 1..=tiles.coverage.root.level {
                requests.add_need(tiles, last.ancestor(level), Need::new(CodingError::ANY, area_px));
            }
        };
        let max_error_m = CODING_ERROR_SHARE * thresholds.error_px / (px_per_m * viewpoint.exaggeration);
        add(&terrain.heights, max_error_m, SLOPE_RMS);
        terrain.imagery.iter().for_each(|imagery| add(imagery, f64::INFINITY, COLOR_RMS));
    }
}

/// About how large a block looks, as a fraction of its size from straight above at the same distance.
fn foreshortening(block: &TerrainBlock, terrain: &ResidentTerrain, viewpoint: &Viewpoint) -> f64 {
    let center = terrain.grid.to_scene(block.key.rect().center()).extend(block.bounds.low.into());
    let direction = if viewpoint.is_orthographic() { viewpoint.forward() } else { viewpoint.to_relative(center) };
    let relief_m = f64::from(block.bounds.high - block.bounds.low) * viewpoint.exaggeration;
    (direction.normalize_or_zero().z.abs() + relief_m / (block.key.span() * terrain.grid.cell_m)).min(1.0)
}

impl LodThresholds {
    /// The level of the tiles that a block should be drawn from, if a base cell is `px_per_cell` wide on screen.
    pub(super) fn tile_level(self, block: TileKey, px_per_cell: f64) -> i32 {
        let texel_level = (self.texel_px / px_per_cell).log2().floor() as i32;
        texel_level.clamp(block.level, block.level + BLOCK_TIERS)
    }
}

//! Measures the error that stitching adds along the edge of a block.
//!
//! Beside a coarser neighbour, a block's edge vertices collapse onto the neighbour's. That stretches the triangles along
//! the edge sideways, so a narrow feature there, such as a mast, is drawn several cells wide. The block's own error
//! does not include this.

use escarp_core::BLOCK_CELLS;
use glam::IVec2;

use super::block_heights::{BlockHeights, side_vertex};
use super::resident::ResidentTerrain;
use super::selection::TerrainBlock;

/// The greatest vertical distance between the terrain and the triangle edges that are moved when `block` is stitched
/// to `neighbor`, on the side that faces `outward`. It is zero unless the neighbour's vertices are farther apart.
pub(super) fn edge_error_m(
    terrain: &ResidentTerrain,
    [block, neighbor]: [&TerrainBlock; 2],
    [heights, neighbor_heights]: [&BlockHeights; 2],
    outward: IVec2,
) -> f64 {
    let level_difference = neighbor.key.level - block.key.level;
    // Both spacings are in the block's cells.
    let own_spacing = 1_usize << u8::from(block.is_half_resolution());
    let shared_spacing = 1_usize << (level_difference + i32::from(neighbor.is_half_resolution()));
    if shared_spacing <= own_spacing {
        return 0.0;
    }
    let Some(samples) = terrain.height_samples(block.height_tile) else { return 0.0 };
    let corner_in_tile = (block.key.corner() - block.height_tile.corner()) / block.height_tile.cell();
    let cell_in_tile = block.key.span() / BLOCK_CELLS as f64 / block.height_tile.cell();
    let in_tile = |vertex: IVec2| corner_in_tile + vertex.as_dvec2() * cell_in_tile;
    let on_edge = |index: usize| {
        let (x, y) = side_vertex(outward, index);
        IVec2::new(x as i32, y as i32)
    };
    let height_of = |heights: &BlockHeights, vertex: IVec2| f64::from(heights[vertex.y as usize][vertex.x as usize]);
    // The block's corner from the neighbour's, in the block's cells.
    let corner_in_neighbor = (block.key.xy() - (neighbor.key.xy() << level_difference)) * BLOCK_CELLS as i32;
    let mut max_error_m = 0.0_f64;
    for index in (0..=BLOCK_CELLS).step_by(own_spacing).filter(|index| index & (shared_spacing - 1) != 0) {
        let collapsed_index = (index + shared_spacing / 2) & !(shared_spacing - 1);
        let collapsed = on_edge(collapsed_index);
        let collapsed_height = height_of(neighbor_heights, (corner_in_neighbor + collapsed) >> level_difference);
        // The vertex is joined to the next row straight across, and by a diagonal that runs north-west to south-east.
        let diagonal_index = if outward.element_sum() < 0 { index + own_spacing } else { index - own_spacing };
        for inner_index in [index, diagonal_index] {
            let inner = on_edge(inner_index) - outward * own_spacing as i32;
            let inner_height = height_of(heights, inner);
            // The moved edge is measured at every half of a cell that it crosses.
            let steps = (2 * inner_index.abs_diff(collapsed_index) / own_spacing) as u32;
            for fraction in (1..steps).map(|step| f64::from(step) / f64::from(steps)) {
                let drawn_height = inner_height + fraction * (collapsed_height - inner_height);
                let true_height = samples.height(in_tile(inner).lerp(in_tile(collapsed), fraction));
                max_error_m = max_error_m.max((drawn_height - true_height).abs());
            }
        }
    }
    max_error_m
}

//! Measures the error that stitching adds along the edge of a block.
//!
//! Beside a coarser neighbour, a block's edge vertices collapse onto the neighbour's. That stretches the triangles along
//! the edge sideways, so a narrow feature there, such as a mast, is drawn several cells wide. The block's own error
//! does not include this.

use escarp_core::BLOCK_CELLS;
use glam::{DVec2, IVec2};

use super::mesh::{side_vertex, vertex_height};
use super::resident::ResidentTerrain;
use super::selection::TerrainBlock;

/// The greatest vertical distance between the terrain and the triangle edges that are moved when `block` is stitched
/// to `neighbor`, on the side that faces `outward`. It is zero unless the neighbour's vertices are farther apart.
pub(super) fn edge_error_m(
    terrain: &ResidentTerrain,
    block: &TerrainBlock,
    outward: IVec2,
    neighbor: &TerrainBlock,
) -> f64 {
    // Both spacings are in the block's cells.
    let own_spacing = 1 << u8::from(block.is_half_resolution());
    let shared_spacing = 1 << (neighbor.key.level - block.key.level + i32::from(neighbor.is_half_resolution()));
    if shared_spacing <= own_spacing {
        return 0.0;
    }
    let [Some(samples), Some(neighbor_samples)] =
        [block, neighbor].map(|block| terrain.height_samples(block.height_tile))
    else {
        return 0.0;
    };
    let cell = block.key.span() / BLOCK_CELLS as f64;
    let on_edge = |index: usize| {
        let (x, y) = side_vertex(outward, index);
        block.key.corner() + DVec2::new(x as f64, y as f64) * cell
    };
    let inward = -outward.as_dvec2() * own_spacing as f64 * cell;
    let mut max_error_m = 0.0_f64;
    for index in (0..=BLOCK_CELLS).step_by(own_spacing).filter(|index| index % shared_spacing != 0) {
        let collapsed_index = (index + shared_spacing / 2) / shared_spacing * shared_spacing;
        let collapsed = on_edge(collapsed_index);
        let collapsed_height = vertex_height(neighbor, neighbor_samples, collapsed);
        // The vertex is joined to the next row straight across, and by a diagonal that runs north-west to south-east.
        let diagonal_index = if outward.element_sum() < 0 { index + own_spacing } else { index - own_spacing };
        for inner_index in [index, diagonal_index] {
            let inner = on_edge(inner_index) + inward;
            let inner_height = vertex_height(block, samples, inner);
            // The moved edge is measured at every half of a cell that it crosses.
            let steps = 2 * inner_index.abs_diff(collapsed_index) / own_spacing;
            for fraction in (1..steps).map(|step| step as f64 / steps as f64) {
                let in_tile = (inner.lerp(collapsed, fraction) - block.height_tile.corner()) / block.height_tile.cell();
                let drawn_height = inner_height + fraction * (collapsed_height - inner_height);
                max_error_m = max_error_m.max((drawn_height - samples.height(in_tile)).abs());
            }
        }
    }
    max_error_m
}

//! The vertex heights of one block: sampled from its height tile, and geomorphed.

use escarp_core::{BLOCK_CELLS, BLOCK_TIERS, TILE_CELLS};
use escarp_tiles::HeightSamples;
use glam::{DVec2, IVec2};

use super::selection::TerrainBlock;

/// The number of vertices along one side of a block.
pub const BLOCK_SAMPLES: usize = BLOCK_CELLS + 1;
/// The index of a block's last row or column.
pub(super) const LAST: usize = BLOCK_CELLS;

/// The unexaggerated heights of a block's vertices, indexed by row and then by column.
pub type BlockHeights = [[f32; BLOCK_SAMPLES]; BLOCK_SAMPLES];

/// The column and row of the vertex at `index` along the side that faces `outward`.
pub(super) fn side_vertex(outward: IVec2, index: usize) -> (usize, usize) {
    let coordinate = |sign: i32| if sign == 0 { index } else { usize::from(sign > 0) * LAST };
    (coordinate(outward.x), coordinate(outward.y))
}

/// Fills `heights`, which must be finite, with a block's geomorphed vertex heights before stitching.
pub(super) fn sample_block(block: &TerrainBlock, samples: &HeightSamples, heights: &mut BlockHeights) {
    let corner = (block.key.corner() - block.height_tile.corner()) / block.height_tile.cell();
    // The vertex spacing, in tile cells, is 2 to this power.
    let spacing_log2 = block.key.level + BLOCK_TIERS - block.height_tile.level;
    // In its parent's shape, a block takes its odd rows from the even ones.
    let row_step = if block.morph == 0.0 { 2 } else { 1 };
    if spacing_log2 < 0 {
        interpolate_samples(samples, corner, 2.0_f64.powi(spacing_log2), heights);
    } else {
        for (y, row) in heights.iter_mut().enumerate().step_by(row_step) {
            let source = &samples.row(corner.y as usize + (y << spacing_log2))[corner.x as usize..];
            match spacing_log2 {
                0 => row.copy_from_slice(&source[..BLOCK_SAMPLES]),
                _ => *row = std::array::from_fn(|x| source[x << spacing_log2]),
            }
        }
    }
    if block.morph < 1.0 {
        apply_morph(heights, block.morph);
    }
}

/// Interpolates bilinearly, for vertices that are closer than the samples. `corner` and `spacing` are in tile cells.
fn interpolate_samples(samples: &HeightSamples, corner: DVec2, spacing: f64, heights: &mut BlockHeights) {
    // For each vertex along one axis: the cell that contains it, and the fraction of that cell before it.
    let [columns, rows] = corner.to_array().map(|start| -> [(usize, f32); BLOCK_SAMPLES] {
        std::array::from_fn(|index| {
            let position = start + index as f64 * spacing;
            let cell = (position as u32).min(TILE_CELLS as u32 - 1);
            (cell as usize, (position - f64::from(cell)) as f32)
        })
    });
    let interpolate_row = |y: usize| {
        let row = samples.row(y);
        columns.map(|(x, fraction)| row[x] + fraction * (row[x + 1] - row[x]))
    };
    let mut upper_y = rows[0].0;
    let mut upper = interpolate_row(upper_y);
    let mut lower = interpolate_row(upper_y + 1);
    for (row, (y, fraction)) in heights.iter_mut().zip(rows) {
        if y > upper_y {
            upper_y = y;
            upper = std::mem::replace(&mut lower, interpolate_row(y + 1));
        }
        *row = std::array::from_fn(|x| upper[x] + fraction * (lower[x] - upper[x]));
    }
}

/// Blends the heights from the parent's shape, at `factor` 0, to the block's own shape, at 1. The parent has only the
/// even vertices, so on its mesh each other vertex is midway between two even vertices.
pub(super) fn apply_morph(heights: &mut BlockHeights, factor: f32) {
    let blend = |height: f32, ends: [f32; 2]| {
        let on_parent = (ends[0] + ends[1]) / 2.0;
        on_parent + factor * (height - on_parent)
    };
    for y in 0..BLOCK_SAMPLES {
        let even_row_above = heights[y & !1];
        let even_row_below = heights[(y + 1) & !1];
        let row = &mut heights[y];
        for pair in 0..BLOCK_CELLS / 2 {
            let x = 2 * pair;
            row[x] = blend(row[x], [even_row_above[x], even_row_below[x]]);
            row[x + 1] = blend(row[x + 1], [even_row_above[x], even_row_below[x + 2]]);
        }
        row[LAST] = blend(row[LAST], [even_row_above[LAST], even_row_below[LAST]]);
    }
}

/// The height of a block's triangles at a position given in the block's cells. Each cell is split into two triangles
/// along its diagonal from north-west to south-east.
pub(super) fn height_at(heights: &BlockHeights, position: DVec2) -> f64 {
    let cell = position.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(LAST as i32 - 1));
    let x = cell.x as usize;
    let y = cell.y as usize;
    let DVec2 { x: u, y: v } = position - cell.as_dvec2();
    let north_west = f64::from(heights[y][x]);
    let north_east = f64::from(heights[y][x + 1]);
    let south_west = f64::from(heights[y + 1][x]);
    let south_east = f64::from(heights[y + 1][x + 1]);
    let twist = north_west - north_east - south_west + south_east;
    north_west + u * (north_east - north_west) + v * (south_west - north_west) + u.min(v) * twist
}

//! The height range and geometric error of every block of a tile.
//!
//! The blocks of a tile form a quadtree, whose levels are called tiers. The mesh of a tier t block uses every 2ᵗth
//! sample of the tile, and splits each cell along the diagonal from north-west to south-east. A block's error is the
//! greatest vertical distance between that mesh and the finest data.
//!
//! A leaf tile measures the error for its own five tiers, and for four coarser tiers whose blocks span several tiles.
//! Merging passes these errors up the pyramid, so coarse errors are exact rather than sums of upper bounds.

use bytemuck::{Pod, Zeroable};
use escarp_core::{BLOCK_CELLS, BLOCK_TIERS, TILE_CELLS};
use glam::UVec2;
use multiversion::multiversion;

use super::TILE_SAMPLES;

pub(crate) const TOP_TIER: usize = BLOCK_TIERS as usize;
const BLOCKS_ACROSS: usize = TILE_CELLS / BLOCK_CELLS;
/// The index of each tier's first block in `BoundsTree::nodes`, followed by the total number of blocks.
const TIER_STARTS: [usize; TOP_TIER + 2] = [0, 256, 320, 336, 340, 341];

/// The height range and geometric error of one block, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct HeightBounds {
    pub low: f32,
    pub high: f32,
    /// The greatest vertical distance between the block's mesh and the finest data. Never less than a child's error.
    pub error: f32,
    pub(crate) parent_error: f32,
    /// 1 if any part of the block has no data, or else 0. A `bool` would not be `Pod`.
    pub(crate) voids: u32,
}

impl HeightBounds {
    /// The bounds of a block with no data.
    pub const EMPTY: Self =
        Self { low: f32::INFINITY, high: f32::NEG_INFINITY, error: 0.0, parent_error: 0.0, voids: 1 };

    pub fn is_empty(&self) -> bool {
        self.low > self.high
    }

    pub fn has_voids(&self) -> bool {
        self.voids != 0
    }

    /// The error of the next coarser mesh, measured over this block only.
    pub fn parent_error(&self) -> f32 {
        self.parent_error.max(self.error)
    }

    /// The bounds after the cells of a bilinear surface are halved `times` times. Each halving quarters the error.
    pub(super) fn subdivided(self, times: i32) -> Self {
        let error = self.error * 0.25_f32.powi(times);
        Self { error, parent_error: 4.0 * error, ..self }
    }

    /// The bounds of the bilinear surface over a square of `cells` by `cells` cells. The error is for a mesh with two
    /// triangles in each cell.
    pub(super) fn from_cells(heights: &[f32], corner: UVec2, cells: usize, has_voids: bool) -> Self {
        let row = |y: usize| &heights[(corner.y as usize + y) * TILE_SAMPLES + corner.x as usize..][..=cells];
        let mut columns = ColumnExtremes::<{ BLOCK_CELLS + 1 }>::new();
        (0..cells).for_each(|y| columns.add_row(row(y), row(y + 1)));
        columns.bounds(0, cells, has_voids)
    }

    /// Extends the bounds of a parent block to include one of its children.
    fn union(self, child: Self) -> Self {
        Self {
            low: self.low.min(child.low),
            high: self.high.max(child.high),
            error: self.error.max(child.parent_error()),
            parent_error: 0.0,
            voids: self.voids | child.voids,
        }
    }
}

/// The maximum of two values, or `current` if `value` is NaN. Unlike `f32::max`, this compiles to one instruction.
/// For updating an array in place `f32::max` is faster, because this comparison compiles to a masked store.
#[inline(always)]
pub(crate) fn fast_max(value: f32, current: f32) -> f32 {
    if value > current { value } else { current }
}

#[inline(always)]
pub(crate) fn fast_min(value: f32, current: f32) -> f32 {
    if value < current { value } else { current }
}

/// The extreme values in each column, over several rows of cells.
struct ColumnExtremes<const N: usize> {
    low: [f32; N],
    high: [f32; N],
    /// The greatest twist of a cell in the column. With corners a, b above c, d, the twist is |a - b - c + d|.
    twist: [f32; N],
}

impl<const N: usize> ColumnExtremes<N> {
    fn new() -> Self {
        Self { low: [f32::INFINITY; N], high: [f32::NEG_INFINITY; N], twist: [0.0; N] }
    }

    /// Includes the row of cells between two rows of samples.
    #[inline(always)]
    fn add_row(&mut self, upper: &[f32], lower: &[f32]) {
        for ((low, high), (&a, &b)) in self.low.iter_mut().zip(&mut self.high).zip(upper.iter().zip(lower)) {
            *low = low.min(a).min(b);
            *high = high.max(a).max(b);
        }
        let cells = upper.iter().zip(&upper[1..]).zip(lower.iter().zip(&lower[1..]));
        for (twist, ((a, b), (c, d))) in self.twist.iter_mut().zip(cells) {
            *twist = twist.max(((a - b) + (d - c)).abs());
        }
    }

    /// The bounds of the `cells` columns of cells that start at column `first`.
    fn bounds(&self, first: usize, cells: usize, has_voids: bool) -> HeightBounds {
        HeightBounds {
            low: self.low[first..=first + cells].iter().fold(f32::INFINITY, |min, &low| fast_min(low, min)),
            high: self.high[first..=first + cells].iter().fold(f32::NEG_INFINITY, |max, &high| fast_max(high, max)),
            // Two triangles differ most from a bilinear cell at its centre, by a quarter of the cell's twist.
            error: max_or_zero(&self.twist[first..first + cells]) / 4.0,
            parent_error: 0.0,
            voids: has_voids.into(),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn column_extremes(rows: &[[f32; TILE_SAMPLES]]) -> ColumnExtremes<TILE_SAMPLES> {
    let mut columns = ColumnExtremes::new();
    for [upper, lower] in rows.array_windows() {
        columns.add_row(upper, lower);
    }
    columns
}

fn max_or_zero(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |max, &value| fast_max(value, max))
}

/// The bounds of all the blocks of one tile, with the finest tier first.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BoundsTree {
    pub(crate) nodes: [HeightBounds; TIER_STARTS[TOP_TIER + 1]],
    /// The errors, over this tile only, of the four tiers above the tile's top tier.
    pub(crate) coarser_errors: [f32; TOP_TIER],
}

impl BoundsTree {
    pub const EMPTY: Self =
        Self { nodes: [HeightBounds::EMPTY; TIER_STARTS[TOP_TIER + 1]], coarser_errors: [0.0; TOP_TIER] };

    pub(crate) fn index(tier: usize, x: usize, y: usize) -> usize {
        TIER_STARTS[tier] + y * (BLOCKS_ACROSS >> tier) + x
    }

    /// The (x, y) positions in a square of `across` by `across` blocks, row by row.
    fn positions(across: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..across * across).map(move |index| (index % across, index / across))
    }

    pub fn get(&self, tier: usize, position: UVec2) -> HeightBounds {
        self.nodes[Self::index(tier, position.x as usize, position.y as usize)]
    }

    /// Measures all the blocks of a tile. `samples` has NaN for voids. `filled` has the same heights with the voids
    /// filled, and is used for meshes. `has_full_coverage` says whether every cell of a tier 0 block has data.
    pub fn measure(samples: &[f32], filled: &[f32], has_full_coverage: impl Fn(usize, usize) -> bool) -> Self {
        let mut tree = Self::EMPTY;
        for y in 0..BLOCKS_ACROSS {
            let columns = column_extremes(&samples.as_chunks().0[y * BLOCK_CELLS..][..=BLOCK_CELLS]);
            for x in 0..BLOCKS_ACROSS {
                let has_voids = !has_full_coverage(x, y);
                tree.nodes[Self::index(0, x, y)] = columns.bounds(x * BLOCK_CELLS, BLOCK_CELLS, has_voids);
            }
        }
        let own_tiers = [column_errors::<2>, column_errors::<4>, column_errors::<8>, column_errors::<16>];
        for (tier, column_errors) in (1..=TOP_TIER).zip(own_tiers) {
            let cells = BLOCK_CELLS << (tier - 1);
            for y in 0..TILE_CELLS / cells {
                let errors = column_errors(samples, filled, y * cells, cells);
                for x in 0..TILE_CELLS / cells {
                    tree.nodes[Self::index(tier - 1, x, y)].parent_error =
                        max_or_zero(&errors[x * cells..=(x + 1) * cells]);
                }
            }
            Self::positions(BLOCKS_ACROSS >> tier).for_each(|(x, y)| tree.update_from_children(tier, x, y));
        }
        let coarser_tiers = [column_errors::<32>, column_errors::<64>, column_errors::<128>, column_errors::<256>];
        tree.coarser_errors =
            coarser_tiers.map(|column_errors| max_or_zero(&column_errors(samples, filled, 0, TILE_CELLS)));
        tree.nodes[Self::index(TOP_TIER, 0, 0)].parent_error = tree.coarser_errors[0];
        tree
    }

    /// Sets a block's bounds to the union of its four children.
    fn update_from_children(&mut self, tier: usize, x: usize, y: usize) {
        self.nodes[Self::index(tier, x, y)] = self.union_of_children(tier, x, y);
    }

    pub fn union_of_children(&self, tier: usize, x: usize, y: usize) -> HeightBounds {
        let children = Self::positions(2).map(|(dx, dy)| self.nodes[Self::index(tier - 1, 2 * x + dx, 2 * y + dy)]);
        children.fold(HeightBounds { voids: 0, ..HeightBounds::EMPTY }, HeightBounds::union)
    }

    /// The tier, x and y of every block, in the order of `nodes`.
    pub fn blocks() -> impl Iterator<Item = (usize, usize, usize)> {
        (0..=TOP_TIER).flat_map(|tier| Self::positions(BLOCKS_ACROSS >> tier).map(move |(x, y)| (tier, x, y)))
    }

    /// Widens the bounds to cover the finer data that a sparse read skipped. The error of a tier 0 block is estimated
    /// as at least half the error of its parent block.
    pub fn widen_for_sparse_read(&mut self) {
        for (x, y) in Self::positions(BLOCKS_ACROSS) {
            let estimated_error = self.nodes[Self::index(1, x / 2, y / 2)].error / 2.0;
            let node = &mut self.nodes[Self::index(0, x, y)];
            node.error = node.error.max(estimated_error);
        }
        for node in &mut self.nodes {
            node.low -= node.error;
            node.high += node.error;
        }
    }

    /// Copies a child tile's blocks into one quadrant. Tier t + 1 of the child becomes tier t of this tile.
    pub fn merge_child(&mut self, quadrant: usize, child: &Self) {
        for tier in 0..TOP_TIER {
            let across = BLOCKS_ACROSS >> (tier + 1);
            for (x, y) in Self::positions(across) {
                let index = Self::index(tier, x + quadrant % 2 * across, y + quadrant / 2 * across);
                self.nodes[index] = child.nodes[Self::index(tier + 1, x, y)];
            }
        }
        self.update_from_children(TOP_TIER, 0, 0);
        // A cell of the coarsest tier is larger than a leaf tile, so no leaf measured its error. The tile's height
        // range is used as an upper bound.
        let tile_bounds = self.get(TOP_TIER, UVec2::ZERO);
        for (index, error) in self.coarser_errors.iter_mut().enumerate() {
            *error =
                error.max(child.coarser_errors.get(index + 1).copied().unwrap_or(tile_bounds.high - tile_bounds.low));
        }
        self.nodes[Self::index(TOP_TIER, 0, 0)].parent_error = self.coarser_errors[0];
    }
}

/// The greatest error in each column of the mesh that uses every `STRIDE`th sample, over `rows` rows from row `top`.
#[multiversion(targets("x86_64+avx2"))]
fn column_errors<const STRIDE: usize>(samples: &[f32], filled: &[f32], top: usize, rows: usize) -> [f32; TILE_SAMPLES] {
    // At position (u, v) in a cell, the mesh's height is north_edge + v·south_rise + min(u, v)·twist. These terms are
    // precomputed for every column, so the loop over the samples has no branch and no division.
    let [mut errors, mut north_edge, mut south_rise, mut twist, mut column_u] = [[0.0_f32; TILE_SAMPLES]; 5];
    let per_sample = 1.0 / STRIDE as f32;
    for (x, u) in column_u.iter_mut().enumerate() {
        *u = (x & (STRIDE - 1)) as f32 * per_sample;
    }
    for y in (top..top + rows).step_by(STRIDE) {
        let [upper, lower] = [y, y + STRIDE].map(|y| &filled[y * TILE_SAMPLES..][..TILE_SAMPLES]);
        for west in (0..TILE_CELLS).step_by(STRIDE) {
            let north_west = upper[west];
            let cell_east_rise = upper[west + STRIDE] - north_west;
            let cell_south_rise = lower[west] - north_west;
            let cell_twist = lower[west + STRIDE] - upper[west + STRIDE] - cell_south_rise;
            for x in west..west + STRIDE {
                north_edge[x] = north_west + column_u[x] * cell_east_rise;
                south_rise[x] = cell_south_rise;
                twist[x] = cell_twist;
            }
        }
        north_edge[TILE_CELLS] = upper[TILE_CELLS];
        south_rise[TILE_CELLS] = lower[TILE_CELLS] - upper[TILE_CELLS];
        let is_last = y + STRIDE == top + rows;
        for dy in 0..STRIDE + usize::from(is_last) {
            let v = dy as f32 * per_sample;
            let true_heights = &samples[(y + dy) * TILE_SAMPLES..][..TILE_SAMPLES];
            for x in 0..TILE_SAMPLES {
                let mesh_height = north_edge[x] + v * south_rise[x] + fast_min(column_u[x], v) * twist[x];
                errors[x] = errors[x].max((true_heights[x] - mesh_height).abs());
            }
        }
    }
    errors
}

//! The height range and geometric error of every block of a tile.
//!
//! A block of tier t takes every 2ᵗth sample of its tile, and splits each of its cells from the
//! north-west to the south-east. Its error is the greatest height between that mesh and the finest
//! data. A leaf measures it for its own five tiers and for the meshes of four more, whose blocks
//! span several tiles; merging hands those up, so coarse errors are exact and not sums of bounds.

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use multiversion::multiversion;

use super::TILE_SAMPLES;
use crate::space::{BLOCK_CELLS, BLOCK_TIERS, TILE_CELLS};

const TOP_TIER: usize = BLOCK_TIERS as usize;
const BLOCKS_ACROSS: usize = TILE_CELLS / BLOCK_CELLS;
const TIER_STARTS: [usize; TOP_TIER + 2] = [0, 256, 320, 336, 340, 341];

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    pub low: f32,
    pub high: f32,
    /// In metres, and never less than a child's.
    pub error: f32,
    parent_error: f32,
    voids: u32,
}

impl Bounds {
    /// A block with no ground in it.
    pub const EMPTY: Self =
        Self { low: f32::INFINITY, high: f32::NEG_INFINITY, error: 0.0, parent_error: 0.0, voids: 1 };

    pub fn is_empty(&self) -> bool {
        self.low > self.high
    }

    pub fn has_voids(&self) -> bool {
        self.voids != 0
    }

    /// That of the next coarser mesh, over this block alone.
    pub fn parent_error(&self) -> f32 {
        self.parent_error.max(self.error)
    }

    /// The same with cells that are halved so many times, where the ground is bilinear.
    pub(super) fn subdivided(self, times: i32) -> Self {
        let error = self.error * 0.25_f32.powi(times);
        Self { error, parent_error: 4.0 * error, ..self }
    }

    /// The bounds of the bilinear surface over some cells. Its error is that of one triangle pair a cell.
    pub(super) fn of_cells(heights: &[f32], corner: UVec2, cells: usize, has_voids: bool) -> Self {
        let row = |y: usize| &heights[(corner.y as usize + y) * TILE_SAMPLES + corner.x as usize..][..=cells];
        let mut columns = Columns::<{ BLOCK_CELLS + 1 }>::new();
        (0..cells).for_each(|y| columns.take(row(y), row(y + 1)));
        columns.bounds(0, cells, has_voids)
    }

    /// Takes in a child.
    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            error: self.error.max(other.parent_error()),
            parent_error: 0.0,
            voids: self.voids | other.voids,
        }
    }
}

/// Keeps `held` if `value` is NaN, and unlike `f32::max` becomes one instruction. To update an array it is
/// the slower, since it becomes a masked store.
fn greater(value: f32, held: f32) -> f32 {
    if value > held { value } else { held }
}

fn lesser(value: f32, held: f32) -> f32 {
    if value < held { value } else { held }
}

/// Extremes down each column of some rows of cells.
struct Columns<const N: usize> {
    low: [f32; N],
    high: [f32; N],
    twist: [f32; N],
}

impl<const N: usize> Columns<N> {
    fn new() -> Self {
        Self { low: [f32::INFINITY; N], high: [f32::NEG_INFINITY; N], twist: [0.0; N] }
    }

    #[inline(always)]
    fn take(&mut self, upper: &[f32], lower: &[f32]) {
        for ((low, high), (&a, &b)) in self.low.iter_mut().zip(&mut self.high).zip(upper.iter().zip(lower)) {
            (*low, *high) = (low.min(a).min(b), high.max(a).max(b));
        }
        let cells = upper.iter().zip(&upper[1..]).zip(lower.iter().zip(&lower[1..]));
        for (twist, ((a, b), (c, d))) in self.twist.iter_mut().zip(cells) {
            *twist = twist.max(((a - b) + (d - c)).abs());
        }
    }

    fn bounds(&self, first: usize, cells: usize, has_voids: bool) -> Bounds {
        Bounds {
            low: self.low[first..=first + cells].iter().fold(f32::INFINITY, |held, &v| lesser(v, held)),
            high: self.high[first..=first + cells].iter().fold(f32::NEG_INFINITY, |held, &v| greater(v, held)),
            // Two triangles miss a bilinear cell by a quarter of its twist, at its centre.
            error: greatest(&self.twist[first..first + cells]) / 4.0,
            parent_error: 0.0,
            voids: has_voids.into(),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn columns_of(rows: &[[f32; TILE_SAMPLES]]) -> Columns<TILE_SAMPLES> {
    let mut columns = Columns::new();
    for [upper, lower] in rows.array_windows() {
        columns.take(upper, lower);
    }
    columns
}

fn greatest(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |held, &value| greater(value, held))
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BoundsTree {
    nodes: [Bounds; TIER_STARTS[TOP_TIER + 1]],
    /// This tile's share of the error of the next tiers up.
    above: [f32; TOP_TIER],
}

impl BoundsTree {
    pub const EMPTY: Self = Self { nodes: [Bounds::EMPTY; TIER_STARTS[TOP_TIER + 1]], above: [0.0; TOP_TIER] };

    fn index(tier: usize, x: usize, y: usize) -> usize {
        TIER_STARTS[tier] + y * (BLOCKS_ACROSS >> tier) + x
    }

    fn places(across: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..across * across).map(move |index| (index % across, index / across))
    }

    pub fn get(&self, tier: usize, at: UVec2) -> Bounds {
        self.nodes[Self::index(tier, at.x as usize, at.y as usize)]
    }

    /// `samples` has NaN for voids, and `filled` is what meshes are made of. `is_solid` says whether
    /// a tier 0 block is ground throughout.
    pub fn measure(samples: &[f32], filled: &[f32], is_solid: impl Fn(usize, usize) -> bool) -> Self {
        let mut tree = Self::EMPTY;
        for y in 0..BLOCKS_ACROSS {
            let columns = columns_of(&samples.as_chunks().0[y * BLOCK_CELLS..][..=BLOCK_CELLS]);
            for x in 0..BLOCKS_ACROSS {
                tree.nodes[Self::index(0, x, y)] = columns.bounds(x * BLOCK_CELLS, BLOCK_CELLS, !is_solid(x, y));
            }
        }
        let below = [column_errors::<2>, column_errors::<4>, column_errors::<8>, column_errors::<16>];
        for (tier, column_errors) in (1..=TOP_TIER).zip(below) {
            let cells = BLOCK_CELLS << (tier - 1);
            for y in 0..TILE_CELLS / cells {
                let errors = column_errors(samples, filled, y * cells, cells);
                for x in 0..TILE_CELLS / cells {
                    tree.nodes[Self::index(tier - 1, x, y)].parent_error =
                        greatest(&errors[x * cells..=(x + 1) * cells]);
                }
            }
            Self::places(BLOCKS_ACROSS >> tier).for_each(|(x, y)| tree.gather(tier, x, y));
        }
        let above = [column_errors::<32>, column_errors::<64>, column_errors::<128>, column_errors::<256>];
        tree.above = above.map(|column_errors| greatest(&column_errors(samples, filled, 0, TILE_CELLS)));
        tree.nodes[Self::index(TOP_TIER, 0, 0)].parent_error = tree.above[0];
        tree
    }

    fn gather(&mut self, tier: usize, x: usize, y: usize) {
        let children = Self::places(2).map(|(dx, dy)| self.nodes[Self::index(tier - 1, 2 * x + dx, 2 * y + dy)]);
        let own = Bounds { voids: 0, ..Bounds::EMPTY };
        self.nodes[Self::index(tier, x, y)] = children.fold(own, Bounds::union);
    }

    /// Allows for the finer data that a sparse read skipped: about half the error of the tier above.
    pub fn allow_for_unseen(&mut self) {
        for (x, y) in Self::places(BLOCKS_ACROSS) {
            let unseen = self.nodes[Self::index(1, x / 2, y / 2)].error / 2.0;
            let node = &mut self.nodes[Self::index(0, x, y)];
            node.error = node.error.max(unseen);
        }
        for node in &mut self.nodes {
            (node.low, node.high) = (node.low - node.error, node.high + node.error);
        }
    }

    pub fn absorb(&mut self, quadrant: usize, child: &Self) {
        for tier in 0..TOP_TIER {
            let across = BLOCKS_ACROSS >> (tier + 1);
            for (x, y) in Self::places(across) {
                let into = Self::index(tier, x + quadrant % 2 * across, y + quadrant / 2 * across);
                self.nodes[into] = child.nodes[Self::index(tier + 1, x, y)];
            }
        }
        self.gather(TOP_TIER, 0, 0);
        // No leaf holds a whole cell of the last tier, so the range of heights must bound its error.
        let whole = self.get(TOP_TIER, UVec2::ZERO);
        for (up, error) in self.above.iter_mut().enumerate() {
            *error = error.max(child.above.get(up + 1).copied().unwrap_or(whole.high - whole.low));
        }
        self.nodes[Self::index(TOP_TIER, 0, 0)].parent_error = self.above[0];
    }
}

/// The greatest error in each column of some rows, of the mesh that takes every `STRIDE`th sample.
#[multiversion(targets("x86_64+avx2"))]
fn column_errors<const STRIDE: usize>(samples: &[f32], filled: &[f32], top: usize, rows: usize) -> [f32; TILE_SAMPLES] {
    // In a cell the mesh is north + v·fall + min(u, v)·twist. With these terms spread over whole
    // rows, the loop that visits every sample has no branch and no division.
    let [mut errors, mut north, mut fall, mut twist, mut across] = [[0.0_f32; TILE_SAMPLES]; 5];
    let per_sample = 1.0 / STRIDE as f32;
    for (x, u) in across.iter_mut().enumerate() {
        *u = (x & (STRIDE - 1)) as f32 * per_sample;
    }
    for y in (top..top + rows).step_by(STRIDE) {
        let [upper, lower] = [y, y + STRIDE].map(|y| &filled[y * TILE_SAMPLES..][..TILE_SAMPLES]);
        for west in (0..TILE_CELLS).step_by(STRIDE) {
            let (start, rise, drop) = (upper[west], upper[west + STRIDE] - upper[west], lower[west] - upper[west]);
            let turn = lower[west + STRIDE] - upper[west + STRIDE] - drop;
            for x in west..west + STRIDE {
                (north[x], fall[x], twist[x]) = (start + across[x] * rise, drop, turn);
            }
        }
        (north[TILE_CELLS], fall[TILE_CELLS]) = (upper[TILE_CELLS], lower[TILE_CELLS] - upper[TILE_CELLS]);
        let is_last = y + STRIDE == top + rows;
        for down in 0..STRIDE + usize::from(is_last) {
            let (v, truth) = (down as f32 * per_sample, &samples[(y + down) * TILE_SAMPLES..][..TILE_SAMPLES]);
            for x in 0..TILE_SAMPLES {
                let mesh = north[x] + v * fall[x] + lesser(across[x], v) * twist[x];
                errors[x] = errors[x].max((truth[x] - mesh).abs());
            }
        }
    }
    errors
}

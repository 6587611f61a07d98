//! The bounds of a tile's blocks: rounded outwards in the first layer, and exact in the last.
//!
//! The errors are rounded up to four levels for each doubling. A block's range is not sent. The decoder measures its own
//! heights, and widens their range by their error, and by a margin for the finer data that lies between the samples.

use escarp_core::BLOCK_CELLS;
use multiversion::multiversion;

use super::lattice::{float_of_rank, float_rank};
use crate::coding::bit_models::{BitModel, NumberModel};
use crate::coding::range_coder::BitCoder;
use crate::heights::{BoundsTree, TOP_TIER, fast_max, fast_min};
use crate::{HeightBounds, TILE_SAMPLES};

/// A level is a float without these low bits.
const DROPPED_BITS: u32 = 21;
const LEVELS_PER_DOUBLING: u32 = 4;
/// Errors below this fraction of a cell are rounded up to it.
const LEAST_ERROR_CELLS: f32 = 1.0 / 4096.0;
const BLOCK_COUNT: usize = BoundsTree::EMPTY.nodes.len();

#[derive(Clone, Copy, Default)]
struct RoundedBlock {
    is_empty: bool,
    has_voids: bool,
    error: u32,
    parent_error: u32,
    /// Zero for no margin. Otherwise the margin is the error times two to the power of this, over eight.
    margin: u32,
}

/// Errors are levels above `zero_level`, where zero stands for no error at all.
#[derive(Default)]
pub struct RoundedBounds {
    zero_level: u32,
    /// The exact range of the whole tile, unless it is empty.
    low: f32,
    high: f32,
    blocks: Vec<RoundedBlock>,
}

impl RoundedBounds {
    pub fn new(tree: &BoundsTree, heights: &[f32], cell_m: f32) -> Self {
        let root = Some(tree.nodes[BLOCK_COUNT - 1]).filter(|root| !root.is_empty());
        let [low, high] = root.map_or([0.0; 2], |root| [root.low, root.high]);
        let zero_level = (cell_m * LEAST_ERROR_CELLS).to_bits() >> DROPPED_BITS;
        let mut bounds = Self { zero_level, low, high, blocks: Vec::new() };
        let sample_ranges = block_ranges(heights);
        for (index, (tier, x, y)) in BoundsTree::blocks().enumerate() {
            let node = tree.nodes[index];
            let mut block = RoundedBlock {
                is_empty: node.is_empty(),
                has_voids: node.has_voids(),
                error: bounds.level(node.error),
                parent_error: bounds.level(node.parent_error()),
                margin: 0,
            };
            let inner = if tier == 0 { sample_ranges[index] } else { tree.union_of_children(tier, x, y) };
            let is_enclosed = |margin: f32| inner.low - margin <= node.low && inner.high + margin >= node.high;
            while !block.is_empty && !is_enclosed(bounds.margin_m(block)) && bounds.margin_m(block) < f32::MAX {
                block.margin += 1;
            }
            bounds.blocks.push(block);
        }
        bounds
    }

    fn level(&self, error_m: f32) -> u32 {
        if error_m > 0.0 {
            error_m.to_bits().div_ceil(1 << DROPPED_BITS).saturating_sub(self.zero_level).max(1)
        } else {
            0
        }
    }

    fn error_m(&self, level: u32) -> f32 {
        let bits = level.saturating_add(self.zero_level).saturating_mul(1 << DROPPED_BITS);
        if level == 0 { 0.0 } else { f32::from_bits(bits.min(f32::MAX.to_bits())) }
    }

    fn margin_m(&self, block: RoundedBlock) -> f32 {
        let level = block.error.saturating_add(block.margin.saturating_mul(LEVELS_PER_DOUBLING));
        if block.margin == 0 { 0.0 } else { self.error_m(level.saturating_sub(3 * LEVELS_PER_DOUBLING).max(1)) }
    }

    pub fn code<C: BitCoder>(self, coder: &mut C) -> Option<Self> {
        let zero_level = coder.choice(1 << 10, self.zero_level);
        let low = coder.float(self.low)?;
        let high = coder.float(self.high).filter(|&high| high >= low)?;
        let mut blocks: Vec<RoundedBlock> = Vec::with_capacity(BLOCK_COUNT);
        let mut flags = [[BitModel::NEW; 2]; 2];
        let mut numbers = [[NumberModel::NEW; 3]; 2];
        for (index, (tier, x, y)) in BoundsTree::blocks().enumerate() {
            let input = C::input(&self.blocks, index);
            let before = blocks.last().copied().unwrap_or_default();
            let at = |tier, x, y| blocks[BoundsTree::index(tier, x, y)];
            let expected_error = match (tier, x, y) {
                (0, _, 0) => before.error,
                (0, 0, _) => at(0, 0, y - 1).error,
                (0, _, _) => before.error.midpoint(at(0, x, y - 1).error),
                _ => (0..4)
                    .map(|child| at(tier - 1, 2 * x + child % 2, 2 * y + child / 2).parent_error)
                    .fold(0, u32::max),
            };
            let [errors, parent_errors, margins] = &mut numbers[tier.min(1)];
            let error = expected_error
                .wrapping_add_signed(coder.signed(errors, input.error.wrapping_sub(expected_error) as i32));
            blocks.push(RoundedBlock {
                is_empty: coder.bit(&mut flags[0][usize::from(before.is_empty)], input.is_empty),
                has_voids: coder.bit(&mut flags[1][usize::from(before.has_voids)], input.has_voids),
                error,
                parent_error: error
                    .saturating_add(coder.unsigned(parent_errors, input.parent_error.saturating_sub(error))),
                margin: coder.unsigned(margins, input.margin),
            });
        }
        Some(Self { zero_level, low, high, blocks })
    }

    /// Bounds that enclose the finest data and `heights`, which differ from the true samples by at most `error_m`.
    pub fn around(&self, heights: &[f32], error_m: f32) -> Box<BoundsTree> {
        let sample_ranges = block_ranges(heights);
        let mut tree = Box::new(BoundsTree::EMPTY);
        for (index, ((tier, x, y), &block)) in BoundsTree::blocks().zip(&self.blocks).enumerate() {
            let inner = match sample_ranges.get(index) {
                Some(&range) => HeightBounds { low: range.low - error_m, high: range.high + error_m, ..range },
                None => tree.union_of_children(tier, x, y),
            };
            let [low, high] = match tier {
                _ if block.is_empty => [f32::INFINITY, f32::NEG_INFINITY],
                TOP_TIER => [self.low, self.high],
                _ if inner.is_empty() => [self.low, self.high],
                _ => [inner.low - self.margin_m(block), inner.high + self.margin_m(block)]
                    .map(|height| height.clamp(self.low, self.high)),
            };
            let error = self.error_m(block.error);
            let parent_error = self.error_m(block.parent_error);
            tree.nodes[index] = HeightBounds { low, high, error, parent_error, voids: block.has_voids.into() };
        }
        // No mesh is further from the data than the tile's range.
        tree.coarser_errors.fill((self.high - self.low).min(f32::MAX));
        tree
    }

    /// Codes `input` as differences from what the exact samples give, which for a leaf are all zero.
    pub fn code_exact(
        &self,
        coder: &mut impl BitCoder,
        samples: &[f32],
        filled: &[f32],
        input: &BoundsTree,
    ) -> Option<Box<BoundsTree>> {
        let mut tree = Box::new(BoundsTree::measure(samples, filled, |_, _| true));
        let mut models = [[NumberModel::NEW; 4]; 2];
        let mut code_float = |model: &mut NumberModel, expected: f32, value: f32| {
            // The sign of a zero that is a minimum or a maximum depends on the platform. The addition drops it.
            let expected = float_rank(expected + 0.0);
            float_of_rank(expected.wrapping_add(coder.signed(model, float_rank(value).wrapping_sub(expected))))
        };
        let is_error = |error: &f32| (0.0..=f32::MAX).contains(error);
        for (index, ((tier, x, y), block)) in BoundsTree::blocks().zip(&self.blocks).enumerate() {
            let measured = tree.nodes[index];
            let expected = if tier == 0 { measured } else { tree.union_of_children(tier, x, y) };
            let input = input.nodes[index];
            let [lows, highs, errors, parent_errors] = &mut models[tier.min(1)];
            let mut node = HeightBounds { voids: block.has_voids.into(), ..HeightBounds::EMPTY };
            if !block.is_empty {
                node.low = Some(code_float(lows, expected.low, input.low)).filter(|low| low.is_finite())?;
                node.high = Some(code_float(highs, expected.high, input.high))
                    .filter(|high| (node.low..=f32::MAX).contains(high))?;
            }
            node.error = Some(code_float(errors, expected.error, input.error)).filter(is_error)?;
            node.parent_error =
                Some(code_float(parent_errors, measured.parent_error, input.parent_error)).filter(is_error)?;
            tree.nodes[index] = node;
        }
        for (error, &input) in tree.coarser_errors.iter_mut().zip(&input.coarser_errors) {
            *error = Some(code_float(&mut models[1][3], *error, input)).filter(is_error)?;
        }
        Some(tree)
    }
}

/// Limits every height and error to the finite floats. Only heights near the ends of an f32's range overflow.
pub fn finite_bounds(mut tree: BoundsTree) -> BoundsTree {
    let limit = |value: &mut f32| *value = fast_max(fast_min(*value, f32::MAX), f32::MIN);
    for node in &mut tree.nodes {
        if !node.is_empty() {
            limit(&mut node.low);
            limit(&mut node.high);
        }
        limit(&mut node.error);
        limit(&mut node.parent_error);
    }
    tree.coarser_errors.iter_mut().for_each(limit);
    tree
}

/// The range of the samples of each block of the finest tier.
#[multiversion(targets("x86_64+avx2"))]
fn block_ranges(heights: &[f32]) -> Vec<HeightBounds> {
    let mut ranges = Vec::new();
    for rows in heights.as_chunks::<TILE_SAMPLES>().0.windows(BLOCK_CELLS + 1).step_by(BLOCK_CELLS) {
        let mut lows = rows[0];
        let mut highs = rows[0];
        for row in rows {
            for x in 0..TILE_SAMPLES {
                lows[x] = lows[x].min(row[x]);
                highs[x] = highs[x].max(row[x]);
            }
        }
        for (lows, highs) in lows.windows(BLOCK_CELLS + 1).zip(highs.windows(BLOCK_CELLS + 1)).step_by(BLOCK_CELLS) {
            let low = lows.iter().fold(f32::MAX, |low, &height| fast_min(height, low));
            let high = highs.iter().fold(f32::MIN, |high, &height| fast_max(height, high));
            ranges.push(HeightBounds { low, high, ..HeightBounds::EMPTY });
        }
    }
    ranges
}

//! Narrows each sample to a range of the lattice, and then splits those ranges until the samples are exact.
//!
//! The first ranges are centred on the wavelet surface, and a whole number says how many ranges away a sample is. Their
//! widths are 10, 4, 2 and 1 times a power of ten, so the greatest errors are the round figures 5, 2, 1 and 0.5.

use multiversion::multiversion;

use super::interval_contexts::{
    ROUGHNESS_CLASSES, ROW, first_contexts, roughness, rounded, split_contexts, whole_step_contexts,
};
use super::lattice::{HeightLattice, append_heights, float_of_rank, float_rank};
use super::{SIDE, row_starts};
use crate::TILE_SAMPLES;
use crate::coding::bit_models::{BitCounts, BitModel, NumberModel};
use crate::coding::flags::FlagSet;
use crate::coding::mask::code_mask;
use crate::coding::range_coder::BitCoder;
use crate::heights::{fast_max, fast_min};

/// The level of the greatest width.
pub const TOP_WIDTH_LEVEL: u32 = 28;

/// How a sample of the bordered grid is coded.
#[derive(Clone, Copy, PartialEq)]
pub enum SampleRole {
    /// It stays on the surface.
    Skipped,
    Coded,
    /// In a void or on flat ground, it is equal to a neighbour.
    CopiesNorth,
    CopiesWest,
}

/// The width of each level: 1, 2, 4, 6, 10, 20, 40, 60 and so on. No range is wider than twice the level below it, so one
/// split reaches that level.
pub fn width_of_level(width_level: u32) -> i32 {
    [1, 2, 4, 6][width_level as usize % 4] * 10_i32.pow(width_level / 4)
}

/// Whether half of a level's width is a round figure. The widths that begin with 6 only lie between those that are.
pub fn is_round_width_level(width_level: u32) -> bool {
    width_level % 4 != 3
}

pub struct Intervals {
    /// No range is wider than this level.
    pub width_level: u32,
    /// The width of a range around the surface that holds most samples. It is the unit of the contexts.
    spread: i32,
    roles: Vec<u8>,
    roughness: Vec<u8>,
    /// The first index of each sample's range.
    lows: Vec<i32>,
    /// Zero for a sample that is not coded.
    widths: Vec<i32>,
}

impl Intervals {
    /// Codes the first ranges. `surface` is in steps of the lattice, and `input` holds the true indices.
    /// `width_levels` are that of the first ranges, and that of the spread.
    #[inline(never)]
    pub fn code_first<C: BitCoder>(
        coder: &mut C,
        surface: &[f32],
        width_levels: [u32; 2],
        roles: &[u8],
        input: &[i32],
    ) -> Self {
        let [width_level, spread_width_level] =
            width_levels.map(|width_level| coder.up_to(TOP_WIDTH_LEVEL, width_level));
        let spread = width_of_level(spread_width_level);
        let width = width_of_level(width_level);
        let roles = code_mask(coder, SIDE, roles);
        let roughness = roughness(surface, spread);
        let (mut lows, widths) = centered_ranges(surface, &roles, width);
        let mut is_outside = BitCounts::<256>::NEW;
        let mut is_below = BitCounts::<16>::NEW;
        let mut is_far = BitCounts::<ROUGHNESS_CLASSES>::NEW;
        let mut far_distances = NumberModel::NEW;
        // The side of its first range on which each sample lies, for two rows with a margin.
        let mut north = [0_i8; ROW + 2];
        let mut far_north = north;
        for start in (0..SIDE).map(|y| y * SIDE) {
            let row = start..start + SIDE;
            let contexts = if width == 1 && start > 0 {
                whole_step_contexts(&surface[row.clone()], &roughness[row.clone()], &lows[start - SIDE..row.end])
            } else {
                first_contexts(&roughness[row.clone()], &north, &far_north)
            };
            let mut outside = [0; ROW];
            for (x, (&low, &width)) in lows[row.clone()].iter().zip(&widths[row]).enumerate() {
                if width > 0 {
                    let bit = C::input(input, start + x).wrapping_sub(low) as u32 >= width as u32;
                    outside[x] = coder.counted_bit(&mut is_outside, contexts[x], bit).into();
                }
            }
            let mut sides = [0_i8; ROW + 2];
            FlagSet::<5>::new(&outside).for_each(|x| {
                let low = &mut lows[start + x];
                let ranges_away = if C::IS_ENCODER { (input[start + x] - *low).div_euclid(width) } else { 0 };
                let lean = if width == 1 { 1 + u8::from(surface[start + x] < *low as f32) } else { 0 };
                let context = (5 * lean + 2).wrapping_add_signed(sides[x] + north[x + 1]);
                let side = 1 - 2 * i8::from(coder.counted_bit(&mut is_below, context, ranges_away < 0));
                let mut distance = 1;
                if coder.counted_bit(&mut is_far, roughness[start + x], ranges_away.abs() > 1) {
                    distance =
                        2 + i64::from(coder.unsigned(&mut far_distances, ranges_away.unsigned_abs().wrapping_sub(2)));
                }
                let moved = i64::from(*low) + i64::from(side) * distance * i64::from(width);
                *low = moved.clamp(-(1 << 28), 1 << 28) as i32;
                sides[x + 1] = side;
            });
            is_outside.next_row();
            is_below.next_row();
            is_far.next_row();
            far_north = std::mem::replace(&mut north, sides);
        }
        Self { width_level, spread, roles, roughness, lows, widths }
    }

    /// Splits each range that is wider than the next level. `None` if there is none.
    #[inline(never)]
    pub fn code_split<C: BitCoder>(&mut self, coder: &mut C, surface: &[f32], input: &[i32]) -> Option<()> {
        self.width_level = self.width_level.checked_sub(1)?;
        let cut = width_of_level(self.width_level);
        let mut counts = BitCounts::<128>::NEW;
        for start in (0..SIDE).map(|y| y * SIDE) {
            let lows = &mut self.lows[start..][..SIDE];
            let widths = &mut self.widths[start..][..SIDE];
            let (contexts, are_wide) =
                split_contexts(&surface[start..], &self.roughness[start..], lows, widths, cut, self.spread);
            let mut are_above = [false; ROW];
            are_wide.for_each(|x| {
                let is_above = C::IS_ENCODER && input[start + x] >= lows[x] + cut;
                are_above[x] = coder.counted_bit(&mut counts, contexts[x], is_above);
            });
            counts.next_row();
            split_ranges(lows, widths, &are_above, cut);
        }
        Some(())
    }

    /// The index that each sample of the bordered grid is given. `freedom` is the fraction of its range within which it
    /// may follow the surface. With none it is at the middle, which gives the least greatest error.
    pub fn estimates(&self, surface: &[f32], freedom: f32) -> Vec<f32> {
        let mut estimates = estimates(surface, &self.lows, &self.widths, freedom);
        self.copy_repeated(&mut estimates);
        estimates
    }

    fn copy_repeated(&self, values: &mut [f32]) {
        for start in row_starts() {
            let roles = &self.roles[start..][..TILE_SAMPLES];
            if roles.iter().fold(0, |max, &role| role.max(max)) > SampleRole::Coded as u8 {
                for (index, &role) in (start..).zip(roles).filter(|(_, role)| **role > SampleRole::Coded as u8) {
                    values[index] = values[index - if role == SampleRole::CopiesNorth as u8 { SIDE } else { 1 }];
                }
            }
        }
    }

    /// Codes which float of its range each of the tile's samples is. Returns the bordered grid, in metres.
    #[inline(never)]
    pub fn code_floats<C: BitCoder>(
        &self,
        coder: &mut C,
        surface: &[f32],
        lattice: HeightLattice,
        input: &[f32],
    ) -> Vec<f32> {
        let mut heights = Vec::with_capacity(SIDE * SIDE);
        append_heights(lattice, &estimates(surface, &self.lows, &self.widths, 0.0), &mut heights);
        let rows = || row_starts().zip((0..).step_by(TILE_SAMPLES));
        let is_exact = |(start, first)| {
            bytemuck::cast_slice::<f32, u32>(&heights[start..][..TILE_SAMPLES])
                == bytemuck::cast_slice::<f32, u32>(&input[first..][..TILE_SAMPLES])
        };
        let are_exact: Vec<_> = rows().map(|row| C::IS_ENCODER && is_exact(row)).collect();
        let [mut row_is_exact, mut sample_is_exact] = [BitModel::NEW; 2];
        for ((start, first), is_exact) in rows().zip(are_exact) {
            if coder.bit(&mut row_is_exact, is_exact) {
                continue;
            }
            for (index, x) in (start..).zip(0..TILE_SAMPLES).filter(|&(index, _)| self.widths[index] > 0) {
                let height = C::input(input, first + x);
                if !coder.bit(&mut sample_is_exact, height.to_bits() == heights[index].to_bits()) {
                    // The ends are a little further out than halfway to the next index, which allows for rounding.
                    let low = f64::from(self.lows[index]);
                    let least = float_rank(lattice.height_m(low - 0.500_001) + 0.0) - 1;
                    let greatest = float_rank(lattice.height_m(low + f64::from(self.widths[index]) - 0.499_999) + 0.0);
                    let place = coder.up_to(greatest.abs_diff(least), float_rank(height).abs_diff(least));
                    heights[index] = float_of_rank(least.wrapping_add_unsigned(place)).max(f32::MIN);
                }
            }
        }
        self.copy_repeated(&mut heights);
        heights
    }
}

fn centered_ranges(surface: &[f32], roles: &[u8], width: i32) -> (Vec<i32>, Vec<i32>) {
    let lows = surface.iter().map(|value| rounded(value - (1 - width % 2) as f32 / 2.0) - (width - 1) / 2);
    let widths = roles.iter().map(|&role| if role == SampleRole::Coded as u8 { width } else { 0 });
    (lows.collect(), widths.collect())
}

#[multiversion(targets("x86_64+avx2"))]
fn split_ranges(lows: &mut [i32], widths: &mut [i32], are_above: &[bool; ROW], cut: i32) {
    for ((low, width), &is_above) in lows.iter_mut().zip(widths).zip(are_above) {
        *low += cut * i32::from(is_above);
        *width = if is_above { *width - cut } else { cut.min(*width) };
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn estimates(surface: &[f32], lows: &[i32], widths: &[i32], freedom: f32) -> Vec<f32> {
    let mut estimates = vec![0.0; surface.len()];
    for ((estimate, &value), (&low, &width)) in estimates.iter_mut().zip(surface).zip(lows.iter().zip(widths)) {
        let half_width = (width - 1) as f32 / 2.0;
        let middle = low as f32 + half_width;
        let within = fast_min(fast_max(value, middle - freedom * half_width), middle + freedom * half_width);
        *estimate = if width > 0 { within } else { value };
    }
    estimates
}

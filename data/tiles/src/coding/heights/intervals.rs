//! Narrows each sample to a range of the lattice, and then splits those ranges until the samples are exact.
//!
//! The first ranges are centred on the wavelet surface, and a whole number says how many ranges away a sample is. Their
//! widths are 10, 4, 2 and 1 times a power of ten, so the greatest errors are the round figures 5, 2, 1 and 0.5.

use multiversion::multiversion;

use super::lattice::{HeightLattice, MAX_INDEX, float_of_rank, float_rank};
use super::{SIDE, row_starts};
use crate::TILE_SAMPLES;
use crate::coding::bit_models::{BitCounts, BitModel, NumberModel, class_of};
use crate::coding::flags::FlagSet;
use crate::coding::mask::code_mask;
use crate::coding::range_coder::BitCoder;

/// The highest rung of the ladder of widths.
pub const TOP_RUNG: u32 = 28;
const ROUGHNESS_CLASSES: usize = 8;
/// Room for a row of the bordered grid, in whole vectors.
const ROW: usize = SIDE.next_multiple_of(16);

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

/// The ladder of widths: 1, 2, 4, 6, 10, 20, 40, 60 and so on. No range is wider than twice the rung below it, so one
/// split reaches that rung.
pub fn rung_width(rung: u32) -> i32 {
    [1, 2, 4, 6][rung as usize % 4] * 10_i32.pow(rung / 4)
}

pub struct Intervals {
    /// No range is wider than this rung.
    pub rung: u32,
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
    /// `rungs` are that of the first ranges, and that of the spread.
    #[inline(never)]
    pub fn code_first<C: BitCoder>(
        coder: &mut C,
        surface: &[f32],
        rungs: [u32; 2],
        roles: &[u8],
        input: &[i32],
    ) -> Self {
        let [rung, spread_rung] = rungs.map(|rung| coder.up_to(TOP_RUNG, rung));
        let spread = rung_width(spread_rung);
        let width = rung_width(rung);
        let roles = code_mask(coder, SIDE, roles);
        let roughness = roughness(surface, spread);
        let (mut lows, widths) = centered_ranges(surface, &roles, width);
        let mut is_outside = BitCounts::<256>::NEW;
        let mut is_below = [BitModel::NEW; 9];
        let mut distances = [NumberModel::NEW; ROUGHNESS_CLASSES];
        // The side of its first range on which each sample lies, for two rows with a margin.
        let mut north = [0_i8; ROW + 2];
        let mut far_north = north;
        for start in (0..SIDE).map(|y| y * SIDE) {
            let row = start..start + SIDE;
            let contexts = first_contexts(&surface[row.clone()], &roughness[row.clone()], &north, &far_north, width);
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
                let lean = if width == 1 { 1 + usize::from(surface[start + x] < *low as f32) } else { 0 };
                let context = 3 * lean + (1 + (sides[x] + north[x + 1]).signum()) as usize;
                let side = if coder.bit(&mut is_below[context], ranges_away < 0) { -1 } else { 1 };
                let model = &mut distances[usize::from(roughness[start + x])];
                let distance = coder.unsigned(model, ranges_away.unsigned_abs().wrapping_sub(1));
                let moved = i64::from(*low) + i64::from(side) * (i64::from(distance) + 1) * i64::from(width);
                *low = moved.clamp(-(1 << 28), 1 << 28) as i32;
                sides[x + 1] = side;
            });
            is_outside.update();
            far_north = std::mem::replace(&mut north, sides);
        }
        Self { rung, spread, roles, roughness, lows, widths }
    }

    /// Splits each range that is wider than the next rung. `None` if there is none.
    #[inline(never)]
    pub fn code_split<C: BitCoder>(&mut self, coder: &mut C, surface: &[f32], input: &[i32]) -> Option<()> {
        self.rung = self.rung.checked_sub(1)?;
        let cut = rung_width(self.rung);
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
            counts.update();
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
        super::lattice::append_heights(lattice, &estimates(surface, &self.lows, &self.widths, 0.0), &mut heights);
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

/// Rounds a value of less than 2²² to a whole number, with vector instructions.
#[inline(always)]
fn rounded(value: f32) -> i32 {
    const BIAS: f32 = 12_582_912.0;
    (value.clamp(-MAX_INDEX as f32, MAX_INDEX as f32) + BIAS).to_bits() as i32 - BIAS.to_bits() as i32
}

#[multiversion(targets("x86_64+avx2"))]
fn centered_ranges(surface: &[f32], roles: &[u8], width: i32) -> (Vec<i32>, Vec<i32>) {
    let mut lows = vec![0; surface.len()];
    let mut widths = vec![0; surface.len()];
    for (low, value) in lows.iter_mut().zip(surface) {
        *low = rounded(value - (1 - width % 2) as f32 / 2.0) - (width - 1) / 2;
    }
    for (own_width, &role) in widths.iter_mut().zip(roles) {
        *own_width = width * i32::from(role == SampleRole::Coded as u8);
    }
    (lows, widths)
}

/// How much the surface bends near each sample, as a class. Samples are further from a rough surface than a smooth one.
#[multiversion(targets("x86_64+avx2"))]
fn roughness(surface: &[f32], width: i32) -> Vec<u8> {
    const CLASS_LIMITS: [i16; ROUGHNESS_CLASSES - 1] = [12, 24, 44, 80, 140, 240, 400];
    let inner = SIDE * (SIDE - 2);
    let from = |start: usize| &surface[start..][..inner];
    let [north, west, own, east, south] = [from(0), from(SIDE - 1), from(SIDE), from(SIDE + 1), from(2 * SIDE)];
    let scale = 32.0 / width as f32;
    // The margin lets the sums below run past the first and last rows.
    let mut bends = vec![0; SIDE * (SIDE + 2) + 2];
    for (index, bend) in bends[2 * SIDE + 1..][..inner].iter_mut().enumerate() {
        let twice = own[index] + own[index];
        let size = (west[index] + east[index] - twice).abs() + (north[index] + south[index] - twice).abs();
        *bend = rounded(size * scale).min(100) as i16;
    }
    let mut columns = vec![0; SIDE * SIDE + 2];
    for (column, (north, (own, south))) in
        columns.iter_mut().zip(bends.iter().zip(bends[SIDE..].iter().zip(&bends[2 * SIDE..])))
    {
        *column = north + own + south;
    }
    let mut classes = vec![0; SIDE * SIDE];
    for (class, [west, own, east]) in classes.iter_mut().zip(columns.array_windows()) {
        *class = class_of(west + own + east, CLASS_LIMITS);
    }
    classes
}

#[multiversion(targets("x86_64+avx2"))]
fn first_contexts(
    surface: &[f32],
    roughness: &[u8],
    north: &[i8; ROW + 2],
    far_north: &[i8; ROW + 2],
    width: i32,
) -> [u8; ROW] {
    let mut contexts = [0; ROW];
    for (x, (&value, &roughness)) in surface[..SIDE].iter().zip(&roughness[..SIDE]).enumerate() {
        let outside = (north[x] & 1) + (north[x + 1] & 1) + (north[x + 2] & 1) + (far_north[x + 1] & 1);
        // The narrowest ranges are not centred on the surface, which may be anywhere within them.
        let off_center = if width == 1 { rounded((value - rounded(value) as f32).abs() * 15.9 - 0.49) } else { 0 };
        contexts[x] = roughness + 8 * outside.min(3) as u8 + 32 * off_center as u8;
    }
    contexts
}

/// The context of each split, from how far the cut is from the surface, and whether the range is wide enough to split.
#[multiversion(targets("x86_64+avx2"))]
fn split_contexts(
    surface: &[f32],
    roughness: &[u8],
    lows: &[i32],
    widths: &[i32],
    cut: i32,
    spread: i32,
) -> ([u8; ROW], FlagSet<5>) {
    // The halves of a range that is far narrower than the first are equally likely.
    let is_informative = u8::from(cut > spread / 16);
    let scale = 5.0 / spread as f32;
    let mut contexts = [0; ROW];
    let mut are_wide = [0; ROW];
    let surface = &surface[..SIDE];
    let roughness = &roughness[..SIDE];
    let [lows, widths] = [&lows[..SIDE], &widths[..SIDE]];
    for x in 0..SIDE {
        let offset = rounded(((lows[x] + cut) as f32 - 0.5 - surface[x]) * scale).clamp(-4, 4);
        contexts[x] = is_informative * (roughness[x] + 8 * (offset + 4) as u8);
        are_wide[x] = u8::from(widths[x] > cut);
    }
    (contexts, FlagSet::new(&are_wide))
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
        let within = value.max(middle - freedom * half_width).min(middle + freedom * half_width);
        *estimate = if width > 0 { within } else { value };
    }
    estimates
}

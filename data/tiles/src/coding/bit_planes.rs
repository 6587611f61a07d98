//! Codes a square of values as wavelet coefficients, one bit plane at a time. Each plane halves their step.
//!
//! A bit's probability depends on the sizes of the coefficients around it, and of the one at the next coarser level.
//! Those of its own row count only as the planes before left them. A whole row's contexts can therefore be computed
//! with vector instructions, and its bits then decoded with no branch.

use multiversion::multiversion;

use super::bit_models::{BitCounts, class_of};
use super::flags::FlagSet;
use super::range_coder::BitCoder;
use super::wavelet::{self, LEVELS, WaveletBand};

/// More planes would hold only the rounding errors of an f32.
pub const MAX_PLANES: u32 = 24;
/// In each run of this many coefficients, one bit tells whether all those in the quiet context stay zero.
const RUN: usize = 16;
/// Rows are padded to whole vectors of this many bytes.
const VECTOR: usize = 32;
/// Room for the widest band's row, in whole vectors.
const MAX_ROW: usize = 5 * VECTOR;
/// A larger coefficient counts as this size in a context, so that the weighted sum of its neighbours fits a byte.
const MAX_SIZE: u8 = 15;
/// That sum is put in a class by how many of these it reaches.
const CLASS_LIMITS: [u8; 11] = [2, 3, 4, 6, 8, 11, 15, 20, 27, 38, 60];
const CLASSES: u8 = CLASS_LIMITS.len() as u8 + 1;
/// The context of a coefficient that is zero so far, like nearly all of its neighbours.
const QUIET: u8 = 0;
/// The first of the contexts of the runs' bits, after those of the coefficients' bits.
const FIRST_RUN_CONTEXT: u8 = 2 * CLASSES + 1;
/// The first of the contexts of the signs.
const FIRST_SIGN_CONTEXT: u8 = 32;
/// Where in its step a coefficient is placed. Small values are the more common, so this is below the middle.
const PLACE_IN_STEP: f32 = 0.42;

/// The coefficients of `side` rows of `side` values, scaled so that the transform is nearly orthonormal.
pub fn coefficients(values: Vec<f32>, side: usize) -> Vec<f32> {
    let mut coefficients = wavelet::forward(values, side);
    for band in wavelet::bands(side) {
        for y in band.rows {
            coefficients[y * side..][band.columns.clone()].iter_mut().for_each(|value| *value *= band.gain);
        }
    }
    coefficients
}

/// Rounds coefficients towards zero, to whole multiples of the last plane's step.
pub fn quantized(coefficients: &[f32], step: f32) -> Vec<i32> {
    let limit = ((1 << MAX_PLANES) - 1) as f32;
    coefficients.iter().map(|value| (value / step).clamp(-limit, limit) as i32).collect()
}

/// The number of planes that hold all of these coefficients.
pub fn plane_count(quantized: &[i32]) -> u32 {
    u32::BITS - quantized.iter().fold(0, |bits, value| bits | value.unsigned_abs()).leading_zeros()
}

/// What the planes so far tell of the coefficients.
pub struct BitPlanes {
    side: usize,
    planes_left: u32,
    /// With zeros for the bits that are still to come.
    magnitudes: Vec<i32>,
    /// The magnitudes in steps of the latest plane, up to [`MAX_SIZE`]. Margins give each value all its neighbours.
    sizes: Vec<u8>,
    /// -1 or 1, or 0 while the magnitude is zero. They have the same margins.
    signs: Vec<i8>,
    /// Each band, and whether any of its coefficients is known not to be zero.
    bands: Vec<(WaveletBand, bool)>,
    /// For each direction of a band.
    counts: [BitCounts<64>; 3],
}

impl BitPlanes {
    pub fn new(side: usize, plane_count: u32) -> Self {
        let with_margins = side * side + 2 * (side + 1) + MAX_ROW;
        Self {
            side,
            planes_left: plane_count,
            magnitudes: vec![0; side * side],
            sizes: vec![0; with_margins],
            signs: vec![0; with_margins],
            bands: wavelet::bands(side).into_iter().map(|band| (band, false)).collect(),
            counts: [BitCounts::NEW; _],
        }
    }

    /// Codes the next plane of `input`, which is from [`quantized`]. `None` if no plane is left.
    pub fn code_plane<C: BitCoder>(&mut self, coder: &mut C, input: &[i32]) -> Option<()> {
        self.planes_left = self.planes_left.checked_sub(1)?;
        self.sizes.iter_mut().for_each(|size| *size = (2 * *size).min(MAX_SIZE));
        for index in 0..self.bands.len() {
            let (band, has_begun) = self.bands[index].clone();
            let row_has_ones = |y| plane_count(&input[y * self.side..][band.columns.clone()]) > self.planes_left;
            if has_begun || coder.flag(C::IS_ENCODER && band.rows.clone().any(row_has_ones)) {
                self.bands[index].1 = true;
                let parent = (band.level + 1 < LEVELS).then(|| self.bands[index - 3].0.clone());
                self.code_band(coder, input, &band, parent);
            }
        }
        Some(())
    }

    #[inline(never)]
    fn code_band<C: BitCoder>(
        &mut self,
        coder: &mut C,
        input: &[i32],
        band: &WaveletBand,
        parent: Option<WaveletBand>,
    ) {
        let side = self.side;
        let margin = side + 1;
        let plane = self.planes_left;
        let width = band.columns.len();
        let mut counts = self.counts[band.direction];
        let mut contexts = [0; MAX_ROW];
        for (row, y) in band.rows.clone().enumerate() {
            let start = y * side + band.columns.start;
            let parents = parent.as_ref().map_or(&[0; MAX_ROW][..], |parent| {
                &self.sizes[margin + (parent.rows.start + row / 2) * side + parent.columns.start..]
            });
            let busy = row_contexts(&mut contexts, &self.sizes[start..], side, parents, width, band.direction);
            let ones = if C::IS_ENCODER { plane_bits(&input[start..][..width], plane) } else { busy };
            let coded = code_runs(coder, &mut counts, busy, ones, width);
            if coded.is_empty() {
                continue;
            }
            let mut bits = [0; MAX_ROW];
            coded.for_each(|x| bits[x] = coder.counted_bit(&mut counts, contexts[x], ones.contains(x)).into());
            let sizes = &mut self.sizes[margin + start..];
            let signs = &mut self.signs[start..][..margin + MAX_ROW];
            add_bits(&mut self.magnitudes[start..][..width], sizes, &bits, plane).for_each(|x| {
                let context = FIRST_SIGN_CONTEXT.wrapping_add_signed(4 + signs[margin + x - 1] + 3 * signs[x + 1]);
                let is_negative = coder.counted_bit(&mut counts, context, C::input(input, start + x) < 0);
                signs[margin + x] = 1 - 2 * i8::from(is_negative);
            });
            counts.update();
        }
        counts.update();
        self.counts[band.direction] = counts;
    }

    /// The values as far as they are known, where the last plane's step is `step`.
    pub fn values(&self, step: f32) -> Vec<f32> {
        let mut coefficients = vec![0.0; self.side * self.side];
        let signs = &self.signs[self.side + 1..];
        let place = PLACE_IN_STEP * (1 << self.planes_left) as f32;
        for (band, _) in self.bands.iter().filter(|(_, has_begun)| *has_begun) {
            for start in band.rows.clone().map(|y| y * self.side + band.columns.start) {
                let row = &mut coefficients[start..][..band.columns.len()];
                dequantize(&self.magnitudes[start..], &signs[start..], row, place, step / band.gain);
            }
        }
        wavelet::inverse(coefficients, self.side)
    }
}

/// Codes whether each run's quiet coefficients include any of `ones`. Returns the columns that need a bit.
#[inline(always)]
fn code_runs<C: BitCoder>(
    coder: &mut C,
    counts: &mut BitCounts<64>,
    busy: FlagSet<3>,
    ones: FlagSet<3>,
    width: usize,
) -> FlagSet<3> {
    let mut coded = busy;
    let mut had_ones = false;
    for first in (0..width).step_by(RUN) {
        let word = &mut coded.0[first / 64];
        let run = ((1 << RUN.min(width - first)) - 1) << (first % 64);
        let quiet = run & !*word;
        if quiet != 0 {
            let context = FIRST_RUN_CONTEXT + 2 * u8::from(quiet == run) + u8::from(had_ones);
            had_ones = coder.counted_bit(counts, context, ones.0[first / 64] & quiet != 0);
            *word |= quiet * u64::from(had_ones);
        }
    }
    // The padding holds other bands' coefficients.
    coded.0[width / 64] &= (1 << (width % 64)) - 1;
    coded
}

#[multiversion(targets("x86_64+avx2"))]
fn plane_bits(input: &[i32], plane: u32) -> FlagSet<3> {
    let mut bits = [0; MAX_ROW];
    for (bit, value) in bits.iter_mut().zip(input) {
        *bit = (value.abs() >> plane) as u8 & 1;
    }
    FlagSet::new(&bits[..input.len().next_multiple_of(8)])
}

#[multiversion(targets("x86_64+avx2"))]
fn dequantize(magnitudes: &[i32], signs: &[i8], coefficients: &mut [f32], place: f32, step: f32) {
    for (coefficient, (&magnitude, &sign)) in coefficients.iter_mut().zip(magnitudes.iter().zip(signs)) {
        *coefficient = (magnitude as f32 + place) * step * f32::from(sign);
    }
}

/// Sets the context of each bit of a row, and returns the columns that are not quiet. `sizes` begins at the north-west
/// neighbour of the row's first coefficient.
///
/// A coefficient that is zero so far gets its neighbours' class. One that has had only its leading bit gets that class
/// plus [`CLASSES`], and the others share the next context.
#[multiversion(targets("x86_64+avx2"))]
fn row_contexts(
    contexts: &mut [u8; MAX_ROW],
    sizes: &[u8],
    side: usize,
    parents: &[u8],
    width: usize,
    direction: usize,
) -> FlagSet<3> {
    for (pair, &parent) in contexts.as_chunks_mut().0.iter_mut().zip(&parents[..MAX_ROW / 2]) {
        *pair = [parent; 2];
    }
    // Coefficients are most alike along the edges that their band responds to, so those neighbours count twice.
    let [row_mask, column_mask] = [[0, u8::MAX], [u8::MAX, 0], [0, 0]][direction];
    let mut are_busy = [0; MAX_ROW];
    for first in (0..width).step_by(VECTOR) {
        let around = &sizes[first..][..2 * side + 2 + VECTOR];
        let north = &around[..VECTOR + 2];
        let own = &around[side..][..VECTOR + 2];
        let south = &around[2 * side..][..VECTOR + 2];
        let contexts = &mut contexts[first..][..VECTOR];
        let are_busy = &mut are_busy[first..][..VECTOR];
        for x in 0..VECTOR {
            let in_row = own[x] + own[x + 2];
            let in_column = north[x + 1] + south[x + 1];
            let diagonal = north[x] + north[x + 2] + south[x] + south[x + 2];
            let sum =
                2 * (in_row + in_column + (in_row & row_mask) + (in_column & column_mask)) + diagonal + contexts[x];
            let class = class_of(sum, CLASS_LIMITS);
            contexts[x] = ((own[x + 1] / 2).min(2) * CLASSES + class).min(2 * CLASSES);
            are_busy[x] = u8::from(contexts[x] != QUIET);
        }
    }
    FlagSet::new(&are_busy[..width.next_multiple_of(8)])
}

/// Adds one plane's bits to a row. Returns the columns that got their leading one.
#[multiversion(targets("x86_64+avx2"))]
fn add_bits(magnitudes: &mut [i32], sizes: &mut [u8], bits: &[u8; MAX_ROW], plane: u32) -> FlagSet<3> {
    for (magnitude, &bit) in magnitudes.iter_mut().zip(bits) {
        *magnitude |= i32::from(bit) << plane;
    }
    let mut are_new = [0; MAX_ROW];
    for (x, size) in sizes[..MAX_ROW].iter_mut().enumerate() {
        are_new[x] = bits[x] & u8::from(*size == 0);
        *size |= bits[x];
    }
    FlagSet::new(&are_new[..magnitudes.len().next_multiple_of(8)])
}

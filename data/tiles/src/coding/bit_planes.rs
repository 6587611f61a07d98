//! Codes a square of values as wavelet coefficients, one bit plane at a time. Each plane halves their step.
//!
//! Most coefficients stay zero for most planes. One bit can say so for a whole band, a row, or a run within a row.

use multiversion::multiversion;

use super::bit_models::BitCounts;
use super::flags::FlagSet;
use super::plane_contexts::{CLASSES, MAX_ROW, MAX_SIZE, VECTOR, repeat_each, row_contexts};
use super::range_coder::BitCoder;
use super::wavelet::{self, LEVELS, WaveletBand};

/// More planes would hold only the rounding errors of an f32.
pub const MAX_PLANES: u32 = 24;
/// In each run of this many coefficients, one bit tells whether all those in the quiet context stay zero.
const RUN: usize = 32;
/// The first context of the bit that tells whether a row stays zero, after those of the coefficients' bits.
const FIRST_ROW_CONTEXT: u8 = 2 * CLASSES + 1;
/// The first of the contexts of the runs' bits.
const FIRST_RUN_CONTEXT: u8 = FIRST_ROW_CONTEXT + 2;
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
    bands: Vec<WaveletBand>,
    /// For each band, whether each of its rows has a coefficient that is known not to be zero. Each has a margin of one.
    begun_rows: Vec<[bool; MAX_ROW]>,
    /// For each direction of a band.
    counts: [BitCounts<64>; 3],
}

impl BitPlanes {
    pub fn new(side: usize, plane_count: u32) -> Self {
        let with_margins = side * side + 2 * (side + 1) + MAX_ROW;
        let bands = wavelet::bands(side);
        Self {
            side,
            planes_left: plane_count,
            magnitudes: vec![0; side * side],
            sizes: vec![0; with_margins],
            signs: vec![0; with_margins],
            begun_rows: vec![[false; _]; bands.len()],
            bands,
            counts: [BitCounts::NEW; _],
        }
    }

    /// Codes the next plane of `input`, which is from [`quantized`]. `None` if no plane is left.
    pub fn code_plane<C: BitCoder>(&mut self, coder: &mut C, input: &[i32]) -> Option<()> {
        self.planes_left = self.planes_left.checked_sub(1)?;
        self.sizes.iter_mut().for_each(|size| *size = (2 * *size).min(MAX_SIZE));
        for index in 0..self.bands.len() {
            let band = &self.bands[index];
            let row_has_ones = |y| plane_count(&input[y * self.side..][band.columns.clone()]) > self.planes_left;
            if self.begun_rows[index] != [false; _] || coder.flag(C::IS_ENCODER && band.rows.clone().any(row_has_ones))
            {
                self.code_band(coder, input, index);
            }
        }
        Some(())
    }

    #[inline(never)]
    fn code_band<C: BitCoder>(&mut self, coder: &mut C, input: &[i32], index: usize) {
        let band = &self.bands[index];
        let parent = (band.level + 1 < LEVELS).then(|| &self.bands[index - 3]);
        let begun_rows = &mut self.begun_rows[index];
        let side = self.side;
        let margin = side + 1;
        let plane = self.planes_left;
        let width = band.columns.len();
        let mut counts = self.counts[band.direction];
        counts.restart();
        let mut contexts = [0; MAX_ROW];
        let mut parents = [0; MAX_ROW];
        for (row, y) in band.rows.clone().enumerate() {
            counts.next_row();
            let start = y * side + band.columns.start;
            let ones = if C::IS_ENCODER { plane_bits(&input[start..][..width], plane) } else { FlagSet([0; _]) };
            let row_context = FIRST_ROW_CONTEXT + u8::from(begun_rows[row] | begun_rows[row + 2]);
            if !begun_rows[row + 1] && !coder.counted_bit(&mut counts, row_context, !ones.is_empty()) {
                continue;
            }
            begun_rows[row + 1] = true;
            // Two rows share their parents.
            if let Some(parent) = parent.filter(|_| row % 2 == 0 || !begun_rows[row]) {
                repeat_each(
                    &self.sizes[margin + (parent.rows.start + row / 2) * side + parent.columns.start..],
                    &mut parents,
                );
            }
            let busy = row_contexts(&mut contexts, &self.sizes[start..], side, &parents, width, band.direction);
            let coded = code_runs(coder, &mut counts, busy, ones, width);
            let mut bits = [0; MAX_ROW];
            coded.for_each(|x| bits[x] = coder.counted_bit(&mut counts, contexts[x], ones.contains(x)).into());
            let sizes = &mut self.sizes[margin + start..];
            let signs = &mut self.signs[start..][..margin + MAX_ROW];
            add_bits(&mut self.magnitudes[start..][..width], sizes, &bits, plane).for_each(|x| {
                let context = FIRST_SIGN_CONTEXT.wrapping_add_signed(4 + signs[margin + x - 1] + 3 * signs[x + 1]);
                let is_negative = coder.counted_bit(&mut counts, context, C::input(input, start + x) < 0);
                signs[margin + x] = 1 - 2 * i8::from(is_negative);
            });
        }
        self.counts[band.direction] = counts;
    }

    /// The values as far as they are known, where the last plane's step is `step`.
    pub fn values(&self, step: f32) -> Vec<f32> {
        let mut coefficients = vec![0.0; self.side * self.side];
        let signs = &self.signs[self.side + 1..];
        let place = PLACE_IN_STEP * (1 << self.planes_left) as f32;
        for (band, begun_rows) in self.bands.iter().zip(&self.begun_rows) {
            for (y, _) in band.rows.clone().zip(&begun_rows[1..]).filter(|(_, has_begun)| **has_begun) {
                let start = y * self.side + band.columns.start;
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
    for first in (0..width).step_by(RUN) {
        let word = &mut coded.0[first / 64];
        let run = ((1 << RUN.min(width - first)) - 1) << (first % 64);
        let quiet = run & !*word;
        if quiet != 0 {
            let context = FIRST_RUN_CONTEXT + u8::from(quiet == run);
            let has_ones = coder.counted_bit(counts, context, ones.0[first / 64] & quiet != 0);
            *word |= quiet * u64::from(has_ones);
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
    FlagSet::new(&bits[..input.len().next_multiple_of(VECTOR)])
}

#[multiversion(targets("x86_64+avx2"))]
fn dequantize(magnitudes: &[i32], signs: &[i8], coefficients: &mut [f32], place: f32, step: f32) {
    for (coefficient, (&magnitude, &sign)) in coefficients.iter_mut().zip(magnitudes.iter().zip(signs)) {
        *coefficient = (magnitude as f32 + place) * step * f32::from(sign);
    }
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
    FlagSet::new(&are_new[..magnitudes.len().next_multiple_of(VECTOR)])
}

//! The CDF 9/7 wavelet transform of a square of values, by lifting (Daubechies and Sweldens, 1998).
//!
//! Each level leaves its low frequencies in the north-west quarter, which the next level transforms again. Only f32
//! additions and multiplications are used, in a fixed order, so every platform gets the same result.

use std::ops::Range;

use multiversion::multiversion;

pub const LEVELS: usize = 6;
/// The factors of the lifting steps, which change the high and the low frequencies in turn.
const LIFTING_FACTORS: [f32; 4] = [-1.586_134_3, -0.052_980_118, 0.882_911_1, 0.443_506_87];
/// Multiplying the low frequencies by this, and dividing the high ones, makes one level nearly orthonormal.
const LOW_GAIN: f32 = 1.149_604_4;

/// The rectangle that holds the coefficients of one level and direction.
#[derive(Clone)]
pub struct WaveletBand {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    /// Zero for the finest bands, and [`LEVELS`] for the lowest frequencies.
    pub level: usize,
    /// 0 if the band has high frequencies from west to east, 1 if from north to south, and 2 if both.
    pub direction: usize,
    /// The size of a change of the values, as a root sum of squares, when a coefficient changes by one.
    pub gain: f32,
}

/// The bands of a square, the coarsest first.
pub fn bands(side: usize) -> Vec<WaveletBand> {
    let gain_at = |level: usize| (0..2 * level).fold(1.0, |gain, _| gain * LOW_GAIN);
    let lowest = 0..side_at(side, LEVELS);
    let mut bands =
        vec![WaveletBand { columns: lowest.clone(), rows: lowest, level: LEVELS, direction: 2, gain: gain_at(LEVELS) }];
    for level in (0..LEVELS).rev() {
        let low = 0..side_at(side, level + 1);
        let high = low.end..side_at(side, level);
        let shapes = [(&high, &low, 1.0), (&low, &high, 1.0), (&high, &high, 1.0 / (LOW_GAIN * LOW_GAIN))];
        bands.extend(shapes.into_iter().enumerate().map(|(direction, (columns, rows, gain))| WaveletBand {
            columns: columns.clone(),
            rows: rows.clone(),
            level,
            direction,
            gain: gain * gain_at(level),
        }));
    }
    bands
}

fn side_at(side: usize, level: usize) -> usize {
    side.div_ceil(1 << level)
}

/// Turns `side` rows of `side` values into coefficients.
#[multiversion(targets("x86_64+avx2"))]
pub fn forward(mut values: Vec<f32>, side: usize) -> Vec<f32> {
    let mut coefficients = vec![0.0; values.len()];
    for level in 0..LEVELS {
        let size = side_at(side, level);
        let half = size.div_ceil(2);
        for y in 0..size {
            let (low, high) = coefficients[(y / 2 + y % 2 * half) * side..][..size].split_at_mut(half);
            let row = &values[y * side..][..size];
            low[half - 1] = row[size - 1];
            for ((low, high), pair) in low.iter_mut().zip(high.iter_mut()).zip(row.as_chunks().0) {
                [*low, *high] = *pair;
            }
            for (step, factor) in LIFTING_FACTORS.into_iter().enumerate() {
                lift_row(low, high, step, factor);
            }
        }
        for (step, factor) in LIFTING_FACTORS.into_iter().enumerate() {
            lift_columns(&mut coefficients, side, size, step, factor);
        }
        copy_corner(&coefficients, &mut values, side, half);
    }
    coefficients
}

/// The inverse of [`forward`].
#[multiversion(targets("x86_64+avx2"))]
pub fn inverse(mut coefficients: Vec<f32>, side: usize) -> Vec<f32> {
    let mut values = vec![0.0; coefficients.len()];
    for level in (0..LEVELS).rev() {
        let size = side_at(side, level);
        let half = size.div_ceil(2);
        for (step, factor) in LIFTING_FACTORS.into_iter().enumerate().rev() {
            lift_columns(&mut coefficients, side, size, step, -factor);
        }
        for y in 0..size {
            let (low, high) = coefficients[(y / 2 + y % 2 * half) * side..][..size].split_at_mut(half);
            for (step, factor) in LIFTING_FACTORS.into_iter().enumerate().rev() {
                lift_row(low, high, step, -factor);
            }
            let row = &mut values[y * side..][..size];
            row[size - 1] = low[half - 1];
            for (pair, (&low, &high)) in row.as_chunks_mut().0.iter_mut().zip(low.iter().zip(high.iter())) {
                *pair = [low, high];
            }
        }
        if level > 0 {
            copy_corner(&values, &mut coefficients, side, size);
        }
    }
    values
}

#[inline(always)]
fn copy_corner(from: &[f32], to: &mut [f32], side: usize, size: usize) {
    for (from, to) in from.chunks_exact(side).zip(to.chunks_exact_mut(side)).take(size) {
        to[..size].copy_from_slice(&from[..size]);
    }
}

/// One lifting step along a row. The row is mirrored at its ends.
#[inline(always)]
fn lift_row(low: &mut [f32], high: &mut [f32], step: usize, factor: f32) {
    let (changed, neighbors) = if step.is_multiple_of(2) {
        (high, &*low)
    } else {
        low[0] += factor * (high[0] + high[0]);
        (&mut low[1..], &*high)
    };
    add_sums(changed, neighbors, &neighbors[1..], factor);
    let last = neighbors.len() - 1;
    if let Some(value) = changed.get_mut(last) {
        *value += factor * (neighbors[last] + neighbors[last]);
    }
}

/// One lifting step down all the columns of the north-west `size` by `size` values.
#[inline(always)]
fn lift_columns(values: &mut [f32], side: usize, size: usize, step: usize, factor: f32) {
    let (low, high) = values[..size * side].split_at_mut(size.div_ceil(2) * side);
    let (changed, neighbors) = if step.is_multiple_of(2) { (high, &*low) } else { (low, &*high) };
    let last = neighbors.len() / side - 1;
    for (y, row) in changed.chunks_exact_mut(side).enumerate() {
        let before = y.saturating_sub(step % 2);
        let after = (y + 1 - step % 2).min(last);
        add_sums(&mut row[..size], &neighbors[before * side..], &neighbors[after * side..], factor);
    }
}

#[inline(always)]
fn add_sums(values: &mut [f32], before: &[f32], after: &[f32], factor: f32) {
    for (value, (before, after)) in values.iter_mut().zip(before.iter().zip(after)) {
        *value += factor * (before + after);
    }
}

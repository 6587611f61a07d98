//! Estimates of how likely a bit is to be zero, which the encoder and the decoder both learn from the bits before it.

use std::hint::select_unpredictable;

use multiversion::multiversion;

/// An estimate that learns from each bit at once.
#[derive(Clone, Copy)]
pub struct BitModel {
    probability: u16,
    bits_seen: u8,
}

impl BitModel {
    pub const NEW: Self = Self { probability: 1 << 15, bits_seen: 0 };
    /// The weight of a new bit in 65,536ths, by the number of bits before it. The estimate starts as their mean.
    const WEIGHTS: [u16; 256] = {
        let mut weights = [0; 256];
        let mut seen = 0;
        while seen < weights.len() {
            weights[seen] = (65_536 / (seen + 2)) as u16;
            seen += 1;
        }
        weights
    };

    #[inline(always)]
    pub fn probability(self) -> u16 {
        self.probability
    }

    /// Both changes are rounded towards no change, so the probability never reaches 0 or 1.
    #[inline(always)]
    pub fn learn(&mut self, bit: bool) {
        let weight = u32::from(Self::WEIGHTS[usize::from(self.bits_seen)]);
        let probability = u32::from(self.probability);
        let lowered = probability - ((probability * weight) >> 16);
        let raised = probability + (((0xffff - probability) * weight) >> 16);
        self.probability = select_unpredictable(bit, lowered, raised) as u16;
        self.bits_seen = self.bits_seen.saturating_add(1);
    }
}

/// Estimates for `N` contexts, which change only between rows. A decoder then need not wait for one bit to be learnt
/// before it starts on the next, which about halves its time.
#[derive(Clone, Copy)]
pub struct BitCounts<const N: usize> {
    probabilities: [u16; N],
    /// The number of zeros, and of ones, in each context.
    counts: [[i32; N]; 2],
    /// The number of rows since the statistics last changed.
    rows: u32,
    is_counting: bool,
}

impl<const N: usize> BitCounts<N> {
    pub const NEW: Self = Self { probabilities: [1 << 15; N], counts: [[0; N]; 2], rows: 0, is_counting: true };
    /// After this many rows, only one in every few is counted. That tells nearly as much, in less time.
    const COUNTED_ROWS: u32 = 16;
    const ROWS_PER_COUNTED_ROW: u32 = 4;

    #[inline(always)]
    pub fn probability(&self, context: u8) -> u16 {
        self.probabilities[usize::from(context) % N]
    }

    #[inline(always)]
    pub fn count(&mut self, context: u8, bit: bool) {
        if self.is_counting {
            self.counts[usize::from(bit)][usize::from(context) % N] += 1;
        }
    }

    /// Counts every row again for a while, because the statistics are about to change.
    pub fn restart(&mut self) {
        self.rows = 0;
    }

    /// Brings the probabilities up to date with the counts.
    #[inline(always)]
    pub fn next_row(&mut self) {
        if self.is_counting {
            update_probabilities(&mut self.counts, &mut self.probabilities);
        }
        self.rows += 1;
        self.is_counting = self.rows < Self::COUNTED_ROWS || self.rows.is_multiple_of(Self::ROWS_PER_COUNTED_ROW);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn update_probabilities<const N: usize>(counts: &mut [[i32; N]; 2], probabilities: &mut [u16; N]) {
    /// Counts are halved when their sum passes this, so that recent bits weigh more.
    const MAX_COUNT: i32 = 1024;
    let [zeros, ones] = counts;
    for context in 0..N {
        let total = zeros[context] + ones[context];
        let probability = (zeros[context] as f32 + 0.4) / (total as f32 + 0.8);
        // Adding 2²³ leaves the rounded value in the float's low bits.
        probabilities[context] = (probability * 65_534.0 + (1.0 + 8_388_608.0)).to_bits() as u16;
        zeros[context] >>= i32::from(total > MAX_COUNT);
        ones[context] >>= i32::from(total > MAX_COUNT);
    }
}

/// The statistics of whole numbers, which are coded as their length in bits and then those bits (Elias gamma coding).
#[derive(Clone, Copy)]
pub struct NumberModel {
    pub is_longer: [BitModel; 32],
    /// The bit after the leading one, for each length.
    pub second_bit: [BitModel; 32],
    pub is_negative: BitModel,
}

impl NumberModel {
    pub const NEW: Self =
        Self { is_longer: [BitModel::NEW; 32], second_bit: [BitModel::NEW; 32], is_negative: BitModel::NEW };
}

/// How many of `limits` a value reaches. Unlike a table, this compiles to vector instructions.
#[inline(always)]
pub fn class_of<T: Copy + PartialOrd, const N: usize>(value: T, limits: [T; N]) -> u8 {
    let mut class = 0;
    for &limit in &limits {
        class += u8::from(value >= limit);
    }
    class
}

//! An adaptive binary range coder, of the kind that LZMA uses, with 64 bits of state.
//!
//! The encoder and the decoder implement one trait, so each part of the format is written once for both. Every method
//! takes a value and returns one: the encoder writes the value that it is given, and the decoder ignores it.

use std::hint::select_unpredictable;

use super::bit_models::{BitCounts, BitModel, NumberModel};

/// The range is widened by this many bits whenever it has no more than as many left.
const WORD_BITS: u32 = 32;
/// The greatest number of equally likely values that one step can tell apart.
const MAX_CHOICES: u32 = 1 << 16;

pub trait BitCoder {
    const IS_ENCODER: bool;

    /// A bit that is zero with `probability`, in 65,536ths. That must not be zero.
    fn bit_with(&mut self, probability: u16, bit: bool) -> bool;

    /// One of `count` equally likely values, where `count` is from 1 to [`MAX_CHOICES`].
    fn choice(&mut self, count: u32, value: u32) -> u32;

    #[inline(always)]
    fn bit(&mut self, model: &mut BitModel, bit: bool) -> bool {
        let bit = self.bit_with(model.probability(), bit);
        model.learn(bit);
        bit
    }

    #[inline(always)]
    fn counted_bit<const N: usize>(&mut self, counts: &mut BitCounts<N>, context: u8, bit: bool) -> bool {
        let bit = self.bit_with(counts.probability(context), bit);
        counts.count(context, bit);
        bit
    }

    /// The encoder's input at `index`. The decoder has no input, and gets a default value.
    #[inline(always)]
    fn input<T: Copy + Default>(values: &[T], index: usize) -> T {
        if Self::IS_ENCODER { values[index] } else { T::default() }
    }

    /// One of the equally likely values from 0 to `max`.
    #[inline(always)]
    fn up_to(&mut self, max: u32, value: u32) -> u32 {
        if max < MAX_CHOICES {
            return self.choice(max + 1, value);
        }
        let high = self.choice(max / MAX_CHOICES + 1, value / MAX_CHOICES);
        (high * MAX_CHOICES + self.choice(MAX_CHOICES, value % MAX_CHOICES)).min(max)
    }

    fn flag(&mut self, value: bool) -> bool {
        self.choice(2, value.into()) == 1
    }

    /// `None` if the value is not finite.
    fn float(&mut self, value: f32) -> Option<f32> {
        Some(f32::from_bits(self.up_to(u32::MAX, value.to_bits()))).filter(|value| value.is_finite())
    }

    #[inline(always)]
    fn unsigned(&mut self, model: &mut NumberModel, value: u32) -> u32 {
        let true_length = (u32::BITS - value.leading_zeros()) as usize;
        let mut length = 0;
        while length < 32 && self.bit(&mut model.is_longer[length], true_length > length) {
            length += 1;
        }
        if length < 2 {
            return length as u32;
        }
        let rest_bits = length - 2;
        let rest_mask = (1 << rest_bits) - 1;
        let second_bit = self.bit(&mut model.second_bit[rest_bits], (value >> rest_bits) & 1 == 1);
        let rest = if rest_bits == 0 { 0 } else { self.up_to(rest_mask, value & rest_mask) };
        (2 + u32::from(second_bit)) << rest_bits | rest
    }

    #[inline(always)]
    fn signed(&mut self, model: &mut NumberModel, value: i32) -> i32 {
        let magnitude = self.unsigned(model, value.unsigned_abs()) as i32;
        if magnitude == 0 {
            return 0;
        }
        select_unpredictable(self.bit(&mut model.is_negative, value < 0), magnitude.wrapping_neg(), magnitude)
    }
}

pub struct RangeEncoder {
    low: u64,
    range: u64,
    /// Whether `low` has overflowed since the last word was written.
    carries: bool,
    words: Vec<u32>,
}

impl RangeEncoder {
    pub fn new() -> Self {
        Self { low: 0, range: u64::MAX, carries: false, words: Vec::new() }
    }

    /// About how many bytes have been written.
    pub fn byte_count(&self) -> usize {
        self.words.len() * size_of::<u32>()
    }

    pub fn finish(mut self) -> Vec<u8> {
        // The range is wider than a word, so it holds a number whose lower word is zero. The decoder supplies that.
        self.narrow(u32::MAX.into(), 0);
        self.words.into_iter().flat_map(u32::to_be_bytes).collect()
    }

    #[inline(always)]
    fn narrow(&mut self, start: u64, range: u64) {
        let (low, carries) = self.low.overflowing_add(start);
        self.low = low;
        self.carries |= carries;
        self.range = range;
        if range >> WORD_BITS == 0 {
            append_word(&mut self.words, self.carries, (low >> WORD_BITS) as u32);
            self.carries = false;
            self.low <<= WORD_BITS;
            self.range <<= WORD_BITS;
        }
    }
}

#[inline(never)]
fn append_word(words: &mut Vec<u32>, mut carries: bool, word: u32) {
    let mut earlier_words = words.iter_mut().rev();
    while carries && let Some(earlier) = earlier_words.next() {
        (*earlier, carries) = earlier.overflowing_add(1);
    }
    words.push(word);
}

impl BitCoder for RangeEncoder {
    const IS_ENCODER: bool = true;

    #[inline(always)]
    fn bit_with(&mut self, probability: u16, bit: bool) -> bool {
        let zero_part = (self.range >> u16::BITS) * u64::from(probability);
        self.narrow(
            select_unpredictable(bit, zero_part, 0),
            select_unpredictable(bit, self.range - zero_part, zero_part),
        );
        bit
    }

    #[inline(always)]
    fn choice(&mut self, count: u32, value: u32) -> u32 {
        let part = self.range / u64::from(count);
        self.narrow(part * u64::from(value), part);
        value
    }
}

/// Decodes any bytes without failing. [`Self::is_at_end`] tells afterwards whether they had the right length.
pub struct RangeDecoder<'a> {
    /// The coded number, less the start of the range.
    offset: u64,
    range: u64,
    bytes: &'a [u8],
    words_read: usize,
}

impl<'a> RangeDecoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { offset: 0, range: u64::MAX, bytes, words_read: 0 };
        decoder.read_word();
        decoder.read_word();
        decoder
    }

    pub fn is_at_end(&self) -> bool {
        (self.words_read - 1) * size_of::<u32>() == self.bytes.len()
    }

    #[inline(always)]
    fn read_word(&mut self) {
        let word = self.bytes.as_chunks().0.get(self.words_read).map_or(0, |&word| u32::from_be_bytes(word));
        self.offset = self.offset << WORD_BITS | u64::from(word);
        self.words_read += 1;
    }

    #[inline(always)]
    fn widen(&mut self) {
        if self.range >> WORD_BITS == 0 {
            self.range <<= WORD_BITS;
            self.read_word();
        }
    }
}

impl BitCoder for RangeDecoder<'_> {
    const IS_ENCODER: bool = false;

    #[inline(always)]
    fn bit_with(&mut self, probability: u16, _: bool) -> bool {
        let zero_part = (self.range >> u16::BITS) * u64::from(probability);
        let bit = self.offset >= zero_part;
        self.offset = select_unpredictable(bit, self.offset.wrapping_sub(zero_part), self.offset);
        self.range = select_unpredictable(bit, self.range - zero_part, zero_part);
        self.widen();
        bit
    }

    #[inline(always)]
    fn choice(&mut self, count: u32, _: u32) -> u32 {
        self.range /= u64::from(count);
        let value = (self.offset / self.range).min(u64::from(count - 1));
        self.offset -= value * self.range;
        self.widen();
        value as u32
    }
}

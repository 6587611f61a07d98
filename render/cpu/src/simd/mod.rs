//! The SIMD types that the renderer computes with. Each has 16 lanes, which is one register with AVX-512, two with
//! AVX2, and four with SSE or NEON.
//!
//! Code is compiled for an instruction set only inside a `#[simd]` function. Whatever handles lanes must therefore be
//! one, or be inlined into one with `#[inline(always)]`.

mod gather;
mod math;
mod packet;
#[cfg(test)]
mod tests;
mod vector;

pub use fearless_simd::prelude::*;
pub use fearless_simd_macros::simd;
pub use gather::*;
pub use math::*;
pub use packet::*;
pub use vector::*;

pub const LANES: usize = 16;

pub type Floats<S> = fearless_simd::f32x16<S>;
pub type Words<S> = fearless_simd::u32x16<S>;
pub type Mask<S> = fearless_simd::mask32x16<S>;
type Integers<S> = fearless_simd::i32x16<S>;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

/// The numbers from 0 to 15.
#[inline(always)]
pub fn lane_indices<S: Simd>(simd: S) -> Floats<S> {
    Floats::from_fn(simd, |lane| lane as f32)
}

/// The mask of the first `count` lanes.
#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> Mask<S> {
    lane_indices(simd).simd_lt(count as f32)
}

/// The indices of the lanes that are set in a mask.
#[inline(always)]
pub fn set_lanes<S: Simd>(mask: Mask<S>) -> impl Iterator<Item = usize> {
    let mut bits = mask.to_bitmask();
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// The 16 values that start at `first`.
#[inline(always)]
pub fn load_floats<S: Simd>(simd: S, values: &[f32], first: usize) -> Floats<S> {
    Floats::from_slice(simd, &values[first..first + LANES])
}

#[inline(always)]
pub fn load_words<S: Simd>(simd: S, values: &[u32], first: usize) -> Words<S> {
    Words::from_slice(simd, &values[first..first + LANES])
}

/// Whole numbers from 0 to 2³¹. The conversion goes through signed integers, for which AVX2 has an instruction.
#[inline(always)]
pub fn floats_from_words<S: Simd>(words: Words<S>) -> Floats<S> {
    words.bitcast::<Integers<S>>().to_float()
}

/// Rounds toward zero. A negative number gives a word above 2³¹.
#[inline(always)]
pub fn words_from_floats<S: Simd>(floats: Floats<S>) -> Words<S> {
    floats.to_int::<Integers<S>>().bitcast()
}

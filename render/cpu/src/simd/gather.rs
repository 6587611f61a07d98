//! Reads a value for each lane from a table, and interpolates tables bilinearly.
//!
//! Lanes are loaded one at a time, which on many processors is faster than their gather instructions.

use bytemuck::Pod;
use fearless_simd::u64x8;
use glam::UVec2;

use super::*;

/// The four bytes at each index. An index beyond the table reads its last value.
#[inline(always)]
pub fn gather<S: Simd, T: Pod>(table: &[T], indices: Words<S>) -> Words<S> {
    const { assert!(size_of::<T>() == 4) };
    let clamped = clamp_indices(indices, table.len(), 1);
    let clamped = in_memory(&clamped);
    // SAFETY: each index is in the table, whose values are any four bytes.
    let value = |lane: usize| unsafe { table.as_ptr().add(clamped[lane] as usize).cast::<u32>().read_unaligned() };
    Words::from_fn(indices.simd, value)
}

/// The value at each index, and the next one. One load reads both.
#[inline(always)]
fn gather_pairs<S: Simd, T: Pod>(table: &[T], indices: Words<S>) -> [Words<S>; 2] {
    const { assert!(size_of::<T>() == 4 && cfg!(target_endian = "little")) };
    let clamped = clamp_indices(indices, table.len(), 2);
    let clamped = in_memory(&clamped);
    // SAFETY: each index and the next are in the table, whose values are any four bytes.
    let pair = |lane: usize| unsafe { table.as_ptr().add(clamped[lane] as usize).cast::<u64>().read_unaligned() };
    let low = u64x8::from_fn(indices.simd, pair).bitcast::<Words<S>>();
    let high = u64x8::from_fn(indices.simd, |lane| pair(lane + LANES / 2)).bitcast::<Words<S>>();
    low.deinterleave(high).into()
}

/// Lowers indices so that a table of this length has `count` values from each.
#[inline(always)]
fn clamp_indices<S: Simd>(indices: Words<S>, length: usize, count: usize) -> Words<S> {
    assert!(length >= count);
    indices.min((length - count).min(u32::MAX as usize) as u32)
}

/// Makes the compiler read single lanes from memory, which is much faster than taking them out of a register.
#[inline(always)]
fn in_memory<T>(lanes: &T) -> &T {
    std::hint::black_box(lanes)
}

/// Asks the processor to fetch an address into its cache.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, which reads nothing and accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// The four bytes of each word, from 0 to 255.
#[inline(always)]
fn unpack_bytes<S: Simd>(words: Words<S>) -> Vector<S, 4> {
    let [red, green, blue, alpha] = [words & 255, words >> 8 & 255, words >> 16 & 255, words >> 24];
    Vector([floats_from_words(red), floats_from_words(green), floats_from_words(blue), floats_from_words(alpha)])
}

/// WGSL's `unpack4x8unorm`.
#[inline(always)]
pub fn unpack_color<S: Simd>(words: Words<S>) -> Vector<S, 4> {
    unpack_bytes(words) * (1.0 / 255.0)
}

/// WGSL's `pack4x8unorm`.
#[inline(always)]
pub fn pack_color<S: Simd>(color: Vector<S, 4>) -> Words<S> {
    let mut words = Words::splat(color[0].simd, 0);
    for channel in 0..4 {
        words |= words_from_floats(color[channel].saturate().mul_add(255.0, 0.5)) << (8 * channel as u32);
    }
    words
}

/// Interpolates between the corners of a square, which are given row by row.
#[inline(always)]
pub fn bilinear<S: Simd, const N: usize>([a, b, c, d]: [Vector<S, N>; 4], fraction: Vector<S, 2>) -> Vector<S, N> {
    a.lerp(b, fraction[0]).lerp(c.lerp(d, fraction[0]), fraction[1])
}

/// Like [`bilinear`], for values of four bytes. Each channel of the result is from 0 to 1.
#[inline(always)]
pub fn interpolate_colors<S: Simd>([a, b, c, d]: [Words<S>; 4], fraction: Vector<S, 2>) -> Vector<S, 4> {
    bilinear([unpack_bytes(a), unpack_bytes(b), unpack_bytes(c), unpack_bytes(d)], fraction) * (1.0 / 255.0)
}

/// Positions between the values of a table that is stored row by row.
#[derive(Clone, Copy)]
pub struct GridPosition<S: Simd> {
    /// The indices of the values at the upper left and at the lower left.
    indices: [Words<S>; 2],
    pub fraction: Vector<S, 2>,
}

impl<S: Simd> GridPosition<S> {
    /// `cell` is the column and row at the upper left of `position`. The rows start at the index `first`.
    #[inline(always)]
    pub fn new(position: Vector<S, 2>, cell: Vector<S, 2>, stride: Floats<S>, first: Floats<S>) -> Self {
        let upper = cell[1].mul_add(stride, cell[0] + first);
        Self { indices: [words_from_floats(upper), words_from_floats(upper + stride)], fraction: position - cell }
    }

    #[inline(always)]
    pub fn origin(simd: S) -> Self {
        Self { indices: [Words::splat(simd, 0); 2], fraction: Vector::zero(simd) }
    }

    /// Positions in a table of this size. Those outside it are moved to its edge.
    #[inline(always)]
    pub fn clamped(position: Vector<S, 2>, size: UVec2) -> Self {
        let last = size.as_vec2() - 1.0;
        let [x, y] = [position[0].max(0.0).min(last.x), position[1].max(0.0).min(last.y)];
        let cell = Vector([x.floor().min(last.x - 1.0), y.floor().min(last.y - 1.0)]);
        Self::new(Vector([x, y]), cell, splat(x.simd, size.x as f32), splat(x.simd, 0.0))
    }

    /// Asks the processor to fetch the values around some of a packet's pixels. The others mostly share their cache lines.
    #[inline(always)]
    pub fn prefetch<T>(&self, table: &[T]) {
        let [upper, lower] = in_memory(&self.indices);
        for index in
            [upper[0], lower[2], upper[5], lower[7], lower[8], upper[10], lower[13], upper[15], lower[15], upper[8]]
        {
            prefetch(table.as_ptr().wrapping_add(index as usize));
        }
    }

    /// The four values around each position, row by row.
    #[inline(always)]
    pub fn corners<T: Pod>(&self, table: &[T]) -> [Words<S>; 4] {
        let [upper, lower] = &self.indices;
        // Where a table is magnified, a whole packet is often in one cell.
        if upper.simd_eq(upper[0]).all_true() {
            let starts = [upper[0] as usize, lower[0] as usize];
            if let [Some(&[a, b, ..]), Some(&[c, d, ..])] = [table.get(starts[0]..), table.get(starts[1]..)] {
                let word = |value| Words::splat(upper.simd, bytemuck::cast(value));
                return [word(a), word(b), word(c), word(d)];
            }
        }
        let [upper_left, upper_right] = gather_pairs(table, *upper);
        let [lower_left, lower_right] = gather_pairs(table, *lower);
        [upper_left, upper_right, lower_left, lower_right]
    }

    #[inline(always)]
    pub fn sample_floats(&self, table: &[f32]) -> Floats<S> {
        let [a, b, c, d] = self.corners(table);
        bilinear(
            [Vector([a.bitcast()]), Vector([b.bitcast()]), Vector([c.bitcast()]), Vector([d.bitcast()])],
            self.fraction,
        )[0]
    }

    #[inline(always)]
    pub fn sample_colors<T: Pod>(&self, table: &[T]) -> Vector<S, 4> {
        interpolate_colors(self.corners(table), self.fraction)
    }
}

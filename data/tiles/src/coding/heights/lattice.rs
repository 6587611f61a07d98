//! The evenly spaced heights to which a tile's samples are rounded, so that they can be coded as whole numbers.
//!
//! If the DEM is already rounded, such as to centimetres, the lattice is that of the DEM and loses nothing. Otherwise
//! it is a little coarser than an f32, and the last bits of each sample are sent at the end.

use multiversion::multiversion;

use crate::coding::range_coder::BitCoder;
use crate::heights::{fast_max, fast_min};

/// No height is more steps than this from zero, so an f32 holds every index exactly.
pub const MAX_INDEX: i32 = 1 << 22;
/// The steps that are tried for a DEM that states none.
const COMMON_STEPS_M: [f64; 7] = [1.0, 0.5, 0.25, 0.1, 0.0625, 0.01, 0.001];
/// Errors are kept to this fraction of a round figure, which leaves room for the rounding of the result to an f32.
pub const ROUNDING_ALLOWANCE: f64 = 0.97;

#[derive(Clone, Copy, Default)]
pub struct HeightLattice {
    pub step_m: f64,
    /// Indices count from this multiple of the step.
    origin: i32,
    /// The range of the samples, to which decoded heights are limited.
    low_m: f32,
    high_m: f32,
}

impl HeightLattice {
    /// Also returns whether the heights, which must be finite, are rounded to the lattice already.
    pub fn fitting(heights: &[f32], stated_step_m: f64) -> (Self, bool) {
        let low_m = heights.iter().fold(f32::MAX, |low, &height| fast_min(height, low));
        let high_m = heights.iter().fold(f32::MIN, |high, &height| fast_max(height, high));
        let least_step_m = (f64::from(high_m.max(-low_m)) / f64::from(MAX_INDEX)).max(1e-30);
        // Flat ground is left out, or a sea at zero would decide for the land beside it.
        let tried: Vec<_> = heights.array_windows().step_by(61).filter(|[a, b]| a != b).map(|[a, _]| *a).collect();
        let fits = |step_m: &f64| {
            let misses = |height: &&f32| ((f64::from(**height) / step_m).round() * step_m) as f32 != **height;
            (least_step_m..1e30).contains(step_m) && tried.iter().filter(misses).count() * 20 <= tried.len()
        };
        let own_step_m = [stated_step_m].into_iter().chain(COMMON_STEPS_M).find(fits);
        let step_m =
            own_step_m.unwrap_or_else(|| ROUNDING_ALLOWANCE * power_of_ten_from(least_step_m / ROUNDING_ALLOWANCE));
        let origin = ((f64::from(low_m) + f64::from(high_m)) / 2.0 / step_m).round() as i32;
        (Self { step_m, origin, low_m, high_m }, own_step_m.is_some())
    }

    pub fn code(self, coder: &mut impl BitCoder) -> Option<Self> {
        let step_words = [32, 0].map(|shift| coder.up_to(u32::MAX, (self.step_m.to_bits() >> shift) as u32));
        let lattice = Self {
            step_m: f64::from_bits(u64::from(step_words[0]) << 32 | u64::from(step_words[1])),
            origin: coder.up_to(2 * MAX_INDEX as u32, (self.origin + MAX_INDEX) as u32) as i32 - MAX_INDEX,
            low_m: coder.float(self.low_m)?,
            high_m: coder.float(self.high_m)?,
        };
        ((1e-31..1e35).contains(&lattice.step_m) && lattice.low_m <= lattice.high_m).then_some(lattice)
    }

    /// The index of the nearest height of the lattice.
    #[inline(always)]
    pub fn index(self, height_m: f32) -> i32 {
        (f64::from(height_m) / self.step_m).round_ties_even() as i32 - self.origin
    }

    /// The height at an index, which need not be whole.
    #[inline(always)]
    pub fn height_m(self, index: f64) -> f32 {
        fast_min(fast_max(((index + f64::from(self.origin)) * self.step_m) as f32, self.low_m), self.high_m)
    }
}

/// The least power of ten that is at least `value`. Unlike `powf`, this is the same on every platform.
pub fn power_of_ten_from(value: f64) -> f64 {
    (0..90).fold(1e-45, |power, _| if power < value { power * 10.0 } else { power })
}

#[multiversion(targets("x86_64+avx2"))]
pub fn append_heights(lattice: HeightLattice, indices: &[f32], heights: &mut Vec<f32>) {
    let start = heights.len();
    heights.resize(start + indices.len(), 0.0);
    for (height, &index) in heights[start..].iter_mut().zip(indices) {
        *height = lattice.height_m(index.into());
    }
}

/// Numbers the floats in their order, so that neighbouring floats get neighbouring numbers.
#[inline(always)]
pub fn float_rank(value: f32) -> i32 {
    flip_if_negative(value.to_bits() as i32)
}

/// The inverse of [`float_rank`].
#[inline(always)]
pub fn float_of_rank(rank: i32) -> f32 {
    f32::from_bits(flip_if_negative(rank) as u32)
}

#[inline(always)]
fn flip_if_negative(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

//! Functions of floats that SIMD instruction sets lack. The polynomials are minimax fits.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};

use super::*;

const MANTISSA_BITS: u32 = 23;

pub trait FloatMath<S: Simd>: Copy {
    fn floats(self) -> Floats<S>;

    /// The coefficients start with the constant term.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Floats<S> {
        let x = self.floats();
        let mut sum = splat(x.simd, coefficients[N - 1]);
        for index in (0..N - 1).rev() {
            sum = sum.mul_add(x, coefficients[index]);
        }
        sum
    }

    #[inline(always)]
    fn saturate(self) -> Floats<S> {
        self.floats().max(0.0).min(1.0)
    }

    #[inline(always)]
    fn lerp(self, to: Floats<S>, fraction: Floats<S>) -> Floats<S> {
        (to - self.floats()).mul_add(fraction, self.floats())
    }

    /// WGSL's `smoothstep` from 0 to 1.
    #[inline(always)]
    fn smoothstep(self) -> Floats<S> {
        let t = self.saturate();
        t * t * t.mul_add(-2.0, 3.0)
    }

    /// The value in the lanes of `mask`, and zero in the others.
    #[inline(always)]
    fn masked(self, mask: Mask<S>) -> Floats<S> {
        mask.select(self.floats(), splat(mask.token(), 0.0))
    }

    /// The least and the greatest value in the lanes of `mask`.
    #[inline(always)]
    fn range(self, mask: Mask<S>) -> [f32; 2] {
        let x = self.floats();
        [mask.select(x, splat(x.simd, f32::MAX)).reduce_min(), mask.select(x, splat(x.simd, f32::MIN)).reduce_max()]
    }

    #[inline(always)]
    fn signum(self) -> Floats<S> {
        splat(self.floats().simd, 1.0).copysign(self.floats())
    }

    /// The greatest power of two that is no greater than a positive number.
    #[inline(always)]
    fn floor_to_power_of_two(self) -> Floats<S> {
        (self.floats().bitcast::<Words<S>>() & (0xff << MANTISSA_BITS)).bitcast()
    }

    /// The logarithm of a positive number, rounded down.
    #[inline(always)]
    fn floor_log2(self) -> Floats<S> {
        floats_from_words(self.floats().bitcast::<Words<S>>() >> MANTISSA_BITS) - 127.0
    }

    /// The relative error is under 0.00001, and a whole exponent gives an exact result.
    #[inline(always)]
    fn exp2(self) -> Floats<S> {
        let x = self.floats().max(-100.0).min(100.0);
        let whole = x.round_ties_even();
        let power = (x - whole).polynomial([1.0, 0.693_136_7, 0.240_221_71, 0.055_838_403, 0.009_675_777]);
        (power.bitcast::<Words<S>>() + (words_from_floats(whole) << MANTISSA_BITS)).bitcast()
    }

    /// The error is under 0.00004. Zero gives -127.
    #[inline(always)]
    fn log2(self) -> Floats<S> {
        let bits = self.floats().bitcast::<Integers<S>>();
        let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
        let excess = (bits - (exponent << MANTISSA_BITS)).bitcast::<Floats<S>>() - 1.0;
        let slope = excess.polynomial([1.442_655_8, -0.720_462_4, 0.484_652_63, -0.392_460_9, 0.261_131_35]);
        slope.mul_add(excess, exponent.to_float::<Floats<S>>())
    }

    /// The error is under 0.00002.
    #[inline(always)]
    fn sin(self) -> Floats<S> {
        let turns = self.floats() * TAU.recip();
        let turns = turns - turns.round_ties_even();
        turns * (turns * turns).polynomial([6.283_161_6, -41.336_88, 81.448_69, -74.915_74, 33.560_993])
    }

    #[inline(always)]
    fn cos(self) -> Floats<S> {
        (self.floats() + FRAC_PI_2).sin()
    }

    /// For numbers from 0 to 1, by formula 4.4.45 of Abramowitz and Stegun. The error is under 0.0001.
    #[inline(always)]
    fn asin(self) -> Floats<S> {
        let x = self.floats();
        FRAC_PI_2 - (1.0 - x).sqrt() * x.polynomial([1.570_728_8, -0.212_114_4, 0.074_261, -0.018_729_3])
    }

    /// WGSL's `fwidth`, if the lanes are the pixels of a packet.
    #[inline(always)]
    fn fwidth(self) -> Floats<S> {
        let x = self.floats();
        (x - swap_columns(x)).abs() + (x - swap_rows(x)).abs()
    }
}

impl<S: Simd> FloatMath<S> for Floats<S> {
    #[inline(always)]
    fn floats(self) -> Self {
        self
    }
}

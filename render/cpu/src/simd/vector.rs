//! Vectors and matrices that have a value for each lane.

use std::ops::{Add, Index, Mul, Sub};

use glam::Mat4;

use super::*;

#[derive(Clone, Copy)]
pub struct Vector<S: Simd, const N: usize>(pub [Floats<S>; N]);

/// The columns of a matrix.
#[derive(Clone, Copy)]
pub struct Matrix<S: Simd, const COLUMNS: usize, const ROWS: usize>(pub [Vector<S, ROWS>; COLUMNS]);

/// The vector whose component at `$index` is `$component`. A closure might not be inlined.
macro_rules! components {
    ($like:expr, |$index:ident| $component:expr) => {{
        let mut result = $like;
        for $index in 0..N {
            result.0[$index] = $component;
        }
        result
    }};
}

impl<S: Simd, const N: usize> Vector<S, N> {
    #[inline(always)]
    pub fn splat(simd: S, value: impl Into<[f32; N]>) -> Self {
        let value = value.into();
        components!(Self::zero(simd), |index| splat(simd, value[index]))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self([splat(simd, 0.0); N])
    }

    /// Puts a vector from each item, of at most 16, in that item's lane. The other lanes are zero.
    #[inline(always)]
    pub fn from_items<T>(simd: S, items: &[T], vector: impl Fn(&T) -> [f32; N]) -> Self {
        let mut components = [[0.0; LANES]; N];
        for (lane, item) in items.iter().take(LANES).enumerate() {
            components.iter_mut().zip(vector(item)).for_each(|(component, value)| component[lane] = value);
        }
        components!(Self::zero(simd), |index| Floats::load_array(simd, components[index]))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> [f32; N] {
        std::array::from_fn(|index| self[index][lane])
    }

    /// The first components.
    #[inline(always)]
    pub fn truncate<const M: usize>(self) -> Vector<S, M> {
        Vector(std::array::from_fn(|index| self[index]))
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        components!(if_true, |index| mask.select(if_true[index], if_false[index]))
    }

    /// Replaces the lanes of `mask`.
    #[inline(always)]
    pub fn set(&mut self, mask: Mask<S>, value: Self) {
        *self = Self::select(mask, value, *self);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        let mut sum = self[0] * other[0];
        for index in 1..N {
            sum = self[index].mul_add(other[index], sum);
        }
        sum
    }

    #[inline(always)]
    pub fn length(self) -> Floats<S> {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * self.length().recip()
    }

    #[inline(always)]
    pub fn mul_add(self, factor: Floats<S>, addend: Self) -> Self {
        components!(self, |index| self[index].mul_add(factor, addend[index]))
    }

    #[inline(always)]
    pub fn lerp(self, to: Self, fraction: Floats<S>) -> Self {
        (to - self).mul_add(fraction, self)
    }

    #[inline(always)]
    pub fn floor(self) -> Self {
        components!(self, |index| self[index].floor())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        components!(self, |index| self[index].sqrt())
    }
}

impl<S: Simd> Vector<S, 3> {
    #[inline(always)]
    pub fn extend(self, fourth: Floats<S>) -> Vector<S, 4> {
        Vector([self[0], self[1], self[2], fourth])
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self([self[1], self[2], self[0]]) * Self([other[2], other[0], other[1]])
            - Self([self[2], self[0], self[1]]) * Self([other[1], other[2], other[0]])
    }

    /// The product of a matrix and this point, in homogeneous coordinates.
    #[inline(always)]
    pub fn transformed(self, matrix: &Mat4) -> Vector<S, 4> {
        let simd = self[0].simd;
        let mut sum = Vector::splat(simd, matrix.w_axis);
        for index in 0..3 {
            sum = Vector::splat(simd, matrix.col(index)).mul_add(self[index], sum);
        }
        sum
    }
}

impl<S: Simd, const COLUMNS: usize, const ROWS: usize> Matrix<S, COLUMNS, ROWS> {
    #[inline(always)]
    pub fn col(&self, index: usize) -> Vector<S, ROWS> {
        self.0[index]
    }
}

impl<S: Simd, const N: usize> ExtractToken for Vector<S, N> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self[0].simd
    }
}

impl<S: Simd, const N: usize> Index<usize> for Vector<S, N> {
    type Output = Floats<S>;

    #[inline(always)]
    fn index(&self, index: usize) -> &Floats<S> {
        &self.0[index]
    }
}

/// Implements an operator between a vector and another vector, the lanes of a scalar, or one number.
macro_rules! operator {
    ($name:ident, $method:ident) => {
        operator!($name, $method, Self, |other, index| other[index]);
        operator!($name, $method, Floats<S>, |other, index| other);
        operator!($name, $method, f32, |other, index| other);
    };
    ($name:ident, $method:ident, $other_type:ty, |$other:ident, $index:ident| $operand:expr) => {
        impl<S: Simd, const N: usize> $name<$other_type> for Vector<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: $other_type) -> Self {
                components!(self, |$index| self[$index].$method($operand))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

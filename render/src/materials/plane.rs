//! A square of values that tiles, and fractal noise on it.

use fastrand::Rng;
use glam::{IVec2, Vec2};

pub const SIDE: usize = 512;

#[derive(Clone)]
pub struct Plane(pub Vec<f32>);

impl Plane {
    pub fn index(at: IVec2) -> usize {
        (at.y as usize % SIDE) * SIDE + at.x as usize % SIDE
    }

    pub fn places() -> impl Iterator<Item = IVec2> {
        (0..(SIDE * SIDE) as i32).map(|at| IVec2::new(at % SIDE as i32, at / SIDE as i32))
    }

    /// Noise of mean zero and deviation one. Its octaves run from `first` to `last` bumps across, each
    /// `gain` times as strong as the one before.
    pub fn noise(random: &mut Rng, first: usize, last: usize, gain: f32) -> Self {
        let (mut values, mut side, mut strength) = (vec![0.0; first * first], first, 1.0);
        loop {
            if side <= last {
                values.iter_mut().for_each(|value| *value += strength * (random.f32() - 0.5));
            }
            if side == SIDE {
                return Self(values).standardised();
            }
            values = doubled_and_transposed(&doubled_and_transposed(&values, side), side);
            (side, strength) = (2 * side, strength * gain);
        }
    }

    pub fn standardised(self) -> Self {
        let mean =
            |values: &mut dyn Iterator<Item = f32>| (values.map(f64::from).sum::<f64>() / self.0.len() as f64) as f32;
        let middle = mean(&mut self.0.iter().copied());
        let deviation = mean(&mut self.0.iter().map(|value| (value - middle).powi(2))).sqrt().max(1e-9);
        Self(self.0.iter().map(|value| (value - middle) / deviation).collect())
    }

    /// Over about 2ⁿ texels.
    pub fn blurred(&self, octaves: u32) -> Self {
        let steps = (0..octaves).flat_map(|octave| [IVec2::X << octave, IVec2::Y << octave]);
        steps.fold(self.clone(), |plane, step| {
            Self(
                Self::places()
                    .map(|at| (plane.at(at - step) + 2.0 * plane.at(at) + plane.at(at + step)) / 4.0)
                    .collect(),
            )
        })
    }

    pub fn at(&self, at: IVec2) -> f32 {
        self.0[Self::index(at)]
    }

    pub fn slope(&self, at: IVec2) -> Vec2 {
        Vec2::new(self.at(at + IVec2::X) - self.at(at - IVec2::X), self.at(at + IVec2::Y) - self.at(at - IVec2::Y))
            / 2.0
    }
}

/// Subdivides each row as a cubic B-spline.
fn doubled_and_transposed(values: &[f32], width: usize) -> Vec<f32> {
    let height = values.len() / width;
    let mut doubled = vec![0.0; 2 * values.len()];
    for (y, row) in values.chunks_exact(width).enumerate() {
        for x in 0..width {
            let (before, after) = (row[(x + width - 1) & (width - 1)], row[(x + 1) & (width - 1)]);
            doubled[2 * x * height + y] = (before + 6.0 * row[x] + after) / 8.0;
            doubled[(2 * x + 1) * height + y] = row[x].midpoint(after);
        }
    }
    doubled
}

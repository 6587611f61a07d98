//! A square grid of values that tiles seamlessly, and fractal noise on such a grid.

use fastrand::Rng;
use glam::{IVec2, Vec2};

/// The width and height of a material's texture, in texels.
pub const TEXTURE_SIZE: usize = 512;

#[derive(Clone)]
pub struct TilingGrid(pub Vec<f32>);

impl TilingGrid {
    /// The index of a texel. Coordinates wrap around.
    pub fn index(texel: IVec2) -> usize {
        (texel.y as usize % TEXTURE_SIZE) * TEXTURE_SIZE + texel.x as usize % TEXTURE_SIZE
    }

    /// The coordinates of every texel, row by row.
    pub fn texel_coords() -> impl Iterator<Item = IVec2> {
        (0..(TEXTURE_SIZE * TEXTURE_SIZE) as i32)
            .map(|index| IVec2::new(index % TEXTURE_SIZE as i32, index / TEXTURE_SIZE as i32))
    }

    /// Fractal noise with a mean of zero and a standard deviation of one. Its octaves have from `min_frequency` to
    /// `max_frequency` values across the grid, and each is `gain` times as strong as the one before.
    pub fn noise(random: &mut Rng, min_frequency: usize, max_frequency: usize, gain: f32) -> Self {
        let mut values = vec![0.0; min_frequency * min_frequency];
        let mut side = min_frequency;
        let mut amplitude = 1.0;
        loop {
            if side <= max_frequency {
                values.iter_mut().for_each(|value| *value += amplitude * (random.f32() - 0.5));
            }
            if side == TEXTURE_SIZE {
                return Self(values).standardised();
            }
            values = doubled_and_transposed(&doubled_and_transposed(&values, side), side);
            side *= 2;
            amplitude *= gain;
        }
    }

    /// Shifts and scales the values to a mean of zero and a standard deviation of one.
    pub fn standardised(self) -> Self {
        let mean_of =
            |values: &mut dyn Iterator<Item = f32>| (values.map(f64::from).sum::<f64>() / self.0.len() as f64) as f32;
        let mean = mean_of(&mut self.0.iter().copied());
        let deviation = mean_of(&mut self.0.iter().map(|value| (value - mean).powi(2))).sqrt().max(1e-9);
        Self(self.0.iter().map(|value| (value - mean) / deviation).collect())
    }

    /// Blurs over about 2 to the power of `octaves` texels.
    pub fn blurred(&self, octaves: u32) -> Self {
        let steps = (0..octaves).flat_map(|octave| [IVec2::X << octave, IVec2::Y << octave]);
        steps.fold(self.clone(), |grid, step| {
            let blur = |texel: IVec2| (grid.at(texel - step) + 2.0 * grid.at(texel) + grid.at(texel + step)) / 4.0;
            Self(Self::texel_coords().map(blur).collect())
        })
    }

    pub fn at(&self, texel: IVec2) -> f32 {
        self.0[Self::index(texel)]
    }

    /// The gradient per texel, by central differences.
    pub fn slope(&self, texel: IVec2) -> Vec2 {
        let difference = |step: IVec2| self.at(texel + step) - self.at(texel - step);
        Vec2::new(difference(IVec2::X), difference(IVec2::Y)) / 2.0
    }
}

/// Doubles the length of each row by cubic B-spline subdivision, and transposes the result.
fn doubled_and_transposed(values: &[f32], width: usize) -> Vec<f32> {
    let height = values.len() / width;
    let mut doubled = vec![0.0; 2 * values.len()];
    for (y, row) in values.chunks_exact(width).enumerate() {
        for x in 0..width {
            let before = row[(x + width - 1) & (width - 1)];
            let after = row[(x + 1) & (width - 1)];
            doubled[2 * x * height + y] = (before + 6.0 * row[x] + after) / 8.0;
            doubled[(2 * x + 1) * height + y] = row[x].midpoint(after);
        }
    }
    doubled
}

//! The points at which a tile or an analysis samples its sources.

use glam::DVec2;

use super::texels::{BORDER, TEXELS};
use crate::space::{Rect, TileKey};

/// A square of evenly spaced points, in grid coordinates.
#[derive(Clone, Copy)]
pub struct Lattice {
    pub first: DVec2,
    pub step: f64,
    pub side: usize,
}

impl Lattice {
    /// The middles of a tile's texels, with those of its border.
    pub fn of_texels(key: TileKey) -> Self {
        Self { first: key.corner() + (0.5 - BORDER as f64) * key.cell(), step: key.cell(), side: TEXELS }
    }

    pub fn point(self, x: usize, y: usize) -> DVec2 {
        self.first + DVec2::new(x as f64, y as f64) * self.step
    }

    /// With more points all round.
    pub fn grown(self, margin: usize) -> Self {
        Self { first: self.first - margin as f64 * self.step, side: self.side + 2 * margin, ..self }
    }

    /// The values at its points, less those of a margin.
    pub fn cropped(self, values: &[f32], margin: usize) -> Vec<f32> {
        let kept = margin..self.side - margin;
        kept.clone().map(|y| &values[y * self.side..][kept.clone()]).collect::<Vec<_>>().concat()
    }

    pub fn rect(self) -> Rect {
        Rect { min: self.first, max: self.point(self.side - 1, self.side - 1) }
    }
}

//! Resampling a source onto a tile's lattice.
//!
//! PROJ places a sparse net of control points in the source, and the points between them are
//! interpolated. Where the lattice falls on the source's own pixels, they are copied unchanged.

use glam::{DMat2, DVec2, IVec2};

use crate::source::{Patch, Placed, Sample};
use crate::space::{Grid, Rect};

/// Points between control points. Over sixteen 90 m cells a projection bends by centimetres.
const SPACING: usize = 16;
/// How far from a pixel's centre, in pixels, a point may lie and still take its value unchanged.
const ALIGNED: f64 = 1e-3;

/// A square of evenly spaced points, in grid coordinates.
#[derive(Clone, Copy)]
pub struct Lattice {
    pub first: DVec2,
    pub step: f64,
    pub side: usize,
}

impl Lattice {
    pub fn point(self, x: usize, y: usize) -> DVec2 {
        self.first + DVec2::new(x as f64, y as f64) * self.step
    }

    pub fn rect(self) -> Rect {
        Rect { min: self.first, max: self.point(self.side - 1, self.side - 1) }
    }
}

pub struct Warp {
    side: usize,
    /// Control points along a side.
    across: usize,
    /// In the source's pixel coordinates.
    controls: Vec<DVec2>,
}

impl Warp {
    pub fn new(source: &Placed, grid: &Grid, lattice: Lattice) -> Self {
        let across = lattice.side / SPACING + 2;
        let control = |at: usize| grid.to_scene(lattice.point(at % across * SPACING, at / across * SPACING));
        let mut controls: Vec<_> = (0..across * across).map(control).collect();
        source.all_to_pixels(&mut controls);
        Self { side: lattice.side, across, controls }
    }

    /// The pixels that one step along each axis of the lattice crosses, at its first point.
    fn slope(&self) -> DMat2 {
        DMat2::from_cols(self.controls[1] - self.controls[0], self.controls[self.across] - self.controls[0])
            / SPACING as f64
    }

    pub fn pixels_per_step(&self) -> f64 {
        self.slope().x_axis.length().min(self.slope().y_axis.length()).max(1.0)
    }

    /// The part of the source that is needed, if one pixel in every `step` is read.
    pub fn pixels(&self, step: f64) -> Rect {
        match self.first_pixel() {
            Some(first) => Rect { min: first.as_dvec2(), max: first.as_dvec2() + self.side as f64 },
            None => Rect::around(self.controls.iter().copied()).grown(2.0 * step),
        }
    }

    /// The pixel at the lattice's first point, if the lattice is the source's own.
    fn first_pixel(&self) -> Option<IVec2> {
        let first = self.controls[0].floor();
        let centre =
            |at: usize| first + 0.5 + DVec2::new((at % self.across) as f64, (at / self.across) as f64) * SPACING as f64;
        let is_aligned = self.controls.iter().enumerate().all(|(at, control)| control.abs_diff_eq(centre(at), ALIGNED));
        is_aligned.then(|| first.as_ivec2())
    }

    /// Maps the source's pixel coordinates of every point, row by row.
    fn map<T>(&self, value: impl Fn(DVec2) -> T) -> Vec<T> {
        let share = |at: usize| (at % SPACING) as f64 / SPACING as f64;
        let mut values = Vec::with_capacity(self.side * self.side);
        let mut line = Vec::with_capacity(self.across);
        for y in 0..self.side {
            let upper = &self.controls[y / SPACING * self.across..];
            line.clear();
            line.extend((0..self.across).map(|x| upper[x].lerp(upper[x + self.across], share(y))));
            values.extend((0..self.side).map(|x| value(line[x / SPACING].lerp(line[x / SPACING + 1], share(x)))));
        }
        values
    }

    /// Past the source's edge, its outermost pixels repeat.
    pub fn resample<T: Sample>(&self, patch: &Patch<T>) -> Vec<T> {
        let Some(first) = self.first_pixel().filter(|_| patch.size == patch.window.size) else {
            let last = patch.size.as_dvec2() - 1.0;
            let located = |pixel: DVec2| patch.locate(pixel).max(DVec2::ZERO).min(last);
            return self
                .map(|pixel| if pixel.is_finite() { T::interpolate(patch, located(pixel)) } else { T::NOTHING });
        };
        if patch.values.len() == self.side * self.side {
            return patch.values.clone();
        }
        let first = first - patch.window.corner.as_ivec2();
        (0..self.side as i32)
            .flat_map(|y| (0..self.side as i32).map(move |x| patch.at(first + IVec2::new(x, y))))
            .collect()
    }

    /// How far each point lies inside a rectangle of the source, in steps of the lattice; `None`
    /// if all are deeper than `margin`.
    pub fn depths_inside(&self, pixels: Rect, margin: f32) -> Option<Vec<f32>> {
        let by_rows = self.slope().transpose();
        let steps_per_pixel = DVec2::new(by_rows.x_axis.length(), by_rows.y_axis.length()).recip();
        let depth = |pixel: DVec2| {
            let depths = (pixel - pixels.min).min(pixels.max - pixel) * steps_per_pixel;
            if depths.is_finite() { depths.min_element() as f32 } else { f32::MIN }
        };
        self.controls.iter().any(|&control| depth(control) <= margin).then(|| self.map(depth))
    }
}

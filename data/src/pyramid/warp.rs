//! Resampling a source onto a tile's lattice.
//!
//! PROJ places a sparse net of control points in the source, and the points between them are
//! interpolated, unless the net tears, as at a pole or a seam. Where the lattice falls on the source's
//! own pixels, they are copied unchanged.

use glam::{DMat2, DVec2, IVec2};

use super::Lattice;
use crate::source::{Patch, Placed, Sample};
use crate::space::{Grid, Rect};

/// Control points are 2⁴ points apart. Over sixteen 90 m cells a projection bends by centimetres.
const SPACING_BITS: u32 = 4;
/// How far from a pixel's centre, in pixels, a point may lie and still take its value unchanged.
const ALIGNED: f64 = 1e-3;

pub struct Warp {
    side: usize,
    spacing_bits: u32,
    /// The pixels that one step along each axis of the lattice crosses, at a typical point.
    slope: DMat2,
    /// Control points along a side.
    across: usize,
    /// In the source's pixel coordinates.
    controls: Vec<DVec2>,
}

impl Warp {
    pub fn new(source: &Placed, grid: &Grid, lattice: Lattice) -> Self {
        let sparse = Self::spaced(source, grid, lattice, SPACING_BITS);
        if sparse.is_torn() { Self::spaced(source, grid, lattice, 0) } else { sparse }
    }

    fn spaced(source: &Placed, grid: &Grid, lattice: Lattice, spacing_bits: u32) -> Self {
        let (spacing, across) = (1 << spacing_bits, (lattice.side >> spacing_bits) + 2);
        let control = |at: usize| grid.to_scene(lattice.point(at % across * spacing, at / across * spacing));
        let mut controls: Vec<_> = (0..across * across).map(control).collect();
        source.all_to_pixels(&mut controls);
        let slope = |at: usize| DMat2::from_cols(controls[at + 1] - controls[at], controls[at + across] - controls[at]);
        let mut slopes: Vec<_> = (0..controls.len() - across).map(slope).filter(|it| it.is_finite()).collect();
        slopes.sort_by(|a, b| a.determinant().abs().total_cmp(&b.determinant().abs()));
        let slope = slopes.get(slopes.len() / 2).map_or(DMat2::IDENTITY, |slope| *slope / spacing as f64);
        Self { side: lattice.side, spacing_bits, slope, across, controls }
    }

    /// Whether interpolation would misplace a point by more than about an eighth of a step, or lose it.
    fn is_torn(&self) -> bool {
        let (most, across) = (self.pixels_per_step(), self.across);
        let is_bent = |at: usize, stride: usize| {
            let three = [at - stride, at, at + stride].map(|at| self.controls[at]);
            let bend = (three[0] + three[2] - 2.0 * three[1]).length();
            bend > most || (bend.is_nan() && three.iter().any(|it| it.is_finite()))
        };
        let places = (0..across).flat_map(|line| (1..across - 1).map(move |along| (line, along)));
        { places }.any(|(line, along)| is_bent(line * across + along, 1) || is_bent(along * across + line, across))
    }

    pub fn pixels_per_step(&self) -> f64 {
        self.slope.x_axis.length().min(self.slope.y_axis.length()).max(1.0)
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
        let centre = |at: usize| {
            first
                + 0.5
                + DVec2::new((at % self.across) as f64, (at / self.across) as f64) * f64::from(1 << self.spacing_bits)
        };
        let is_aligned = self.controls.iter().enumerate().all(|(at, control)| control.abs_diff_eq(centre(at), ALIGNED));
        is_aligned.then(|| first.as_ivec2())
    }

    /// Maps the source's pixel coordinates of every point, row by row.
    fn map<T>(&self, value: impl Fn(DVec2) -> T) -> Vec<T> {
        if self.spacing_bits == 0 {
            let rows = self.controls.chunks_exact(self.across).take(self.side);
            return rows.flat_map(|row| &row[..self.side]).map(|&pixel| value(pixel)).collect();
        }
        const SPACING: usize = 1 << SPACING_BITS;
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
        let by_rows = self.slope.transpose();
        let steps_per_pixel = DVec2::new(by_rows.x_axis.length(), by_rows.y_axis.length()).recip();
        let depth = |pixel: DVec2| {
            let depths = (pixel - pixels.min).min(pixels.max - pixel) * steps_per_pixel;
            if depths.is_finite() { depths.min_element() as f32 } else { f32::MIN }
        };
        self.controls.iter().any(|&control| depth(control) <= margin).then(|| self.map(depth))
    }
}

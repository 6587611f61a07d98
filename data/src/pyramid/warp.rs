//! Resamples a source raster onto a tile's point grid.
//!
//! PROJ transforms a sparse grid of control points into the source, and the points between them are interpolated.
//! Where the transform is discontinuous, as at a pole or the antimeridian, PROJ transforms every point. Where the
//! points coincide with the source's pixel centres, the pixels are copied unchanged.

use escarp_core::{Grid, Rect};
use glam::{DMat2, DVec2, IVec2};

use super::PointGrid;
use crate::source::{Patch, ProjectedRaster, Sample};

/// Control points are 2⁴ points apart. Over sixteen 90 m cells, a projection deviates from linear by centimetres.
const SPACING_BITS: u32 = 4;
/// The greatest distance from a pixel's centre, in pixels, at which a point takes that pixel's value unchanged.
const ALIGNMENT_TOLERANCE_PX: f64 = 1e-3;

/// The mapping from the points of a [`PointGrid`] to the pixel coordinates of one source raster.
pub struct Warp {
    /// The number of points along a side of the point grid.
    side: usize,
    /// The base 2 logarithm of the distance between control points, in points.
    spacing_bits: u32,
    /// The change in pixel coordinates for one step along each axis of the point grid, at a typical point.
    jacobian: DMat2,
    /// The number of control points along a side.
    controls_across: usize,
    /// The control points in the source's pixel coordinates, row by row.
    controls: Vec<DVec2>,
}

impl Warp {
    pub fn new(source: &ProjectedRaster, grid: &Grid, points: PointGrid) -> Self {
        let sparse = Self::with_spacing(source, grid, points, SPACING_BITS);
        if sparse.needs_exact_transform() { Self::with_spacing(source, grid, points, 0) } else { sparse }
    }

    fn with_spacing(source: &ProjectedRaster, grid: &Grid, points: PointGrid, spacing_bits: u32) -> Self {
        let spacing = 1 << spacing_bits;
        let across = (points.side >> spacing_bits) + 2;
        let control = |index: usize| grid.to_scene(points.point(index % across * spacing, index / across * spacing));
        let mut controls: Vec<_> = (0..across * across).map(control).collect();
        source.all_to_pixels(&mut controls);
        let jacobian_at = |index: usize| {
            DMat2::from_cols(controls[index + 1] - controls[index], controls[index + across] - controls[index])
        };
        let mut jacobians: Vec<_> =
            (0..controls.len() - across).map(jacobian_at).filter(|jacobian| jacobian.is_finite()).collect();
        jacobians.sort_by(|a, b| a.determinant().abs().total_cmp(&b.determinant().abs()));
        let median = jacobians.get(jacobians.len() / 2).map_or(DMat2::IDENTITY, |jacobian| *jacobian / spacing as f64);
        Self { side: points.side, spacing_bits, jacobian: median, controls_across: across, controls }
    }

    /// Whether interpolation would misplace a point by more than about an eighth of a step, or would give no position
    /// for a point that has a valid position.
    fn needs_exact_transform(&self) -> bool {
        let tolerance = self.pixels_per_step();
        let across = self.controls_across;
        let is_nonlinear = |index: usize, stride: usize| {
            let triple = [index - stride, index, index + stride].map(|index| self.controls[index]);
            let second_difference = (triple[0] + triple[2] - 2.0 * triple[1]).length();
            second_difference > tolerance
                || (second_difference.is_nan() && triple.iter().any(|control| control.is_finite()))
        };
        // Each line is tested both as a row and as a column.
        let mut interior = (0..across).flat_map(|line| (1..across - 1).map(move |along| (line, along)));
        interior
            .any(|(line, along)| is_nonlinear(line * across + along, 1) || is_nonlinear(along * across + line, across))
    }

    /// The number of source pixels between neighbouring points, along the denser axis. At least 1.
    pub fn pixels_per_step(&self) -> f64 {
        self.jacobian.x_axis.length().min(self.jacobian.y_axis.length()).max(1.0)
    }

    /// The rectangle of source pixels that resampling needs, when one pixel in every `step` is read.
    pub fn source_rect(&self, step: f64) -> Rect {
        match self.aligned_first_pixel() {
            Some(first) => Rect { min: first.as_dvec2(), max: first.as_dvec2() + self.side as f64 },
            None => Rect::bounding(self.controls.iter().copied()).grown(2.0 * step),
        }
    }

    /// The source pixel at the first point, if the points coincide with the centres of consecutive source pixels.
    fn aligned_first_pixel(&self) -> Option<IVec2> {
        let first = self.controls[0].floor();
        let aligned_position = |index: usize| {
            let control_xy = DVec2::new((index % self.controls_across) as f64, (index / self.controls_across) as f64);
            first + 0.5 + control_xy * f64::from(1 << self.spacing_bits)
        };
        let mut controls = self.controls.iter().enumerate();
        let is_aligned =
            controls.all(|(index, control)| control.abs_diff_eq(aligned_position(index), ALIGNMENT_TOLERANCE_PX));
        is_aligned.then(|| first.as_ivec2())
    }

    /// Calls `value_at` with the source pixel coordinates of every point, row by row, and collects the results.
    fn map_points<T>(&self, value_at: impl Fn(DVec2) -> T) -> Vec<T> {
        if self.spacing_bits == 0 {
            let rows = self.controls.chunks_exact(self.controls_across).take(self.side);
            return rows.flat_map(|row| &row[..self.side]).map(|&pixel| value_at(pixel)).collect();
        }
        const SPACING: usize = 1 << SPACING_BITS;
        let fraction = |index: usize| (index % SPACING) as f64 / SPACING as f64;
        let mut values = Vec::with_capacity(self.side * self.side);
        let mut row = Vec::with_capacity(self.controls_across);
        for y in 0..self.side {
            let upper = &self.controls[y / SPACING * self.controls_across..];
            row.clear();
            row.extend((0..self.controls_across).map(|x| upper[x].lerp(upper[x + self.controls_across], fraction(y))));
            values.extend((0..self.side).map(|x| value_at(row[x / SPACING].lerp(row[x / SPACING + 1], fraction(x)))));
        }
        values
    }

    /// Samples `patch` at every point, row by row. Outside the source, its edge pixels are repeated.
    pub fn resample<T: Sample>(&self, patch: &Patch<T>) -> Vec<T> {
        let Some(first) = self.aligned_first_pixel().filter(|_| patch.size == patch.window.size) else {
            let last = patch.size.as_dvec2() - 1.0;
            let in_patch = |pixel: DVec2| patch.to_patch_coords(pixel).max(DVec2::ZERO).min(last);
            return self.map_points(
                |pixel| if pixel.is_finite() { T::interpolate(patch, in_patch(pixel)) } else { T::NODATA },
            );
        };
        if patch.values.len() == self.side * self.side {
            return patch.values.clone();
        }
        let first = first - patch.window.corner.as_ivec2();
        (0..self.side as i32)
            .flat_map(|y| (0..self.side as i32).map(move |x| patch.at(first + IVec2::new(x, y))))
            .collect()
    }

    /// The signed distance from each point to the nearest edge of a rectangle of source pixels, in steps of the point
    /// grid. Distances are positive inside the rectangle. `None` if every point is more than `margin` inside.
    pub fn edge_distances(&self, pixels: Rect, margin: f32) -> Option<Vec<f32>> {
        let transposed = self.jacobian.transpose();
        let steps_per_pixel = DVec2::new(transposed.x_axis.length(), transposed.y_axis.length()).recip();
        let edge_distance = |pixel: DVec2| {
            let per_axis = (pixel - pixels.min).min(pixels.max - pixel) * steps_per_pixel;
            if per_axis.is_finite() { per_axis.min_element() as f32 } else { f32::MIN }
        };
        self.controls.iter().any(|&control| edge_distance(control) <= margin).then(|| self.map_points(edge_distance))
    }
}

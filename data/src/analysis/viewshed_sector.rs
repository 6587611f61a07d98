//! Computes one 90° sector of a viewshed.
//!
//! Casting a ray to every cell takes O(radius³) time. Carrying one horizon from ring to ring, as
//! `gdal_viewshed` does, blurs the horizon at every step. Here straight rays, at most one cell apart, advance one scan
//! line at a time (after Franklin and Ray's R2), and each cell interpolates its horizon from the two nearest rays.

use std::ops::Range;

use glam::{DVec2, Vec4};

use super::count_grid::{OUTSIDE, UNKNOWN};
use super::sweep::{ScanLine, interpolate_along};

/// The smallest number of rays on each side of a sector's middle ray.
const MIN_RAYS_PER_SIDE: f64 = 1024.0;
/// A scan line nearer to the observer than this many cells hides nothing.
const MIN_OCCLUDER_DISTANCE_CELLS: f64 = 0.01;
/// A horizon below any slope. It is finite so that it can be interpolated.
const NO_HORIZON: f32 = -1e30;
/// Samples and rays are processed in chunks of this size. Most terrain is hidden, and one comparison can show that for
/// a whole chunk.
const CHUNK_LEN: usize = 64;

#[derive(Clone, Copy)]
pub struct Observer {
    /// In sample coordinates.
    pub position: DVec2,
    /// The height of the eye above the vertical datum.
    pub height_m: f32,
    /// The height of the targets above the terrain.
    pub target_m: f32,
    /// In cells.
    pub radius: f64,
    /// Earth curvature lowers the terrain by this many metres times its squared distance in cells.
    pub curvature: f32,
}

impl Observer {
    /// Half the length, in cells, of the part of a scan line that is inside both the sector and the radius.
    pub fn half_width(&self, axis: usize, along: i32) -> f64 {
        let distance = (f64::from(along) - self.position[axis]).abs();
        distance.min((self.radius * self.radius - distance * distance).max(0.0).sqrt())
    }
}

/// The state of one sector's rays during a sweep. A slope is metres of rise per cell of distance along the sweep axis.
pub struct ViewshedSector<'a> {
    observer: &'a Observer,
    axis: usize,
    /// The steepest slope that each ray has met.
    horizons: Vec<f32>,
    /// Whether each ray has crossed a void.
    crossed_void: Vec<bool>,
    /// Whether any ray has crossed a void.
    any_crossed_void: bool,
    /// The slope from the eye to each sample of the current scan line.
    slopes: Vec<f32>,
    /// The slope to what the target at each sample stands on, if heights are measured from the ground under buildings.
    /// It is below any horizon where the target is inside a building.
    base_slopes: Option<Vec<f32>>,
    /// Whether the current scan line has any void.
    line_has_voids: bool,
    /// Where the first ray crosses the current scan line, as a fractional sample index.
    first_ray: f64,
    /// The distance between rays on the current scan line, in samples.
    ray_spacing: f64,
}

impl<'a> ViewshedSector<'a> {
    pub fn new(observer: &'a Observer, axis: usize) -> Self {
        let ray_count = 2 * observer.radius.ceil().max(MIN_RAYS_PER_SIDE) as usize + 1;
        Self {
            observer,
            axis,
            horizons: vec![NO_HORIZON; ray_count],
            crossed_void: vec![false; ray_count],
            any_crossed_void: false,
            slopes: Vec::new(),
            base_slopes: None,
            line_has_voids: false,
            first_ray: 0.0,
            ray_spacing: 1.0,
        }
    }

    /// Tests a scan line's samples against the horizons so far, then raises the horizons to the line's terrain.
    ///
    /// `counts` receives one value for each sample: 1 if visible, 0 if hidden, or else `UNKNOWN` or `OUTSIDE`.
    pub fn advance(&mut self, line: ScanLine, counts: &mut Vec<u8>) {
        let observer = self.observer;
        let axis = self.axis;
        // Where the middle ray crosses the line, as a fractional sample index.
        let middle = observer.position[1 - axis] - f64::from(line.first);
        let half_width = observer.half_width(axis, line.along);
        let distance = (f64::from(line.along) - observer.position[axis]).abs();
        let inverse_distance = distance.recip() as f32;
        let eye_level_m = observer.height_m + observer.curvature * (distance * distance) as f32;
        let slope = |(index, height): (usize, &f32)| {
            (height - eye_level_m - observer.curvature * (index as i32 as f32 - middle as f32).powi(2))
                * inverse_distance
        };
        self.slopes.clear();
        self.slopes.extend(line.heights.iter().enumerate().map(slope));
        let base_slope = |(index, slope): (usize, &f32)| match line.cover_m(index) {
            cover_m if cover_m > observer.target_m => f32::NEG_INFINITY,
            cover_m => slope - cover_m * inverse_distance,
        };
        self.base_slopes = line.ground.map(|_| self.slopes.iter().enumerate().map(base_slope).collect());
        self.line_has_voids = self.slopes.iter().fold(false, |any, slope| any | slope.is_nan());
        self.first_ray = middle - distance;
        self.ray_spacing = distance / (self.horizons.len() / 2) as f64;

        counts.clear();
        counts.resize(self.slopes.len(), OUTSIDE);
        // Samples on the diagonals belong to the sectors of axis 0, so that they are counted only once.
        let owned_half_width = if axis == 1 && half_width == distance { half_width - 1e-6 } else { half_width };
        let first = ((middle - owned_half_width).ceil() as usize).min(counts.len());
        let end = (((middle + owned_half_width).floor() + 1.0) as usize).min(counts.len());
        let target_slope_offset = observer.target_m * inverse_distance;
        chunk_ranges(first..end)
            .for_each(|samples| self.test_visibility(samples.clone(), target_slope_offset, &mut counts[samples]));
        if distance >= MIN_OCCLUDER_DISTANCE_CELLS {
            let from_ray = self.ray_at(middle - half_width);
            let to_ray = self.ray_at(middle + half_width);
            chunk_ranges(enclosing_indices(from_ray - 1.0, to_ray + 1.0, self.horizons.len()))
                .for_each(|rays| self.raise_horizons(rays));
        }
    }

    /// Converts a fractional sample index on the current scan line to a fractional ray index.
    fn ray_at(&self, sample: f64) -> f64 {
        (sample - self.first_ray) / self.ray_spacing
    }

    /// Writes the visibility of one chunk of samples. `slope_offset` is the slope that the target's height adds.
    fn test_visibility(&self, samples: Range<usize>, slope_offset: f32, counts: &mut [u8]) {
        let from_ray = self.ray_at(samples.start as f64);
        let to_ray = self.ray_at((samples.end - 1) as f64);
        let slopes = &self.base_slopes.as_ref().unwrap_or(&self.slopes)[samples.clone()];
        let rays = enclosing_indices(from_ray, to_ray, self.horizons.len());
        if !self.line_has_voids && max_of(slopes) + slope_offset < min_of(&self.horizons[rays]) {
            return counts.fill(0);
        }
        let horizons = interpolate_along(&self.horizons, from_ray, self.ray_spacing.recip());
        let tests = counts.iter_mut().zip(slopes).zip(horizons);
        tests.for_each(|((count, slope), horizon)| *count = if slope + slope_offset < horizon { 0 } else { 1 });
        if self.line_has_voids || self.any_crossed_void {
            let is_unknown = |sample: usize| {
                self.slopes[sample].is_nan() || self.crossed_void[(self.ray_at(sample as f64) + 0.5) as usize]
            };
            samples
                .zip(counts)
                .filter(|(sample, count)| **count == 1 && is_unknown(*sample))
                .for_each(|(_, count)| *count = UNKNOWN);
        }
    }

    /// Raises the horizons of one chunk of rays to the terrain of the current scan line.
    fn raise_horizons(&mut self, rays: Range<usize>) {
        let from_sample = self.first_ray + rays.start as f64 * self.ray_spacing;
        let to_sample = self.first_ray + (rays.end - 1) as f64 * self.ray_spacing;
        let horizons = &mut self.horizons[rays.clone()];
        let sample_count = self.slopes.len();
        let is_all_known = !self.line_has_voids && from_sample >= 0.0 && to_sample <= (sample_count - 1) as f64;
        if is_all_known
            && max_of(&self.slopes[enclosing_indices(from_sample, to_sample, sample_count)]) <= min_of(horizons)
        {
            return;
        }
        let ray_states = horizons.iter_mut().zip(&mut self.crossed_void[rays]);
        for ((horizon, has_crossed_void), slope) in
            ray_states.zip(interpolate_along(&self.slopes, from_sample, self.ray_spacing))
        {
            *horizon = if slope > *horizon { slope } else { *horizon };
            if slope.is_nan() {
                *has_crossed_void = true;
                self.any_crossed_void = true;
            }
        }
    }
}

fn chunk_ranges(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(CHUNK_LEN).map(move |first| first..range.end.min(first + CHUNK_LEN))
}

/// The indices, limited to `count`, that interpolation reads between the fractional indices `from` and `to`.
fn enclosing_indices(from: f64, to: f64, count: usize) -> Range<usize> {
    (from as usize).min(count)..(to as usize + 2).min(count)
}

/// The maximum, computed four values at a time with SIMD.
fn max_of(values: &[f32]) -> f32 {
    let (groups, rest) = values.as_chunks();
    let max = groups.iter().fold(Vec4::NEG_INFINITY, |max, &group| max.max(Vec4::from_array(group)));
    rest.iter().copied().fold(max.max_element(), f32::max)
}

/// The minimum, computed four values at a time with SIMD.
fn min_of(values: &[f32]) -> f32 {
    let (groups, rest) = values.as_chunks();
    let min = groups.iter().fold(Vec4::INFINITY, |min, &group| min.min(Vec4::from_array(group)));
    rest.iter().copied().fold(min.min_element(), f32::min)
}

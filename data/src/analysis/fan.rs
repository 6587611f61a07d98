//! The rays that find a quarter of a viewshed.
//!
//! Casting a ray to every cell costs the cube of the radius, and carrying one horizon from ring to ring, as
//! `gdal_viewshed` does, blurs it at every step. Here a fan of true rays, at most a cell apart, advances a line at a
//! time (after Franklin and Ray's R2), and a cell takes its horizon from the two beside it.

use std::ops::Range;

use glam::{DVec2, Vec4};

use super::cells::{OUTSIDE, UNKNOWN};
use super::sweep::{Line, between};

/// On each side of the middle ray.
const FEWEST_RAYS: f64 = 1024.0;
/// Ground this many cells from the observer is underfoot, and hides nothing.
const UNDERFOOT: f64 = 0.01;
/// Below any slope, and still a number that can be interpolated.
const OPEN: f32 = -1e30;
/// Most ground is hidden, which one comparison shows for this many samples or rays together.
const RUN: usize = 64;

#[derive(Clone, Copy)]
pub struct Eye {
    /// In net coordinates.
    pub at: DVec2,
    pub height_m: f32,
    pub target_m: f32,
    /// In cells.
    pub radius: f64,
    /// The ground drops by this times the square of its distance in cells.
    pub bend: f32,
}

impl Eye {
    /// How far a line's share of the quarter and of the circle reaches each way.
    pub fn half_width(&self, axis: usize, along: i32) -> f64 {
        let distance = (f64::from(along) - self.at[axis]).abs();
        distance.min((self.radius * self.radius - distance * distance).max(0.0).sqrt())
    }
}

/// Slopes are rises over distances along the axis.
pub struct Fan<'a> {
    eye: &'a Eye,
    axis: usize,
    /// The steepest slope that each ray has met.
    horizons: Vec<f32>,
    /// Whether each has crossed a void, and whether any has.
    is_blind: Vec<bool>,
    has_blind: bool,
    /// Of the line that it has come to.
    slopes: Vec<f32>,
    has_voids: bool,
    /// The place of the first ray among that line's samples, and how many samples apart the rays are.
    first_ray: f64,
    spacing: f64,
}

impl<'a> Fan<'a> {
    pub fn new(eye: &'a Eye, axis: usize) -> Self {
        let rays = 2 * eye.radius.ceil().max(FEWEST_RAYS) as usize + 1;
        let (horizons, is_blind, slopes) = (vec![OPEN; rays], vec![false; rays], Vec::new());
        Self { eye, axis, horizons, is_blind, has_blind: false, slopes, has_voids: false, first_ray: 0.0, spacing: 1.0 }
    }

    /// Judges a line's samples by the ground before it, and then raises the horizons to it.
    pub fn advance(&mut self, line: Line, counts: &mut Vec<u8>) {
        let (eye, axis) = (self.eye, self.axis);
        let (middle, half) = (eye.at[1 - axis] - f64::from(line.first), eye.half_width(axis, line.along));
        let distance = (f64::from(line.along) - eye.at[axis]).abs();
        let (per_cell, level_m) = (distance.recip() as f32, eye.height_m + eye.bend * (distance * distance) as f32);
        let slope = |(at, height): (usize, &f32)| {
            (height - level_m - eye.bend * (at as i32 as f32 - middle as f32).powi(2)) * per_cell
        };
        self.slopes.clear();
        self.slopes.extend(line.heights.iter().enumerate().map(slope));
        self.has_voids = self.slopes.iter().fold(false, |any, slope| any | slope.is_nan());
        (self.first_ray, self.spacing) = (middle - distance, distance / (self.horizons.len() / 2) as f64);

        counts.clear();
        counts.resize(self.slopes.len(), OUTSIDE);
        // The diagonals belong to the quarters of the first axis.
        let own = if axis == 1 && half == distance { half - 1e-6 } else { half };
        let [first, end] =
            [(middle - own).ceil(), (middle + own).floor() + 1.0].map(|at| (at as usize).min(counts.len()));
        runs(first..end).for_each(|samples| self.judge(samples.clone(), eye.target_m * per_cell, &mut counts[samples]));
        if distance >= UNDERFOOT {
            let [from, to] = [-half, half].map(|by| self.ray_at(middle + by));
            runs(spanned(from - 1.0, to + 1.0, self.horizons.len())).for_each(|rays| self.raise(rays));
        }
    }

    fn ray_at(&self, sample: f64) -> f64 {
        (sample - self.first_ray) / self.spacing
    }

    fn judge(&self, samples: Range<usize>, lift: f32, counts: &mut [u8]) {
        let [from, to] = [samples.start, samples.end - 1].map(|sample| self.ray_at(sample as f64));
        let slopes = &self.slopes[samples.clone()];
        if !self.has_voids && highest(slopes) + lift < lowest(&self.horizons[spanned(from, to, self.horizons.len())]) {
            return counts.fill(0);
        }
        let judged = counts.iter_mut().zip(slopes).zip(between(&self.horizons, from, self.spacing.recip()));
        judged.for_each(|((count, slope), horizon)| *count = if slope + lift < horizon { 0 } else { 1 });
        if self.has_voids || self.has_blind {
            let is_unknown =
                |at: usize| self.slopes[at].is_nan() || self.is_blind[(self.ray_at(at as f64) + 0.5) as usize];
            samples
                .zip(counts)
                .filter(|(at, count)| **count == 1 && is_unknown(*at))
                .for_each(|(_, count)| *count = UNKNOWN);
        }
    }

    fn raise(&mut self, rays: Range<usize>) {
        let [from, to] = [rays.start, rays.end - 1].map(|ray| self.first_ray + ray as f64 * self.spacing);
        let (horizons, count) = (&mut self.horizons[rays.clone()], self.slopes.len());
        let is_whole = !self.has_voids && from >= 0.0 && to <= (count - 1) as f64;
        if is_whole && highest(&self.slopes[spanned(from, to, count)]) <= lowest(horizons) {
            return;
        }
        let fan = horizons.iter_mut().zip(&mut self.is_blind[rays]);
        for ((horizon, is_blind), slope) in fan.zip(between(&self.slopes, from, self.spacing)) {
            *horizon = if slope > *horizon { slope } else { *horizon };
            if slope.is_nan() {
                (*is_blind, self.has_blind) = (true, true);
            }
        }
    }
}

fn runs(all: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(RUN).map(move |first| first..all.end.min(first + RUN))
}

/// The indices, of so many, that the places from one to another lie between.
fn spanned(from: f64, to: f64, count: usize) -> Range<usize> {
    (from as usize).min(count)..(to as usize + 2).min(count)
}

fn highest(values: &[f32]) -> f32 {
    let (fours, rest) = values.as_chunks();
    let most = fours.iter().fold(Vec4::NEG_INFINITY, |most, &four| most.max(Vec4::from_array(four)));
    rest.iter().copied().fold(most.max_element(), f32::max)
}

fn lowest(values: &[f32]) -> f32 {
    let (fours, rest) = values.as_chunks();
    let least = fours.iter().fold(Vec4::INFINITY, |least, &four| least.min(Vec4::from_array(four)));
    rest.iter().copied().fold(least.min_element(), f32::min)
}

//! What can be seen from some observers.
//!
//! Casting a ray to every cell costs the cube of the radius, and carrying one horizon from ring to ring, as
//! `gdal_viewshed` does, blurs it at every step. Here a fan of true rays, at most a cell apart, advances through
//! each quarter together (after Franklin and Ray's R2), and a cell takes its horizon from the two beside it.

use glam::DVec2;

use super::cells::{Cells, OUTSIDE, UNKNOWN};
use super::net::{block_of, index_of};
use super::sight::drop_per_m2;
use super::sweep::{Line, between, sweep};
use super::terrain::Terrain;
use super::{Map, Outcome, Study, refusal};
use crate::pyramid::Progress;
use crate::scene::{Quantity, Sighting};
use crate::{Result, in_parallel};

pub const LONGEST_RADIUS: f64 = 8192.0;
/// On each side of a quarter's middle.
const FEWEST_RAYS: f64 = 1024.0;
/// Ground this many cells from the observer is underfoot, and hides nothing.
const UNDERFOOT: f32 = 0.01;
/// Below any slope, and still a number that can be interpolated.
const OPEN: f32 = -1e30;

#[derive(Clone, Copy)]
struct Eye {
    /// In net coordinates.
    at: DVec2,
    height_m: f32,
    target_m: f32,
    /// In cells.
    radius: f64,
    /// The ground drops by this times the square of its distance in cells.
    bend: f32,
}

pub fn cast(study: Study, radius_m: f64, sighting: &Sighting) -> Result<Outcome> {
    let (site, points) = (study.site()?, &study.item.points);
    let area = study.bounds().grown(radius_m);
    let mut terrain = Terrain::new(study, area)?.bounded()?;
    if points.len() > 1 {
        terrain = terrain.keeping();
    }
    let (net, mut eyes) = (terrain.net, Vec::new());
    for &at in points {
        let height_m = (study.footing(&terrain, at, "the observer")? + sighting.observer_m) as f32;
        let farthest_m = site.extent().corners().map(|corner| corner.distance(at)).into_iter().fold(0.0, f64::max);
        let radius = radius_m.min(farthest_m + net.cell_m()) / net.cell_m();
        if radius > LONGEST_RADIUS {
            let longest = study.scene.view.units.show(Quantity::Distance, LONGEST_RADIUS * net.cell_m());
            return Err(refusal(format!(
                "a viewshed reaches {LONGEST_RADIUS} cells, which is {longest} of {}",
                terrain.name
            )));
        }
        let (target_m, bend) = (sighting.target_m as f32, (drop_per_m2(sighting) * net.cell_m2()) as f32);
        // Rounding must not move an observer off the sample that it was put on.
        eyes.push(Eye { at: (net.to_net(at) * 4096.0).round() / 4096.0, height_m, target_m, radius, bend });
    }

    let quarters = [(0, 1), (1, 1), (0, -1), (1, -1)];
    let lines = |eye: &Eye| quarters.iter().map(|&(axis, sign)| eye.stops(&terrain, axis, sign).len()).sum::<usize>();
    study.progress.begin(eyes.iter().map(lines).sum());
    let mut cells = Cells::default();
    for eye in eyes {
        for seen in in_parallel(&quarters, |&(axis, sign)| eye.quarter(&terrain, axis, sign, study.progress)) {
            cells.add(seen?);
        }
    }

    let tally = cells.tally().map(|count| count * net.cell_m2());
    let (visible, hidden, unknown) = (tally[1..UNKNOWN.into()].iter().sum(), tally[0], tally[usize::from(UNKNOWN)]);
    let mut outcome = Outcome::of(&terrain).with("visible_m2", "Visible", Quantity::Area, visible);
    if points.len() > 1 {
        outcome = outcome.with("by_all_m2", "Seen by all", Quantity::Area, tally[points.len()]);
    }
    Ok(outcome
        .with("hidden_m2", "Hidden", Quantity::Area, hidden)
        .with("unknown_m2", "In or behind voids", Quantity::Area, unknown)
        .noting(site.extent().union(area) != site.extent(), "the radius reaches past the edge, where all is unknown")
        .mapped(Map::of_counts(net, cells)))
}

impl Eye {
    /// The lines of a quarter, nearest first.
    fn stops(&self, terrain: &Terrain, axis: usize, sign: i32) -> Vec<i32> {
        let (at, net) = (self.at[axis], terrain.net);
        let nearest = if sign > 0 { at.floor() + 1.0 } else { at.ceil() - 1.0 } as i32;
        let is_near = |&line: &i32| (f64::from(line) - at).abs() <= self.radius;
        let lines = (0..).map(|step| nearest + sign * step).take_while(is_near);
        lines.filter(|line| (net.first[axis]..=net.last[axis]).contains(line)).collect()
    }

    fn quarter(&self, terrain: &Terrain, axis: usize, sign: i32, progress: &Progress) -> Result<Cells> {
        let span = |along: i32| {
            let [middle, half] = [self.at[1 - axis], self.half_width(axis, along)];
            [middle - half - 2.0, middle + half + 2.0]
        };
        let rays = 2 * self.radius.ceil().max(FEWEST_RAYS) as usize + 1;
        let mut fan =
            Fan { eye: self, axis, horizons: vec![OPEN; rays + 1], is_blind: vec![false; rays], slopes: Vec::new() };
        let (mut cells, mut counts) = (Cells::default(), Vec::new());
        sweep(terrain, axis, &self.stops(terrain, axis, sign), span, progress, |line| {
            fan.advance(line, &mut counts);
            cells.lay(line.sample(axis, line.first), 1 - axis, &counts);
        })?;
        // An observer that stands on a sample has it in no quarter.
        let sample = self.at.as_ivec2();
        if (axis, sign) == (0, 1) && sample.as_dvec2() == self.at {
            let mut counts = cells.block(block_of(sample));
            counts[index_of(sample)] = 1;
            cells.put(block_of(sample), counts);
        }
        Ok(cells)
    }

    /// How far a line's share of the quarter and of the circle reaches each way.
    fn half_width(&self, axis: usize, along: i32) -> f64 {
        let distance = (f64::from(along) - self.at[axis]).abs();
        distance.min((self.radius * self.radius - distance * distance).max(0.0).sqrt())
    }
}

/// The rays of one quarter. Slopes are rises over distances along the axis.
struct Fan<'a> {
    eye: &'a Eye,
    axis: usize,
    /// The steepest slope that each has met. One more at the end spares a test of bounds.
    horizons: Vec<f32>,
    /// Whether each has crossed a void.
    is_blind: Vec<bool>,
    slopes: Vec<f32>,
}

impl Fan<'_> {
    /// Judges a line's samples by the ground before it, and then raises the horizons to it.
    fn advance(&mut self, line: Line, counts: &mut Vec<u8>) {
        let Self { eye, axis, horizons, is_blind, slopes } = self;
        let (middle, half) = (eye.at[1 - *axis] - f64::from(line.first), eye.half_width(*axis, line.along));
        let distance = (f64::from(line.along) - eye.at[*axis]).abs();
        // The diagonals belong to the quarters of the first axis.
        let own = if *axis == 1 && half == distance { half - 1e-6 } else { half };
        let own = (middle - own).ceil().max(0.0) as usize..((middle + own).floor() + 1.0) as usize;
        let (middle, half, distance, side) = (middle as f32, half as f32, distance as f32, (is_blind.len() / 2) as f32);

        let (per_cell, level_m) = (distance.recip(), eye.height_m + eye.bend * distance * distance);
        let slope = |(at, height): (i32, &f32)| (height - level_m - eye.bend * (at as f32 - middle).powi(2)) * per_cell;
        slopes.clear();
        slopes.extend((0..).zip(line.heights).map(slope));

        counts.clear();
        counts.resize(slopes.len(), OUTSIDE);
        let (rays_per_cell, lift) = (side * per_cell, eye.target_m * per_cell);
        for (at, (count, slope)) in counts.iter_mut().zip(&*slopes).enumerate().take(own.end).skip(own.start) {
            let place = ((at as i32 as f32 - middle) * rays_per_cell + side).clamp(0.0, 2.0 * side);
            let (ray, share) = (place as i32 as usize, place - place as i32 as f32);
            let horizon = horizons[ray] * (1.0 - share) + horizons[ray + 1].max(horizons[ray] - 1.0) * share;
            *count = match slope + lift < horizon {
                true => 0,
                false if slope.is_nan() || is_blind[ray + usize::from(share > 0.5)] => UNKNOWN,
                false => 1,
            };
        }

        let reach = (half * rays_per_cell + 2.0).min(side);
        let (rays, cells_per_ray) = ((side - reach) as usize..(side + reach) as usize + 1, distance / side);
        let fan = horizons[rays.clone()].iter_mut().zip(&mut is_blind[rays.clone()]);
        for (ray, (horizon, is_blind)) in (rays.start as i32..).zip(fan).filter(|_| distance > UNDERFOOT) {
            let slope = between(slopes, middle + (ray as f32 - side) * cells_per_ray);
            *horizon = if slope > *horizon { slope } else { *horizon };
            *is_blind |= slope.is_nan();
        }
    }
}

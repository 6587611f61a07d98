//! How long the sun reaches the ground in a day.
//!
//! For each moment, parallel rays a cell apart sweep in from the sun's side, and each carries the height of the
//! top of the shadow. They start as far off as the highest ground could cast one.

use glam::DVec2;
use jiff::civil::Date;

use super::cells::{Cells, OUTSIDE, UNKNOWN};
use super::net::Net;
use super::sweep::{Line, between, sweep};
use super::terrain::Terrain;
use super::{Map, Outcome, Study, refusal};
use crate::pyramid::Progress;
use crate::scene::{ClockTime, Quantity, Sun};
use crate::space::EARTH_RADIUS_M;
use crate::{Result, core_count, in_parallel};

/// In cells.
const LONGEST_RADIUS: f64 = 2048.0;
const MOMENTS_PER_HOUR: i16 = 6;
/// What is allowed for buildings over the highest ground.
const TALLEST_M: f64 = 1000.0;
/// Below any ground, and still a number that can be interpolated.
const NO_SHADOW: f32 = -1e6;

/// The ground that is asked about.
struct Disc<'a> {
    terrain: &'a Terrain,
    /// In net coordinates.
    middle: DVec2,
    radius: f64,
    relief_m: f64,
}

/// The sun at one moment.
struct Beam {
    axis: usize,
    /// The lines that it crosses, from the sun's side.
    stops: Vec<i32>,
    /// How far it moves across for each cell along its axis.
    skew: f64,
    /// How far it falls from one line to the next; not above zero if the sun is down.
    fall_m: f32,
}

pub fn count(study: Study, date: Date, radius_m: f64) -> Result<Outcome> {
    let (site, at) = (study.site()?, study.item.points[0]);
    let place = site.degrees().map(|degrees| degrees.to_map(at).to_array());
    let place = place.ok_or_else(|| refusal("the ground has no place on Earth; set its layer's crs"))?;
    let area = study.bounds().grown(radius_m);
    let mut terrain = Terrain::new(study, area)?.keeping();
    let (net, radius) = (terrain.net, radius_m / terrain.net.cell_m());
    if radius > LONGEST_RADIUS {
        let longest = study.scene.view.units.show(Quantity::Distance, LONGEST_RADIUS * net.cell_m());
        return Err(refusal(format!("sun hours reach {LONGEST_RADIUS} cells, which is {longest} of {}", terrain.name)));
    }
    study.footing(&terrain, at, "the middle")?;
    terrain.net = Net::over(net.grid, net.level, site.extent());
    // Until the pass has run, the bounds are those of a sparse read, and could miss a peak.
    let bounds = site.heights.is_prepared().then(|| site.survey()).transpose()?;
    let relief_m = bounds.map_or(f64::INFINITY, |it| f64::from(it.high - it.low));
    let relief_m = relief_m + if study.item.tool.has_buildings() { TALLEST_M } else { 0.0 };
    let disc = Disc { terrain: &terrain, middle: net.to_net(at), radius, relief_m };

    let mut beams = Vec::new();
    for moment in 0..24 * MOMENTS_PER_HOUR {
        let minutes = (60 * moment + 30) / MOMENTS_PER_HOUR;
        let time = Some(ClockTime(date.at((minutes / 60) as i8, (minutes % 60) as i8, 0, 0)));
        let [azimuth, elevation] = Sun { time, ..Sun::default() }.angles(Some(place))?;
        beams.extend((elevation > 0.0).then(|| disc.beam(azimuth + site.north_at(at), elevation)));
    }
    let hours_each = 1.0 / f64::from(MOMENTS_PER_HOUR);
    let daylight_h = beams.len() as f64 * hours_each;
    // A polar night has a map too.
    beams.extend(beams.is_empty().then(|| disc.beam(0.0, -45.0)));
    study.progress.begin(beams.iter().map(|beam| beam.stops.len()).sum());
    let mut cells = Cells::default();
    for together in beams.chunks(core_count()) {
        in_parallel(together, |beam| disc.light(beam, study.progress))
            .into_iter()
            .try_for_each(|lit| lit.map(|lit| cells.add(lit)))?;
    }

    let tally = &cells.tally()[..UNKNOWN.into()];
    let moments: f64 = (0..).zip(tally).map(|(moments, count)| f64::from(moments) * count).sum();
    let (sample, map) = (disc.middle.round().as_ivec2(), Map::of_amounts(net, cells.into(), hours_each as f32));
    Ok(Outcome::of(&terrain)
        .with("middle_h", "At the point", Quantity::Hours, map.value(sample)?.into())
        .with("mean_h", "Mean", Quantity::Hours, moments / tally.iter().sum::<f64>() * hours_each)
        .with("daylight_h", "Sunrise to sunset", Quantity::Hours, daylight_h)
        .noting(true, "shade from voids and from past the edge of the DEM is unknown, and is not counted")
        .mapped(map))
}

impl Disc<'_> {
    /// `heading` is clockwise from the frame's y axis.
    fn beam(&self, heading: f64, elevation: f64) -> Beam {
        let (net, (east, north)) = (self.terrain.net, heading.to_radians().sin_cos());
        let (toward, axis) = (DVec2::new(east, -north), usize::from(north.abs() > east.abs()));
        let fall_m = elevation.to_radians().tan() * net.cell_m() / toward[axis].abs();
        let reach = self.radius + if fall_m > 0.0 { self.relief_m / fall_m } else { 0.0 } + 1.0;
        let sign = toward[axis].signum();
        let ends = [reach, -self.radius]
            .map(|cells| ((self.middle[axis] + sign * cells) as i32).clamp(net.first[axis], net.last[axis]));
        let stops = (0..=(ends[0] - ends[1]).abs()).map(|step| ends[0] - sign as i32 * step).collect();
        Beam { axis, stops, skew: toward[1 - axis] / toward[axis], fall_m: fall_m as f32 }
    }

    /// One where the beam lights the disc, and zero where it does not.
    fn light(&self, beam: &Beam, progress: &Progress) -> Result<Cells> {
        let &Beam { axis, skew, fall_m, .. } = beam;
        let half = (self.radius * skew.hypot(1.0)).ceil() + 2.0;
        let from_middle = |along: i32| f64::from(along) - self.middle[axis];
        let first_ray = |along: i32| self.middle[1 - axis] + skew * from_middle(along) - half;
        // Heights count from the plane that is level at the middle, as the sun's elevation does.
        let bend = self.terrain.net.cell_m2() / (2.0 * EARTH_RADIUS_M);
        let (mut shadows, mut cells) = (vec![NO_SHADOW; 2 * half as usize + 1], Cells::default());
        let (mut heights, mut counts) = (Vec::new(), Vec::new());
        let visit = |line: Line| {
            let along2 = from_middle(line.along).powi(2);
            let distance2 = |across: i32| along2 + (f64::from(across) - self.middle[1 - axis]).powi(2);
            heights.clear();
            heights.extend((line.first..).zip(line.heights).map(|(at, height)| height - (bend * distance2(at)) as f32));
            shadows.iter_mut().for_each(|shadow| *shadow -= fall_m);
            let offset = first_ray(line.along) - f64::from(line.first);
            if along2 <= self.radius * self.radius {
                let count = |((index, &height), shadow): ((i32, &f32), f32)| match height {
                    _ if distance2(line.first + index) > self.radius * self.radius => OUTSIDE,
                    _ if height.is_nan() => UNKNOWN,
                    _ => u8::from(fall_m > 0.0 && height >= shadow),
                };
                counts.clear();
                counts.extend((0..).zip(&heights).zip(between(&shadows, -offset, 1.0)).map(count));
                cells.lay(line.sample(axis, line.first), 1 - axis, &counts);
            }
            shadows
                .iter_mut()
                .zip(between(&heights, offset, 1.0))
                .for_each(|(shadow, height)| *shadow = shadow.max(height));
        };
        let span = |along| [first_ray(along), first_ray(along) + 2.0 * half];
        sweep(self.terrain, axis, &beam.stops, span, progress, visit).map(|()| cells)
    }
}

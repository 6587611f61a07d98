//! Whether one place can be seen from another.

use glam::DVec3;

use super::section::{Station, stations};
use super::terrain::Terrain;
use super::{Outcome, Study, refusal};
use crate::Result;
use crate::scene::{Quantity, Sighting};
use crate::space::EARTH_RADIUS_M;

const STATIONS_PER_CELL: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Visible,
    Hidden,
    Unknown,
}

pub struct Sightline {
    /// The eye and the target. The target's height is NaN if it has no ground.
    pub ends: [DVec3; 2],
    pub verdict: Seen,
    /// The share of the way at which the ray meets the ground, or else a void; one if it meets neither.
    pub clear_share: f64,
    /// Of the ground at each station.
    pub ground: Vec<Seen>,
    /// How far the middle of the ray sags toward the ground, on a chart of true heights.
    sag_m: f64,
}

impl Seen {
    pub fn word(self) -> &'static str {
        match self {
            Self::Visible => "visible",
            Self::Hidden => "hidden",
            Self::Unknown => "unknown",
        }
    }

    pub fn color(self) -> [u8; 3] {
        match self {
            Self::Visible => [70, 235, 110],
            Self::Hidden => [255, 84, 72],
            Self::Unknown => [170, 170, 176],
        }
    }
}

impl Sightline {
    /// The true height of the ray, a share of the way along.
    pub fn height_m(&self, share: f64) -> f64 {
        self.ends[0].lerp(self.ends[1], share).z - 4.0 * self.sag_m * share * (1.0 - share)
    }
}

/// The ground drops from an observer's level by this times the square of its distance.
pub fn drop_per_m2(sighting: &Sighting) -> f64 {
    if sighting.curvature { (1.0 - sighting.refraction) / (2.0 * EARTH_RADIUS_M) } else { 0.0 }
}

pub fn look(study: Study, sighting: &Sighting) -> Result<Outcome> {
    let (terrain, points) = (Terrain::new(study, study.bounds())?, &study.item.points);
    let eye_m = study.footing(&terrain, points[0], "the observer")? + sighting.observer_m;
    let mut section = stations(&terrain, points, terrain.net.cell_m() / STATIONS_PER_CELL, study.progress)?;
    // Ground that is held level beside a void would make a step, which hides what lies behind it.
    let mut sounder = terrain.sounder();
    for station in section.iter_mut().filter(|station| station.along_m > terrain.net.cell_m()) {
        station.height_m = if sounder.is_firm(station.at)? { station.height_m } else { f64::NAN };
    }
    let [_, between @ .., target] = &section[..] else { return Err(refusal("the two ends are at one place")) };
    let slope =
        |it: &Station, lift_m: f64| (it.height_m + lift_m - eye_m) / it.along_m - drop_per_m2(sighting) * it.along_m;

    let (mut horizon, mut is_blind, mut ground) = (f64::NEG_INFINITY, false, vec![Seen::Visible]);
    let judge = |slope: f64, horizon: f64, is_blind: bool| match slope < horizon {
        true => Seen::Hidden,
        false if is_blind || slope.is_nan() => Seen::Unknown,
        false => Seen::Visible,
    };
    for slope in between.iter().map(|station| slope(station, 0.0)) {
        ground.push(judge(slope, horizon, is_blind));
        (horizon, is_blind) = (horizon.max(slope), is_blind || slope.is_nan());
    }
    ground.push(judge(slope(target, 0.0), horizon, is_blind));

    let aim = slope(target, sighting.target_m);
    let verdict = judge(aim, horizon, is_blind);
    let stop = between.iter().find(|it| slope(it, 0.0) > aim || (verdict == Seen::Unknown && it.height_m.is_nan()));
    let sightline = Sightline {
        ends: [points[0].extend(eye_m), points[1].extend(target.height_m + sighting.target_m)],
        verdict,
        clear_share: stop.map_or(1.0, |stop| stop.along_m / target.along_m),
        ground,
        sag_m: drop_per_m2(sighting) * target.along_m * target.along_m / 4.0,
    };
    let mut outcome = Outcome::of(&terrain)
        .with("map_m", "Map distance", Quantity::Distance, target.along_m)
        .with("bearing", "Bearing", Quantity::Angle, study.site()?.bearing(points[0], points[1]))
        .with("angle", "Angle above level", Quantity::Angle, aim.atan().to_degrees());
    if verdict == Seen::Hidden {
        let needed_m = if is_blind { f64::NAN } else { sighting.target_m + (horizon - aim) * target.along_m };
        outcome = outcome
            .with("blocked_m", "Blocked after", Quantity::Distance, sightline.clear_share * target.along_m)
            .with("needed_m", "Target seen if", Quantity::Height, needed_m);
    }
    let outcome = outcome.noting(verdict == Seen::Unknown, "the line crosses a void or the edge of the DEM");
    Ok(Outcome { section, sightline: Some(sightline), ..outcome })
}

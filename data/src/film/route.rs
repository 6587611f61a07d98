//! A film's camera at any moment: on a smooth curve through the keyframes, lifted where the ground is in the way.
//!
//! The lift that each moment needs is spread to all within a second of it, and then smoothed over no more than
//! that. So the camera starts to rise before a ridge, and is never lower than it needs to be.

use glam::DVec3;

use super::curve::{Curve, smoothed};
use crate::scene::{Camera, ClockTime, Film, Scene, Sun, View};
use crate::site::Site;
use crate::{Error, Result};

/// How far each way in time a lift is spread.
const SPREAD_SECS: f64 = 1.0;
/// The lift is found for this many moments in that time.
const STEPS: usize = 20;
/// The ground is probed at each cell along the way, but about this often in all at most.
const MOST_PROBES: f64 = 200_000.0;
const LEAST_CLEARANCE_M: f64 = 1.0;
const STEP_SECS: f64 = SPREAD_SECS / STEPS as f64;

pub struct Route {
    pub duration_secs: f64,
    eye: Curve,
    /// The heading, the pitch and the logarithm of the field of view.
    aim: Curve,
    /// At each step.
    lifts_m: Vec<f64>,
    suns: Vec<(f64, Sun, [f64; 2])>,
}

#[derive(Clone, PartialEq)]
pub struct Pose {
    pub camera: Camera,
    pub fov: f64,
    pub sun: Option<Sun>,
}

impl Pose {
    pub fn take(self, scene: &mut Scene) {
        (scene.camera, scene.view.fov, scene.view.orthographic) = (Some(self.camera), self.fov, false);
        self.sun.into_iter().for_each(|sun| scene.sun = sun);
    }
}

impl Route {
    /// This reads the ground from the files.
    pub fn new(film: &Film, site: &Site) -> Result<Self> {
        Self::over(film, site.frame.place, site.grid.cell_m, |at| site.probe(at.truncate()))
    }

    pub(super) fn over(
        film: &Film,
        place: Option<[f64; 2]>,
        cell_m: f64,
        ground: impl Fn(DVec3) -> Result<Option<f64>>,
    ) -> Result<Self> {
        let [first, _, ..] = &film.keyframes[..] else {
            return Err(Error::Analysis("a film needs two keyframes".into()));
        };
        let (mut heading, mut eyes, mut aims, mut clearances, mut suns) =
            (first.camera.heading, vec![], vec![], vec![], vec![]);
        for keyframe in &film.keyframes {
            let (secs, camera) = (keyframe.secs, keyframe.camera);
            heading += shortest_turn(heading, camera.heading);
            eyes.push((secs, camera.eye));
            aims.push((secs, DVec3::new(heading, camera.pitch, keyframe.fov.ln())));
            let own_m = ground(camera.eye)?.map_or(f64::INFINITY, |height| camera.eye.z - height);
            clearances.push((secs, DVec3::Z * own_m.min(film.clearance_m)));
            if let Some(sun) = keyframe.sun.as_ref().filter(|_| film.moves_sun) {
                suns.push((secs, sun.clone(), sun.angles(place)?));
            }
        }
        let (eye, clearance, duration_secs) =
            (Curve::new(eyes, film.eases), Curve::new(clearances, true), film.duration_secs());
        let count = (duration_secs / STEP_SECS) as usize + 2;
        let need_m = |step: usize| {
            let at = |share: f64| (step as f64 - 0.5 + share) * STEP_SECS;
            let cells = eye.at(at(0.0)).distance(eye.at(at(1.0))) / cell_m;
            let probes = (2.0 * cells).min(MOST_PROBES / count as f64).ceil().max(1.0);
            (0..probes as usize).map(|probe| at((probe as f64 + 0.5) / probes)).try_fold(0.0, |most: f64, secs| {
                let least_m = clearance.at(secs).z.max(LEAST_CLEARANCE_M);
                Ok(ground(eye.at(secs))?.map_or(most, |height| most.max(height + least_m - eye.at(secs).z)))
            })
        };
        let needs_m = (0..count).map(need_m).collect::<Result<Vec<_>>>()?;
        let near = |step: usize| &needs_m[step.saturating_sub(STEPS + 1)..count.min(step + STEPS + 2)];
        let spread: Vec<_> = (0..count).map(|step| near(step).iter().copied().fold(0.0, f64::max)).collect();
        let lifts_m = smoothed(&smoothed(&spread, STEPS / 2), STEPS / 2);
        Ok(Self { duration_secs, eye, aim: Curve::new(aims, film.eases), lifts_m, suns })
    }

    pub fn pose(&self, secs: f64) -> Pose {
        let secs = secs.clamp(0.0, self.duration_secs);
        let (step, aim) = (secs / STEP_SECS, self.aim.at(secs));
        let [before, after] = [0, 1].map(|next| self.lifts_m[step as usize + next]);
        let eye = self.eye.at(secs) + DVec3::Z * (before + (after - before) * step.fract());
        let camera = Camera { eye, heading: aim.x.rem_euclid(360.0), pitch: aim.y.clamp(-90.0, 90.0) };
        let fov = aim.z.exp().clamp(*View::FOV.start(), *View::FOV.end());
        Pose { camera, fov, sun: self.sun(secs) }
    }

    /// Between two times of day the clock runs on, and otherwise the angles change steadily.
    fn sun(&self, secs: f64) -> Option<Sun> {
        let next = self.suns.partition_point(|it| it.0 <= secs);
        let (start_secs, from, [azimuth, elevation]) = self.suns.get(next.saturating_sub(1))?;
        let Some((end_secs, to, angles)) = self.suns.get(next).filter(|_| next > 0) else { return Some(from.clone()) };
        let share = (secs - start_secs) / (end_secs - start_secs);
        Some(match (from.time, to.time) {
            (Some(ClockTime(start)), Some(ClockTime(end))) if from.zone == to.zone => Sun {
                time: Some(ClockTime(start.saturating_add(start.duration_until(end).mul_f64(share)))),
                ..from.clone()
            },
            _ => Sun {
                azimuth: (azimuth + shortest_turn(*azimuth, angles[0]) * share).rem_euclid(360.0),
                elevation: elevation + (angles[1] - elevation) * share,
                ..Sun::default()
            },
        })
    }
}

fn shortest_turn(from: f64, to: f64) -> f64 {
    (to - from + 180.0).rem_euclid(360.0) - 180.0
}

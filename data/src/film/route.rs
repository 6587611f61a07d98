//! Evaluates a film's camera at any time. The camera follows a spline through the keyframes, and is lifted where it
//! would come too close to the terrain.
//!
//! The required lift is computed at fixed time steps. A sliding maximum spreads it one second each way, and a moving
//! average then smooths it over no more than that. The camera therefore starts to rise before a ridge, and the
//! smoothing never reduces the lift below what is required.

use glam::DVec3;

use super::spline::{HermiteSpline, moving_average};
use crate::scene::{Camera, ClockTime, Film, Keyframe, Scene, Sun, View};
use crate::site::Site;
use crate::{Error, Result};

/// A required lift is spread this far backwards and forwards in time.
const LIFT_SPREAD_SECS: f64 = 1.0;
/// The number of time steps in [`LIFT_SPREAD_SECS`].
const STEPS_PER_SPREAD: usize = 20;
/// The approximate limit on terrain samples for a whole film. Below the limit, every cell on the route is sampled.
const MAX_TERRAIN_SAMPLES: f64 = 200_000.0;
const MIN_CLEARANCE_M: f64 = 1.0;
const STEP_SECS: f64 = LIFT_SPREAD_SECS / STEPS_PER_SPREAD as f64;

/// A film's continuous camera path, with its field of view and sun.
pub struct Route {
    pub duration_secs: f64,
    eye: HermiteSpline,
    /// The heading, the pitch and the logarithm of the field of view.
    aim: HermiteSpline,
    /// The height that is added to the eye at each time step.
    lifts_m: Vec<f64>,
    /// For each keyframe that sets the sun: its time, its sun, and that sun's azimuth and elevation.
    suns: Vec<(f64, Sun, [f64; 2])>,
}

/// The state of a film at one time.
#[derive(Clone, PartialEq)]
pub struct Pose {
    pub camera: Camera,
    /// The vertical field of view in degrees.
    pub fov: f64,
    /// `None` if the film does not move the sun.
    pub sun: Option<Sun>,
}

impl Pose {
    /// Sets the scene's camera, field of view and sun from this pose, and selects the perspective projection.
    pub fn apply_to(self, scene: &mut Scene) {
        scene.camera = Some(self.camera);
        scene.view.fov = self.fov;
        scene.view.orthographic = false;
        if let Some(sun) = self.sun {
            scene.sun = sun;
        }
    }
}

impl Route {
    /// Builds the route. This reads terrain heights from the source files, so it can be slow.
    pub fn new(film: &Film, site: &Site) -> Result<Self> {
        Self::with_terrain(film, site.frame.place, site.grid.cell_m, |point| site.probe(point.truncate()))
    }

    pub(super) fn with_terrain(
        film: &Film,
        lon_lat: Option<[f64; 2]>,
        cell_m: f64,
        terrain_height: impl Fn(DVec3) -> Result<Option<f64>>,
    ) -> Result<Self> {
        let [first, _, ..] = &film.keyframes[..] else {
            return Err(Error::Analysis("a film needs two keyframes".into()));
        };
        // The heading is not wrapped to 0..360, so that the spline always turns the shorter way.
        let mut heading = first.camera.heading;
        let mut eyes = Vec::new();
        let mut aims = Vec::new();
        let mut clearances = Vec::new();
        let mut suns = Vec::new();
        for keyframe in &film.keyframes {
            let Keyframe { secs, camera, .. } = *keyframe;
            heading += shortest_turn(heading, camera.heading);
            eyes.push((secs, camera.eye));
            aims.push((secs, DVec3::new(heading, camera.pitch, keyframe.fov.ln())));
            // A keyframe that is closer to the terrain than the film's clearance lowers the clearance near it.
            let above_terrain_m = terrain_height(camera.eye)?.map_or(f64::INFINITY, |height| camera.eye.z - height);
            clearances.push((secs, DVec3::Z * above_terrain_m.min(film.clearance_m)));
            if let Some(sun) = keyframe.sun.as_ref().filter(|_| film.moves_sun) {
                suns.push((secs, sun.clone(), sun.angles(lon_lat)?));
            }
        }
        let eye = HermiteSpline::new(eyes, film.eases);
        let clearance = HermiteSpline::new(clearances, true);
        let duration_secs = film.duration_secs();
        let step_count = (duration_secs / STEP_SECS) as usize + 2;
        let required_lift_m = |step: usize| {
            let secs_at = |fraction: f64| (step as f64 - 0.5 + fraction) * STEP_SECS;
            let cells_crossed = eye.at(secs_at(0.0)).distance(eye.at(secs_at(1.0))) / cell_m;
            let sample_count = (2.0 * cells_crossed).min(MAX_TERRAIN_SAMPLES / step_count as f64).ceil().max(1.0);
            let mut sample_times =
                (0..sample_count as usize).map(|sample| secs_at((sample as f64 + 0.5) / sample_count));
            sample_times.try_fold(0.0, |lift_m: f64, secs| {
                let clearance_m = clearance.at(secs).z.max(MIN_CLEARANCE_M);
                let position = eye.at(secs);
                Ok(terrain_height(position)?.map_or(lift_m, |height| lift_m.max(height + clearance_m - position.z)))
            })
        };
        let required_m = (0..step_count).map(required_lift_m).collect::<Result<Vec<_>>>()?;
        let window = |step: usize| {
            &required_m[step.saturating_sub(STEPS_PER_SPREAD + 1)..step_count.min(step + STEPS_PER_SPREAD + 2)]
        };
        let spread_m: Vec<_> = (0..step_count).map(|step| window(step).iter().copied().fold(0.0, f64::max)).collect();
        let lifts_m = moving_average(&moving_average(&spread_m, STEPS_PER_SPREAD / 2), STEPS_PER_SPREAD / 2);
        Ok(Self { duration_secs, eye, aim: HermiteSpline::new(aims, film.eases), lifts_m, suns })
    }

    /// The pose at `secs`, which is clamped to the film's duration.
    pub fn pose(&self, secs: f64) -> Pose {
        let secs = secs.clamp(0.0, self.duration_secs);
        let step = secs / STEP_SECS;
        let [heading, pitch, log_fov] = self.aim.at(secs).to_array();
        let lift_before_m = self.lifts_m[step as usize];
        let lift_after_m = self.lifts_m[step as usize + 1];
        let eye = self.eye.at(secs) + DVec3::Z * (lift_before_m + (lift_after_m - lift_before_m) * step.fract());
        let camera = Camera { eye, heading: heading.rem_euclid(360.0), pitch: pitch.clamp(-90.0, 90.0) };
        let fov = log_fov.exp().clamp(*View::FOV.start(), *View::FOV.end());
        Pose { camera, fov, sun: self.sun(secs) }
    }

    /// Interpolates the clock time if both keyframes have one in the same time zone, and otherwise the sun's angles.
    fn sun(&self, secs: f64) -> Option<Sun> {
        let next = self.suns.partition_point(|&(keyframe_secs, ..)| keyframe_secs <= secs);
        let (start_secs, from, [azimuth, elevation]) = self.suns.get(next.saturating_sub(1))?;
        let Some((end_secs, to, [end_azimuth, end_elevation])) = self.suns.get(next).filter(|_| next > 0) else {
            return Some(from.clone());
        };
        let fraction = (secs - start_secs) / (end_secs - start_secs);
        Some(match (from.time, to.time) {
            (Some(ClockTime(start)), Some(ClockTime(end))) if from.zone == to.zone => Sun {
                time: Some(ClockTime(start.saturating_add(start.duration_until(end).mul_f64(fraction)))),
                ..from.clone()
            },
            _ => Sun {
                azimuth: (azimuth + shortest_turn(*azimuth, *end_azimuth) * fraction).rem_euclid(360.0),
                elevation: elevation + (end_elevation - elevation) * fraction,
                ..Sun::default()
            },
        })
    }
}

/// The signed angle from one heading to another, from -180° to 180°.
fn shortest_turn(from: f64, to: f64) -> f64 {
    (to - from + 180.0).rem_euclid(360.0) - 180.0
}

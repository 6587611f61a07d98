//! An animated flight between two cameras. The path arcs upward, so that both places are visible on the way. An
//! orthographic view zooms out instead.

use escarp_scene::CameraPose;
use glam::DVec3;

use super::CameraState;

/// The height of the arc, as a fraction of the horizontal distance.
const ARC_HEIGHT_FRACTION: f64 = 0.2;

/// A smooth movement from one camera to another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flight {
    /// The camera at the start.
    pub from: CameraState,
    /// The camera at the end.
    pub to: CameraState,
}

impl Flight {
    /// A flight between two cameras that have the same projection.
    pub fn new(from: CameraState, to: CameraState) -> Self {
        Self { from, to }
    }

    /// The duration grows with the logarithm of the distance, up to two seconds.
    pub fn duration_secs(&self) -> f64 {
        let zoom_m = self.orthographic_heights_m().map_or(0.0, |(from_m, to_m)| to_m - from_m);
        (0.4 + 0.13 * self.from.pose.eye.distance(self.to.pose.eye).hypot(zoom_m).ln_1p()).min(2.0)
    }

    /// The camera `secs` after the start. The flight starts and ends at rest, and turns and rolls the shorter way.
    pub fn camera_at(&self, secs: f64) -> CameraState {
        let fraction = secs / self.duration_secs();
        if fraction >= 1.0 {
            return self.to;
        }
        let from = self.from.pose;
        let to = self.to.pose;
        // Perlin's smootherstep.
        let eased = fraction.powi(3) * (10.0 + fraction * (6.0 * fraction - 15.0));
        let travel = to.eye - from.eye;
        let lift = |climb_m: f64| {
            let arc_height = (ARC_HEIGHT_FRACTION * travel.truncate().length() - climb_m.abs() / 2.0).max(0.0);
            arc_height * 4.0 * eased * (1.0 - eased)
        };
        let heights_m = self.orthographic_heights_m();
        let height_m = heights_m.map(|(from_m, to_m)| from_m + (to_m - from_m) * eased + lift(to_m - from_m));
        let eye_lift = if heights_m.is_some() { 0.0 } else { lift(travel.z) };
        let pose = CameraPose {
            eye: from.eye + travel * eased + DVec3::Z * eye_lift,
            heading: (from.heading + shorter_turn(from.heading, to.heading) * eased).rem_euclid(360.0),
            pitch: from.pitch + (to.pitch - from.pitch) * eased,
            roll: shorter_turn(0.0, from.roll + shorter_turn(from.roll, to.roll) * eased),
        };
        CameraState { pose, orthographic_height_m: height_m }
    }

    /// The heights of the image at the start and at the end, if both are orthographic.
    fn orthographic_heights_m(&self) -> Option<(f64, f64)> {
        self.from.orthographic_height_m.zip(self.to.orthographic_height_m)
    }
}

/// The turn from one angle to another, from -180 to 180 degrees.
fn shorter_turn(from: f64, to: f64) -> f64 {
    (to - from + 180.0).rem_euclid(360.0) - 180.0
}

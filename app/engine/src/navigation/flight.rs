//! An animated flight between two cameras. The path arcs upward, so that both places are visible on the way.

use escarp_data::scene::Camera;
use glam::DVec3;

/// The height of the arc, as a fraction of the horizontal distance.
const ARC_HEIGHT_FRACTION: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Flight {
    pub from: Camera,
    pub to: Camera,
}

impl Flight {
    /// The duration grows with the logarithm of the distance, up to two seconds.
    pub fn duration_secs(&self) -> f64 {
        (0.4 + 0.13 * self.from.eye.distance(self.to.eye).ln_1p()).min(2.0)
    }

    /// The camera `secs` after the start. The flight starts and ends at rest, and the heading turns the shorter way.
    pub fn camera_at(&self, secs: f64) -> Camera {
        let Self { from, to } = *self;
        let time = secs / self.duration_secs();
        if time >= 1.0 {
            return to;
        }
        // Perlin's smootherstep.
        let eased = time.powi(3) * (10.0 + time * (6.0 * time - 15.0));
        let travel = to.eye - from.eye;
        let turn = (to.heading - from.heading + 180.0).rem_euclid(360.0) - 180.0;
        let arc_height = (ARC_HEIGHT_FRACTION * travel.truncate().length() - travel.z.abs() / 2.0).max(0.0);
        let lift = arc_height * 4.0 * eased * (1.0 - eased);
        Camera {
            eye: from.eye + travel * eased + DVec3::Z * lift,
            heading: (from.heading + turn * eased).rem_euclid(360.0),
            pitch: from.pitch + (to.pitch - from.pitch) * eased,
        }
    }
}

//! An eased flight from one camera to another. It rises on the way, so that both places can be seen.

use escarp_data::scene::Camera;
use glam::DVec3;

/// The top of the arc, as a share of the distance.
const ARC: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Flight {
    pub from: Camera,
    pub to: Camera,
}

impl Flight {
    pub fn duration_secs(&self) -> f64 {
        (0.4 + 0.13 * self.from.eye.distance(self.to.eye).ln_1p()).min(2.0)
    }

    /// It starts and ends at rest, and turns the shorter way.
    pub fn after(&self, secs: f64) -> Camera {
        let Self { from, to } = *self;
        let time = secs / self.duration_secs();
        if time >= 1.0 {
            return to;
        }
        let share = time.powi(3) * (10.0 + time * (6.0 * time - 15.0));
        let (travel, turn) = (to.eye - from.eye, (to.heading - from.heading + 180.0).rem_euclid(360.0) - 180.0);
        let lift = (ARC * travel.truncate().length() - travel.z.abs() / 2.0).max(0.0) * 4.0 * share * (1.0 - share);
        Camera {
            eye: from.eye + travel * share + DVec3::Z * lift,
            heading: (from.heading + turn * share).rem_euclid(360.0),
            pitch: from.pitch + (to.pitch - from.pitch) * share,
        }
    }
}

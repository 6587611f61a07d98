//! Flying and walking.

use escarp_data::scene::Camera;
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3};

use super::{Heights, STEEPEST_PITCH, above_ground};

pub const EYE_HEIGHT_M: f64 = 1.7;
const EYE_TO_HIP_M: f64 = 0.8;
/// How near the walker comes to a wall ahead.
const ELBOW_ROOM_M: f64 = 0.4;
const WALKING_M_PER_S: f64 = 1.5;
/// Flight covers this many times its height above the ground in a second.
const HEIGHTS_PER_S: f64 = 1.0;
const SLOWEST_FLIGHT_M_PER_S: f64 = 8.0;
const HURRY: f64 = 4.0;

/// What the keys ask for during one frame.
#[derive(Clone, Copy)]
pub struct Stride {
    /// Right, forward and up.
    pub direction: DVec3,
    pub hurries: bool,
    pub duration_secs: f64,
}

impl Stride {
    fn travel(self, right: DVec3, forward: DVec3, up: DVec3, speed: f64) -> DVec3 {
        let direction = right * self.direction.x + forward * self.direction.y + up * self.direction.z;
        direction.normalize_or_zero() * speed * self.duration_secs * if self.hurries { HURRY } else { 1.0 }
    }
}

/// Turns the head by as much as the cursor has moved across the picture.
pub fn look(viewpoint: Viewpoint, moved_px: DVec2) -> Viewpoint {
    let (Camera { eye, heading, pitch }, by) = (viewpoint.camera, moved_px * (1.5 / viewpoint.focal_px).to_degrees());
    let pitch = (pitch - by.y).clamp(-STEEPEST_PITCH, STEEPEST_PITCH);
    viewpoint.with_camera(Camera { eye, heading: (heading + by.x).rem_euclid(360.0), pitch })
}

/// `clearance_m` is how far the eye is from the ground, as it is drawn.
pub fn fly(viewpoint: Viewpoint, stride: Stride, clearance_m: f64, ground: &impl Heights) -> Viewpoint {
    let camera = viewpoint.camera;
    let speed = (clearance_m * HEIGHTS_PER_S).max(SLOWEST_FLIGHT_M_PER_S);
    let travel = stride.travel(camera.right(), camera.forward(), DVec3::Z, speed);
    let eye = camera.eye + travel.with_z(travel.z / viewpoint.exaggeration);
    above_ground(viewpoint.with_camera(Camera { eye, ..camera }), ground)
}

/// The walker stops at a void and at the edge of the data, and slides along a wall. `is_walled` says whether
/// one stands between an eye and a relative point.
pub fn walk(
    viewpoint: Viewpoint,
    stride: Stride,
    ground: &impl Heights,
    is_walled: impl Fn(&Viewpoint, DVec3) -> bool,
) -> Viewpoint {
    let camera = viewpoint.camera;
    let travel = stride.travel(camera.right(), DVec3::Z.cross(camera.right()), DVec3::ZERO, WALKING_M_PER_S).truncate();
    let hips =
        viewpoint.with_camera(Camera { eye: camera.eye - DVec3::Z * EYE_TO_HIP_M / viewpoint.exaggeration, ..camera });
    let is_free = |step: &DVec2| {
        let reach = (step + step.normalize_or_zero() * ELBOW_ROOM_M).extend(0.0);
        *step == DVec2::ZERO || ![&viewpoint, &hips].into_iter().any(|from| is_walled(from, reach))
    };
    let turned = |degrees: f64| DVec2::from_angle(degrees.to_radians()).rotate(travel) * degrees.to_radians().cos();
    let step = [0.0, 25.0, -25.0, 50.0, -50.0].into_iter().map(turned).find(is_free).unwrap_or_default();
    let places = [camera.eye.truncate() + step, camera.eye.truncate()];
    let feet = places.into_iter().find_map(|place| Some(place.extend(ground(place)?)));
    feet.map_or(viewpoint, |feet| viewpoint.with_camera(Camera { eye: eye_over(feet, &viewpoint), ..camera }))
}

/// Stands on a point of the ground, facing the same way, and looking up if a hillside is in the way.
pub fn stand(viewpoint: Viewpoint, feet: DVec3, ground: &impl Heights) -> Viewpoint {
    const AHEAD_M: f64 = 60.0;
    let ahead = feet + DVec3::Z.cross(viewpoint.camera.right()) * AHEAD_M;
    let rise = ground(ahead.truncate()).map_or(0.0, |height| (height - feet.z) * viewpoint.exaggeration);
    let pitch = (rise / AHEAD_M).atan().to_degrees().max(-5.0);
    viewpoint.with_camera(Camera { eye: eye_over(feet, &viewpoint), pitch, ..viewpoint.camera })
}

/// Exaggeration raises the hills, and not the walker.
fn eye_over(feet: DVec3, viewpoint: &Viewpoint) -> DVec3 {
    feet + DVec3::Z * EYE_HEIGHT_M / viewpoint.exaggeration
}

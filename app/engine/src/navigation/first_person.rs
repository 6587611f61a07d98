//! First-person navigation: looking around, flying and walking.

use escarp_core::{RelativePos, ScenePos};
use escarp_plan::Viewpoint;
use escarp_scene::Camera;
use glam::{DVec2, DVec3};

use super::{HeightQuery, MAX_PITCH, keep_above_terrain};

/// The height of a walker's eye above the terrain.
pub const EYE_HEIGHT_M: f64 = 1.7;
/// Collisions are tested at eye height and again this far below it, so that low walls stop the walker too.
const EYE_TO_HIP_M: f64 = 0.8;
/// The closest that the walker comes to a wall ahead.
const WALL_CLEARANCE_M: f64 = 0.4;
const WALKING_M_PER_S: f64 = 1.5;
/// The flying speed, in metres per second, for each metre of height above the terrain.
const FLIGHT_SPEED_PER_HEIGHT: f64 = 1.0;
const MIN_FLIGHT_M_PER_S: f64 = 8.0;
/// The factor on the speed while [`MoveInput::is_fast`] is set.
const FAST_FACTOR: f64 = 4.0;

/// The movement that the keys request during one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MoveInput {
    /// The components to the right, forward and up. The length of the vector is ignored.
    pub direction: DVec3,
    /// Whether to move several times as fast.
    pub is_fast: bool,
    /// The duration of the frame.
    pub duration_secs: f64,
}

impl MoveInput {
    /// The distance moved, as a vector, given the three axes of movement and a speed in metres per second.
    fn displacement(self, right: DVec3, forward: DVec3, up: DVec3, speed: f64) -> DVec3 {
        let direction = right * self.direction.x + forward * self.direction.y + up * self.direction.z;
        direction.normalize_or_zero() * speed * self.duration_secs * if self.is_fast { FAST_FACTOR } else { 1.0 }
    }
}

/// Turns the camera in proportion to the distance that the cursor has moved.
pub fn look(viewpoint: Viewpoint, moved_px: DVec2) -> Viewpoint {
    let Camera { eye, heading, pitch } = viewpoint.camera;
    let up = viewpoint.up_in_image();
    let unrolled_px = DVec2::new(moved_px.dot(up.perp()), -moved_px.dot(up));
    let turn_degrees = unrolled_px * (1.5 / viewpoint.focal_px).to_degrees();
    let pitch = (pitch - turn_degrees.y).clamp(-MAX_PITCH, MAX_PITCH);
    viewpoint.with_camera(Camera { eye, heading: (heading + turn_degrees.x).rem_euclid(360.0), pitch })
}

/// Flies for one frame. The speed is proportional to `clearance_m`, the eye's distance from the exaggerated terrain.
pub fn fly(viewpoint: Viewpoint, input: MoveInput, clearance_m: f64, terrain_height: &impl HeightQuery) -> Viewpoint {
    let camera = viewpoint.camera;
    let speed = (clearance_m * FLIGHT_SPEED_PER_HEIGHT).max(MIN_FLIGHT_M_PER_S);
    let travel = input.displacement(camera.right(), camera.forward(), DVec3::Z, speed);
    let eye = camera.eye + travel.with_z(travel.z / viewpoint.exaggeration);
    keep_above_terrain(viewpoint.with_camera(Camera { eye, ..camera }), terrain_height)
}

/// Walks for one frame. The walker stops at a void and at the edge of the data, and slides along walls. `is_blocked`
/// tells whether an obstacle is between a viewpoint's eye and a point.
pub fn walk(
    viewpoint: Viewpoint,
    input: MoveInput,
    terrain_height: &impl HeightQuery,
    is_blocked: impl Fn(&Viewpoint, RelativePos) -> bool,
) -> Viewpoint {
    let camera = viewpoint.camera;
    let travel =
        input.displacement(camera.right(), DVec3::Z.cross(camera.right()), DVec3::ZERO, WALKING_M_PER_S).truncate();
    let hips =
        viewpoint.with_camera(Camera { eye: camera.eye - DVec3::Z * EYE_TO_HIP_M / viewpoint.exaggeration, ..camera });
    let is_clear = |step: &DVec2| {
        let probe = (step + step.normalize_or_zero() * WALL_CLEARANCE_M).extend(0.0);
        *step == DVec2::ZERO || ![&viewpoint, &hips].into_iter().any(|from| is_blocked(from, RelativePos(probe)))
    };
    // To slide along a wall, the movement is projected onto directions farther and farther to each side.
    let deflected = |degrees: f64| DVec2::from_angle(degrees.to_radians()).rotate(travel) * degrees.to_radians().cos();
    let step = [0.0, 25.0, -25.0, 50.0, -50.0].into_iter().map(deflected).find(is_clear).unwrap_or_default();
    let positions = [camera.eye.truncate() + step, camera.eye.truncate()];
    let feet = positions.into_iter().find_map(|position| Some(position.extend(terrain_height(ScenePos(position))?)));
    feet.map_or(viewpoint, |feet| viewpoint.with_camera(Camera { eye: eye_over(feet, &viewpoint), ..camera }))
}

/// Puts the walker on the terrain point `feet`, with the same heading. The pitch follows the slope ahead, so that the
/// walker looks up a hillside and not into it.
pub fn stand(viewpoint: Viewpoint, ScenePos(feet): ScenePos, terrain_height: &impl HeightQuery) -> Viewpoint {
    const AHEAD_M: f64 = 60.0;
    let ahead = feet + DVec3::Z.cross(viewpoint.camera.right()) * AHEAD_M;
    let rise = terrain_height(ScenePos(ahead).xy()).map_or(0.0, |height| (height - feet.z) * viewpoint.exaggeration);
    let pitch = (rise / AHEAD_M).atan().to_degrees().max(-5.0);
    viewpoint.with_camera(Camera { eye: eye_over(feet, &viewpoint), pitch, ..viewpoint.camera })
}

/// The eye position of a walker at `feet`. Exaggeration is divided out, so that the walker's height is not scaled.
fn eye_over(feet: DVec3, viewpoint: &Viewpoint) -> DVec3 {
    feet + DVec3::Z * EYE_HEIGHT_M / viewpoint.exaggeration
}

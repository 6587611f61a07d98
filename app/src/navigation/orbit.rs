//! Moving by the ground: drag it, turn about it, zoom toward it.

use escarp_data::scene::Camera;
use escarp_render::Viewpoint;
use glam::{DQuat, DVec2, DVec3};

use super::STEEPEST_PITCH;

/// Below this angle under the level, a pixel spans so much ground that holding it would fling the view.
const SHALLOWEST: f64 = 7.0_f64.to_radians();
const NEAREST_M: f64 = 2.0;

/// A point of the ground, held by the cursor.
#[derive(Clone, Copy)]
pub struct Grab {
    start: Viewpoint,
    pixel: DVec2,
    point: DVec3,
    /// How far below the eye the plane lies in which the ground slides.
    depth_m: f64,
}

impl Grab {
    pub fn new(start: Viewpoint, pixel: DVec2, point: DVec3) -> Self {
        let relative = start.relative(point);
        // A hillside level with the eye, or above it, is dragged as if it lay a little below.
        Self { start, pixel, point, depth_m: (-relative.z).max(relative.length() * SHALLOWEST.sin() / 4.0) }
    }

    pub fn dragged_to(&self, pixel: DVec2) -> Viewpoint {
        let slide = self.reach(pixel) - self.reach(self.pixel);
        self.start.holding(self.point, self.start.relative(self.point) + slide.extend(0.0))
    }

    /// Where a pixel's ray meets the plane. Toward the horizon the distance grows no faster than it
    /// does at [`SHALLOWEST`], and above the horizon it stops.
    fn reach(&self, pixel: DVec2) -> DVec2 {
        let ray = self.start.ray(pixel);
        let dip = (-ray.z).atan2(ray.truncate().length()).max(-SHALLOWEST);
        let held = dip.max(SHALLOWEST);
        let distance = 1.0 / held.tan() + (held - dip) / SHALLOWEST.sin().powi(2);
        ray.truncate().normalize_or_zero() * distance * self.depth_m
    }
}

/// Swings the camera about a point, which keeps its place in the picture.
pub fn rotate(viewpoint: Viewpoint, pivot: DVec3, heading_by: f64, pitch_by: f64) -> Viewpoint {
    let old = viewpoint.camera;
    let pitch = (old.pitch + pitch_by).clamp(old.pitch.min(-STEEPEST_PITCH), old.pitch.max(30.0));
    let tilt = DQuat::from_axis_angle(old.right(), (pitch - old.pitch).to_radians());
    let turn = DQuat::from_rotation_z(-heading_by.to_radians());
    let turned = viewpoint.with_camera(Camera { heading: (old.heading + heading_by).rem_euclid(360.0), pitch, ..old });
    turned.holding(pivot, turn * tilt * viewpoint.relative(pivot))
}

/// Multiplies the distance to a point, which keeps its place in the picture.
pub fn zoom(viewpoint: Viewpoint, pivot: DVec3, factor: f64, farthest_m: f64) -> Viewpoint {
    let relative = viewpoint.relative(pivot);
    let distance = relative.length();
    let wanted = (distance * factor).clamp(NEAREST_M.min(distance), farthest_m.max(distance));
    viewpoint.holding(pivot, relative.normalize_or_zero() * wanted)
}

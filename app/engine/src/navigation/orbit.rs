//! Orbit navigation: pan by dragging a terrain point, rotate around it, and zoom toward it.

use escarp_data::scene::Camera;
use escarp_render::Viewpoint;
use glam::{DQuat, DVec2, DVec3};

use super::MAX_PITCH;

/// The minimum angle below the horizontal at which a dragged point follows the cursor exactly. At a smaller angle,
/// one pixel spans so much terrain that the camera would jump.
const MIN_DRAG_ANGLE: f64 = 7.0_f64.to_radians();
/// Zooming in stops at this distance from the pivot.
const MIN_ZOOM_DISTANCE_M: f64 = 2.0;

/// A pan in progress, which keeps a terrain point under the cursor.
#[derive(Clone, Copy)]
pub struct Grab {
    /// The viewpoint when the drag began.
    start: Viewpoint,
    /// The cursor position when the drag began.
    pixel: DVec2,
    /// The dragged point, in scene coordinates.
    point: DVec3,
    /// The depth below the eye of the horizontal plane in which the point is dragged.
    depth_m: f64,
}

impl Grab {
    pub fn new(start: Viewpoint, pixel: DVec2, point: DVec3) -> Self {
        let relative = start.to_relative(point);
        // A point that is level with the eye, or above it, is dragged as if it were slightly below the eye.
        Self { start, pixel, point, depth_m: (-relative.z).max(relative.length() * MIN_DRAG_ANGLE.sin() / 4.0) }
    }

    /// The viewpoint for the cursor's current position.
    pub fn dragged_to(&self, pixel: DVec2) -> Viewpoint {
        let slide = self.plane_offset(pixel) - self.plane_offset(self.pixel);
        self.start.with_point_at(self.point, self.start.to_relative(self.point) + slide.extend(0.0))
    }

    /// The horizontal offset from the eye at which a pixel's ray hits the drag plane. Below [`MIN_DRAG_ANGLE`] the
    /// distance is extrapolated linearly in the angle, and it stops growing at that same angle above the horizon.
    fn plane_offset(&self, pixel: DVec2) -> DVec2 {
        let ray = self.start.ray(pixel);
        let depression = (-ray.z).atan2(ray.truncate().length()).max(-MIN_DRAG_ANGLE);
        let clamped = depression.max(MIN_DRAG_ANGLE);
        let distance = 1.0 / clamped.tan() + (clamped - depression) / MIN_DRAG_ANGLE.sin().powi(2);
        ray.truncate().normalize_or_zero() * distance * self.depth_m
    }
}

/// Orbits the camera around `pivot`, which stays at the same pixel. The two angles are in degrees.
pub fn rotate(viewpoint: Viewpoint, pivot: DVec3, heading_by: f64, pitch_by: f64) -> Viewpoint {
    let old = viewpoint.camera;
    let pitch = (old.pitch + pitch_by).clamp(old.pitch.min(-MAX_PITCH), old.pitch.max(30.0));
    let tilt = DQuat::from_axis_angle(old.right(), (pitch - old.pitch).to_radians());
    let turn = DQuat::from_rotation_z(-heading_by.to_radians());
    let turned = viewpoint.with_camera(Camera { heading: (old.heading + heading_by).rem_euclid(360.0), pitch, ..old });
    turned.with_point_at(pivot, turn * tilt * viewpoint.to_relative(pivot))
}

/// Multiplies the camera's distance from `pivot` by `factor`. The pivot stays at the same pixel.
pub fn zoom(viewpoint: Viewpoint, pivot: DVec3, factor: f64, farthest_m: f64) -> Viewpoint {
    let relative = viewpoint.to_relative(pivot);
    let distance = relative.length();
    let new_distance = (distance * factor).clamp(MIN_ZOOM_DISTANCE_M.min(distance), farthest_m.max(distance));
    viewpoint.with_point_at(pivot, relative.normalize_or_zero() * new_distance)
}

//! Orbit navigation: pan by dragging a terrain point, rotate around it, and zoom toward it.

use escarp_core::ScenePos;
use escarp_plan::Viewpoint;
use escarp_scene::Camera;
use glam::{DQuat, DVec2, DVec3};

use super::MAX_PITCH;

/// The minimum angle below the horizontal at which a dragged point follows the cursor exactly. At a smaller angle,
/// one pixel spans so much terrain that the camera would jump.
const MIN_DRAG_ANGLE: f64 = 7.0_f64.to_radians();
/// Zooming in stops at this distance from the pivot, or when an orthographic image is this high.
const MIN_ZOOM_DISTANCE_M: f64 = 2.0;
/// The highest pitch to which a perspective view orbits, in degrees. An orthographic view stops when it is level.
const MAX_ORBIT_PITCH: f64 = 30.0;

/// A pan in progress, which keeps a terrain point under the cursor.
#[derive(Clone, Copy, Debug)]
pub struct PanDrag {
    /// The viewpoint when the drag began.
    start: Viewpoint,
    /// The cursor position when the drag began.
    pixel: DVec2,
    /// The dragged point, in scene coordinates.
    point: DVec3,
    /// The depth below the eye of the horizontal plane in which the point is dragged.
    depth_m: f64,
}

impl PanDrag {
    /// Begins a drag of `point`, which `start` shows at `pixel`.
    pub fn new(start: Viewpoint, pixel: DVec2, ScenePos(point): ScenePos) -> Self {
        let relative = start.to_relative(point);
        // A point that is level with the eye, or above it, is dragged as if it were slightly below the eye.
        Self { start, pixel, point, depth_m: (-relative.z).max(relative.length() * MIN_DRAG_ANGLE.sin() / 4.0) }
    }

    /// The viewpoint for the cursor's current position.
    pub fn dragged_to(&self, pixel: DVec2) -> Viewpoint {
        let slide = if self.start.is_orthographic() {
            let across_image = self.start.pixel_ray(pixel).origin - self.start.pixel_ray(self.pixel).origin;
            slide_to_eye_level(&self.start, across_image)
        } else {
            (self.plane_offset(pixel) - self.plane_offset(self.pixel)).extend(0.0)
        };
        self.start.with_point_at(self.point, self.start.to_relative(self.point) + slide)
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
pub fn rotate(viewpoint: Viewpoint, ScenePos(pivot): ScenePos, heading_by: f64, pitch_by: f64) -> Viewpoint {
    let old = viewpoint.camera;
    let [min_pitch, max_pitch] = if viewpoint.is_orthographic() { [-90.0, 0.0] } else { [-MAX_PITCH, MAX_ORBIT_PITCH] };
    let pitch = (old.pitch + pitch_by).clamp(old.pitch.min(min_pitch), old.pitch.max(max_pitch));
    let tilt = DQuat::from_axis_angle(old.right(), (pitch - old.pitch).to_radians());
    let turn = DQuat::from_rotation_z(-heading_by.to_radians());
    let turned = viewpoint.with_camera(Camera { heading: (old.heading + heading_by).rem_euclid(360.0), pitch, ..old });
    let relative = turn * tilt * viewpoint.to_relative(pivot);
    turned.with_point_at(pivot, if turned.is_orthographic() { slide_to_eye_level(&turned, relative) } else { relative })
}

/// Multiplies the camera's distance from `pivot` by `factor`, up to `farthest_m`. The pivot stays at the same pixel.
///
/// In an orthographic view, that distance is [`Viewpoint::plan_m`], to which the image's height is proportional.
pub fn zoom(viewpoint: Viewpoint, ScenePos(pivot): ScenePos, factor: f64, farthest_m: f64) -> Viewpoint {
    let relative = viewpoint.to_relative(pivot);
    if let Some((plan_m, height_m)) = viewpoint.plan_m.zip(viewpoint.orthographic_height_m()) {
        let factor = factor.clamp((MIN_ZOOM_DISTANCE_M / height_m).min(1.0), (farthest_m / plan_m).max(1.0));
        let zoomed = viewpoint.with_orthographic_height(height_m * factor);
        return zoomed.with_point_at(pivot, slide_to_eye_level(&zoomed, relative * factor));
    }
    let distance = relative.length();
    let new_distance = (distance * factor).clamp(MIN_ZOOM_DISTANCE_M.min(distance), farthest_m.max(distance));
    viewpoint.with_point_at(pivot, relative.normalize_or_zero() * new_distance)
}

/// A point to pan, rotate or zoom about, for a pixel that shows no terrain. It is on the pixel's ray: `distance_m`
/// from the eye, or in an orthographic view, level with the eye.
pub fn pivot_in_sky(viewpoint: &Viewpoint, pixel: DVec2, distance_m: f64) -> ScenePos {
    let ray = viewpoint.pixel_ray(pixel);
    let relative = if viewpoint.is_orthographic() {
        slide_to_eye_level(viewpoint, ray.origin)
    } else {
        ray.direction.normalize() * distance_m
    };
    ScenePos(viewpoint.to_scene(relative))
}

/// Moves a point in relative coordinates along an orthographic view's axis, which keeps its pixel, until it is at the
/// eye's height. In a nearly level view that could be very far, so the point is moved to a view z of zero instead.
fn slide_to_eye_level(viewpoint: &Viewpoint, relative: DVec3) -> DVec3 {
    let forward = viewpoint.camera.forward();
    let is_nearly_level = forward.z.abs() < MIN_DRAG_ANGLE.sin();
    relative - forward * if is_nearly_level { relative.dot(forward) } else { relative.z / forward.z }
}

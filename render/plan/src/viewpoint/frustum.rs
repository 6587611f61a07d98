//! Bounding boxes in relative coordinates, and the frustum that culls them.

use escarp_core::Rect;
use glam::{DVec2, DVec3};

use super::{NEAR_M, Viewpoint};

impl Viewpoint {
    /// The bounding box, in relative coordinates, of a scene `area` between two unexaggerated heights.
    pub fn relative_aabb(&self, area: Rect, low: f32, high: f32) -> RelativeAabb {
        let eye = self.camera.eye;
        let min = area.min - eye.truncate();
        let max = area.max - eye.truncate();
        let nearest = DVec2::ZERO.max(min).min(max);
        let farthest = min.abs().max(max.abs());
        let relative_z = |height: f32, offset: DVec2| {
            (f64::from(height) - eye.z) * self.exaggeration - self.bend * offset.length_squared()
        };
        RelativeAabb { min: min.extend(relative_z(low, farthest)), max: max.extend(relative_z(high, nearest)) }
    }

    /// The distance at which a box's level of detail is chosen. One metre there spans `focal_px / distance` pixels.
    /// The distance is the same for every box in an orthographic view.
    pub(crate) fn lod_distance(&self, aabb: &RelativeAabb) -> f64 {
        self.plan_m.unwrap_or_else(|| aabb.distance())
    }

    /// The frustum of the drawn region, widened by `margin_px` on every side.
    pub fn frustum(&self, margin_px: f64) -> Frustum {
        let rays = self.piece.rect().grown(margin_px).corners().map(|corner| self.pixel_ray(corner));
        let planes = std::array::from_fn(|side| {
            let ray = rays[side];
            let inward_normal = ray.direction.cross(rays[(side + 1) % 4].at(1.0) - ray.origin);
            FrustumPlane { inward_normal, offset: inward_normal.dot(ray.origin) }
        });
        Frustum { planes }
    }
}

/// An axis-aligned bounding box in relative coordinates.
#[derive(Clone, Copy, Debug)]
pub struct RelativeAabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl RelativeAabb {
    /// The horizontal footprint of the box.
    pub fn area(&self) -> Rect {
        Rect { min: self.min.truncate(), max: self.max.truncate() }
    }

    /// The distance from the eye to the nearest point of the box, but at least [`NEAR_M`].
    pub fn distance(&self) -> f64 {
        DVec3::ZERO.max(self.min).min(self.max).length().max(NEAR_M)
    }

    /// The least and the greatest dot product of a point in the box with `direction`.
    pub(crate) fn extent_along(&self, direction: DVec3) -> [f64; 2] {
        let from_min = self.min * direction;
        let from_max = self.max * direction;
        [from_min.min(from_max).element_sum(), from_min.max(from_max).element_sum()]
    }
}

/// The four side planes of a view frustum, in relative coordinates.
pub struct Frustum {
    planes: [FrustumPlane; 4],
}

struct FrustumPlane {
    inward_normal: DVec3,
    /// The dot product of the normal with every point of the plane. Zero in a perspective view.
    offset: f64,
}

impl Frustum {
    /// A conservative test, which returns false only if the box is entirely outside one of the planes.
    pub fn intersects(&self, aabb: &RelativeAabb) -> bool {
        self.planes.iter().all(|plane| {
            let innermost_corner = DVec3::select(plane.inward_normal.cmpgt(DVec3::ZERO), aabb.max, aabb.min);
            innermost_corner.dot(plane.inward_normal) >= plane.offset
        })
    }
}

//! Converts between depths and distances along the view axis. Depth is reversed: greater is nearer, and the sky is 0.
//!
//! A perspective depth buffer holds [`NEAR_M`] divided by view z. An orthographic one is linear in view z, and is
//! converted to the perspective form when it is read back, so that callers see one form under every projection.
//! An orthographic view also draws what is nearer than `NEAR_M` or behind the eye. There, the converted depth is
//! greater than 1 and is linear in view z.

use super::{RelativeAabb, Viewpoint};

/// The distance to the near plane of a perspective view.
pub const NEAR_M: f64 = 0.05;
/// The far plane of an orthographic view is at least this far behind the terrain, to leave room for objects.
const MIN_FAR_MARGIN_M: f64 = 10_000.0;

/// The linear depth of an orthographic view: the distance in front of the far plane, divided by [`Self::SPAN_M`].
///
/// An f32 is most precise near zero, so the far plane is kept close behind the terrain. The near plane can then be
/// so distant that it clips nothing, at no cost in precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthRange {
    /// The view z of the far plane.
    pub far_m: f64,
}

impl DepthRange {
    /// The distance between the near and the far plane. It is a power of two, so that dividing by it is exact.
    pub const SPAN_M: f64 = (1_u64 << 34) as f64;

    /// Converts a value of the depth buffer to the form that [`Viewpoint::distance_m`] takes.
    pub fn to_readback(self, linear_depth: f32) -> f32 {
        if linear_depth == 0.0 {
            return 0.0;
        }
        let view_z = self.far_m - f64::from(linear_depth) * Self::SPAN_M;
        (if view_z >= NEAR_M { NEAR_M / view_z } else { 2.0 - view_z / NEAR_M }) as f32
    }
}

impl Viewpoint {
    /// Converts a depth that was read back to a distance along the view axis. The sky is infinitely far. In an
    /// orthographic view, what is behind the eye has a negative distance.
    pub fn distance_m(depth: f32) -> f64 {
        let depth = f64::from(depth.abs());
        if depth <= 1.0 { NEAR_M / depth } else { (2.0 - depth) * NEAR_M }
    }

    /// The depth range for terrain that fills `terrain`. It is the same for every region of the image. `None` in a
    /// perspective view.
    pub(crate) fn depth_range(&self, terrain: &RelativeAabb) -> Option<DepthRange> {
        let height_m = self.orthographic_height_m()?;
        let [near_m, far_m] = terrain.extent_along(self.forward());
        // Rays that descend can pass below the terrain long before they reach its far side.
        let corner_rays = self.uncropped().piece.rect().corners().map(|corner| self.pixel_ray(corner));
        let highest_origin = corner_rays.iter().fold(f64::MIN, |highest, ray| highest.max(ray.origin.z));
        let descent = -self.forward().z;
        let exit_m = if descent > 0.0 { (highest_origin - terrain.min.z) / descent } else { far_m };
        Some(DepthRange { far_m: exit_m.min(far_m).max(near_m) + MIN_FAR_MARGIN_M.max(height_m) })
    }
}

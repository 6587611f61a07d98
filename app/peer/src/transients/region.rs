//! The part of a scene that a receiver draws, and the test by which a sender culls moving objects against it.
//!
//! The test is conservative: it passes all that may be seen or may cast a shadow into the view.

use escarp_core::Rect;
use escarp_plan::Viewpoint;
use glam::{DVec2, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use super::fleets::{FleetHeader, ObjectBounds};
use super::ground::GroundHeights;
use super::is_moderate;

/// A fleet's least size is in style pixels. One of them is taken to be at most this many of the screen's.
const MAX_PIXEL_SCALE: f64 = 2.0;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ViewRegion {
    eye: DVec3,
    exaggeration: f64,
    /// See [`Viewpoint::bend`].
    bend: f64,
    /// The frustum's sides in relative coordinates: the inward unit normal, and its product with the side's points.
    planes: [DVec4; 4],
    focal_px: f64,
    /// See [`Viewpoint::plan_m`].
    plan_m: Option<f64>,
    /// The length of a shadow, for each metre of its object's height. Zero if the receiver draws no shadows.
    shadow_per_height: f64,
    ground: GroundHeights,
}

impl ViewRegion {
    /// `margin` widens the view on each side, by that fraction of its longer side.
    pub fn new(viewpoint: &Viewpoint, margin: f64, shadow_per_height: f64, ground: GroundHeights) -> Self {
        let drawn = viewpoint.piece.rect();
        let rays = drawn.grown(margin * drawn.size().max_element()).corners().map(|pixel| viewpoint.pixel_ray(pixel));
        let planes = std::array::from_fn(|side| {
            let ray = rays[side];
            let inward = ray.direction.cross(rays[(side + 1) % 4].at(1.0) - ray.origin).normalize();
            inward.extend(inward.dot(ray.origin))
        });
        let Viewpoint { camera, exaggeration, bend, focal_px, plan_m, .. } = *viewpoint;
        Self { eye: camera.eye, exaggeration, bend, planes, focal_px, plan_m, shadow_per_height, ground }
    }

    pub fn is_valid(&self) -> bool {
        let factors = [self.exaggeration, self.bend, self.focal_px, self.plan_m.unwrap_or(0.0), self.shadow_per_height];
        self.planes.iter().flat_map(DVec4::to_array).chain(self.eye.to_array()).chain(factors).all(is_moderate)
            && factors.iter().all(|&factor| factor >= 0.0)
            && self.ground.is_valid()
    }

    /// Whether any object of a fleet that is within `bounds` may show in the view.
    pub fn may_show(&self, fleet: &FleetHeader, bounds: &ObjectBounds) -> bool {
        let Some(radius_m) = fleet.radius_m else { return true };
        let [ground_low, ground_high] = self.ground.range_in(bounds.area);
        let [low, high] = match (fleet.has_absolute_heights, bounds.heights) {
            (true, heights) => heights,
            (false, [low, high]) => [ground_low + low, ground_high + high],
        };
        let [min, max] = self.relative_box(bounds.area, [low, high]);
        let distance_m = self.plan_m.unwrap_or_else(|| min.abs().max(max.abs()).length());
        let enlarged_m = f64::from(fleet.min_size_px) * MAX_PIXEL_SCALE / 2.0 * distance_m / self.focal_px;
        let reach_m = enlarged_m.max(f64::from(radius_m) * bounds.max_scale);
        let above_ground_m = if fleet.has_absolute_heights { high - ground_low } else { bounds.heights[1] };
        let shadow_m = self.shadow_per_height * self.exaggeration * (above_ground_m + reach_m).max(0.0);
        let area = bounds.area.grown(reach_m + shadow_m);
        let low = if shadow_m > 0.0 { low.min(self.ground.range_in(area)[0]) } else { low };
        let [min, max] = self.relative_box(area, [low - reach_m, high + reach_m]);
        self.planes.iter().all(|plane| {
            let inward = plane.truncate();
            DVec3::select(inward.cmpgt(DVec3::ZERO), max, min).dot(inward) >= plane.w
        })
    }

    /// The corners of the box around an area between two heights, after exaggeration and curvature.
    fn relative_box(&self, area: Rect, [low, high]: [f64; 2]) -> [DVec3; 2] {
        let [min, max] = [area.min, area.max].map(|corner| corner - self.eye.truncate());
        let z = |height: f64, offset: DVec2| {
            (height - self.eye.z) * self.exaggeration - self.bend * offset.length_squared()
        };
        [min.extend(z(low, min.abs().max(max.abs()))), max.extend(z(high, DVec2::ZERO.max(min).min(max)))]
    }
}

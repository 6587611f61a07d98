//! The part of a model that decides where it stands.

use escarp_tiles::Aabb;
use glam::{DVec2, DVec3};

use super::Model;

/// Candidate thicknesses of a model's bottom slice, as fractions of its height. The model rests on the first slice that
/// spans half of its plan area, so a building does not rest on a small pit. If no slice does, as for a tree, the model
/// rests on the thinnest.
const BOTTOM_SLICE_FRACTIONS: [f64; 4] = [0.02, 0.05, 0.12, 0.25];

/// In the model's coordinates. Hidden CAD layers count too, so that hiding one does not move the model.
#[derive(Clone, Copy)]
pub(crate) struct ModelFooting {
    /// The bounds of the faces, or of the linework if there are no faces.
    pub bounds: Aabb,
    /// The outermost vertices of the model's bottom slice in eight directions.
    pub support_points: [DVec3; 8],
}

impl Model {
    pub(crate) fn footing(&self) -> ModelFooting {
        if let Some(served) = &self.served {
            return served.footing;
        }
        let bounds = if self.pieces.is_empty() { self.bounds() } else { self.face_bounds() };
        ModelFooting { bounds, support_points: self.support_points(bounds) }
    }

    fn support_points(&self, bounds: Aabb) -> [DVec3; 8] {
        let bottom_slice = |fraction: f64| {
            self.mesh_vertices().filter(move |vertex| vertex.z <= bounds.min.z + fraction * bounds.size().z)
        };
        let plan_area = |bounds: Aabb| bounds.size().truncate().element_product();
        let spans_half = |&fraction: &f64| plan_area(Aabb::around(bottom_slice(fraction))) >= plan_area(bounds) / 2.0;
        let fraction = BOTTOM_SLICE_FRACTIONS.into_iter().find(spans_half).unwrap_or(BOTTOM_SLICE_FRACTIONS[0]);
        std::array::from_fn(|octant| {
            // The direction also points down, so that of two vertices equally far out, the lower is chosen.
            let direction = DVec2::from_angle(octant as f64 * std::f64::consts::FRAC_PI_4).extend(-1.0);
            bottom_slice(fraction)
                .max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
                .unwrap_or(bounds.center().with_z(bounds.min.z))
        })
    }
}

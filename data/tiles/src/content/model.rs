//! A 3D model, and where its copies stand on the terrain.
//!
//! The placements belong to the document and are passed in for each frame. So the site need not change when a model is
//! dragged, or when finer terrain loads and changes the model's height.

use std::sync::Arc;

use escarp_core::{LayerId, MapPos, ScenePos};
use escarp_scene::Placement;
use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::SiteContent;
use crate::{InstanceGroup, TileSource};

/// The meshes of a model layer, with what is needed to position them.
#[derive(Clone)]
#[non_exhaustive]
pub struct ModelContent {
    pub layer: LayerId,
    /// The model's meshes, in the model's units, with the origin at the centre of its base.
    pub group: Arc<InstanceGroup>,
    /// For a model that arrives in quality layers, the source of one tile of [`Solids`](crate::Solids) whose group
    /// replaces `group`. It has that tile under any key, and states its errors in the model's units.
    pub finer_meshes: Option<Arc<dyn TileSource>>,
    /// The length of one model unit.
    pub unit_m: f64,
    /// The points on which the model rests, in the group's coordinates.
    pub support_points: [DVec3; 8],
    /// The transform from the group to the scene, if the model's own coordinates put it on the terrain. The layer's
    /// placements override it.
    pub own_place: Option<DAffine3>,
    /// Where the model stands if it has neither placements nor `own_place`.
    pub default_placement: Placement,
}

impl ModelContent {
    /// A model in metres that rests on its origin.
    pub fn new(layer: LayerId, group: Arc<InstanceGroup>) -> Self {
        Self {
            layer,
            group,
            finer_meshes: None,
            unit_m: 1.0,
            support_points: [DVec3::ZERO; 8],
            own_place: None,
            default_placement: Placement::at(DVec2::ZERO),
        }
    }

    /// The transform from the group to the scene for each copy of the model. `None` for a copy with no terrain under
    /// it. `placements` is the layer's setting of that name.
    pub fn copy_transforms(
        &self,
        placements: Option<&[Placement]>,
        site: &SiteContent,
        mut terrain_height: impl FnMut(ScenePos<DVec2>) -> Option<f64>,
    ) -> Vec<Option<DAffine3>> {
        if placements.is_none() && self.own_place.is_some() {
            return vec![self.own_place];
        }
        let transform = |&placement: &Placement| {
            let position = (site.map_to_scene)(MapPos(placement.at.into()));
            self.transform_at(placement, position, site.true_north, &mut terrain_height)
        };
        placements.unwrap_or(std::slice::from_ref(&self.default_placement)).iter().map(transform).collect()
    }

    /// The transform from the group to the scene for a placement that is at `position`. The model rests on the lowest
    /// terrain under its support points, so that it never floats. `None` if there is no terrain under it.
    pub fn transform_at(
        &self,
        placement: Placement,
        ScenePos(position): ScenePos<DVec2>,
        true_north: f64,
        terrain_height: impl FnMut(ScenePos<DVec2>) -> Option<f64>,
    ) -> Option<DAffine3> {
        let rotation = DMat3::from_rotation_z(-(placement.heading + true_north).to_radians());
        let axes = rotation * self.unit_m * placement.scale;
        let supports = self.support_points.iter().map(|point| position + (axes * *point).truncate());
        let lowest_terrain_m = supports.chain([position]).map(ScenePos).filter_map(terrain_height).reduce(f64::min)?;
        let lowest_support_m =
            self.support_points.iter().map(|point| point.z).fold(f64::INFINITY, f64::min) * axes.z_axis.z;
        let height_m = lowest_terrain_m - lowest_support_m + placement.lift_m;
        Some(DAffine3::from_mat3_translation(axes, position.extend(height_m)))
    }
}

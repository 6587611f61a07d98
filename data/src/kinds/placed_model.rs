//! A CAD drawing or 3D model in a site, and where its copies stand: at its own map coordinates, or at its placements.

use std::sync::Arc;

use escarp_core::{LayerId, ScenePos};
use escarp_scene::{Layer, Placement};
use escarp_tiles::{Aabb, Instance, InstanceGroup, ModelContent};
use glam::{DAffine3, DVec2, DVec3};

use super::TerrainArea;
use crate::source::Model;
use crate::vector::FeatureSource;

/// Candidate thicknesses of a model's bottom slice, as fractions of its height. The model rests on the first slice that
/// spans half of its plan area, so a building does not rest on a small pit. If no slice does, as for a tree, the model
/// rests on the thinnest.
const BOTTOM_SLICE_FRACTIONS: [f64; 4] = [0.02, 0.05, 0.12, 0.25];

/// A model layer, prepared for drawing in a site.
#[derive(Clone)]
pub struct PlacedModel {
    pub layer: LayerId,
    pub model: Arc<Model>,
    /// The model's meshes, in the model's units, with the origin at the centre of its base.
    pub group: Arc<InstanceGroup>,
    /// The bounds of the faces, or of the linework if there are no faces, in the group's coordinates.
    pub bounds: Aabb,
    /// The transform from the group to the scene, if the model's own coordinates put it on the terrain. The layer's
    /// placements override it.
    pub own_place: Option<DAffine3>,
    /// The names of the CAD layers that are not drawn.
    pub hidden_layers: Vec<String>,
    /// The group's origin, in the model's coordinates.
    pub(super) base: DVec3,
    /// The length of one model unit.
    pub(super) unit_m: f64,
    /// The points on which the model rests, in the group's coordinates.
    support_points: [DVec3; 8],
}

impl PlacedModel {
    /// A model in metres that has no position of its own.
    pub(super) fn unplaced(layer: LayerId, model: Arc<Model>, hidden_layers: Vec<String>) -> Self {
        let bounds = if model.pieces.is_empty() { model.bounds() } else { model.face_bounds() };
        let base = bounds.center().with_z(bounds.min.z);
        let instances = model.visible_parts(&hidden_layers).filter_map(|part| {
            Instance::new(part.mesh.clone(), DAffine3::from_translation(-base) * part.model_from_mesh, part.tint, 0)
        });
        Self {
            layer,
            group: Arc::new(InstanceGroup::new(instances.collect())),
            bounds: Aabb { min: bounds.min - base, max: bounds.max - base },
            own_place: None,
            base,
            unit_m: 1.0,
            support_points: support_points(&model, bounds).map(|point| point - base),
            hidden_layers,
            model,
        }
    }

    /// The transform from the group to the scene for each copy of the model.
    /// `None` for a copy with no terrain under it.
    pub(crate) fn transforms_on(
        &self,
        terrain: TerrainArea,
        layer: &Layer,
        mut terrain_height: impl FnMut(ScenePos<DVec2>) -> Option<f64>,
    ) -> Vec<Option<DAffine3>> {
        let mut transform = |placement: Placement| self.transform_on(terrain, placement, &mut terrain_height);
        match &layer.placements {
            Some(placements) => placements.iter().copied().map(transform).collect(),
            None => vec![self.own_place.or_else(|| transform(terrain.center_placement()))],
        }
    }

    /// The transform from the group to the scene for one placement. `None` if there is no terrain under it.
    pub(crate) fn transform_on(
        &self,
        terrain: TerrainArea,
        placement: Placement,
        terrain_height: impl FnMut(ScenePos<DVec2>) -> Option<f64>,
    ) -> Option<DAffine3> {
        let position = ScenePos(terrain.coords.to_scene(placement.at.into()));
        self.unplaced_content().transform_at(placement, position, terrain.frame.true_north, terrain_height)
    }

    /// The model as a renderer reads it.
    pub(crate) fn content(&self, terrain: TerrainArea) -> ModelContent {
        let mut content = self.unplaced_content();
        content.own_place = self.own_place;
        content.default_placement = terrain.center_placement();
        content
    }

    /// The meshes and the points on which they rest, with no position.
    fn unplaced_content(&self) -> ModelContent {
        let mut content = ModelContent::new(self.layer, self.group.clone());
        content.unit_m = self.unit_m;
        content.support_points = self.support_points;
        content
    }

    /// The linework of every copy as vector features. `None` if the model has no linework.
    pub(super) fn linework(
        &self,
        terrain: TerrainArea,
        layer: &Layer,
        terrain_height: impl FnMut(ScenePos<DVec2>) -> Option<f64>,
    ) -> Option<FeatureSource> {
        if self.model.linework.is_empty() {
            return None;
        }
        let transforms = self.transforms_on(terrain, layer, terrain_height);
        let group_from_model = DAffine3::from_translation(-self.base);
        let copies = transforms.into_iter().flatten().map(|transform| transform * group_from_model).collect();
        let ground_z = if self.own_place.is_some() && layer.placements.is_none() { 0.0 } else { self.base.z };
        Some(FeatureSource::from_drawing(self.model.clone(), self.hidden_layers.clone(), copies, ground_z))
    }
}

/// The outermost vertices of the model's bottom slice in eight directions, in the model's coordinates.
fn support_points(model: &Model, bounds: Aabb) -> [DVec3; 8] {
    let bottom_slice = |fraction: f64| {
        model.mesh_vertices().filter(move |vertex| vertex.z <= bounds.min.z + fraction * bounds.size().z)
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

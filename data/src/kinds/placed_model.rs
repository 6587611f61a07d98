//! A CAD drawing or 3D model in a site, and where its copies stand: at its own map coordinates, or at its placements.

use std::sync::Arc;

use escarp_core::{LayerId, Progress, Result, ScenePos};
use escarp_scene::{Layer, Placement};
use escarp_tiles::coding::CodingError;
use escarp_tiles::{Aabb, Instance, InstanceGroup, ModelContent};
use glam::{DAffine3, DVec2, DVec3};

use super::TerrainArea;
use super::served_meshes::ServedMeshes;
use crate::source::{Model, ModelFooting, ModelPart};
use crate::vector::FeatureSource;

/// A model layer, prepared for drawing in a site.
#[derive(Clone)]
pub struct PlacedModel {
    pub layer: LayerId,
    pub model: Arc<Model>,
    /// The model's meshes, in the model's units, with the origin at the centre of its base. Those of a served model
    /// are only its first and coarsest version.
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
    pub(crate) unit_m: f64,
    /// The points on which the model rests, in the group's coordinates.
    support_points: [DVec3; 8],
    served_meshes: Option<Arc<ServedMeshes>>,
}

impl PlacedModel {
    /// A model in metres that has no position of its own.
    pub(super) fn unplaced(layer: LayerId, model: Arc<Model>, hidden_layers: Vec<String>) -> Self {
        let ModelFooting { bounds, support_points } = model.footing();
        let base = bounds.center().with_z(bounds.min.z);
        let served_faces = model.served.as_ref().and_then(|served| served.faces.clone());
        Self {
            layer,
            group: group_of(model.visible_parts(&hidden_layers), base),
            bounds: Aabb { min: bounds.min - base, max: bounds.max - base },
            own_place: None,
            base,
            unit_m: 1.0,
            support_points: support_points.map(|point| point - base),
            served_meshes: served_faces.map(|faces| Arc::new(ServedMeshes::new(faces, base, hidden_layers.clone()))),
            hidden_layers,
            model,
        }
    }

    /// The model's meshes. For a served model, this waits until they are within `tolerance`.
    pub(crate) fn group_within(&self, tolerance: CodingError, progress: &Progress) -> Result<Arc<InstanceGroup>> {
        self.served_meshes.as_ref().map_or_else(|| Ok(self.group.clone()), |meshes| meshes.fetch(tolerance, progress))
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
        content.finer_meshes = self.served_meshes.clone().map(|meshes| meshes as _);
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

/// The parts of a model as a group whose origin is at `base`.
pub(super) fn group_of<'a>(parts: impl Iterator<Item = &'a ModelPart>, base: DVec3) -> Arc<InstanceGroup> {
    let instances = parts.filter_map(|part| {
        Instance::new(part.mesh.clone(), DAffine3::from_translation(-base) * part.model_from_mesh, part.tint, 0)
    });
    Arc::new(InstanceGroup::new(instances.collect()))
}

//! Positions a CAD drawing or 3D model in the scene: by its own map coordinates, or at the placements the user has set.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::{OpenLayer, Site};
use crate::objects::{Aabb, Instance, InstanceGroup};
use crate::scene::{Layer, LayerId, Placement, Unit};
use crate::source::Model;
use crate::space::{MapTransform, Rect, jacobian};
use crate::vector::FeatureSource;
use crate::{Error, Result};

/// Candidate thicknesses of a model's bottom slice, as fractions of its height. The model rests on the first slice that
/// spans half of its plan area, so a building does not rest on its lift pit. If no slice does, as for a tree, the model
/// rests on the thinnest.
const BOTTOM_SLICE_FRACTIONS: [f64; 4] = [0.02, 0.05, 0.12, 0.25];
/// A drawing this many metres from its origin on both axes is assumed to be in the coordinates of some map.
const MIN_MAP_COORDINATE_M: f64 = 10_000.0;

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
    base: DVec3,
    /// The length of one model unit.
    unit_m: f64,
    /// The points on which the model rests, in the group's coordinates.
    support_points: [DVec3; 8],
}

impl PlacedModel {
    /// Decides the model's unit and position, and records notes and warnings about them in `open`. The meshes of
    /// `previous` are reused if the model and its hidden layers are the same.
    pub(super) fn new(model: Arc<Model>, open: &mut OpenLayer, site: &Site, previous: Option<&Self>) -> Result<Self> {
        let layer = &open.layer;
        let key = layer.key();
        let hidden_layers = model.hidden_layers(layer);
        let is_missing = |name: &&String| model.layers.iter().all(|cad_layer| cad_layer.name != **name);
        if let Some(name) = hidden_layers.iter().find(is_missing) {
            let names: Vec<_> = model.layers.iter().map(|cad_layer| cad_layer.name.as_str()).collect();
            return Err(Error::file(
                &model.path,
                format!("it has no layer {name}; its layers are: {}", names.join(", ")),
            ));
        }
        let unchanged =
            previous.filter(|previous| Arc::ptr_eq(&previous.model, &model) && previous.hidden_layers == hidden_layers);
        let mut placed = unchanged.cloned().unwrap_or_else(|| Self::unplaced(layer.id, model.clone(), hidden_layers));
        let stated_unit_m = layer.unit.map(Unit::metres).or(model.unit_m);
        placed.unit_m = stated_unit_m.unwrap_or(1.0);
        placed.own_place = None;

        let crs = model.crs.as_ref().unwrap_or(&site.frame.map_crs);
        let coords = MapTransform::new(&site.frame, crs).map_err(|error| Error::file(&model.path, error))?;
        let is_on_terrain = |&(map_from_model, ..): &(DAffine3, f64, &str)| {
            let to_map = |corner: DVec3| map_from_model.transform_point3(corner + placed.base).truncate();
            let in_map = Rect::bounding(placed.bounds.corners().map(to_map));
            // A huge drawing around its own origin can overlap the site by coincidence.
            let is_coincidence =
                in_map.contains(DVec2::ZERO) && !site.overlaps_terrain(&coords, Rect::bounding([DVec2::ZERO]));
            site.overlaps_terrain(&coords, in_map) && !is_coincidence
        };
        let mut unit_reason = if layer.unit.is_some() {
            "as set"
        } else if stated_unit_m.is_some() {
            "as the file states"
        } else {
            "as the file states none"
        };
        if let Some((map_from_model, unit_m, reason)) =
            candidate_georeferences(&model, layer, &coords).into_iter().find(is_on_terrain)
        {
            let map_from_group = map_from_model * DAffine3::from_translation(placed.base);
            placed.unit_m = unit_m;
            unit_reason = reason;
            placed.own_place = Some(scene_from_group(map_from_group, &coords));
            open.findings.notes.push(format!("it lies on the ground by its own coordinates, in {}", coords.label));
        } else if layer.placements.is_none() {
            let has_map_coordinates = model.map_from_model.is_some()
                || placed.base.truncate().abs().min_element() * placed.unit_m > MIN_MAP_COORDINATE_M;
            let crs_hint = if has_map_coordinates {
                format!(", or {key}.crs if it is in another coordinate system")
            } else {
                String::new()
            };
            open.findings.warnings.push(format!(
                "its coordinates are not on this ground, so it stands in the middle; \
                 place it with a click, or set {key}.placements{crs_hint}"
            ));
        }
        let [width, depth, height] = (placed.bounds.size() * placed.unit_m).to_array();
        let note = format!(
            "one unit is {} m, {unit_reason}, which makes it {width:.2} x {depth:.2} x {height:.2} m",
            placed.unit_m as f32
        );
        let is_unit_overridden = stated_unit_m.is_some_and(|stated_m| (stated_m / placed.unit_m - 1.0).abs() > 1e-3)
            && model.map_from_model.is_none();
        if is_unit_overridden {
            open.findings.warnings.push(note);
        } else {
            open.findings.notes.push(note);
        }
        Ok(placed)
    }

    fn unplaced(layer: LayerId, model: Arc<Model>, hidden_layers: Vec<String>) -> Self {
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

    /// The layer's placements. If none are set, one placement at the model's own position or at the site's centre.
    pub fn placements(&self, layer: &Layer, site: &Site) -> Vec<Placement> {
        layer.placements.clone().unwrap_or_else(|| match self.own_place {
            None => vec![Placement::at(site.coords.to_map(site.extent().center()))],
            Some(transform) => {
                let heading = transform.y_axis.x.atan2(transform.y_axis.y).to_degrees() - site.frame.true_north;
                vec![Placement { heading, ..Placement::at(site.coords.to_map(transform.translation.truncate())) }]
            }
        })
    }

    /// The transform from the group to the scene for each copy of the model.
    /// `None` for a copy with no terrain under it.
    pub fn copy_transforms(
        &self,
        layer: &Layer,
        site: &Site,
        mut terrain_height: impl FnMut(DVec2) -> Option<f64>,
    ) -> Vec<Option<DAffine3>> {
        match self.own_place.filter(|_| layer.placements.is_none()) {
            None => {
                let placements = self.placements(layer, site).into_iter();
                placements.map(|placement| self.placement_transform(placement, site, &mut terrain_height)).collect()
            }
            own_place => vec![own_place],
        }
    }

    /// The transform from the group to the scene for one placement. The model rests on the lowest terrain under its
    /// support points, so that it never floats. `None` if there is no terrain under it.
    pub fn placement_transform(
        &self,
        placement: Placement,
        site: &Site,
        terrain_height: impl FnMut(DVec2) -> Option<f64>,
    ) -> Option<DAffine3> {
        let rotation = DMat3::from_rotation_z(-(placement.heading + site.frame.true_north).to_radians());
        let axes = rotation * self.unit_m * placement.scale;
        let position = site.coords.to_scene(placement.at.into());
        let supports = self.support_points.iter().map(|point| position + (axes * *point).truncate());
        let lowest_terrain_m = supports.chain([position]).filter_map(terrain_height).reduce(f64::min)?;
        let lowest_support_m =
            self.support_points.iter().map(|point| point.z).fold(f64::INFINITY, f64::min) * axes.z_axis.z;
        let height_m = lowest_terrain_m - lowest_support_m + placement.lift_m;
        Some(DAffine3::from_mat3_translation(axes, position.extend(height_m)))
    }

    /// The linework of every copy as vector features. `None` if the model has no linework.
    pub(super) fn linework(&self, layer: &Layer, site: &Site) -> Option<FeatureSource> {
        if self.model.linework.is_empty() {
            return None;
        }
        // A read error is ignored here, because it is reported when the DEM's tiles are loaded.
        let transforms = self.copy_transforms(layer, site, |point| site.probe(point).ok()?);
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

/// The ways to interpret a model's coordinates as map coordinates, the most trusted first. Each has the transform to
/// the map (with heights in metres), the length of one model unit, and the reason to show the user.
fn candidate_georeferences(model: &Model, layer: &Layer, coords: &MapTransform) -> Vec<(DAffine3, f64, &'static str)> {
    if let Some(map_from_model) = model.map_from_model {
        return vec![(map_from_model, map_from_model.z_axis.z, "as its GEODATA states")];
    }
    let Some(map_unit_m) = coords.crs.metres_per_unit() else { return Vec::new() };
    let candidate =
        |unit_m: f64, reason| (DAffine3::from_scale(DVec2::splat(unit_m / map_unit_m).extend(unit_m)), unit_m, reason);
    match (layer.unit, model.unit_m) {
        (Some(unit), _) => vec![candidate(unit.metres(), "as set")],
        (None, None) => vec![candidate(map_unit_m, "like the map's, as the file states none")],
        // A drawing calls both international feet and US survey feet "feet". At the size of map coordinates they differ
        // by metres, so the map's own unit is used.
        (None, Some(unit_m)) if (unit_m / map_unit_m - 1.0).abs() < 1e-5 => {
            vec![candidate(map_unit_m, "as the file states")]
        }
        (None, Some(unit_m)) => vec![
            candidate(unit_m, "as the file states"),
            candidate(map_unit_m, "like the map's, since the unit that the file states would put it off the ground"),
        ],
    }
}

/// Converts a transform to the map into a transform to the scene, treating the projection as linear across the model.
fn scene_from_group(map_from_group: DAffine3, coords: &MapTransform) -> DAffine3 {
    let origin = map_from_group.translation.truncate();
    let jacobian = jacobian(|point| coords.to_scene(point), origin);
    let axes = DMat3::from_cols(jacobian.x_axis.extend(0.0), jacobian.y_axis.extend(0.0), DVec3::Z);
    DAffine3::from_mat3_translation(
        axes * map_from_group.matrix3,
        coords.to_scene(origin).extend(map_from_group.translation.z),
    )
}

//! Where a drawing or a model stands: at its own place on the map, or wherever its copies were put.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::{OpenLayer, Site};
use crate::objects::{Bounds3, Group, Instance};
use crate::scene::{Layer, LayerId, Placement, Unit};
use crate::source::Model;
use crate::space::{MapCoords, Rect, slope_of};
use crate::vector::Features;
use crate::{Error, Result};

/// A model stands on the first of these shares of its height that spans half of its plan, so not on a
/// lift pit. If none does, as of a tree, it stands on the first.
const SOLES: [f64; 4] = [0.02, 0.05, 0.12, 0.25];
/// A drawing this many metres from its origin is taken to be in some map's coordinates.
const MAP_SIZED_M: f64 = 10_000.0;

#[derive(Clone)]
pub struct SitedModel {
    pub layer: LayerId,
    pub model: Arc<Model>,
    /// In the model's units, from the middle of its base.
    pub group: Arc<Group>,
    /// Of the faces, or else of the linework, in the group's coordinates.
    pub bounds: Bounds3,
    /// To the scene, if the model has a place of its own. Placements overrule it.
    pub own_place: Option<DAffine3>,
    pub hidden_layers: Vec<String>,
    base: DVec3,
    unit_m: f64,
    feet: [DVec3; 8],
}

impl SitedModel {
    pub(super) fn new(model: Arc<Model>, open: &mut OpenLayer, site: &Site, before: Option<&Self>) -> Result<Self> {
        let (layer, key) = (&open.layer, open.layer.key());
        let hidden_layers = model.hidden_layers(layer);
        if let Some(name) = hidden_layers.iter().find(|&name| model.layers.iter().all(|it| it.name != *name)) {
            let names: Vec<_> = model.layers.iter().map(|it| it.name.as_str()).collect();
            return Err(Error::file(
                &model.path,
                format!("it has no layer {name}; its layers are: {}", names.join(", ")),
            ));
        }
        let same = before.filter(|it| Arc::ptr_eq(&it.model, &model) && it.hidden_layers == hidden_layers);
        let mut sited = same.cloned().unwrap_or_else(|| Self::unplaced(layer.id, model.clone(), hidden_layers));
        let stated_m = layer.unit.map(Unit::metres).or(model.unit_m);
        (sited.unit_m, sited.own_place) = (stated_m.unwrap_or(1.0), None);

        let crs = model.crs.as_ref().unwrap_or(&site.frame.map_crs);
        let coords = MapCoords::new(&site.frame, crs).map_err(|error| Error::file(&model.path, error))?;
        let lands = |&(map_from_model, ..): &(DAffine3, f64, &str)| {
            let corners = sited.bounds.corners().map(|at| map_from_model.transform_point3(at + sited.base).truncate());
            let shown = Rect::around(corners);
            // A huge drawing about its own origin can cover a site that it knows nothing of.
            let is_by_chance = shown.contains(DVec2::ZERO) && !site.meets(&coords, Rect::around([DVec2::ZERO]));
            site.meets(&coords, shown) && !is_by_chance
        };
        let mut why = if layer.unit.is_some() {
            "as set"
        } else if stated_m.is_some() {
            "as the file states"
        } else {
            "as the file states none"
        };
        if let Some((map_from_model, unit_m, reason)) = readings(&model, layer, &coords).into_iter().find(lands) {
            let map_from_group = map_from_model * DAffine3::from_translation(sited.base);
            (sited.unit_m, why) = (unit_m, reason);
            sited.own_place = Some(scene_from(map_from_group, &coords));
            open.findings.notes.push(format!("it lies on the ground by its own coordinates, in {}", coords.label));
        } else if layer.placements.is_none() {
            let is_surveyed = model.map_from_model.is_some()
                || sited.base.truncate().abs().min_element() * sited.unit_m > MAP_SIZED_M;
            let other_way = if is_surveyed {
                format!(", or {key}.crs if it is in another coordinate system")
            } else {
                String::new()
            };
            open.findings.warnings.push(format!(
                "its coordinates are not on this ground, so it stands in the middle; place it with a click, or set {key}.placements{other_way}"
            ));
        }
        let [width, depth, height] = (sited.bounds.size() * sited.unit_m).to_array();
        let note = format!(
            "one unit is {} m, {why}, which makes it {width:.2} x {depth:.2} x {height:.2} m",
            sited.unit_m as f32
        );
        let is_overruled = stated_m.is_some_and(|stated_m| (stated_m / sited.unit_m - 1.0).abs() > 1e-3)
            && model.map_from_model.is_none();
        if is_overruled { &mut open.findings.warnings } else { &mut open.findings.notes }.push(note);
        Ok(sited)
    }

    fn unplaced(layer: LayerId, model: Arc<Model>, hidden_layers: Vec<String>) -> Self {
        let bounds = if model.pieces.is_empty() { model.bounds() } else { model.face_bounds() };
        let base = bounds.center().with_z(bounds.min.z);
        let instances = model.shown_pieces(&hidden_layers).filter_map(|piece| {
            Instance::new(piece.mesh.clone(), DAffine3::from_translation(-base) * piece.model_from_mesh, piece.tint, 0)
        });
        Self {
            layer,
            group: Arc::new(Group::new(instances.collect())),
            bounds: Bounds3 { min: bounds.min - base, max: bounds.max - base },
            own_place: None,
            base,
            unit_m: 1.0,
            feet: feet(&model, bounds).map(|foot| foot - base),
            hidden_layers,
            model,
        }
    }

    /// Those that were set; or else one, at its own place or in the middle of the site.
    pub fn placements(&self, layer: &Layer, site: &Site) -> Vec<Placement> {
        layer.placements.clone().unwrap_or_else(|| match self.own_place {
            None => vec![Placement::at(site.coords.to_map(site.extent().center()))],
            Some(place) => {
                let heading = place.y_axis.x.atan2(place.y_axis.y).to_degrees() - site.frame.true_north;
                vec![Placement { heading, ..Placement::at(site.coords.to_map(place.translation.truncate())) }]
            }
        })
    }

    /// From the group to the scene, for each copy.
    pub fn stances(
        &self,
        layer: &Layer,
        site: &Site,
        mut ground: impl FnMut(DVec2) -> Option<f64>,
    ) -> Vec<Option<DAffine3>> {
        match self.own_place.filter(|_| layer.placements.is_none()) {
            None => self.placements(layer, site).into_iter().map(|it| self.stance(it, site, &mut ground)).collect(),
            own_place => vec![own_place],
        }
    }

    /// A copy rests on the lowest ground under its feet, so that it never floats. `None` if there is none.
    pub fn stance(
        &self,
        placement: Placement,
        site: &Site,
        ground: impl FnMut(DVec2) -> Option<f64>,
    ) -> Option<DAffine3> {
        let turn = DMat3::from_rotation_z(-(placement.heading + site.frame.true_north).to_radians());
        let (axes, at) = (turn * self.unit_m * placement.scale, site.coords.to_scene(placement.at.into()));
        let feet = self.feet.iter().map(|foot| at + (axes * *foot).truncate());
        let seat = feet.chain([at]).filter_map(ground).reduce(f64::min)?;
        let sole = self.feet.iter().map(|foot| foot.z).fold(f64::INFINITY, f64::min) * axes.z_axis.z;
        Some(DAffine3::from_mat3_translation(axes, at.extend(seat - sole + placement.lift_m)))
    }

    pub(super) fn linework(&self, layer: &Layer, site: &Site) -> Option<Features> {
        // A DEM that cannot be read is reported when its tiles are.
        let stances =
            (!self.model.linework.is_empty()).then(|| self.stances(layer, site, |at| site.probe(at).ok()?))?;
        let copies =
            stances.into_iter().flatten().map(|stance| stance * DAffine3::from_translation(-self.base)).collect();
        let ground_z = if self.own_place.is_some() && layer.placements.is_none() { 0.0 } else { self.base.z };
        Some(Features::of_drawing(self.model.clone(), self.hidden_layers.clone(), copies, ground_z))
    }
}

/// The outermost vertices of the sole, in eight directions.
fn feet(model: &Model, bounds: Bounds3) -> [DVec3; 8] {
    let sole = |share: f64| model.corners().filter(move |at| at.z <= bounds.min.z + share * bounds.size().z);
    let plan = |bounds: Bounds3| bounds.size().truncate().element_product();
    let share =
        SOLES.into_iter().find(|&share| plan(Bounds3::around(sole(share))) >= plan(bounds) / 2.0).unwrap_or(SOLES[0]);
    std::array::from_fn(|eighth| {
        // Of two that are as far out, the lower.
        let toward = DVec2::from_angle(eighth as f64 * std::f64::consts::FRAC_PI_4).extend(-1.0);
        sole(share)
            .max_by(|a, b| a.dot(toward).total_cmp(&b.dot(toward)))
            .unwrap_or(bounds.center().with_z(bounds.min.z))
    })
}

/// The ways in which a model's coordinates may be a map's, the most trusted first: the transform to
/// the map with heights in metres, the unit's length, and the reason.
fn readings(model: &Model, layer: &Layer, coords: &MapCoords) -> Vec<(DAffine3, f64, &'static str)> {
    if let Some(map_from_model) = model.map_from_model {
        return vec![(map_from_model, map_from_model.z_axis.z, "as its GEODATA states")];
    }
    let Some(map_unit_m) = coords.crs.metres_per_unit() else { return Vec::new() };
    let reading =
        |unit_m: f64, why| (DAffine3::from_scale(DVec2::splat(unit_m / map_unit_m).extend(unit_m)), unit_m, why);
    match (layer.unit, model.unit_m) {
        (Some(unit), _) => vec![reading(unit.metres(), "as set")],
        (None, None) => vec![reading(map_unit_m, "like the map's, as the file states none")],
        // Feet and survey feet differ by metres at a map's coordinates, and a drawing calls both feet.
        (None, Some(unit_m)) if (unit_m / map_unit_m - 1.0).abs() < 1e-5 => {
            vec![reading(map_unit_m, "as the file states")]
        }
        (None, Some(unit_m)) => vec![
            reading(unit_m, "as the file states"),
            reading(map_unit_m, "like the map's, since the unit that the file states would put it off the ground"),
        ],
    }
}

/// The projection is taken to be linear across the model.
fn scene_from(map_from_group: DAffine3, coords: &MapCoords) -> DAffine3 {
    let at = map_from_group.translation.truncate();
    let slope = slope_of(|point| coords.to_scene(point), at);
    let axes = DMat3::from_cols(slope.x_axis.extend(0.0), slope.y_axis.extend(0.0), DVec3::Z);
    DAffine3::from_mat3_translation(
        axes * map_from_group.matrix3,
        coords.to_scene(at).extend(map_from_group.translation.z),
    )
}

//! The heights in a table or a drawing, gathered for a DEM.

use glam::{DAffine3, DVec3};

use super::Mosaic;
use super::surface::Shapes;
use crate::scene::{Layer, Unit};
use crate::source::{Feature, Findings, Model, Table};
use crate::space::Crs;
use crate::{Error, Result};

const MOST_VERTICES: usize = 5_000_000;

impl Mosaic {
    pub(crate) fn of_table(table: &Table, layer: &Layer) -> Result<Self> {
        let key = layer.key();
        let has_z = table.sample.iter().flat_map(Feature::points).any(|at| at.z != 0.0 && at.z.abs() < 1e9);
        let usual = table.height_field().filter(|_| !has_z);
        let field = layer.style.height_field.as_deref().map_or(usual, |name| table.field(name));
        if field.is_none() && (!has_z || layer.style.height_field.as_ref().is_some_and(|name| !name.is_empty())) {
            let cause = format!("set {key}.height_field to the field that holds its heights: {}", table.field_names());
            return Err(Error::unsettled(&layer.path, cause));
        }
        let from = field.map_or("their Z".into(), |field| format!("the field {}", table.fields[field].name));
        let mut findings =
            Findings { notes: vec![format!("heights are from {from}")], warnings: table.findings.warnings.clone() };
        // As in `ELEV_FT` or `Height (m)`.
        let label = from.rsplit(|it: char| !it.is_alphabetic()).find(|word| !word.is_empty());
        let unit_m =
            table.vertical.unit_m(label.filter(|it| Unit::named(it).is_some()).unwrap_or(""), layer, &mut findings);
        let (mut shapes, mut unread, mut count) = (Shapes::new(unit_m), 0, 0);
        for feature in table.features(layer.style.filter.as_deref().unwrap_or_default(), field.as_slice())? {
            let mut feature = feature?;
            let height = feature.number(field);
            if height.is_none() && (field.is_some() || feature.lacks_z) {
                unread += 1;
                continue;
            }
            feature.points_mut().for_each(|at| at.z = height.unwrap_or(at.z));
            count += feature.points().count();
            if count > MOST_VERTICES {
                return Err(Error::file(
                    &layer.path,
                    format!("a DEM can be made from at most {MOST_VERTICES} vertices"),
                ));
            }
            shapes.add(feature, field.is_none());
        }
        findings.warnings.extend((unread > 0).then(|| format!("{unread} of its features have no number in {from}")));
        let origin = format!("{} {field:?} {unit_m} {:?}", table.fingerprint, layer.style.filter);
        shapes.into_mosaic(layer, table.crs.clone(), &origin, findings, table.stamps.clone())
    }

    pub(crate) fn of_model(model: &Model, layer: &Layer) -> Result<Self> {
        let map_unit_m = model.crs.as_ref().and_then(Crs::metres_per_unit).unwrap_or(1.0);
        let unit_m = layer.unit.map(Unit::metres).or(model.unit_m).unwrap_or(map_unit_m);
        // A drawing calls feet and survey feet alike.
        let across = Some(unit_m / map_unit_m).filter(|ratio| (ratio - 1.0).abs() > 1e-5).unwrap_or(1.0);
        let map_from_model = model.map_from_model.unwrap_or(DAffine3::from_scale(DVec3::new(across, across, unit_m)));
        let hidden = model.hidden_layers(layer);
        let mut shapes = Shapes::new(1.0);
        for piece in model.shown_pieces(&hidden) {
            let map_from_mesh = map_from_model * piece.model_from_mesh;
            shapes
                .faces
                .extend(piece.mesh.faces().map(|face| face.map(|at| map_from_mesh.transform_point3(at.as_dvec3()))));
        }
        // What lies wholly at zero is the drawing's frame and notes.
        let is_raised = |feature: &&Feature| feature.points().any(|at| at.z != 0.0);
        for mut feature in model.shown_linework(&hidden).map(|(_, feature)| feature).filter(is_raised).cloned() {
            feature.points_mut().for_each(|at| *at = map_from_model.transform_point3(*at));
            shapes.add(feature, false);
        }
        let findings =
            Findings { notes: vec![format!("one unit is {unit_m} m")], warnings: model.findings.warnings.clone() };
        let origin = format!("{} {map_from_model} {hidden:?}", model.fingerprint);
        let mut mosaic = shapes.into_mosaic(layer, model.crs.clone(), &origin, findings, model.stamps.clone())?;
        mosaic.traits.drawing_unit_m = Some(unit_m).filter(|_| layer.unit.is_none());
        Ok(mosaic)
    }
}

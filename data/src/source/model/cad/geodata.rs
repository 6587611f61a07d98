//! Reads a drawing's GEODATA object, which georeferences the drawing by one point and a north direction.

use acadrust::CadDocument;
use acadrust::objects::ObjectType;
use escarp_core::{Diagnostic, DiagnosticCode};
use glam::{DAffine3, DVec3};

use super::{Model, to_dvec3};
use crate::space::Crs;

/// The GEODATA coordinate types whose reference point is in the CRS's coordinates: local grid and projected grid.
const GRID_TYPES: [i16; 2] = [1, 2];

/// Sets the model's `crs` and `map_from_model`, if the drawing has usable GEODATA.
pub fn read(document: &CadDocument, model: &mut Model) {
    let candidates = document.objects.values().filter_map(|object| match object {
        ObjectType::GeoData(data) => Some(data),
        _ => None,
    });
    let Some(data) = candidates.min_by_key(|data| data.handle.value()) else { return };
    let definition = &data.coordinate_system_definition;
    model.crs = [epsg_code(definition).as_deref(), Some(definition), Some(&data.coordinate_system_wkt)]
        .into_iter()
        .flatten()
        .filter(|text| text.starts_with("EPSG:") || text.starts_with("PROJCS"))
        .find_map(|text| Crs::parse(text).ok());
    let map_unit_m = model.crs.as_ref().map_or(Some(1.0), Crs::metres_per_unit);
    let Some(map_unit_m) = map_unit_m.filter(|_| GRID_TYPES.contains(&data.coordinate_type)) else {
        model.crs = None;
        let message = "its GEODATA is not tied to a projected map, so it was not used";
        return model.diagnostics.push(Diagnostic::warning(DiagnosticCode::Placement, message));
    };
    // Only a local grid needs a transform. A drawing on a projected grid is already in map coordinates, and its
    // points only position the geographic marker.
    if data.coordinate_type == GRID_TYPES[0] {
        let positive = |scale: f64| if scale > 0.0 { scale } else { 1.0 };
        let xy_scale = positive(data.horizontal_unit_scale) * positive(data.user_scale_factor) / map_unit_m;
        model.map_from_model = Some(
            DAffine3::from_translation(to_dvec3(data.reference_point))
                * DAffine3::from_rotation_z(data.north_direction.x.atan2(data.north_direction.y))
                * DAffine3::from_scale(DVec3::new(xy_scale, xy_scale, positive(data.vertical_unit_scale)))
                * DAffine3::from_translation(-to_dvec3(data.design_point)),
        );
    }
}

/// Finds the EPSG code in Autodesk's XML for a CRS, where it appears as `<Alias id="27700" type="CoordinateSystem">`.
fn epsg_code(definition: &str) -> Option<String> {
    let tags = definition.split("<Alias ").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    let mut ids =
        tags.filter(|tag| tag.contains("type=\"CoordinateSystem\"")).filter_map(|tag| tag.split_once("id=\""));
    ids.find_map(|(_, rest)| rest.split('"').next()?.parse::<u32>().ok()).map(|code| format!("EPSG:{code}"))
}

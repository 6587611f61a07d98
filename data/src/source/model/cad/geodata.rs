//! A drawing's GEODATA object, which ties one of its points and its north to a map.

use acadrust::CadDocument;
use acadrust::objects::ObjectType;
use glam::{DAffine3, DVec3};

use super::{Model, point};
use crate::space::Crs;

/// The design point's partner is in the CRS's own coordinates, for these two types.
const GRID_TYPES: [i16; 2] = [1, 2];

pub fn read(document: &CadDocument, model: &mut Model) {
    let all = document.objects.values().filter_map(|it| if let ObjectType::GeoData(it) = it { Some(it) } else { None });
    let Some(data) = all.min_by_key(|data| data.handle.value()) else { return };
    let definition = &data.coordinate_system_definition;
    model.crs = [epsg_code(definition).as_deref(), Some(definition), Some(&data.coordinate_system_wkt)]
        .into_iter()
        .flatten()
        .filter(|text| text.starts_with("EPSG:") || text.starts_with("PROJCS"))
        .find_map(|text| Crs::parse(text).ok());
    let map_unit_m = model.crs.as_ref().map_or(Some(1.0), Crs::metres_per_unit);
    let Some(map_unit_m) = map_unit_m.filter(|_| GRID_TYPES.contains(&data.coordinate_type)) else {
        model.crs = None;
        return model.findings.warnings.push("its GEODATA is not tied to a projected map, so it was not used".into());
    };
    // Otherwise the drawing is in the map's coordinates already, and the points only hold its marker.
    if data.coordinate_type == GRID_TYPES[0] {
        let positive = |scale: f64| if scale > 0.0 { scale } else { 1.0 };
        let across = positive(data.horizontal_unit_scale) * positive(data.user_scale_factor) / map_unit_m;
        model.map_from_model = Some(
            DAffine3::from_translation(point(data.reference_point))
                * DAffine3::from_rotation_z(data.north_direction.x.atan2(data.north_direction.y))
                * DAffine3::from_scale(DVec3::new(across, across, positive(data.vertical_unit_scale)))
                * DAffine3::from_translation(-point(data.design_point)),
        );
    }
}

/// Autodesk's XML names it as `<Alias id="27700" type="CoordinateSystem">`.
fn epsg_code(definition: &str) -> Option<String> {
    let tags = definition.split("<Alias ").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    let mut ids =
        tags.filter(|tag| tag.contains("type=\"CoordinateSystem\"")).filter_map(|tag| tag.split_once("id=\""));
    ids.find_map(|(_, rest)| rest.split('"').next()?.parse::<u32>().ok()).map(|code| format!("EPSG:{code}"))
}

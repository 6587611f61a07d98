//! OGR's geometries as parts.

use gdal::vector::{Geometry, OGRwkbGeometryType as Kind, geometry_type_flatten};
use glam::DVec3;

use crate::source::Part;

/// Collections and surfaces are taken apart, and empty parts are left out.
pub fn add_parts(geometry: &Geometry, parts: &mut Vec<Part>) {
    let children = (0..geometry.geometry_count()).map(|index| geometry.get_geometry(index));
    match geometry_type_flatten(geometry.geometry_type()) {
        _ if geometry.is_empty() => {}
        Kind::wkbPoint => parts.push(Part::Point(geometry.get_point(0).into())),
        Kind::wkbLineString => parts.push(Part::Line(points(geometry))),
        Kind::wkbPolygon | Kind::wkbTriangle => {
            let rings: Vec<_> = children.map(|ring| closed(points(&ring))).filter(|ring| ring.len() > 3).collect();
            parts.extend((!rings.is_empty()).then_some(Part::Polygon(rings)));
        }
        _ => children.for_each(|child| add_parts(&child, parts)),
    }
}

fn points(line: &Geometry) -> Vec<DVec3> {
    (0..line.point_count()).map(|index| line.get_point(index as i32).into()).collect()
}

fn closed(mut ring: Vec<DVec3>) -> Vec<DVec3> {
    ring.extend(ring.first().copied().filter(|first| Some(first) != ring.last()));
    ring
}

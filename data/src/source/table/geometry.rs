//! Converts OGR's geometries to Escarp's single-part geometries.

use gdal::vector::{Geometry as OgrGeometry, OGRwkbGeometryType as WkbType, geometry_type_flatten};
use glam::DVec3;

use crate::source::Geometry;

/// Appends a geometry to `parts`. Collections and surfaces are split into their parts, and empty parts are left out.
pub fn add_parts(geometry: &OgrGeometry, parts: &mut Vec<Geometry>) {
    let children = (0..geometry.geometry_count()).map(|index| geometry.get_geometry(index));
    match geometry_type_flatten(geometry.geometry_type()) {
        _ if geometry.is_empty() => {}
        WkbType::wkbPoint => parts.push(Geometry::Point(geometry.get_point(0).into())),
        WkbType::wkbLineString => parts.push(Geometry::Line(points(geometry))),
        WkbType::wkbPolygon | WkbType::wkbTriangle => {
            let rings: Vec<_> = children.map(|ring| close_ring(points(&ring))).filter(|ring| ring.len() > 3).collect();
            parts.extend((!rings.is_empty()).then_some(Geometry::Polygon(rings)));
        }
        _ => children.for_each(|child| add_parts(&child, parts)),
    }
}

fn points(line: &OgrGeometry) -> Vec<DVec3> {
    (0..line.point_count()).map(|index| line.get_point(index as i32).into()).collect()
}

fn close_ring(mut ring: Vec<DVec3>) -> Vec<DVec3> {
    ring.extend(ring.first().copied().filter(|first| Some(first) != ring.last()));
    ring
}

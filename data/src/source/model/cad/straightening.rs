//! Replaces the curves in polylines, splines and hatches with straight segments, before acadrust tessellates them.

use std::f64::consts::TAU;

use acadrust::EntityType;
use acadrust::entities::{
    BoundaryEdge, Hatch, LwPolyline, LwVertex, Polyline, Polyline2D, PolylineEdge, Spline, SplineEdge, Vertex2D,
    VertexFlags,
};
use acadrust::types::{Vector2, Vector3};
use escarp_core::Rect;
use glam::{DVec2, DVec3};

use super::curves::{CurveDivider, EllipticArc};
use super::{splines, to_dvec3};

/// A hatch is filled solid if its pattern has more lines and dashes than this, as AutoCAD does with a dense pattern.
const MAX_PATTERN_SEGMENTS: f64 = 500_000.0;
/// It is also filled solid if its lines would be tested against its boundary's segments more often than this.
const MAX_PATTERN_TESTS: f64 = 2e7;

/// A copy of the entity that has no curves. `None` for an entity that can be tessellated as it is.
pub fn without_curves(entity: &EntityType, divider: &mut CurveDivider) -> Option<EntityType> {
    let mut from_spline = |spline: &Spline| {
        let points = splines::divide(spline, divider).into_iter().map(to_vector3).collect();
        EntityType::Polyline(Polyline { common: entity.common().clone(), ..Polyline::from_points(points) })
    };
    Some(match entity {
        EntityType::Spline(spline) => from_spline(spline),
        EntityType::Helix(helix) => from_spline(&helix.spline),
        EntityType::LwPolyline(polyline) if polyline.vertices.iter().any(|vertex| vertex.bulge != 0.0) => {
            EntityType::LwPolyline(straight_lw_polyline(polyline, divider))
        }
        EntityType::Polyline2D(polyline) => EntityType::Polyline2D(straight_polyline(polyline, divider)),
        EntityType::Polyline3D(polyline) => {
            let mut polyline = polyline.clone();
            polyline.vertices.retain(|vertex| !is_spline_frame(VertexFlags::from_bits(vertex.flags as u8)));
            EntityType::Polyline3D(polyline)
        }
        EntityType::Hatch(hatch) => EntityType::Hatch(Box::new(straight_hatch(hatch, divider))),
        _ => return None,
    })
}

/// A polyline that was smoothed into a spline also keeps its original vertices, which are not drawn.
fn is_spline_frame(flags: VertexFlags) -> bool {
    flags.bits() & VertexFlags::SPLINE_CONTROL.bits() != 0
}

/// A vertex of a polyline, with the bulge and the widths of the segment that starts at it.
#[derive(Clone, Copy)]
struct PolylineVertex {
    position: DVec3,
    bulge: f64,
    widths: [f64; 2],
}

fn without_bulges(vertices: &[PolylineVertex], is_closed: bool, divider: &mut CurveDivider) -> Vec<PolylineVertex> {
    let mut straight = Vec::new();
    for (index, vertex) in vertices.iter().enumerate() {
        let next = vertices.get(index + 1).or(vertices.first().filter(|_| is_closed)).unwrap_or(vertex);
        let positions = divider.bulge(vertex.position, next.position, vertex.bulge);
        let [start_width, end_width] = vertex.widths;
        let width_at = |step: usize| start_width + (end_width - start_width) * step as f64 / positions.len() as f64;
        let steps = positions.iter().enumerate();
        straight.extend(steps.map(|(step, &position)| PolylineVertex {
            position,
            bulge: 0.0,
            widths: [step, step + 1].map(width_at),
        }));
    }
    straight
}

fn straight_lw_polyline(polyline: &LwPolyline, divider: &mut CurveDivider) -> LwPolyline {
    let read = |vertex: &LwVertex| PolylineVertex {
        position: in_plane(vertex.location),
        bulge: vertex.bulge,
        widths: [vertex.start_width, vertex.end_width],
    };
    let write = |PolylineVertex { position, widths: [start_width, end_width], .. }| LwVertex {
        start_width,
        end_width,
        ..LwVertex::new(to_vector2(position))
    };
    let vertices: Vec<_> = polyline.vertices.iter().map(read).collect();
    let vertices = without_bulges(&vertices, polyline.is_closed, divider).into_iter().map(write).collect();
    LwPolyline { vertices, ..polyline.clone() }
}

fn straight_polyline(polyline: &Polyline2D, divider: &mut CurveDivider) -> Polyline2D {
    let read = |vertex: &Vertex2D| PolylineVertex {
        position: to_dvec3(vertex.location),
        bulge: vertex.bulge,
        widths: [vertex.start_width, vertex.end_width],
    };
    let write = |PolylineVertex { position, widths: [start_width, end_width], .. }| Vertex2D {
        start_width,
        end_width,
        ..Vertex2D::new(to_vector3(position))
    };
    let vertices: Vec<_> = polyline.vertices.iter().filter(|vertex| !is_spline_frame(vertex.flags)).map(read).collect();
    let vertices = without_bulges(&vertices, polyline.is_closed(), divider).into_iter().map(write).collect();
    Polyline2D { vertices, ..polyline.clone() }
}

fn straight_hatch(hatch: &Hatch, divider: &mut CurveDivider) -> Hatch {
    let mut hatch = hatch.clone();
    let mut rings = Vec::new();
    for path in &mut hatch.paths {
        let mut ring = Vec::new();
        for edge in &mut path.edges {
            let line = edge_line(edge, divider);
            ring.extend(line.iter().map(|point| point.truncate()));
            if !matches!(edge, BoundaryEdge::Line(_)) {
                let is_closed = matches!(edge, BoundaryEdge::Polyline(polyline) if polyline.is_closed);
                *edge =
                    BoundaryEdge::Polyline(PolylineEdge::new(line.into_iter().map(to_vector2).collect(), is_closed));
            }
        }
        rings.push(ring);
    }
    hatch.is_solid |= is_too_dense(&hatch, &rings);
    hatch
}

fn is_too_dense(hatch: &Hatch, rings: &[Vec<DVec2>]) -> bool {
    let extent = Rect::bounding(rings.iter().flatten().copied());
    let width = extent.size().length().max(1.0);
    // The triangles of a fan cover at least the ring, even if it crosses itself.
    let fan_area = |ring: &Vec<DVec2>| -> f64 {
        ring.windows(2).map(|side| (side[0] - ring[0]).perp_dot(side[1] - ring[0]).abs() / 2.0).sum()
    };
    let area: f64 = rings.iter().map(fan_area).sum();
    let mut line_count = 0.0;
    let mut dash_count = 0.0;
    for family in &hatch.pattern.lines {
        let offset = in_plane(family.offset).truncate();
        let lines = if offset == DVec2::ZERO { 1.0 } else { 1.0 + width / offset.length() };
        let total_length = (lines * width).min(width + area / DVec2::from_angle(family.angle).perp_dot(offset).abs());
        // Far from the pattern's origin, a short dash is lost in rounding, and the pattern would never advance.
        let distance = extent.center().distance(in_plane(family.base_point).truncate());
        let period: f64 = family.dash_lengths.iter().map(|length| length.abs()).sum();
        line_count += lines;
        if period > 0.0 {
            dash_count += (total_length + 1e-6 * distance) / period * family.dash_lengths.len() as f64 / 2.0;
        }
    }
    let test_count = line_count * rings.iter().map(Vec::len).sum::<usize>() as f64;
    !(line_count + dash_count <= MAX_PATTERN_SEGMENTS && test_count <= MAX_PATTERN_TESTS)
}

/// One edge of a hatch's boundary, in the hatch's plane.
fn edge_line(edge: &BoundaryEdge, divider: &mut CurveDivider) -> Vec<DVec3> {
    let mut arc = |center: Vector2, major: DVec3, ratio: f64, [start, end]: [f64; 2], is_counter_clockwise: bool| {
        // The angles of a clockwise edge are measured clockwise.
        let minor = DVec3::Z.cross(major) * if is_counter_clockwise { ratio } else { -ratio };
        let sweep = Some((end - start).rem_euclid(TAU)).filter(|&sweep| sweep > 1e-9).unwrap_or(TAU);
        divider.arc(&EllipticArc { center: in_plane(center), major, minor, start, sweep })
    };
    match edge {
        BoundaryEdge::Line(line) => vec![in_plane(line.start), in_plane(line.end)],
        BoundaryEdge::CircularArc(edge) => {
            arc(edge.center, DVec3::X * edge.radius, 1.0, [edge.start_angle, edge.end_angle], edge.counter_clockwise)
        }
        BoundaryEdge::EllipticArc(edge) => {
            let major = in_plane(edge.major_axis_endpoint);
            arc(edge.center, major, edge.minor_axis_ratio, [edge.start_angle, edge.end_angle], edge.counter_clockwise)
        }
        BoundaryEdge::Spline(edge) => splines::divide(&edge_spline(edge), divider),
        BoundaryEdge::Polyline(polyline) => {
            // The Z of each vertex holds its bulge.
            let read =
                |&Vector3 { x, y, z }| PolylineVertex { position: DVec3::new(x, y, 0.0), bulge: z, widths: [0.0; 2] };
            let vertices: Vec<_> = polyline.vertices.iter().map(read).collect();
            without_bulges(&vertices, polyline.is_closed, divider).iter().map(|vertex| vertex.position).collect()
        }
    }
}

/// The Z of each of the edge's control points holds its weight.
fn edge_spline(edge: &SplineEdge) -> Spline {
    let lift = |point: Vector2| to_vector3(in_plane(point));
    Spline {
        degree: edge.degree,
        knots: edge.knots.clone(),
        control_points: edge.control_points.iter().map(|point| Vector3::new(point.x, point.y, 0.0)).collect(),
        weights: edge.control_points.iter().filter(|_| edge.rational).map(|point| point.z).collect(),
        fit_points: edge.fit_points.iter().copied().map(lift).collect(),
        begin_tangent: lift(edge.start_tangent),
        end_tangent: lift(edge.end_tangent),
        ..Spline::new()
    }
}

fn in_plane(Vector2 { x, y }: Vector2) -> DVec3 {
    DVec3::new(x, y, 0.0)
}

fn to_vector2(point: DVec3) -> Vector2 {
    Vector2::new(point.x, point.y)
}

fn to_vector3(point: DVec3) -> Vector3 {
    Vector3::new(point.x, point.y, point.z)
}

//! Tessellates one CAD entity into triangles, lines, hatches and text, with acadrust's renderer.

use std::sync::Arc;

use acadrust::render::{
    CompileOptions, Curve, DrawPath, Scene, StandardVisualStyle, Stroke, VisualStyleRequest, compile,
};
use acadrust::types::Handle;
use acadrust::{CadDocument, EntityType};
use glam::{DVec3, Vec3};

use super::curves::{CurveDivider, EllipticArc};
use super::straightening::without_curves;
use super::{MODEL_SPACE, to_dvec3};
use crate::source::Geometry;

#[derive(Default)]
pub struct TessellatedEntity {
    /// The entity's 3D faces as a triangle list. Each vertex has its normal, or zero if it has no normal.
    pub face_vertices: Vec<(DVec3, Vec3)>,
    pub parts: Vec<Geometry>,
    /// The text of an entity such as a dimension or a leader, with its position.
    pub texts: Vec<(String, DVec3)>,
    /// Whether the entity had faces, but all of them had zero area.
    pub is_degenerate: bool,
}

impl TessellatedEntity {
    pub fn tessellate(document: &mut CadDocument, handle: Handle, divider: &mut CurveDivider) -> Self {
        let scene = compile_entity(document, handle, divider);
        let Some(entity) = document.get_entity(handle) else { return Self::default() };

        let convert_points = |points: Vec<_>| points.into_iter().map(to_dvec3).collect::<Vec<_>>();
        let texts = scene.glyphs.into_iter().map(|run| (run.text, to_dvec3(run.anchor))).collect();
        let mut shapes = Self { texts, ..Self::default() };
        for fill in scene.fills.into_iter().filter(|fill| !fill.background && !fill.triangles.is_empty()) {
            if has_3d_faces(entity) {
                let normals = fill.normals.into_iter().map(|normal| to_dvec3(normal).as_vec3());
                let normals = normals.chain(std::iter::repeat(Vec3::ZERO));
                shapes.face_vertices.extend(convert_points(fill.triangles).into_iter().zip(normals));
            } else {
                shapes.parts.push(Geometry::Hatch(convert_points(fill.triangles)));
            }
        }
        // The edges of an entity that has faces are not drawn.
        let has_faces = !shapes.face_vertices.is_empty();
        for stroke in scene.strokes.into_iter().filter(|stroke| !has_faces && stroke.path != DrawPath::Infinite) {
            let mut line = stroke_line(&stroke, divider);
            let Some(&first) = line.first() else { continue };
            if stroke.closed && Some(&first) != line.last() {
                line.push(first);
            }
            shapes.parts.push(if stroke.dot { Geometry::Point(first) } else { Geometry::Line(line) });
        }
        if let Some(offset) = extrusion_vector(entity).filter(|offset| *offset != DVec3::ZERO) {
            shapes.extrude(offset, matches!(entity, EntityType::Circle(_)));
        }
        let has_no_area = |[(a, _), (b, _), (c, _)]: &[(DVec3, Vec3); 3]| (b - a).cross(c - a) == DVec3::ZERO;
        if !shapes.face_vertices.is_empty() && shapes.face_vertices.as_chunks().0.iter().all(has_no_area) {
            shapes = Self { is_degenerate: true, ..Self::default() };
        }
        shapes
    }

    pub fn is_empty(&self) -> bool {
        self.face_vertices.is_empty() && self.parts.is_empty() && self.texts.is_empty()
    }

    /// Extrudes lines into walls, and hatches into prisms. With `has_caps`, a line also gets a top and a bottom.
    fn extrude(&mut self, offset: DVec3, has_caps: bool) {
        let wall = |a: DVec3, b: DVec3| [a, b, b + offset, a, b + offset, a + offset];
        let caps = |[a, b, c]: [DVec3; 3]| [a, b, c, a + offset, b + offset, c + offset];
        for part in std::mem::take(&mut self.parts) {
            let faces: Vec<_> = match part {
                Geometry::Line(line) => {
                    let fan = line.windows(2).filter(|_| has_caps).map(|side| caps([line[0], side[0], side[1]]));
                    line.windows(2).map(|side| wall(side[0], side[1])).chain(fan).collect()
                }
                Geometry::Hatch(corners) => corners
                    .as_chunks()
                    .0
                    .iter()
                    .flat_map(|&[a, b, c]| [wall(a, b), wall(b, c), wall(c, a), caps([a, b, c])])
                    .collect(),
                _ => Vec::new(),
            };
            self.face_vertices.extend(faces.into_iter().flatten().map(|position| (position, Vec3::ZERO)));
        }
    }
}

/// Runs acadrust's renderer on one entity. Its line type is not applied.
fn compile_entity(document: &mut CadDocument, handle: Handle, divider: &mut CurveDivider) -> Scene {
    let straight = document.get_entity(handle).and_then(|entity| without_curves(entity, divider));
    let original = straight.and_then(|straight| document.replace_entity_arc(handle, Arc::new(straight)));
    // acadrust tessellates all of model space, so model space is changed to contain only this entity.
    let all_handles = set_model_space(document, vec![handle]);
    let visual_style = VisualStyleRequest::Standard(StandardVisualStyle::Realistic);
    let scene = compile(document, &CompileOptions { visual_style, ..CompileOptions::default() });
    set_model_space(document, all_handles);
    original.and_then(|original| document.replace_entity_arc(handle, original));
    scene
}

/// Returns the entities that model space had.
fn set_model_space(document: &mut CadDocument, handles: Vec<Handle>) -> Vec<Handle> {
    let space = document.block_records.get_mut(MODEL_SPACE);
    space.map(|space| std::mem::replace(&mut space.entity_handles, handles)).unwrap_or_default()
}

/// The vertices of a stroke. An arc, a circle or an ellipse is divided again, to the tolerance.
fn stroke_line(stroke: &Stroke, divider: &mut CurveDivider) -> Vec<DVec3> {
    match stroke.curves[..] {
        [Curve::Elliptic { center, u, v, start, sweep }] => {
            let [center, major, minor] = [center, u, v].map(to_dvec3);
            divider.arc(&EllipticArc { center, major, minor, start, sweep })
        }
        _ => stroke.points.iter().copied().map(to_dvec3).collect(),
    }
}

/// Whether the entity's fills are 3D faces, rather than hatches in a plan.
fn has_3d_faces(entity: &EntityType) -> bool {
    use EntityType::{Body, Face3D, Mesh, PolyfaceMesh, PolygonMesh, Region, Solid3D, Surface};
    matches!(
        entity,
        Face3D(_) | Mesh(_) | Solid3D(_) | Body(_) | Region(_) | PolyfaceMesh(_) | PolygonMesh(_) | Surface(_)
    )
}

/// The vector along which the entity's thickness property extrudes it.
fn extrusion_vector(entity: &EntityType) -> Option<DVec3> {
    let (normal, thickness) = match entity {
        EntityType::Line(line) => (line.normal, line.thickness),
        EntityType::Arc(arc) => (arc.normal, arc.thickness),
        EntityType::Circle(circle) => (circle.normal, circle.thickness),
        EntityType::LwPolyline(polyline) => (polyline.normal, polyline.thickness),
        EntityType::Polyline2D(polyline) => (polyline.normal, polyline.thickness),
        EntityType::Solid(solid) => (solid.normal, solid.thickness),
        _ => return None,
    };
    Some(to_dvec3(normal).normalize_or_zero() * thickness)
}

//! One entity, tessellated.

use acadrust::render::{CompileOptions, DrawPath, StandardVisualStyle, VisualStyleRequest, compile};
use acadrust::types::Handle;
use acadrust::{CadDocument, EntityType};
use glam::{DVec3, Vec3};

use super::{MODEL_SPACE, point};
use crate::source::Part;

#[derive(Default)]
pub struct Shapes {
    /// Of its faces' triangles, each with its normal or zero.
    pub corners: Vec<(DVec3, Vec3)>,
    pub parts: Vec<Part>,
    /// As of a dimension or a leader.
    pub texts: Vec<(String, DVec3)>,
    /// Whether it had faces, but none with an area.
    pub is_degenerate: bool,
}

impl Shapes {
    pub fn of(document: &mut CadDocument, handle: Handle) -> Self {
        // acadrust draws model space, so that is made to hold the one entity.
        document.block_records.get_mut(MODEL_SPACE).into_iter().for_each(|space| space.entity_handles = vec![handle]);
        let visual_style = VisualStyleRequest::Standard(StandardVisualStyle::Realistic);
        let scene = compile(document, &CompileOptions { visual_style, ..CompileOptions::default() });
        let Some(entity) = document.get_entity(handle) else { return Self::default() };

        let points = |points: Vec<_>| points.into_iter().map(point).collect::<Vec<_>>();
        let texts = scene.glyphs.into_iter().map(|run| (run.text, point(run.anchor))).collect();
        let mut shapes = Self { texts, ..Self::default() };
        for fill in scene.fills.into_iter().filter(|fill| !fill.background && !fill.triangles.is_empty()) {
            if is_body(entity) {
                let normals =
                    fill.normals.into_iter().map(|it| point(it).as_vec3()).chain(std::iter::repeat(Vec3::ZERO));
                shapes.corners.extend(points(fill.triangles).into_iter().zip(normals));
            } else {
                shapes.parts.push(Part::Hatch(points(fill.triangles)));
            }
        }
        for stroke in scene.strokes.into_iter().filter(|it| shapes.corners.is_empty() && it.path != DrawPath::Infinite)
        {
            let mut line = points(stroke.points);
            line.extend(line.first().copied().filter(|first| stroke.closed && Some(first) != line.last()));
            shapes.parts.extend(
                line.first().copied().map(|first| if stroke.dot { Part::Point(first) } else { Part::Line(line) }),
            );
        }
        if let Some(by) = thickness(entity).filter(|by| *by != DVec3::ZERO) {
            shapes.extrude(by, matches!(entity, EntityType::Circle(_)));
        }
        let is_flat = |[(a, _), (b, _), (c, _)]: &[(DVec3, Vec3); 3]| (b - a).cross(c - a) == DVec3::ZERO;
        if !shapes.corners.is_empty() && shapes.corners.as_chunks().0.iter().all(is_flat) {
            shapes = Self { is_degenerate: true, ..Self::default() };
        }
        shapes
    }

    pub fn is_empty(&self) -> bool {
        self.corners.is_empty() && self.parts.is_empty() && self.texts.is_empty()
    }

    /// Lines become walls, and fills become prisms.
    fn extrude(&mut self, by: DVec3, has_caps: bool) {
        let wall = |a: DVec3, b: DVec3| [a, b, b + by, a, b + by, a + by];
        let caps = |[a, b, c]: [DVec3; 3]| [a, b, c, a + by, b + by, c + by];
        for part in std::mem::take(&mut self.parts) {
            let faces: Vec<_> = match part {
                Part::Line(line) => {
                    let fan = line.windows(2).filter(|_| has_caps).map(|side| caps([line[0], side[0], side[1]]));
                    line.windows(2).map(|side| wall(side[0], side[1])).chain(fan).collect()
                }
                Part::Hatch(corners) => corners
                    .as_chunks()
                    .0
                    .iter()
                    .flat_map(|&[a, b, c]| [wall(a, b), wall(b, c), wall(c, a), caps([a, b, c])])
                    .collect(),
                _ => Vec::new(),
            };
            self.corners.extend(faces.into_iter().flatten().map(|at| (at, Vec3::ZERO)));
        }
    }
}

/// Whether its fills are faces in space, and not marks on a plan.
fn is_body(entity: &EntityType) -> bool {
    use EntityType::{Body, Face3D, Mesh, PolyfaceMesh, PolygonMesh, Region, Solid3D, Surface};
    matches!(
        entity,
        Face3D(_) | Mesh(_) | Solid3D(_) | Body(_) | Region(_) | PolyfaceMesh(_) | PolygonMesh(_) | Surface(_)
    )
}

fn thickness(entity: &EntityType) -> Option<DVec3> {
    let (normal, thickness) = match entity {
        EntityType::Line(it) => (it.normal, it.thickness),
        EntityType::Arc(it) => (it.normal, it.thickness),
        EntityType::Circle(it) => (it.normal, it.thickness),
        EntityType::LwPolyline(it) => (it.normal, it.thickness),
        EntityType::Polyline2D(it) => (it.normal, it.thickness),
        EntityType::Solid(it) => (it.normal, it.thickness),
        _ => return None,
    };
    Some(point(normal).normalize_or_zero() * thickness)
}

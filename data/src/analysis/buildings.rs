//! Rasterises the roofs of the visible buildings and models into a block of heights. Trees are left out.

use std::sync::Arc;

use escarp_core::{CacheKey, Progress, PyramidId, Rect, Result};
use escarp_scene::{Document, Placement, Unit};
use escarp_tiles::{Aabb, Instance, InstanceGroup};
use glam::{DAffine3, DVec2, DVec3};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::own_object::{self, TOLERANCE_M, plan_of};
use crate::pyramid::PointGrid;
use crate::site::Site;
use crate::source::EXACT_MESHES;
use crate::vector::VectorKind;

/// Anything lower than this, such as paving, is part of the ground: a target stands on it, and not inside it.
pub const MIN_OBJECT_HEIGHT_M: f64 = 1.0;
/// A face with less than half of this area, as seen from above, is vertical.
const MIN_DOUBLED_AREA: f64 = 1e-9;

/// The corners of a triangle.
pub type Face = [DVec3; 3];

/// One feature of a vector layer, or one copy of a model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ObjectId {
    Feature { layer_index: usize, row: u32 },
    ModelCopy(usize),
}

/// The building or the model at which a point stands: the faces of one object that are inside a box.
#[derive(Clone, Copy)]
pub struct OwnObject {
    id: ObjectId,
    bounds: Aabb,
    /// Whether it is an open structure, such as a wind turbine.
    pub is_open: bool,
}

pub struct BuildingHeights {
    site: Arc<Site>,
    /// Each copy of a model, with its transform to the scene.
    models: Vec<(Arc<InstanceGroup>, DAffine3)>,
    /// These objects raise no heights.
    pub(super) left_out: Vec<OwnObject>,
}

/// Everything that decides where the roofs are, apart from the terrain.
#[derive(Serialize)]
struct BuildingsKey<'a> {
    /// Each vector layer's features, and the id of the model that it draws at its points.
    layers: Vec<(PyramidId, Option<PyramidId>)>,
    models: Vec<ModelKey<'a>>,
}

#[derive(Serialize)]
struct ModelKey<'a> {
    meshes_serial: u64,
    unit: Option<Unit>,
    own_place: Option<DAffine3>,
    placements: Option<&'a [Placement]>,
}

impl CacheKey for BuildingsKey<'_> {
    const KIND: &'static str = "buildings";
    const VERSION: u32 = 1;
}

/// An id that changes whenever the buildings or models change.
pub fn input_id(site: &Site, document: &Document) -> PyramidId {
    let layers =
        site.vectors.iter().map(|layer| (layer.vectors.id, layer.model_symbol().map(|symbol| symbol.model.content_id)));
    let models = site.models.iter().filter_map(|model| {
        let entry = document.layer(model.layer)?;
        Some(ModelKey {
            meshes_serial: model.group.serial,
            unit: entry.unit,
            own_place: model.own_place,
            placements: entry.placements.as_deref(),
        })
    });
    BuildingsKey { layers: layers.collect(), models: models.collect() }.cache_id()
}

impl OwnObject {
    /// The area of the scene that the object is in.
    pub fn area(&self) -> Rect {
        plan_of(self.bounds).grown(TOLERANCE_M)
    }
}

impl BuildingHeights {
    /// Waits until the features of every layer that has buildings are indexed. That must not happen later, inside a
    /// parallel loop, because indexing holds a lock.
    pub fn new(site: &Arc<Site>, document: &Document, progress: &Progress) -> Result<Self> {
        for layer in &site.vectors {
            if layer.pyramids.iter().any(|pyramid| matches!(pyramid.kind, VectorKind::Solids { .. })) {
                layer.vectors.primitive_index_with(progress)?;
            }
        }
        let mut models = Vec::new();
        for (model, entry) in site.models.iter().filter_map(|model| Some((model, document.layer(model.layer)?))) {
            progress.check()?;
            // A read error is ignored here, because the analysis reports it when it reads the DEM's blocks.
            let transforms = model.copy_transforms(entry, site, |point| site.probe(point).ok()?);
            let group = model.group_within(EXACT_MESHES, progress)?;
            models.extend(transforms.into_iter().flatten().map(|transform| (group.clone(), transform)));
        }
        Ok(Self { site: site.clone(), models, left_out: Vec::new() })
    }

    /// Whether one of [`Self::groups_in`] is a model, and not the objects of a vector layer.
    pub fn is_model(&self, group: &Arc<InstanceGroup>) -> bool {
        self.models.iter().any(|(model, _)| Arc::ptr_eq(model, group))
    }

    /// The instance groups that may overlap `area`, each with its transform to the scene. They include trees.
    pub fn groups_in(&self, area: Rect) -> Result<Vec<(Arc<InstanceGroup>, DAffine3)>> {
        let mut groups = self.models.clone();
        for layer in &self.site.vectors {
            let solids = layer.solids_in(area)?;
            groups.extend(solids.map(|solids| (solids.group, DAffine3::from_translation(solids.origin.extend(0.0)))));
        }
        Ok(groups)
    }

    /// The objects at which a point stands.
    pub fn objects_at(&self, point: DVec2) -> Result<Vec<OwnObject>> {
        // A read error is ignored here, because the analysis reports it when it reads the DEM's blocks.
        let ground_m = |point| self.site.probe(point).ok().flatten().unwrap_or(f64::NAN);
        let mut objects: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let around = Rect::bounding([point]).grown(TOLERANCE_M);
        self.for_each_face(around, |_| true, |id, face| objects.entry(id).or_default().push(face))?;
        let own_part = |(id, faces): (_, Vec<_>)| {
            let bounds = own_object::bounds_at(point, &faces, ground_m)?;
            let is_open = own_object::is_open(faces.into_iter().filter(|&face| is_inside(face, bounds)), bounds);
            Some(OwnObject { id, bounds, is_open })
        };
        Ok(objects.into_iter().filter_map(own_part).collect())
    }

    /// Raises the height at each of `points` to the highest face above it. A void stays a void.
    pub fn raise_heights(&self, heights: &mut [f32], points: PointGrid) -> Result<()> {
        let grid = self.site.grid;
        let area = grid.rect_to_scene(points.rect());
        let to_block =
            |in_scene: DVec3| ((grid.to_grid(in_scene.truncate()) - points.origin) / points.step).extend(in_scene.z);
        self.for_each_face(
            area,
            |instance_bounds| instance_bounds.overlaps(area),
            |id, face| {
                if !self.left_out.iter().any(|own| own.id == id && is_inside(face, own.bounds)) {
                    rasterize_triangle(face.map(to_block), heights, points.side);
                }
            },
        )
    }

    /// Visits the faces, in scene coordinates, of the objects that may overlap `area`. Skips each instance whose bounds
    /// are not `is_wanted`.
    fn for_each_face(
        &self,
        area: Rect,
        is_wanted: impl Fn(Rect) -> bool,
        mut visit: impl FnMut(ObjectId, Face),
    ) -> Result<()> {
        let mut visit_group =
            |group: &InstanceGroup, scene_from_group: DAffine3, id_of_row: &dyn Fn(u32) -> ObjectId| {
                for Instance { mesh, group_from_mesh, row, .. } in
                    group.instances.iter().filter(|instance| instance.is_solid())
                {
                    let to_scene = |in_mesh: glam::Vec3| {
                        scene_from_group.transform_point3(group_from_mesh.transform_point3(in_mesh).into())
                    };
                    let corners = mesh.hierarchy.bounds().corners();
                    if is_wanted(Rect::bounding(corners.map(|corner| to_scene(corner.as_vec3()).truncate()))) {
                        for (face, &[first_vertex, ..]) in mesh.faces().zip(&mesh.triangles) {
                            visit(id_of_row(row + mesh.vertices[first_vertex as usize].row), face.map(to_scene));
                        }
                    }
                }
            };
        for (copy, (group, scene_from_group)) in self.models.iter().enumerate() {
            let corners = group.instances.first().map(|_| group.hierarchy.bounds().corners()).into_iter().flatten();
            if Rect::bounding(corners.map(|corner| scene_from_group.transform_point3(corner).truncate())).overlaps(area)
            {
                visit_group(group, *scene_from_group, &|_| ObjectId::ModelCopy(copy));
            }
        }
        for (layer_index, layer) in self.site.vectors.iter().enumerate() {
            if let Some(solids) = layer.solids_in(area)? {
                let scene_from_group = DAffine3::from_translation(solids.origin.extend(0.0));
                visit_group(&solids.group, scene_from_group, &|row| ObjectId::Feature { layer_index, row });
            }
        }
        Ok(())
    }
}

fn is_inside(face: Face, bounds: Aabb) -> bool {
    face.iter().all(|corner| corner.clamp(bounds.min, bounds.max).distance(*corner) <= TOLERANCE_M)
}

/// The height that a target stands on, if heights are measured from the ground.
pub fn target_base_m(surface_m: f64, ground_m: f64) -> f64 {
    if surface_m - ground_m < MIN_OBJECT_HEIGHT_M { surface_m } else { ground_m }
}

/// The height of a face above or below a point. `None` if the face is vertical, or does not cover the point.
pub fn face_height_at([a, b, c]: Face, point: DVec2) -> Option<f64> {
    let ab = (b - a).truncate();
    let ac = (c - a).truncate();
    let from_a = point - a.truncate();
    let doubled_area = ab.perp_dot(ac);
    // Barycentric coordinates.
    let u = from_a.perp_dot(ac) / doubled_area;
    let v = ab.perp_dot(from_a) / doubled_area;
    let is_covered = doubled_area.abs() >= MIN_DOUBLED_AREA && u.min(v).min(1.0 - u - v) >= -1e-6;
    is_covered.then_some(a.z + u * (b.z - a.z) + v * (c.z - a.z))
}

/// Raises the heights under a triangle to its surface. The triangle's x and y are in samples of the `side` by `side`
/// block.
fn rasterize_triangle(face: Face, heights: &mut [f32], side: usize) {
    let [a, b, c] = face.map(DVec3::truncate);
    if (b - a).perp_dot(c - a).abs() < MIN_DOUBLED_AREA {
        return;
    }
    let bounds = Rect::bounding([a, b, c]);
    let first = bounds.min.ceil().max(DVec2::ZERO);
    let last = bounds.max.floor().min(DVec2::splat(side as f64 - 1.0));
    for y in first.y as i64..=last.y as i64 {
        for x in first.x as i64..=last.x as i64 {
            let height = &mut heights[y as usize * side + x as usize];
            let roof = face_height_at(face, DVec2::new(x as f64, y as f64)).map(|roof| roof as f32);
            *height = roof.filter(|roof| *roof > *height).unwrap_or(*height);
        }
    }
}

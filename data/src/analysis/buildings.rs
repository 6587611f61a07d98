//! Rasterises the roofs of the visible buildings and models into a block of heights. Trees are left out.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use escarp_core::{CacheKey, Progress, PyramidId, Rect, Result};
use escarp_scene::{Document, Placement, Unit};
use escarp_tiles::InstanceGroup;
use glam::{DAffine3, DVec2, DVec3};
use serde::Serialize;

use crate::pyramid::PointGrid;
use crate::site::Site;
use crate::vector::VectorKind;

pub struct BuildingHeights {
    site: Arc<Site>,
    /// Each copy of a model, with its transform to the scene.
    models: Vec<(Arc<InstanceGroup>, DAffine3)>,
}

/// Everything that decides where the roofs are, apart from the terrain.
#[derive(Serialize)]
struct BuildingsKey<'a> {
    /// Each vector layer's features, and the path of the model that it draws at its points.
    layers: Vec<(PyramidId, Option<&'a OsStr>)>,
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
    let layers = site.vectors.iter().map(|layer| (layer.vectors.id, layer.style.model.as_deref().map(Path::as_os_str)));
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
            models.extend(transforms.into_iter().flatten().map(|transform| (model.group.clone(), transform)));
        }
        Ok(Self { site: site.clone(), models })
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

    /// Raises the height at each of `points` to the highest face above it. A void stays a void.
    pub fn raise_heights(&self, heights: &mut [f32], points: PointGrid) -> Result<()> {
        let grid = self.site.grid;
        let area = grid.rect_to_scene(points.rect());
        let to_block =
            |in_scene: DVec3| ((grid.to_grid(in_scene.truncate()) - points.origin) / points.step).extend(in_scene.z);
        for (group, scene_from_group) in self.groups_in(area)? {
            for instance in group.instances.iter().filter(|instance| instance.is_solid()) {
                let to_scene = |in_mesh: glam::Vec3| {
                    scene_from_group.transform_point3(instance.group_from_mesh.transform_point3(in_mesh).into())
                };
                let corners = instance.mesh.hierarchy.bounds().corners();
                if Rect::bounding(corners.map(|corner| to_scene(corner.as_vec3()).truncate())).overlaps(area) {
                    instance
                        .mesh
                        .faces()
                        .for_each(|face| rasterize_triangle(face.map(to_scene).map(to_block), heights, points.side));
                }
            }
        }
        Ok(())
    }
}

/// Raises the heights under a triangle to its surface. The triangle's x and y are in samples of the `side` by `side`
/// block.
fn rasterize_triangle([a, b, c]: [DVec3; 3], heights: &mut [f32], side: usize) {
    let ab = (b - a).truncate();
    let ac = (c - a).truncate();
    let doubled_area = ab.perp_dot(ac);
    if doubled_area.abs() < 1e-9 {
        return;
    }
    let bounds = Rect::bounding([a, b, c].map(DVec3::truncate));
    let first = bounds.min.ceil().max(DVec2::ZERO);
    let last = bounds.max.floor().min(DVec2::splat(side as f64 - 1.0));
    for y in first.y as i64..=last.y as i64 {
        for x in first.x as i64..=last.x as i64 {
            let from_a = DVec2::new(x as f64, y as f64) - a.truncate();
            // Barycentric coordinates.
            let u = from_a.perp_dot(ac) / doubled_area;
            let v = ab.perp_dot(from_a) / doubled_area;
            let roof = (a.z + u * (b.z - a.z) + v * (c.z - a.z)) as f32;
            let height = &mut heights[y as usize * side + x as usize];
            if u.min(v).min(1.0 - u - v) >= -1e-6 && roof > *height {
                *height = roof;
            }
        }
    }
}

//! Merges the 3D objects of an area into one mesh for each texture, for export. A facade gets its wall's plain colour,
//! and a tree becomes a six-sided crown on a trunk.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use escarp_core::{Error, Progress, Rect, Result};
use escarp_scene::Document;
use escarp_tiles::{Instance, Material, Mesh, Species, TextureImage, Vertex};
use glam::{DAffine3, DVec3, Vec2, Vec3};

use crate::analysis::{BuildingHeights, Tin};
use crate::site::Site;

/// The largest simplification error of an object, as a fraction of its size, however large the terrain's error is.
const MAX_RELATIVE_ERROR: f32 = 0.01;

/// The buildings, trees and models of an area, as meshes in scene coordinates.
#[derive(Default)]
pub struct MergedObjects {
    /// Keyed by the serial number of the texture. `None` holds all untextured objects.
    pub(super) batches: BTreeMap<Option<u64>, MergedMesh>,
    pub triangle_count: usize,
}

#[derive(Default)]
pub(super) struct MergedMesh {
    /// The texture, and whether it is alpha-masked.
    pub texture: Option<(Arc<TextureImage>, bool)>,
    /// In scene coordinates.
    pub positions: Vec<DVec3>,
    /// sRGB, from 0 to 1.
    pub colors: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub indices: Vec<u32>,
}

impl MergedObjects {
    /// Collects the objects in the area of `tin`, simplified to within `error_m`. A triangle is included if its centre
    /// is in the area. A mesh with several instances is included or left out whole, by its own centre.
    pub fn collect(
        tin: &Tin,
        site: &Arc<Site>,
        document: &Document,
        error_m: f64,
        progress: &Progress,
    ) -> Result<Self> {
        let mut objects = Self::default();
        let area = tin.area();
        for (group, scene_from_group) in BuildingHeights::new(site, document, progress)?.groups_in(area)? {
            for instance in &group.instances {
                progress.check()?;
                objects.add_instance(instance, scene_from_group, area, error_m as f32);
                if objects.triangle_count + tin.triangles.len() > Tin::MAX_TRIANGLES {
                    let cause =
                        "with its objects the model has over 4 million triangles; hide some, or choose less ground";
                    return Err(Error::Analysis(cause.into()));
                }
            }
        }
        Ok(objects)
    }

    fn add_instance(&mut self, instance: &Instance, scene_from_group: DAffine3, area: Rect, error_m: f32) {
        let mesh =
            if let Material::Foliage(species) = instance.mesh.material { tree_mesh(species) } else { &*instance.mesh };
        let to_scene = |in_mesh: Vec3| {
            scene_from_group.transform_point3(instance.group_from_mesh.transform_point3(in_mesh).into())
        };
        let bounds = mesh.hierarchy.bounds();
        let size_m = to_scene(bounds.min.as_vec3()).distance(to_scene(bounds.max.as_vec3())) as f32;
        // In the mesh's own units.
        let max_error = (error_m / size_m).min(MAX_RELATIVE_ERROR) * bounds.size().length() as f32;
        let level = mesh.levels.iter().rfind(|level| level.error <= max_error).unwrap_or(&mesh.levels[0]);

        let texture = match &mesh.material {
            Material::Textured { picture, is_cut_out } => Some((picture.clone(), *is_cut_out)),
            _ => None,
        };
        let key = texture.as_ref().map(|(image, _)| image.serial);
        let mut new_indices = vec![None; mesh.vertices.len()];
        let is_instanced = Arc::strong_count(&instance.mesh) > 1;
        let is_inside = |corners: &&[u32; 3]| {
            let centroid = corners.iter().map(|&corner| mesh.vertices[corner as usize].position).sum::<Vec3>() / 3.0;
            area.contains(to_scene(if is_instanced { bounds.center().as_vec3() } else { centroid }).truncate())
        };
        let to_float = |color: [u8; 3]| Vec3::from(color.map(f32::from)) / 255.0;
        for corners in level.indices.as_chunks().0.iter().filter(is_inside) {
            let batch = self
                .batches
                .entry(key)
                .or_insert_with(|| MergedMesh { texture: texture.clone(), ..MergedMesh::default() });
            for &corner in corners {
                let index = *new_indices[corner as usize].get_or_insert_with(|| {
                    let Vertex { position, uv, color: [red, green, blue, _], .. } = mesh.vertices[corner as usize];
                    batch.positions.push(to_scene(position));
                    batch.colors.push(to_float([red, green, blue]) * to_float(instance.tint));
                    batch.uvs.push(uv);
                    batch.positions.len() as u32 - 1
                });
                batch.indices.push(index);
            }
            self.triangle_count += 1;
        }
    }
}

/// A simple tree mesh, one unit tall.
fn tree_mesh(species: Species) -> &'static Mesh {
    /// For each species, the radius and height of each ring of vertices, from the foot of the trunk up.
    const PROFILES: [&[(f32, f32)]; 2] = [
        &[(0.03, -0.2), (0.03, 0.22), (0.4, 0.45), (0.34, 0.8), (0.0, 1.0)],
        &[(0.02, -0.2), (0.02, 0.12), (0.22, 0.14), (0.0, 1.0)],
    ];
    const SIDES: u32 = 6;
    static TREES: LazyLock<[Mesh; 2]> = LazyLock::new(|| {
        PROFILES.map(|rings| {
            let vertex = |index: u32| {
                let (radius, height) = rings[(index / SIDES) as usize];
                let outward = Vec2::from_angle(std::f32::consts::TAU * (index % SIDES) as f32 / SIDES as f32);
                let is_trunk = index < 2 * SIDES;
                Vertex::new((outward * radius).extend(height), if is_trunk { [190, 130, 130] } else { [255; 3] })
            };
            let count = rings.len() as u32 * SIDES;
            let quad = |index: u32| {
                let next = index / SIDES * SIDES + (index + 1) % SIDES;
                [index, next, next + SIDES, index, next + SIDES, index + SIDES]
            };
            let indices: Vec<_> = (0..count - SIDES).flat_map(quad).collect();
            Mesh::new((0..count).map(vertex).collect(), &indices, Material::Plain).expect("a tree has an area")
        })
    });
    &TREES[species as usize]
}

//! The objects of an area, merged into one mesh for each material. A facade is its wall's plain colour, and a
//! tree is a crown of six sides on a trunk.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DVec3, Vec2, Vec3};

use crate::analysis::{Buildings, Tin};
use crate::objects::{Instance, Material, Mesh, Picture, Species, Vertex};
use crate::pyramid::Progress;
use crate::scene::Scene;
use crate::site::Site;
use crate::space::Rect;
use crate::{Error, Result};

/// However much the ground may stray, an object strays by no more than this share of its size.
const MOST_ERROR: f32 = 0.01;

#[derive(Default)]
pub struct Yard {
    /// By their picture's serial.
    pub(super) batches: BTreeMap<Option<u64>, Batch>,
    pub triangle_count: usize,
}

#[derive(Default)]
pub(super) struct Batch {
    /// With whether its clear parts are holes.
    pub picture: Option<(Arc<Picture>, bool)>,
    /// In scene coordinates.
    pub places: Vec<DVec3>,
    /// sRGB, from 0 to 1.
    pub colors: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub indices: Vec<u32>,
}

impl Yard {
    /// A triangle or a whole symbol belongs to it if its middle lies over the ground.
    pub fn over(tin: &Tin, site: &Arc<Site>, scene: &Scene, error_m: f64, progress: &Progress) -> Result<Self> {
        let (mut yard, area) = (Self::default(), tin.area());
        for (group, stance) in Buildings::of(site, scene).groups_over(area)? {
            for instance in &group.instances {
                progress.check()?;
                yard.add(instance, stance, area, error_m as f32);
                if yard.triangle_count + tin.triangles.len() > Tin::MOST_TRIANGLES {
                    let cause =
                        "with its objects the model has over 4 million triangles; hide some, or choose less ground";
                    return Err(Error::Analysis(cause.into()));
                }
            }
        }
        Ok(yard)
    }

    fn add(&mut self, instance: &Instance, scene_from_group: DAffine3, area: Rect, error_m: f32) {
        let mesh =
            if let Material::Foliage(species) = instance.mesh.material { tree(species) } else { &*instance.mesh };
        let place = |at: Vec3| scene_from_group.transform_point3(instance.group_from_mesh.transform_point3(at).into());
        let bounds = mesh.hierarchy.bounds();
        let size_m = place(bounds.min.as_vec3()).distance(place(bounds.max.as_vec3())) as f32;
        let allowed = (error_m / size_m).min(MOST_ERROR) * bounds.size().length() as f32;
        let level = mesh.levels.iter().rfind(|level| level.error <= allowed).unwrap_or(&mesh.levels[0]);

        let picture = match &mesh.material {
            Material::Textured { picture, is_cut_out } => Some((picture.clone(), *is_cut_out)),
            _ => None,
        };
        let (key, mut known) = (picture.as_ref().map(|it| it.0.serial), vec![None; mesh.vertices.len()]);
        let is_symbol = Arc::strong_count(&instance.mesh) > 1;
        let is_inside = |corners: &&[u32; 3]| {
            let middle = corners.iter().map(|&it| mesh.vertices[it as usize].position).sum::<Vec3>() / 3.0;
            area.contains(place(if is_symbol { bounds.center().as_vec3() } else { middle }).truncate())
        };
        let shade = |color: [u8; 3]| Vec3::from(color.map(f32::from)) / 255.0;
        for corners in level.indices.as_chunks().0.iter().filter(is_inside) {
            let batch =
                self.batches.entry(key).or_insert_with(|| Batch { picture: picture.clone(), ..Batch::default() });
            for &corner in corners {
                let index = *known[corner as usize].get_or_insert_with(|| {
                    let Vertex { position, uv, color: [red, green, blue, _], .. } = mesh.vertices[corner as usize];
                    batch.places.push(place(position));
                    batch.colors.push(shade([red, green, blue]) * shade(instance.tint));
                    batch.uvs.push(uv);
                    batch.places.len() as u32 - 1
                });
                batch.indices.push(index);
            }
            self.triangle_count += 1;
        }
    }
}

/// One unit tall.
fn tree(species: Species) -> &'static Mesh {
    /// Each ring's radius and height, from the foot of the trunk up.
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
                Vertex::new(
                    (outward * radius).extend(height),
                    if index < 2 * SIDES { [190, 130, 130] } else { [255; 3] },
                )
            };
            let count = rings.len() as u32 * SIDES;
            let quad = |at: u32| {
                let next = at / SIDES * SIDES + (at + 1) % SIDES;
                [at, next, next + SIDES, at, next + SIDES, at + SIDES]
            };
            let indices: Vec<_> = (0..count - SIDES).flat_map(quad).collect();
            Mesh::new((0..count).map(vertex).collect(), &indices, Material::Plain).expect("a tree has an area")
        })
    });
    &TREES[species as usize]
}

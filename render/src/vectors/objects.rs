//! The groups of objects about a view, and the instances of them that are drawn.
//!
//! *Offset* coordinates are true metres from the eye, before exaggeration and curvature.

use std::sync::Arc;

use escarp_data::objects::{CUBE, Group, Instance, Material, Mesh, Node};
use escarp_data::scene::LayerId;
use escarp_data::space::Rect;
use escarp_data::vector::{Content, Kind};
use glam::{Affine3, DAffine3, DVec3, Vec3};

use super::{Sight, Thing};
use crate::terrain::{Drape, Horizon};
use crate::{Shot, Viewpoint};

/// The largest that an object tile's cell may look.
const CELL_PX: f64 = 4.0;
/// Objects out of view are kept within this many times their height, which is their shadow under a sun 5° up.
const SHADOW_REACH: f64 = 11.5;
/// How far a simplified mesh may stray.
const ERROR_PX: f32 = 0.7;
/// A mesh that looks smaller than the first is a box of its mean colour, and under the second nothing.
const IMPOSTOR_PX: f32 = 3.0;
const UNSEEN_PX: f64 = 0.3;

/// A group in its place.
pub struct Stood {
    pub group: Arc<Group>,
    pub scene_from_group: DAffine3,
    layer: LayerId,
    /// Which of a model's copies it is.
    copy: Option<usize>,
}

pub struct Drawn<'a> {
    pub mesh: &'a Arc<Mesh>,
    pub level: usize,
    pub offset_from_mesh: Affine3,
    pub tint: [u8; 3],
    pub distance: f32,
}

#[derive(Default)]
pub struct Objects {
    pub stood: Vec<Stood>,
}

impl Stood {
    pub fn offset_from_group(&self, viewpoint: &Viewpoint) -> DAffine3 {
        DAffine3::from_translation(-viewpoint.camera.eye) * self.scene_from_group
    }
}

impl Objects {
    pub fn select(&mut self, shot: &Shot, sight: &mut Sight) {
        self.stood.clear();
        let reach = if shot.is_natural() && !shot.quality.spared.object_shadows { SHADOW_REACH } else { 0.0 };
        for layer in &shot.site.vectors {
            for pyramid in layer.pyramids.iter().filter(|pyramid| matches!(pyramid.kind, Kind::Solids { .. })) {
                for tile in sight.cover(pyramid, CELL_PX * coarseness(shot), reach) {
                    let Some(Content::Solids(solids)) = sight.ground.vector(tile).map(|tile| &tile.content) else {
                        continue;
                    };
                    self.add(&solids.group, DAffine3::from_translation(solids.origin.extend(0.0)), layer.id, None);
                }
            }
        }
    }

    /// Seats the placed models on the ground as it is drawn, or where that is out of view as it is loaded.
    pub fn seat_models(&mut self, shot: &Shot, drape: &mut Drape) {
        let (site, ground) = (shot.site, drape.ground);
        let mut height = |at| Some(site.grid.to_grid(at)).and_then(|at| drape.height(at).or_else(|| ground.height(at)));
        for (model, layer) in site.models.iter().filter_map(|model| Some((model, shot.scene.layer(model.layer)?))) {
            for (copy, stance) in model.stances(layer, site, &mut height).into_iter().enumerate() {
                if let Some(stance) = stance {
                    self.add(&model.group, stance, layer.id, Some(copy));
                }
            }
        }
    }

    fn add(&mut self, group: &Arc<Group>, scene_from_group: DAffine3, layer: LayerId, copy: Option<usize>) {
        self.stood.extend((!group.instances.is_empty()).then(|| Stood {
            group: group.clone(),
            scene_from_group,
            layer,
            copy,
        }));
    }

    /// The instances in view, each at the coarsest level that its screen error allows.
    pub fn drawn(&self, shot: &Shot, horizon: &Horizon) -> Vec<Drawn<'_>> {
        let viewpoint = &shot.viewpoint;
        let (frustum, mut drawn) = (viewpoint.frustum(2.0), Vec::new());
        let px_per_m = viewpoint.focal_px * viewpoint.exaggeration.max(1.0) / coarseness(shot);
        for stood in &self.stood {
            let (place, distance) = (stood.scene_from_group, std::cell::Cell::new(0.0));
            let is_seen = |node: &Node| {
                let middle = place.transform_point3(node.min.midpoint(node.max).as_dvec3());
                let half = place.matrix3.abs() * (node.max - node.min).as_dvec3() / 2.0;
                let area = Rect { min: (middle - half).truncate(), max: (middle + half).truncate() };
                let extent = viewpoint.extent(area, (middle.z - half.z) as f32, (middle.z + half.z) as f32);
                distance.set(extent.distance());
                let is_large = 2.0 * half.length() * px_per_m > UNSEEN_PX * distance.get();
                is_large && frustum.meets(&extent) && !horizon.hides(&extent)
            };
            let offset_from_group = stood.offset_from_group(viewpoint).as_affine3();
            for index in stood.group.hierarchy.search(is_seen) {
                drawn.push(detail(
                    &stood.group.instances[index],
                    offset_from_group,
                    distance.get() as f32,
                    px_per_m as f32,
                ));
            }
        }
        drawn
    }

    /// The first thing that counts on the way from the eye through a relative point, and how many times as far off
    /// as that it is.
    pub fn hit(&self, viewpoint: &Viewpoint, relative: DVec3, counts: fn(&Instance) -> bool) -> Option<(f64, Thing)> {
        let hits = self.stood.iter().filter_map(|stood| {
            // The ray is taken as straight through the group, with the Earth's drop as it is there.
            let middle =
                stood.scene_from_group.transform_point3(stood.group.hierarchy.bounds().center()) - viewpoint.camera.eye;
            let passing = relative * (middle.dot(relative) / relative.length_squared()).max(1e-6);
            let direction = (viewpoint.in_scene(passing) - viewpoint.camera.eye) * relative.length() / passing.length();
            let group_from_offset = stood.offset_from_group(viewpoint).inverse();
            let (share, row) = stood.group.hit_among(
                counts,
                group_from_offset.translation.as_vec3(),
                group_from_offset.transform_vector3(direction).as_vec3(),
            )?;
            let layer = stood.layer;
            Some((share.into(), stood.copy.map_or(Thing::Feature { layer, row }, |copy| Thing::Model { layer, copy })))
        });
        hits.min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0))
    }

    pub fn stance(&self, layer: LayerId, copy: usize) -> Option<DAffine3> {
        self.stood.iter().find(|it| (it.layer, it.copy) == (layer, Some(copy))).map(|it| it.scene_from_group)
    }
}

fn coarseness(shot: &Shot) -> f64 {
    f64::from(shot.quality.spared.object_halvings).exp2()
}

fn detail(instance: &Instance, offset_from_group: Affine3, distance: f32, px_per_m: f32) -> Drawn<'_> {
    let (mesh, offset_from_mesh, tint) = (&instance.mesh, offset_from_group * instance.group_from_mesh, instance.tint);
    let axes = offset_from_mesh.matrix3;
    let px_per_unit =
        [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3::length).into_iter().fold(0.0, f32::max) * px_per_m / distance;
    let bounds = mesh.hierarchy.bounds();
    let size = bounds.size().as_vec3();
    let is_complex = mesh.triangles.len() > CUBE.triangles.len() && !matches!(mesh.material, Material::Facade { .. });
    if is_complex && size.length() * px_per_unit < IMPOSTOR_PX {
        let base = bounds.center().with_z(bounds.min.z).as_vec3();
        let mesh_from_cube =
            Affine3::from_translation(base) * Affine3::from_scale(size.max(Vec3::splat(size.length() / 100.0)));
        let tint =
            [0, 1, 2].map(|channel| (u32::from(tint[channel]) * u32::from(mesh.mean_color[channel]) / 255) as u8);
        return Drawn { mesh: &CUBE, level: 0, offset_from_mesh: offset_from_mesh * mesh_from_cube, tint, distance };
    }
    let level = mesh.levels.iter().rposition(|level| level.error * px_per_unit <= ERROR_PX).unwrap_or(0);
    Drawn { mesh, level, offset_from_mesh, tint, distance }
}

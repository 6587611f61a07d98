//! The objects that cast shadows, block the sky and show in water, with a hierarchy that finds those in a light map.

use std::cell::Cell;
use std::sync::Arc;

use escarp_plan::{FramePlan, ObjectShading};
use escarp_tiles::{Bvh, BvhNode, Instance, InstanceGroup, Material, Mesh};
use glam::{Affine3, DAffine3, DVec3, Vec2, Vec3, Vec3A};
use rustc_hash::FxHashSet;

use crate::frame::is_quick;
use crate::shaders::MEAN_TREE_BRIGHTNESS;
use crate::textures::tree_impostors;

/// A simplified mesh may be wrong by this many of a light map's cells.
const MAX_ERROR_CELLS: f32 = 0.5;

#[derive(Clone)]
struct CasterGroup {
    group: Arc<InstanceGroup>,
    scene_from_group: DAffine3,
}

#[derive(Default)]
pub struct Casters {
    /// In the order of the hierarchy's leaves.
    groups: Vec<CasterGroup>,
    hierarchy: Bvh,
    /// The scene coordinates of the hierarchy's origin.
    origin: DVec3,
    /// Whether this frame leaves the objects' shadows out. The groups are kept, and so are their maps.
    is_skipped: bool,
}

/// A parallel projection of the scene onto a square of samples, which are at whole x and y.
pub struct MapView {
    pub map_from_scene: DAffine3,
    pub samples: usize,
}

/// Where a ray meets an object.
#[derive(Clone, Copy, Default)]
pub struct CasterHit {
    /// In sRGB.
    pub color: Vec3,
    /// Faces the ray's origin, and is zero for foliage.
    pub normal: Vec3,
}

impl CasterGroup {
    fn identity(&self) -> (u64, [u64; 12]) {
        (self.group.serial, self.scene_from_group.to_cols_array().map(f64::to_bits))
    }
}

/// Whether a box, after a transform, reaches a square of samples.
fn reaches(map_from_node: &Affine3, node: &BvhNode, samples: usize) -> bool {
    let center = map_from_node.transform_point3(node.min.midpoint(node.max)).truncate();
    let half_size = (map_from_node.matrix3.abs() * (node.max - node.min)).truncate() / 2.0;
    let half_square = Vec2::splat(samples as f32 / 2.0);
    (center - half_square).abs().cmple(half_size + half_square + 1.0).all()
}

/// The items of a hierarchy that a ray reaches before `max_distance`, which may shrink during the search.
fn items_within(
    hierarchy: &Bvh,
    origin: Vec3,
    direction: Vec3,
    max_distance: &Cell<f32>,
) -> impl Iterator<Item = usize> {
    let (origin, per_distance) =
        (Vec3A::from(origin), Vec3A::from(direction).recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20)));
    hierarchy.search(move |node| {
        let [to_min, to_max] = [node.min, node.max].map(|corner| (Vec3A::from(corner) - origin) * per_distance);
        to_min.min(to_max).max_element().max(0.0) <= to_min.max(to_max).min_element().min(max_distance.get())
    })
}

impl Casters {
    fn new(mut groups: Vec<CasterGroup>, origin: DVec3) -> Self {
        let hierarchy = Bvh::build(&mut groups, 1, |caster| {
            let from_origin = DAffine3::from_translation(-origin) * caster.scene_from_group;
            let [min, max] = caster.group.hierarchy.transformed_bounds(from_origin.as_affine3());
            // The margin covers the rounding of positions that are far from the origin.
            let margin = min.abs().max(max.abs()) * 1e-6;
            [min - margin, max + margin]
        });
        Self { groups, hierarchy, origin, is_skipped: false }
    }

    /// Replaces the groups with the plan's. Returns those that have come, gone or moved, if any have.
    pub fn update(&mut self, plan: &FramePlan) -> Option<Self> {
        self.is_skipped = plan.quality.spared.object_shadows;
        if self.is_skipped {
            return None;
        }
        let has_trees = plan.objects.batches.iter().any(|batch| batch.shading == ObjectShading::Foliage);
        let awaits_trees = has_trees && tree_impostors(!is_quick(plan)).is_none();
        let has_shadows = plan.is_natural() && !awaits_trees;
        let placed = plan.objects.groups().iter().filter(|_| has_shadows);
        let groups: Vec<_> = placed
            .map(|placed| CasterGroup { group: placed.group.clone(), scene_from_group: placed.scene_from_group })
            .collect();
        let mut changed = Vec::new();
        for (these, others) in [(&groups, &self.groups), (&self.groups, &groups)] {
            let others: FxHashSet<_> = others.iter().map(CasterGroup::identity).collect();
            changed.extend(these.iter().filter(|caster| !others.contains(&caster.identity())).cloned());
        }
        if changed.is_empty() {
            return None;
        }
        let origin = plan.viewpoint.camera.eye;
        *self = Self::new(groups, origin);
        Some(Self::new(changed, origin))
    }

    /// Whether any object affects this frame's light.
    pub fn are_active(&self) -> bool {
        !self.is_skipped && !self.groups.is_empty()
    }

    fn groups_in(&self, view: &MapView) -> impl Iterator<Item = &CasterGroup> {
        let map_from_node = (view.map_from_scene * DAffine3::from_translation(self.origin)).as_affine3();
        self.hierarchy.search(move |node| reaches(&map_from_node, node, view.samples)).map(|index| &self.groups[index])
    }

    /// Whether any object may be in a view.
    pub fn are_in(&self, view: &MapView) -> bool {
        self.instances_in(view).next().is_some()
    }

    /// The instances that may be in a view, each with the transform from its mesh to the view.
    pub fn instances_in(&self, view: &MapView) -> impl Iterator<Item = (&Instance, Affine3)> {
        self.groups_in(view).flat_map(move |caster| {
            let map_from_group = (view.map_from_scene * caster.scene_from_group).as_affine3();
            caster.group.hierarchy.search(move |node| reaches(&map_from_group, node, view.samples)).map(move |index| {
                let instance = &caster.group.instances[index];
                (instance, map_from_group * instance.group_from_mesh)
            })
        })
    }

    /// The nearest object on a ray in scene coordinates, within `max_distance` times the direction.
    pub fn cast_ray(&self, origin: DVec3, direction: Vec3, max_distance: f32) -> Option<CasterHit> {
        let max_distance = &Cell::new(max_distance);
        let mut nearest = None;
        for index in items_within(&self.hierarchy, (origin - self.origin).as_vec3(), direction, max_distance) {
            let CasterGroup { group, scene_from_group } = &self.groups[index];
            let group_from_scene = scene_from_group.inverse();
            let start = group_from_scene.transform_point3(origin).as_vec3();
            let heading = group_from_scene.transform_vector3(direction.as_dvec3()).as_vec3();
            for instance in
                items_within(&group.hierarchy, start, heading, max_distance).map(|index| &group.instances[index])
            {
                let Instance { mesh, mesh_from_group, tint, .. } = instance;
                let hit = mesh.nearest_triangle(
                    mesh_from_group.transform_point3(start),
                    mesh_from_group.transform_vector3(heading),
                );
                let Some((distance, triangle)) = hit.filter(|&(distance, _)| distance < max_distance.get()) else {
                    continue;
                };
                max_distance.set(distance);
                let [a, b, c, color] = mesh.triangles[triangle];
                let [a, b, c] = [a, b, c].map(|corner| mesh.vertices[corner as usize].position);
                let axes = scene_from_group.matrix3.as_mat3() * instance.group_from_mesh.matrix3;
                let normal = (axes * (b - a)).cross(axes * (c - a)).normalize_or_zero();
                nearest = Some(match instance.is_solid() {
                    true => CasterHit {
                        color: tinted(color.to_le_bytes(), *tint),
                        normal: normal * -normal.dot(direction).signum(),
                    },
                    false => CasterHit { color: tinted([255; 4], *tint) * MEAN_TREE_BRIGHTNESS, normal: Vec3::ZERO },
                });
            }
        }
        nearest
    }
}

/// The product of two sRGB colours, from 0 to 1.
pub fn tinted(color: [u8; 4], tint: [u8; 3]) -> Vec3 {
    Vec3::from([0, 1, 2].map(|channel| f32::from(color[channel]) * f32::from(tint[channel]))) / (255.0 * 255.0)
}

/// Visits the corners and the colour of each of a mesh's triangles that may reach a square of samples. They are those of
/// a simplified mesh, if it is exact enough and has fewer than the hierarchy would find.
pub fn for_each_triangle(
    mesh: &Mesh,
    map_from_mesh: &Affine3,
    samples: usize,
    mut visit: impl FnMut([Vec3; 3], [u8; 4]),
) {
    let corners =
        |indices: [u32; 3]| indices.map(|index| map_from_mesh.transform_point3(mesh.vertices[index as usize].position));
    let cells_per_unit = map_from_mesh.matrix3.row(0).length().max(map_from_mesh.matrix3.row(1).length());
    let level = mesh.levels.iter().rposition(|level| level.error * cells_per_unit <= MAX_ERROR_CELLS).unwrap_or(0);
    let [min, max] = mesh.hierarchy.transformed_bounds(*map_from_mesh);
    let share_in_map = (samples as f32 / (max - min).truncate()).min(Vec2::ONE).element_product();
    let simplified = mesh.levels[level].indices.as_chunks().0;
    if level > 0 && (simplified.len() as f32) < 2.0 * share_in_map * mesh.triangles.len() as f32 {
        let [red, green, blue] = mesh.mean_color;
        return simplified.iter().for_each(|&indices| visit(corners(indices), [red, green, blue, 255]));
    }
    let mut visit_triangle = |&[a, b, c, color]: &[u32; 4]| visit(corners([a, b, c]), color.to_le_bytes());
    if share_in_map == 1.0 || mesh.triangles.len() <= 16 {
        mesh.triangles.iter().for_each(visit_triangle);
    } else {
        mesh.hierarchy
            .search(|node| reaches(map_from_mesh, node, samples))
            .for_each(|index| visit_triangle(&mesh.triangles[index]));
    }
}

/// The radius of a tree's crown in tree heights, and whether it is a conifer. `None` for any other mesh.
pub fn tree_crown(mesh: &Mesh) -> Option<(f32, bool)> {
    let Material::Foliage(species) = mesh.material else { return None };
    Some((mesh.vertices[0].position.x.abs(), species == escarp_tiles::Species::Conifer))
}

//! Selects the groups of 3D objects in and near a view, culls their instances, and chooses each instance's level of
//! detail.
//!
//! *Offset* coordinates are metres from the eye along the scene's axes, before exaggeration and curvature.

use std::sync::Arc;

use escarp_core::{LayerId, Rect, ScenePos};
use escarp_tiles::{BvhNode, Instance, InstanceGroup, Material, Mesh, UNIT_CUBE, VectorPayload};
use glam::{Affine3, DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::fleets::{PlacedFleet, place_fleet};
use super::served_models::finest_group;
use super::{CullContext, PickTarget};
use crate::terrain::{Horizon, MeshQuery, TileRequests};
use crate::{FrameRequest, ViewRay, Viewpoint};

/// The maximum on-screen size of a cell of an object tile.
const MAX_CELL_PX: f64 = 4.0;
/// Objects out of view are kept within this many times their height: the length of a shadow at 5° sun elevation.
const SHADOW_LENGTH_PER_HEIGHT: f64 = 11.5;
/// The maximum screen-space error of a simplified mesh.
const MAX_ERROR_PX: f32 = 0.7;
/// A mesh that is smaller than this on screen is drawn as a box of its mean colour.
const MAX_BOX_PROXY_PX: f32 = 3.0;
/// A live view does not draw an instance that is smaller than this on screen. An export draws every instance.
const MIN_SIZE_PX: f64 = 0.3;
/// The instances in a box that is smaller than this on screen are culled together, and not one by one.
const MAX_CLUSTER_PX: f64 = 24.0;

/// A group of instances with its position in the scene.
pub struct PlacedGroup {
    pub group: Arc<InstanceGroup>,
    pub scene_from_group: DAffine3,
    origin: GroupOrigin,
}

/// What a placed group is part of.
#[derive(Clone, Copy, PartialEq)]
enum GroupOrigin {
    VectorTile(LayerId),
    /// `copy` is the index of this copy of the model.
    Model {
        layer: LayerId,
        copy: usize,
    },
    /// A moving object is not picked, and hides no label.
    Fleet {
        tint: [u8; 3],
    },
}

/// One visible instance, with its level of detail.
pub struct DrawInstance<'a> {
    pub mesh: &'a Arc<Mesh>,
    /// The index of the mesh's level of detail.
    pub level: usize,
    pub offset_from_mesh: Affine3,
    pub tint: [u8; 3],
    /// The [`Viewpoint::lod_distance`] of the instance's bounding box, in metres.
    pub distance: f32,
}

/// The groups of objects that a frame draws or casts rays against.
#[derive(Default)]
pub struct ObjectSelection {
    pub groups: Vec<PlacedGroup>,
}

impl PlacedGroup {
    /// The transform to metres from the eye, before exaggeration and curvature.
    pub fn offset_from_group(&self, viewpoint: &Viewpoint) -> DAffine3 {
        DAffine3::from_translation(-viewpoint.camera.eye) * self.scene_from_group
    }

    /// Approximates a ray near this group by a straight line in offset coordinates. Returns the ray parameter (a
    /// multiple of the ray's direction) at the line's start, that start point, and the line's direction.
    fn straighten_ray(&self, viewpoint: &Viewpoint, ray: ViewRay) -> (f64, DVec3, DVec3) {
        let to_offset = |relative: DVec3| viewpoint.to_scene(relative) - viewpoint.camera.eye;
        let bounds = self.group.hierarchy.bounds();
        let to_center = self.scene_from_group.transform_point3(bounds.center()) - viewpoint.camera.eye;
        if ray.extends_backward {
            let direction = ray.direction.with_z(ray.direction.z / viewpoint.exaggeration);
            let diameter_m = (self.scene_from_group.matrix3.abs() * bounds.size()).length();
            let to_closest_m = (to_center - to_offset(ray.origin)).dot(direction.normalize());
            let multiple = (to_closest_m - diameter_m) / direction.length();
            return (multiple, to_offset(ray.at(multiple)), direction);
        }
        // Curvature bends the ray in scene coordinates. It is approximated by the straight line from the eye through
        // the ray's closest point to the group's centre.
        let closest = ray.direction * (to_center.dot(ray.direction) / ray.direction.length_squared()).max(1e-6);
        (0.0, DVec3::ZERO, to_offset(closest) * ray.direction.length() / closest.length())
    }
}

impl ObjectSelection {
    /// Replaces the groups with those of the vector layers' solids. [`Self::place_models`] adds the models.
    pub fn select(&mut self, request: &FrameRequest, cull: &mut CullContext) {
        self.groups.clear();
        let margin_per_height = shadow_margin_per_height(request);
        for layer in &request.content.vectors {
            if let Some(tile_set) = &layer.solids {
                for tile in cull.select_tiles(tile_set, MAX_CELL_PX * lod_bias_factor(request), margin_per_height) {
                    let Some(VectorPayload::Solids(solids)) = cull.terrain.vector_tile(tile).map(|tile| &tile.content)
                    else {
                        continue;
                    };
                    self.add(
                        &solids.group,
                        DAffine3::from_translation(solids.origin.extend(0.0)),
                        GroupOrigin::VectorTile(layer.id),
                    );
                }
            }
        }
    }

    /// Adds each copy of each model, placed on the drawn mesh. Where the mesh is culled, the loaded heights are used.
    pub fn place_models(&mut self, request: &FrameRequest, mesh_query: &mut MeshQuery, requests: &mut TileRequests) {
        let content = request.content;
        let terrain = mesh_query.terrain;
        let mut height = |ScenePos(scene_pos)| {
            let grid_pos = content.grid.to_grid(scene_pos);
            mesh_query.height(grid_pos).or_else(|| terrain.height(grid_pos))
        };
        for model in content.models.iter().filter(|model| request.document.layer(model.layer).is_some()) {
            let transforms = model.copy_transforms(request.placements(model), content, &mut height);
            let group = finest_group(model, &transforms, request, terrain, requests);
            for (copy, transform) in transforms.into_iter().enumerate() {
                if let Some(scene_from_group) = transform {
                    self.add(group, scene_from_group, GroupOrigin::Model { layer: model.layer, copy });
                }
            }
        }
    }

    /// Adds the moving objects that are in or near the view.
    pub fn place_fleets<'a>(
        &mut self,
        request: &FrameRequest<'a>,
        mesh_query: &mut MeshQuery<'a>,
        requests: &mut TileRequests,
    ) {
        let placed =
            request.content.fleets.iter().filter_map(|fleet| place_fleet(fleet, request, mesh_query, requests));
        for PlacedFleet { group, copies } in placed {
            for (scene_from_group, tint) in copies {
                self.add(group, scene_from_group, GroupOrigin::Fleet { tint });
            }
        }
    }

    fn add(&mut self, group: &Arc<InstanceGroup>, scene_from_group: DAffine3, origin: GroupOrigin) {
        if !group.instances.is_empty() {
            self.groups.push(PlacedGroup { group: group.clone(), scene_from_group, origin });
        }
    }

    /// The visible instances, each at the coarsest level of detail that its screen-space error allows. They are listed
    /// in several parts.
    pub fn visible_instances(&self, request: &FrameRequest, horizon: &Horizon) -> Vec<Vec<DrawInstance<'_>>> {
        let viewpoint = &request.viewpoint;
        let frustum = viewpoint.frustum(2.0);
        // The on-screen size of one metre at a distance of one metre.
        let px_per_m = viewpoint.focal_px * viewpoint.exaggeration.max(1.0) / lod_bias_factor(request);
        // The bias counts twice here. A frame that is short of time then also skips most of the objects that coarse
        // tiles have enlarged, which would be several pixels wide.
        let min_size_px = if request.velocity.is_some() { MIN_SIZE_PX * lod_bias_factor(request) } else { 0.0 };
        let parts = self.groups.par_iter().fold(Vec::new, |mut visible, placed| {
            let abs_axes = placed.scene_from_group.matrix3.abs();
            // The last node that was visible, if it is small on screen.
            let mut cluster: Option<BvhNode> = None;
            let scene_from_group = placed.scene_from_group;
            // The distance of the node that was tested last, which is the leaf of the instance that the search yields.
            let distance = std::cell::Cell::new(0.0);
            let is_visible = |node: &BvhNode| {
                let center = scene_from_group.transform_point3(node.min.midpoint(node.max).as_dvec3());
                let half_size = abs_axes * (node.max - node.min).as_dvec3() / 2.0;
                let min = center - half_size;
                let max = center + half_size;
                let area = Rect { min: min.truncate(), max: max.truncate() };
                let aabb = viewpoint.relative_aabb(area, min.z as f32, max.z as f32);
                distance.set(viewpoint.lod_distance(&aabb));
                let size_at_1_m_px = 2.0 * half_size.length() * px_per_m;
                if size_at_1_m_px <= min_size_px * distance.get() {
                    return false;
                }
                if cluster.is_some_and(|cluster| (cluster.min.cmple(node.min) & node.max.cmple(cluster.max)).all()) {
                    return true;
                }
                let is_visible = frustum.intersects(&aabb) && !horizon.occludes(&aabb);
                cluster = Some(*node).filter(|_| is_visible && size_at_1_m_px < MAX_CLUSTER_PX * distance.get());
                is_visible
            };
            let offset_from_group = placed.offset_from_group(viewpoint).as_affine3();
            for index in placed.group.hierarchy.search(is_visible) {
                let instance = &placed.group.instances[index];
                let mut drawn = choose_lod(instance, offset_from_group, distance.get() as f32, px_per_m as f32);
                if let GroupOrigin::Fleet { tint } = placed.origin {
                    drawn.tint = multiply_colors(drawn.tint, tint);
                }
                visible.push(drawn);
            }
            visible
        });
        parts.collect()
    }

    /// Casts a ray against the instances that `filter` accepts. Returns the nearest hit, with its position as a
    /// multiple of the ray's direction.
    pub fn cast_ray(
        &self,
        viewpoint: &Viewpoint,
        ray: ViewRay,
        filter: fn(&Instance) -> bool,
    ) -> Option<(f64, PickTarget)> {
        let hits = self.groups.iter().filter_map(|placed| {
            let (layer, copy) = match placed.origin {
                GroupOrigin::VectorTile(layer) => (layer, None),
                GroupOrigin::Model { layer, copy } => (layer, Some(copy)),
                GroupOrigin::Fleet { .. } => return None,
            };
            let (first_multiple, start, direction) = placed.straighten_ray(viewpoint, ray);
            let group_from_offset = placed.offset_from_group(viewpoint).inverse();
            let (multiple, row) = placed.group.raycast_filtered(
                filter,
                group_from_offset.transform_point3(start).as_vec3(),
                group_from_offset.transform_vector3(direction).as_vec3(),
            )?;
            let target = copy.map_or(PickTarget::Feature { layer, row }, |copy| PickTarget::Model { layer, copy });
            Some((first_multiple + f64::from(multiple), target))
        });
        hits.min_by(|(multiple_a, _), (multiple_b, _)| multiple_a.total_cmp(multiple_b))
    }

    /// The transform from model to scene coordinates of one copy of a model.
    pub fn model_transform(&self, layer: LayerId, copy: usize) -> Option<DAffine3> {
        let placed = self.groups.iter().find(|placed| placed.origin == GroupOrigin::Model { layer, copy })?;
        Some(placed.scene_from_group)
    }
}

/// How far out of view an object matters, in multiples of its height.
pub(super) fn shadow_margin_per_height(request: &FrameRequest) -> f64 {
    let casts_shadows = request.is_natural() && !request.quality.spared.object_shadows;
    if casts_shadows { SHADOW_LENGTH_PER_HEIGHT } else { 0.0 }
}

/// The factor by which the quality cuts reduce an object's on-screen size when its level of detail is chosen.
fn lod_bias_factor(request: &FrameRequest) -> f64 {
    f64::from(request.quality.spared.object_halvings).exp2()
}

fn multiply_colors(a: [u8; 3], b: [u8; 3]) -> [u8; 3] {
    [0, 1, 2].map(|channel| (u32::from(a[channel]) * u32::from(b[channel]) / 255) as u8)
}

/// Chooses how to draw an instance: as one of its mesh's levels of detail, or as a box if it is very small on screen.
fn choose_lod(instance: &Instance, offset_from_group: Affine3, distance: f32, px_per_m: f32) -> DrawInstance<'_> {
    let mesh = &instance.mesh;
    let tint = instance.tint;
    let offset_from_mesh = offset_from_group * instance.group_from_mesh;
    let axes = offset_from_mesh.matrix3;
    let max_scale =
        axes.x_axis.length_squared().max(axes.y_axis.length_squared()).max(axes.z_axis.length_squared()).sqrt();
    let px_per_unit = max_scale * px_per_m / distance;
    let [min, max] = mesh.hierarchy.nodes.first().map_or([Vec3::ZERO; 2], |root| [root.min, root.max]);
    let size = max - min;
    let is_complex =
        mesh.triangles.len() > UNIT_CUBE.triangles.len() && !matches!(mesh.material, Material::Facade { .. });
    if is_complex && size.length() * px_per_unit < MAX_BOX_PROXY_PX {
        let base = min.midpoint(max).with_z(min.z);
        let mesh_from_cube =
            Affine3::from_translation(base) * Affine3::from_scale(size.max(Vec3::splat(size.length() / 100.0)));
        let tint = multiply_colors(tint, mesh.mean_color);
        return DrawInstance {
            mesh: &UNIT_CUBE,
            level: 0,
            offset_from_mesh: offset_from_mesh * mesh_from_cube,
            tint,
            distance,
        };
    }
    let level = mesh.levels.iter().rposition(|level| level.error * px_per_unit <= MAX_ERROR_PX).unwrap_or(0);
    DrawInstance { mesh, level, offset_from_mesh, tint, distance }
}

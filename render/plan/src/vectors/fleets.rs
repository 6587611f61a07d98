//! Places moving objects on the drawn terrain. Each is a copy of its fleet's group, so nothing is built or uploaded for
//! a movement but its transform.

use std::sync::Arc;

use escarp_core::Rect;
use escarp_scene::Color;
use escarp_tiles::{Fleet, FleetShape, InstanceGroup, MovingObject};
use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::objects::shadow_margin_per_height;
use super::served_models::finest_group;
use crate::FrameRequest;
use crate::terrain::{MeshQuery, TileRequests};

const BUILT_IN_COLOR: Color = Color([255, 106, 43]);
/// A smaller object stays upright, which saves two reads of the terrain.
const MIN_TILTED_PX: f64 = 5.0;
/// The steepest slope that an object follows, as a tangent. It would otherwise stand on end at a wall.
const MAX_TILT: f64 = 1.0;

/// The objects of one fleet that are in view, or may cast a shadow into it.
pub(super) struct PlacedFleet<'a> {
    pub group: &'a Arc<InstanceGroup>,
    /// Each object's transform from the group to the scene, and its tint.
    pub copies: Vec<(DAffine3, [u8; 3])>,
}

/// `None` if the fleet's model is hidden or has not loaded.
pub(super) fn place_fleet<'a>(
    fleet: &Fleet,
    request: &FrameRequest<'a>,
    mesh_query: &mut MeshQuery<'a>,
    requests: &mut TileRequests,
) -> Option<PlacedFleet<'a>> {
    let FrameRequest { content, viewpoint, .. } = *request;
    let model = if let FleetShape::Model(layer) = fleet.shape { Some(content.model(layer)?) } else { None };
    let radius_m = fleet.shape.radius_m(Some(content))?;
    let default_color = model.map_or(BUILT_IN_COLOR, |_| Color([255; 3]));
    let frustum = viewpoint.frustum(2.0);
    let shadow_per_height = shadow_margin_per_height(request) * viewpoint.exaggeration;
    let min_size_px = f64::from(fleet.min_size_px) * request.px_per_style_px();
    let terrain = mesh_query.terrain;
    let mut ground_height = |position: DVec2| {
        let grid_pos = content.grid.to_grid(position);
        mesh_query.height(grid_pos).or_else(|| terrain.height(grid_pos))
    };
    // The copy that is largest on screen, with the pixels that one unit of its group spans.
    let mut largest = (0.0, None);
    let mut place = |object: &MovingObject| {
        let ground_m = ground_height(object.position);
        let datum_m = if fleet.has_absolute_heights { 0.0 } else { ground_m? };
        let base = object.position.extend(datum_m + f64::from(object.height_m));
        let px_per_m = viewpoint.focal_px / viewpoint.line_of_sight(viewpoint.to_relative(base)).length().max(1e-3);
        let scale = f64::from(object.scale).max(min_size_px / (2.0 * radius_m * px_per_m));
        let reach_m = radius_m * scale;
        let [low, high] = [ground_m.unwrap_or(base.z).min(base.z) - reach_m, base.z + reach_m];
        let area = Rect { min: object.position, max: object.position };
        let with_shadow = area.grown(reach_m + shadow_per_height * (high - low - reach_m));
        if !frustum.intersects(&viewpoint.relative_aabb(with_shadow, low as f32, high as f32)) {
            return None;
        }
        let mut axes = DMat3::from_rotation_z(-(f64::from(object.heading) + content.true_north).to_radians());
        let is_on_ground = !fleet.has_absolute_heights && object.height_m == 0.0;
        if is_on_ground && 2.0 * reach_m * px_per_m > MIN_TILTED_PX {
            axes = tilted(axes, base, reach_m / 2.0, &mut ground_height);
        }
        let unit_m = scale * model.map_or(1.0, |model| model.unit_m);
        let scene_from_group = DAffine3::from_mat3_translation(axes * unit_m, base);
        if unit_m * px_per_m > largest.0 {
            largest = (unit_m * px_per_m, Some(scene_from_group));
        }
        Some((scene_from_group, object.color.unwrap_or(default_color).0))
    };
    let copies = fleet.objects.iter().filter_map(&mut place).collect();
    let group = match model {
        Some(model) => finest_group(model, &[largest.1], request, terrain, requests),
        None => fleet.shape.built_in_group()?,
    };
    Some(PlacedFleet { group, copies })
}

/// Tilts level axes to the ground between `base` and the points `step_m` ahead of it and to its right.
fn tilted(axes: DMat3, base: DVec3, step_m: f64, mut ground_height: impl FnMut(DVec2) -> Option<f64>) -> DMat3 {
    let [right, forward] = [axes.x_axis, axes.y_axis].map(|axis| {
        let rise_m = ground_height((base + axis * step_m).truncate()).map_or(0.0, |height| height - base.z);
        axis.with_z((rise_m / step_m).clamp(-MAX_TILT, MAX_TILT)).normalize()
    });
    let up = right.cross(forward).normalize();
    DMat3::from_cols(forward.cross(up), forward, up)
}

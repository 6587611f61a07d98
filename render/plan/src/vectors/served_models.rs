//! Works out how precise a view needs a model to be, for a model that arrives in quality layers.

use std::sync::Arc;

use escarp_core::Rect;
use escarp_tiles::coding::CodingError;
use escarp_tiles::{Aabb, Coverage, InstanceGroup, ModelContent, Need, VectorPayload};
use glam::DAffine3;

use super::objects::shadow_margin_per_height;
use crate::FrameRequest;
use crate::residency::VECTOR_TILE_BASE_BYTES;
use crate::terrain::{PyramidRef, ResidentTerrain, TileRequests};

/// The finest meshes of a model that are resident. Requests finer ones, if any of its `copies` needs them.
pub fn finest_group<'a>(
    model: &'a ModelContent,
    copies: &[Option<DAffine3>],
    request: &FrameRequest,
    terrain: &ResidentTerrain<'a>,
    requests: &mut TileRequests,
) -> &'a Arc<InstanceGroup> {
    let Some(source) = &model.finer_meshes else { return &model.group };
    let root = terrain.grid.root();
    let coverage = &Coverage { root, footprints: Vec::new() };
    let tiles = PyramidRef { pyramid: source.id(), coverage, tile_bytes: VECTOR_TILE_BASE_BYTES };
    requests.pin(&tiles, root);
    // The bounds are those of the first meshes, so that the need does not depend on what has arrived.
    let bounds = model.group.hierarchy.bounds();
    for need in copies.iter().flatten().filter_map(|&scene_from_group| need_of_copy(bounds, scene_from_group, request))
    {
        requests.add_need(&tiles, root, need);
    }
    match terrain.vector_tile(tiles.id(root)).map(|tile| &tile.content) {
        Some(VectorPayload::Solids(solids)) => &solids.group,
        _ => &model.group,
    }
}

/// `None` if neither the copy nor its shadow can be in view.
fn need_of_copy(bounds: Aabb, scene_from_group: DAffine3, request: &FrameRequest) -> Option<Need> {
    let viewpoint = &request.viewpoint;
    let Aabb { min, max } = Aabb::around(bounds.corners().map(|corner| scene_from_group.transform_point3(corner)));
    let area = Rect { min: min.truncate(), max: max.truncate() };
    let aabb_over = |area: Rect| viewpoint.relative_aabb(area, min.z as f32, max.z as f32);
    let shadow_m = shadow_margin_per_height(request) * (max.z - min.z) * viewpoint.exaggeration;
    if area.is_empty() || !viewpoint.frustum(32.0).intersects(&aabb_over(area.grown(shadow_m))) {
        return None;
    }
    let px_per_m = viewpoint.focal_px * viewpoint.exaggeration.max(1.0) / viewpoint.lod_distance(&aabb_over(area));
    let axes = scene_from_group.matrix3;
    let unit_m = axes.x_axis.length().max(axes.z_axis.length());
    let tolerance = CodingError { max: (request.quality.error_px / (px_per_m * unit_m)) as f32, ..CodingError::ANY };
    let area_px = (min.distance(max) * px_per_m).powi(2).min(viewpoint.size.as_dvec2().element_product());
    Some(Need::new(tolerance, area_px as f32))
}

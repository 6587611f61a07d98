//! Greedy label placement. Labels are tried in priority order, and each is placed if it is visible and does not
//! collide with a label placed before it.
//!
//! To prevent flicker, a label that was shown in the previous frame is tried before new labels, and with looser tests.
//! Sizes are in style pixels, so a view has the same labels at every export resolution.

use std::cmp::Ordering;
use std::sync::Arc;

use escarp_core::{LayerId, Rect, RelativePos};
use escarp_tiles::{Label, TileId, VectorPayload};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::label_layout::{LabelLayout, PlacedLabel};
use super::{CullContext, ObjectSelection};
use crate::terrain::MeshQuery;
use crate::{FrameRequest, Viewpoint};

/// The maximum on-screen size of a cell of a label tile.
const MAX_CELL_PX: f64 = 2.5;
/// The empty margin required around a label: first for a new label, then for a label that is already shown.
const GAP_PX: [f64; 2] = [7.0, 0.0];
/// How far above the anchor the occlusion test is made: first for a new label, then for a label that is already shown.
const OCCLUSION_PROBE_PX: [f64; 2] = [3.0, 7.0];
/// The minimum distance between two labels of the same feature.
const MIN_REPEAT_DISTANCE_PX: f64 = 380.0;
/// An object hides a label only if it is this far in front, so that a tree does not hide the label under it. The gap is
/// a fraction of the label's distance. In an orthographic view it is horizontal, and a fraction of the image's height.
const MIN_OCCLUDER_GAP: f64 = 0.05;

#[derive(Default)]
pub struct LabelPlacer {
    tiles: Vec<(TileId, LayerId)>,
    pub layout: LabelLayout,
}

/// A label that is on screen and has not been tested for collisions or occlusion yet.
struct LabelCandidate {
    label: PlacedLabel,
    /// The label's rectangle, in style pixels.
    rect: Rect,
    /// The anchor, in relative coordinates.
    relative: DVec3,
    /// A value that increases with the anchor's distance.
    distance_key: f64,
    /// The priority within the label's layer. A higher rank is tried first.
    rank: f32,
    /// Zero for an item's label. Otherwise the position of the label's layer, counted from 1 at the top.
    layer_order: usize,
    /// Whether the label was absent from the previous frame. Always false for an item's label.
    is_new: bool,
}

impl LabelCandidate {
    /// The order in which labels are tried: shown before new, then by layer, then by rank, then nearest first.
    fn placement_order(&self, other: &Self) -> Ordering {
        let by_layer = (self.is_new, self.layer_order).cmp(&(other.is_new, other.layer_order));
        let by_distance = || self.distance_key.total_cmp(&other.distance_key);
        by_layer.then(other.rank.total_cmp(&self.rank)).then_with(by_distance)
    }
}

impl LabelPlacer {
    /// Selects the label tiles of each layer, top layer first.
    pub fn select(&mut self, request: &FrameRequest, cull: &mut CullContext) {
        self.tiles.clear();
        for layer in request.content.vectors.iter().rev() {
            if let Some(tile_set) = &layer.labels {
                let tiles = cull.select_tiles(tile_set, MAX_CELL_PX * request.px_per_style_px(), 0.0);
                self.tiles.extend(tiles.into_iter().map(|tile| (tile, layer.id)));
            }
        }
    }

    /// Replaces the layout with one for this frame. The request's viewpoint must cover the whole image, not a region.
    pub fn place(&mut self, request: &FrameRequest, mesh_query: &mut MeshQuery, objects: &ObjectSelection) {
        let previous: FxHashMap<_, _> = self.layout.0.drain(..).map(|label| (label.key, label.sprite)).collect();
        let terrain = mesh_query.terrain;
        let item_labels =
            request.content.overlay.labels.iter().filter_map(|label| project(label, None, request, mesh_query));
        let mut candidates: Vec<_> = item_labels.map(|candidate| LabelCandidate { rank: 0.0, ..candidate }).collect();
        let tiles_by_layer = self.tiles.chunk_by(|(_, layer_a), (_, layer_b)| layer_a == layer_b);
        for (layer_order, tiles) in (1..).zip(tiles_by_layer) {
            for &(tile, layer) in tiles {
                let Some(VectorPayload::Labels(labels)) = terrain.vector_tile(tile).map(|tile| &tile.content) else {
                    continue;
                };
                let on_screen = labels.iter().filter_map(|label| project(label, Some(layer), request, mesh_query));
                candidates.extend(on_screen.map(|candidate| LabelCandidate {
                    layer_order,
                    is_new: !previous.contains_key(&candidate.label.key),
                    ..candidate
                }));
            }
        }
        candidates.sort_by(LabelCandidate::placement_order);

        let viewpoint = &request.viewpoint;
        let feature_of = |candidate: &LabelCandidate| {
            let (layer, row, _) = candidate.label.key;
            (layer, row)
        };
        let mut chosen = Vec::new();
        for candidate in candidates {
            let gap_px = GAP_PX[usize::from(!candidate.is_new)];
            let probe_offset_px = OCCLUSION_PROBE_PX[usize::from(!candidate.is_new)];
            let min_repeat_px = MIN_REPEAT_DISTANCE_PX * if candidate.is_new { 1.0 } else { 0.7 };
            let collides = |other: &LabelCandidate| {
                let is_repeat = feature_of(other) == feature_of(&candidate)
                    && other.rect.center().distance(candidate.rect.center()) < min_repeat_px;
                is_repeat || other.rect.overlaps(candidate.rect.grown(gap_px))
            };
            let m_per_style_px = viewpoint.m_per_px(RelativePos(candidate.relative)) * request.px_per_style_px();
            let probe = candidate.relative + DVec3::Z * probe_offset_px * m_per_style_px;
            if !chosen.iter().any(collides)
                && !mesh_query.occludes(viewpoint, probe)
                && !is_behind_object(probe, viewpoint, objects)
            {
                chosen.push(candidate);
            }
        }
        let scale = request.content.pixel_scale as f32;
        self.layout.0.extend(chosen.into_iter().map(|LabelCandidate { label, .. }| {
            // The text is rasterised again only if neither the tile's sprite nor the previous frame's has this scale.
            let mut sprites = [&label.sprite].into_iter().chain(previous.get(&label.key));
            let reusable = sprites.find(|sprite| sprite.is_scaled(&label.sprite, scale)).cloned();
            PlacedLabel { sprite: reusable.unwrap_or_else(|| Arc::new(label.sprite.scaled(scale))), ..label }
        }));
    }
}

/// Whether an object hides a label's anchor, which is in relative coordinates.
fn is_behind_object(anchor: DVec3, viewpoint: &Viewpoint, objects: &ObjectSelection) -> bool {
    let ray = viewpoint.ray_to(anchor);
    let Some((multiple, _)) = objects.cast_ray(viewpoint, ray, |_| true) else { return false };
    match viewpoint.orthographic_height_m() {
        Some(height_m) => (1.0 - multiple) * ray.direction.truncate().length() > MIN_OCCLUDER_GAP * height_m,
        None => multiple < 1.0 - MIN_OCCLUDER_GAP,
    }
}

/// A value that orders points in relative coordinates from near to far. In an orthographic view, points at the same
/// view z are ordered outward from the image's centre.
fn distance_key(relative: DVec3, viewpoint: &Viewpoint) -> f64 {
    let Some(plan_m) = viewpoint.plan_m else { return relative.length_squared() };
    let view_pos = viewpoint.to_view(relative);
    view_pos.z + view_pos.truncate().length_squared() / (2.0 * plan_m)
}

/// Projects a label to the screen. Returns `None` unless the label is entirely inside the image, or if it needs a
/// terrain height that is not available.
fn project(
    label: &Label,
    layer: Option<LayerId>,
    request: &FrameRequest,
    mesh_query: &mut MeshQuery,
) -> Option<LabelCandidate> {
    let grid_pos = request.content.grid.to_grid(label.at.truncate());
    // A label above the terrain can be visible although the block under it is culled.
    let fallback_height = (label.at.z > 0.0).then(|| mesh_query.terrain.height(grid_pos)).flatten();
    let base_height = if label.is_seated { mesh_query.height(grid_pos).or(fallback_height)? } else { 0.0 };
    let key = (layer, label.row, [label.at.x, label.at.y].map(f64::to_bits));
    let anchor = label.at + DVec3::Z * base_height;
    let sprite = label.sprite.clone();
    let size = label.sprite.size.as_dvec2();
    let placed = PlacedLabel { anchor, is_raised: label.is_raised, sprite, opacity: 1.0, key };
    let min = placed.top_left(request, size * request.px_per_style_px())? / request.px_per_style_px();
    let image_size = request.viewpoint.size.as_dvec2() / request.px_per_style_px();
    let is_inside_image = min.min_element() >= 0.0 && (min + size).cmple(image_size).all();
    let relative = request.viewpoint.to_relative(anchor);
    is_inside_image.then(|| LabelCandidate {
        label: placed,
        rect: Rect { min, max: min + size },
        relative,
        distance_key: distance_key(relative, &request.viewpoint),
        rank: label.rank,
        layer_order: 0,
        is_new: false,
    })
}

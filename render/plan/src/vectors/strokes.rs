//! Collects a frame's lines and dots as screen-space strokes.
//!
//! A backend applies the width in pixels, so a line's width does not vary with the slope or from tile to tile.

use escarp_core::LayerId;
use escarp_tiles::{Segment, TileId, VectorPayload};

use super::line_style::{LineStyle, Stroke};
use super::{CullContext, PickTarget};
use crate::FrameRequest;
use crate::terrain::MeshQuery;

/// The maximum on-screen size of a cell of a line tile.
const MAX_CELL_PX: f64 = 1.5;
/// A tile keeps one dot in each square of two cells, so its cells must be smaller on screen where dots are small. This
/// is the limit on that.
const MIN_DOT_CELL_PX: f64 = 0.5;

#[derive(Default)]
pub struct StrokeBuilder {
    tiles: Vec<LineTile>,
}

struct LineTile {
    id: TileId,
    layer: LayerId,
    style: LineStyle,
    /// See [`escarp_tiles::Lines::crowding`].
    lines_per_m: f64,
}

impl StrokeBuilder {
    /// Selects the line tiles of each layer, bottom layer first.
    pub fn select(&mut self, request: &FrameRequest, cull: &mut CullContext) {
        self.tiles.clear();
        // A high-resolution export selects tiles that are too small to measure line density. The density is read
        // from the ancestor that would be selected at screen resolution.
        let max_levels_up = request.px_per_style_px().log2().round().max(0.0) as i32;
        let pager = cull.pager;
        let lines_per_m = |id: TileId| {
            let ancestor = |levels_up| TileId { key: id.key.ancestor(id.key.level + levels_up), ..id };
            let summary = (0..=max_levels_up).rev().find_map(|levels_up| pager.vector_summary(ancestor(levels_up)));
            summary.map_or(0.0, |summary| summary.crowding)
        };
        for layer in &request.content.vectors {
            let style = LineStyle::for_layer(layer, request);
            let dot_px = layer.style.point_px.filter(|&px| px > 0.0).map(|px| px * request.content.pixel_scale);
            let max_cell_px = dot_px.map_or(MAX_CELL_PX, |px| (px / 2.0).clamp(MIN_DOT_CELL_PX, MAX_CELL_PX));
            let ids = cull.select_tiles(&layer.lines, max_cell_px * style.tolerance_scale, 0.0);
            self.tiles.extend(ids.into_iter().map(|id| LineTile {
                id,
                layer: layer.id,
                style,
                lines_per_m: lines_per_m(id),
            }));
        }
    }

    /// Replaces `strokes` with those of the selected tiles, and then those of the items, which are drawn on top.
    /// `owners` gets the feature or item of each stroke.
    pub fn build(
        &self,
        mesh_query: &mut MeshQuery,
        request: &FrameRequest,
        strokes: &mut Vec<Stroke>,
        owners: &mut Vec<PickTarget>,
    ) {
        strokes.clear();
        owners.clear();
        let terrain = mesh_query.terrain;
        let viewpoint = &request.viewpoint;
        for &LineTile { id, layer, style, lines_per_m } in &self.tiles {
            let Some(VectorPayload::Lines(lines)) = terrain.vector_tile(id).map(|tile| &tile.content) else { continue };
            let node = mesh_query.selection.node_containing(id.key);
            let content = request.content.vectors.iter().find(|content| content.id == layer);
            let pens = content.and_then(|content| content.pens.as_ref());
            for segment in &lines.segments {
                let pen = pens.filter(|_| !segment.is_dot).map(|pens| pens.pen(segment.row));
                let style = pen.map_or(style, |pen| style.with_pen(pen, request));
                style.append_strokes(segment, lines_per_m, node, mesh_query, viewpoint, strokes);
                owners.resize(strokes.len(), PickTarget::Feature { layer, row: segment.row });
            }
        }
        for line in &request.content.overlay.traces {
            let style = LineStyle::for_overlay_line(line, request);
            for segment in &line.segments {
                if let Some(segment) = resolve_overlay_segment(*segment, line.is_seated, mesh_query) {
                    style.append_strokes(&segment, 0.0, mesh_query.selection.root(), mesh_query, viewpoint, strokes);
                }
            }
            owners.resize(strokes.len(), PickTarget::Item(line.item));
        }
    }
}

/// Converts an item's segment to the form that tiles use. A draped segment is clipped to the grid, and heights that
/// are relative to the terrain become absolute. Returns `None` if the segment needs terrain where there is none.
fn resolve_overlay_segment(
    mut segment: Segment,
    is_relative_to_terrain: bool,
    mesh_query: &mut MeshQuery,
) -> Option<Segment> {
    if segment.heights[0].is_nan() {
        segment.ends = mesh_query.terrain.grid.rect().clip(segment.ends)?;
    } else if is_relative_to_terrain {
        for (height, grid_pos) in segment.heights.iter_mut().zip(segment.ends) {
            *height += mesh_query.height(grid_pos).or_else(|| mesh_query.terrain.height(grid_pos))? as f32;
        }
    }
    Some(segment)
}

//! Collects a frame's lines and dots as screen-space strokes.
//!
//! A backend applies the width in pixels, so a line's width does not vary with the slope or from tile to tile.

use bytemuck::Zeroable;
use escarp_core::LayerId;
use escarp_tiles::{OverlayLine, Segment, TileId, VectorPayload};
use rayon::prelude::*;

use super::draping::Draper;
use super::line_path::LinePath;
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
    /// Scratch space: the strokes of each tile.
    parts: Vec<(Vec<Stroke>, StrokeOwners)>,
}

/// The feature or item that each stroke belongs to.
#[derive(Default)]
pub struct StrokeOwners {
    /// The index of the first stroke of each run of strokes that have one owner, in order.
    runs: Vec<(usize, PickTarget)>,
}

impl StrokeOwners {
    /// Makes `owner` the owner of the strokes from index `first` on.
    fn start_run(&mut self, first: usize, owner: PickTarget) {
        self.runs.push((first, owner));
    }

    pub fn owner_of(&self, stroke_index: usize) -> Option<PickTarget> {
        let started = self.runs.partition_point(|&(first, _)| first <= stroke_index);
        self.runs[..started].last().map(|&(_, owner)| owner)
    }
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
        &mut self,
        mesh_query: &MeshQuery,
        request: &FrameRequest,
        strokes: &mut Vec<Stroke>,
        owners: &mut StrokeOwners,
    ) {
        self.parts.resize_with(self.tiles.len(), Default::default);
        self.tiles.par_iter().zip(&mut self.parts).with_max_len(1).for_each(|(tile, (strokes, owners))| {
            strokes.clear();
            owners.runs.clear();
            tile.append_strokes(mesh_query, request, strokes, owners);
        });
        self.join_parts(strokes, owners);
        for line in &request.content.overlay.traces {
            owners.start_run(strokes.len(), PickTarget::Item(line.item));
            append_item_strokes(line, mesh_query, request, strokes);
        }
    }

    /// Replaces `strokes` and `owners` with those of all the tiles, in order.
    fn join_parts(&self, strokes: &mut Vec<Stroke>, owners: &mut StrokeOwners) {
        owners.runs.clear();
        let mut count = 0;
        for (tile_strokes, tile_owners) in &self.parts {
            owners.runs.extend(tile_owners.runs.iter().map(|&(first, owner)| (count + first, owner)));
            count += tile_strokes.len();
        }
        strokes.resize(count, Stroke::zeroed());
        let mut rest = &mut strokes[..];
        let copies: Vec<_> =
            self.parts.iter().filter_map(|(part, _)| Some((rest.split_off_mut(..part.len())?, part))).collect();
        copies.into_par_iter().for_each(|(destination, part)| destination.copy_from_slice(part));
    }
}

impl LineTile {
    fn append_strokes(
        &self,
        mesh_query: &MeshQuery,
        request: &FrameRequest,
        strokes: &mut Vec<Stroke>,
        owners: &mut StrokeOwners,
    ) {
        let Self { id, layer, style, lines_per_m } = *self;
        let Some(VectorPayload::Lines(lines)) = mesh_query.terrain.vector_tile(id).map(|tile| &tile.content) else {
            return;
        };
        let node = mesh_query.selection.node_containing(id.key);
        let mut draper = Draper::new(request, mesh_query.clone(), node, &style);
        let mut path = LinePath::new(request, 2 * lines.segments.len());
        let content = request.content.vectors.iter().find(|content| content.id == layer);
        let pens = content.and_then(|content| content.pens.as_ref());
        let style_of = |segment: &Segment| {
            pens.filter(|_| !segment.is_dot).map_or(style, |pens| style.with_pen(pens.pen(segment.row), request))
        };
        let mut drawn_lines = Vec::new();
        for segments in lines.segments.chunk_by(continues_line) {
            let first = &segments[0];
            let kept_fraction = node.map_or(1.0, |node| {
                let block = mesh_query.selection.block(node);
                style_of(first).kept_fraction(first, lines_per_m, block, mesh_query.terrain, &request.viewpoint)
            });
            // Fibonacci hashing spreads the kept features evenly, and keeps the same features from frame to frame.
            if f64::from(first.row.wrapping_mul(0x9e37_79b9)) <= kept_fraction * f64::from(u32::MAX) {
                segments.iter().for_each(|segment| draper.add_segment(segment, &mut path));
                drawn_lines.push((path.end_line(), first, kept_fraction));
            }
        }
        path.project(&style);
        for (vertices, first, kept_fraction) in drawn_lines.into_iter().filter(|(vertices, ..)| !vertices.is_empty()) {
            owners.start_run(strokes.len(), PickTarget::Feature { layer, row: first.row });
            path.append_strokes(vertices, &style_of(first), first, lines_per_m * kept_fraction, strokes);
        }
    }
}

fn append_item_strokes(line: &OverlayLine, mesh_query: &MeshQuery, request: &FrameRequest, strokes: &mut Vec<Stroke>) {
    let style = LineStyle::for_overlay_line(line, request);
    let mut draper = Draper::new(request, mesh_query.clone(), mesh_query.selection.root(), &style);
    let mut path = LinePath::new(request, 2 * line.segments.len());
    let mut parts = Vec::new();
    for segment in &line.segments {
        if let Some(resolved) = resolve_overlay_segment(*segment, line.is_seated, &mut draper.mesh_query) {
            draper.add_segment(&resolved, &mut path);
            parts.push((path.end_line(), segment));
        }
    }
    path.project(&style);
    parts.into_iter().for_each(|(vertices, segment)| path.append_strokes(vertices, &style, segment, 0.0, strokes));
}

/// Whether `next` is the next segment of the same line, and looks the same.
fn continues_line(segment: &Segment, next: &Segment) -> bool {
    let is_draped = |segment: &Segment| segment.heights[0].is_nan();
    segment.row == next.row
        && segment.along_m[1] == next.along_m[0]
        && segment.color == next.color
        && is_draped(segment) == is_draped(next)
        && !(segment.is_dot || next.is_dot)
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

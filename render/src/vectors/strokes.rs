//! Collects a frame's lines and dots as screen-space strokes, and picks among them.
//!
//! The line pass applies the width in pixels, so a line's width does not vary with the slope or from tile to tile.

use escarp_data::pyramid::TileId;
use escarp_data::scene::LayerId;
use escarp_data::vector::{Segment, VectorKind, VectorPayload};
use glam::{DVec2, Vec2, Vec4};

use super::line_style::{LineStyle, Stroke};
use super::{CullContext, PickTarget};
use crate::FrameRequest;
use crate::terrain::MeshQuery;
use crate::viewpoint::NEAR_M;

/// The maximum on-screen size of a cell of a line tile.
const MAX_CELL_PX: f64 = 1.5;

#[derive(Default)]
pub struct StrokeBuilder {
    tiles: Vec<(TileId, LayerId, LineStyle)>,
    pub strokes: Vec<Stroke>,
    /// The feature or item that each stroke belongs to, in the order of `strokes`.
    owners: Vec<PickTarget>,
    /// Whether the strokes were built for an orthographic view, and so hold a view z and not a depth.
    is_orthographic: bool,
}

impl StrokeBuilder {
    /// Selects the line tiles of each layer, bottom layer first.
    pub fn select(&mut self, request: &FrameRequest, cull: &mut CullContext) {
        self.tiles.clear();
        for layer in &request.site.vectors {
            for pyramid in layer.pyramids.iter().filter(|pyramid| matches!(pyramid.kind, VectorKind::Lines { .. })) {
                let style = LineStyle::for_layer(layer, request);
                let tiles = cull.select_tiles(pyramid, MAX_CELL_PX * style.tolerance_scale, 0.0);
                self.tiles.extend(tiles.into_iter().map(|tile| (tile, layer.id, style)));
            }
        }
    }

    /// Builds the strokes of the selected tiles, and then those of the scene's items, which are drawn on top.
    pub fn build(&mut self, mesh_query: &mut MeshQuery, request: &FrameRequest) {
        self.strokes.clear();
        self.owners.clear();
        let terrain = mesh_query.terrain;
        let viewpoint = &request.viewpoint;
        self.is_orthographic = viewpoint.is_orthographic();
        let lines_of = |tile| {
            if let VectorPayload::Lines(lines) = &terrain.vector_tile(tile)?.content { Some(lines) } else { None }
        };
        // A high-resolution export selects tiles that are too small to measure line density. The density is read
        // from the ancestor that would be selected at screen resolution.
        let max_levels_up = request.px_per_style_px().log2().round().max(0.0) as i32;
        for (tile, layer, style) in &self.tiles {
            let Some(lines) = lines_of(*tile) else { continue };
            let ancestor_lines = (0..=max_levels_up)
                .rev()
                .find_map(|levels_up| lines_of(TileId { key: tile.key.ancestor(tile.key.level + levels_up), ..*tile }));
            let lines_per_m = ancestor_lines.unwrap_or(lines).crowding;
            let node = mesh_query.selection.node_containing(tile.key);
            for segment in &lines.segments {
                style.append_strokes(segment, lines_per_m, node, mesh_query, viewpoint, &mut self.strokes);
                self.owners.resize(self.strokes.len(), PickTarget::Feature { layer: *layer, row: segment.row });
            }
        }
        for line in &request.site.sketch.traces {
            let style = LineStyle::for_overlay_line(line, request);
            for segment in &line.segments {
                if let Some(segment) = resolve_overlay_segment(*segment, line.is_seated, mesh_query) {
                    style.append_strokes(
                        &segment,
                        0.0,
                        mesh_query.selection.root(),
                        mesh_query,
                        viewpoint,
                        &mut self.strokes,
                    );
                }
            }
            self.owners.resize(self.strokes.len(), PickTarget::Item(line.item));
        }
    }

    /// The owner of the topmost stroke within `tolerance_px` of a pixel. Strokes farther than `max_depth_m` along the
    /// view axis are ignored.
    pub fn pick(&self, pixel: DVec2, tolerance_px: f32, max_depth_m: f64) -> Option<PickTarget> {
        let pixel = pixel.as_vec2();
        let is_hit = |(stroke, _): &(&Stroke, _)| {
            let [from, to] = stroke.ends.map(Vec4::from);
            let start = from.truncate().truncate();
            let direction = (to - from).truncate().truncate();
            let fraction = ((pixel - start).dot(direction) / direction.length_squared().max(1e-9)).clamp(0.0, 1.0);
            let nearest = from.lerp(to, fraction);
            let view_z = if self.is_orthographic { f64::from(nearest.z) } else { NEAR_M / f64::from(nearest.z) };
            Vec2::new(nearest.x, nearest.y).distance(pixel) < stroke.width_px / 2.0 + tolerance_px
                && view_z < max_depth_m
        };
        self.strokes.iter().zip(&self.owners).rfind(is_hit).map(|(_, &owner)| owner)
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

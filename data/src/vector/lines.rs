//! Builds a tile of lines and dots. Lines are simplified to suit the tile's level. Dots, and lines that are shorter
//! than a cell, are thinned evenly.

use escarp_core::{Rect, Result};
use escarp_scene::Altitude;
use escarp_tiles::{Aabb, Lines, Segment};
use geo::{LineString, Simplify};
use glam::DVec3;
use rustc_hash::FxHashSet;

use super::primitives::{Polyline, Primitive};
use super::{FeatureSource, TileQuery};
use crate::source::LinePattern;

/// The greatest distance between a simplified line and the original, in the tile's cells.
const SIMPLIFY_TOLERANCE_CELLS: f64 = 0.4;
/// A line with heights relative to the terrain samples the terrain at this interval, in the tile's cells.
const GROUND_SAMPLE_SPACING_CELLS: f64 = 2.0;
/// Dots and short lines are thinned to one in each square of this width, in the tile's cells.
const DOT_SPACING_CELLS: f64 = 2.0;
/// A line that spans fewer of the tile's cells than this is *short*. It is drawn as a straight segment of this length.
const SHORT_LINE_CELLS: f64 = 1.0;
/// A CAD line type is drawn solid if its pattern repeats within this many of the tile's cells.
const MIN_PATTERN_CELLS: f64 = 4.0;
/// The same for a leaf, which is also seen from much closer than its cells suggest.
const MIN_LEAF_PATTERN_CELLS: f64 = 0.25;
/// A segment is drawn solid if the pattern would repeat more often than this along its part in the tile.
const MAX_SEGMENT_PATTERNS: f64 = 4096.0;

/// [`Lines::crowding`] is zero until the total length of a tile's lines is this many times the width of their bounds.
const UNCROWDED_LINE_COUNT: f64 = 5.0;
/// The bounds of a tile's lines count as no narrower than their length divided by this.
const MAX_BOUNDS_ASPECT: f64 = 16.0;
/// About how much the round caps of a short line add to its length on screen, in the tile's cells.
const ROUND_CAPS_CELLS: f64 = 1.5;

/// Builds the lines and dots of a tile. The flags are those of [`VectorKind::Lines`](super::VectorKind::Lines).
pub(super) fn build(
    query: &mut TileQuery,
    features: &FeatureSource,
    are_painted: bool,
    has_outlines: bool,
) -> Result<Lines> {
    let tolerance_m = if query.is_leaf { 0.0 } else { SIMPLIFY_TOLERANCE_CELLS * query.cell_m };
    let min_period_m = query.cell_m * if query.is_leaf { MIN_LEAF_PATTERN_CELLS } else { MIN_PATTERN_CELLS };
    let mut lines = Lines::default();
    let mut squares_with_dot = FxHashSet::default();
    let mut squares_with_short_line = FxHashSet::default();
    let mut short_count = 0;
    let spacing_m = DOT_SPACING_CELLS * query.cell_m;
    let short_m = if query.is_leaf { 0.0 } else { SHORT_LINE_CELLS * query.cell_m };
    let is_kept = |envelope: Rect, size_m: f64| {
        size_m >= short_m || squares_with_short_line.insert((envelope.center() / spacing_m).floor().as_i64vec2())
    };
    for sized in query.index.polylines.query_filtered(query.area, is_kept) {
        let (mut polyline, size_m) = sized?;
        if let [point] = polyline.shape.points[..] {
            let square = (point / spacing_m).floor().as_i64vec3();
            if query.is_leaf || squares_with_dot.insert(square) {
                push_segment(&mut lines, query, &polyline, [point; 2], [0.0; 2]);
            }
            continue;
        }
        let is_painted = are_painted && polyline.altitude == Altitude::Draped;
        let is_hidden_outline = polyline.shape.is_outline && !has_outlines;
        if !is_painted && !is_hidden_outline {
            if size_m < short_m {
                short_count += 1;
                polyline.shape.points = straightened(&polyline.shape.points, short_m).into();
            }
            let pattern = features.line_pattern(polyline.row).filter(|pattern| pattern.period >= min_period_m);
            add_polyline(&mut lines, query, &polyline, pattern.as_ref(), tolerance_m);
        }
    }
    lines.segments.shrink_to_fit();
    lines.crowding = crowding(&lines.segments, short_count as f64 * ROUND_CAPS_CELLS * query.cell_m, query.grid.cell_m);
    Ok(lines)
}

/// See [`Lines::crowding`]. `caps_m` is added to the length of the segments, which are in cells of `grid_cell_m`.
fn crowding(segments: &[Segment], caps_m: f64, grid_cell_m: f64) -> f64 {
    let length: f64 = segments.iter().map(|segment| segment.ends[0].distance(segment.ends[1])).sum();
    let size_m = Rect::bounding(segments.iter().flat_map(|segment| segment.ends)).size() * grid_cell_m;
    let longer_m = size_m.max_element().max(1e-9);
    // A tile on the edge of a town holds only a strip of it, which is as crowded as the rest.
    let shorter_m = size_m.min_element().max(longer_m / MAX_BOUNDS_ASPECT);
    ((length * grid_cell_m + caps_m) / longer_m - UNCROWDED_LINE_COUNT).max(0.0) / shorter_m
}

/// A level segment of the given length through the middle of `points`, in the direction of their first segment.
fn straightened(points: &[DVec3], length_m: f64) -> [DVec3; 2] {
    let center = Aabb::around(points.iter().copied()).center();
    let direction = (points[1] - points[0]).with_z(0.0).normalize_or(DVec3::X);
    [-0.5, 0.5].map(|fraction| center + direction * fraction * length_m)
}

/// Simplifies a polyline and then clips it to the tile. In that order, neighbouring tiles keep the same vertices.
fn add_polyline(
    lines: &mut Lines,
    query: &mut TileQuery,
    polyline: &Primitive<Polyline>,
    pattern: Option<&LinePattern>,
    tolerance_m: f64,
) {
    let points = &polyline.shape.points;
    let accumulate = |(along_m, previous): &mut (f64, DVec3), &point: &DVec3| {
        *along_m += std::mem::replace(previous, point).distance(point);
        Some(*along_m)
    };
    let along_m: Vec<_> = points.iter().scan((polyline.shape.along_m, points[0]), accumulate).collect();
    let plan_view: LineString = points.iter().map(|point| [point.x, point.y]).collect();
    let mut kept = plan_view.simplify_idx(tolerance_m);
    if polyline.altitude != Altitude::Draped {
        // Also keep the vertices that the vertical profile needs.
        let profile: LineString = along_m.iter().zip(points).map(|(&along, point)| [along, point.z]).collect();
        kept.extend(profile.simplify_idx(tolerance_m));
        kept.sort_unstable();
        kept.dedup();
    }
    for pair in kept.windows(2) {
        let from = points[pair[0]];
        let to = points[pair[1]];
        let Some(inside) = query.area.clip_fractions([from.truncate(), to.truncate()]) else { continue };
        let start_m = along_m[pair[0]];
        let length_m = along_m[pair[1]] - start_m;
        let along_m_at = |fraction: f64| start_m + fraction * length_m;
        let cells = from.truncate().distance(to.truncate()) / query.cell_m;
        let mut add_part = |[enter, leave]: [f64; 2]| {
            let steps = match polyline.altitude {
                Altitude::AboveGround => (cells * (leave - enter) / GROUND_SAMPLE_SPACING_CELLS) as u32 + 1,
                _ => 1,
            };
            for index in 0..steps {
                let fractions =
                    [index, index + 1].map(|step| enter + (leave - enter) * f64::from(step) / f64::from(steps));
                let ends = fractions.map(|fraction| from.lerp(to, fraction));
                push_segment(lines, query, polyline, ends, fractions.map(along_m_at));
            }
        };
        // Clipping does not limit the length of a steep segment, so its number of dashes is limited here.
        match pattern.filter(|pattern| (inside[1] - inside[0]) * length_m / pattern.period < MAX_SEGMENT_PATTERNS) {
            Some(pattern) => pattern
                .dashes_between(inside.map(along_m_at))
                .for_each(|dash| add_part(dash.map(|distance_m| (distance_m - start_m) / length_m))),
            None => add_part(inside),
        }
    }
}

/// Adds one segment. A segment with heights relative to the terrain is dropped if an end has no terrain under it.
fn push_segment(
    lines: &mut Lines,
    query: &mut TileQuery,
    polyline: &Primitive<Polyline>,
    ends: [DVec3; 2],
    along_m: [f64; 2],
) {
    let heights = ends.map(|end| match polyline.altitude {
        Altitude::Draped => Some(f64::NAN),
        Altitude::AboveGround => query.terrain.height(end.truncate()).map(|terrain_height| terrain_height + end.z),
        Altitude::Absolute => Some(end.z),
    });
    let [Some(first), Some(last)] = heights else { return };
    lines.segments.push(Segment {
        ends: ends.map(|end| query.grid.to_grid(end.truncate())),
        heights: [first as f32, last as f32],
        along_m: along_m.map(|distance_m| distance_m as f32),
        row: polyline.row,
        color: polyline.color,
        is_dot: polyline.shape.points.len() == 1,
    });
}

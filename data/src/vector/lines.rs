//! Builds a tile of lines and dots. Lines are simplified and dots are thinned to suit the tile's level.

use escarp_core::{Rect, Result};
use escarp_scene::Altitude;
use escarp_tiles::{Lines, Segment};
use geo::{LineString, Simplify};
use glam::DVec3;
use rustc_hash::FxHashSet;

use super::TileQuery;
use super::primitives::{Polyline, Primitive};

/// The greatest distance between a simplified line and the original, in the tile's cells.
const SIMPLIFY_TOLERANCE_CELLS: f64 = 0.4;
/// A line with heights relative to the terrain samples the terrain at this interval, in the tile's cells.
const GROUND_SAMPLE_SPACING_CELLS: f64 = 2.0;
/// Dots are thinned to one in each square of this width, in the tile's cells.
const DOT_SPACING_CELLS: f64 = 2.0;

/// [`Lines::crowding`] is zero until the total length of a tile's lines is this many times the width of their bounds.
const UNCROWDED_LINE_COUNT: f64 = 5.0;

/// Builds the lines and dots of a tile. The flags are those of [`VectorKind::Lines`](super::VectorKind::Lines).
pub(super) fn build(query: &mut TileQuery, are_painted: bool, has_outlines: bool) -> Result<Lines> {
    let tolerance_m = if query.is_leaf { 0.0 } else { SIMPLIFY_TOLERANCE_CELLS * query.cell_m };
    let mut lines = Lines::default();
    let mut squares_with_dot = FxHashSet::default();
    for polyline in query.index.polylines.query(query.area, tolerance_m) {
        let polyline = polyline?;
        if let [point] = polyline.shape.points[..] {
            let square = (point / (DOT_SPACING_CELLS * query.cell_m)).floor().as_i64vec3();
            if query.is_leaf || squares_with_dot.insert(square) {
                push_segment(&mut lines, query, &polyline, [point; 2], [0.0; 2]);
            }
            continue;
        }
        let is_painted = are_painted && polyline.altitude == Altitude::Draped;
        let is_hidden_outline = polyline.shape.is_outline && !has_outlines;
        if !is_painted && !is_hidden_outline {
            add_polyline(&mut lines, query, &polyline, tolerance_m);
        }
    }
    lines.segments.shrink_to_fit();
    let length: f64 = lines.segments.iter().map(|segment| segment.ends[0].distance(segment.ends[1])).sum();
    let extent = Rect::bounding(lines.segments.iter().flat_map(|segment| segment.ends));
    let span = extent.size().max_element().max(1e-9);
    lines.crowding = (length / span - UNCROWDED_LINE_COUNT).max(0.0) / (span * query.grid.cell_m);
    Ok(lines)
}

/// Simplifies a polyline and then clips it to the tile. In that order, neighbouring tiles keep the same vertices.
fn add_polyline(lines: &mut Lines, query: &mut TileQuery, polyline: &Primitive<Polyline>, tolerance_m: f64) {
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
        let Some([enter, leave]) = query.area.clip_fractions([from.truncate(), to.truncate()]) else { continue };
        let cells = from.truncate().distance(to.truncate()) * (leave - enter) / query.cell_m;
        let steps = if polyline.altitude == Altitude::AboveGround {
            (cells / GROUND_SAMPLE_SPACING_CELLS) as u32 + 1
        } else {
            1
        };
        for index in 0..steps {
            let fractions = [index, index + 1].map(|step| enter + (leave - enter) * f64::from(step) / f64::from(steps));
            let ends_along_m =
                fractions.map(|fraction| along_m[pair[0]] + fraction * (along_m[pair[1]] - along_m[pair[0]]));
            push_segment(lines, query, polyline, fractions.map(|fraction| from.lerp(to, fraction)), ends_along_m);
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

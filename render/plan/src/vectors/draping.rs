//! Drapes line segments over the mesh.
//!
//! A segment is split wherever it crosses a triangle edge, and its height profile is then simplified. But a distant
//! network of lines has very many segments of a few pixels. A single-sample frame reads the mesh only at a few evenly
//! spaced points of such a segment, which is several times faster.

use escarp_tiles::Segment;
use glam::{DVec2, DVec3};

use super::line_path::{LinePath, SIMPLIFY_TOLERANCE_PX};
use super::line_style::LineStyle;
use crate::FrameRequest;
use crate::terrain::{MeshQuery, has_terrain_at};

/// The greatest distance between the samples of a short segment, as a multiple of the mesh's screen-space error.
const SAMPLE_SPACING_PER_ERROR: f64 = 3.0;
/// The upper limit on that distance.
const MAX_SAMPLE_SPACING_PX: f64 = 6.0;
/// A segment is short if it needs at most this many samples after its start.
const MAX_SAMPLES: f64 = 4.0;

/// Drapes the segments of one tile or one item.
pub(super) struct Draper<'a> {
    pub mesh_query: MeshQuery<'a>,
    /// The node that contains every segment. If it is `None`, draped segments are skipped.
    node: Option<usize>,
    /// The number of samples in one base cell at a distance of one metre. Infinite if every segment is draped exactly.
    samples_per_cell: f64,
    /// The tolerance of a simplified profile at a distance of one metre, as an unexaggerated height.
    tolerance_m: f64,
}

impl<'a> Draper<'a> {
    pub fn new(request: &FrameRequest, mesh_query: MeshQuery<'a>, node: Option<usize>, style: &LineStyle) -> Self {
        let FrameRequest { content, viewpoint, quality, .. } = request;
        let spacing_px = match quality.samples {
            1 => (SAMPLE_SPACING_PER_ERROR * quality.error_px).min(MAX_SAMPLE_SPACING_PX),
            _ => 0.0,
        };
        let px_per_cell = content.grid.cell_m * viewpoint.focal_px * viewpoint.exaggeration.max(1.0);
        let tolerance_m = SIMPLIFY_TOLERANCE_PX * style.tolerance_scale / viewpoint.focal_px / viewpoint.exaggeration;
        Self { mesh_query, node, samples_per_cell: px_per_cell / spacing_px, tolerance_m }
    }

    /// Adds a segment to `path`, at its own heights if it has any, and otherwise on the mesh.
    pub fn add_segment(&mut self, segment: &Segment, path: &mut LinePath) {
        if !segment.heights[0].is_nan() {
            path.move_to(segment.ends[0].extend(segment.heights[0].into()), segment.along_m[0]);
            path.line_to(segment.ends[1].extend(segment.heights[1].into()), segment.along_m[1]);
        } else if let Some(node) = self.node {
            let vertex_count = path.vertex_count();
            if self.add_short_segment(node, segment, path).is_none() {
                path.truncate(vertex_count);
                self.add_exact_segment(node, segment, path);
            }
        }
    }

    /// Adds evenly spaced points of a segment. Returns `None`, possibly after adding some, if the segment is not short,
    /// or if a point is in a block that is culled or has voids.
    fn add_short_segment(&mut self, node: usize, segment: &Segment, path: &mut LinePath) -> Option<()> {
        let [start, end] = segment.ends;
        let [start_m, end_m] = segment.along_m;
        let first = self.mesh_query.block_at(node, start).filter(|drawn| !drawn.block.bounds.has_voids())?;
        // Most segments need one step, which is found with no square root or division.
        let is_one_step = start.distance_squared(end) * self.samples_per_cell.powi(2) < first.block.distance.powi(2);
        let steps = if is_one_step {
            1
        } else {
            let samples = start.distance(end) * self.samples_per_cell / first.block.distance;
            (samples < MAX_SAMPLES).then_some(samples as u8 + 1)?
        };
        if path.last_point().is_none_or(|last| last.truncate() != start) {
            path.move_to(start.extend(first.height(start)), start_m);
        }
        for step in 1..steps {
            let fraction = f32::from(step) / f32::from(steps);
            path.line_to(self.sample(node, start.lerp(end, fraction.into()))?, start_m + fraction * (end_m - start_m));
        }
        path.line_to(self.sample(node, end)?, end_m);
        Some(())
    }

    /// The point of the mesh at a position inside `node`. `None` in a block that is culled or has voids.
    #[inline(always)]
    fn sample(&mut self, node: usize, grid_pos: DVec2) -> Option<DVec3> {
        let drawn = self.mesh_query.block_at(node, grid_pos).filter(|drawn| !drawn.block.bounds.has_voids())?;
        Some(grid_pos.extend(drawn.height(grid_pos)))
    }

    #[inline(never)]
    fn add_exact_segment(&mut self, node: usize, segment: &Segment, path: &mut LinePath) {
        let terrain = self.mesh_query.terrain;
        let [start, end] = segment.ends;
        let [start_m, end_m] = segment.along_m;
        let length = manhattan_distance(start, end).max(f64::MIN_POSITIVE);
        let along_m =
            |point: DVec3| start_m + (manhattan_distance(start, point.truncate()) / length) as f32 * (end_m - start_m);
        let mut add = |from: DVec3, to: DVec3| {
            path.move_to(from, along_m(from));
            path.line_to(to, along_m(to));
        };
        let containing = self.mesh_query.block_at(node, start).filter(|drawn| drawn.contains(end));
        let node = containing.map_or(node, |drawn| drawn.node);
        self.mesh_query.drape(node, segment.ends, &mut |block, points| {
            let is_on_terrain = |from: DVec3, to: DVec3| has_terrain_at(terrain, block, from.midpoint(to).truncate());
            if segment.is_dot && is_on_terrain(points[0], points[0]) {
                add(points[0], points[0]);
            }
            for run in points.chunk_by(|&from, &to| is_on_terrain(from, to)) {
                simplify_profile(run, self.tolerance_m * block.distance, &mut add);
            }
        });
    }
}

/// Simplifies the height profile of `points`, which are collinear on the map. Calls `emit` with the ends of each
/// merged segment. Every skipped point is within `tolerance_m` of its segment vertically.
fn simplify_profile(points: &[DVec3], tolerance_m: f64, mut emit: impl FnMut(DVec3, DVec3)) {
    let mut start = points[0];
    let mut last = points[0];
    // The range of slopes from `start` that pass within the tolerance of every point so far.
    let mut allowed = f64::NEG_INFINITY..=f64::INFINITY;
    for &point in &points[1..] {
        let slope = |start: DVec3, offset_m: f64| {
            (point.z + offset_m - start.z) / manhattan_distance(start.truncate(), point.truncate()).max(1e-12)
        };
        if !allowed.contains(&slope(start, 0.0)) {
            emit(start, last);
            start = last;
            allowed = f64::NEG_INFINITY..=f64::INFINITY;
        }
        allowed = allowed.start().max(slope(start, -tolerance_m))..=allowed.end().min(slope(start, tolerance_m));
        last = point;
    }
    if start != last {
        emit(start, last);
    }
}

/// Along one straight line this is proportional to the true distance, and it needs no square root.
fn manhattan_distance(from: DVec2, to: DVec2) -> f64 {
    (to - from).abs().element_sum()
}

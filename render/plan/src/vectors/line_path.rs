//! Turns the vertices of lines into screen-space strokes. Each vertex is projected once, in f64, and what leaves the drawn
//! region is clipped. A live view's moving frame also merges short strokes that are nearly in line on the screen.
//!
//! Each step is a loop of its own over all the lines of a tile, because a processor overlaps the iterations of a short loop.

use std::ops::Range;

use escarp_core::{Grid, Rect};
use escarp_tiles::Segment;
use glam::{DVec2, DVec3, DVec4, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::line_style::{LineStyle, Stroke};
use crate::{FrameRequest, NEAR_M, Viewpoint};

/// The maximum screen-space error allowed when a line is simplified.
pub(super) const SIMPLIFY_TOLERANCE_PX: f64 = 0.3;
/// The maximum error in depth when two strokes are merged, in widths of a pixel. The depth test tolerates three.
const MERGE_DEPTH_TOLERANCE_PX: f32 = 1.0;
/// In a moving frame, a line keeps one width and one opacity for up to this distance, on the screen and in depth.
const SAME_STYLE_PX: f32 = 20.0;

/// The vertices of lines, which may have gaps. Add them all, call [`Self::project`], and then take each line's strokes.
pub(super) struct LinePath {
    viewpoint: Viewpoint,
    grid: Grid,
    /// Whether strokes are merged, and share their width and opacity.
    is_approximate: bool,
    vertices: Vec<PathVertex>,
    /// The index of the first vertex of the line that is being added.
    line_start: usize,
}

#[derive(Clone, Copy)]
struct PathVertex {
    /// As in [`Stroke::ends`]. The position and the depth are NaN until they are projected, and behind the near plane.
    projected: Vec4,
    /// Grid coordinates, with an unexaggerated height.
    point: DVec3,
    /// Whether a stroke joins the previous vertex to this one.
    is_joined: bool,
    /// Whether one stroke can replace the two that meet here.
    can_merge: bool,
}

impl LinePath {
    pub fn new(request: &FrameRequest, capacity: usize) -> Self {
        // Which strokes are merged depends on where culling cuts a line, so the regions of an export would disagree.
        let is_approximate = request.quality.samples == 1 && request.velocity.is_some();
        let vertices = Vec::with_capacity(capacity);
        Self { viewpoint: request.viewpoint, grid: request.content.grid, is_approximate, vertices, line_start: 0 }
    }

    pub fn vertex_count(&self) -> usize {
        self.vertices.len()
    }

    pub fn truncate(&mut self, vertex_count: usize) {
        self.vertices.truncate(vertex_count);
    }

    /// The last point of the line that is being added.
    pub fn last_point(&self) -> Option<DVec3> {
        self.vertices[self.line_start..].last().map(|last| last.point)
    }

    /// Continues the line from a point in grid coordinates, with an unexaggerated height. This leaves a gap unless the
    /// line ends there. `along_m` is the distance from the start of the whole line.
    pub fn move_to(&mut self, point: DVec3, along_m: f32) {
        if self.last_point() != Some(point) {
            self.push(point, along_m, false);
        }
    }

    /// Adds a straight piece from the last vertex. The arguments are those of [`Self::move_to`].
    pub fn line_to(&mut self, point: DVec3, along_m: f32) {
        self.push(point, along_m, true);
    }

    fn push(&mut self, point: DVec3, along_m: f32, is_joined: bool) {
        self.vertices.push(PathVertex { projected: Vec3::NAN.extend(along_m), point, is_joined, can_merge: false });
    }

    /// Ends the line that is being added, and returns the range of its vertices.
    pub fn end_line(&mut self) -> Range<usize> {
        std::mem::replace(&mut self.line_start, self.vertices.len())..self.vertices.len()
    }

    /// Projects every vertex, and finds the strokes that can be merged.
    pub fn project(&mut self, style: &LineStyle) {
        let mut vertices = std::mem::take(&mut self.vertices);
        for vertex in &mut vertices {
            let view_pos = self.viewpoint.to_view(self.to_relative(vertex));
            if view_pos.z >= NEAR_M || self.viewpoint.is_orthographic() {
                vertex.projected = self.to_screen(view_pos).as_vec3().extend(vertex.projected.w);
            }
        }
        if self.is_approximate {
            let tolerance_px = (SIMPLIFY_TOLERANCE_PX * style.tolerance_scale) as f32;
            for index in 2..vertices.len() {
                let neighbors = [&vertices[index - 2], &vertices[index - 1], &vertices[index]];
                vertices[index - 1].can_merge = self.can_merge(neighbors, tolerance_px);
            }
        }
        self.vertices = vertices;
    }

    /// Appends the strokes of one line to `strokes`. `segment` is any segment of the line, and `lines_per_m` is the
    /// density of the lines around it.
    pub fn append_strokes(
        &self,
        line: Range<usize>,
        style: &LineStyle,
        segment: &Segment,
        lines_per_m: f64,
        strokes: &mut Vec<Stroke>,
    ) {
        let region_size = self.viewpoint.piece.size.as_vec2();
        let is_in_region = |end: Vec4| (end.xy().cmpge(Vec2::ZERO) & end.xy().cmple(region_size)).all();
        // A stroke with no ends yet. Its width and opacity hold within `reach` of `styled_at`.
        let mut styled = None;
        let mut styled_at = Vec4::NAN;
        let mut reach = Vec4::ZERO;
        let mut rest = &self.vertices[line];
        while let [from, next, ..] = rest {
            rest = &rest[1 + usize::from(next.can_merge)..];
            let to = &rest[0];
            if !to.is_joined {
                continue;
            }
            if !(to.projected - styled_at).abs().cmplt(reach).all() {
                let middle = self.to_relative(from).midpoint(self.to_relative(to));
                styled = style.stroke_at(middle, segment, lines_per_m, &self.viewpoint);
                if self.is_approximate {
                    styled_at = from.projected.midpoint(to.projected);
                    reach = Vec4::new(1.0, 1.0, self.depth_per_px(styled_at.z), f32::INFINITY) * SAME_STYLE_PX;
                }
            }
            let Some(mut stroke) = styled else { continue };
            stroke.ends = if is_in_region(from.projected) && is_in_region(to.projected) {
                [from.projected.into(), to.projected.into()]
            } else {
                let Some(ends) = self.clip([from, to], stroke.width_px.into()) else { continue };
                ends
            };
            strokes.push(stroke);
        }
    }

    fn to_relative(&self, vertex: &PathVertex) -> DVec3 {
        self.viewpoint.to_relative(self.grid.to_scene(vertex.point.truncate()).extend(vertex.point.z))
    }

    /// The pixel position in the drawn region, and the depth, of a point in view coordinates.
    fn to_screen(&self, view_pos: DVec3) -> DVec3 {
        let depth = if self.viewpoint.is_orthographic() { view_pos.z } else { NEAR_M / view_pos.z };
        (self.viewpoint.project(view_pos) - self.viewpoint.piece.corner.as_dvec2()).extend(depth)
    }

    /// How much a stroke's depth changes over the width of one pixel along the view axis.
    fn depth_per_px(&self, depth: f32) -> f32 {
        self.viewpoint.plan_m.map_or(depth, |plan_m| plan_m as f32) * self.viewpoint.focal_px.recip() as f32
    }

    /// Whether one stroke from the first vertex to the last passes within the tolerances of the middle vertex.
    fn can_merge(&self, [first, middle, last]: [&PathVertex; 3], tolerance_px: f32) -> bool {
        let span = last.projected - first.projected;
        let to_middle = middle.projected - first.projected;
        let length_squared = span.xy().length_squared();
        let fraction = (to_middle.xy().dot(span.xy()) / length_squared).clamp(0.0, 1.0);
        let error = to_middle - span * fraction;
        (middle.is_joined & last.is_joined)
            & (length_squared < SAME_STYLE_PX * SAME_STYLE_PX)
            & (error.xy().length_squared() <= tolerance_px * tolerance_px)
            & (error.z.abs() <= MERGE_DEPTH_TOLERANCE_PX * self.depth_per_px(middle.projected.z))
    }

    /// The ends of a stroke, clipped to the near plane and to `margin_px` around the drawn region. `None` if no part of
    /// it is inside.
    #[inline(never)]
    fn clip(&self, ends: [&PathVertex; 2], margin_px: f64) -> Option<[[f32; 4]; 2]> {
        let is_orthographic = self.viewpoint.is_orthographic();
        let [from, to] = ends.map(|end| self.viewpoint.to_view(self.to_relative(end)).extend(end.projected.w.into()));
        if from.z.max(to.z) <= NEAR_M && !is_orthographic {
            return None;
        }
        let clip_to_near_plane = |end: DVec4| {
            if end.z < NEAR_M && !is_orthographic { from.lerp(to, (NEAR_M - from.z) / (to.z - from.z)) } else { end }
        };
        // For perspective-correct clipping, the distance along the line is multiplied by the depth. Both the depth and
        // that product are linear in screen space.
        let weight = |depth: f64| if is_orthographic { 1.0 } else { depth };
        let [from, to] = [from, to].map(clip_to_near_plane).map(|end| {
            let projected = self.to_screen(end.truncate());
            projected.extend(end.w * weight(projected.z))
        });
        let bounds = Rect { min: DVec2::ZERO, max: self.viewpoint.piece.size.as_dvec2() }.grown(margin_px);
        let clipped = bounds.clip_fractions([from.xy(), to.xy()])?.map(|fraction| from.lerp(to, fraction));
        Some(clipped.map(|end| end.with_w(end.w / weight(end.z)).as_vec4().into()))
    }
}

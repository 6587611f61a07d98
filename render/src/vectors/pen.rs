//! How a layer's lines are drawn: a segment is laid on the mesh and projected here, in f64.

use bytemuck::{Pod, Zeroable};
use escarp_data::scene::Style;
use escarp_data::vector::{Segment, Trace, VectorLayer};
use glam::{DVec2, DVec3, DVec4};

use crate::Shot;
use crate::terrain::{Block, Drape, Ground, is_ground};
use crate::viewpoint::{NEAR_M, Viewpoint};

/// How far a stroke may cut a corner of the mesh.
const SHORTCUT_PX: f64 = 0.3;
/// Lines thin and then fade to keep their ink under this share of the picture about them.
const MOST_INK: f64 = 0.14;
/// Far ground is rarely seen flatter than this sine, because hills face the viewer.
const FLATTEST: f64 = 0.08;
/// A drawing's lines are many and close, so by default they are finer, and they may crowd more.
const DRAWING_WIDTH_PX: f64 = 1.4;
const DRAWING_INK: f64 = 0.5;

/// Sizes are in the picture's pixels.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    color: [u8; 3],
    /// Whether a feature's own colour gives way to that.
    insists: bool,
    opacity: f64,
    width_px: f64,
    /// The width that crowded lines may thin to.
    least_width_px: f64,
    most_ink: f64,
    width_m: Option<f64>,
    dash_px: f64,
    point_px: f64,
    /// How many times farther than usual a line may stray. A draft's lines are as rough as its mesh allows.
    pub roughness: f64,
    /// Where lines have room for only a share of their width, that share to half this power of them is drawn.
    thinning: i32,
}

/// See `Stroke` in `shaders/lines.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stroke {
    pub(super) ends: [[f32; 4]; 2],
    pub(super) width_px: f32,
    pub(crate) dash_px: f32,
    color: [u8; 4],
    padding: u32,
}

/// No line or dot of a shot is wider.
pub fn widest_stroke_px(shot: &Shot) -> f64 {
    let of_layers = shot.site.vectors.iter().map(|layer| Pen::of(layer, shot));
    let pens = of_layers.chain(shot.site.sketch.traces.iter().map(|trace| Pen::of_trace(trace, shot)));
    let widest = |pen: Pen| pen.point_px.max(pen.width_m.map_or(pen.width_px, |_| *Style::WIDTH_PX.end()));
    pens.map(widest).fold(0.0, f64::max)
}

/// Joins up points that are in line on the map, as far as their heights stay within `leeway_m`.
fn straighten(points: &[DVec3], leeway_m: f64, mut emit: impl FnMut(DVec3, DVec3)) {
    let (mut start, mut last) = (points[0], points[0]);
    // The slopes from `start` that pass close enough to every point so far.
    let mut allowed = f64::NEG_INFINITY..=f64::INFINITY;
    for &point in &points[1..] {
        let slope = |start: DVec3, lift: f64| {
            (point.z + lift - start.z) / point.truncate().distance(start.truncate()).max(1e-12)
        };
        if !allowed.contains(&slope(start, 0.0)) {
            emit(start, last);
            (start, allowed) = (last, f64::NEG_INFINITY..=f64::INFINITY);
        }
        allowed = allowed.start().max(slope(start, -leeway_m))..=allowed.end().min(slope(start, leeway_m));
        last = point;
    }
    if start != last {
        emit(start, last);
    }
}

impl Pen {
    pub fn of(layer: &VectorLayer, shot: &Shot) -> Self {
        let (style, is_drawing) = (&layer.style, shot.site.model(layer.id).is_some());
        let px = |set: Option<f64>, default: f64| set.unwrap_or(default) * shot.style_px();
        let (width_px, most_ink) =
            if is_drawing { (DRAWING_WIDTH_PX, DRAWING_INK) } else { (Style::DEFAULT_WIDTH_PX, MOST_INK) };
        Self {
            color: layer.color.0,
            insists: style.color.is_some() && layer.vectors.rules.color_by.is_none(),
            opacity: style.opacity.unwrap_or(1.0),
            width_px: px(style.width_px, width_px),
            least_width_px: px(style.width_px, 1.0),
            most_ink,
            width_m: style.width_m,
            dash_px: px(style.dash_px, 0.0),
            point_px: px(style.point_px, if is_drawing { 4.0 } else { Style::DEFAULT_POINT_PX }),
            roughness: if shot.quality.samples == 1 { (shot.quality.error_px / 3.0).clamp(1.0, 2.0) } else { 1.0 },
            thinning: shot.quality.spared.crowded_lines.into(),
        }
    }

    pub fn of_trace(trace: &Trace, shot: &Shot) -> Self {
        let [width_px, dash_px, point_px] =
            [trace.width_px, trace.dash_px, Style::DEFAULT_POINT_PX].map(|px| px * shot.style_px());
        Self {
            color: [255; 3],
            insists: false,
            opacity: 1.0,
            width_px,
            least_width_px: width_px,
            most_ink: MOST_INK,
            width_m: None,
            dash_px,
            point_px,
            roughness: 1.0,
            thinning: 0,
        }
    }

    /// A draped segment must lie within `node`, and is not drawn if there is none.
    pub fn draw(
        &self,
        segment: &Segment,
        lines_per_m: f64,
        node: Option<usize>,
        drape: &mut Drape,
        viewpoint: &Viewpoint,
        strokes: &mut Vec<Stroke>,
    ) {
        let ground = drape.ground;
        let share = node
            .map_or(1.0, |node| self.share_drawn(segment, lines_per_m, drape.selection.block(node), ground, viewpoint));
        // Multiples of the golden ratio spread the features evenly, and each keeps its turn from frame to frame.
        if f64::from(segment.row.wrapping_mul(0x9e37_79b9)) > share * f64::from(u32::MAX) {
            return;
        }
        let mut emit = |ends: [DVec3; 2]| {
            let span = segment.ends[0].distance(segment.ends[1]);
            let [first_m, last_m] = segment.along_m.map(f64::from);
            let ends = [0, 1].map(|end| {
                let share = if span > 0.0 { ends[end].truncate().distance(segment.ends[0]) / span } else { end as f64 };
                let relative = viewpoint.relative(ground.grid.to_scene(ends[end].truncate()).extend(ends[end].z));
                relative.extend(first_m + share * (last_m - first_m))
            });
            strokes.extend(self.stroke(ends, segment, lines_per_m * share, viewpoint));
        };
        if !segment.heights[0].is_nan() {
            emit([0, 1].map(|end| segment.ends[end].extend(segment.heights[end].into())));
        } else if let Some(node) = node {
            drape.lay(node, segment.ends, &mut |block, points| {
                let leeway_m =
                    SHORTCUT_PX * self.roughness * block.distance / viewpoint.focal_px / viewpoint.exaggeration;
                let is_solid = |a: DVec3, b: DVec3| is_ground(ground, block, a.midpoint(b).truncate());
                if segment.is_dot && is_solid(points[0], points[0]) {
                    emit([points[0]; 2]);
                }
                points
                    .chunk_by(|&a, &b| is_solid(a, b))
                    .for_each(|run| straighten(run, leeway_m, |from, to| emit([from, to])));
            });
        }
    }

    /// The width that keeps the ink of lines about a relative point within its share.
    fn room_px(&self, at: DVec3, lines_per_m: f64, viewpoint: &Viewpoint) -> f64 {
        let distance = at.length();
        self.most_ink * viewpoint.focal_px / (lines_per_m * distance) * (at.z.abs() / distance).max(FLATTEST)
    }

    /// The share of the features about a segment that are drawn at all.
    fn share_drawn(
        &self,
        segment: &Segment,
        lines_per_m: f64,
        over: &Block,
        ground: &Ground,
        viewpoint: &Viewpoint,
    ) -> f64 {
        if self.thinning == 0 || segment.is_dot || self.width_m.is_some() {
            return 1.0;
        }
        let at = ground.grid.to_scene(segment.ends[0]).extend(over.bounds.low.midpoint(over.bounds.high).into());
        (self.room_px(viewpoint.relative(at), lines_per_m, viewpoint) / self.width_px)
            .min(1.0)
            .sqrt()
            .powi(self.thinning)
    }

    /// Each end is relative, with its distance along the line.
    fn stroke(&self, ends: [DVec4; 2], segment: &Segment, lines_per_m: f64, viewpoint: &Viewpoint) -> Option<Stroke> {
        let [a, b] = ends.map(|end| viewpoint.in_view(end.truncate()).extend(end.w));
        if a.z.max(b.z) <= NEAR_M {
            return None;
        }
        let middle = ends[0].midpoint(ends[1]).truncate();
        let (m_per_px, room_px) = (middle.length() / viewpoint.focal_px, self.room_px(middle, lines_per_m, viewpoint));
        let (width_px, strength) = match self.width_m {
            _ if segment.is_dot => (self.point_px, 1.0),
            Some(width_m) => ((width_m / m_per_px).min(*Style::WIDTH_PX.end()), 1.0),
            None => {
                let width_px = room_px.clamp(self.least_width_px, self.width_px);
                (width_px, (room_px / width_px).min(1.0))
            }
        };

        let in_front = |end: DVec4| if end.z < NEAR_M { a.lerp(b, (NEAR_M - a.z) / (b.z - a.z)) } else { end };
        // Depth is linear on the screen, and so is anything else once multiplied by it.
        let [a, b] = [a, b]
            .map(in_front)
            .map(|end| DVec4::from((viewpoint.pixel(end.truncate()), DVec2::new(1.0, end.w) * NEAR_M / end.z)));
        let piece = viewpoint.piece.rect();
        let shares = piece.grown(width_px).clip_shares([a, b].map(|end| DVec2::new(end.x, end.y)))?;
        let [red, green, blue] = segment.color.filter(|_| !self.insists).unwrap_or(self.color);
        Some(Stroke {
            ends: shares
                .map(|share| a.lerp(b, share))
                .map(|it| DVec4::new(it.x - piece.min.x, it.y - piece.min.y, it.z, it.w / it.z).as_vec4().into()),
            width_px: width_px as f32,
            dash_px: if segment.is_dot { -1.0 } else { self.dash_px as f32 },
            color: [red, green, blue, (strength * self.opacity * 255.0) as u8],
            padding: 0,
        })
        .filter(|stroke| stroke.color[3] > 2 && width_px > 0.0)
    }
}

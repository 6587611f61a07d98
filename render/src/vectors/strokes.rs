//! Lines and dots as strokes on the screen.
//!
//! Segments are laid on the drawn mesh and projected here, in f64. The line pass then gives them
//! their width in pixels, so it is the same across a slope, along it, and from tile to tile.

use bytemuck::{Pod, Zeroable};
use escarp_data::pyramid::TileId;
use escarp_data::scene::{LayerId, Style};
use escarp_data::vector::{Content, Kind, Segment, Trace, VectorLayer};
use glam::{DVec2, DVec3, DVec4, Vec2, Vec4};

use super::{Sight, Thing};
use crate::Shot;
use crate::terrain::{Drape, is_ground};
use crate::viewpoint::{NEAR_M, Viewpoint};

/// The largest that a line tile's cell may look.
const CELL_PX: f64 = 1.5;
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
struct Pen {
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
}

/// See `Stroke` in `shaders/lines.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stroke {
    ends: [[f32; 4]; 2],
    width_px: f32,
    dash_px: f32,
    color: [u8; 4],
}

#[derive(Default)]
pub struct Strokes {
    tiles: Vec<(TileId, LayerId, Pen)>,
    pub strokes: Vec<Stroke>,
    /// What each stroke is of.
    owners: Vec<Thing>,
}

impl Strokes {
    /// Chooses the tiles of each layer, bottom layer first.
    pub fn select(&mut self, shot: &Shot, sight: &mut Sight) {
        self.tiles.clear();
        for layer in &shot.site.vectors {
            for pyramid in layer.pyramids.iter().filter(|pyramid| matches!(pyramid.kind, Kind::Lines { .. })) {
                let pen = Pen::of(layer, shot);
                self.tiles.extend(sight.cover(pyramid, CELL_PX, 0.0).into_iter().map(|tile| (tile, layer.id, pen)));
            }
        }
    }

    pub fn build(&mut self, drape: &mut Drape, shot: &Shot) {
        self.strokes.clear();
        self.owners.clear();
        let (ground, viewpoint) = (drape.ground, &shot.viewpoint);
        for (tile, layer, pen) in &self.tiles {
            let Some(Content::Lines(lines)) = ground.vector(*tile).map(|tile| &tile.content) else { continue };
            let node = drape.selection.node_over(tile.key);
            for segment in &lines.segments {
                pen.draw(segment, lines.crowding, node, drape, viewpoint, &mut self.strokes);
                self.owners.resize(self.strokes.len(), Thing::Feature { layer: *layer, row: segment.row });
            }
        }
        for trace in &shot.site.sketch.traces {
            let pen = Pen::of_trace(trace, shot);
            for segment in &trace.segments {
                if let Some(segment) = on_ground(*segment, trace.is_seated, drape) {
                    pen.draw(&segment, 0.0, drape.selection.root(), drape, viewpoint, &mut self.strokes);
                }
            }
            self.owners.resize(self.strokes.len(), Thing::Item(trace.item));
        }
    }

    /// The topmost stroke within `leeway_px` of a pixel, of those no farther along the view's axis than `farthest_m`.
    pub fn pick(&self, pixel: DVec2, leeway_px: f32, farthest_m: f64) -> Option<Thing> {
        let is_hit = |(stroke, _): &(&Stroke, _)| {
            let [from, to] = stroke.ends.map(Vec4::from);
            let (start, along) = (from.truncate().truncate(), (to - from).truncate().truncate());
            let share = ((pixel.as_vec2() - start).dot(along) / along.length_squared().max(1e-9)).clamp(0.0, 1.0);
            let nearest = from.lerp(to, share);
            Vec2::new(nearest.x, nearest.y).distance(pixel.as_vec2()) < stroke.width_px / 2.0 + leeway_px
                && NEAR_M / f64::from(nearest.z) < farthest_m
        };
        self.strokes.iter().zip(&self.owners).rfind(is_hit).map(|(_, &thing)| thing)
    }
}

/// No line or dot of a shot is wider.
pub fn widest_stroke_px(shot: &Shot) -> f64 {
    let of_layers = shot.site.vectors.iter().map(|layer| Pen::of(layer, shot));
    let pens = of_layers.chain(shot.site.sketch.traces.iter().map(|trace| Pen::of_trace(trace, shot)));
    let widest = |pen: Pen| pen.point_px.max(pen.width_m.map_or(pen.width_px, |_| *Style::WIDTH_PX.end()));
    pens.map(widest).fold(0.0, f64::max)
}

/// A sketch's segment as a tile would hold it: clipped if it is draped, and with true heights if it is not.
fn on_ground(mut segment: Segment, is_seated: bool, drape: &mut Drape) -> Option<Segment> {
    if segment.heights[0].is_nan() {
        segment.ends = drape.ground.grid.rect().clip(segment.ends)?;
    } else if is_seated {
        for (height, at) in segment.heights.iter_mut().zip(segment.ends) {
            *height += drape.height(at).or_else(|| drape.ground.height(at))? as f32;
        }
    }
    Some(segment)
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
    fn of(layer: &VectorLayer, shot: &Shot) -> Self {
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
        }
    }

    fn of_trace(trace: &Trace, shot: &Shot) -> Self {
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
        }
    }

    /// A draped segment must lie within `node`, and is not drawn if there is none.
    fn draw(
        &self,
        segment: &Segment,
        lines_per_m: f64,
        node: Option<usize>,
        drape: &mut Drape,
        viewpoint: &Viewpoint,
        strokes: &mut Vec<Stroke>,
    ) {
        let ground = drape.ground;
        let mut emit = |ends: [DVec3; 2]| {
            let span = segment.ends[0].distance(segment.ends[1]);
            let [first_m, last_m] = segment.along_m.map(f64::from);
            let ends = [0, 1].map(|end| {
                let share = if span > 0.0 { ends[end].truncate().distance(segment.ends[0]) / span } else { end as f64 };
                let relative = viewpoint.relative(ground.grid.to_scene(ends[end].truncate()).extend(ends[end].z));
                relative.extend(first_m + share * (last_m - first_m))
            });
            strokes.extend(self.stroke(ends, segment, lines_per_m, viewpoint));
        };
        if !segment.heights[0].is_nan() {
            emit([0, 1].map(|end| segment.ends[end].extend(segment.heights[end].into())));
        } else if let Some(node) = node {
            drape.lay(node, segment.ends, &mut |block, points| {
                let leeway_m = SHORTCUT_PX * block.distance / viewpoint.focal_px / viewpoint.exaggeration;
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

    /// Each end is relative, with its distance along the line.
    fn stroke(&self, ends: [DVec4; 2], segment: &Segment, lines_per_m: f64, viewpoint: &Viewpoint) -> Option<Stroke> {
        let [a, b] = ends.map(|end| viewpoint.in_view(end.truncate()).extend(end.w));
        if a.z.max(b.z) <= NEAR_M {
            return None;
        }
        let middle = ends[0].midpoint(ends[1]).truncate();
        let m_per_px = middle.length() / viewpoint.focal_px;
        let room_px = self.most_ink / (lines_per_m * m_per_px) * (middle.z.abs() / middle.length()).max(FLATTEST);
        let (width_px, strength) = match self.width_m {
            _ if segment.is_dot => (self.point_px, 1.0),
            Some(width_m) => ((width_m / m_per_px).min(*Style::WIDTH_PX.end()), 1.0),
            None => Some(room_px.clamp(self.least_width_px, self.width_px))
                .map(|width_px| (width_px, (room_px / width_px).min(1.0)))?,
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
        })
        .filter(|stroke| stroke.color[3] > 2 && width_px > 0.0)
    }
}

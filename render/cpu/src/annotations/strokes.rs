//! Draws strokes as capsules whose width is in pixels, as `shaders/lines.wgsl` does.
//!
//! Blending would darken every joint, so each pixel keeps the one stroke that covers it most. Most strokes are a few
//! pixels long. Those are tested against the depth buffer once, 16 at a time, and only longer ones at each pixel.

use std::ops::RangeInclusive;

use escarp_plan::Stroke;
use rayon::prelude::*;

use super::composite;
use crate::frame::CpuFrame;
use crate::raster::{BandArea, BandLists};
use crate::simd::*;
use crate::target::{PaddedImage, Rgba};

/// A stroke is drawn whole if it is no longer than this, and its ends and its middle are visible.
const SHORT_STROKE_PX: f32 = 6.0;
/// A band's strokes are scattered through the plan, so each is fetched this many strokes before it is drawn.
const PREFETCH_DISTANCE: usize = 6;

pub struct BinnedStrokes<'a> {
    depths: &'a PaddedImage<f32>,
    strokes: BandLists<VisibleStroke>,
}

#[derive(Clone, Copy)]
struct VisibleStroke {
    /// The index of the plan's stroke.
    index: u32,
    radius_px: f32,
    /// At each end.
    opacities: [f32; 2],
    needs_depth_test: bool,
}

/// The strokes that a packet's pixels show so far.
#[derive(Clone, Copy)]
struct StrokePacket<S: Simd> {
    priority: Floats<S>,
    /// Four bytes: sRGB, and alpha that has not been multiplied in.
    color: Words<S>,
}

impl<'a> BinnedStrokes<'a> {
    pub fn new<S: Simd>(frame: &CpuFrame<S>, depths: &'a PaddedImage<f32>) -> Self {
        let chunks = frame.plan.strokes.par_chunks(LANES).enumerate().with_min_len(64);
        let visible = chunks.fold(Vec::new, |mut visible, (index, strokes)| {
            add_visible_strokes(frame, depths, index * LANES, strokes, &mut visible);
            visible
        });
        let whole = BandArea::new(0, depths.values.len(), depths.stride);
        Self { depths, strokes: BandLists::new(whole, visible.collect::<Vec<_>>().into_iter().flatten()) }
    }

    #[simd]
    pub fn draw<S: Simd>(&self, frame: &CpuFrame<S>, band: BandArea, pixels: &mut [Rgba]) {
        if self.strokes.of(band).is_empty() {
            return;
        }
        let empty = StrokePacket { priority: frame.splat(0.0), color: Words::splat(frame.simd, 0) };
        let mut packets = vec![empty; band.packet_count()];
        let strokes = self.strokes.of(band);
        for (index, stroke) in strokes.iter().enumerate() {
            if let Some(later) = strokes.get(index + PREFETCH_DISTANCE) {
                prefetch(&frame.plan.strokes[later.index as usize]);
                prefetch(&frame.plan.strokes[later.index as usize].color);
            }
            self.draw_stroke(frame, stroke, band, &mut packets);
        }
        for ((x, y), packet) in band.packets().zip(&packets) {
            if packet.priority.simd_gt(0.0).any_true() {
                let color = unpack_color(packet.color);
                let first = band.pixel_index(x, y);
                let background = load_packet(frame.simd, pixels, first, band.width);
                store_packet(
                    composite((color.truncate() * color[3]).extend(color[3]), background),
                    pixels,
                    first,
                    band.width,
                );
            }
        }
    }

    #[inline(always)]
    fn draw_stroke<S: Simd>(
        &self,
        frame: &CpuFrame<S>,
        visible: &VisibleStroke,
        band: BandArea,
        packets: &mut [StrokePacket<S>],
    ) {
        let shaders = &frame.shaders;
        let Stroke { ends: [start, end], dash_px, color, .. } = frame.plan.strokes[visible.index as usize];
        let VisibleStroke { radius_px, opacities, needs_depth_test, .. } = *visible;
        let span = [0, 1, 2].map(|axis| end[axis] - start[axis]);
        let per_squared_length = (span[0] * span[0] + span[1] * span[1]).max(1e-8).recip();
        let rgb = Words::splat(frame.simd, u32::from_le_bytes(color) & 0xff_ffff);
        let [top, bottom] = pixel_range(start[1], end[1], radius_px, band.top..=band.top + band.rows - 1);
        // Most of a long, slanting stroke's bounding box is empty, so each row of packets has its own columns.
        let is_slanting = span[0].abs().min(span[1].abs()) > PACKET_WIDTH as f32;
        let columns = |y: usize| {
            let [from_x, to_x] = match is_slanting {
                true => [-radius_px, PACKET_HEIGHT as f32 + radius_px]
                    .map(|offset| start[0] + span[0] * ((y as f32 + offset - start[1]) / span[1]).clamp(0.0, 1.0)),
                false => [start[0], end[0]],
            };
            let [left, right] = pixel_range(from_x, to_x, radius_px, 0..=band.width - 1);
            (left.min(band.width - 1) / PACKET_WIDTH * PACKET_WIDTH, right)
        };
        let mut y = top / PACKET_HEIGHT * PACKET_HEIGHT;
        let (mut left, mut right) = columns(y);
        let mut x = left;
        while y < bottom {
            let from_start = pixel_centers(frame.simd, x, y) - frame.vector([start[0], start[1]]);
            let fraction = from_start.dot(frame.vector([span[0], span[1]])) * per_squared_length;
            let along = frame.vector(span) * fraction.saturate();
            let inside_px = radius_px - (from_start - along.truncate()).length();
            let mut coverage = inside_px.saturate();
            let mut rgb = rgb;
            if dash_px > 0.0 {
                let [start, end] = [frame.vector(start), frame.vector(end)];
                coverage *= shaders.dash_coverage(start, end, frame.splat(dash_px), fraction, start[2] + along[2]);
            } else if dash_px < 0.0 {
                rgb = pack_color(unpack_color(rgb) * shaders.marker_shade(frame.splat(radius_px), inside_px));
            }
            if needs_depth_test {
                coverage = coverage.masked(is_visible(frame, self.depths, frame.vector(start).truncate() + along));
            }
            let opacity = fraction.saturate().mul_add(opacities[1] - opacities[0], opacities[0]);
            let priority = shaders.stroke_priority(coverage, opacity);
            let packet = &mut packets[band.packet_index(x, y)];
            let wins = priority.simd_ge(packet.priority);
            packet.priority = wins.select(priority, packet.priority);
            packet.color =
                wins.select(rgb | words_from_floats((coverage * opacity).mul_add(255.0, 0.5)) << 24, packet.color);
            let ends_row = x + PACKET_WIDTH >= right;
            if is_slanting && ends_row {
                (left, right) = columns(y + PACKET_HEIGHT);
            }
            (x, y) = std::hint::select_unpredictable(ends_row, (left, y + PACKET_HEIGHT), (x + PACKET_WIDTH, y));
        }
    }
}

/// The first pixel on one axis whose centre is within the radius of a span, and the one after the last.
#[inline(always)]
fn pixel_range(from: f32, to: f32, radius_px: f32, limits: RangeInclusive<usize>) -> [usize; 2] {
    let [low, high] = if from < to { [from, to] } else { [to, from] };
    [
        ((low - radius_px + 0.5) as u32 as usize).max(*limits.start()),
        ((high + radius_px + 0.5) as u32 as usize).min(limits.end() + 1),
    ]
}

#[simd]
fn add_visible_strokes<S: Simd>(
    frame: &CpuFrame<S>,
    depths: &PaddedImage<f32>,
    first_index: usize,
    strokes: &[Stroke],
    visible: &mut Vec<(VisibleStroke, RangeInclusive<u32>)>,
) {
    let [start, end] =
        [0, 1].map(|end| Vector::from_items(frame.simd, strokes, |stroke| stroke.ends[end]).truncate::<3>());
    let Vector([width_px, alpha]) =
        Vector::from_items(frame.simd, strokes, |stroke| [stroke.width_px, f32::from(stroke.color[3]) / 255.0]);
    let mut all_visible = (end - start).truncate::<2>().length().simd_le(SHORT_STROKE_PX);
    let mut any_visible = !all_visible;
    for point in [start, (start + end) * 0.5, end] {
        let is_visible = is_visible(frame, depths, point);
        all_visible &= is_visible;
        any_visible |= is_visible;
    }
    let start_opacity = frame.shaders.stroke_opacity(start, width_px) * alpha;
    let end_opacity = frame.shaders.stroke_opacity(end, width_px) * alpha;
    let radius_px = frame.shaders.stroke_radius_px(width_px);
    let [top, bottom] = [start[1].min(end[1]) - radius_px, start[1].max(end[1]) + radius_px];
    let needs_depth_test = (!all_visible).to_bitmask();
    visible.extend(set_lanes(any_visible & first_lanes(frame.simd, strokes.len())).map(|lane| {
        let stroke = VisibleStroke {
            index: (first_index + lane) as u32,
            radius_px: radius_px[lane],
            opacities: [start_opacity[lane], end_opacity[lane]],
            needs_depth_test: needs_depth_test >> lane & 1 != 0,
        };
        (stroke, top[lane] as u32..=bottom[lane] as u32)
    }));
}

/// A point of a centreline is visible if some nearby pixel shows a surface that is no nearer than it.
#[simd]
fn is_visible<S: Simd>(frame: &CpuFrame<S>, depths: &PaddedImage<f32>, point: Vector<S, 3>) -> Mask<S> {
    let last = depths.size.as_vec2() - 1.0;
    let mut is_visible = Mask::splat(frame.simd, false);
    for Vector([x, y]) in frame.shaders.depth_test_pixels(point.truncate()).0 {
        let [x, y] = [words_from_floats(x.max(0.0).min(last.x)), words_from_floats(y.max(0.0).min(last.y))];
        is_visible |=
            frame.shaders.is_stroke_in_front(point[2], gather(&depths.values, y * depths.stride as u32 + x).bitcast());
        if is_visible.all_true() {
            break;
        }
    }
    is_visible
}

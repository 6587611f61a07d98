//! Paints one triangle, a row of pixels at a time.
//!
//! A pixel whose centre is exactly on a top or left edge is inside. Two triangles that share an edge compute it from
//! the same numbers, so no pixel is missed or blended twice. A pixel's colour does not depend on where the row is
//! clipped, so a partial repaint equals a whole one.

use std::ops::Range;

use epaint::Vertex;
use glam::{DVec2, IVec2, Vec2, Vec4};

use crate::canvas::{blend, to_pixel};
use crate::texture::PainterTexture;
use crate::{PixelRect, WindowCanvas};

/// Corners are snapped to this many positions across a pixel, as a GPU snaps them.
const SUBPIXELS: f64 = 256.0;

/// A rectangle within `clip` that holds every pixel of the triangle. `None` if it has none there.
pub fn bounds(vertices: &[Vertex; 3], pixels_per_point: f32, clip: PixelRect) -> Option<PixelRect> {
    let [a, b, c] = vertices.map(|vertex| Vec2::new(vertex.pos.x, vertex.pos.y) * pixels_per_point);
    let (min, max) = (a.min(b).min(c).as_ivec2(), (a.max(b).max(c) + 1.0).as_ivec2());
    PixelRect { min, max }.intersection(clip).filter(|_| (a + b + c).is_finite())
}

/// Paints the part of the triangle that is in `clip`, which must be within the canvas.
pub fn paint(
    mut vertices: [Vertex; 3],
    pixels_per_point: f32,
    texture: &PainterTexture,
    clip: PixelRect,
    canvas: &mut WindowCanvas,
) {
    vertices.sort_by(|a, b| a.pos.y.total_cmp(&b.pos.y));
    let corners = vertices.map(|vertex| {
        let pixels = (Vec2::new(vertex.pos.x, vertex.pos.y) * pixels_per_point).as_dvec2();
        (pixels * SUBPIXELS).round() / SUBPIXELS
    });
    let colors = vertices.map(|vertex| to_vector(vertex.color.to_array()));
    let texels = vertices.map(|vertex| Vec2::new(vertex.uv.x, vertex.uv.y) * texture.size.as_vec2());
    let spans = spans(corners, clip);

    if texels != [texels[0]; 3] {
        let color = PixelGradient::new(corners, colors);
        let texel = PixelGradient::new(corners, texels.map(|texel| texel.extend(0.0).extend(0.0)));
        let is_minified = texel.per_column.length().max(texel.per_row.length()) > 1.0;
        let filter = if is_minified { texture.options.minification } else { texture.options.magnification };
        return shade(spans, canvas, |pixel| {
            let sample = texture.sample(texel.at(pixel).truncate().truncate(), filter);
            color.at(pixel) * to_vector(sample) * (1.0 / 255.0)
        });
    }
    // egui's shapes all use one white texel.
    let tint = to_vector(texture.sample(texels[0], texture.options.magnification)) / 255.0;
    if colors != [colors[0]; 3] {
        let color = PixelGradient::new(corners, colors.map(|color| color * tint));
        return shade(spans, canvas, |pixel| color.at(pixel));
    }
    let rgba = to_bytes(colors[0] * tint);
    for (row, columns) in spans {
        match rgba {
            [.., 255] => canvas.span(row, columns).fill(to_pixel(rgba)),
            _ => canvas.span(row, columns).iter_mut().for_each(|pixel| *pixel = blend(*pixel, rgba)),
        }
    }
}

/// Each row that the triangle covers within `clip`, with its columns. The corners are sorted from top to bottom.
fn spans([top, middle, bottom]: [DVec2; 3], clip: PixelRect) -> impl Iterator<Item = (i32, Range<i32>)> {
    (first_pixel_from(top.y, clip.rows())..first_pixel_from(bottom.y, clip.rows())).filter_map(move |row| {
        let y = f64::from(row) + 0.5;
        let crossing = |from: DVec2, to: DVec2| {
            first_pixel_from(from.x + (y - from.y) * (to.x - from.x) / (to.y - from.y), clip.columns())
        };
        let long = crossing(top, bottom);
        let short = if y < middle.y { crossing(top, middle) } else { crossing(middle, bottom) };
        (long != short).then(|| (row, long.min(short)..long.max(short)))
    })
}

/// The first pixel whose centre is at or after `edge`, limited to the ends of `range`.
fn first_pixel_from(edge: f64, range: Range<i32>) -> i32 {
    let limited = (edge - 0.5).clamp(range.start.into(), range.end.into());
    // `ceil` would be a call into the C library on x86-64.
    let whole = limited as i32;
    whole + i32::from(f64::from(whole) < limited)
}

/// Blends a colour, which `color_at` gives for each pixel, over the spans.
fn shade(spans: impl Iterator<Item = (i32, Range<i32>)>, canvas: &mut WindowCanvas, color_at: impl Fn(Vec2) -> Vec4) {
    for (row, columns) in spans {
        for (pixel, column) in canvas.span(row, columns.clone()).iter_mut().zip(columns) {
            *pixel = blend(*pixel, to_bytes(color_at(IVec2::new(column, row).as_vec2())));
        }
    }
}

/// Four values that vary linearly over a triangle.
struct PixelGradient {
    /// The column and row, which need not be whole, of a pixel whose centre has the values `at_origin`.
    origin: Vec2,
    at_origin: Vec4,
    per_column: Vec4,
    per_row: Vec4,
}

impl PixelGradient {
    fn new(corners: [DVec2; 3], values: [Vec4; 3]) -> Self {
        let (first, second) = (corners[1] - corners[0], corners[2] - corners[0]);
        let [first_weights, second_weights] =
            [-second.perp(), first.perp()].map(|normal| (normal / first.perp_dot(second)).as_vec2());
        let (first_change, second_change) = (values[1] - values[0], values[2] - values[0]);
        Self {
            origin: (corners[0] - 0.5).as_vec2(),
            at_origin: values[0],
            per_column: first_change * first_weights.x + second_change * second_weights.x,
            per_row: first_change * first_weights.y + second_change * second_weights.y,
        }
    }

    fn at(&self, pixel: Vec2) -> Vec4 {
        let offset = pixel - self.origin;
        self.at_origin + self.per_row * offset.y + self.per_column * offset.x
    }
}

fn to_vector(rgba: [u8; 4]) -> Vec4 {
    Vec4::from(rgba.map(f32::from))
}

fn to_bytes(rgba: Vec4) -> [u8; 4] {
    // Adding 2^23 rounds to a whole number and leaves it in the lowest bits, which is quicker than four casts.
    (rgba.clamp(Vec4::ZERO, Vec4::splat(255.0)) + 8_388_608.0).to_array().map(|value| value.to_bits() as u8)
}

//! Paints one triangle, a row of pixels at a time.
//!
//! A pixel whose centre is exactly on a top or left edge is inside. Two triangles that share an edge compute it from
//! the same numbers, so no pixel is missed or blended twice.

use std::ops::Range;

use epaint::Vertex;
use glam::{DVec2, IVec2, Vec2};

use crate::canvas::{blend, multiply, to_pixel};
use crate::gradient::{ColorGradient, TexelGradient};
use crate::texture::{PainterTexture, TEXEL_STEPS};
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
    let colors = vertices.map(|vertex| vertex.color.to_array());
    let texture_steps = (texture.size * TEXEL_STEPS).as_dvec2();
    let texels = vertices.map(|vertex| Vec2::new(vertex.uv.x, vertex.uv.y).as_dvec2() * texture_steps);
    let has_one_color = colors == [colors[0]; 3];
    let spans = spans(corners, clip);

    if texels != [texels[0]; 3] {
        let texel = TexelGradient::new(corners, texels);
        let is_minified = texel.longest_step > TEXEL_STEPS.into();
        let filter = if is_minified { texture.options.minification } else { texture.options.magnification };
        let gradient = (!has_one_color).then(|| ColorGradient::new(corners, colors));
        return shade(spans, canvas, |pixel| {
            let sample = texture.sample(texel.at(pixel), filter);
            match &gradient {
                Some(gradient) => multiply(sample, gradient.at(pixel)),
                None if colors[0] == [255; 4] || sample == [0; 4] => sample,
                None => multiply(sample, colors[0]),
            }
        });
    }
    // egui's shapes all use one white texel.
    let tint = texture.sample(texels[0].as_ivec2(), texture.options.magnification);
    if !has_one_color {
        let gradient = ColorGradient::new(corners, colors.map(|color| multiply(color, tint)));
        return shade(spans, canvas, |pixel| gradient.at(pixel));
    }
    let rgba = multiply(colors[0], tint);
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
fn shade(
    spans: impl Iterator<Item = (i32, Range<i32>)>,
    canvas: &mut WindowCanvas,
    color_at: impl Fn(IVec2) -> [u8; 4],
) {
    for (row, columns) in spans {
        for (pixel, column) in canvas.span(row, columns.clone()).iter_mut().zip(columns) {
            match color_at(IVec2::new(column, row)) {
                [0, 0, 0, 0] => {}
                rgba @ [.., 255] => *pixel = to_pixel(rgba),
                rgba => *pixel = blend(*pixel, rgba),
            }
        }
    }
}

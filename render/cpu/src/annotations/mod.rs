//! Draws lines and labels over a shaded band. `shaders/annotation_style.wgsl` says how they look.

mod labels;
mod strokes;

pub use labels::draw_labels;
pub use strokes::BinnedStrokes;

use crate::simd::*;

/// Composites a premultiplied colour over pixels of four bytes.
#[inline(always)]
fn composite<S: Simd>(color: Vector<S, 4>, pixels: Words<S>) -> Words<S> {
    pack_color(unpack_color(pixels).mul_add(1.0 - color[3], color))
}

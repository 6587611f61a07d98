//! Draws strokes into the ink target, which is laid over the picture.
//!
//! Blending would darken every joint, where two strokes overlap. So each fragment writes its
//! coverage as its depth, and the depth test keeps the one that covers the pixel most.

use super::pipeline::{Recipe, opaque};
use super::{Recorder, shaders};
use crate::Canvas;
use crate::device::GrowingBuffer;

const RECIPE: Recipe = Recipe {
    shader: shaders::LINES,
    instance: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32, 3 => Unorm8x4],
    targets: &[Some(opaque(Canvas::COLOR))],
    depth: Some(Canvas::INK_COVERAGE),
};

pub fn draw_lines(recorder: &mut Recorder, canvas: &Canvas, strokes: &GrowingBuffer) {
    let program = recorder.program(&RECIPE, &[]);
    let mut pass = recorder.begin(&[&canvas.ink], Some(&canvas.ink_coverage), true);
    program.set(&mut pass);
    pass.set_vertex_buffer(0, strokes.buffer.slice(..));
    pass.draw(0..4, 0..strokes.count);
}

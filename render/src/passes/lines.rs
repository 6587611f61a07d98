//! Draws strokes into the ink target, which is laid over the picture.
//!
//! Blending would darken every joint, where two strokes overlap. So each fragment writes its
//! coverage as its depth, and the depth test keeps the one that covers the pixel most.

use super::pipeline::{Recipe, opaque};
use super::{Recorder, shaders};
use crate::Canvas;
use crate::device::GrowingBuffer;

/// The strokes that a software driver is given at a time.
const SOFTWARE_BATCH: u32 = 16_000;

const RECIPE: Recipe = Recipe {
    shader: shaders::LINES,
    instance: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x2, 3 => Unorm8x4],
    vertex: &[],
    targets: &[Some(opaque(Canvas::COLOR))],
    depth: Some(Canvas::INK_COVERAGE),
};

pub fn draw_lines(recorder: &mut Recorder, canvas: &Canvas, strokes: &GrowingBuffer) {
    let program = recorder.program(&RECIPE, &[]);
    let batch = if recorder.gpu.is_software() { SOFTWARE_BATCH } else { strokes.count.max(1) };
    for first in (0..strokes.count.max(1)).step_by(batch as usize) {
        recorder.end_batch();
        let mut pass = recorder.begin(&[&canvas.ink], Some(&canvas.ink_coverage), first == 0);
        program.set(&mut pass);
        pass.set_vertex_buffer(0, strokes.buffer.slice(..));
        pass.draw(0..4, first..strokes.count.min(first + batch));
    }
}

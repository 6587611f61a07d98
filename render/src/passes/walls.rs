//! Draws skirts into the G-buffer. A skirt is a vertical face that closes the terrain's outer edge.

use super::pipeline::{Faces, G_BUFFER, Recipe};
use super::{Recorder, shaders};
use crate::Canvas;
use crate::device::GrowingBuffer;

const RECIPE: Recipe = Recipe {
    shader: shaders::WALLS,
    instance: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4],
    vertex: &[],
    faces: Faces::Strip,
    targets: G_BUFFER,
    depth: Some(Canvas::DEPTH),
};

pub fn draw_walls(recorder: &mut Recorder, target: &Canvas, skirts: &GrowingBuffer) {
    let Some(pipeline) = recorder.program(&RECIPE, &[]).filter(|_| skirts.count > 0) else { return };
    let mut pass = recorder.begin_g_buffer(target, false);
    pipeline.set(&mut pass);
    pass.set_vertex_buffer(0, skirts.buffer.slice(..));
    pass.draw(0..4, 0..skirts.count);
}

//! Draws the walls round the ground's edge into the G-buffer.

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

pub fn draw_walls(recorder: &mut Recorder, canvas: &Canvas, walls: &GrowingBuffer) {
    let Some(program) = recorder.program(&RECIPE, &[]).filter(|_| walls.count > 0) else { return };
    let mut pass = recorder.begin_g_buffer(canvas, false);
    program.set(&mut pass);
    pass.set_vertex_buffer(0, walls.buffer.slice(..));
    pass.draw(0..4, 0..walls.count);
}

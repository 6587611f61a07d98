//! Draws the walls round the ground's edge into the G-buffer.

use super::pipeline::{G_BUFFER, Recipe, activate, begin_g_buffer};
use super::shaders;
use crate::device::GrowingBuffer;
use crate::{Canvas, Gpu};

pub struct WallPass {
    pipeline: wgpu::RenderPipeline,
    pub walls: GrowingBuffer,
}

impl WallPass {
    pub fn new(gpu: &Gpu) -> Self {
        let instance = &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4];
        let recipe =
            Recipe { shader: shaders::WALLS, switches: &[], instance, targets: &G_BUFFER, depth: Some(Canvas::DEPTH) };
        Self { pipeline: recipe.build(gpu), walls: GrowingBuffer::new(gpu, wgpu::BufferUsages::VERTEX) }
    }

    pub fn draw(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, globals: &wgpu::Buffer, canvas: &Canvas) {
        let pass = &mut begin_g_buffer(encoder, canvas, false);
        activate(gpu, pass, &self.pipeline, &[globals.as_entire_binding()]);
        pass.set_vertex_buffer(0, self.walls.buffer.slice(..));
        pass.draw(0..4, 0..self.walls.count);
    }
}

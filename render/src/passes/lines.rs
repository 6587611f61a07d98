//! Draws strokes into the ink target, which the lighting pass lays over the picture.
//!
//! Blending would darken every joint, where two strokes overlap. So each fragment writes its
//! coverage as its depth, and the depth test keeps the one that covers the pixel most.

use super::pipeline::{Recipe, activate, begin, opaque};
use super::shaders;
use crate::device::GrowingBuffer;
use crate::{Canvas, Gpu};

pub struct LinePass {
    pipeline: wgpu::RenderPipeline,
    pub strokes: GrowingBuffer,
}

impl LinePass {
    pub fn new(gpu: &Gpu) -> Self {
        let recipe = Recipe {
            shader: shaders::LINES,
            switches: &[],
            instance: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32, 3 => Unorm8x4],
            targets: &[Some(opaque(Canvas::COLOR))],
            depth: Some(Canvas::INK_COVERAGE),
        };
        Self { pipeline: recipe.build(gpu), strokes: GrowingBuffer::new(gpu, wgpu::BufferUsages::VERTEX) }
    }

    pub fn draw(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, globals: &wgpu::Buffer, canvas: &Canvas) {
        let mut pass = begin(encoder, &[&canvas.ink], Some(&canvas.ink_coverage), true);
        activate(
            gpu,
            &mut pass,
            &self.pipeline,
            &[globals.as_entire_binding(), wgpu::BindingResource::TextureView(&canvas.depth)],
        );
        pass.set_vertex_buffer(0, self.strokes.buffer.slice(..));
        pass.draw(0..4, 0..self.strokes.count);
    }
}

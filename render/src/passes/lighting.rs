//! Lights the G-buffer, and averages the result into the picture.

use wgpu::{BindingResource, BlendFactor};

use super::pipeline::{Recipe, activate, begin, opaque};
use super::shaders;
use crate::{Canvas, Gpu};

pub struct LightingPass {
    pipeline: wgpu::RenderPipeline,
}

impl LightingPass {
    pub fn new(gpu: &Gpu) -> Self {
        let mix = wgpu::BlendComponent {
            src_factor: BlendFactor::Constant,
            dst_factor: BlendFactor::OneMinusConstant,
            operation: wgpu::BlendOperation::Add,
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState { color: mix, alpha: mix }),
            ..opaque(Canvas::PICTURE)
        };
        let recipe =
            Recipe { shader: shaders::LIGHTING, switches: &[], instance: &[], targets: &[Some(target)], depth: None };
        Self { pipeline: recipe.build(gpu) }
    }

    /// The picture becomes the mean of samples 0 to `sample`.
    pub fn draw(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        globals: &wgpu::Buffer,
        canvas: &Canvas,
        sample: u32,
    ) {
        let mut pass = begin(encoder, &[&canvas.picture], None, false);
        let [depth, color, surface, ink] =
            [&canvas.depth, &canvas.color, &canvas.surface, &canvas.ink].map(BindingResource::TextureView);
        activate(gpu, &mut pass, &self.pipeline, &[globals.as_entire_binding(), depth, color, surface, ink]);
        let weight = 1.0 / f64::from(sample + 1);
        pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: weight });
        pass.draw(0..3, 0..1);
    }
}

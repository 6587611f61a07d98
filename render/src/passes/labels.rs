//! Draws the placed labels over the lines, in the annotation texture. If the image has a lower resolution than the
//! screen, the labels go to a separate, full-resolution texture, which keeps them sharp.

use bytemuck::{Pod, Zeroable};
use escarp_plan::FramePlan;
use glam::{UVec2, Vec2, Vec3};
use wgpu::BufferUsages;

use super::pipeline::{PipelineDesc, Topology, opaque_target};
use super::{FrameRecorder, shaders};
use crate::device::GrowingBuffer;
use crate::{Gpu, RenderTarget};

/// Mirrors `LabelInstance` in `shaders/labels.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LabelInstance {
    /// The label's top left corner and the render target's size, in screen pixels.
    corner_and_target_size: [Vec2; 2],
    size: UVec2,
    first_texel: u32,
    relative: Vec3,
    opacity: f32,
}

const PIPELINE: PipelineDesc = PipelineDesc {
    shader: shaders::LABELS,
    instance_attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Uint32x3, 2 => Float32x4],
    vertex_attributes: &[],
    topology: Topology::Strip,
    targets: &[Some(wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..opaque_target(RenderTarget::COLOR_FORMAT)
    })],
    depth_format: None,
};

pub struct LabelPass {
    instances: GrowingBuffer,
    texels: GrowingBuffer,
    /// The CPU copies of `instances` and `texels`, kept to reuse their allocations.
    staging: (Vec<LabelInstance>, Vec<[u8; 2]>),
}

impl LabelPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            instances: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            texels: GrowingBuffer::new(gpu, BufferUsages::STORAGE),
            staging: Default::default(),
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, plan: &FramePlan) {
        let target_size = (plan.viewpoint.piece.size * plan.quality.pixel_size).as_vec2();
        let (instances, texels) = &mut self.staging;
        instances.clear();
        texels.clear();
        for label in &plan.labels {
            instances.push(LabelInstance {
                corner_and_target_size: [label.rect.min.as_vec2(), target_size],
                size: label.sprite.size,
                first_texel: texels.len() as u32,
                relative: label.anchor.0.as_vec3(),
                opacity: label.opacity,
            });
            texels.extend_from_slice(&label.sprite.texels);
        }
        // The shader reads two texels from each word.
        texels.resize(texels.len().next_multiple_of(2), [0; 2]);
        self.instances.fill(gpu, instances);
        self.texels.fill(gpu, texels);
    }

    pub fn draw<'a>(&'a self, recorder: &mut FrameRecorder<'a>, target: &RenderTarget) {
        if self.instances.count > 0 {
            recorder.register_buffers([("label_texels", &self.texels.buffer)]);
            let Some(pipeline) = recorder.bound_pipeline(&PIPELINE, &[]) else { return };
            let label_sheet = target.label_sheet.as_ref();
            let mut pass =
                recorder.begin_render_pass(&[label_sheet.unwrap_or(&target.annotations)], None, label_sheet.is_some());
            pipeline.bind(&mut pass);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.draw(0..4, 0..self.instances.count);
        }
    }
}

//! Draws the placed labels over the lines, in the ink target.

use bytemuck::{Pod, Zeroable};
use escarp_data::space::Rect;
use glam::{UVec2, Vec2, Vec3};
use wgpu::BufferUsages;

use super::pipeline::{Recipe, opaque};
use super::{Recorder, shaders};
use crate::device::GrowingBuffer;
use crate::{Canvas, Gpu, Lettering, Shot};

/// See `Label` in `shaders/labels.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    corner: Vec2,
    size: UVec2,
    first_texel: u32,
    pixel_size: u32,
    relative: Vec3,
    opacity: f32,
}

const RECIPE: Recipe = Recipe {
    shader: shaders::LABELS,
    instance: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Uint32x4, 2 => Float32x4],
    vertex: &[],
    targets: &[Some(wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..opaque(Canvas::COLOR)
    })],
    depth: None,
};

pub struct LabelPass {
    instances: GrowingBuffer,
    texels: GrowingBuffer,
}

impl LabelPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            instances: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            texels: GrowingBuffer::new(gpu, BufferUsages::STORAGE),
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, lettering: &Lettering, shot: &Shot) {
        let (viewpoint, pixel_size, mut texels) = (&shot.viewpoint, shot.quality.pixel_size, Vec::new());
        let (mut instances, piece, span) = (Vec::new(), viewpoint.piece.rect(), f64::from(pixel_size));
        for label in &lettering.0 {
            let size = label.sprite.size.as_dvec2() / span;
            // On whole pixels the letters stay sharp.
            let corner = label.corner(shot, size).map(|corner| (corner * span).round() / span);
            let Some(min) = corner.filter(|&min| piece.overlaps(Rect { min, max: min + size })) else { continue };
            let (corner, relative) = ((min - piece.min).as_vec2(), viewpoint.relative(label.at).as_vec3());
            instances.push(Instance {
                corner,
                size: label.sprite.size,
                first_texel: texels.len() as u32,
                pixel_size,
                relative,
                opacity: label.opacity,
            });
            texels.extend_from_slice(&label.sprite.texels);
        }
        texels.resize(texels.len().next_multiple_of(2), [0; 2]);
        self.instances.fill(gpu, &instances);
        self.texels.fill(gpu, &texels);
    }

    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, canvas: &Canvas) {
        if self.instances.count > 0 {
            recorder.offer_buffers([("letters", &self.texels.buffer)]);
            let program = recorder.program(&RECIPE, &[]);
            let mut pass = recorder.begin(&[&canvas.ink], None, false);
            program.set(&mut pass);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.draw(0..4, 0..self.instances.count);
        }
    }
}

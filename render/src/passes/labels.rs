//! Draws the placed labels over the lines, in the ink target; or, where the picture is smaller than the screen, on a
//! sheet of their own that keeps them sharp.

use bytemuck::{Pod, Zeroable};
use escarp_data::space::Rect;
use glam::{DVec2, UVec2, Vec2, Vec3};
use wgpu::BufferUsages;

use super::pipeline::{Faces, Recipe, opaque};
use super::{Recorder, shaders};
use crate::device::GrowingBuffer;
use crate::{Canvas, Gpu, Lettering, Shot};

/// See `Label` in `shaders/labels.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    /// Its top left corner and the target's size, in the screen's pixels.
    frame: [Vec2; 2],
    size: UVec2,
    first_texel: u32,
    relative: Vec3,
    opacity: f32,
}

const RECIPE: Recipe = Recipe {
    shader: shaders::LABELS,
    instance: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Uint32x3, 2 => Float32x4],
    vertex: &[],
    faces: Faces::Strip,
    targets: &[Some(wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..opaque(Canvas::COLOR)
    })],
    depth: None,
};

pub struct LabelPass {
    instances: GrowingBuffer,
    texels: GrowingBuffer,
    /// In the screen's pixels.
    pub rects: Vec<Rect>,
    listed: (Vec<Instance>, Vec<[u8; 2]>),
}

impl LabelPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            instances: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            texels: GrowingBuffer::new(gpu, BufferUsages::STORAGE),
            rects: Vec::new(),
            listed: Default::default(),
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, lettering: &Lettering, shot: &Shot) {
        let (viewpoint, span, (instances, texels)) =
            (&shot.viewpoint, f64::from(shot.quality.pixel_size), &mut self.listed);
        let target = Rect { min: DVec2::ZERO, max: viewpoint.piece.size.as_dvec2() * span };
        self.rects.clear();
        instances.clear();
        texels.clear();
        for label in &lettering.0 {
            let size = label.sprite.size.as_dvec2();
            // On whole pixels the letters stay sharp.
            let corner =
                label.corner(shot, size / span).map(|it| ((it - viewpoint.piece.rect().min) * span + 0.5).floor());
            let Some(rect) = corner.map(|min| Rect { min, max: min + size }).filter(|&it| target.overlaps(it)) else {
                continue;
            };
            self.rects.push(rect);
            instances.push(Instance {
                frame: [rect.min.as_vec2(), target.max.as_vec2()],
                size: label.sprite.size,
                first_texel: texels.len() as u32,
                relative: viewpoint.relative(label.at).as_vec3(),
                opacity: label.opacity,
            });
            texels.extend_from_slice(&label.sprite.texels);
        }
        texels.resize(texels.len().next_multiple_of(2), [0; 2]);
        self.instances.fill(gpu, instances);
        self.texels.fill(gpu, texels);
    }

    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, canvas: &Canvas) {
        if self.instances.count > 0 {
            recorder.offer_buffers([("letters", &self.texels.buffer)]);
            let Some(program) = recorder.program(&RECIPE, &[]) else { return };
            let sheet = canvas.label_sheet.as_ref();
            let mut pass = recorder.begin(&[sheet.unwrap_or(&canvas.ink)], None, sheet.is_some());
            program.set(&mut pass);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.draw(0..4, 0..self.instances.count);
        }
    }
}

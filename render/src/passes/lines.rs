//! Draws strokes into the ink target, which is laid over the picture.
//!
//! Blending would darken every joint, where two strokes overlap. So each fragment writes its
//! coverage as its depth, and the depth test keeps the one that covers the pixel most.

use super::pipeline::{Faces, Recipe, opaque};
use super::{Recorder, shaders};
use crate::device::GrowingBuffer;
use crate::vectors::Stroke;
use crate::{Canvas, Gpu};

/// The strokes in one draw. Their corners can be counted in 16 bits.
const BATCH: u16 = 4096;

const RECIPE: Recipe = Recipe {
    shader: shaders::LINES,
    instance: &[],
    vertex: &[],
    faces: Faces::List,
    targets: &[Some(opaque(Canvas::COLOR))],
    depth: Some(Canvas::INK_COVERAGE),
};

/// Strokes are not instances, because a software driver pays for each instance as for a draw.
pub struct LinePass {
    indices: wgpu::Buffer,
    strokes: GrowingBuffer,
    /// It stays set, so that dashes coming in and out of view need no other pipeline.
    has_dashes: bool,
}

impl LinePass {
    pub fn new(gpu: &Gpu) -> Self {
        let indices = gpu.indices((0..BATCH).flat_map(|stroke| [0, 1, 2, 2, 1, 3].map(|corner| 4 * stroke + corner)));
        Self { indices, strokes: GrowingBuffer::new(gpu, wgpu::BufferUsages::STORAGE), has_dashes: false }
    }

    pub fn prepare(&mut self, gpu: &Gpu, strokes: &[Stroke]) {
        // Past some millions, the lowest are left out.
        let most = (1 << gpu.device.limits().max_storage_buffer_binding_size.ilog2()) / size_of::<Stroke>();
        self.strokes.fill(gpu, &strokes[strokes.len().saturating_sub(most)..]);
        self.has_dashes = self.has_dashes || strokes.iter().any(|it| it.dash_px > 0.0);
    }

    /// Clears the ink first.
    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, canvas: &Canvas) {
        recorder.offer_buffers([("strokes", &self.strokes.buffer)]);
        let (Some(program), count) =
            (recorder.program(&RECIPE, &[("HAS_DASHES", self.has_dashes)]), self.strokes.count)
        else {
            return;
        };
        for first in (0..count.max(1)).step_by(BATCH.into()) {
            recorder.end_batch();
            let mut pass = recorder.begin(&[&canvas.ink], Some(&canvas.ink_coverage), first == 0);
            program.set(&mut pass);
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.draw_indexed(0..6 * (count - first).min(BATCH.into()), 4 * first as i32, 0..1);
        }
    }
}

//! Draws strokes into the annotation texture, which is later composited over the image.
//!
//! Blending would darken every joint, where two strokes overlap. So each fragment writes its coverage as its depth, and
//! the depth test keeps the fragment that covers the pixel most.

use escarp_plan::Stroke;

use super::pipeline::{PipelineDesc, Topology, opaque_target};
use super::{FrameRecorder, shaders};
use crate::device::GrowingBuffer;
use crate::{Gpu, RenderTarget};

/// The number of strokes in one draw. It is small enough for 16-bit indices.
const STROKES_PER_DRAW: u16 = 4096;

const PIPELINE: PipelineDesc = PipelineDesc {
    shader: shaders::LINES,
    instance_attributes: &[],
    vertex_attributes: &[],
    topology: Topology::List,
    targets: &[Some(opaque_target(RenderTarget::COLOR_FORMAT))],
    depth_format: Some(RenderTarget::LINE_COVERAGE_FORMAT),
};

/// Strokes are not instanced, because on a software driver each instance costs as much as a draw call.
pub struct LinePass {
    indices: wgpu::Buffer,
    strokes: GrowingBuffer,
    /// Once set, this stays set, so that the pipeline does not change as dashed lines enter and leave the view.
    has_dashes: bool,
    /// Whether the last plan's strokes did not all fit in the device's largest buffer.
    pub lacks_strokes: bool,
}

impl LinePass {
    pub fn new(gpu: &Gpu) -> Self {
        let indices = gpu.create_index_buffer(
            (0..STROKES_PER_DRAW).flat_map(|stroke| [0, 1, 2, 2, 1, 3].map(|corner| 4 * stroke + corner)),
        );
        Self {
            indices,
            strokes: GrowingBuffer::new(gpu, wgpu::BufferUsages::STORAGE),
            has_dashes: false,
            lacks_strokes: false,
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, strokes: &[Stroke]) {
        // A storage buffer holds a few million strokes. Beyond that, every nth is drawn.
        let max_strokes = (1 << gpu.device.limits().max_storage_buffer_binding_size.ilog2()) / size_of::<Stroke>();
        self.lacks_strokes = strokes.len() > max_strokes;
        if self.lacks_strokes {
            let thinned: Vec<_> = strokes.iter().copied().step_by(strokes.len().div_ceil(max_strokes)).collect();
            self.strokes.fill(gpu, &thinned);
        } else {
            self.strokes.fill(gpu, strokes);
        }
        self.has_dashes = self.has_dashes || strokes.iter().any(|stroke| stroke.dash_px > 0.0);
    }

    /// Clears the annotation texture, even if there are no strokes, and then draws the strokes.
    pub fn draw<'a>(&'a self, recorder: &mut FrameRecorder<'a>, target: &RenderTarget) {
        recorder.register_buffers([("strokes", &self.strokes.buffer)]);
        let Some(pipeline) = recorder.bound_pipeline(&PIPELINE, &[("HAS_DASHES", self.has_dashes)]) else { return };
        let count = self.strokes.count;
        for first in (0..count.max(1)).step_by(STROKES_PER_DRAW.into()) {
            recorder.end_batch();
            let mut pass = recorder.begin_render_pass(&[&target.annotations], Some(&target.line_coverage), first == 0);
            pipeline.bind(&mut pass);
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.draw_indexed(0..6 * (count - first).min(STROKES_PER_DRAW.into()), 4 * first as i32, 0..1);
        }
    }
}

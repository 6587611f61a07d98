//! The GPU resources that persist between frames, and the order of the passes that use them.

use std::time::Duration;

use escarp_data::paging::WakeCallback;
use glam::DVec2;
use wgpu::BufferUsages;

use crate::device::{Atlas, GrowingBuffer, RayHeightfield};
use crate::materials::TerrainMaterials;
use crate::passes::{
    self, FrameRecorder, Globals, LabelPass, LightResources, LinePass, ObjectPass, PassTimes, PipelineCache,
    SubmissionQueue, SubmitMode, Surfels, TerrainPass, shading,
};
use crate::terrain::ResidentTerrain;
use crate::{FrameRequest, Gpu, RenderTarget};

pub struct GpuResources {
    pub atlas: Atlas,
    pub heightfield: RayHeightfield,
    pub materials: TerrainMaterials,
    pub terrain: TerrainPass,
    pub skirts: GrowingBuffer,
    pub lines: LinePass,
    pub objects: ObjectPass,
    pub labels: LabelPass,
    pub surfels: Surfels,
    daylight: LightResources,
    globals: wgpu::Buffer,
    pub pipelines: PipelineCache,
    steps: SubmissionQueue,
}

/// The work that one recorded frame does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameStep {
    /// Draws the sample with this index. Sample 0 goes through the pixel centres and replaces the image. Each later
    /// sample is jittered and averaged into the image.
    Sample(u32),
    /// Fills the G-buffer and spawns surfels on it. The image does not change.
    Spread,
    /// Runs one more surfel update on the existing G-buffer. The image does not change.
    Settle,
}

impl GpuResources {
    pub fn new(gpu: &Gpu, pool_bytes: usize, heightfield_bytes: usize, wake: WakeCallback) -> Self {
        Self {
            atlas: Atlas::new(gpu, pool_bytes),
            heightfield: RayHeightfield::new(gpu, heightfield_bytes),
            materials: TerrainMaterials::new(gpu, wake.clone()),
            terrain: TerrainPass::new(gpu),
            skirts: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            lines: LinePass::new(gpu),
            objects: ObjectPass::new(gpu),
            labels: LabelPass::new(gpu),
            surfels: Surfels::new(gpu),
            daylight: LightResources::new(gpu),
            globals: gpu.create_uniform_buffer::<Globals>(),
            pipelines: PipelineCache::new(gpu.clone(), wake),
            steps: SubmissionQueue::default(),
        }
    }

    /// Records a frame's passes, discarding the unsubmitted part of the previous frame. Returns false if a pipeline
    /// is still being compiled.
    pub fn record(
        &mut self,
        gpu: &Gpu,
        (request, terrain): (&FrameRequest, &ResidentTerrain),
        target: &RenderTarget,
        (step, submit_mode): (FrameStep, SubmitMode),
        is_timed: bool,
    ) -> bool {
        let sample = if let FrameStep::Sample(sample) = step { Some(sample) } else { None };
        let updates_surfels = request.updates_surfels() && sample.unwrap_or(0) == 0;
        let globals =
            Globals::new(request, terrain, jitter(sample.unwrap_or(0)), self.objects.geometry.top_bvh_address);
        gpu.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(&globals));
        let eye = request.viewpoint.camera.eye;
        let materials = self.materials.uniforms(eye.with_z(eye.z * request.viewpoint.exaggeration));
        self.daylight.update(gpu, request, materials);
        if updates_surfels {
            self.surfels.prepare(gpu, request);
        }

        let mut recorder = FrameRecorder::new(gpu, &mut self.pipelines, &mut self.steps, submit_mode, is_timed);
        recorder.register_buffers([("globals", &self.globals)]);
        recorder.register_textures([("atlas", &self.atlas.view), ("details", &self.materials.textures)]);
        recorder.register_textures([("field", &self.heightfield.heights), ("pages", &self.heightfield.pages)]);
        recorder.register_textures(target.named_views());
        recorder.register_sampler("trilinear", &self.atlas.sampler);
        recorder.register_sampler("repeating", &self.materials.sampler);
        self.daylight.register_resources(&mut recorder);
        self.surfels.register_resources(&mut recorder);
        self.objects.register_resources(&mut recorder, request);
        recorder.end_timed_pass("upload");

        if step != FrameStep::Settle {
            self.terrain.draw(&mut recorder, request, target);
            passes::draw_skirts(&mut recorder, target, &self.skirts);
            recorder.end_timed_pass("terrain");
            self.objects.draw(&mut recorder, target);
            recorder.end_timed_pass("objects");
        }
        if updates_surfels {
            self.surfels.record_passes(&mut recorder, request);
        }
        if let Some(sample) = sample {
            self.lines.draw(&mut recorder, target);
            self.labels.draw(&mut recorder, target);
            recorder.end_timed_pass("lines");
            if sample == 0 && request.is_natural() {
                shading::compute_shadows_and_ambient(&mut recorder, request, target);
            }
            shading::draw(&mut recorder, request, target, sample);
            recorder.end_timed_pass("lighting");
        }
        let is_recorded = recorder.finish();
        if updates_surfels && !is_recorded {
            self.surfels.cancel_frame();
        }
        is_recorded
    }

    /// Submits the recorded frame, or as much of it as fits in `budget`. Returns true once all of it is submitted.
    pub fn submit(&mut self, gpu: &Gpu, budget: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        self.steps.submit(gpu, &self.globals, budget, times)
    }
}

/// A sample's offset from the pixel centre, in pixels. Roberts's R2 sequence covers the pixel evenly for any number
/// of samples.
fn jitter(sample: u32) -> DVec2 {
    const PLASTIC: f64 = 1.324_717_957_244_746;
    let increment = DVec2::new(1.0 / PLASTIC, 1.0 / (PLASTIC * PLASTIC));
    (increment * f64::from(sample) + 0.5).fract() - 0.5
}

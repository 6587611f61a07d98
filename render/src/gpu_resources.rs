//! The GPU resources that persist between frames, and the order of the passes that use them.

use std::time::Duration;

use escarp_core::Wake;
use escarp_plan::{AddedTile, FrameOptions, FramePlan, FrameStep, PassTimes, SubmitMode, TileUpdates};
use wgpu::BufferUsages;

use crate::device::{Atlas, DetailTextures, GrowingBuffer, RayHeightfield};
use crate::passes::{
    self, FrameRecorder, GlobalsBuffer, LabelPass, LightResources, LinePass, ObjectPass, PipelineCache,
    SubmissionQueue, Surfels, TerrainPass, shading,
};
use crate::{Gpu, RenderTarget};

/// The maximum number of ray heightfield tiles uploaded in one frame while the camera moves.
const MAX_MOVING_HEIGHTFIELD_UPLOADS: usize = 4;

pub struct GpuResources {
    atlas: Atlas,
    pub heightfield: RayHeightfield,
    detail_textures: DetailTextures,
    terrain: TerrainPass,
    skirts: GrowingBuffer,
    pub lines: LinePass,
    pub objects: ObjectPass,
    labels: LabelPass,
    pub surfels: Surfels,
    light: LightResources,
    globals: GlobalsBuffer,
    pub pipelines: PipelineCache,
    submissions: SubmissionQueue,
    /// The revision of the plan whose geometry is on the device.
    uploaded_revision: Option<u64>,
}

impl GpuResources {
    pub fn new(gpu: &Gpu, tile_bytes: usize, ray_tile_bytes: usize, wake: Wake) -> Self {
        Self {
            atlas: Atlas::new(gpu, tile_bytes),
            heightfield: RayHeightfield::new(gpu, ray_tile_bytes),
            detail_textures: DetailTextures::new(gpu),
            terrain: TerrainPass::new(gpu),
            skirts: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            lines: LinePass::new(gpu),
            objects: ObjectPass::new(gpu),
            labels: LabelPass::new(gpu),
            surfels: Surfels::new(gpu),
            light: LightResources::new(gpu),
            globals: GlobalsBuffer::new(gpu),
            pipelines: PipelineCache::new(gpu.clone(), wake),
            submissions: SubmissionQueue::default(),
            uploaded_revision: None,
        }
    }

    pub fn update_tiles(&mut self, gpu: &Gpu, updates: TileUpdates) {
        for id in updates.evicted {
            self.atlas.remove(id);
            self.heightfield.remove(id);
        }
        for AddedTile { id, texels, heights, .. } in updates.added {
            self.atlas.upload(gpu, id, texels);
            if let Some(samples) = heights {
                self.heightfield.insert(id, samples);
            }
        }
        if let Some(layers) = updates.material_textures {
            self.detail_textures.upload(gpu, layers);
        }
    }

    /// Uploads a plan's geometry, unless that revision is on the device already.
    pub fn upload(&mut self, gpu: &Gpu, plan: &FramePlan, submit_mode: SubmitMode) {
        if self.uploaded_revision.replace(plan.revision) == Some(plan.revision) {
            return;
        }
        self.terrain.prepare(gpu, &plan.terrain, &self.atlas);
        self.skirts.fill(gpu, &plan.skirts);
        self.lines.prepare(gpu, &plan.strokes);
        self.labels.prepare(gpu, plan);
        self.objects.prepare(gpu, plan);
        if plan.is_natural() {
            let is_moving = submit_mode == SubmitMode::AtOnce && plan.is_moving;
            let max_uploads = if is_moving { MAX_MOVING_HEIGHTFIELD_UPLOADS } else { usize::MAX };
            self.heightfield.update(gpu, plan, &self.atlas, max_uploads);
        }
    }

    /// Records a frame's passes, discarding the unsubmitted part of the previous frame. Returns false if a pipeline
    /// is still being compiled.
    pub fn record(&mut self, gpu: &Gpu, plan: &FramePlan, target: &RenderTarget, options: FrameOptions) -> bool {
        let step = options.step;
        let surfel_inputs = plan.light.surfel_inputs.as_ref().filter(|_| step.sample().unwrap_or(0) == 0);
        self.globals.update(gpu, plan, step.jitter(), self.objects.geometry.top_bvh_address());
        self.light.update(gpu, plan);
        if let Some(inputs) = surfel_inputs {
            self.surfels.prepare(gpu, plan, inputs);
        }

        let still_size = (!plan.is_moving).then_some(target.size);
        let mut recorder = FrameRecorder::new(gpu, &mut self.pipelines, &mut self.submissions, options, still_size);
        recorder.register_buffers([("globals", self.globals.buffer())]);
        recorder.register_textures([("atlas", &self.atlas.view), ("detail_textures", &self.detail_textures.view)]);
        recorder.register_textures([
            ("height_tiles", &self.heightfield.height_tiles),
            ("page_table", &self.heightfield.page_table),
        ]);
        recorder.register_textures(target.named_views());
        recorder.register_sampler("trilinear", &self.atlas.sampler);
        recorder.register_sampler("repeating", &self.detail_textures.sampler);
        self.light.register_resources(&mut recorder);
        self.surfels.register_resources(&mut recorder);
        self.objects.register_resources(&mut recorder, plan);
        recorder.end_timed_pass("upload");

        if step != FrameStep::Settle {
            self.terrain.draw(&mut recorder, plan, target);
            passes::draw_skirts(&mut recorder, target, &self.skirts);
            recorder.end_timed_pass("terrain");
            self.objects.draw(&mut recorder, target);
            recorder.end_timed_pass("objects");
        }
        if surfel_inputs.is_some() {
            self.surfels.record_passes(&mut recorder, plan);
        }
        if let Some(sample) = step.sample() {
            self.lines.draw(&mut recorder, target);
            self.labels.draw(&mut recorder, target);
            recorder.end_timed_pass("lines");
            if sample == 0 && plan.is_natural() {
                shading::compute_shadows_and_ambient(&mut recorder, plan, target);
            }
            shading::draw(&mut recorder, plan, target, sample);
            recorder.end_timed_pass("lighting");
        }
        let is_recorded = recorder.finish();
        if surfel_inputs.is_some() && !is_recorded {
            self.surfels.cancel_frame();
        }
        if is_recorded && step != FrameStep::Settle {
            target.set_depth_range(plan.depth_range);
        }
        is_recorded
    }

    /// Submits the recorded frame, or as much of it as fits in `budget`. Returns true once all of it is submitted.
    pub fn submit(&mut self, gpu: &Gpu, budget: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        self.submissions.submit(gpu, &mut self.globals, budget, times)
    }
}

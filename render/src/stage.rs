//! The GPU resources that persist between frames, and the order of the passes that use them.

use std::time::Duration;

use escarp_data::paging::Wake;
use glam::DVec2;
use wgpu::BufferUsages;

use crate::device::{Atlas, Field, GrowingBuffer};
use crate::materials::Materials;
use crate::passes::{
    self, DaylightUniforms, Globals, LabelPass, LinePass, ObjectPass, Pace, PassTimes, Pipelines, Recorder, Steps,
    Surfels, TerrainPass, picture,
};
use crate::terrain::Ground;
use crate::{Canvas, Gpu, Shot};

pub struct Stage {
    pub atlas: Atlas,
    pub field: Field,
    pub materials: Materials,
    pub terrain: TerrainPass,
    pub walls: GrowingBuffer,
    pub lines: LinePass,
    pub objects: ObjectPass,
    pub labels: LabelPass,
    pub surfels: Surfels,
    daylight: DaylightUniforms,
    globals: wgpu::Buffer,
    pub pipelines: Pipelines,
    steps: Steps,
}

/// The work that one recorded frame does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    /// Draws the sample with this index. Sample 0 goes through the pixel centres and replaces the image. Each later
    /// sample is jittered and averaged into the image.
    Sample(u32),
    /// Fills the G-buffer and spawns surfels on it. The image does not change.
    Spread,
    /// Runs one more surfel update on the existing G-buffer. The image does not change.
    Settle,
}

impl Stage {
    pub fn new(gpu: &Gpu, pool_bytes: usize, heightfield_bytes: usize, wake: Wake) -> Self {
        Self {
            atlas: Atlas::new(gpu, pool_bytes),
            field: Field::new(gpu, heightfield_bytes),
            materials: Materials::new(gpu, wake.clone()),
            terrain: TerrainPass::new(gpu),
            walls: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            lines: LinePass::new(gpu),
            objects: ObjectPass::new(gpu),
            labels: LabelPass::new(gpu),
            surfels: Surfels::new(gpu),
            daylight: DaylightUniforms::new(gpu),
            globals: gpu.uniforms::<Globals>(),
            pipelines: Pipelines::new(gpu.clone(), wake),
            steps: Steps::default(),
        }
    }

    /// Records a frame's passes, discarding the unsubmitted part of the previous frame. Returns false if a pipeline
    /// is still being compiled.
    pub fn record(
        &mut self,
        gpu: &Gpu,
        (request, terrain): (&Shot, &Ground),
        target: &Canvas,
        (step, submit_mode): (Task, Pace),
        is_timed: bool,
    ) -> bool {
        let sample = if let Task::Sample(sample) = step { Some(sample) } else { None };
        let updates_surfels = request.moves_surfels() && sample.unwrap_or(0) == 0;
        let globals = Globals::new(request, terrain, jitter(sample.unwrap_or(0)), self.objects.arena.top);
        gpu.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(&globals));
        let eye = request.viewpoint.camera.eye;
        let materials = self.materials.uniforms(eye.with_z(eye.z * request.viewpoint.exaggeration));
        self.daylight.update(gpu, request, materials);
        if updates_surfels {
            self.surfels.aim(gpu, request);
        }

        let mut recorder = Recorder::new(gpu, &mut self.pipelines, &mut self.steps, submit_mode, is_timed);
        recorder.offer_buffers([("globals", &self.globals)]);
        recorder.offer_textures([("atlas", &self.atlas.view), ("details", &self.materials.textures)]);
        recorder.offer_textures([("field", &self.field.heights), ("pages", &self.field.pages)]);
        recorder.offer_textures(target.named_views());
        recorder.offer_sampler("trilinear", &self.atlas.sampler);
        recorder.offer_sampler("repeating", &self.materials.sampler);
        self.daylight.offer(&mut recorder);
        self.surfels.offer(&mut recorder);
        self.objects.offer(&mut recorder, request);
        recorder.lap("upload");

        if step != Task::Settle {
            self.terrain.draw(&mut recorder, request, target);
            passes::draw_walls(&mut recorder, target, &self.walls);
            recorder.lap("terrain");
            self.objects.draw(&mut recorder, target);
            recorder.lap("objects");
        }
        if updates_surfels {
            self.surfels.advance(&mut recorder, request);
        }
        if let Some(sample) = sample {
            self.lines.draw(&mut recorder, target);
            self.labels.draw(&mut recorder, target);
            recorder.lap("lines");
            if sample == 0 && request.is_natural() {
                picture::gather_light(&mut recorder, request, target);
            }
            picture::draw(&mut recorder, request, target, sample);
            recorder.lap("lighting");
        }
        let is_recorded = recorder.finish();
        if updates_surfels && !is_recorded {
            self.surfels.take_back();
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

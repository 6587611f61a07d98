//! All that the renderer keeps on the device, and the order in which a frame's passes use it.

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

/// What a frame does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    /// Sample 0 is through the pixels' centres and replaces the picture; each later one is jittered and averaged in.
    Sample(u32),
    /// Fills the G-buffer and spreads the surfels over it, and leaves the picture alone.
    Spread,
    /// Gives the surfels one more frame on the G-buffer as it is.
    Settle,
}

impl Stage {
    pub fn new(gpu: &Gpu, pool_bytes: usize, field_bytes: usize, wake: Wake) -> Self {
        Self {
            atlas: Atlas::new(gpu, pool_bytes),
            field: Field::new(gpu, field_bytes),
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

    /// Replaces the steps that are left of the last frame. False if a pipeline is still being compiled.
    pub fn record(
        &mut self,
        gpu: &Gpu,
        (shot, ground): (&Shot, &Ground),
        canvas: &Canvas,
        (task, pace): (Task, Pace),
        is_timed: bool,
    ) -> bool {
        let sample = if let Task::Sample(sample) = task { Some(sample) } else { None };
        let moves_surfels = shot.moves_surfels() && sample.unwrap_or(0) == 0;
        let globals = Globals::new(shot, ground, jitter(sample.unwrap_or(0)), self.objects.arena.top);
        gpu.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(&globals));
        let eye = shot.viewpoint.camera.eye;
        let materials = self.materials.uniforms(eye.with_z(eye.z * shot.viewpoint.exaggeration));
        self.daylight.update(gpu, shot, materials);
        if moves_surfels {
            self.surfels.aim(gpu, shot);
        }

        let mut recorder = Recorder::new(gpu, &mut self.pipelines, &mut self.steps, pace, is_timed);
        recorder.offer_buffers([("globals", &self.globals)]);
        recorder.offer_textures([("atlas", &self.atlas.view), ("details", &self.materials.textures)]);
        recorder.offer_textures([("field", &self.field.heights), ("pages", &self.field.pages)]);
        recorder.offer_textures(canvas.named_views());
        recorder.offer_sampler("trilinear", &self.atlas.sampler);
        recorder.offer_sampler("repeating", &self.materials.sampler);
        self.daylight.offer(&mut recorder);
        self.surfels.offer(&mut recorder);
        self.objects.offer(&mut recorder, shot);
        recorder.lap("upload");

        if task != Task::Settle {
            self.terrain.draw(&mut recorder, shot, canvas);
            passes::draw_walls(&mut recorder, canvas, &self.walls);
            recorder.lap("terrain");
            self.objects.draw(&mut recorder, canvas);
            recorder.lap("objects");
        }
        if moves_surfels {
            self.surfels.advance(&mut recorder, shot);
        }
        if let Some(sample) = sample {
            self.lines.draw(&mut recorder, canvas);
            self.labels.draw(&mut recorder, canvas);
            recorder.lap("lines");
            if sample == 0 && shot.is_natural() {
                picture::gather_light(&mut recorder, shot, canvas);
            }
            picture::draw(&mut recorder, shot, canvas, sample);
            recorder.lap("lighting");
        }
        let is_whole = recorder.finish();
        if moves_surfels && !is_whole {
            self.surfels.take_back();
        }
        is_whole
    }

    pub fn submit(&mut self, gpu: &Gpu, budget: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        self.steps.submit(gpu, &self.globals, budget, times)
    }
}

/// Roberts's R2 sequence, which covers the pixel evenly however many samples are taken.
fn jitter(sample: u32) -> DVec2 {
    const PLASTIC: f64 = 1.324_717_957_244_746;
    (DVec2::new(1.0 / PLASTIC, 1.0 / (PLASTIC * PLASTIC)) * f64::from(sample) + 0.5).fract() - 0.5
}

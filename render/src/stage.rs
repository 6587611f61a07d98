//! All that the renderer keeps on the device, and the order in which a frame's passes use it.

use escarp_data::paging::Wake;
use glam::DVec2;
use wgpu::BufferUsages;

use crate::device::{Atlas, Field, GrowingBuffer};
use crate::materials::Materials;
use crate::passes::{
    self, DaylightUniforms, Globals, LabelPass, ObjectPass, PassTimes, Pipelines, Recorder, Surfels, TerrainPass,
    picture,
};
use crate::terrain::Ground;
use crate::{Canvas, Gpu, Shot};

pub struct Stage {
    pub atlas: Atlas,
    pub field: Field,
    pub materials: Materials,
    pub terrain: TerrainPass,
    pub walls: GrowingBuffer,
    pub strokes: GrowingBuffer,
    pub objects: ObjectPass,
    pub labels: LabelPass,
    pub surfels: Surfels,
    daylight: DaylightUniforms,
    globals: wgpu::Buffer,
    pipelines: Pipelines,
}

/// The parts of a frame.
#[derive(Clone, Copy)]
pub struct Work {
    pub fills_g_buffer: bool,
    pub moves_surfels: bool,
    /// The sample to draw into the picture.
    pub sample: Option<u32>,
}

impl Stage {
    pub fn new(gpu: &Gpu, pool_bytes: usize, field_bytes: usize, wake: Wake) -> Self {
        Self {
            atlas: Atlas::new(gpu, pool_bytes),
            field: Field::new(gpu, field_bytes),
            materials: Materials::new(gpu, wake),
            terrain: TerrainPass::new(gpu),
            walls: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            strokes: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            objects: ObjectPass::new(gpu),
            labels: LabelPass::new(gpu),
            surfels: Surfels::new(gpu),
            daylight: DaylightUniforms::new(gpu),
            globals: gpu.uniforms::<Globals>(),
            pipelines: Pipelines::default(),
        }
    }

    pub fn run(
        &mut self,
        gpu: &Gpu,
        shot: &Shot,
        ground: &Ground,
        canvas: &Canvas,
        work: Work,
        times: Option<&mut PassTimes>,
    ) {
        let globals = Globals::new(shot, ground, jitter(work.sample.unwrap_or(0)), self.objects.arena.top);
        gpu.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(&globals));
        let eye = shot.viewpoint.camera.eye;
        let materials = self.materials.uniforms(eye.with_z(eye.z * shot.viewpoint.exaggeration));
        self.daylight.update(gpu, shot, materials);
        if work.moves_surfels {
            self.surfels.aim(gpu, shot);
        }

        let mut recorder = Recorder::new(gpu, &mut self.pipelines, times);
        recorder.offer_buffers([("globals", &self.globals)]);
        recorder.offer_textures([("atlas", &self.atlas.view), ("details", &self.materials.textures)]);
        recorder.offer_textures([("field", &self.field.heights), ("pages", &self.field.pages)]);
        recorder.offer_textures(canvas.named_views());
        recorder.offer_sampler("trilinear", &self.atlas.sampler);
        recorder.offer_sampler("repeating", &self.materials.sampler);
        self.daylight.offer(&mut recorder);
        self.surfels.offer(&mut recorder);
        self.objects.offer(&mut recorder);
        recorder.lap("upload");

        if work.fills_g_buffer {
            self.terrain.draw(&mut recorder, shot, canvas);
            passes::draw_walls(&mut recorder, canvas, &self.walls);
            recorder.lap("terrain");
            self.objects.draw(&mut recorder, canvas);
            recorder.lap("objects");
        }
        if work.moves_surfels {
            self.surfels.advance(&mut recorder, shot);
        }
        if let Some(sample) = work.sample {
            passes::draw_lines(&mut recorder, canvas, &self.strokes);
            self.labels.draw(&mut recorder, canvas);
            recorder.lap("lines");
            if sample == 0 && shot.is_natural() {
                picture::gather_light(&mut recorder, shot, canvas);
            }
            picture::draw(&mut recorder, shot, canvas, sample);
            recorder.lap("lighting");
        }
        recorder.submit();
    }
}

/// Roberts's R2 sequence, which covers the pixel evenly however many samples are taken.
fn jitter(sample: u32) -> DVec2 {
    const PLASTIC: f64 = 1.324_717_957_244_746;
    (DVec2::new(1.0 / PLASTIC, 1.0 / (PLASTIC * PLASTIC)) * f64::from(sample) + 0.5).fract() - 0.5
}

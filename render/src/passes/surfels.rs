//! The surfels' buffers, and the compute passes that update them in each frame. A surfel is a disc on a surface that
//! accumulates ambient light. The method is in `shaders/surfel_*.wgsl`.

use encase::ShaderType;
use escarp_core::PyramidId;
use escarp_plan::light::{MAX_SCREEN_TILES, screen_tile_px};
use escarp_plan::{FramePlan, LightKey, ObjectsKey, SurfelInputs};
use glam::{DVec3, Mat3, UVec2};
use wgpu::BufferUsages;

use super::{FrameRecorder, shaders};
use crate::Gpu;
use crate::device::UniformBuffer;

pub const SURFEL_COUNT: u32 = 5 * MAX_SCREEN_TILES;
/// The number of hash buckets in the surfel grid.
pub const GRID_BUCKETS: u32 = 1 << 17;
/// The number of grid cells that list each surfel.
pub const CELLS_PER_SURFEL: u32 = 3 * 3 * 2;
/// The workgroups that cast rays are dispatched in this many rows, so that the pass can be split into slices.
pub const JOB_ROWS: u32 = 10;
/// The size of `Surfel` in `shaders/surfel_pool.wgsl`.
const SURFEL_BYTES: u32 = 80;
/// The size of `VisibleSurfel` in `shaders/surfel_grid.wgsl`.
const VISIBLE_SURFEL_BYTES: u32 = 48;
/// The surfel grid does not distinguish depths that are nearer to the eye than this many of the DEM's finest cells.
const NEAR_CELLS: f64 = 12.0;

/// Mirrors `SurfelUniforms` in `shaders/surfel_grid.wgsl`.
#[derive(Default, ShaderType)]
struct SurfelUniforms {
    tiles_from_relative: Mat3,
    tile_count: UVec2,
    tile_angle: f32,
    near_m: f32,
    frame: u32,
    light_epoch: u32,
    ray_budget: f32,
    object_epoch: u32,
}

pub struct Surfels {
    uniform_buffer: UniformBuffer<SurfelUniforms>,
    pool: wgpu::Buffer,
    visible_surfels: wgpu::Buffer,
    bucket_heads: wgpu::Buffer,
    next_entries: wgpu::Buffer,
    ray_jobs: wgpu::Buffer,
    uniforms: SurfelUniforms,
    /// The height pyramid that the surfels lie on, and its exaggeration. A change empties the pool.
    terrain_key: Option<(PyramidId, f64)>,
    /// The other inputs to the last update.
    light_key: Option<LightKey>,
    objects_key: ObjectsKey,
}

impl Surfels {
    pub fn new(gpu: &Gpu) -> Self {
        let storage = |bytes: u32| gpu.create_buffer(bytes as usize, BufferUsages::STORAGE);
        Self {
            uniform_buffer: UniformBuffer::new(gpu),
            pool: storage(SURFEL_BYTES * SURFEL_COUNT),
            visible_surfels: storage(VISIBLE_SURFEL_BYTES * SURFEL_COUNT),
            bucket_heads: storage(4 * GRID_BUCKETS),
            next_entries: storage(4 * CELLS_PER_SURFEL * SURFEL_COUNT),
            ray_jobs: storage(8 + 8 * SURFEL_COUNT),
            uniforms: SurfelUniforms::default(),
            terrain_key: None,
            light_key: None,
            objects_key: ObjectsKey::default(),
        }
    }

    /// Makes the next frame start from an empty pool, so that it does not depend on earlier frames.
    pub fn reset(&mut self) {
        self.terrain_key = None;
    }

    /// Undoes [`Self::prepare`] for a frame that never ran, so that the next frame uses the same random numbers.
    pub fn cancel_frame(&mut self) {
        self.uniforms.frame = self.uniforms.frame.wrapping_sub(1);
    }

    /// Writes the uniforms for a new frame. The plan must cover a whole image. Frames that draw regions of that
    /// image may then read the surfels.
    pub fn prepare(&mut self, gpu: &Gpu, plan: &FramePlan, inputs: &SurfelInputs) {
        let FramePlan { terrain, viewpoint, quality, .. } = plan;
        let terrain_key = Some((terrain.pyramid, viewpoint.exaggeration));
        let is_same_terrain = std::mem::replace(&mut self.terrain_key, terrain_key) == terrain_key;
        let frame = if is_same_terrain { self.uniforms.frame.wrapping_add(1) } else { 0 };
        if frame == 0 {
            // The pool is cleared at once, because the frame's own submissions may be abandoned.
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.clear_buffer(&self.pool, 0, None);
            gpu.queue.submit([encoder.finish()]);
        }
        let has_new_light = self.light_key.replace(inputs.light) != Some(inputs.light);
        let has_new_objects = self.objects_key != inputs.objects;
        if has_new_objects {
            self.objects_key = inputs.objects.clone();
        }
        let object_epoch = self.uniforms.object_epoch + u32::from(has_new_objects);
        let light_epoch = self.uniforms.light_epoch + u32::from(has_new_light || has_new_objects);

        let screen = viewpoint.size * quality.pixel_size;
        let tile_count = screen.map(|side| side.div_ceil(screen_tile_px(screen)));
        let tile_angle = f64::from(screen_tile_px(screen)) / f64::from(quality.pixel_size) / viewpoint.focal_px;
        let tiles_from_view = viewpoint.tiles_from_view(tile_angle, tile_count);
        let [x_axis, y_axis, z_axis] = DVec3::AXES.map(|axis| (tiles_from_view * viewpoint.to_view(axis)).as_vec3());
        self.uniforms = SurfelUniforms {
            tiles_from_relative: Mat3::from_cols(x_axis, y_axis, z_axis),
            tile_count,
            tile_angle: tile_angle as f32,
            near_m: (NEAR_CELLS * terrain.grid.cell_m * f64::from(terrain.finest_level).exp2()) as f32,
            frame,
            light_epoch,
            ray_budget: (quality.rays_per_tile * tile_count.element_product()) as f32,
            object_epoch,
        };
        self.uniform_buffer.write(gpu, &self.uniforms);
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>) {
        recorder.register_buffers([
            ("surfel_view", &self.uniform_buffer.buffer),
            ("surfels", &self.pool),
            ("visible_surfels", &self.visible_surfels),
            ("bucket_heads", &self.bucket_heads),
            ("next_entries", &self.next_entries),
            ("ray_jobs", &self.ray_jobs),
        ]);
    }

    /// Records the passes of the frame that was last prepared. The light that they gather is visible in the next frame.
    pub fn record_passes(&self, recorder: &mut FrameRecorder, plan: &FramePlan) {
        let has_objects = ("HAS_OBJECTS", recorder.has_objects);
        recorder.encoder.clear_buffer(&self.bucket_heads, 0, None);
        recorder.encoder.clear_buffer(&self.ray_jobs, 0, None);
        recorder.dispatch(shaders::SURFEL_COVERAGE, "list_surfels", &[], UVec2::new(SURFEL_COUNT / 64, 1));
        recorder.end_timed_pass("surfel_grid");
        recorder.dispatch(
            shaders::SURFEL_COVERAGE,
            "spawn_surfels",
            &[has_objects, ("IS_DRAFT", plan.quality.light_stride > 1)],
            self.uniforms.tile_count.map(|side| side.div_ceil(8)),
        );
        recorder.end_timed_pass("surfel_spawn");
        let overrides = [has_objects, ("HAS_COLOR_BLEEDING", plan.light.has_color_bleeding)];
        let workgroups = UVec2::new(SURFEL_COUNT / 64 / JOB_ROWS, JOB_ROWS);
        recorder.dispatch(shaders::SURFEL_RAYS, "trace_surfels", &overrides, workgroups);
        recorder.end_timed_pass("surfel_rays");
    }
}

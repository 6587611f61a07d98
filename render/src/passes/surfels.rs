//! The surfels' buffers, and the compute passes that update them in each frame. A surfel is a disc on a surface that
//! accumulates ambient light. The shaders `surfel_*.wgsl` hold the method.

use bytemuck::{Pod, Zeroable};
use escarp_data::pyramid::{PyramidId, TileSource};
use escarp_data::scene::{DebugView, Look, Placement};
use escarp_data::vector::VectorKind;
use glam::{DMat3, DVec2, DVec3, UVec2, Vec4};
use wgpu::BufferUsages;

use super::{FrameRecorder, shaders};
use crate::{FrameRequest, Gpu};

/// The limit on screen tiles. It allows tiles of 16 pixels in a 1920x1080 image. A larger image has larger tiles.
pub const MAX_SCREEN_TILES: u32 = 8192;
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
const MIN_SCREEN_TILE_PX: u32 = 16;
/// The surfel grid does not distinguish depths that are less than this many of the DEM's finest cells.
const NEAR_CELLS: f64 = 12.0;

/// The width of a screen tile, in screen pixels. Each screen tile can spawn one surfel in a frame.
pub fn screen_tile_px(screen: UVec2) -> u32 {
    let fits = |tile_px: &u32| screen.map(|side| side.div_ceil(*tile_px)).element_product() <= MAX_SCREEN_TILES;
    (MIN_SCREEN_TILE_PX..).step_by(4).find(fits).unwrap_or(MIN_SCREEN_TILE_PX)
}

/// Mirrors `SurfelUniforms` in `shaders/surfel_grid.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SurfelUniforms {
    tiles_from_relative: [Vec4; 3],
    tile_count: UVec2,
    tile_angle: f32,
    near_m: f32,
    frame: u32,
    light_epoch: u32,
    ray_budget: f32,
    object_epoch: u32,
}

/// A model's serial number, and the placements of its copies.
type ModelPlacements = (u64, Option<Vec<Placement>>);

pub struct Surfels {
    uniform_buffer: wgpu::Buffer,
    pool: wgpu::Buffer,
    visible_surfels: wgpu::Buffer,
    bucket_heads: wgpu::Buffer,
    next_entries: wgpu::Buffer,
    ray_jobs: wgpu::Buffer,
    uniforms: SurfelUniforms,
    /// The height pyramid that the surfels lie on, and its exaggeration. A change empties the pool.
    terrain_key: Option<(PyramidId, f64)>,
    /// The other inputs to the surfels' light: the sun's direction, the look, the imagery, and whether the site's
    /// preparation has ended.
    light_key: Option<(DVec3, Look, Option<PyramidId>, bool)>,
    /// The pyramids of solids and the models that the surfels lie on and among.
    objects_key: (Vec<PyramidId>, Vec<ModelPlacements>),
}

impl Surfels {
    pub fn new(gpu: &Gpu) -> Self {
        let storage = |bytes: u32| gpu.create_buffer(bytes as usize, BufferUsages::STORAGE);
        Self {
            uniform_buffer: gpu.create_uniform_buffer::<SurfelUniforms>(),
            pool: storage(SURFEL_BYTES * SURFEL_COUNT),
            visible_surfels: storage(VISIBLE_SURFEL_BYTES * SURFEL_COUNT),
            bucket_heads: storage(4 * GRID_BUCKETS),
            next_entries: storage(4 * CELLS_PER_SURFEL * SURFEL_COUNT),
            ray_jobs: storage(8 + 8 * SURFEL_COUNT),
            uniforms: SurfelUniforms::zeroed(),
            terrain_key: None,
            light_key: None,
            objects_key: Default::default(),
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

    /// Writes the uniforms for a new frame. The request must cover a whole image. Frames that draw regions of that
    /// image may then read the surfels.
    pub fn prepare(&mut self, gpu: &Gpu, request: &FrameRequest) {
        let FrameRequest { site, scene, viewpoint, quality, .. } = request;
        let terrain = Some((site.heights.id(), viewpoint.exaggeration));
        let is_same_terrain = std::mem::replace(&mut self.terrain_key, terrain) == terrain;
        let frame = if is_same_terrain { self.uniforms.frame.wrapping_add(1) } else { 0 };
        if frame == 0 {
            // The pool is cleared at once, because the frame's own submissions may be abandoned.
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.clear_buffer(&self.pool, 0, None);
            gpu.queue.submit([encoder.finish()]);
        }
        // Only these settings of the look affect the surfels' light.
        let Look { sky, color_bleeding, detail, snow_line_m, .. } = scene.look;
        let look =
            Look { sky, color_bleeding, detail: detail.ceil(), snow_line_m, debug: DebugView::Off, ..Look::default() };
        let imagery_id = site.imagery.as_ref().map(|imagery| imagery.id());
        let light = Some((request.toward_sun(), look, imagery_id, site.preparation_progress().is_none()));
        let pyramids = site.vectors.iter().flat_map(|layer| &layer.pyramids);
        let solids = pyramids.filter(|pyramid| matches!(pyramid.kind, VectorKind::Solids { .. }));
        let placements = site
            .models
            .iter()
            .map(|model| (model.group.serial, scene.layer(model.layer).and_then(|layer| layer.placements.clone())));
        let objects = (solids.map(|pyramid| pyramid.id()).collect(), placements.collect());
        let object_epoch = self.uniforms.object_epoch + u32::from(self.objects_key != objects);
        let light_epoch = self.uniforms.light_epoch + u32::from(self.light_key != light || self.objects_key != objects);
        self.light_key = light;
        self.objects_key = objects;

        let screen = viewpoint.size * quality.pixel_size;
        let tile_count = screen.map(|side| side.div_ceil(screen_tile_px(screen)));
        let tile_angle = f64::from(screen_tile_px(screen)) / f64::from(quality.pixel_size) / viewpoint.focal_px;
        let center: DVec2 = tile_count.as_dvec2() / 2.0;
        let tiles_from_view = DMat3::from_cols(DVec3::X / tile_angle, DVec3::Y / tile_angle, center.extend(1.0));
        self.uniforms = SurfelUniforms {
            tiles_from_relative: DVec3::AXES
                .map(|axis| (tiles_from_view * viewpoint.to_view(axis)).as_vec3().extend(0.0)),
            tile_count,
            tile_angle: tile_angle as f32,
            near_m: (NEAR_CELLS * site.grid.cell_m * f64::from(site.heights.coverage().finest()).exp2()) as f32,
            frame,
            light_epoch,
            ray_budget: (quality.rays_per_tile * tile_count.element_product()) as f32,
            object_epoch,
        };
        gpu.queue.write_buffer(&self.uniform_buffer, 0, bytemuck::bytes_of(&self.uniforms));
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>) {
        recorder.register_buffers([
            ("surfel_view", &self.uniform_buffer),
            ("surfels", &self.pool),
            ("visible_surfels", &self.visible_surfels),
            ("bucket_heads", &self.bucket_heads),
            ("next_entries", &self.next_entries),
            ("ray_jobs", &self.ray_jobs),
        ]);
    }

    /// Records the passes of the frame that was last prepared. The light that its rays find shows from the next frame.
    pub fn record_passes(&self, recorder: &mut FrameRecorder, request: &FrameRequest) {
        let has_objects = ("HAS_OBJECTS", recorder.has_objects);
        recorder.encoder.clear_buffer(&self.bucket_heads, 0, None);
        recorder.encoder.clear_buffer(&self.ray_jobs, 0, None);
        recorder.dispatch(shaders::SURFEL_COVERAGE, "list_surfels", &[], UVec2::new(SURFEL_COUNT / 64, 1));
        recorder.end_timed_pass("surfel_grid");
        recorder.dispatch(
            shaders::SURFEL_COVERAGE,
            "spawn_surfels",
            &[has_objects, ("IS_DRAFT", request.quality.light_stride > 1)],
            self.uniforms.tile_count.map(|side| side.div_ceil(8)),
        );
        recorder.end_timed_pass("surfel_spawn");
        let overrides = [has_objects, ("HAS_COLOR_BLEEDING", request.scene.look.color_bleeding)];
        let workgroups = UVec2::new(SURFEL_COUNT / 64 / JOB_ROWS, JOB_ROWS);
        recorder.dispatch(shaders::SURFEL_RAYS, "trace_surfels", &overrides, workgroups);
        recorder.end_timed_pass("surfel_rays");
    }
}

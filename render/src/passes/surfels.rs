//! The surfels' buffers, and the compute passes that update them in each frame. A surfel is a disc on a surface that
//! accumulates ambient light. The shaders `surfel_*.wgsl` hold the method.

use bytemuck::{Pod, Zeroable};
use escarp_data::pyramid::{PyramidId, TileSource};
use escarp_data::scene::{DebugView, Look, Placement};
use escarp_data::vector::Kind;
use glam::{DMat3, DVec2, DVec3, UVec2, Vec4};
use wgpu::BufferUsages;

use super::{Recorder, shaders};
use crate::{Gpu, Shot};

/// The limit on screen tiles. It allows tiles of 16 pixels in a 1920x1080 image. A larger image has larger tiles.
pub const MOST_TILES: u32 = 8192;
pub const SURFEL_COUNT: u32 = 5 * MOST_TILES;
/// The number of hash buckets in the surfel grid.
pub const GRID_LISTS: u32 = 1 << 17;
/// The number of grid cells that list each surfel.
pub const CELLS_PER_SURFEL: u32 = 3 * 3 * 2;
/// The workgroups that cast rays are dispatched in this many rows, so that the pass can be split into slices.
pub const JOB_ROWS: u32 = 10;
/// The size of `Surfel` in `shaders/surfel_pool.wgsl`.
const SURFEL_BYTES: u32 = 80;
/// The size of `VisibleSurfel` in `shaders/surfel_grid.wgsl`.
const DISC_BYTES: u32 = 48;
const TILE_PX: u32 = 16;
/// The surfel grid does not distinguish depths that are less than this many of the DEM's finest cells.
const NEAR_CELLS: f64 = 12.0;

/// The width of a screen tile, in screen pixels. Each screen tile can spawn one surfel in a frame.
pub fn tile_px(screen: UVec2) -> u32 {
    let fits = |tile_px: &u32| screen.map(|side| side.div_ceil(*tile_px)).element_product() <= MOST_TILES;
    (TILE_PX..).step_by(4).find(fits).unwrap_or(TILE_PX)
}

/// Mirrors `SurfelUniforms` in `shaders/surfel_grid.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniforms {
    tiles_from_relative: [Vec4; 3],
    tiles: UVec2,
    tile_angle: f32,
    near_m: f32,
    frame: u32,
    epoch: u32,
    ray_budget: f32,
    layout: u32,
}

/// A model's serial number, and the placements of its copies.
type Copies = (u64, Option<Vec<Placement>>);

pub struct Surfels {
    view: wgpu::Buffer,
    pool: wgpu::Buffer,
    discs: wgpu::Buffer,
    heads: wgpu::Buffer,
    links: wgpu::Buffer,
    jobs: wgpu::Buffer,
    uniforms: Uniforms,
    /// The height pyramid that the surfels lie on, and its exaggeration. A change empties the pool.
    shape: Option<(PyramidId, f64)>,
    /// The other inputs to the surfels' light: the sun's direction, the look, the imagery, and whether the site's
    /// preparation has ended.
    light: Option<(DVec3, Look, Option<PyramidId>, bool)>,
    /// The pyramids of solids and the models that the surfels lie on and among.
    objects: (Vec<PyramidId>, Vec<Copies>),
}

impl Surfels {
    pub fn new(gpu: &Gpu) -> Self {
        let storage = |bytes: u32| gpu.buffer(bytes as usize, BufferUsages::STORAGE);
        Self {
            view: gpu.uniforms::<Uniforms>(),
            pool: storage(SURFEL_BYTES * SURFEL_COUNT),
            discs: storage(DISC_BYTES * SURFEL_COUNT),
            heads: storage(4 * GRID_LISTS),
            links: storage(4 * CELLS_PER_SURFEL * SURFEL_COUNT),
            jobs: storage(8 + 8 * SURFEL_COUNT),
            uniforms: Uniforms::zeroed(),
            shape: None,
            light: None,
            objects: Default::default(),
        }
    }

    /// Makes the next frame start from an empty pool, so that it does not depend on earlier frames.
    pub fn forget(&mut self) {
        self.shape = None;
    }

    /// Undoes [`Self::prepare`] for a frame that never ran, so that the next frame uses the same random numbers.
    pub fn take_back(&mut self) {
        self.uniforms.frame = self.uniforms.frame.wrapping_sub(1);
    }

    /// Writes the uniforms for a new frame. The request must cover a whole image. Frames that draw regions of that
    /// image may then read the surfels.
    pub fn aim(&mut self, gpu: &Gpu, request: &Shot) {
        let Shot { site, scene, viewpoint, quality, .. } = request;
        let terrain = Some((site.heights.id(), viewpoint.exaggeration));
        let is_same_terrain = std::mem::replace(&mut self.shape, terrain) == terrain;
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
        let light = Some((request.toward_sun(), look, imagery_id, site.preparation().is_none()));
        let pyramids = site.vectors.iter().flat_map(|layer| &layer.pyramids);
        let solids = pyramids.filter(|pyramid| matches!(pyramid.kind, Kind::Solids { .. }));
        let placements = site
            .models
            .iter()
            .map(|model| (model.group.serial, scene.layer(model.layer).and_then(|layer| layer.placements.clone())));
        let objects = (solids.map(|pyramid| pyramid.id()).collect(), placements.collect());
        let object_epoch = self.uniforms.layout + u32::from(self.objects != objects);
        let light_epoch = self.uniforms.epoch + u32::from(self.light != light || self.objects != objects);
        self.light = light;
        self.objects = objects;

        let screen = viewpoint.size * quality.pixel_size;
        let tile_count = screen.map(|side| side.div_ceil(tile_px(screen)));
        let tile_angle = f64::from(tile_px(screen)) / f64::from(quality.pixel_size) / viewpoint.focal_px;
        let center: DVec2 = tile_count.as_dvec2() / 2.0;
        let tiles_from_view = DMat3::from_cols(DVec3::X / tile_angle, DVec3::Y / tile_angle, center.extend(1.0));
        self.uniforms = Uniforms {
            tiles_from_relative: DVec3::AXES
                .map(|axis| (tiles_from_view * viewpoint.in_view(axis)).as_vec3().extend(0.0)),
            tiles: tile_count,
            tile_angle: tile_angle as f32,
            near_m: (NEAR_CELLS * site.grid.cell_m * f64::from(site.heights.coverage().finest()).exp2()) as f32,
            frame,
            epoch: light_epoch,
            ray_budget: (quality.rays_per_tile * tile_count.element_product()) as f32,
            layout: object_epoch,
        };
        gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&self.uniforms));
    }

    pub fn offer<'a>(&'a self, recorder: &mut Recorder<'a>) {
        recorder.offer_buffers([
            ("surfel_view", &self.view),
            ("surfels", &self.pool),
            ("visible_surfels", &self.discs),
            ("bucket_heads", &self.heads),
            ("next_entries", &self.links),
            ("ray_jobs", &self.jobs),
        ]);
    }

    /// Records the passes of the frame that was last prepared. The light that its rays find shows from the next frame.
    pub fn advance(&self, recorder: &mut Recorder, request: &Shot) {
        let has_objects = ("HAS_OBJECTS", recorder.has_objects);
        recorder.encoder.clear_buffer(&self.heads, 0, None);
        recorder.encoder.clear_buffer(&self.jobs, 0, None);
        recorder.dispatch(shaders::SURFEL_UPKEEP, "list_surfels", &[], UVec2::new(SURFEL_COUNT / 64, 1));
        recorder.lap("surfel_grid");
        recorder.dispatch(
            shaders::SURFEL_UPKEEP,
            "spawn_surfels",
            &[has_objects, ("IS_DRAFT", request.quality.light_stride > 1)],
            self.uniforms.tiles.map(|side| side.div_ceil(8)),
        );
        recorder.lap("surfel_spawn");
        let overrides = [has_objects, ("HAS_COLOR_BLEEDING", request.scene.look.color_bleeding)];
        let workgroups = UVec2::new(SURFEL_COUNT / 64 / JOB_ROWS, JOB_ROWS);
        recorder.dispatch(shaders::SURFEL_RAYS, "trace_surfels", &overrides, workgroups);
        recorder.lap("surfel_rays");
    }
}

//! The pool of surfels, and one frame's work on it. The `surfel_` shaders hold the method.

use bytemuck::{Pod, Zeroable};
use escarp_data::pyramid::{PyramidId, TileSource};
use escarp_data::scene::{DebugView, Look, Placement};
use escarp_data::vector::Kind;
use glam::{DMat3, DVec2, DVec3, UVec2, Vec4};
use wgpu::BufferUsages;

use super::{Recorder, shaders};
use crate::{Gpu, Shot};

/// Enough for tiles of 16 pixels in a picture of 1920x1080. A larger picture has larger tiles.
pub const MOST_TILES: u32 = 8192;
pub const SURFEL_COUNT: u32 = 5 * MOST_TILES;
pub const GRID_LISTS: u32 = 1 << 17;
pub const CELLS_PER_SURFEL: u32 = 3 * 3 * 2;
/// The workgroups that cast rays lie in this many rows.
pub const JOB_ROWS: u32 = 10;
/// The sizes of `Surfel` in `shaders/surfel_pool.wgsl` and of `Disc` in `shaders/surfel_grid.wgsl`.
const SURFEL_BYTES: u32 = 80;
const DISC_BYTES: u32 = 48;
const TILE_PX: u32 = 16;
/// Depths under this many of the finest cells count as one.
const NEAR_CELLS: f64 = 12.0;

/// The width, in the screen's pixels, of the tiles that each spawn a surfel.
pub fn tile_px(screen: UVec2) -> u32 {
    let fits = |side: &u32| screen.map(|it| it.div_ceil(*side)).element_product() <= MOST_TILES;
    (TILE_PX..).step_by(4).find(fits).unwrap_or(TILE_PX)
}

/// See `SurfelView` in `shaders/surfel_grid.wgsl`.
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

/// A model's serial number, and where it was put.
type Copies = (u64, Option<Vec<Placement>>);

pub struct Surfels {
    view: wgpu::Buffer,
    pool: wgpu::Buffer,
    discs: wgpu::Buffer,
    heads: wgpu::Buffer,
    links: wgpu::Buffer,
    jobs: wgpu::Buffer,
    uniforms: Uniforms,
    /// The heights that they lie on, and their exaggeration.
    shape: Option<(PyramidId, f64)>,
    /// All else that their light depends on.
    light: Option<(DVec3, Look, Option<PyramidId>, bool)>,
    /// The objects that they lie on and among.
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

    /// The next frame starts from an empty pool, and so owes nothing to earlier ones.
    pub fn forget(&mut self) {
        self.shape = None;
    }

    /// Undoes [`Self::aim`] for a frame that never ran, so that the next has its random numbers.
    pub fn take_back(&mut self) {
        self.uniforms.frame = self.uniforms.frame.wrapping_sub(1);
    }

    /// Starts a frame. The shot must be of a whole picture; pieces of it may then read the surfels.
    pub fn aim(&mut self, gpu: &Gpu, shot: &Shot) {
        let Shot { site, scene, viewpoint, quality, .. } = shot;
        let shape = Some((site.heights.id(), viewpoint.exaggeration));
        let frame =
            if std::mem::replace(&mut self.shape, shape) == shape { self.uniforms.frame.wrapping_add(1) } else { 0 };
        if frame == 0 {
            // Not in the frame's own steps, which may be abandoned.
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.clear_buffer(&self.pool, 0, None);
            gpu.queue.submit([encoder.finish()]);
        }
        let Look { sky, color_bleeding, detail, snow_line_m, .. } = scene.look;
        let look =
            Look { sky, color_bleeding, detail: detail.ceil(), snow_line_m, debug: DebugView::Off, ..Look::default() };
        let light =
            Some((shot.toward_sun(), look, site.imagery.as_ref().map(|it| it.id()), site.preparation().is_none()));
        let pyramids =
            site.vectors.iter().flat_map(|layer| &layer.pyramids).filter(|it| matches!(it.kind, Kind::Solids { .. }));
        let copies =
            site.models.iter().map(|it| (it.group.serial, scene.layer(it.layer).and_then(|it| it.placements.clone())));
        let objects = (pyramids.map(|it| it.id()).collect(), copies.collect());
        let layout = self.uniforms.layout + u32::from(self.objects != objects);
        let epoch = self.uniforms.epoch + u32::from(self.light != light || self.objects != objects);
        (self.light, self.objects) = (light, objects);

        let screen = viewpoint.size * quality.pixel_size;
        let tiles = screen.map(|side| side.div_ceil(tile_px(screen)));
        let tile_angle = f64::from(tile_px(screen)) / f64::from(quality.pixel_size) / viewpoint.focal_px;
        let middle: DVec2 = tiles.as_dvec2() / 2.0;
        let tiles_from_view = DMat3::from_cols(DVec3::X / tile_angle, DVec3::Y / tile_angle, middle.extend(1.0));
        self.uniforms = Uniforms {
            tiles_from_relative: DVec3::AXES
                .map(|axis| (tiles_from_view * viewpoint.in_view(axis)).as_vec3().extend(0.0)),
            tiles,
            tile_angle: tile_angle as f32,
            near_m: (NEAR_CELLS * site.grid.cell_m * f64::from(site.heights.coverage().finest()).exp2()) as f32,
            frame,
            epoch,
            ray_budget: (quality.rays_per_tile * tiles.element_product()) as f32,
            layout,
        };
        gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&self.uniforms));
    }

    pub fn offer<'a>(&'a self, recorder: &mut Recorder<'a>) {
        let Self { view, pool, discs, heads, links, jobs, .. } = self;
        recorder.offer_buffers([
            ("view", view),
            ("surfels", pool),
            ("discs", discs),
            ("heads", heads),
            ("links", links),
            ("jobs", jobs),
        ]);
    }

    /// The frame that was last aimed at. What its rays find shows from the next.
    pub fn advance(&self, recorder: &mut Recorder, shot: &Shot) {
        let objects = ("HAS_OBJECTS", recorder.has_objects);
        [&self.heads, &self.jobs].into_iter().for_each(|stale| recorder.encoder.clear_buffer(stale, 0, None));
        recorder.dispatch(shaders::SURFEL_UPKEEP, "list", &[], UVec2::new(SURFEL_COUNT / 64, 1));
        recorder.lap("surfel_grid");
        recorder.dispatch(
            shaders::SURFEL_UPKEEP,
            "spawn",
            &[objects, ("IS_DRAFT", shot.quality.light_stride > 1)],
            self.uniforms.tiles.map(|side| side.div_ceil(8)),
        );
        recorder.lap("surfel_spawn");
        let switches = [objects, ("BLEEDS", shot.scene.look.color_bleeding)];
        recorder.dispatch(shaders::SURFEL_RAYS, "trace", &switches, UVec2::new(SURFEL_COUNT / 64 / JOB_ROWS, JOB_ROWS));
        recorder.lap("surfel_rays");
    }
}

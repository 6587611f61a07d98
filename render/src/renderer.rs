//! The renderer: pages tiles for a shot, and draws it one sample at a time.

use std::time::Duration;

use escarp_data::paging::{Pager, Wake, Windows};
use escarp_data::pyramid::TileSource;
use escarp_data::scene::{Layer, Scene, View};
use escarp_data::site::Site;
use escarp_data::source::BLOCK_CACHE_BYTES;
use escarp_data::space::BLOCK_CELLS;
use glam::{DVec2, DVec3};

use crate::device::Atlas;
use crate::passes::{Globals, LightingPass, LinePass, TerrainPass, WallPass};
use crate::residency::{LINES_BYTES, Resident};
use crate::terrain::{Detail, Drape, Ground, Mesh, Pen, Selection, Strokes, Tiles, Wall, Wanted, walls};
use crate::{Canvas, Gpu, Viewpoint};

/// Texels then look between 0.7 and 1.4 pixels wide.
const TEXEL_PX: f64 = std::f64::consts::SQRT_2;
/// The windows lie where the camera will be this much later.
const LEAD_SECS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    pub error_px: f64,
    /// How many jittered samples make the picture.
    pub samples: u32,
    /// How many of the screen's pixels one of the picture's spans. Lines keep their width on the screen.
    pub pixel_size: u32,
}

impl Quality {
    pub fn full(view: &View) -> Self {
        Self { error_px: view.error_px, samples: 8, pixel_size: 1 }
    }

    /// Many samples average a texture themselves, so each may read a sharper mip.
    pub(crate) fn anisotropy(self) -> f32 {
        if self.samples > 1 { 6.0 } else { 2.0 }
    }

    /// With one sample, a tile reaches its first mip just as its parent, which equals that, takes over.
    pub(crate) fn mip_bias(self) -> f32 {
        if self.samples > 1 { -0.5 } else { TEXEL_PX.log2() as f32 }
    }
}

/// Everything that decides a picture.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub site: &'a Site,
    pub scene: &'a Scene,
    pub viewpoint: Viewpoint,
    pub quality: Quality,
    /// The camera's, in metres a second. With none, as for a still, no windows are kept.
    pub velocity: Option<DVec3>,
    /// Whether to show the wireframe, the levels and the windows.
    pub shows_overlay: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub blocks: usize,
    pub triangles: usize,
    pub strokes: usize,
    pub resident_tiles: usize,
    /// Wanted, and still to be loaded.
    pub missing_tiles: usize,
    /// Wanted, with no room in the budget.
    pub refused_tiles: usize,
    pub used_bytes: usize,
    pub budget_bytes: usize,
}

pub struct Renderer {
    pub gpu: Gpu,
    pub stats: Stats,
    pager: Pager<Resident>,
    atlas: Atlas,
    wanted: Wanted,
    windows: Option<Windows>,
    selection: Selection,
    mesh: Mesh,
    strokes: Strokes,
    walls: Vec<Wall>,
    is_uploaded: bool,
    globals: wgpu::Buffer,
    terrain_pass: TerrainPass,
    wall_pass: WallPass,
    line_pass: LinePass,
    lighting_pass: LightingPass,
}

impl Renderer {
    /// `wake` is called from another thread whenever a tile has loaded.
    pub fn new(gpu: Gpu, view: &View, wake: Wake) -> Self {
        let budget_bytes = (((view.memory_mib as usize) << 20) - BLOCK_CACHE_BYTES).min(Atlas::greatest_budget(&gpu));
        Self {
            stats: Stats::default(),
            pager: Pager::new(budget_bytes, wake),
            atlas: Atlas::new(&gpu, budget_bytes),
            wanted: Wanted::default(),
            windows: None,
            selection: Selection::default(),
            mesh: Mesh::default(),
            strokes: Strokes::default(),
            walls: Vec::new(),
            is_uploaded: false,
            globals: gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("globals"),
                size: size_of::<Globals>() as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            terrain_pass: TerrainPass::new(&gpu),
            wall_pass: WallPass::new(&gpu),
            line_pass: LinePass::new(&gpu),
            lighting_pass: LightingPass::new(&gpu),
            gpu,
        }
    }

    /// Takes in the tiles that have loaded, waiting up to `patience` for one. If any did, others
    /// may have left, so [`Self::select`] must come before the next [`Self::draw`].
    pub fn receive(&mut self, patience: Duration) -> escarp_data::paging::Received {
        let settle = |tile| Resident::new(tile, |texels| self.atlas.upload(&self.gpu, texels));
        let received = self.pager.receive(patience, Resident::cost, settle);
        if received.count > 0 {
            // Staging memory is freed only after a submission, and a draw may be long in coming.
            self.gpu.queue.submit([]);
        }
        received
    }

    /// Chooses what to draw from the tiles that are loaded, and asks for those that are not.
    pub fn select(&mut self, shot: &Shot) {
        let Shot { site, scene, viewpoint, quality, velocity, .. } = shot;
        let ground = Ground::of(site, &self.pager.pool);
        self.wanted.clear();
        self.windows = velocity.map(|velocity| windows(&ground, viewpoint.camera.eye, velocity));
        if let Some(windows) = &self.windows {
            ground.imagery.iter().chain([&ground.heights]).for_each(|tiles| self.wanted.pin_windows(tiles, windows));
        }
        let detail = Detail { error_px: quality.error_px, texel_px: TEXEL_PX };
        self.selection.select(&ground, viewpoint, detail, &mut self.wanted);
        let layers = site.lines.iter().filter_map(|(id, lines)| {
            let layer = scene.layer(*id).filter(|layer| layer.visible)?;
            Some((Tiles { pyramid: lines.id(), coverage: &lines.coverage, bytes: LINES_BYTES }, pen(layer, quality)))
        });
        self.strokes.select(layers, &ground, &self.selection, viewpoint, &mut self.wanted);
        self.mesh.build(&self.selection, &ground);
        self.is_uploaded = false;

        let plan = self.pager.request(&self.wanted.in_order(), &site.pyramids());
        let pool = &self.pager.pool;
        self.stats = Stats {
            blocks: self.selection.drawn.len(),
            triangles: self.selection.drawn.len() * 2 * BLOCK_CELLS * BLOCK_CELLS,
            strokes: self.stats.strokes,
            resident_tiles: pool.tile_count(),
            missing_tiles: plan.missing.len(),
            refused_tiles: plan.refused,
            used_bytes: pool.used_bytes(),
            budget_bytes: pool.budget_bytes(),
        };
    }

    /// Draws the shot that was last selected. Sample 0 is through the pixels' centres and replaces
    /// the picture; each later one is jittered and averaged in.
    pub fn draw(&mut self, shot: &Shot, canvas: &Canvas, sample: u32) {
        let (gpu, ground) = (&self.gpu, Ground::of(shot.site, &self.pager.pool));
        if !std::mem::replace(&mut self.is_uploaded, true) {
            let mut drape = Drape::new(&ground, &self.selection, &self.mesh);
            self.strokes.build(&mut drape, &shot.viewpoint);
            walls(&mut drape, &shot.site.edge, &shot.viewpoint, &mut self.walls);
            let texel_shift = shot.site.imagery.as_ref().map_or(DVec2::ZERO, |imagery| imagery.sources.texel_shift);
            self.terrain_pass.prepare(gpu, &ground, texel_shift, &self.selection, &self.mesh, self.windows.as_ref());
            self.wall_pass.walls.fill(gpu, &self.walls);
            self.line_pass.strokes.fill(gpu, &self.strokes.strokes);
            self.stats.strokes = self.strokes.strokes.len();
        }
        gpu.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(&Globals::new(shot, &ground, jitter(sample))));

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.terrain_pass.draw(gpu, &mut encoder, &self.globals, &self.atlas, canvas, shot.shows_overlay);
        self.wall_pass.draw(gpu, &mut encoder, &self.globals, canvas);
        self.line_pass.draw(gpu, &mut encoder, &self.globals, canvas);
        self.lighting_pass.draw(gpu, &mut encoder, &self.globals, canvas, sample);
        gpu.queue.submit([encoder.finish()]);
    }

    /// The ground under a pixel of the shot that was last selected, in scene coordinates.
    pub fn pick(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<DVec3> {
        Drape::new(&Ground::of(site, &self.pager.pool), &self.selection, &self.mesh)
            .hit(viewpoint, viewpoint.ray(pixel))
    }

    /// The finest loaded height at a place in the scene; `None` over a void or outside.
    pub fn height(&self, site: &Site, in_scene: DVec2) -> Option<f64> {
        Ground::of(site, &self.pager.pool).height(site.grid.to_grid(in_scene))
    }
}

fn windows(ground: &Ground, eye: DVec3, velocity: DVec3) -> Windows {
    let grid = &ground.grid;
    let camera = grid.to_grid(eye.truncate());
    let lead = grid.to_grid((eye + velocity * LEAD_SECS).truncate()) - camera;
    let below = ground.height(grid.rect().nearest(camera)).or(ground.bounds().map(|bounds| bounds.high.into()));
    Windows::new(grid, camera, lead, below.map_or(f64::INFINITY, |below| (eye.z - below).max(0.0) / grid.cell_m))
}

fn pen(layer: &Layer, quality: &Quality) -> Pen {
    let width_px = |default| layer.width_px.unwrap_or(default) / f64::from(quality.pixel_size);
    Pen { color: layer.line_color().0, width_px: width_px(Layer::DEFAULT_WIDTH_PX), least_width_px: width_px(1.0) }
}

/// Roberts's R2 sequence, which covers the pixel evenly however many samples are taken.
fn jitter(sample: u32) -> DVec2 {
    const PLASTIC: f64 = 1.324_717_957_244_746;
    (DVec2::new(1.0 / PLASTIC, 1.0 / (PLASTIC * PLASTIC)) * f64::from(sample) + 0.5).fract() - 0.5
}

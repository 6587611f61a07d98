//! The renderer. It pages in the tiles for a [`FrameRequest`], and draws the frame one sample at a time.

use std::time::{Duration, Instant};

use escarp_data::paging::{Pager, Received, Wake, Windows};
use escarp_data::scene::View;
use escarp_data::source::BLOCK_CACHE_BYTES;
use escarp_data::space::Rect;
use glam::{DVec2, DVec3, UVec2};

use crate::device::Atlas;
use crate::light::Reach;
use crate::passes::{Pace, PassTimes};
use crate::residency::Resident;
use crate::shot::TEXEL_PX;
use crate::stage::{Stage, Task};
use crate::terrain::{Block, Detail, Drape, Ground, Mesh, Selection, Wall, Wanted, walls};
use crate::vectors::{Labels, Lettering, Objects, Sight, Strokes};
use crate::{Canvas, Gpu, Shot};

/// Tiles are prefetched around the camera's position predicted this far ahead.
const LEAD_SECS: f64 = 0.5;
/// The tile memory budget is divided by this number to give the budget of the heightfield that rays read.
const FIELD_PARTS: usize = 4;
/// The maximum number of ray heightfield tiles uploaded in one frame while the camera moves.
const MOVING_FIELD_UPLOADS: usize = 4;

/// Statistics of the last selection and the last frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub blocks: usize,
    pub triangles: usize,
    pub strokes: usize,
    pub object_triangles: usize,
    /// Whether any objects are in or near the view, whether or not they are drawn.
    pub has_objects: bool,
    /// Whether some objects were skipped because they did not fit on the device.
    pub lacks_objects: bool,
    pub resident_tiles: usize,
    /// Tiles that were requested and have not loaded yet.
    pub missing_tiles: usize,
    /// Tiles that were requested and do not fit in the memory budget.
    pub refused_tiles: usize,
    pub used_bytes: usize,
    pub budget_bytes: usize,
    /// The time taken to select the terrain blocks.
    pub selection_time: Duration,
}

/// Draws frames of a site. For each frame, call [`Self::receive`], [`Self::select`] and then [`Self::draw`].
pub struct Renderer {
    pub gpu: Gpu,
    pub stats: Stats,
    /// While this is `Some`, each pass is submitted separately and its duration is appended here.
    pub pass_times: Option<PassTimes>,
    pub(crate) pager: Pager<Resident>,
    stage: Stage,
    wanted: Wanted,
    windows: Option<Windows>,
    pub(crate) selection: Selection,
    reach: Reach,
    pub(crate) mesh: Mesh,
    pub(crate) strokes: Strokes,
    labels: Labels,
    pub(crate) objects: Objects,
    walls: Vec<Wall>,
    /// Whether the geometry of the last selection has been uploaded to the device.
    is_uploaded: bool,
    drawn_size: UVec2,
    opening: Opening,
}

/// Indexing a vector file occupies a CPU core, so a live view requests no vector tiles until the terrain is shown.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    GroundAlone,
    GroundShown,
    Over,
}

impl Renderer {
    /// `wake` is called from another thread whenever a tile has loaded or a pipeline is compiled.
    pub fn new(gpu: Gpu, view: &View, wake: Wake) -> Self {
        let tile_bytes = ((view.memory_mib as usize) << 20) - BLOCK_CACHE_BYTES;
        let heightfield_bytes = tile_bytes / FIELD_PARTS;
        let pool_bytes = (tile_bytes - heightfield_bytes).min(Atlas::greatest_budget(&gpu));
        Self {
            stats: Stats::default(),
            pass_times: None,
            pager: Pager::new(pool_bytes, wake.clone()),
            stage: Stage::new(&gpu, pool_bytes, heightfield_bytes, wake),
            wanted: Wanted::default(),
            windows: None,
            selection: Selection::default(),
            reach: Reach::default(),
            mesh: Mesh::default(),
            strokes: Strokes::default(),
            labels: Labels::default(),
            objects: Objects::default(),
            walls: Vec::new(),
            is_uploaded: false,
            drawn_size: UVec2::ONE,
            opening: Opening::GroundAlone,
            gpu,
        }
    }

    /// Makes the loaded tiles resident, waiting up to `timeout` for the first. A new tile can evict others, so if
    /// any arrived, call [`Self::select`] before the next [`Self::draw`].
    pub fn receive(&mut self, timeout: Duration) -> Received {
        self.receive_up_to(usize::MAX, timeout)
    }

    /// Like [`Self::receive`], but takes at most `max_tiles` tiles and leaves the rest for the next call.
    pub fn receive_up_to(&mut self, max_tiles: usize, timeout: Duration) -> Received {
        let make_resident = |tile| Resident::new(tile, |texels| self.stage.atlas.upload(&self.gpu, texels));
        let mut received = self.pager.receive_up_to(max_tiles, timeout, Resident::cost, make_resident);
        match self.stage.materials.receive(&self.gpu) {
            Some(Ok(())) => received.count += 1,
            Some(Err(error)) => received.failures.push(error),
            None => {}
        }
        if self.opening == Opening::GroundShown {
            self.opening = Opening::Over;
            // Counting an arrival makes the caller select again, which requests the vector tiles.
            received.count += 1;
        }
        if received.count > 0 {
            // wgpu frees staging memory only after a submission, and the next draw may not come soon.
            self.gpu.queue.submit([]);
        }
        received
    }

    /// Allows the tiles that failed to load to be requested again. Returns false if no tile had failed.
    pub fn forgive_failures(&mut self) -> bool {
        self.pager.pool.forgive()
    }

    /// Selects what to draw from the resident tiles, and requests the tiles that are missing.
    pub fn select(&mut self, request: &Shot) {
        let Shot { site, scene, viewpoint, quality, velocity, .. } = request;
        let terrain = Ground::of(site, &self.pager.pool);
        self.wanted.clear();
        self.windows = velocity.map(|velocity| windows(&terrain, viewpoint.camera.eye, velocity));
        if let Some(rings) = &self.windows {
            self.pager.give_way_to_frames();
            for tiles in terrain.imagery.iter().chain([&terrain.heights]) {
                self.wanted.pin_windows(tiles, rings);
            }
        }
        let thresholds = Detail { error_px: quality.error_px, texel_px: TEXEL_PX };
        let start = Instant::now();
        self.selection.select(&terrain, viewpoint, thresholds, &mut self.wanted);
        self.stats.selection_time = start.elapsed();
        let mut cull = Sight { ground: &terrain, viewpoint, selection: &self.selection, wanted: &mut self.wanted };
        self.strokes.select(request, &mut cull);
        self.labels.select(request, &mut cull);
        self.objects.select(request, &mut cull);
        self.reach = Reach::default();
        if request.is_natural() {
            if (scene.look.detail > 0.0 && !quality.spared.detail_textures) || request.has_water() {
                self.stage.materials.request(&scene.look.materials);
            }
            self.reach = Reach::of(request, cull);
        }
        let refused_ray_tiles = self.reach.tiles.len() - self.stage.field.admit(&terrain, &self.reach);
        self.mesh.build(&self.selection, &terrain);
        self.objects.seat_models(request, &mut Drape::new(&terrain, &self.selection, &self.mesh));
        self.is_uploaded = false;

        // A request without a velocity is not from a live view, so its vector tiles are not delayed.
        self.opening = if velocity.is_some() { self.opening } else { Opening::Over };
        let sources = if self.opening == Opening::Over { site.pyramids() } else { site.raster_pyramids() };
        let plan = self.pager.request(self.wanted.in_order(), &sources);
        let pool = &self.pager.pool;
        self.stats = Stats {
            blocks: self.selection.drawn.len(),
            triangles: self.selection.blocks().map(Block::triangles).sum(),
            has_objects: !self.objects.stood.is_empty(),
            resident_tiles: pool.tile_count(),
            missing_tiles: plan.missing.len() + usize::from(self.stage.materials.is_pending()),
            refused_tiles: plan.refused + refused_ray_tiles,
            used_bytes: pool.used_bytes(),
            budget_bytes: pool.budget_bytes(),
            ..self.stats
        };
    }

    /// Draws one sample of the last selected frame. Sample 0 goes through the pixel centres and replaces the image.
    /// Each later sample is jittered and averaged into the image.
    pub fn draw(&mut self, request: &Shot, target: &Canvas, sample: u32) {
        self.run(request, target, Task::Sample(sample));
    }

    /// Runs one more surfel update on the G-buffer in `target`. The image in `target` does not change.
    pub fn settle(&mut self, request: &Shot, target: &Canvas) {
        self.run(request, target, Task::Settle);
    }

    /// Fills the G-buffer with the last selected frame and spawns surfels on it. The existing surfels are discarded
    /// first, unless `keeps_existing` is set.
    pub(crate) fn spread_surfels(&mut self, request: &Shot, target: &Canvas, keeps_existing: bool) {
        if !keeps_existing {
            self.stage.surfels.forget();
        }
        self.run(request, target, Task::Spread);
    }

    /// Places the labels for the last selected frame, ignoring any previous placement.
    pub(crate) fn place_labels(&mut self, request: &Shot) -> Lettering {
        let terrain = Ground::of(request.site, &self.pager.pool);
        self.labels.placed = Lettering::default();
        self.labels.place(request, &mut Drape::new(&terrain, &self.selection, &self.mesh), &self.objects);
        std::mem::take(&mut self.labels.placed)
    }

    /// Sets the labels to draw in all later frames whose request has no velocity.
    pub(crate) fn hold_labels(&mut self, layout: &Lettering) {
        self.labels.placed = layout.clone();
    }

    /// Whether a pipeline is being compiled on another thread.
    pub fn is_compiling(&self) -> bool {
        self.stage.pipelines.is_compiling()
    }

    /// The image size of the last frame that was begun, in pixels.
    pub fn drawn_size(&self) -> UVec2 {
        self.drawn_size
    }

    /// The rectangles that the last frame's labels occupy in its [`RenderTarget::label_sheet`].
    pub fn label_rects(&self) -> &[Rect] {
        &self.stage.labels.rects
    }

    /// Records and submits a whole frame, first waiting for any pipeline that is still being compiled.
    fn run(&mut self, request: &Shot, target: &Canvas, step: Task) {
        if !self.begin(request, target, step, Pace::AtOnce) {
            self.stage.pipelines.wait();
            self.begin(request, target, step, Pace::AtOnce);
        }
        self.proceed(None);
    }

    /// Submits the frame that [`Self::begin`] recorded, or as much of it as the device completes within `budget`.
    /// Returns true once the whole frame is submitted.
    pub fn proceed(&mut self, budget: Option<Duration>) -> bool {
        self.stage.submit(&self.gpu, budget, self.pass_times.as_mut())
    }

    /// Records a frame for the last selection, replacing any frame that is not fully submitted. Returns false if a
    /// pipeline that the frame needs is still being compiled. The renderer calls `wake` when that pipeline is ready.
    pub fn begin(&mut self, request: &Shot, target: &Canvas, step: Task, submit_mode: Pace) -> bool {
        let gpu = &self.gpu;
        let resources = &mut self.stage;
        let terrain = Ground::of(request.site, &self.pager.pool);
        if !std::mem::replace(&mut self.is_uploaded, true) {
            let mut mesh_query = Drape::new(&terrain, &self.selection, &self.mesh);
            self.strokes.build(&mut mesh_query, request);
            self.drawn_size = request.viewpoint.size;
            if request.velocity.is_some() {
                self.labels.place(request, &mut mesh_query, &self.objects);
            }
            walls(&mut mesh_query, request, &mut self.walls);
            let texel_shift = request.site.imagery.as_ref().map_or(DVec2::ZERO, |imagery| imagery.sources.texel_shift);
            resources.terrain.prepare(gpu, &terrain, texel_shift, &self.selection, &self.mesh, self.windows.as_ref());
            resources.walls.fill(gpu, &self.walls);
            resources.lines.prepare(gpu, &self.strokes.strokes);
            resources.labels.prepare(gpu, &self.labels.placed, request);
            self.stats.lacks_objects = !resources.objects.prepare(gpu, &self.objects, request, &self.selection.horizon);
            self.stats.object_triangles = resources.objects.triangles();
            if request.is_natural() {
                let is_moving =
                    submit_mode == Pace::AtOnce && request.velocity.is_some_and(|velocity| velocity != DVec3::ZERO);
                let max_uploads = if is_moving { MOVING_FIELD_UPLOADS } else { usize::MAX };
                resources.field.update(gpu, &terrain, &self.reach, max_uploads);
            }
            self.stats.strokes = self.strokes.strokes.len();
        }
        let is_begun =
            resources.record(gpu, (request, &terrain), target, (step, submit_mode), self.pass_times.is_some());
        if is_begun && self.opening == Opening::GroundAlone && terrain.bounds().is_some() {
            self.opening = Opening::GroundShown;
        }
        is_begun
    }
}

/// The rings of tiles to keep resident around a camera that is at `eye` and moves at `velocity`.
fn windows(terrain: &Ground, eye: DVec3, velocity: DVec3) -> Windows {
    let grid = &terrain.grid;
    let camera = grid.to_grid(eye.truncate());
    let lookahead = grid.to_grid((eye + velocity * LEAD_SECS).truncate()) - camera;
    let height_below =
        terrain.height(grid.rect().nearest(camera)).or(terrain.bounds().map(|bounds| bounds.high.into()));
    let clearance_cells = height_below.map_or(f64::INFINITY, |height| (eye.z - height).max(0.0) / grid.cell_m);
    Windows::new(grid, camera, lookahead, clearance_cells)
}

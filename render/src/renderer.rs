//! The renderer. It pages in the tiles for a [`FrameRequest`], and draws the frame one sample at a time.

use std::time::{Duration, Instant};

use escarp_data::paging::{Pager, PrefetchRings, ReceivedTiles, WakeCallback};
use escarp_data::scene::View;
use escarp_data::source::BLOCK_CACHE_BYTES;
use escarp_data::space::Rect;
use glam::{DVec2, DVec3, UVec2};

use crate::device::Atlas;
use crate::frame_request::MAX_TEXEL_PX;
use crate::gpu_resources::{FrameStep, GpuResources};
use crate::light::RayTiles;
use crate::passes::{PassTimes, SubmitMode};
use crate::residency::ResidentTile;
use crate::terrain::{
    BlockSelection, LodThresholds, MeshQuery, ResidentTerrain, SkirtQuad, TerrainBlock, TerrainMesh, TileRequests,
    build_skirts,
};
use crate::vectors::{CullContext, LabelLayout, LabelPlacer, ObjectSelection, StrokeBuilder};
use crate::{FrameRequest, Gpu, RenderTarget};

/// Tiles are prefetched around the camera's position predicted this far ahead.
const PREFETCH_LOOKAHEAD_SECS: f64 = 0.5;
/// The tile memory budget is divided by this number to give the budget of the heightfield that rays read.
const HEIGHTFIELD_BUDGET_DIVISOR: usize = 4;
/// The maximum number of ray heightfield tiles uploaded in one frame while the camera moves.
const MAX_MOVING_HEIGHTFIELD_UPLOADS: usize = 4;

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
    pub(crate) pager: Pager<ResidentTile>,
    resources: GpuResources,
    requests: TileRequests,
    prefetch_rings: Option<PrefetchRings>,
    pub(crate) selection: BlockSelection,
    ray_tiles: RayTiles,
    pub(crate) mesh: TerrainMesh,
    pub(crate) strokes: StrokeBuilder,
    labels: LabelPlacer,
    pub(crate) objects: ObjectSelection,
    skirts: Vec<SkirtQuad>,
    /// Whether the geometry of the last selection has been uploaded to the device.
    is_uploaded: bool,
    drawn_size: UVec2,
    startup_phase: StartupPhase,
}

/// Indexing a vector file occupies a CPU core, so a live view requests no vector tiles until the terrain is shown.
#[derive(Clone, Copy, PartialEq)]
enum StartupPhase {
    TerrainOnly,
    TerrainShown,
    Complete,
}

impl Renderer {
    /// `wake` is called from another thread whenever a tile has loaded or a pipeline is compiled.
    pub fn new(gpu: Gpu, view: &View, wake: WakeCallback) -> Self {
        let tile_bytes = ((view.memory_mib as usize) << 20) - BLOCK_CACHE_BYTES;
        let heightfield_bytes = tile_bytes / HEIGHTFIELD_BUDGET_DIVISOR;
        let pool_bytes = (tile_bytes - heightfield_bytes).min(Atlas::max_budget_bytes(&gpu));
        Self {
            stats: Stats::default(),
            pass_times: None,
            pager: Pager::new(pool_bytes, wake.clone()),
            resources: GpuResources::new(&gpu, pool_bytes, heightfield_bytes, wake),
            requests: TileRequests::default(),
            prefetch_rings: None,
            selection: BlockSelection::default(),
            ray_tiles: RayTiles::default(),
            mesh: TerrainMesh::default(),
            strokes: StrokeBuilder::default(),
            labels: LabelPlacer::default(),
            objects: ObjectSelection::default(),
            skirts: Vec::new(),
            is_uploaded: false,
            drawn_size: UVec2::ONE,
            startup_phase: StartupPhase::TerrainOnly,
            gpu,
        }
    }

    /// Makes the loaded tiles resident, waiting up to `timeout` for the first. A new tile can evict others, so if
    /// any arrived, call [`Self::select`] before the next [`Self::draw`].
    pub fn receive(&mut self, timeout: Duration) -> ReceivedTiles {
        self.receive_up_to(usize::MAX, timeout)
    }

    /// Like [`Self::receive`], but takes at most `max_tiles` tiles and leaves the rest for the next call.
    pub fn receive_up_to(&mut self, max_tiles: usize, timeout: Duration) -> ReceivedTiles {
        let make_resident = |tile| ResidentTile::new(tile, |texels| self.resources.atlas.upload(&self.gpu, texels));
        let mut received = self.pager.receive_up_to(max_tiles, timeout, ResidentTile::cost_bytes, make_resident);
        match self.resources.materials.receive(&self.gpu) {
            Some(Ok(())) => received.count += 1,
            Some(Err(error)) => received.failures.push(error),
            None => {}
        }
        if self.startup_phase == StartupPhase::TerrainShown {
            self.startup_phase = StartupPhase::Complete;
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
    pub fn retry_failed_tiles(&mut self) -> bool {
        self.pager.pool.clear_failures()
    }

    /// Selects what to draw from the resident tiles, and requests the tiles that are missing.
    pub fn select(&mut self, request: &FrameRequest) {
        let FrameRequest { site, scene, viewpoint, quality, velocity, .. } = request;
        let terrain = ResidentTerrain::new(site, &self.pager.pool);
        self.requests.clear();
        self.prefetch_rings = velocity.map(|velocity| prefetch_rings(&terrain, viewpoint.camera.eye, velocity));
        if let Some(rings) = &self.prefetch_rings {
            self.pager.lower_loader_priority();
            for tiles in terrain.imagery.iter().chain([&terrain.heights]) {
                self.requests.pin_rings(tiles, rings);
            }
        }
        let thresholds = LodThresholds { error_px: quality.error_px, texel_px: MAX_TEXEL_PX };
        let start = Instant::now();
        self.selection.select(&terrain, viewpoint, thresholds, &mut self.requests);
        self.stats.selection_time = start.elapsed();
        let mut cull =
            CullContext { terrain: &terrain, viewpoint, selection: &self.selection, requests: &mut self.requests };
        self.strokes.select(request, &mut cull);
        self.labels.select(request, &mut cull);
        self.objects.select(request, &mut cull);
        self.ray_tiles = RayTiles::default();
        if request.is_natural() {
            if (scene.look.detail > 0.0 && !quality.spared.detail_textures) || request.has_water() {
                self.resources.materials.request(&scene.look.materials);
            }
            self.ray_tiles = RayTiles::select(request, cull);
        }
        let refused_ray_tiles =
            self.ray_tiles.tiles.len() - self.resources.heightfield.admit(&terrain, &self.ray_tiles);
        self.mesh.build(&self.selection, &terrain);
        self.objects.place_models(request, &mut MeshQuery::new(&terrain, &self.selection, &self.mesh));
        self.is_uploaded = false;

        // A request without a velocity is not from a live view, so its vector tiles are not delayed.
        self.startup_phase = if velocity.is_some() { self.startup_phase } else { StartupPhase::Complete };
        let sources =
            if self.startup_phase == StartupPhase::Complete { site.pyramids() } else { site.raster_pyramids() };
        let plan = self.pager.request(self.requests.by_priority(), &sources);
        let pool = &self.pager.pool;
        self.stats = Stats {
            blocks: self.selection.drawn.len(),
            triangles: self.selection.blocks().map(TerrainBlock::triangle_count).sum(),
            has_objects: !self.objects.groups.is_empty(),
            resident_tiles: pool.tile_count(),
            missing_tiles: plan.missing.len() + usize::from(self.resources.materials.is_pending()),
            refused_tiles: plan.refused + refused_ray_tiles,
            used_bytes: pool.used_bytes(),
            budget_bytes: pool.budget_bytes(),
            ..self.stats
        };
    }

    /// Draws one sample of the last selected frame. Sample 0 goes through the pixel centres and replaces the image.
    /// Each later sample is jittered and averaged into the image.
    pub fn draw(&mut self, request: &FrameRequest, target: &RenderTarget, sample: u32) {
        self.run_step(request, target, FrameStep::Sample(sample));
    }

    /// Runs one more surfel update on the G-buffer in `target`. The image in `target` does not change.
    pub fn update_surfels(&mut self, request: &FrameRequest, target: &RenderTarget) {
        self.run_step(request, target, FrameStep::Settle);
    }

    /// Fills the G-buffer with the last selected frame and spawns surfels on it. The existing surfels are discarded
    /// first, unless `keeps_existing` is set.
    pub(crate) fn spawn_surfels(&mut self, request: &FrameRequest, target: &RenderTarget, keeps_existing: bool) {
        if !keeps_existing {
            self.resources.surfels.reset();
        }
        self.run_step(request, target, FrameStep::Spread);
    }

    /// Places the labels for the last selected frame, ignoring any previous placement.
    pub(crate) fn place_labels(&mut self, request: &FrameRequest) -> LabelLayout {
        let terrain = ResidentTerrain::new(request.site, &self.pager.pool);
        self.labels.layout = LabelLayout::default();
        self.labels.place(request, &mut MeshQuery::new(&terrain, &self.selection, &self.mesh), &self.objects);
        std::mem::take(&mut self.labels.layout)
    }

    /// Sets the labels to draw in all later frames whose request has no velocity.
    pub(crate) fn set_labels(&mut self, layout: &LabelLayout) {
        self.labels.layout = layout.clone();
    }

    /// Whether a pipeline is being compiled on another thread.
    pub fn is_compiling(&self) -> bool {
        self.resources.pipelines.is_compiling()
    }

    /// The image size of the last frame that was begun, in pixels.
    pub fn drawn_size(&self) -> UVec2 {
        self.drawn_size
    }

    /// The rectangles that the last frame's labels occupy in its [`RenderTarget::label_sheet`].
    pub fn label_rects(&self) -> &[Rect] {
        &self.resources.labels.rects
    }

    /// Records and submits a whole frame, first waiting for any pipeline that is still being compiled.
    fn run_step(&mut self, request: &FrameRequest, target: &RenderTarget, step: FrameStep) {
        if !self.begin(request, target, step, SubmitMode::AtOnce) {
            self.resources.pipelines.wait();
            self.begin(request, target, step, SubmitMode::AtOnce);
        }
        self.proceed(None);
    }

    /// Submits the frame that [`Self::begin`] recorded, or as much of it as the device completes within `budget`.
    /// Returns true once the whole frame is submitted.
    pub fn proceed(&mut self, budget: Option<Duration>) -> bool {
        self.resources.submit(&self.gpu, budget, self.pass_times.as_mut())
    }

    /// Records a frame for the last selection, replacing any frame that is not fully submitted. Returns false if a
    /// pipeline that the frame needs is still being compiled. The renderer calls `wake` when that pipeline is ready.
    pub fn begin(
        &mut self,
        request: &FrameRequest,
        target: &RenderTarget,
        step: FrameStep,
        submit_mode: SubmitMode,
    ) -> bool {
        let gpu = &self.gpu;
        let resources = &mut self.resources;
        let terrain = ResidentTerrain::new(request.site, &self.pager.pool);
        if !std::mem::replace(&mut self.is_uploaded, true) {
            let mut mesh_query = MeshQuery::new(&terrain, &self.selection, &self.mesh);
            self.strokes.build(&mut mesh_query, request);
            self.drawn_size = request.viewpoint.size;
            if request.velocity.is_some() {
                self.labels.place(request, &mut mesh_query, &self.objects);
            }
            build_skirts(&mut mesh_query, request, &mut self.skirts);
            let texel_shift = request.site.imagery.as_ref().map_or(DVec2::ZERO, |imagery| imagery.sources.texel_shift);
            resources.terrain.prepare(
                gpu,
                &terrain,
                texel_shift,
                &self.selection,
                &self.mesh,
                self.prefetch_rings.as_ref(),
            );
            resources.skirts.fill(gpu, &self.skirts);
            resources.lines.prepare(gpu, &self.strokes.strokes);
            resources.labels.prepare(gpu, &self.labels.layout, request);
            self.stats.lacks_objects = !resources.objects.prepare(gpu, &self.objects, request, &self.selection.horizon);
            self.stats.object_triangles = resources.objects.triangle_count();
            if request.is_natural() {
                let is_moving = submit_mode == SubmitMode::AtOnce
                    && request.velocity.is_some_and(|velocity| velocity != DVec3::ZERO);
                let max_uploads = if is_moving { MAX_MOVING_HEIGHTFIELD_UPLOADS } else { usize::MAX };
                resources.heightfield.update(gpu, &terrain, &self.ray_tiles, max_uploads);
            }
            self.stats.strokes = self.strokes.strokes.len();
        }
        let is_begun =
            resources.record(gpu, (request, &terrain), target, (step, submit_mode), self.pass_times.is_some());
        if is_begun && self.startup_phase == StartupPhase::TerrainOnly && terrain.bounds().is_some() {
            self.startup_phase = StartupPhase::TerrainShown;
        }
        is_begun
    }
}

/// The rings of tiles to keep resident around a camera that is at `eye` and moves at `velocity`.
fn prefetch_rings(terrain: &ResidentTerrain, eye: DVec3, velocity: DVec3) -> PrefetchRings {
    let grid = &terrain.grid;
    let camera = grid.to_grid(eye.truncate());
    let lookahead = grid.to_grid((eye + velocity * PREFETCH_LOOKAHEAD_SECS).truncate()) - camera;
    let height_below =
        terrain.height(grid.rect().nearest(camera)).or(terrain.bounds().map(|bounds| bounds.high.into()));
    let clearance_cells = height_below.map_or(f64::INFINITY, |height| (eye.z - height).max(0.0) / grid.cell_m);
    PrefetchRings::new(grid, camera, lookahead, clearance_cells)
}

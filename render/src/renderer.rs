//! The renderer: pages tiles for a shot, and draws it one sample at a time.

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

/// The windows lie where the camera will be this much later.
const LEAD_SECS: f64 = 0.5;
/// One part in this many of the memory for tiles goes to the heights that rays read.
const FIELD_PARTS: usize = 4;
/// The most of those tiles that a moving frame uploads.
const MOVING_FIELD_UPLOADS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub blocks: usize,
    pub triangles: usize,
    pub strokes: usize,
    pub object_triangles: usize,
    /// Whether there are any about the view, drawn or not.
    pub has_objects: bool,
    /// Whether some objects were left out, for want of room on the device.
    pub lacks_objects: bool,
    pub resident_tiles: usize,
    /// Wanted, and still to be loaded.
    pub missing_tiles: usize,
    /// Wanted, with no room in the budget.
    pub refused_tiles: usize,
    pub used_bytes: usize,
    pub budget_bytes: usize,
    /// How long it took to choose the blocks.
    pub selection_time: Duration,
}

pub struct Renderer {
    pub gpu: Gpu,
    pub stats: Stats,
    /// While this is set, each pass is run alone and its time is added here.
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
    is_uploaded: bool,
    drawn_size: UVec2,
    opening: Opening,
}

/// Indexing a vector file takes a core, so a live view asks for none until it has shown the ground.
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
        let field_bytes = tile_bytes / FIELD_PARTS;
        let pool_bytes = (tile_bytes - field_bytes).min(Atlas::greatest_budget(&gpu));
        Self {
            stats: Stats::default(),
            pass_times: None,
            pager: Pager::new(pool_bytes, wake.clone()),
            stage: Stage::new(&gpu, pool_bytes, field_bytes, wake),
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

    /// Takes in the tiles that have loaded, waiting up to `patience` for one. If any did, others
    /// may have left, so [`Self::select`] must come before the next [`Self::draw`].
    pub fn receive(&mut self, patience: Duration) -> Received {
        self.receive_up_to(usize::MAX, patience)
    }

    /// The same, but leaves any tiles past the `most`th for the next time.
    pub fn receive_up_to(&mut self, most: usize, patience: Duration) -> Received {
        let settle = |tile| Resident::new(tile, |texels| self.stage.atlas.upload(&self.gpu, texels));
        let mut received = self.pager.receive_up_to(most, patience, Resident::cost, settle);
        match self.stage.materials.receive(&self.gpu) {
            Some(Ok(())) => received.count += 1,
            Some(Err(fault)) => received.failures.push(fault),
            None => {}
        }
        if self.opening == Opening::GroundShown {
            self.opening = Opening::Over;
            received.count += 1;
        }
        if received.count > 0 {
            // Staging memory is freed only after a submission, and a draw may be long in coming.
            self.gpu.queue.submit([]);
        }
        received
    }

    /// Lets the tiles that failed be asked for again. False if there are none.
    pub fn forgive_failures(&mut self) -> bool {
        self.pager.pool.forgive()
    }

    /// Chooses what to draw from the tiles that are loaded, and asks for those that are not.
    pub fn select(&mut self, shot: &Shot) {
        let Shot { site, scene, viewpoint, quality, velocity, .. } = shot;
        let ground = Ground::of(site, &self.pager.pool);
        self.wanted.clear();
        self.windows = velocity.map(|velocity| windows(&ground, viewpoint.camera.eye, velocity));
        if let Some(windows) = &self.windows {
            self.pager.give_way_to_frames();
            ground.imagery.iter().chain([&ground.heights]).for_each(|tiles| self.wanted.pin_windows(tiles, windows));
        }
        let detail = Detail { error_px: quality.error_px, texel_px: TEXEL_PX };
        let start = Instant::now();
        self.selection.select(&ground, viewpoint, detail, &mut self.wanted);
        self.stats.selection_time = start.elapsed();
        let mut sight = Sight { ground: &ground, viewpoint, selection: &self.selection, wanted: &mut self.wanted };
        self.strokes.select(shot, &mut sight);
        self.labels.select(shot, &mut sight);
        self.objects.select(shot, &mut sight);
        self.reach = Reach::default();
        if shot.is_natural() {
            if (scene.look.detail > 0.0 && !quality.spared.detail_textures) || shot.has_water() {
                self.stage.materials.request(&scene.look.materials);
            }
            self.reach = Reach::of(shot, sight);
        }
        let unlit_tiles = self.reach.tiles.len() - self.stage.field.admit(&ground, &self.reach);
        self.mesh.build(&self.selection, &ground);
        self.objects.seat_models(shot, &mut Drape::new(&ground, &self.selection, &self.mesh));
        self.is_uploaded = false;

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
            refused_tiles: plan.refused + unlit_tiles,
            used_bytes: pool.used_bytes(),
            budget_bytes: pool.budget_bytes(),
            ..self.stats
        };
    }

    /// Draws the shot that was last selected. Sample 0 is through the pixels' centres and replaces
    /// the picture; each later one is jittered and averaged in.
    pub fn draw(&mut self, shot: &Shot, canvas: &Canvas, sample: u32) {
        self.run(shot, canvas, Task::Sample(sample));
    }

    /// Gives the surfels one more frame on the shot that `canvas` holds, and leaves its picture alone.
    pub fn settle(&mut self, shot: &Shot, canvas: &Canvas) {
        self.run(shot, canvas, Task::Settle);
    }

    /// Fills the G-buffer with the shot that was last selected, and spreads the surfels over it: new ones alone,
    /// unless it `keeps` those that there are.
    pub(crate) fn spread_surfels(&mut self, shot: &Shot, canvas: &Canvas, keeps: bool) {
        if !keeps {
            self.stage.surfels.forget();
        }
        self.run(shot, canvas, Task::Spread);
    }

    /// Places the labels afresh on the shot that was last selected.
    pub(crate) fn place_labels(&mut self, shot: &Shot) -> Lettering {
        let ground = Ground::of(shot.site, &self.pager.pool);
        self.labels.placed = Lettering::default();
        self.labels.place(shot, &mut Drape::new(&ground, &self.selection, &self.mesh), &self.objects);
        std::mem::take(&mut self.labels.placed)
    }

    /// They are drawn in all later shots that have no velocity.
    pub(crate) fn hold_labels(&mut self, lettering: &Lettering) {
        self.labels.placed = lettering.clone();
    }

    pub fn is_compiling(&self) -> bool {
        self.stage.pipelines.is_compiling()
    }

    /// The size of the picture that the last frame was begun for.
    pub fn drawn_size(&self) -> UVec2 {
        self.drawn_size
    }

    /// Where the labels of the last frame lie on its [`Canvas::label_sheet`].
    pub fn label_rects(&self) -> &[Rect] {
        &self.stage.labels.rects
    }

    fn run(&mut self, shot: &Shot, canvas: &Canvas, task: Task) {
        if !self.begin(shot, canvas, task, Pace::AtOnce) {
            self.stage.pipelines.wait();
            self.begin(shot, canvas, task, Pace::AtOnce);
        }
        self.proceed(None);
    }

    /// Hands the device the frame that was begun, or as much of it as it does within `budget`. True once that is all.
    pub fn proceed(&mut self, budget: Option<Duration>) -> bool {
        self.stage.submit(&self.gpu, budget, self.pass_times.as_mut())
    }

    /// Readies a frame of the shot that was last selected, in place of any that is unfinished. False if a pipeline
    /// that it needs is still being compiled; the renderer's `wake` is called when that is done.
    pub fn begin(&mut self, shot: &Shot, canvas: &Canvas, task: Task, pace: Pace) -> bool {
        let (gpu, stage, ground) = (&self.gpu, &mut self.stage, Ground::of(shot.site, &self.pager.pool));
        if !std::mem::replace(&mut self.is_uploaded, true) {
            let mut drape = Drape::new(&ground, &self.selection, &self.mesh);
            self.strokes.build(&mut drape, shot);
            self.drawn_size = shot.viewpoint.size;
            if shot.velocity.is_some() {
                self.labels.place(shot, &mut drape, &self.objects);
            }
            walls(&mut drape, shot, &mut self.walls);
            let texel_shift = shot.site.imagery.as_ref().map_or(DVec2::ZERO, |imagery| imagery.sources.texel_shift);
            stage.terrain.prepare(gpu, &ground, texel_shift, &self.selection, &self.mesh, self.windows.as_ref());
            stage.walls.fill(gpu, &self.walls);
            stage.lines.prepare(gpu, &self.strokes.strokes);
            stage.labels.prepare(gpu, &self.labels.placed, shot);
            self.stats.lacks_objects = !stage.objects.prepare(gpu, &self.objects, shot, &self.selection.horizon);
            self.stats.object_triangles = stage.objects.triangles();
            if shot.is_natural() {
                let is_moving = pace == Pace::AtOnce && shot.velocity.is_some_and(|it| it != DVec3::ZERO);
                stage.field.update(
                    gpu,
                    &ground,
                    &self.reach,
                    if is_moving { MOVING_FIELD_UPLOADS } else { usize::MAX },
                );
            }
            self.stats.strokes = self.strokes.strokes.len();
        }
        let is_begun = stage.record(gpu, (shot, &ground), canvas, (task, pace), self.pass_times.is_some());
        if is_begun && self.opening == Opening::GroundAlone && ground.bounds().is_some() {
            self.opening = Opening::GroundShown;
        }
        is_begun
    }
}

fn windows(ground: &Ground, eye: DVec3, velocity: DVec3) -> Windows {
    let grid = &ground.grid;
    let camera = grid.to_grid(eye.truncate());
    let lead = grid.to_grid((eye + velocity * LEAD_SECS).truncate()) - camera;
    let below = ground.height(grid.rect().nearest(camera)).or(ground.bounds().map(|bounds| bounds.high.into()));
    Windows::new(grid, camera, lead, below.map_or(f64::INFINITY, |below| (eye.z - below).max(0.0) / grid.cell_m))
}

//! The renderer: pages tiles for a shot, and draws it one sample at a time.

use std::time::Duration;

use escarp_data::objects::Instance;
use escarp_data::paging::{Pager, Received, Wake, Windows};
use escarp_data::scene::{LayerId, View};
use escarp_data::site::Site;
use escarp_data::source::BLOCK_CACHE_BYTES;
use escarp_data::space::BLOCK_CELLS;
use glam::{DAffine3, DVec2, DVec3};

use crate::device::Atlas;
use crate::light::Reach;
use crate::passes::PassTimes;
use crate::residency::Resident;
use crate::shot::TEXEL_PX;
use crate::stage::{Stage, Work};
use crate::terrain::{Detail, Drape, Ground, Mesh, Selection, Wall, Wanted, walls};
use crate::vectors::{Labels, Lettering, Objects, Sight, Strokes, Thing};
use crate::{Canvas, Gpu, Shot, Viewpoint};

/// The windows lie where the camera will be this much later.
const LEAD_SECS: f64 = 0.5;
/// One part in this many of the memory for tiles goes to the heights that rays read.
const FIELD_PARTS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub blocks: usize,
    pub triangles: usize,
    pub strokes: usize,
    pub object_triangles: usize,
    /// Whether some objects were left out, for want of room on the device.
    pub lacks_objects: bool,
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
    /// While this is set, each pass is run alone and its time is added here.
    pub pass_times: Option<PassTimes>,
    pager: Pager<Resident>,
    stage: Stage,
    wanted: Wanted,
    windows: Option<Windows>,
    selection: Selection,
    reach: Reach,
    mesh: Mesh,
    strokes: Strokes,
    labels: Labels,
    objects: Objects,
    walls: Vec<Wall>,
    is_uploaded: bool,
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
    /// `wake` is called from another thread whenever a tile has loaded.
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
            opening: Opening::GroundAlone,
            gpu,
        }
    }

    /// Takes in the tiles that have loaded, waiting up to `patience` for one. If any did, others
    /// may have left, so [`Self::select`] must come before the next [`Self::draw`].
    pub fn receive(&mut self, patience: Duration) -> Received {
        let settle = |tile| Resident::new(tile, |texels| self.stage.atlas.upload(&self.gpu, texels));
        let mut received = self.pager.receive(patience, Resident::cost, settle);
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
            ground.imagery.iter().chain([&ground.heights]).for_each(|tiles| self.wanted.pin_windows(tiles, windows));
        }
        let detail = Detail { error_px: quality.error_px, texel_px: TEXEL_PX };
        self.selection.select(&ground, viewpoint, detail, &mut self.wanted);
        let mut sight = Sight { ground: &ground, viewpoint, selection: &self.selection, wanted: &mut self.wanted };
        self.strokes.select(shot, &mut sight);
        self.labels.select(shot, &mut sight);
        self.objects.select(shot, &mut sight);
        self.reach = Reach::default();
        if shot.is_natural() {
            if scene.look.detail > 0.0 || shot.has_water() {
                self.stage.materials.request(&scene.look.materials);
            }
            self.reach = Reach::of(shot, sight);
        }
        let unlit_tiles = self.reach.tiles.len() - self.stage.field.admit(&ground, &self.reach).len();
        self.mesh.build(&self.selection, &ground);
        self.objects.seat_models(shot, &mut Drape::new(&ground, &self.selection, &self.mesh));
        self.is_uploaded = false;

        self.opening = if velocity.is_some() { self.opening } else { Opening::Over };
        let sources = if self.opening == Opening::Over { site.pyramids() } else { site.raster_pyramids() };
        let plan = self.pager.request(&self.wanted.in_order(), &sources);
        let pool = &self.pager.pool;
        self.stats = Stats {
            blocks: self.selection.drawn.len(),
            triangles: self.selection.drawn.len() * 2 * BLOCK_CELLS * BLOCK_CELLS,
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
        let moves_surfels = sample == 0 && shot.moves_surfels();
        self.run(shot, canvas, Work { fills_g_buffer: true, moves_surfels, sample: Some(sample) });
    }

    /// Gives the surfels one more frame on the shot that `canvas` holds, and leaves its picture alone.
    pub fn settle(&mut self, shot: &Shot, canvas: &Canvas) {
        self.run(shot, canvas, Work { fills_g_buffer: false, moves_surfels: shot.moves_surfels(), sample: None });
    }

    /// Fills the G-buffer with the shot that was last selected, and spreads the surfels over it: new ones alone,
    /// unless it `keeps` those that there are.
    pub(crate) fn spread_surfels(&mut self, shot: &Shot, canvas: &Canvas, keeps: bool) {
        if !keeps {
            self.stage.surfels.forget();
        }
        self.run(shot, canvas, Work { fills_g_buffer: true, moves_surfels: true, sample: None });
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

    fn run(&mut self, shot: &Shot, canvas: &Canvas, work: Work) {
        let (gpu, stage, ground) = (&self.gpu, &mut self.stage, Ground::of(shot.site, &self.pager.pool));
        if !std::mem::replace(&mut self.is_uploaded, true) {
            let mut drape = Drape::new(&ground, &self.selection, &self.mesh);
            self.strokes.build(&mut drape, shot);
            if shot.velocity.is_some() {
                self.labels.place(shot, &mut drape, &self.objects);
            }
            walls(&mut drape, &shot.site.edge, &shot.viewpoint, &mut self.walls);
            let texel_shift = shot.site.imagery.as_ref().map_or(DVec2::ZERO, |imagery| imagery.sources.texel_shift);
            stage.terrain.prepare(gpu, &ground, texel_shift, &self.selection, &self.mesh, self.windows.as_ref());
            stage.walls.fill(gpu, &self.walls);
            stage.strokes.fill(gpu, &self.strokes.strokes);
            stage.labels.prepare(gpu, &self.labels.placed, shot);
            self.stats.lacks_objects =
                !stage.objects.prepare(gpu, &self.objects, &shot.viewpoint, &self.selection.horizon);
            self.stats.object_triangles = stage.objects.triangles();
            if shot.is_natural() {
                stage.field.update(gpu, &ground, &self.reach);
            }
            self.stats.strokes = self.strokes.strokes.len();
        }
        stage.run(gpu, shot, &ground, canvas, work, self.pass_times.as_mut());
        if self.opening == Opening::GroundAlone && ground.bounds().is_some() {
            self.opening = Opening::GroundShown;
        }
    }

    /// The ground under a pixel of the shot that was last selected, in scene coordinates.
    pub fn pick(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<DVec3> {
        Drape::new(&Ground::of(site, &self.pager.pool), &self.selection, &self.mesh)
            .hit(viewpoint, viewpoint.ray(pixel))
    }

    /// The first object behind a pixel that the ground does not hide, with the point of the scene where it is met.
    pub fn pick_object(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2) -> Option<(DVec3, Thing)> {
        let (depth, thing) = self.objects.hit(viewpoint, viewpoint.ray(pixel), |_| true)?;
        let is_nearer = |ground| depth < viewpoint.in_view(viewpoint.relative(ground)).z;
        self.pick(site, viewpoint, pixel)
            .is_none_or(is_nearer)
            .then(|| (viewpoint.in_scene(viewpoint.ray(pixel) * depth), thing))
    }

    /// The line, dot or object at a pixel. `drawn` is the size of the picture that was last drawn.
    pub fn pick_thing(&self, site: &Site, viewpoint: &Viewpoint, pixel: DVec2, drawn: glam::UVec2) -> Option<Thing> {
        const LEEWAY_PX: f64 = 4.0;
        let (object, scale) =
            (self.pick_object(site, viewpoint, pixel), f64::from(drawn.y) / f64::from(viewpoint.size.y));
        // Ground seen at a low angle is much farther off a few pixels up.
        let surface = object.map(|it| it.0).or_else(|| self.pick(site, viewpoint, pixel - DVec2::Y * 2.0 * LEEWAY_PX));
        let farthest_m = surface.map_or(f64::INFINITY, |at| 1.02 * viewpoint.in_view(viewpoint.relative(at)).z);
        self.strokes.pick(pixel * scale, (LEEWAY_PX * scale) as f32, farthest_m).or(object.map(|it| it.1))
    }

    /// Whether a building or a model stands between the eye and a relative point.
    pub fn is_walled(&self, viewpoint: &Viewpoint, relative: DVec3) -> bool {
        self.objects.hit(viewpoint, relative, Instance::is_solid).is_some_and(|(share, _)| share < 1.0)
    }

    /// Where one copy of a model is drawn: the transform from its group to the scene.
    pub fn stance(&self, layer: LayerId, copy: usize) -> Option<DAffine3> {
        self.objects.stance(layer, copy)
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

//! A view that follows a changing scene: governed frames while anything moves, better pictures in short steps
//! once it rests, and then no drawing at all.

mod drawing;
mod eyes;
mod governor;
mod pacing;
mod stage;
mod tradeoff;

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_data::Error;
use escarp_data::paging::{Received, Wake};
use escarp_data::pyramid::TileSource;
use escarp_data::scene::{Preset, Scene, View};
use escarp_data::site::Site;
use escarp_data::source::RESPITE;
use escarp_render::{Gpu, Quality, Renderer, Viewpoint};
pub use eyes::Eye;
use eyes::Eyes;
use glam::{DVec3, UVec2};
use governor::Governor;
use pacing::Pacing;
use stage::Stage;
pub use tradeoff::error_px;
use tradeoff::{Workload, triangles_at_one_pixel};

use crate::export::Layout;
use crate::navigation::above_ground;

/// A pause shorter than this is part of a movement.
const REST: Duration = Duration::from_millis(150);
/// While tiles arrive under a still camera, the picture is redrawn no more often than this.
const REFRESH: Duration = Duration::from_millis(400);
/// The most tiles that a moving frame uploads.
const MOST_UPLOADS: usize = 6;
/// From nearer than this many of its cells, the ground is a blur without detail textures.
const BLURRED_CELLS: f64 = 25.0;

pub struct LiveView {
    pub renderer: Renderer,
    pub shows_overlay: bool,
    /// Flat, or one of the two that are stereo.
    pub layout: Layout,
    pub pacing: Pacing,
    governor: Governor,
    eyes: Eyes,
    shown: Option<Shown>,
    stage: Stage,
    turn: Turn,
    /// What the renderer has selected for, unless tiles have come since.
    selected: Option<(Viewpoint, Quality)>,
    selected_at: Instant,
    /// How many tiles have come since then.
    arrived: usize,
    drawn: Option<Drawn>,
    changed_at: Instant,
    /// Since when the last picture has been held.
    held_at: Option<Instant>,
    /// When a server last failed, until all of its tiles have come.
    offline_at: Option<Instant>,
}

/// How far a stage has come.
#[derive(Default)]
struct Turn {
    eye: usize,
    /// Whether the device has begun on that eye.
    has_begun: bool,
}

/// The last moving frame.
#[derive(Clone, Copy)]
struct Drawn {
    at: Instant,
    /// Whether it lacks tiles that have come since.
    is_stale: bool,
}

/// What the view is a picture of.
struct Shown {
    site: Arc<Site>,
    scene: Scene,
    viewpoint: Viewpoint,
    velocity: DVec3,
    shows_overlay: bool,
    layout: Layout,
    is_prepared: bool,
    /// Of its moving frame.
    quality: Quality,
}

impl LiveView {
    pub fn new(gpu: Gpu, view: &View, wake: Wake) -> Self {
        Self {
            renderer: Renderer::new(gpu, view, wake),
            shows_overlay: false,
            layout: Layout::Flat,
            pacing: Pacing::default(),
            governor: Governor::default(),
            eyes: Eyes::default(),
            shown: None,
            stage: Stage::Moving,
            turn: Turn::default(),
            selected: None,
            selected_at: Instant::now(),
            arrived: 0,
            drawn: None,
            changed_at: Instant::now(),
            held_at: None,
            offline_at: None,
        }
    }

    pub fn eyes(&self) -> &[Eye] {
        self.eyes.shown()
    }

    pub fn drawn_viewpoint(&self) -> Option<Viewpoint> {
        self.shown.as_ref().map(|shown| shown.viewpoint)
    }

    /// That of the last moving frame, once it has been drawn.
    pub fn moving_quality(&self) -> Option<Quality> {
        self.shown.as_ref().filter(|_| self.drawn.is_some()).map(|shown| shown.quality)
    }

    /// Whether the last frame was of this scene, or it has no camera to draw with.
    pub fn is_of(&self, scene: &Scene) -> bool {
        scene.camera.is_none() || self.shown.as_ref().is_some_and(|shown| shown.scene == *scene)
    }

    /// Whether the pass has ended, and the view rests and lacks no tile at its full size.
    pub fn is_loaded(&self) -> bool {
        let has_tiles = self.stage > Stage::Moving && self.renderer.stats.missing_tiles == 0;
        has_tiles && self.shown.as_ref().is_some_and(|shown| shown.is_prepared)
    }

    /// If so, later frames try again.
    pub fn is_offline(&self) -> bool {
        self.offline_at.is_some()
    }

    pub fn is_sharp(&self) -> bool {
        self.stage > Stage::Sharp
    }

    /// Whether the picture is as good as it will get.
    pub fn is_finished(&self) -> bool {
        self.stage == Stage::FINISHED
    }

    /// How soon a frame would have work, if no tile or pipeline comes first to wake it.
    pub fn next_due(&self) -> Option<Duration> {
        match self.stage {
            _ if self.is_finished() => None,
            _ if self.renderer.is_compiling() && !self.turn.has_begun => Some(REFRESH),
            Stage::Sharp if self.renderer.stats.missing_tiles == 0 => Some(Duration::ZERO),
            _ if self.turn.has_begun || self.is_loaded() => Some(Duration::ZERO),
            Stage::Moving if self.drawn.is_some() && self.renderer.stats.missing_tiles == 0 => {
                Some(REST.saturating_sub(self.changed_at.elapsed()))
            }
            _ => Some(REFRESH),
        }
    }

    /// Does one frame's work, and gives the faults of any tiles that failed to load.
    pub fn frame(&mut self, site: &Arc<Site>, scene: &Scene, size: UVec2) -> Vec<Error> {
        let Some(camera) = scene.camera else { return Vec::new() };
        let start = Instant::now();
        let most = if self.is_of(scene) { usize::MAX } else { MOST_UPLOADS };
        let received = self.renderer.receive_up_to(most, Duration::ZERO);
        let has_new_tiles = self.takes_in(&received, site);
        // The ground as it is loaded may stand higher than the data that placed the camera.
        let viewpoint = above_ground(Viewpoint::new(camera, &scene.view, size), &|at| self.renderer.height(site, at));
        let has_changed = self.follow(site, scene, viewpoint, has_new_tiles);
        // Selecting again takes the loaders' time, so it waits until a good part of what was asked for has come.
        self.arrived += received.total();
        let lacks_most = 2 * self.arrived < self.renderer.stats.missing_tiles;
        let awaits_tiles = self.drawn.is_some() && lacks_most && self.selected_at.elapsed() < REFRESH;
        let Some(shown) = self.shown.take_if(|_| !awaits_tiles || self.renderer.stats.blocks == 0) else {
            return received.failures;
        };

        self.pacing.start(&mut self.renderer, has_changed);
        if self.stage == Stage::Moving {
            self.draw_moving(&shown);
        }
        let is_drawn = self.stage == Stage::Moving && self.drawn.is_some();
        if self.stage > Stage::Moving {
            self.refine(&shown);
        }
        if self.pacing.stop(&mut self.renderer) && has_changed && is_drawn {
            let workload = self.workload(site, scene, &viewpoint, Some(shown.quality));
            self.governor.observe(&workload, self.pacing.parts(start, workload.is_software));
        }
        self.shown = Some(shown);
        received.failures
    }

    /// Keeps track of servers that fail. True if the tiles to be had are not those of the last selection.
    fn takes_in(&mut self, received: &Received, site: &Arc<Site>) -> bool {
        let mut has_new_tiles = received.total() > 0;
        if received.failures.iter().any(|fault| matches!(fault, Error::Offline { .. })) {
            self.offline_at = Some(Instant::now());
        }
        let is_new_site = self.shown.as_ref().is_none_or(|shown| !Arc::ptr_eq(&shown.site, site));
        if is_new_site || self.offline_at.is_some_and(|at| at.elapsed() > RESPITE) {
            has_new_tiles |= self.renderer.forgive_failures();
            let is_over = is_new_site || (!has_new_tiles && self.is_loaded());
            self.offline_at.take_if(|_| is_over);
        }
        has_new_tiles
    }

    /// Goes back to the stage that a change or new tiles call for. True if the scene or the viewpoint has changed.
    fn follow(&mut self, site: &Arc<Site>, scene: &Scene, viewpoint: Viewpoint, has_new_tiles: bool) -> bool {
        let (is_prepared, shows_overlay, layout) = (site.preparation().is_none(), self.shows_overlay, self.layout);
        let same = self.shown.as_mut().filter(|it| {
            Arc::ptr_eq(&it.site, site)
                && (&it.scene, it.viewpoint, it.shows_overlay, it.layout) == (scene, viewpoint, shows_overlay, layout)
        });
        if let Some(shown) = same {
            if has_new_tiles | (std::mem::replace(&mut shown.is_prepared, is_prepared) != is_prepared) {
                let sharpened = Stage::Sharp.next(scene.look.preset == Preset::Natural);
                if self.stage > sharpened {
                    (self.stage, self.turn.eye) = (sharpened, 0);
                }
                (self.selected, self.turn.has_begun, self.drawn) =
                    (None, false, self.drawn.map(|it| Drawn { is_stale: true, ..it }));
            }
            return false;
        }
        let paint = |site: &Site| site.paint.as_ref().map(|paint| paint.id());
        let is_still = |it: &&Shown| it.viewpoint == viewpoint && Arc::ptr_eq(&it.site.heights, &site.heights);
        let still = self.shown.as_ref().filter(is_still);
        self.held_at = still.and_then(|it| self.held_at.or((paint(&it.site) != paint(site)).then(Instant::now)));
        let moved = self.drawn_viewpoint().map_or(DVec3::ZERO, |drawn| viewpoint.camera.eye - drawn.camera.eye);
        let velocity = moved / self.changed_at.elapsed().as_secs_f64().max(1e-3);
        let quality = self.governor.quality(&self.workload(site, scene, &viewpoint, None));
        let (site, scene) = (site.clone(), scene.clone());
        self.shown = Some(Shown { site, scene, viewpoint, velocity, shows_overlay, layout, is_prepared, quality });
        (self.stage, self.changed_at) = (Stage::Moving, Instant::now());
        (self.selected, self.turn, self.drawn) = (None, Turn::default(), None);
        true
    }

    /// `drawn` is the quality that the renderer's figures are of.
    fn workload(&self, site: &Site, scene: &Scene, viewpoint: &Viewpoint, drawn: Option<Quality>) -> Workload {
        let (eye, stats) = (viewpoint.camera.eye, &self.renderer.stats);
        let is_low = |ground: f64| eye.z - ground < BLURRED_CELLS * site.grid.cell_m;
        Workload {
            view: scene.view,
            screen_px: viewpoint.size.as_dvec2().element_product(),
            triangles: drawn.map_or(0.0, |quality| triangles_at_one_pixel(stats.triangles, &quality)),
            is_natural: scene.look.preset == Preset::Natural,
            has_objects: stats.has_objects,
            is_bare: site.imagery.is_none() || self.renderer.height(site, eye.truncate()).is_some_and(is_low),
            is_software: self.renderer.gpu.is_software(),
        }
    }
}

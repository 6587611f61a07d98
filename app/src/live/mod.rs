//! The interactive view. While the scene or the camera changes, it draws *moving* frames at a quality that the
//! governor chooses. Once the changes stop, it refines the image in short steps, and then stops drawing.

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

/// Refinement starts when nothing has changed for this long. A shorter pause counts as part of a movement.
const REST: Duration = Duration::from_millis(150);
/// The minimum time between redraws while tiles arrive and the camera is still.
const REFRESH: Duration = Duration::from_millis(400);
/// The maximum number of tiles that one moving frame uploads.
const MOST_UPLOADS: usize = 6;
/// When the eye is fewer than this many DEM cells above the terrain, the terrain is blurry without detail textures.
const BLURRED_CELLS: f64 = 25.0;

/// Keeps a rendered image up to date with a scene. Call [`Self::frame`] once for each frame of the window.
pub struct LiveView {
    pub renderer: Renderer,
    /// Whether to draw the debug overlay.
    pub shows_overlay: bool,
    /// Either flat or one of the two stereo layouts.
    pub layout: Layout,
    pub pacing: Pacing,
    governor: Governor,
    eyes: Eyes,
    shown: Option<Shown>,
    stage: Stage,
    turn: Turn,
    /// The viewpoint and quality of the renderer's selection. `None` if the selection is out of date.
    selected: Option<(Viewpoint, Quality)>,
    selected_at: Instant,
    /// The number of tiles that have arrived since the last selection.
    arrived: usize,
    /// `None` until a moving frame has been drawn for the current inputs.
    drawn: Option<Drawn>,
    /// When the inputs last changed.
    changed_at: Instant,
    /// When the view began to keep its previous image on screen, while the tiles of changed paint load.
    held_at: Option<Instant>,
    /// When a server last failed. Cleared once all tiles have loaded, or when the site changes.
    offline_at: Option<Instant>,
}

/// The progress within the current refinement stage.
#[derive(Default)]
struct Turn {
    /// The index of the eye that is being drawn.
    eye: usize,
    /// Whether that eye's frame is recorded and only partly submitted.
    has_begun: bool,
}

/// The state of the last moving frame.
#[derive(Clone, Copy)]
struct Drawn {
    at: Instant,
    /// Whether tiles have arrived since the frame was drawn.
    is_stale: bool,
}

/// The inputs of the current image. They are compared with each new frame's inputs to detect a change.
struct Shown {
    site: Arc<Site>,
    scene: Scene,
    viewpoint: Viewpoint,
    velocity: DVec3,
    shows_overlay: bool,
    layout: Layout,
    /// Whether the site has finished building its pyramids.
    is_prepared: bool,
    /// The quality of the moving frame for these inputs.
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

    /// The render targets to display: one, or two in stereo. Empty until the first frame is drawn.
    pub fn eyes(&self) -> &[Eye] {
        self.eyes.shown()
    }

    pub fn drawn_viewpoint(&self) -> Option<Viewpoint> {
        self.shown.as_ref().map(|inputs| inputs.viewpoint)
    }

    /// The quality of the last moving frame. `None` until that frame has been drawn.
    pub fn moving_quality(&self) -> Option<Quality> {
        self.shown.as_ref().filter(|_| self.drawn.is_some()).map(|inputs| inputs.quality)
    }

    /// Whether the last frame was of this scene. Also true if the scene has no camera, and so nothing to draw.
    pub fn is_of(&self, scene: &Scene) -> bool {
        scene.camera.is_none() || self.shown.as_ref().is_some_and(|inputs| inputs.scene == *scene)
    }

    /// Whether the pyramids are built, the view is at rest, and every tile for the full-resolution image is loaded.
    pub fn is_loaded(&self) -> bool {
        let has_tiles = self.stage > Stage::Moving && self.renderer.stats.missing_tiles == 0;
        has_tiles && self.shown.as_ref().is_some_and(|inputs| inputs.is_prepared)
    }

    /// Whether a server has failed to supply tiles. Later frames retry those tiles.
    pub fn is_offline(&self) -> bool {
        self.offline_at.is_some()
    }

    /// Whether refinement has drawn an image at the screen's full resolution.
    pub fn is_sharp(&self) -> bool {
        self.stage > Stage::Sharp
    }

    /// Whether refinement is complete, so that the image will not improve further.
    pub fn is_finished(&self) -> bool {
        self.stage == Stage::FINISHED
    }

    /// The time until [`Self::frame`] next has work, unless a tile or a pipeline wakes the caller sooner. `None` if
    /// the image is finished.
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

    /// Does one frame's work, and returns the errors of any tiles that failed to load.
    pub fn frame(&mut self, site: &Arc<Site>, scene: &Scene, size: UVec2) -> Vec<Error> {
        let Some(camera) = scene.camera else { return Vec::new() };
        let start = Instant::now();
        let max_uploads = if self.is_of(scene) { usize::MAX } else { MOST_UPLOADS };
        let received = self.renderer.receive_up_to(max_uploads, Duration::ZERO);
        let has_new_tiles = self.takes_in(&received, site);
        // The loaded terrain can be higher than the data that the camera was positioned from.
        let terrain_height = |scene_pos| self.renderer.height(site, scene_pos);
        let viewpoint = above_ground(Viewpoint::new(camera, &scene.view, size), &terrain_height);
        let has_changed = self.follow(site, scene, viewpoint, has_new_tiles);
        // Selection takes CPU time from the loader threads, so it waits until half of the missing tiles have arrived.
        self.arrived += received.total();
        let lacks_most_tiles = 2 * self.arrived < self.renderer.stats.missing_tiles;
        let awaits_tiles = self.drawn.is_some() && lacks_most_tiles && self.selected_at.elapsed() < REFRESH;
        let Some(inputs) = self.shown.take_if(|_| !awaits_tiles || self.renderer.stats.blocks == 0) else {
            return received.failures;
        };

        self.pacing.start(&mut self.renderer, has_changed);
        if self.stage == Stage::Moving {
            self.draw_moving(&inputs);
        }
        let has_moving_frame = self.stage == Stage::Moving && self.drawn.is_some();
        if self.stage > Stage::Moving {
            self.refine(&inputs);
        }
        let was_timed = self.pacing.stop(&mut self.renderer);
        if was_timed && has_changed && has_moving_frame {
            let workload = self.workload(site, scene, &viewpoint, Some(inputs.quality));
            self.governor.observe(&workload, self.pacing.parts(start, workload.is_software));
        }
        self.shown = Some(inputs);
        received.failures
    }

    /// Tracks server failures, and allows failed tiles to be retried after a delay or for a new site. Returns true if
    /// tiles have arrived or can be retried, which makes the selection out of date.
    fn takes_in(&mut self, received: &Received, site: &Arc<Site>) -> bool {
        let mut has_new_tiles = received.total() > 0;
        if received.failures.iter().any(|error| matches!(error, Error::Offline { .. })) {
            self.offline_at = Some(Instant::now());
        }
        let is_new_site = self.shown.as_ref().is_none_or(|inputs| !Arc::ptr_eq(&inputs.site, site));
        if is_new_site || self.offline_at.is_some_and(|failed_at| failed_at.elapsed() > RESPITE) {
            has_new_tiles |= self.renderer.forgive_failures();
            if is_new_site || (!has_new_tiles && self.is_loaded()) {
                self.offline_at = None;
            }
        }
        has_new_tiles
    }

    /// Stores the new inputs, and restarts refinement as far back as needed: from the start if the inputs changed, or
    /// from the first full-quality stage if only tiles arrived. Returns true if the inputs changed.
    fn follow(&mut self, site: &Arc<Site>, scene: &Scene, viewpoint: Viewpoint, has_new_tiles: bool) -> bool {
        let is_prepared = site.preparation().is_none();
        let shows_overlay = self.shows_overlay;
        let layout = self.layout;
        let unchanged = self.shown.as_mut().filter(|inputs| {
            Arc::ptr_eq(&inputs.site, site)
                && inputs.scene == *scene
                && inputs.viewpoint == viewpoint
                && inputs.shows_overlay == shows_overlay
                && inputs.layout == layout
        });
        if let Some(inputs) = unchanged {
            let was_prepared = std::mem::replace(&mut inputs.is_prepared, is_prepared);
            if has_new_tiles || was_prepared != is_prepared {
                let first_full_quality = Stage::Sharp.next(scene.look.preset == Preset::Natural);
                if self.stage > first_full_quality {
                    self.stage = first_full_quality;
                    self.turn.eye = 0;
                }
                self.selected = None;
                self.turn.has_begun = false;
                self.drawn = self.drawn.map(|frame| Drawn { is_stale: true, ..frame });
            }
            return false;
        }
        // If the paint changes while the camera and the terrain do not, the previous image is held on screen.
        let paint_id = |site: &Site| site.paint.as_ref().map(|paint| paint.id());
        let has_same_view =
            |previous: &&Shown| previous.viewpoint == viewpoint && Arc::ptr_eq(&previous.site.heights, &site.heights);
        self.held_at = self.shown.as_ref().filter(has_same_view).and_then(|previous| {
            let has_new_paint = paint_id(&previous.site) != paint_id(site);
            self.held_at.or(has_new_paint.then(Instant::now))
        });
        let moved = self.drawn_viewpoint().map_or(DVec3::ZERO, |drawn| viewpoint.camera.eye - drawn.camera.eye);
        let velocity = moved / self.changed_at.elapsed().as_secs_f64().max(1e-3);
        let quality = self.governor.quality(&self.workload(site, scene, &viewpoint, None));
        let site = site.clone();
        let scene = scene.clone();
        self.shown = Some(Shown { site, scene, viewpoint, velocity, shows_overlay, layout, is_prepared, quality });
        self.stage = Stage::Moving;
        self.changed_at = Instant::now();
        self.selected = None;
        self.turn = Turn::default();
        self.drawn = None;
        true
    }

    /// Describes the view for the governor. `drawn_quality` is the quality at which the renderer's statistics were
    /// measured. Without it, the triangle count is zero.
    fn workload(&self, site: &Site, scene: &Scene, viewpoint: &Viewpoint, drawn_quality: Option<Quality>) -> Workload {
        let eye = viewpoint.camera.eye;
        let stats = &self.renderer.stats;
        let is_near_eye = |terrain_height: f64| eye.z - terrain_height < BLURRED_CELLS * site.grid.cell_m;
        Workload {
            view: scene.view,
            screen_px: viewpoint.size.as_dvec2().element_product(),
            triangles: drawn_quality.map_or(0.0, |quality| triangles_at_one_pixel(stats.triangles, &quality)),
            is_natural: scene.look.preset == Preset::Natural,
            has_objects: stats.has_objects,
            is_bare: site.imagery.is_none() || self.renderer.height(site, eye.truncate()).is_some_and(is_near_eye),
            is_software: self.renderer.gpu.is_software(),
        }
    }
}

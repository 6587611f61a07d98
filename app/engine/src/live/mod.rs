//! The interactive view. While the scene or the camera changes, it draws *moving* frames at a quality that the
//! governor chooses. Once the changes stop, it refines the image in short steps, and then stops drawing.

mod drawing;
mod governor;
mod refinement;
mod targets;
mod timer;
mod tradeoff;

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_data::Error;
use escarp_data::paging::{ReceivedTiles, WakeCallback};
use escarp_data::pyramid::TileSource;
use escarp_data::scene::{Preset, Scene, View};
use escarp_data::site::Site;
use escarp_data::source::RETRY_COOLDOWN;
use escarp_render::{Gpu, Quality, Renderer, Viewpoint};
use glam::{DVec3, UVec2};
use governor::Governor;
use refinement::Refinement;
pub use targets::EyeTarget;
use targets::TargetCache;
use timer::FrameTimer;
pub use tradeoff::screen_error_px;
use tradeoff::{Workload, triangles_at_one_pixel};

use crate::export::ImageLayout;
use crate::navigation::keep_above_terrain;

/// Refinement starts when nothing has changed for this long. A shorter pause counts as part of a movement.
const REST_DELAY: Duration = Duration::from_millis(150);
/// The minimum time between redraws while tiles arrive and the camera is still.
const REFRESH_INTERVAL: Duration = Duration::from_millis(400);
/// The maximum number of tiles that one moving frame uploads.
const MAX_MOVING_UPLOADS: usize = 6;
/// When the eye is fewer than this many DEM cells above the terrain, the terrain is blurry without detail textures.
const BLURRY_BELOW_CELLS: f64 = 25.0;

/// Keeps a rendered image up to date with a scene. Call [`Self::frame`] once for each frame of the window.
pub struct LiveView {
    pub renderer: Renderer,
    /// Whether to draw the debug overlay.
    pub shows_overlay: bool,
    /// Either flat or one of the two stereo layouts.
    pub layout: ImageLayout,
    pub timer: FrameTimer,
    governor: Governor,
    targets: TargetCache,
    inputs: Option<ViewInputs>,
    refinement: Refinement,
    progress: RefinementProgress,
    /// The viewpoint and quality of the renderer's selection. `None` if the selection is out of date.
    selected: Option<(Viewpoint, Quality)>,
    selected_at: Instant,
    /// The number of tiles that have arrived since the last selection.
    arrived_tiles: usize,
    /// `None` until a moving frame has been drawn for the current inputs.
    moving_frame: Option<MovingFrame>,
    /// When the inputs last changed.
    changed_at: Instant,
    /// When the view began to keep its previous image on screen, while the tiles of changed paint load.
    held_since: Option<Instant>,
    /// When a server last failed. Cleared once all tiles have loaded, or when the site changes.
    offline_at: Option<Instant>,
}

/// The progress within the current refinement stage.
#[derive(Default)]
struct RefinementProgress {
    /// The index of the eye that is being drawn.
    eye: usize,
    /// Whether that eye's frame is recorded and only partly submitted.
    has_begun: bool,
}

/// The state of the last moving frame.
#[derive(Clone, Copy)]
struct MovingFrame {
    drawn_at: Instant,
    /// Whether tiles have arrived since the frame was drawn.
    is_stale: bool,
}

/// The inputs of the current image. They are compared with each new frame's inputs to detect a change.
struct ViewInputs {
    site: Arc<Site>,
    scene: Scene,
    viewpoint: Viewpoint,
    velocity: DVec3,
    shows_overlay: bool,
    layout: ImageLayout,
    /// Whether the site has finished building its pyramids.
    is_prepared: bool,
    /// The quality of the moving frame for these inputs.
    moving_quality: Quality,
}

impl LiveView {
    pub fn new(gpu: Gpu, view: &View, wake: WakeCallback) -> Self {
        Self {
            renderer: Renderer::new(gpu, view, wake),
            shows_overlay: false,
            layout: ImageLayout::Flat,
            timer: FrameTimer::default(),
            governor: Governor::default(),
            targets: TargetCache::default(),
            inputs: None,
            refinement: Refinement::Moving,
            progress: RefinementProgress::default(),
            selected: None,
            selected_at: Instant::now(),
            arrived_tiles: 0,
            moving_frame: None,
            changed_at: Instant::now(),
            held_since: None,
            offline_at: None,
        }
    }

    /// The render targets to display: one, or two in stereo. Empty until the first frame is drawn.
    pub fn eye_targets(&self) -> &[EyeTarget] {
        self.targets.shown()
    }

    pub fn drawn_viewpoint(&self) -> Option<Viewpoint> {
        self.inputs.as_ref().map(|inputs| inputs.viewpoint)
    }

    /// The quality of the last moving frame. `None` until that frame has been drawn.
    pub fn moving_quality(&self) -> Option<Quality> {
        self.inputs.as_ref().filter(|_| self.moving_frame.is_some()).map(|inputs| inputs.moving_quality)
    }

    /// Whether the last frame was of this scene. Also true if the scene has no camera, and so nothing to draw.
    pub fn shows_scene(&self, scene: &Scene) -> bool {
        scene.camera.is_none() || self.inputs.as_ref().is_some_and(|inputs| inputs.scene == *scene)
    }

    /// Whether the pyramids are built, the view is at rest, and every tile for the full-resolution image is loaded.
    pub fn is_loaded(&self) -> bool {
        let has_tiles = self.refinement > Refinement::Moving && self.renderer.stats.missing_tiles == 0;
        has_tiles && self.inputs.as_ref().is_some_and(|inputs| inputs.is_prepared)
    }

    /// Whether a server has failed to supply tiles. Later frames retry those tiles.
    pub fn is_offline(&self) -> bool {
        self.offline_at.is_some()
    }

    /// Whether refinement has drawn an image at the screen's full resolution.
    pub fn is_sharp(&self) -> bool {
        self.refinement > Refinement::Sharp
    }

    /// Whether refinement is complete, so that the image will not improve further.
    pub fn is_finished(&self) -> bool {
        self.refinement == Refinement::FINISHED
    }

    /// The time until [`Self::frame`] next has work, unless a tile or a pipeline wakes the caller sooner. `None` if
    /// the image is finished.
    pub fn next_due(&self) -> Option<Duration> {
        match self.refinement {
            _ if self.is_finished() => None,
            _ if self.renderer.is_compiling() && !self.progress.has_begun => Some(REFRESH_INTERVAL),
            Refinement::Sharp if self.renderer.stats.missing_tiles == 0 => Some(Duration::ZERO),
            _ if self.progress.has_begun || self.is_loaded() => Some(Duration::ZERO),
            Refinement::Moving if self.moving_frame.is_some() && self.renderer.stats.missing_tiles == 0 => {
                Some(REST_DELAY.saturating_sub(self.changed_at.elapsed()))
            }
            _ => Some(REFRESH_INTERVAL),
        }
    }

    /// Does one frame's work, and returns the errors of any tiles that failed to load.
    pub fn frame(&mut self, site: &Arc<Site>, scene: &Scene, size: UVec2) -> Vec<Error> {
        let Some(camera) = scene.camera else { return Vec::new() };
        let start = Instant::now();
        let max_uploads = if self.shows_scene(scene) { usize::MAX } else { MAX_MOVING_UPLOADS };
        let received = self.renderer.receive_up_to(max_uploads, Duration::ZERO);
        let has_new_tiles = self.handle_received(&received, site);
        // The loaded terrain can be higher than the data that the camera was positioned from.
        let terrain_height = |scene_pos| self.renderer.height(site, scene_pos);
        let viewpoint = keep_above_terrain(Viewpoint::new(camera, &scene.view, size), &terrain_height);
        let has_changed = self.update_inputs(site, scene, viewpoint, has_new_tiles);
        // Selection takes CPU time from the loader threads, so it waits until half of the missing tiles have arrived.
        self.arrived_tiles += received.total();
        let lacks_most_tiles = 2 * self.arrived_tiles < self.renderer.stats.missing_tiles;
        let awaits_tiles =
            self.moving_frame.is_some() && lacks_most_tiles && self.selected_at.elapsed() < REFRESH_INTERVAL;
        let Some(inputs) = self.inputs.take_if(|_| !awaits_tiles || self.renderer.stats.blocks == 0) else {
            return received.failures;
        };

        self.timer.start(&mut self.renderer, has_changed);
        if self.refinement == Refinement::Moving {
            self.draw_moving(&inputs);
        }
        let has_moving_frame = self.refinement == Refinement::Moving && self.moving_frame.is_some();
        if self.refinement > Refinement::Moving {
            self.refine(&inputs);
        }
        let was_timed = self.timer.stop(&mut self.renderer);
        if was_timed && has_changed && has_moving_frame {
            let workload = self.workload(site, scene, &viewpoint, Some(inputs.moving_quality));
            self.governor.observe(&workload, self.timer.finish_frame(start, workload.is_software));
        }
        self.inputs = Some(inputs);
        received.failures
    }

    /// Tracks server failures, and allows failed tiles to be retried after a delay or for a new site. Returns true if
    /// tiles have arrived or can be retried, which makes the selection out of date.
    fn handle_received(&mut self, received: &ReceivedTiles, site: &Arc<Site>) -> bool {
        let mut has_new_tiles = received.total() > 0;
        if received.failures.iter().any(|error| matches!(error, Error::Offline { .. })) {
            self.offline_at = Some(Instant::now());
        }
        let is_new_site = self.inputs.as_ref().is_none_or(|inputs| !Arc::ptr_eq(&inputs.site, site));
        if is_new_site || self.offline_at.is_some_and(|failed_at| failed_at.elapsed() > RETRY_COOLDOWN) {
            has_new_tiles |= self.renderer.retry_failed_tiles();
            if is_new_site || (!has_new_tiles && self.is_loaded()) {
                self.offline_at = None;
            }
        }
        has_new_tiles
    }

    /// Stores the new inputs, and restarts refinement as far back as needed: from the start if the inputs changed, or
    /// from the first full-quality stage if only tiles arrived. Returns true if the inputs changed.
    fn update_inputs(&mut self, site: &Arc<Site>, scene: &Scene, viewpoint: Viewpoint, has_new_tiles: bool) -> bool {
        let is_prepared = site.preparation_progress().is_none();
        let shows_overlay = self.shows_overlay;
        let layout = self.layout;
        let unchanged = self.inputs.as_mut().filter(|inputs| {
            Arc::ptr_eq(&inputs.site, site)
                && inputs.scene == *scene
                && inputs.viewpoint == viewpoint
                && inputs.shows_overlay == shows_overlay
                && inputs.layout == layout
        });
        if let Some(inputs) = unchanged {
            let was_prepared = std::mem::replace(&mut inputs.is_prepared, is_prepared);
            if has_new_tiles || was_prepared != is_prepared {
                let first_full_quality = Refinement::Sharp.next(scene.look.preset == Preset::Natural);
                if self.refinement > first_full_quality {
                    self.refinement = first_full_quality;
                    self.progress.eye = 0;
                }
                self.selected = None;
                self.progress.has_begun = false;
                self.moving_frame = self.moving_frame.map(|frame| MovingFrame { is_stale: true, ..frame });
            }
            return false;
        }
        // If the paint changes while the camera and the terrain do not, the previous image is held on screen.
        let paint_id = |site: &Site| site.paint.as_ref().map(|paint| paint.id());
        let has_same_view = |previous: &&ViewInputs| {
            previous.viewpoint == viewpoint && Arc::ptr_eq(&previous.site.heights, &site.heights)
        };
        self.held_since = self.inputs.as_ref().filter(has_same_view).and_then(|previous| {
            let has_new_paint = paint_id(&previous.site) != paint_id(site);
            self.held_since.or(has_new_paint.then(Instant::now))
        });
        let moved = self.drawn_viewpoint().map_or(DVec3::ZERO, |drawn| viewpoint.camera.eye - drawn.camera.eye);
        let velocity = moved / self.changed_at.elapsed().as_secs_f64().max(1e-3);
        let quality = self.governor.quality(&self.workload(site, scene, &viewpoint, None));
        let site = site.clone();
        let scene = scene.clone();
        self.inputs = Some(ViewInputs {
            site,
            scene,
            viewpoint,
            velocity,
            shows_overlay,
            layout,
            is_prepared,
            moving_quality: quality,
        });
        self.refinement = Refinement::Moving;
        self.changed_at = Instant::now();
        self.selected = None;
        self.progress = RefinementProgress::default();
        self.moving_frame = None;
        true
    }

    /// Describes the view for the governor. `drawn_quality` is the quality at which the renderer's statistics were
    /// measured. Without it, the triangle count is zero.
    fn workload(&self, site: &Site, scene: &Scene, viewpoint: &Viewpoint, drawn_quality: Option<Quality>) -> Workload {
        let eye = viewpoint.camera.eye;
        let stats = &self.renderer.stats;
        let is_near_eye = |terrain_height: f64| eye.z - terrain_height < BLURRY_BELOW_CELLS * site.grid.cell_m;
        Workload {
            view: scene.view,
            screen_px: viewpoint.size.as_dvec2().element_product(),
            triangles: drawn_quality.map_or(0.0, |quality| triangles_at_one_pixel(stats.triangles, &quality)),
            is_natural: scene.look.preset == Preset::Natural,
            has_objects: stats.has_objects,
            needs_detail_textures: site.imagery.is_none()
                || self.renderer.height(site, eye.truncate()).is_some_and(is_near_eye),
            is_software: self.renderer.gpu.is_software(),
        }
    }
}

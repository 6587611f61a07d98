//! The interactive view. While the scene or the camera changes, it draws *moving* frames at a quality that the
//! governor chooses. Once the changes stop, it refines the image in short steps, and then stops drawing.
//!
//! A [`LiveView`] needs no window. It draws into targets that its [`Backend`] owns, and the caller displays them.

mod drawing;
mod governed_frames;
mod governor;
mod inputs;
mod refinement;
mod targets;
#[cfg(test)]
mod tests;
mod timer;
mod tradeoff;

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_core::{Error, Wake};
use escarp_data::source::RETRY_COOLDOWN;
use escarp_plan::{Backend, FrameRenderer, Planner, Quality, Stats, Viewpoint};
use escarp_scene::{Document, MachineSettings, ViewState};
use escarp_tiles::{ReceivedTiles, SiteContent};
use glam::{DVec3, UVec2};
pub use governed_frames::GovernedFrames;
use governor::Governor;
use inputs::ViewInputs;
pub(crate) use refinement::Refinement;
pub use targets::EyeTarget;
use targets::TargetCache;
pub use timer::FrameTimer;
pub(crate) use tradeoff::MAX_PIXEL_SIZE;
pub use tradeoff::screen_error_px;

use crate::export::ImageLayout;
use crate::navigation::keep_above_terrain;

/// Refinement starts when nothing has changed for this long. A shorter pause counts as part of a movement.
const REST_DELAY: Duration = Duration::from_millis(150);
/// The minimum time between redraws while tiles arrive and the camera is still.
const REFRESH_INTERVAL: Duration = Duration::from_millis(400);
/// The maximum number of tiles that one moving frame uploads.
const MAX_MOVING_UPLOADS: usize = 6;

/// Keeps a rendered image up to date with a scene. Call [`Self::frame`] once for each frame of the window.
pub struct LiveView<B: Backend> {
    /// The planner, which also answers picking and height queries, and the backend, which owns the targets.
    pub renderer: FrameRenderer<B>,
    /// Whether to draw the debug overlay.
    pub shows_overlay: bool,
    /// Either flat or one of the two stereo layouts.
    pub layout: ImageLayout,
    /// The measured durations of the last frames.
    pub timer: FrameTimer,
    /// Returns free memory to the operating system. See [`Self::with_memory_trim`].
    trim_memory: fn(),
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
    /// When the view began to keep its previous image on screen, while changed draped (`paint`) tiles load.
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

impl<B: Backend> LiveView<B> {
    /// `wake` is called from another thread when a tile has loaded. The caller should then call [`Self::frame`].
    pub fn new(backend: B, wake: Wake) -> Self {
        Self {
            renderer: FrameRenderer::new(backend, wake),
            trim_memory: || (),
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

    /// Sets a function that returns free memory to the operating system. It is called a few times after each
    /// movement, when the memory that the moving frames and their tiles used has been freed.
    pub fn with_memory_trim(self, trim: fn()) -> Self {
        Self { trim_memory: trim, ..self }
    }

    /// The planner, for picking and height queries against the last frame.
    pub fn planner(&self) -> &Planner {
        &self.renderer.planner
    }

    /// The content of the last frame. The planner's queries need it as an argument.
    pub fn content(&self) -> Option<&SiteContent> {
        self.inputs.as_ref().map(|inputs| &*inputs.content)
    }

    /// The statistics of the last frame.
    pub fn stats(&self) -> Stats {
        self.renderer.stats()
    }

    /// The render targets to display: one, or two in stereo. Empty until the first frame is drawn.
    pub fn eye_targets(&self) -> &[EyeTarget] {
        self.targets.shown()
    }

    /// The viewpoint of the last frame, at the screen's resolution.
    pub fn drawn_viewpoint(&self) -> Option<Viewpoint> {
        self.inputs.as_ref().map(|inputs| inputs.viewpoint)
    }

    /// The quality of the last moving frame. `None` until that frame has been drawn.
    pub fn moving_quality(&self) -> Option<Quality> {
        self.inputs.as_ref().filter(|_| self.moving_frame.is_some()).map(|inputs| inputs.moving_quality)
    }

    /// Whether the last frame was of this document and view. Also true if the view has no pose, and so nothing to draw.
    pub fn shows(&self, document: &Arc<Document>, view: &ViewState) -> bool {
        view.pose.is_none() || self.inputs.as_ref().is_some_and(|inputs| inputs.has_scene(document, view))
    }

    /// Whether the pyramids are built, the view is at rest, and every tile for the full-resolution image is loaded.
    pub fn is_loaded(&self) -> bool {
        let has_tiles = self.refinement > Refinement::Moving && self.stats().missing_tiles == 0;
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
            _ if self.renderer.backend.is_compiling() && !self.progress.has_begun => Some(REFRESH_INTERVAL),
            Refinement::Sharp if self.stats().missing_tiles == 0 => Some(Duration::ZERO),
            _ if self.progress.has_begun || self.is_loaded() => Some(Duration::ZERO),
            Refinement::Moving if self.moving_frame.is_some() && self.stats().missing_tiles == 0 => {
                Some(REST_DELAY.saturating_sub(self.changed_at.elapsed()))
            }
            _ => Some(REFRESH_INTERVAL),
        }
    }

    /// Does one frame's work, and returns the errors of any tiles that failed to load. `document` is the effective
    /// document, with the view's overrides applied. A different `content` pointer counts as a change.
    pub fn frame(
        &mut self,
        content: &Arc<SiteContent>,
        document: &Arc<Document>,
        view: &ViewState,
        machine: MachineSettings,
        size: UVec2,
    ) -> Vec<Error> {
        let Some(pose) = view.pose else { return Vec::new() };
        let start = Instant::now();
        let max_uploads = if self.shows(document, view) { usize::MAX } else { MAX_MOVING_UPLOADS };
        let mut received = self.renderer.receive_up_to(max_uploads, Duration::ZERO);
        let has_new_tiles = self.handle_received(&received, content);
        // The loaded terrain can be higher than the data that the camera was positioned from.
        let terrain_height = |position| self.planner().height(content, position);
        let viewpoint = keep_above_terrain(Viewpoint::from_pose(pose, view, size), &terrain_height);
        let inputs = ViewInputs {
            content: content.clone(),
            document: document.clone(),
            view: view.clone(),
            machine,
            viewpoint,
            shows_overlay: self.shows_overlay,
            layout: self.layout,
            is_prepared: content.is_prepared(),
            velocity: DVec3::ZERO,
            moving_quality: Quality::highest(machine.error_px),
        };
        let has_changed = self.update_inputs(inputs, has_new_tiles);
        // Selection takes CPU time from the loader threads, so it waits until half of the missing tiles have arrived.
        self.arrived_tiles += received.total();
        // A load that the user cancelled is not a failure to report.
        received.failures.retain(|error| !matches!(error, Error::Cancelled));
        let lacks_most_tiles = 2 * self.arrived_tiles < self.stats().missing_tiles;
        let awaits_tiles =
            self.moving_frame.is_some() && lacks_most_tiles && self.selected_at.elapsed() < REFRESH_INTERVAL;
        let has_terrain = self.stats().blocks > 0;
        let Some(inputs) = self.inputs.take_if(|_| !awaits_tiles || !has_terrain) else { return received.failures };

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
            let workload = self.workload(&inputs, Some(inputs.moving_quality));
            self.governor.observe(&workload, self.timer.finish_frame(start, workload.is_software));
        }
        self.inputs = Some(inputs);
        received.failures
    }

    /// Tracks server failures, and allows failed tiles to be retried after a delay or for a new site. Returns true if
    /// tiles have arrived or can be retried, which makes the selection out of date.
    fn handle_received(&mut self, received: &ReceivedTiles, content: &Arc<SiteContent>) -> bool {
        let mut has_new_tiles = received.total() > 0;
        if received.failures.iter().any(|error| matches!(error, Error::Offline { .. })) {
            self.offline_at = Some(Instant::now());
        }
        let is_new_site = self
            .inputs
            .as_ref()
            .is_none_or(|inputs| !Arc::ptr_eq(inputs.content.without_fleets(), content.without_fleets()));
        if is_new_site || self.offline_at.is_some_and(|failed_at| failed_at.elapsed() > RETRY_COOLDOWN) {
            has_new_tiles |= self.renderer.planner.retry_failed_tiles();
            if is_new_site || (!has_new_tiles && self.is_loaded()) {
                self.offline_at = None;
            }
        }
        has_new_tiles
    }
}

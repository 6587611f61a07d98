//! Joins a planner to a backend, and passes the planner's tiles and plans to that backend.

use std::time::Duration;

use escarp_core::Wake;
use escarp_scene::{Document, Preset};
use escarp_tiles::ReceivedTiles;

use crate::{
    Backend, BeginOutcome, FrameOptions, FrameRequest, FrameStep, PassTimes, Planner, Stats, SubmitMode, TargetId,
};

/// Draws frames of a site. For each frame, call [`Self::receive`] and [`Self::select`], and then either
/// [`Self::draw`], or [`Self::begin`] and [`Self::proceed`].
///
/// A reference to a renderer with a known backend coerces to `&mut FrameRenderer`, whose backend is a trait object.
#[non_exhaustive]
pub struct FrameRenderer<B: ?Sized = dyn Backend> {
    pub planner: Planner,
    /// While this is `Some`, each pass is submitted separately and its duration is appended here.
    pub pass_times: Option<PassTimes>,
    /// Whether a [`crate::TiledRender`] has had to draw part of an image with less detail, for lack of memory.
    pub has_lowered_detail: bool,
    pub backend: B,
}

impl<B: Backend> FrameRenderer<B> {
    /// `wake` is called from another thread whenever [`Self::receive`] has something new.
    pub fn new(backend: B, wake: Wake) -> Self {
        Self { planner: Planner::new(backend.limits(), wake), pass_times: None, has_lowered_detail: false, backend }
    }
}

impl<B: Backend + ?Sized> FrameRenderer<B> {
    pub fn stats(&self) -> Stats {
        self.planner.stats
    }

    /// Whether the light of this document's frames settles over [`crate::Quality::CONVERGENCE_FRAMES`] updates of the
    /// surfels. Otherwise any one frame has its final light.
    pub fn needs_convergence(&self, document: &Document) -> bool {
        document.look.preset == Preset::Natural && !self.backend.limits().has_light_maps
    }

    /// Makes the loaded tiles resident, waiting up to `timeout` for the first. A new tile can evict others, so if
    /// any arrived, call [`Self::select`] before the next frame.
    pub fn receive(&mut self, timeout: Duration) -> ReceivedTiles {
        self.receive_up_to(usize::MAX, timeout)
    }

    /// Like [`Self::receive`], but takes at most `max_tiles` tiles and leaves the rest for the next call.
    pub fn receive_up_to(&mut self, max_tiles: usize, timeout: Duration) -> ReceivedTiles {
        let (received, updates) = self.planner.receive(max_tiles, timeout);
        if !updates.is_empty() {
            self.backend.update_tiles(updates);
        }
        received
    }

    /// Selects what to draw from the resident tiles, and requests the tiles that are missing.
    pub fn select(&mut self, request: &FrameRequest) {
        self.planner.select(request);
    }

    /// Starts a frame of the last selection, abandoning any frame that is not complete. Returns false if a pipeline
    /// that the frame needs is still being compiled. The backend calls its `Wake` callback when that pipeline is ready.
    pub fn begin(&mut self, request: &FrameRequest, target: TargetId, step: FrameStep, mode: SubmitMode) -> bool {
        let options = FrameOptions::new(step, mode, self.pass_times.is_some());
        let outcome = self.backend.begin(self.planner.plan(request), target, options);
        if outcome == BeginOutcome::Compiling {
            return false;
        }
        self.planner.stats.lacks_objects = outcome == BeginOutcome::BegunWithoutObjects;
        self.planner.mark_drawn();
        true
    }

    /// Submits the frame that was begun, or as much of it as the device completes within `budget`. Returns true once
    /// the whole frame is submitted.
    pub fn proceed(&mut self, budget: Option<Duration>) -> bool {
        self.backend.proceed(budget, self.pass_times.as_mut())
    }

    /// Submits a whole frame of the last selection, first waiting for any pipeline that it needs.
    pub fn draw(&mut self, request: &FrameRequest, target: TargetId, step: FrameStep) {
        if !self.begin(request, target, step, SubmitMode::AtOnce) {
            self.backend.wait_until_compiled();
            self.begin(request, target, step, SubmitMode::AtOnce);
        }
        self.proceed(None);
    }
}

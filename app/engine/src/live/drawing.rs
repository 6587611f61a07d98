//! Draws a live view's moving frames, and the steps that refine the image at rest.

use std::time::{Duration, Instant};

use escarp_plan::{Backend, FrameRequest, FrameStep, Quality, SubmitMode, Viewpoint};

use super::{LiveView, MovingFrame, REFRESH_INTERVAL, REST_DELAY, Refinement, ViewInputs};
use crate::navigation::clearance_m;

/// How long the device works on refinement before control returns to the window.
const REFINEMENT_BUDGET: Duration = Duration::from_millis(70);
/// The previous image stays on screen for up to this long while the tiles of changed imagery or of a changed item
/// load, so that they do not blink.
const MAX_HOLD: Duration = Duration::from_millis(700);

impl<B: Backend> LiveView<B> {
    /// The viewpoints to draw at this quality: a single viewpoint, or the left and right of a stereo pair.
    fn viewpoints(&self, inputs: &ViewInputs, quality: Quality) -> Vec<Viewpoint> {
        let viewpoint = inputs.viewpoint.downscaled(quality.pixel_size);
        if !inputs.layout.is_stereo() || inputs.view.lens.orthographic {
            return vec![viewpoint];
        }
        let terrain_height = |position| self.planner().height(&inputs.content, position);
        viewpoint.stereo_pair(clearance_m(&viewpoint, inputs.content.extent(), &terrain_height), 1.0).into()
    }

    /// Builds the frame request for one eye, and runs the renderer's selection unless it is already up to date.
    fn select<'a>(&mut self, inputs: &'a ViewInputs, eye: &Viewpoint, quality: Quality) -> FrameRequest<'a> {
        let mut request = FrameRequest::new(&inputs.content, &inputs.document, &inputs.view, eye.uncropped(), quality);
        request.velocity = Some(inputs.velocity);
        request.shows_overlay = inputs.shows_overlay;
        if self.selected.replace((*eye, quality)) != Some((*eye, quality)) {
            self.renderer.select(&request);
            self.selected_at = Instant::now();
            self.arrived_tiles = 0;
        }
        request
    }

    /// Draws a moving frame if one is due. Otherwise starts refinement, if the view is at rest and has all its tiles.
    pub(super) fn draw_moving(&mut self, inputs: &ViewInputs) {
        let quality = inputs.moving_quality;
        let viewpoints = self.viewpoints(inputs, quality);
        let had_terrain = self.stats().blocks > 0;
        if self.selected.is_none() {
            self.select(inputs, &viewpoints[0], quality);
        }
        let lacks_tiles = self.stats().missing_tiles > 0;
        if self.held_since.is_some_and(|held_at| held_at.elapsed() < MAX_HOLD && lacks_tiles) {
            return;
        }
        self.held_since = None;
        let needs_redraw = |frame: MovingFrame| {
            frame.is_stale && (!had_terrain || !lacks_tiles || frame.drawn_at.elapsed() > REFRESH_INTERVAL)
        };
        if self.moving_frame.is_none_or(needs_redraw) {
            for (index, viewpoint) in viewpoints.iter().enumerate() {
                let request = self.select(inputs, viewpoint, quality);
                let eye =
                    &mut self.targets.get_or_create(&mut self.renderer.backend, &viewpoints, quality.pixel_size)[index];
                if !self.renderer.begin(&request, eye.target, FrameStep::Sample(0), SubmitMode::AtOnce) {
                    self.moving_frame = None;
                    return;
                }
                self.renderer.proceed(None);
                eye.label_rects.clear();
                eye.label_rects.extend(self.renderer.planner.label_rects());
            }
            self.targets.show(quality.pixel_size);
            self.moving_frame = Some(MovingFrame { drawn_at: Instant::now(), is_stale: false });
        } else if !lacks_tiles && self.changed_at.elapsed() >= REST_DELAY {
            self.refinement = Refinement::Sharp;
        }
    }

    /// Advances refinement: for about [`REFINEMENT_BUDGET`] on a software driver, or by one frame on a hardware GPU.
    pub(super) fn refine(&mut self, inputs: &ViewInputs) {
        let start = Instant::now();
        while !self.is_finished() && (inputs.is_prepared || self.refinement == Refinement::Sharp) {
            let quality = self.refinement.quality(inputs.machine.error_px, inputs.moving_quality);
            let step = self.refinement.frame_step();
            let viewpoints = self.viewpoints(inputs, quality);
            // The surfels are updated from the last eye's view only, and both eyes use them.
            let index = if matches!(step, FrameStep::Sample(_)) { self.progress.eye } else { viewpoints.len() - 1 };
            if !self.progress.has_begun {
                let request = self.select(inputs, &viewpoints[index], quality);
                let target = self.targets.get_or_create(&mut self.renderer.backend, &viewpoints, 1)[index].target;
                if self.stats().missing_tiles > 0 || !self.renderer.begin(&request, target, step, SubmitMode::InSlices)
                {
                    return;
                }
            }
            self.progress.has_begun = !self.renderer.proceed(Some(REFINEMENT_BUDGET.saturating_sub(start.elapsed())));
            if !self.progress.has_begun {
                self.progress.eye = (index + 1) % viewpoints.len();
                if self.progress.eye == 0 {
                    self.refinement = self.refinement.next(self.renderer.needs_convergence(&inputs.document));
                    self.targets.show(1);
                    if step == FrameStep::Sample(0) {
                        (self.trim_memory)();
                    }
                }
            }
            if start.elapsed() > REFINEMENT_BUDGET || !self.renderer.backend.is_software() {
                return;
            }
        }
    }
}

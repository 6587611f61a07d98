//! The governor, for a view that shares its renderer with others and so cannot be a [`LiveView`](super::LiveView).

use std::time::Instant;

use escarp_plan::{FrameRenderer, FrameRequest, Quality};
use escarp_scene::MachineSettings;

use super::FrameTimer;
use super::governor::Governor;
use super::tradeoff::Workload;

/// Chooses the quality of one view's moving frames, from the times of its earlier frames.
#[derive(Default)]
pub struct GovernedFrames {
    governor: Governor,
    timer: FrameTimer,
}

impl GovernedFrames {
    /// Calls `draw` with the quality at which a frame should take `machine.frame_ms`, and learns from the time that it
    /// takes. `request` describes the view at full resolution. `draw` returns `None` if it has drawn nothing.
    pub fn draw<T>(
        &mut self,
        renderer: &mut FrameRenderer,
        request: &FrameRequest,
        machine: MachineSettings,
        draw: impl FnOnce(&mut FrameRenderer, Quality) -> Option<T>,
    ) -> Option<T> {
        let quality = self.quality(renderer, request, machine);
        self.draw_at(quality, renderer, request, machine, draw)
    }

    /// The quality at which a frame of the request's region should take `machine.frame_ms`.
    pub(crate) fn quality(
        &self,
        renderer: &FrameRenderer,
        request: &FrameRequest,
        machine: MachineSettings,
    ) -> Quality {
        self.governor.quality(&Workload::new(renderer, request, machine, None))
    }

    /// Like [`Self::draw`], at a quality that the caller has chosen.
    pub(crate) fn draw_at<T>(
        &mut self,
        quality: Quality,
        renderer: &mut FrameRenderer,
        request: &FrameRequest,
        machine: MachineSettings,
        draw: impl FnOnce(&mut FrameRenderer, Quality) -> Option<T>,
    ) -> Option<T> {
        let start = Instant::now();
        self.timer.start(renderer, true);
        let drawn = draw(renderer, quality);
        if self.timer.stop(renderer) && drawn.is_some() {
            let workload = Workload::new(renderer, request, machine, Some(quality));
            self.governor.observe_at(quality, &workload, self.timer.finish_frame(start, workload.is_software));
        }
        drawn
    }
}

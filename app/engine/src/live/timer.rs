//! Measures the duration of a live view's frames, pass by pass, for the governor.

use std::time::{Duration, Instant};

use escarp_plan::{FrameRenderer, PassTimes};

/// Timing the passes stalls a hardware GPU, so only one moving frame in this many is timed.
const HARDWARE_TIMING_PERIOD: u32 = 6;
/// A longer gap between two frames counts as idle time, and not as the window's work.
const MAX_GAP: Duration = Duration::from_millis(120);

/// The measured durations of frames, and the settings that choose what is measured.
#[derive(Default)]
pub struct FrameTimer {
    /// If set, every frame is timed, including the frames of refinement.
    pub measures_every_frame: bool,
    /// Whether the gaps between frames count as frame time. A window spends them on its interface and on presenting.
    pub counts_gaps: bool,
    /// The duration of each pass, since the last moving frame began.
    pub passes: PassTimes,
    /// The duration of the last timed moving frame, including the gap before it.
    pub frame_time: Duration,
    /// The number of moving frames so far.
    moving_frames: u32,
    /// When the last timed moving frame ended.
    last_ended_at: Option<Instant>,
    /// The most recent gaps. Their minimum is used, because the longer gaps include waiting for input.
    gaps: [Duration; 4],
}

impl FrameTimer {
    /// Begins a frame. If the frame is to be timed, moves `passes` into the renderer, which appends to it.
    pub(super) fn start(&mut self, renderer: &mut FrameRenderer, is_moving: bool) {
        self.moving_frames += u32::from(is_moving);
        let is_due = renderer.backend.is_software() || self.moving_frames.is_multiple_of(HARDWARE_TIMING_PERIOD);
        if is_moving {
            self.passes.values_mut().for_each(Vec::clear);
        }
        renderer.pass_times =
            (self.measures_every_frame || (is_moving && is_due)).then(|| std::mem::take(&mut self.passes));
    }

    /// Moves `passes` back from the renderer. Returns false if the frame was not timed.
    pub(super) fn stop(&mut self, renderer: &mut FrameRenderer) -> bool {
        renderer.pass_times.take().map(|passes| self.passes = passes).is_some()
    }

    /// Ends a timed moving frame that began at `start`. Returns the milliseconds of each pass, of the CPU work
    /// ("prepare") and of the gap between frames ("window").
    pub(super) fn finish_frame(
        &mut self,
        start: Instant,
        is_software: bool,
    ) -> impl Iterator<Item = (&'static str, f64)> {
        let gap = self.last_ended_at.replace(Instant::now()).map(|ended| start - ended);
        // On a hardware GPU the gap is mostly the wait for vertical sync, so it is not counted.
        if let Some(gap) = gap.filter(|&gap| gap < MAX_GAP && self.counts_gaps && is_software) {
            self.gaps[self.moving_frames as usize % self.gaps.len()] = gap;
        }
        let window_time = self.gaps.into_iter().min().unwrap_or_default();
        let render_time = start.elapsed();
        let device_time: Duration = self.passes.values().flatten().sum();
        self.passes.entry("prepare").or_default().push(render_time.saturating_sub(device_time));
        self.frame_time = window_time + render_time;
        let passes = self.passes.iter().filter(|(_, times)| !times.is_empty());
        let parts = passes.map(|(&name, times)| (name, times.iter().sum())).chain([("window", window_time)]);
        parts.map(|(name, time)| (name, time.as_secs_f64() * 1000.0))
    }
}

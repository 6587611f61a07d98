//! Timing the frames of a live view for the governor.

use std::time::{Duration, Instant};

use escarp_render::{PassTimes, Renderer};

/// Timing a pass makes a GPU wait, so it is done in one frame of this many.
const HARDWARE_PERIOD: u32 = 6;
/// A longer gap between frames is a pause, and not the window's own work.
const LONGEST_GAP: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct Pacing {
    /// If set, every frame is timed.
    pub times_all: bool,
    /// Whether the time between frames goes on showing them, as it does in a window.
    pub counts_gaps: bool,
    /// The passes of the frames since the last moving one began.
    pub passes: PassTimes,
    /// How long the last moving frame that was timed took, the gap before it included.
    pub frame_time: Duration,
    frames: u32,
    ended: Option<Instant>,
    /// The latest gaps. The least of them holds no waiting for input.
    gaps: [Duration; 4],
}

impl Pacing {
    /// Lends the renderer the list of times, if this frame is to be timed.
    pub fn start(&mut self, renderer: &mut Renderer, is_moving: bool) {
        self.frames += u32::from(is_moving);
        let is_due = renderer.gpu.is_software() || self.frames.is_multiple_of(HARDWARE_PERIOD);
        if is_moving {
            self.passes.values_mut().for_each(Vec::clear);
        }
        renderer.pass_times = (self.times_all || (is_moving && is_due)).then(|| std::mem::take(&mut self.passes));
    }

    /// Takes the list back. False if the frame was not timed.
    pub fn stop(&mut self, renderer: &mut Renderer) -> bool {
        renderer.pass_times.take().map(|passes| self.passes = passes).is_some()
    }

    /// Ends a timed moving frame that began at `start`, and gives its parts in milliseconds.
    pub fn parts(&mut self, start: Instant, is_software: bool) -> impl Iterator<Item = (&'static str, f64)> {
        let gap = self.ended.replace(Instant::now()).map(|ended| start - ended);
        // On a GPU the gap is mostly the wait for the display.
        if let Some(gap) = gap.filter(|&gap| gap < LONGEST_GAP && self.counts_gaps && is_software) {
            self.gaps[self.frames as usize % self.gaps.len()] = gap;
        }
        let (window, own) = (self.gaps.into_iter().min().unwrap_or_default(), start.elapsed());
        let on_device: Duration = self.passes.values().flatten().sum();
        self.passes.entry("prepare").or_default().push(own.saturating_sub(on_device));
        self.frame_time = window + own;
        let passes = self.passes.iter().filter(|(_, times)| !times.is_empty());
        let parts = passes.map(|(&name, times)| (name, times.iter().sum())).chain([("window", window)]);
        parts.map(|(name, time)| (name, time.as_secs_f64() * 1000.0))
    }
}

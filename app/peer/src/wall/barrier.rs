//! The swap barrier: a frame is shown once every screen has drawn it.
//!
//! A screen that is silent, or much later than the first, is dropped, and the others go on. It shows its frames when it
//! has them, and is waited for again once it has caught up or has drawn a frame in good time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use escarp_engine::wall::WallStage;
use iroh::EndpointId;

use super::messages::{FrameOrder, ScreenReport};

/// How long the first screen that has drawn a moving frame waits for the others.
pub(super) const MOVING_PATIENCE: Duration = Duration::from_secs(1);
/// The same for a frame at rest, which waits for its tiles. A screen that shows only sky needs none.
const RESTING_PATIENCE: Duration = Duration::from_secs(30);

/// The last report of each screen that is not silent.
pub(super) type ScreenReports = [(EndpointId, ScreenReport)];

#[derive(Default)]
pub(super) struct SwapBarrier {
    /// `None` for a screen that is waited for. Otherwise the last frame that it was too late for.
    missed: HashMap<EndpointId, Option<u64>>,
    /// The frame that is waited for, and when its first screen was ready.
    first_ready: Option<(u64, Instant)>,
}

impl SwapBarrier {
    pub fn waits_for(&self, screen: EndpointId) -> bool {
        self.missed.get(&screen) == Some(&None)
    }

    /// Drops the silent screens, and takes in those that keep up.
    pub fn update_members(&mut self, reports: &ScreenReports, frame: &FrameOrder) {
        self.missed.retain(|id, _| reports.iter().any(|(screen, _)| screen == id));
        let drawn = reports.iter().filter(|(_, report)| report.ready > 0);
        let fastest_ms = drawn.map(|(_, report)| report.moving_ms).min().unwrap_or(0);
        for (screen, report) in reports {
            let is_quick = u128::from(report.moving_ms.saturating_sub(fastest_ms)) < MOVING_PATIENCE.as_millis() / 2;
            let missed = self.missed.entry(*screen).or_insert(Some(0));
            missed.take_if(|missed| report.ready == frame.number || (is_quick && report.ready > *missed));
        }
    }

    /// Whether the frame is to be shown now.
    pub fn has_passed(&mut self, reports: &ScreenReports, frame: &FrameOrder, now: Instant) -> bool {
        if reports.iter().all(|(_, report)| report.ready != frame.number) {
            return false;
        }
        self.first_ready.take_if(|(number, _)| *number != frame.number);
        let (_, first_ready_at) = *self.first_ready.get_or_insert((frame.number, now));
        let is_late =
            |(screen, report): &&(EndpointId, ScreenReport)| self.waits_for(*screen) && report.ready != frame.number;
        let late: Vec<_> = reports.iter().filter(is_late).map(|&(screen, _)| screen).collect();
        let patience = if frame.stage == WallStage::Moving { MOVING_PATIENCE } else { RESTING_PATIENCE };
        if !late.is_empty() && now - first_ready_at < patience {
            return false;
        }
        self.missed.extend(late.into_iter().map(|screen| (screen, Some(frame.number))));
        true
    }
}

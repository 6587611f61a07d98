//! The coordinator's choice of frames: moving ones while anything changes, then a sharp one, and then the final one.
//! A change abandons a frame at rest on every screen.

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_core::Wake;
use escarp_data::source::RETRY_COOLDOWN;
use escarp_engine::wall::{WallLabel, WallLabelPlacer, WallScene, WallStage, coarsest_quality};
use escarp_plan::Quality;
use escarp_scene::{Document, MachineSettings};
use glam::UVec2;

use super::barrier::{ScreenReports, SwapBarrier};
use super::messages::{FrameOrder, ScreenReport, SentCamera, sendable_labels};

/// A shorter pause counts as part of a movement.
const REST_DELAY: Duration = Duration::from_millis(250);
/// The least time between two frames that differ only in their tiles.
const REFRESH_INTERVAL: Duration = Duration::from_millis(400);
/// How long after the last change the wall waits for tiles: before a sharp frame, and before the final one.
const MAX_TILE_WAITS: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(30)];
/// While the camera moves, labels keep their anchors for this long.
const LABEL_INTERVAL: Duration = Duration::from_millis(100);

/// What the wall should show.
#[derive(Clone, Copy)]
pub(super) struct WantedFrame {
    pub camera: SentCamera,
    pub edit_count: u64,
    /// Whether labels have been placed that the last frame lacks, and whether more tiles may change them.
    pub has_new_labels: bool,
    pub lacks_labels: bool,
}

pub(super) struct FrameSequence {
    pub frame: Option<FrameOrder>,
    pub shown: u64,
    pub barrier: SwapBarrier,
    changed_at: Instant,
    shown_at: Instant,
}

impl FrameSequence {
    /// A new coordinator goes on from the `last` frame of the old one, so that the picture does not change.
    pub fn new(last: Option<FrameOrder>, now: Instant) -> Self {
        Self { frame: last, shown: 0, barrier: SwapBarrier::default(), changed_at: now, shown_at: now }
    }

    /// Shows the current frame if it is time to, and begins the next if one is due. Returns whether it began one.
    pub fn update(&mut self, wanted: WantedFrame, reports: &ScreenReports, now: Instant) -> bool {
        let Some(stage) = self.next_stage(wanted, reports, now) else { return false };
        // Before any screen has drawn a frame, all of them count.
        let has_members = reports.iter().any(|&(screen, _)| self.barrier.waits_for(screen));
        let counted = reports.iter().filter(|&&(screen, _)| !has_members || self.barrier.waits_for(screen));
        let Some(quality) = counted.map(|(_, report)| Quality::from(report.quality)).reduce(coarsest_quality) else {
            return false;
        };
        let numbers = reports.iter().map(|(_, report)| report.begun).chain(self.frame.map(|frame| frame.number));
        let number = numbers.max().unwrap_or(0).saturating_add(1);
        let WantedFrame { camera, edit_count, .. } = wanted;
        self.frame = Some(FrameOrder { number, stage, camera, quality: quality.into(), edit_count });
        true
    }

    fn next_stage(&mut self, wanted: WantedFrame, reports: &ScreenReports, now: Instant) -> Option<WallStage> {
        let Some(frame) = self.frame else { return Some(WallStage::Moving) };
        self.barrier.update_members(reports, &frame);
        let current = || reports.iter().filter(|(_, report)| report.begun == frame.number);
        let any = |flag: fn(&ScreenReport) -> bool| current().any(|(_, report)| flag(report));
        let has_changed =
            (wanted.camera, wanted.edit_count) != (frame.camera, frame.edit_count) || any(|report| report.has_changed);
        if has_changed {
            self.changed_at = now;
        }
        if self.shown != frame.number {
            if !self.barrier.has_passed(reports, &frame, now) {
                return (has_changed && frame.stage != WallStage::Moving).then_some(WallStage::Moving);
            }
            (self.shown, self.shown_at) = (frame.number, now);
        }
        let lacks_tiles = wanted.lacks_labels
            || current().any(|&(screen, report)| report.lacks_tiles && self.barrier.waits_for(screen));
        let is_refresh_due =
            (wanted.has_new_labels || any(|report| report.has_new_tiles)) && now - self.shown_at > REFRESH_INTERVAL;
        let at_rest = now - self.changed_at;
        match frame.stage {
            _ if has_changed => Some(WallStage::Moving),
            WallStage::Moving if at_rest < REST_DELAY => None,
            WallStage::Moving if !lacks_tiles || at_rest > MAX_TILE_WAITS[0] => Some(WallStage::Sharp),
            WallStage::Sharp if !lacks_tiles || at_rest > MAX_TILE_WAITS[1] => Some(WallStage::Final),
            stage => is_refresh_due.then_some(stage),
        }
    }
}

/// The coordinator's labels, and when it places them again.
pub(super) struct WallLabels {
    placer: WallLabelPlacer,
    pub placed: Arc<[WallLabel]>,
    /// Whether every tile was there when they were placed.
    pub is_complete: bool,
    /// When that was, and from which document.
    placed_for: Option<(Instant, Arc<Document>)>,
    has_new_tiles: bool,
    retried_at: Instant,
}

impl WallLabels {
    /// `placed` are the labels of the frame that the wall shows.
    pub fn new(placed: Arc<[WallLabel]>, machine: &MachineSettings, wake: Wake) -> Self {
        let placer = WallLabelPlacer::new(machine, wake);
        Self { placer, placed, is_complete: true, placed_for: None, has_new_tiles: false, retried_at: Instant::now() }
    }

    /// Places the labels for a frame, if it `is_new` or tiles have arrived.
    pub fn update(&mut self, frame: &FrameOrder, is_new: bool, scene: &WallScene, wall_size: UVec2) {
        self.has_new_tiles |= self.placer.receive();
        if self.retried_at.elapsed() > RETRY_COOLDOWN {
            self.retried_at = Instant::now();
            self.has_new_tiles |= self.placer.retry_failed_tiles();
        }
        let is_moving = frame.stage == WallStage::Moving;
        let is_recent =
            |(at, document): &(Instant, _)| at.elapsed() < LABEL_INTERVAL && Arc::ptr_eq(document, &scene.document);
        let may_wait = (is_moving || !is_new) && self.placed_for.as_ref().is_some_and(is_recent);
        if may_wait || !(is_new || self.has_new_tiles) {
            return;
        }
        let (labels, is_complete) = self.placer.place(scene, &frame.camera.to_camera(), wall_size, is_moving);
        (self.placed, self.is_complete, self.has_new_tiles) = (sendable_labels(&labels), is_complete, false);
        self.placed_for = Some((Instant::now(), scene.document.clone()));
    }
}

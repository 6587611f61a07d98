//! Tests of the barrier and the election on a pretended clock, and of the messages between real peers.

use std::time::{Duration, Instant};

use escarp_engine::wall::{WallCamera, WallLabel, WallStage};
use escarp_plan::Quality;
use escarp_scene::{CameraPose, Lens};
use glam::{DVec3, UVec2};
use iroh::{EndpointId, SecretKey};

use super::barrier::MOVING_PATIENCE;
use super::coordinator::{FrameSequence, WantedFrame};
use super::election::{Election, HeardTerm};
use super::messages::*;
use super::streams::{MAX_BATCH, MAX_BATCH_BYTES};
use super::{MAX_SILENCE, WallMailbox};
use crate::Access;
use crate::keys::SceneKeys;
use crate::network::tests::RawPeer;
use crate::network::{LinkError, StreamKind};
use crate::peer::tests::{TestPeer, wait_until};

const TICK: Duration = Duration::from_millis(10);

fn ids<const COUNT: usize>() -> [EndpointId; COUNT] {
    let mut ids = std::array::from_fn(|index| SecretKey::from_bytes(&[index as u8; 32]).public());
    ids.sort();
    ids
}

fn camera(x: f64) -> SentCamera {
    let pose = CameraPose { eye: DVec3::X * x, ..CameraPose::default() };
    SentCamera::new(WallCamera { pose, lens: Lens::default(), exaggeration: 1.0 }).unwrap()
}

fn quality(pixel_size: u32) -> SentQuality {
    Quality { pixel_size, samples: 1, ..Quality::highest(1.0) }.into()
}

fn idle_report() -> ScreenReport {
    ScreenReport {
        begun: 0,
        ready: 0,
        moving_ms: 0,
        quality: quality(1),
        has_changed: false,
        has_new_tiles: false,
        lacks_tiles: false,
    }
}

/// Three screens that each take a set time for a frame, and their coordinator.
struct SimulatedWall {
    frames: FrameSequence,
    now: Instant,
    eye_x: f64,
    reports: [(EndpointId, ScreenReport); 3],
    draw_times: [Duration; 3],
    done_at: [Instant; 3],
    /// How many of the screens are heard.
    heard_count: usize,
    /// Each frame that was shown, and how many screens had it ready then.
    shown: Vec<(FrameOrder, usize)>,
}

impl SimulatedWall {
    fn new() -> Self {
        let now = Instant::now();
        let mut wall = Self {
            frames: FrameSequence::new(None, now),
            now,
            eye_x: 0.0,
            reports: ids().map(|id| (id, idle_report())),
            draw_times: [1, 3, 9].map(|ticks| TICK * ticks),
            done_at: [now; 3],
            heard_count: 3,
            shown: Vec::new(),
        };
        wall.run(2, 0.0);
        wall
    }

    /// Returns the frames that are shown in that time.
    fn run(&mut self, secs: u32, speed: f64) -> Vec<(FrameOrder, usize)> {
        for _ in 0..secs * 100 {
            self.now += TICK;
            self.eye_x += speed;
            let wanted =
                WantedFrame { camera: camera(self.eye_x), edit_count: 0, has_new_labels: false, lacks_labels: false };
            let (before, shown_before) = (self.frames.frame, self.frames.shown);
            self.frames.update(wanted, &self.reports[..self.heard_count], self.now);
            if let Some(frame) = before.filter(|_| self.frames.shown != shown_before) {
                self.shown
                    .push((frame, self.reports.iter().filter(|(_, report)| report.ready == frame.number).count()));
            }
            for (index, (_, report)) in self.reports.iter_mut().enumerate().take(self.heard_count) {
                if self.now < self.done_at[index] {
                    continue;
                }
                (report.ready, report.moving_ms) = (report.begun, self.draw_times[index].as_millis() as u32);
                if let Some(frame) = self.frames.frame.filter(|frame| frame.number != report.begun) {
                    (report.begun, self.done_at[index]) = (frame.number, self.now + self.draw_times[index]);
                }
            }
        }
        std::mem::take(&mut self.shown)
    }
}

#[test]
fn no_frame_is_shown_before_every_screen_has_it_and_all_have_the_coarsest_quality() {
    let mut wall = SimulatedWall::new();
    wall.reports[1].1.quality = quality(3);
    let moving = wall.run(3, 1.0);
    assert!(moving.len() > 20 && moving.iter().all(|&(frame, ready)| frame.stage == WallStage::Moving && ready == 3));
    assert!(moving.iter().all(|(frame, _)| Quality::from(frame.quality).pixel_size == 3));
    let stages: Vec<_> =
        wall.run(5, 0.0).iter().map(|(frame, _)| frame.stage).filter(|&stage| stage != WallStage::Moving).collect();
    assert_eq!(stages, [WallStage::Sharp, WallStage::Final]);
    assert!(wall.run(5, 0.0).is_empty());
}

#[test]
fn a_slow_or_silent_screen_is_dropped_and_is_waited_for_again_when_it_keeps_up() {
    let fault: [fn(&mut SimulatedWall); 2] =
        [|wall| wall.draw_times[2] = 3 * MOVING_PATIENCE, |wall| wall.heard_count = 2];
    for begin_fault in fault {
        let mut wall = SimulatedWall::new();
        begin_fault(&mut wall);
        let without_it = wall.run(10, 1.0);
        assert!(without_it.len() > 150 && without_it.iter().all(|&(_, ready)| ready == 2), "{}", without_it.len());
        (wall.draw_times[2], wall.heard_count) = (TICK * 9, 3);
        wall.run(4, 1.0);
        assert!(wall.run(2, 1.0).iter().all(|&(_, ready)| ready == 3));
    }
}

#[test]
fn a_screen_that_lacks_tiles_delays_the_final_frame_and_not_for_ever() {
    let mut wall = SimulatedWall::new();
    wall.reports[0].1.lacks_tiles = true;
    wall.run(1, 1.0);
    assert!(wall.run(20, 0.0).iter().all(|(frame, _)| frame.stage != WallStage::Final));
    assert_eq!(wall.run(20, 0.0).last().map(|(frame, _)| frame.stage), Some(WallStage::Final));
}

#[test]
fn one_screen_takes_over_from_a_silent_coordinator_which_yields_when_it_returns() {
    let screens = ids::<3>();
    let mut now = Instant::now();
    let mut elections = screens.map(|id| Election::new(id, now));
    let mut orders: Vec<(EndpointId, u64, Instant)> = Vec::new();
    let mut run = |running: &[usize], time: Duration| {
        let mut choices = Vec::new();
        for _ in 0..time.as_millis() / TICK.as_millis() {
            now += TICK;
            choices.clear();
            for &index in running {
                let others = orders.iter().filter(|order| order.0 != screens[index]);
                let heard: Vec<_> =
                    others.map(|&(screen, term, heard_at)| HeardTerm { screen, term, heard_at }).collect();
                choices.push(elections[index].coordinator(&heard, &screens, now));
                orders.extend(elections[index].own_term.map(|term| (screens[index], term, now)));
            }
        }
        choices
    };
    assert_eq!(run(&[0, 1, 2], 2 * MAX_SILENCE), [Some(screens[0]); 3]);
    assert_eq!(run(&[1, 2], 2 * MAX_SILENCE), [Some(screens[1]); 2]);
    assert_eq!(run(&[0, 1, 2], TICK), [Some(screens[1]); 3]);
}

fn sample_messages() -> [WallMessage; 3] {
    let frame =
        FrameOrder { number: 7, stage: WallStage::Moving, camera: camera(5.0), quality: quality(2), edit_count: 3 };
    let shape = WallShape { grid: UVec2::splat(2), wall_size: UVec2::splat(200), scale_bits: 0 };
    let label = WallLabel { anchor: DVec3::ONE, text: "Zürich".into(), size_px: 15.0, is_raised: true };
    [
        WallMessage::Labels(vec![label; 3]),
        WallMessage::Order(WallOrder { term: 1, shown: 6, frame, shape }),
        WallMessage::Report(ids::<1>()[0], idle_report()),
    ]
}

#[test]
fn a_mutated_message_is_refused_or_is_safe_to_draw() {
    let (keys, key) = (SceneKeys::generate(), SecretKey::from_bytes(&[1; 32]));
    let mut random = fastrand::Rng::with_seed(16);
    let mut refused_count = 0;
    for message in sample_messages().iter().cycle().take(1500) {
        let mut bytes = postcard::to_allocvec(message).unwrap();
        for _ in 0..random.usize(1..4) {
            let index = random.usize(..bytes.len());
            bytes[index] = [0, 0x7f, 0xff, random.u8(..)][random.usize(..4)];
        }
        match SignedWallMessage::from_bytes(bytes, 1, &keys, &key).check(&keys) {
            Ok(WallMessage::Order(WallOrder { frame, .. })) => {
                let viewpoint = frame.camera.to_camera().viewpoint(&Default::default(), UVec2::splat(200));
                let viewpoint = viewpoint.downscaled(Quality::from(frame.quality).pixel_size);
                assert!(
                    viewpoint.clip_from_relative(Default::default()).is_finite() && viewpoint.camera.eye.is_finite()
                );
            }
            Ok(WallMessage::Labels(labels)) => {
                assert!(labels.iter().all(|label| label.anchor.is_finite() && label.size_px > 0.0))
            }
            Ok(WallMessage::Report(_, report)) => assert!(Quality::from(report.quality).pixel_size <= 4),
            Err(_) => refused_count += 1,
        }
    }
    assert!(refused_count > 300);
}

fn join_as_screen(wall: &str, inviter: &TestPeer) -> TestPeer {
    let screen = TestPeer::join("Screen", inviter, Access::View);
    screen.peer.node.change_own_record(|record| record.wall = Some(wall.into()));
    screen
}

#[test]
fn orders_reach_the_screens_of_one_wall_through_other_peers_and_go_nowhere_else() {
    let mut anna = TestPeer::share("Anna");
    let mut ben = TestPeer::join("Ben", &anna, Access::View);
    let mut cleo = TestPeer::join("Cleo", &anna, Access::View);
    let (mut first, mut other_wall) = (join_as_screen("Hall", &anna), join_as_screen("Office", &anna));
    let [labels, order, _] = sample_messages();
    WallMailbox::send(&first.peer.node, labels.clone());
    WallMailbox::send(&first.peer.node, order.clone());
    // A screen that joins later is given them too.
    let mut second = join_as_screen("Hall", &ben);
    let heard =
        |peer: &TestPeer| peer.peer.node.wall.messages().iter().map(|heard| heard.message.clone()).collect::<Vec<_>>();
    let peers = &mut [&mut second, &mut first, &mut anna, &mut ben, &mut cleo, &mut other_wall];
    wait_until(peers, |peers| heard(peers[0]).len() == 2 && peers.iter().all(|peer| peer.peer.people().len() == 6));
    assert_eq!(heard(peers[0]), [labels, order]);
    let report = WallMessage::Report(peers[1].peer.node.id(), idle_report());
    WallMailbox::send(&peers[0].peer.node, report.clone());
    wait_until(peers, |peers| heard(peers[1]).contains(&report));
    assert!(heard(&cleo).is_empty() && heard(&other_wall).is_empty());
}

#[test]
fn a_bad_message_about_a_wall_ends_that_connection_and_nothing_else() {
    let mut anna = TestPeer::share("Anna");
    let mut screen = join_as_screen("Hall", &anna);
    let keys = anna.peer.node.keys.clone();
    let key = SecretKey::generate();
    let [_, order, _] = sample_messages();
    let honest = SignedWallMessage::new(&order, 1, &keys, &key);
    let mut forged = honest.clone();
    forged.screen = screen.peer.node.id();
    let framed = |batch: &[SignedWallMessage]| {
        let bytes = postcard::to_allocvec(batch).unwrap();
        [&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat()
    };
    let no_quality = WallMessage::Report(key.public(), ScreenReport { quality: quality(0), ..idle_report() });
    let cases = [
        (LinkError::NotAllowed, framed(&[forged])),
        (LinkError::Damaged, framed(&[SignedWallMessage::new(&no_quality, 1, &keys, &key)])),
        (LinkError::TooLarge, framed(&vec![honest; MAX_BATCH + 1])),
        (LinkError::TooLarge, (MAX_BATCH_BYTES as u32 + 1).to_le_bytes().into()),
    ];
    for (error, bytes) in cases {
        let raw = RawPeer::connect(anna.invitation(Access::View));
        let mut stream = raw.runtime.block_on(raw.connection.open_uni()).unwrap();
        raw.runtime.block_on(stream.write_all(&[&[StreamKind::Wall as u8][..], &bytes].concat())).unwrap();
        raw.assert_closed_with(error);
    }
    anna.add_point("Still linked");
    wait_until(&mut [&mut screen, &mut anna], |peers| peers[0].item_names() == ["Still linked"]);
    assert!(screen.peer.node.wall.messages().is_empty());
}

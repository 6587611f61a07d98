//! The real windows of a display wall on a virtual X display, and a person for them to follow.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use escarp_core::Progress;
use escarp_data::pyramid::Cache;
use escarp_engine::Session;
use escarp_peer::{DrawnFrame, Invitation, Peer, PeerOptions};
use escarp_plan::Viewpoint;
use glam::UVec2;
use serde_json::Value;

use crate::peer_process::PeerProcess;
use crate::test_dir::{TestDir, TestImage};
use crate::wall::{POSITIONS, SCREEN_SIZE, part_of, render_whole, screen_flags, write_scene};
use crate::window::ChildGuard;

const BEZEL_PX: UVec2 = UVec2::new(13, 6);
/// This limit only keeps a broken test from hanging.
const TIMEOUT: Duration = Duration::from_secs(400);

struct Leader {
    peer: Peer,
    session: Session,
}

impl Leader {
    fn join(dir: &TestDir, invitation: &str) -> Self {
        let invitation = Invitation::from_path(invitation.as_ref()).unwrap().unwrap();
        let peer = Peer::join(&[invitation], PeerOptions::default(), &Progress::default()).unwrap();
        Self { session: Session::new(peer.project(), Cache::at(dir.path("leader"))), peer }
    }

    fn wait_until(&mut self, is_done: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_done() {
            assert!(start.elapsed() < TIMEOUT, "the wall did not get there");
            self.peer.poll(&mut self.session);
            let view = self.session.view();
            let viewpoint = Viewpoint::from_pose(view.pose.unwrap(), view, UVec2::new(80, 60));
            self.peer.set_drawn_frame(&self.session, Some(DrawnFrame::new(viewpoint, 30.0)));
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// The number of the final frame that these screens all show, with no notice over it.
fn final_frame(dir: &TestDir, positions: &[UVec2]) -> Option<u64> {
    let last_frame = |position: &UVec2| {
        let lines = std::fs::read_to_string(dir.path(&format!("{position}.json"))).ok()?;
        let last: Value = serde_json::from_str(lines.lines().last()?).ok()?;
        last["frame"].as_u64().filter(|_| last["stage"] == "final" && last["notice"].is_null())
    };
    let frames: Vec<_> = positions.iter().map(last_frame).collect();
    frames[0].filter(|_| frames.iter().all(|frame| *frame == frames[0]))
}

#[test]
fn the_windows_of_a_wall_follow_a_person_join_into_the_single_picture_and_outlive_a_screen() {
    let dir = TestDir::new();
    let scene = write_scene(&dir);
    let sharer = PeerProcess::share(&dir, &scene);
    let mut leader = Leader::join(&dir, sharer.invitation());
    let mut view = leader.session.view().clone();
    view.exaggeration = 1.25;
    leader.session.set_view(view).unwrap();
    let whole = render_whole(&dir, &format!("{} --set view.exaggeration=1.25", sharer.view_invitation()), BEZEL_PX);

    let size = 2 * SCREEN_SIZE + BEZEL_PX;
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-noreset", "-screen", "0", &format!("{}x{}x24", size.x, size.y)]);
    let mut server = ChildGuard(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let open_screen = |position: UVec2| {
        let UVec2 { x, y } = position * (SCREEN_SIZE + BEZEL_PX);
        let flags = screen_flags(position, BEZEL_PX);
        let mut command =
            dir.escarp_command(&format!("wall {} {flags} --position {x},{y} --json", sharer.view_invitation()));
        let frames = std::fs::File::create(dir.path(&format!("{position}.json"))).unwrap();
        ChildGuard(command.env("DISPLAY", &display).stdout(frames).spawn().unwrap())
    };
    let mut screens = Vec::from(POSITIONS.map(open_screen));
    let shows_whole = || {
        dir.run_tool(&format!(
            "ffmpeg -y -f x11grab -draw_mouse 0 -i {display} -frames:v 1 -pix_fmt rgb24 desktop.png"
        ));
        let desktop = TestImage::open(&dir.path("desktop.png"));
        let is_part = |&position: &UVec2| {
            let [shown, expected] = [&desktop, &whole].map(|image| part_of(image, position, BEZEL_PX));
            shown.mean_difference(&expected) < 1.5 && shown.fraction_different(&expected, 40) < 0.003
        };
        POSITIONS.iter().all(is_part)
    };
    leader.wait_until(|| final_frame(&dir, &POSITIONS).is_some() && shows_whole());

    let before = final_frame(&dir, &POSITIONS[..3]);
    screens.pop();
    leader.session.edit(|draft| draft.look.preset = escarp_scene::Preset::Unlit).unwrap();
    leader.wait_until(|| final_frame(&dir, &POSITIONS[..3]) > before && !shows_whole());
}

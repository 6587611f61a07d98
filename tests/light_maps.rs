//! The CPU renderer keeps its light from frame to frame. What it draws must not depend on what it drew before.

use std::time::Duration;

use escarp_core::{Progress, no_wake};
use escarp_cpu::CpuRenderer;
use escarp_data::pyramid::Cache;
use escarp_engine::{Fleet, FleetShape, MovingObject, Session};
use escarp_plan::{Backend, FrameRenderer, FrameRequest, FrameStep, Quality, TargetKind, Viewpoint};
use escarp_scene::{CameraPose, Color};
use glam::{DVec2, DVec3, UVec2};

use crate::test_dir::{CENTER, TestDir, TestImage};
use crate::village::village_scene;

const SIZE: UVec2 = UVec2::new(240, 160);

fn open_village(dir: &TestDir) -> Session {
    let files = ["dem.tif", "photo.tif", "town.csv"].map(|name| dir.path(name));
    let mut session = Session::open(&files, Cache::at(dir.path("cache")), SIZE).unwrap();
    session.site().unwrap().build_pyramids(&Progress::default()).unwrap();
    move_camera(&mut session, DVec3::new(-200.0, -680.0, 560.0));
    session
}

fn move_camera(session: &mut Session, offset: DVec3) {
    let mut view = session.view().clone();
    view.pose = Some(CameraPose { eye: CENTER.extend(0.0) + offset, pitch: -15.0, ..CameraPose::default() });
    session.set_view(view).unwrap();
}

fn new_renderer(session: &Session) -> FrameRenderer<CpuRenderer> {
    FrameRenderer::new(CpuRenderer::new(&session.machine()), no_wake())
}

/// Draws a frame each time that a tile arrives, as a live view does, and returns the frame that has them all.
fn draw(renderer: &mut FrameRenderer<CpuRenderer>, session: &mut Session, quality: Quality) -> TestImage {
    let content = session.site_content(1.0).unwrap();
    let viewpoint = Viewpoint::from_pose(session.view().pose.unwrap(), session.view(), SIZE);
    let request = FrameRequest::new(&content, session.document(), session.view(), viewpoint, quality);
    let target = renderer.backend.create_target(SIZE, TargetKind::Opaque);
    loop {
        renderer.select(&request);
        renderer.draw(&request, target, FrameStep::Sample(0));
        if renderer.stats().missing_tiles == 0 {
            break;
        }
        renderer.receive_up_to(1, Duration::from_millis(100));
    }
    let colors =
        renderer.backend.read_pixels(target)().unwrap().into_iter().map(|[red, green, blue, _]| [red, green, blue]);
    renderer.backend.destroy_target(target);
    TestImage { width: SIZE.x as usize, colors: colors.collect(), positions: Vec::new() }
}

fn place_box(session: &mut Session, x: f64) {
    let mut object = MovingObject::new(0, CENTER + DVec2::new(x, -570.0));
    (object.scale, object.color) = (15.0, Some(Color([255, 0, 0])));
    session.set_fleet("boxes", Fleet::new(FleetShape::Box, vec![object])).unwrap();
}

#[test]
fn after_any_change_a_frame_is_that_of_a_new_renderer() {
    let dir = village_scene();
    let mut session = open_village(&dir);
    let set = |session: &mut Session, setting: &str| {
        session.assign(&[setting.parse().unwrap()]).unwrap();
        session.wait_for_layers(SIZE);
    };
    let changes: [&dyn Fn(&mut Session); 10] = [
        &|session| set(session, "sun.elevation=9"),
        &|session| place_box(session, -220.0),
        &|session| place_box(session, -180.0),
        &|session| move_camera(session, DVec3::new(100.0, -900.0, 700.0)),
        &|session| set(session, "layers.town.visible=false"),
        &|session| set(session, "layers.photo.visible=false"),
        &|session| set(session, "look.snow_line_m=500"),
        &|session| set(session, "view.exaggeration=1.5"),
        &|session| set(session, "look.sky=overcast"),
        &|session| set(session, "look.color_bleeding=false"),
    ];
    let quality = Quality::highest(1.0);
    let mut used = new_renderer(&session);
    let mut before = draw(&mut used, &mut session, quality);
    for (index, change) in changes.into_iter().enumerate() {
        change(&mut session);
        let after = draw(&mut used, &mut session, quality);
        let different = after.fraction_different(&draw(&mut new_renderer(&session), &mut session, quality), 1);
        assert!(different < 0.0005, "change {index}: {different}");
        assert!(after.fraction_different(&before, 1) > 0.005, "change {index} shows");
        before = after;
    }
}

#[test]
fn moving_frames_reach_the_final_light_within_thirty_frames_after_the_sun_moves() {
    let dir = village_scene();
    let mut session = open_village(&dir);
    session.assign(&["look.debug=bounce".parse().unwrap()]).unwrap();
    let moving = Quality { samples: 1, taps: 1, ..Quality::highest(1.0) };
    let mut renderer = new_renderer(&session);
    let mut light_after = |frames: usize, azimuth: f64| {
        session.edit(|draft| draft.sun.azimuth = azimuth).unwrap();
        let last = (0..frames).map(|_| draw(&mut renderer, &mut session, moving)).reduce(|_, later| later).unwrap();
        last.mean_difference(&draw(&mut new_renderer(&session), &mut session, Quality::highest(1.0)))
    };
    light_after(30, 90.0);
    let error = light_after(30, 270.0);
    // What is left comes from reading the light at half resolution.
    assert!(error < 2.0, "{error}");
}

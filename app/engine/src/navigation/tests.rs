//! Tests of each navigation mode, on synthetic terrain.

use escarp_core::RelativePos;
use escarp_scene::{CameraPose, FrustumTangents, Lens, ViewState};
use escarp_tiles::HeightBounds;
use glam::{DVec3, UVec2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SIZE: UVec2 = UVec2::new(1200, 800);

fn viewpoint(height: f64, pitch: f64, exaggeration: f64) -> Viewpoint {
    let pose = CameraPose { eye: DVec3::new(5e5, 5e6, height), heading: 70.0, pitch, roll: 0.0 };
    let mut view = ViewState::default();
    view.exaggeration = exaggeration;
    Viewpoint::from_pose(pose, &view, SIZE)
}

fn rolled(viewpoint: Viewpoint, roll: f64) -> Viewpoint {
    viewpoint.with_pose(CameraPose { roll, ..viewpoint.pose() })
}

fn view_with(lens: Lens) -> ViewState {
    let mut view = ViewState::default();
    view.lens = lens;
    view
}

fn orthographic(height_m: Option<f64>) -> Lens {
    let mut lens = Lens::default();
    lens.orthographic = true;
    lens.orthographic_height_m = height_m;
    lens
}

fn off_axis() -> Lens {
    let mut lens = Lens::default();
    lens.off_axis = Some(FrustumTangents { left: 0.1, right: 1.0, bottom: -0.5, top: 0.2 });
    lens
}

fn pixel_of(viewpoint: Viewpoint, point: ScenePos) -> DVec2 {
    viewpoint.pixel_of(point).unwrap()
}

fn point_at(viewpoint: Viewpoint, pixel: DVec2, view_z: f64) -> ScenePos {
    ScenePos(viewpoint.to_scene(viewpoint.pixel_ray(pixel).at(view_z)))
}

fn rolls() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), -180.0..180.0]
}

fn pixels() -> impl Strategy<Value = DVec2> {
    (0.0..1200.0, 0.0..800.0).prop_map(DVec2::from)
}

fn forward(duration_secs: f64, is_fast: bool) -> MoveInput {
    MoveInput { direction: DVec3::Y, is_fast, duration_secs }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn pan_rotate_and_zoom_keep_the_roll_and_the_terrain_point_under_the_cursor(
        from in pixels(), to in pixels(), pitch in -89.0..-35.0, distance in 10.0..2e5, exaggeration in 1.0..5.0,
        roll in rolls(),
    ) {
        // A roll can turn a corner of the image upward, toward the horizon, where a drag is not exact.
        let pitch = if roll == 0.0 { pitch } else { f64::min(pitch, -45.0) };
        let start = rolled(viewpoint(3000.0, pitch, exaggeration), roll);
        let point = point_at(start, from, distance);
        let panned = PanDrag::new(start, from, point).dragged_to(to);
        let rotated = rotate(start, point, to.x, to.y / 10.0 - 40.0);
        for (moved, pixel) in [(panned, to), (rotated, from), (zoom(start, point, 0.5, 1e6), from)] {
            prop_assert!(pixel_of(moved, point).distance(pixel) < 0.01 && moved.pose().roll == roll);
        }
    }

    #[test]
    fn an_orthographic_view_pans_rotates_and_zooms_about_the_point_under_the_cursor(
        from in pixels(), to in pixels(), pitch in prop_oneof![Just(-90.0), Just(0.0), -90.0..0.0],
        view_z in -5e3..5e3, exaggeration in 1.0..5.0, roll in rolls(),
    ) {
        let start = rolled(viewpoint(300.0, pitch, exaggeration), roll).with_orthographic_height(2000.0);
        let point = point_at(start, from, view_z);
        let panned = PanDrag::new(start, from, point).dragged_to(to);
        let rotated = rotate(start, point, to.x, to.y / 10.0 - 40.0);
        let zoomed = zoom(start, point, 0.5, 1e9);
        for (moved, pixel, height_m) in [(panned, to, 2000.0), (rotated, from, 2000.0), (zoomed, from, 1000.0)] {
            prop_assert!(pixel_of(moved, point).distance(pixel) < 0.01 && moved.pose().roll == roll);
            prop_assert!((moved.orthographic_height_m().unwrap() - height_m).abs() < 1e-6);
        }
        prop_assert!(pixel_of(start, pivot_in_sky(&start, from, 1e4)).distance(from) < 0.01);
        if pitch < -10.0 {
            prop_assert!((panned.camera.eye.z - 300.0).abs() < 1e-6 && (zoomed.camera.eye.z - point.0.z).abs() < 1e-6);
        }
    }

    #[test]
    fn the_overview_shows_the_whole_site(
        width in 100.0..3e5_f64, aspect in 0.2..5.0_f64, heading in 0.0..360.0, roll in rolls(),
        lens in prop::sample::select(vec![Lens::default(), off_axis(), orthographic(None), orthographic(Some(5.0))]),
    ) {
        let extent = Rect { min: DVec2::splat(1e6), max: 1e6 + DVec2::new(width, width * aspect.min(3e5 / width)) };
        let mut bounds = HeightBounds::EMPTY;
        bounds.low = 200.0;
        bounds.high = 900.0;
        let mut view = view_with(lens);
        view.pose = Some(CameraPose { pitch: -50.0, roll, ..CameraPose::default() });
        overview_from(heading, extent, bounds, &view, SIZE).apply_to(&mut view);
        let viewpoint = Viewpoint::from_pose(view.pose.unwrap(), &view, SIZE);
        prop_assert_eq!(viewpoint.pose().roll, roll);
        prop_assert_eq!(is_top_down(&viewpoint), lens.needs_orthographic_height());
        let corners = [200.0, 900.0].map(|height| extent.corners().map(|corner| ScenePos(corner.extend(height))));
        let projected = Rect::bounding(corners.into_iter().flatten().map(|corner| pixel_of(viewpoint, corner)));
        prop_assert!(viewpoint.piece.rect().union(projected) == viewpoint.piece.rect());
        prop_assert!((projected.size() / SIZE.as_dvec2()).max_element() > 0.9);
    }
}

#[test]
fn a_drag_across_the_horizon_does_not_make_the_eye_jump() {
    let start = viewpoint(1000.0, 0.0, 1.0);
    let near_horizon = DVec2::new(600.0, 420.0);
    let grab = PanDrag::new(start, near_horizon, point_at(start, near_horizon, 48_000.0));
    let eye_at = |row: i32| grab.dragged_to(DVec2::new(600.0, row.into())).camera.eye;
    assert!((0..800).all(|row| eye_at(row).distance(eye_at(row + 1)) < 120.0));
}

#[test]
fn flying_stays_above_the_terrain_and_its_speed_is_proportional_to_height() {
    let flat = |_| Some(500.0);
    assert_eq!(fly(viewpoint(600.0, -80.0, 1.0), forward(10.0, true), 100.0, &flat).camera.eye.z, 501.5);
    let distance_flown = |height: f64| {
        let start = viewpoint(500.0 + height, 0.0, 1.0);
        fly(start, forward(1.0, false), height, &flat).camera.eye.distance(start.camera.eye)
    };
    assert!((distance_flown(2000.0) / distance_flown(100.0) - 20.0).abs() < 1e-6);
}

#[test]
fn walking_keeps_its_speed_and_eye_height_and_stops_at_a_void() {
    let slope = |ScenePos(position): ScenePos<DVec2>| (position.x < 5e5 + 10.0).then_some((position.x - 5e5) / 2.0);
    let start = stand(viewpoint(0.0, -40.0, 1.0), ScenePos(DVec3::new(5e5, 5e6, 0.0)), &slope);
    for (is_fast, metres) in [(false, 1.5), (true, 6.0)] {
        let eye = walk(start, forward(1.0, is_fast), &slope, |_, _| false).camera.eye;
        assert!((eye.truncate().distance(start.camera.eye.truncate()) - metres).abs() < 1e-6);
        assert!((eye.z - slope(ScenePos(eye).xy()).unwrap() - 1.7).abs() < 1e-9);
    }
    assert_eq!(walk(start, forward(60.0, false), &slope, |_, _| false), start);
}

#[test]
fn a_flight_starts_and_ends_at_rest_and_turns_the_shorter_way() {
    let from = CameraPose { eye: DVec3::new(0.0, 0.0, 100.0), heading: 350.0, pitch: -10.0, roll: 170.0 };
    let to = CameraPose { eye: DVec3::new(5000.0, 0.0, 100.0), heading: 30.0, pitch: -50.0, roll: -150.0 };
    let flight = Flight::new(from.into(), to.into());
    let pose_at = |fraction: f64| flight.camera_at(fraction * flight.duration_secs()).pose;
    let step_m = |fraction: f64| pose_at(fraction).eye.distance(pose_at(fraction + 0.01).eye);
    assert_eq!((pose_at(0.0), pose_at(1.0)), (from, to));
    assert!(step_m(0.0) < 0.1 && step_m(0.99) < 0.1 && step_m(0.5) > 50.0);
    assert!((pose_at(0.5).heading - 10.0).abs() < 1e-9 && pose_at(0.5).eye.z > 1000.0);
    assert!((pose_at(0.5).roll + 170.0).abs() < 1e-9);
}

#[test]
fn an_orthographic_flight_zooms_out_on_the_way_and_stays_on_the_ground() {
    let state = |x: f64, height_m: f64| {
        let pose = CameraPose { eye: DVec3::new(x, 0.0, 100.0), pitch: -90.0, ..CameraPose::default() };
        CameraState::new(pose, &orthographic(Some(height_m)))
    };
    let flight = Flight::new(state(0.0, 200.0), state(5000.0, 400.0));
    let halfway = flight.camera_at(flight.duration_secs() / 2.0);
    assert!(halfway.pose.eye.z == 100.0 && halfway.orthographic_height_m.unwrap() > 1000.0);
    assert_eq!((flight.camera_at(0.0), flight.camera_at(9.0)), (flight.from, flight.to));
}

#[test]
fn switching_the_projection_keeps_the_scale_at_the_centre() {
    let mut current = viewpoint(3000.0, -40.0, 1.0);
    let center = SIZE.as_dvec2() / 2.0;
    let point = point_at(current, center, 4000.0);
    let m_per_px = |viewpoint: Viewpoint| viewpoint.m_per_px(RelativePos(viewpoint.to_relative(point.0)));
    let start_m_per_px = m_per_px(current);
    for (lens, pitch) in
        [(orthographic(None), -90.0), (off_axis(), -30.0), (orthographic(Some(1.0)), -20.0), (Lens::default(), -45.0)]
    {
        let mut view = view_with(lens);
        at_same_scale(&current, CameraPose { pitch, ..current.pose() }, &view, point).apply_to(&mut view);
        current = Viewpoint::from_pose(view.pose.unwrap(), &view, SIZE);
        assert_eq!((current.is_orthographic(), current.camera.pitch), (lens.orthographic, pitch));
        assert!(pixel_of(current, point).distance(center) < 0.01);
        assert!((m_per_px(current) / start_m_per_px - 1.0).abs() < 1e-9);
    }
}

#[test]
fn moving_the_anchor_shows_the_new_point_at_its_pixel_and_limits_the_width() {
    let perspective = viewpoint(3000.0, -40.0, 2.0);
    for start in [perspective, perspective.with_orthographic_height(4000.0)] {
        let pixel = DVec2::new(500.0, 450.0);
        let point = ScenePos(DVec3::new(6e5, 5e6, 40.0));
        let moved = move_anchor(start, point_at(start, pixel, 4000.0), point, 600.0);
        assert!(pixel_of(moved, point).distance(pixel) < 0.01);
        assert!((moved.m_per_px(RelativePos(moved.to_relative(point.0))) - 0.5).abs() < 1e-6);
    }
}

#[test]
fn an_orthographic_view_at_rest_is_neither_lifted_nor_changed() {
    for height_m in (1..200).map(|step| f64::from(step) * 13.7) {
        let mut view = view_with(orthographic(Some(height_m)));
        view.pose = Some(viewpoint(100.0, -30.0, 1.0).pose());
        let before = view.clone();
        let start = Viewpoint::from_pose(view.pose.unwrap(), &view, SIZE);
        CameraState::from(keep_above_terrain(start, &|_| Some(500.0))).apply_to(&mut view);
        assert_eq!(view, before);
    }
}

#[test]
fn looking_around_follows_the_cursor_in_a_rolled_view() {
    // After a clockwise quarter roll, the right of the image is toward the ground.
    let turned = look(rolled(viewpoint(100.0, 0.0, 1.0), 90.0), DVec2::X * 50.0).pose();
    assert!(turned.pitch < -1.0 && (turned.heading - 70.0).abs() < 1e-9 && turned.roll == 90.0);
}

//! Tests of each navigation mode, on synthetic terrain.

use escarp_data::pyramid::HeightBounds;
use escarp_data::scene::View;
use escarp_data::space::Rect;
use glam::{DVec3, UVec2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SIZE: UVec2 = UVec2::new(1200, 800);

fn viewpoint(height: f64, pitch: f64, exaggeration: f64) -> Viewpoint {
    let camera = Camera { eye: DVec3::new(5e5, 5e6, height), heading: 70.0, pitch };
    Viewpoint::new(camera, &View { exaggeration, ..View::default() }, SIZE)
}

fn pixel_of(viewpoint: Viewpoint, point: DVec3) -> DVec2 {
    viewpoint.project(viewpoint.to_view(viewpoint.to_relative(point)))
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
    fn pan_rotate_and_zoom_keep_the_terrain_point_under_the_cursor(
        from in pixels(), to in pixels(), pitch in -89.0..-35.0, distance in 10.0..2e5, exaggeration in 1.0..5.0,
    ) {
        let start = viewpoint(3000.0, pitch, exaggeration);
        let point = start.to_scene(start.ray(from) * distance);
        prop_assert!(pixel_of(Grab::new(start, from, point).dragged_to(to), point).distance(to) < 0.01);
        prop_assert!(pixel_of(rotate(start, point, to.x, to.y / 10.0 - 40.0), point).distance(from) < 0.01);
        prop_assert!(pixel_of(zoom(start, point, 0.5, 1e6), point).distance(from) < 0.01);
    }

    #[test]
    fn the_overview_shows_the_whole_site(width in 100.0..3e5_f64, aspect in 0.2..5.0_f64, heading in 0.0..360.0) {
        let extent = Rect { min: DVec2::splat(1e6), max: 1e6 + DVec2::new(width, width * aspect.min(3e5 / width)) };
        let mut bounds = HeightBounds::EMPTY;
        bounds.low = 200.0;
        bounds.high = 900.0;
        let view = View::default();
        let viewpoint = Viewpoint::new(overview_from(heading, extent, bounds, &view, SIZE), &view, SIZE);
        let corners = [200.0, 900.0].map(|height| extent.corners().map(|corner| corner.extend(height)));
        let projected = Rect::bounding(corners.into_iter().flatten().map(|corner| pixel_of(viewpoint, corner)));
        prop_assert!(viewpoint.piece.rect().union(projected) == viewpoint.piece.rect());
        prop_assert!((projected.size() / SIZE.as_dvec2()).max_element() > 0.9);
    }
}

#[test]
fn a_drag_across_the_horizon_does_not_make_the_eye_jump() {
    let start = viewpoint(1000.0, 0.0, 1.0);
    let near_horizon = DVec2::new(600.0, 420.0);
    let grab = Grab::new(start, near_horizon, start.to_scene(start.ray(near_horizon) * 48_000.0));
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
    let slope = |position: DVec2| (position.x < 5e5 + 10.0).then_some((position.x - 5e5) / 2.0);
    let start = stand(viewpoint(0.0, -40.0, 1.0), DVec3::new(5e5, 5e6, 0.0), &slope);
    for (is_fast, metres) in [(false, 1.5), (true, 6.0)] {
        let eye = walk(start, forward(1.0, is_fast), &slope, |_, _| false).camera.eye;
        assert!((eye.truncate().distance(start.camera.eye.truncate()) - metres).abs() < 1e-6);
        assert!((eye.z - slope(eye.truncate()).unwrap() - 1.7).abs() < 1e-9);
    }
    assert_eq!(walk(start, forward(60.0, false), &slope, |_, _| false), start);
}

#[test]
fn a_flight_starts_and_ends_at_rest_and_turns_the_shorter_way() {
    let from = Camera { eye: DVec3::new(0.0, 0.0, 100.0), heading: 350.0, pitch: -10.0 };
    let flight = Flight { from, to: Camera { eye: DVec3::new(5000.0, 0.0, 100.0), heading: 30.0, pitch: -50.0 } };
    let camera_at = |fraction: f64| flight.camera_at(fraction * flight.duration_secs());
    let step_m = |fraction: f64| camera_at(fraction).eye.distance(camera_at(fraction + 0.01).eye);
    assert_eq!((camera_at(0.0), camera_at(1.0)), (flight.from, flight.to));
    assert!(step_m(0.0) < 0.1 && step_m(0.99) < 0.1 && step_m(0.5) > 50.0);
    assert!((camera_at(0.5).heading - 10.0).abs() < 1e-9 && camera_at(0.5).eye.z > 1000.0);
}

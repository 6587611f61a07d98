//! Tests of camera routes over a synthetic ridge.

use escarp_core::ScenePos;
use escarp_scene::{CameraPath, CameraPose, PathKeyframe, Sun};
use glam::{DVec2, DVec3};

use super::generate::path_of;
use super::{Route, fixed_camera, orbit_around};

fn ridge_height(point: DVec3) -> f64 {
    400.0 * (-((point.x - 1000.0) / 60.0).powi(2)).exp()
}

fn route(film: &CameraPath) -> Route {
    Route::with_terrain(film, Some([0.0, 50.0]), 5.0, |point| Ok(Some(ridge_height(point)))).unwrap()
}

/// Each entry is a keyframe's time in seconds, its x coordinate and its heading.
fn film(keyframes: &[(f64, f64, f64)]) -> CameraPath {
    let keyframe = |&(secs, x, heading): &(f64, f64, f64)| {
        let camera = CameraPose { eye: DVec3::new(x, 0.0, 100.0), heading, pitch: -10.0, roll: 0.0 };
        PathKeyframe::new(secs, 45.0, camera)
    };
    path_of(keyframes.iter().map(keyframe))
}

#[test]
fn the_camera_clears_a_ridge_between_keyframes_and_moves_smoothly() {
    let route = route(&film(&[(0.0, 0.0, 350.0), (10.0, 2000.0, 10.0), (13.0, 2100.0, 40.0)]));
    let cameras: Vec<_> = (0..=1300).map(|step| route.pose_at(f64::from(step) / 100.0).camera).collect();
    assert!(cameras.iter().all(|camera| camera.eye.z - ridge_height(camera.eye) > 29.5));
    assert!(cameras[1000].eye.distance(DVec3::new(2000.0, 0.0, 100.0)) < 1e-6);
    let is_near_north = |camera: &CameraPose| !(10.001..349.999).contains(&camera.heading);
    assert!(cameras[..1000].iter().all(is_near_north), "the camera turns the shorter way");
    let velocities: Vec<_> = cameras.windows(2).map(|pair| (pair[1].eye - pair[0].eye) * 100.0).collect();
    assert!(velocities[0].length() < 1.0 && velocities[1299].length() < 1.0);
    let mut velocity_changes = velocities.windows(2).map(|pair| pair[1] - pair[0]);
    assert!(velocity_changes.all(|change| change.x.abs() < 2.0 && change.z.abs() < 20.0));
}

#[test]
fn the_camera_is_stationary_between_two_keyframes_at_the_same_position() {
    let route = route(&film(&[(0.0, -900.0, 0.0), (2.0, 0.0, 0.0), (6.0, 0.0, 0.0), (7.0, 300.0, 0.0)]));
    assert!((20..=60).all(|tenth| route.pose_at(f64::from(tenth) / 10.0).camera.eye == DVec3::Z * 100.0));
}

#[test]
fn an_orbit_is_circular_and_faces_its_center() {
    let start = CameraPose { eye: DVec3::new(0.0, -500.0, 300.0), heading: 0.0, pitch: -30.0, roll: 0.0 };
    let route = route(&orbit_around(start, ScenePos(DVec2::ZERO), 12.0, 45.0));
    for CameraPose { eye, heading, .. } in (0..240).map(|step| route.pose_at(f64::from(step) / 20.0).camera) {
        let inward = DVec2::from_angle(-heading.to_radians()).rotate(DVec2::Y);
        assert!((eye.truncate() + 500.0 * inward).length() < 1.0, "{eye} at {heading}");
    }
}

#[test]
fn the_sun_is_interpolated_by_clock_time_or_by_angles() {
    let sun_at = |time: &str| Sun { time: Some(time.to_owned().try_into().unwrap()), ..Sun::default() };
    let mut film = fixed_camera(film(&[(0.0, 0.0, 0.0)]).keyframes[0].pose, 8.0, 45.0);
    film.sweep_sun(sun_at("2026-06-21 06:00"), sun_at("2026-06-21 18:00"));
    assert_eq!(route(&film).pose_at(2.0).sun, Some(sun_at("2026-06-21 09:00")));
    let sun_from = |azimuth, elevation| Sun { azimuth, elevation, ..Sun::default() };
    film.sweep_sun(sun_from(340.0, 10.0), sun_from(60.0, 30.0));
    assert_eq!(route(&film).pose_at(4.0).sun, Some(sun_from(20.0, 20.0)));
}

#[test]
fn roll_turns_the_shorter_way_and_changes_nothing_else() {
    let level = film(&[(0.0, 0.0, 350.0), (4.0, 200.0, 10.0), (5.0, 210.0, 80.0)]);
    let mut rolled = level.clone();
    for (keyframe, roll) in rolled.keyframes.iter_mut().zip([150.0, -170.0, -170.0]) {
        keyframe.pose.roll = roll;
    }
    let [level, rolled] = [&level, &rolled].map(route);
    for secs in (0..=50).map(|tenth| f64::from(tenth) / 10.0) {
        assert_eq!(CameraPose { roll: 0.0, ..rolled.pose_at(secs).camera }, level.pose_at(secs).camera);
    }
    assert_eq!([0.0, 2.0, 4.0].map(|secs| rolled.pose_at(secs).camera.roll), [150.0, 170.0, -170.0]);
}

#[test]
fn keyframes_are_sorted_and_a_second_one_at_the_same_time_is_ignored() {
    let sorted = route(&film(&[(0.0, 0.0, 0.0), (2.0, 100.0, 20.0), (6.0, 300.0, 90.0)]));
    let merged = route(&film(&[(6.0, 300.0, 90.0), (2.0, 100.0, 20.0), (0.0, 0.0, 0.0), (2.0, -500.0, 0.0)]));
    assert_eq!(merged.duration_secs, 6.0);
    assert!((0..=12).map(|half| f64::from(half) / 2.0).all(|secs| merged.pose_at(secs) == sorted.pose_at(secs)));
    let one_time = film(&[(2.0, 0.0, 0.0), (2.0, 100.0, 0.0)]);
    assert!(Route::with_terrain(&one_time, None, 5.0, |_| Ok(None)).is_err());
}

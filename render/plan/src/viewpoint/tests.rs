//! Tests that pixels, rays, matrices and frusta agree under every projection.

use escarp_core::ScenePos;
use escarp_scene::FrustumTangents;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SIZE: UVec2 = UVec2::new(400, 240);
const POSE: CameraPose = CameraPose { eye: DVec3::new(4e5, 5e6, 900.0), heading: 30.0, pitch: -20.0, roll: 0.0 };

fn off_axis(sides: [f64; 4]) -> ViewState {
    let mut view = ViewState::default();
    view.lens.off_axis = Some(FrustumTangents::try_from(sides).unwrap());
    view
}

fn orthographic(height_m: Option<f64>) -> ViewState {
    let mut view = ViewState::default();
    view.lens.orthographic = true;
    view.lens.orthographic_height_m = height_m;
    view
}

/// A viewpoint with any projection and orientation, and a view z at which it sees points.
fn viewpoints() -> impl Strategy<Value = (Viewpoint, f64)> {
    let views = prop_oneof![
        (Just(ViewState::default()), 10.0..5e3),
        (Just(off_axis([0.2, 1.1, -0.9, 0.3])), 10.0..5e3),
        (Just(orthographic(Some(700.0))), -5e3..5e3),
    ];
    (views, 0.0..360.0, -90.0..90.0, -180.0..180.0, 0.5..3.0).prop_map(
        |((mut view, view_z), heading, pitch, roll, exaggeration)| {
            view.exaggeration = exaggeration;
            (Viewpoint::from_pose(CameraPose { heading, pitch, roll, ..POSE }, &view, SIZE), view_z)
        },
    )
}

fn pixels() -> impl Strategy<Value = UVec2> {
    (0..SIZE.x, 0..SIZE.y).prop_map(UVec2::from)
}

#[test]
fn an_off_axis_frustum_is_the_crop_of_a_wider_image() {
    let mut wide_view = ViewState::default();
    wide_view.lens.fov = 90.0;
    let pose = CameraPose { roll: 15.0, ..POSE };
    let mut wide = Viewpoint::from_pose(pose, &wide_view, UVec2::new(1600, 800));
    wide.piece = PixelRegion { corner: IVec2::new(900, 100), size: SIZE };
    // The wide image has a focal length of 400 pixels, and its centre is at (800, 400).
    let cropped = Viewpoint::from_pose(pose, &off_axis([0.25, 1.25, 0.15, 0.75]), SIZE);
    let jitter = DVec2::new(0.2, -0.3);
    assert!((cropped.focal_px - wide.focal_px).abs() < 1e-9);
    assert!(cropped.clip_from_relative(jitter).abs_diff_eq(wide.clip_from_relative(jitter), 1e-9));
    for corner in cropped.piece.rect().corners() {
        assert!(cropped.ray(corner).abs_diff_eq(wide.ray(corner + wide.piece.rect().min), 1e-12));
    }
}

#[test]
fn an_off_axis_frustum_fills_an_image_of_any_shape_and_resolution() {
    let viewpoint = Viewpoint::from_pose(POSE, &off_axis([-0.1, 0.3, -0.8, 0.2]), SIZE);
    for viewpoint in [viewpoint, viewpoint.downscaled(4)] {
        let tangents = |pixel: DVec2| viewpoint.to_view(viewpoint.ray(pixel)).truncate();
        assert!(tangents(DVec2::ZERO).abs_diff_eq(DVec2::new(-0.1, -0.2), 1e-12));
        assert!(tangents(viewpoint.size.as_dvec2()).abs_diff_eq(DVec2::new(0.3, 0.8), 1e-12));
    }
}

#[test]
fn a_clockwise_quarter_roll_puts_the_sky_on_the_left() {
    let pose = CameraPose { roll: 90.0, ..CameraPose::default() };
    let viewpoint = Viewpoint::from_pose(pose, &ViewState::default(), SIZE);
    let from_center = viewpoint.pixel_of(ScenePos(DVec3::new(0.0, 100.0, 10.0))).unwrap() - SIZE.as_dvec2() / 2.0;
    assert!(from_center.normalize().abs_diff_eq(DVec2::NEG_X, 1e-9));
    assert!(viewpoint.up_in_image().abs_diff_eq(DVec2::NEG_X, 1e-9));
    assert_eq!(viewpoint.with_camera(POSE.without_roll()).pose(), CameraPose { roll: 90.0, ..POSE });
}

#[test]
fn an_orthographic_image_covers_its_height_at_every_distance() {
    let viewpoint = Viewpoint::from_pose(POSE, &orthographic(Some(480.0)), SIZE);
    for along_m in [-1e6, 0.0, 1e6] {
        let top = ScenePos(POSE.eye + POSE.forward() * along_m + POSE.up() * 240.0);
        assert!(viewpoint.pixel_of(top).unwrap().abs_diff_eq(DVec2::new(200.0, 0.0), 1e-6));
    }
    assert!((viewpoint.downscaled(2).orthographic_height_m().unwrap() - 480.0).abs() < 1e-9);
}

#[test]
fn an_orthographic_lens_with_no_height_is_the_narrowest_lens_straight_down() {
    let mut narrow = ViewState::default();
    narrow.lens.fov = 0.1;
    narrow.curvature = false;
    let expected = Viewpoint::from_pose(CameraPose { pitch: -90.0, ..POSE }, &narrow, SIZE);
    assert_eq!(Viewpoint::from_pose(POSE, &orthographic(None), SIZE), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_point_on_the_ray_of_a_pixel_projects_to_that_pixel((viewpoint, view_z) in viewpoints(), pixel in pixels()) {
        let relative = viewpoint.pixel_ray(pixel.as_dvec2()).at(view_z);
        let projected = viewpoint.pixel_of(ScenePos(viewpoint.to_scene(relative))).unwrap();
        prop_assert!(projected.distance(pixel.as_dvec2()) < 1e-6);
        prop_assert!((viewpoint.to_view(relative).z - view_z).abs() < 1e-6);
    }

    #[test]
    fn the_matrix_gives_a_pixel_and_a_depth_that_unproject_to_the_same_point(
        (viewpoint, view_z) in viewpoints(),
        pixel in pixels(),
    ) {
        let relative = viewpoint.pixel_ray(pixel.as_dvec2() + 0.5).at(view_z);
        let depth_range = viewpoint.depth_range(&RelativeAabb { min: relative - 3e3, max: relative + 3e3 });
        let clip = viewpoint.view_projection(DVec2::ZERO, depth_range) * relative.extend(1.0);
        let device = clip.truncate() / clip.w;
        let rasterized = (device.truncate() * DVec2::new(0.5, -0.5) + 0.5) * SIZE.as_dvec2();
        prop_assert!(rasterized.distance(pixel.as_dvec2() + 0.5) < 1e-6 && device.z > 0.0 && device.z < 1.0);
        let depth = depth_range.map_or(device.z as f32, |range| range.to_readback(device.z as f32));
        prop_assert!(viewpoint.unproject(pixel, depth).distance(viewpoint.to_scene(relative)) < 0.005);
    }

    #[test]
    fn the_frustum_holds_exactly_the_points_in_the_image(
        (viewpoint, view_z) in viewpoints(),
        x in -100.0..500.0,
        y in -100.0..340.0,
    ) {
        let pixel = DVec2::new(x, y);
        let point = viewpoint.pixel_ray(pixel).at(view_z);
        let is_inside = viewpoint.frustum(0.0).intersects(&RelativeAabb { min: point, max: point });
        prop_assert_eq!(is_inside, viewpoint.piece.rect().contains(pixel));
    }

    #[test]
    fn screen_tiles_divide_the_image_evenly((viewpoint, view_z) in viewpoints(), pixel in pixels()) {
        let tile_count = SIZE / 16;
        let view_pos = viewpoint.to_view(viewpoint.pixel_ray(pixel.as_dvec2()).at(view_z));
        let product = (viewpoint.tiles_from_view(16.0 / viewpoint.focal_px, tile_count) * view_pos).truncate();
        let tiles = if viewpoint.is_orthographic() { product + tile_count.as_dvec2() / 2.0 } else { product / view_z };
        prop_assert!(tiles.distance(pixel.as_dvec2() / 16.0) < 1e-6);
    }
}

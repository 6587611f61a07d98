//! Lighting of the terrain, compared with analytic results: energy, shadows and convergence.

use std::time::Duration;

use escarp_core::Progress;
use escarp_data::pyramid::Cache;
use escarp_engine::Session;
use escarp_plan::{Backend, FrameRequest, FrameStep, Quality, TargetKind, Viewpoint};
use escarp_render::GpuRenderer;
use escarp_scene::{CameraPose, DebugView, Document};
use glam::{DVec2, DVec3, UVec2};

use crate::test_dir::{CENTER, SquareGrid, TestDir, TestImage, hill_height, srgb_to_linear};

/// Both the depth and the half-width of a north-south valley, whose sides therefore slope at 45°.
const RIM_M: f64 = 300.0;
const DEM_GRID: SquareGrid = SquareGrid::new(801, 10.0);

/// A directory with the valley's DEM, and imagery that gives its west and east sides these grey levels.
fn valley(shades: [u8; 2]) -> TestDir {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", DEM_GRID, |pos| pos.x.abs().min(RIM_M));
    dir.write_raster("paint.tif", SquareGrid::new(802, 10.0), |pos| [shades[usize::from(pos.x > 0.0)]; 3]);
    dir
}

fn render_from_above(dir: &TestDir, settings: &str) -> TestImage {
    let args = format!("dem.tif paint.tif --size 480x320 --set view.curvature=false {settings}");
    dir.render(&args, [0.0, -1.0, 1100.0], [0.0; 3])
}

/// The mean light in a strip along the valley at `x`. The debug views show light at half its value.
fn light_at(image: &TestImage, x: f64) -> f64 {
    2.0 * image.mean_color_where(|point| (point.x - x).abs() < 10.0).y
}

/// The view factor from one side of the valley to the other, `x` metres from the centre line. For an infinitely long
/// valley it is (1 - cos φ) / 2, where φ is the angle between the directions to the valley floor and to the far rim.
fn view_factor(x: f64) -> f64 {
    let pos = DVec2::splat(x);
    let to_floor = -pos;
    let to_far_rim = DVec2::new(-RIM_M, RIM_M) - pos;
    (1.0 - to_floor.angle_to(to_far_rim).cos()) / 2.0
}

/// The distances east of the centre line, in metres, at which the light is sampled.
const STRIP_OFFSETS_M: [f64; 4] = [60.0, 120.0, 180.0, 240.0];

#[track_caller]
fn assert_within_5_percent(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 0.05, "{actual} is not {expected}");
}

#[test]
fn irradiance_in_a_black_valley_is_proportional_to_the_visible_sky() {
    let image = render_from_above(&valley([0, 0]), "--set look.sky=overcast --set look.debug=irradiance");
    for x in STRIP_OFFSETS_M {
        assert_within_5_percent(light_at(&image, x) / light_at(&image, 450.0), 1.0 - view_factor(x));
    }
}

/// Repeated bounces between white sides return all the sky light that the sides block.
#[test]
fn a_white_valley_is_as_bright_as_open_ground() {
    let image = render_from_above(&valley([255, 255]), "--set look.sky=overcast --set look.debug=irradiance");
    STRIP_OFFSETS_M.into_iter().for_each(|x| assert_within_5_percent(light_at(&image, x), light_at(&image, 450.0)));
}

#[test]
fn light_bounced_from_a_sunlit_side_equals_its_albedo_times_its_view_factor() {
    let dir = valley([220, 0]);
    let view = |debug| {
        render_from_above(&dir, &format!("--set sun.azimuth=90 --set sun.elevation=50 --set look.debug={debug}"))
    };
    let sunlit = light_at(&view("irradiance"), -150.0);
    let bounce = view("bounce");
    for x in STRIP_OFFSETS_M {
        assert_within_5_percent(light_at(&bounce, x), srgb_to_linear([220; 3]).y * sunlit * view_factor(x));
    }
}

#[test]
fn a_ridge_far_behind_the_camera_casts_a_soft_shadow_of_the_right_length() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(1500, 40.0), |pos| (2000.0 - (pos.x + 25_000.0).abs()).clamp(0.0, 1500.0));
    // The ridge is 1,500 m high, and the east edge of its flat top is at x = -24,500.
    let shadow_end_x = 1500.0 / 3.0_f64.to_radians().tan() - 24_500.0;
    let args =
        "dem.tif --set view.curvature=false --set look.debug=irradiance --set sun.azimuth=270 --set sun.elevation=3";
    let image = dir.render(args, [-5000.0, 0.0, 22_000.0], [shadow_end_x, 0.0, 0.0]);
    // Here `x` is measured from the end of the shadow.
    let red_at =
        |x: f64| image.mean_color_where(|point| (point.x - shadow_end_x - x).abs() < 300.0 && point.y.abs() < 5000.0).x;
    let sun_fraction = |x| (red_at(x) - red_at(-8000.0)) / (red_at(11_000.0) - red_at(-8000.0));
    assert!(red_at(11_000.0) > 1.2 * red_at(-8000.0), "a sun this low adds little to level ground, but it shows");
    assert!((sun_fraction(0.0) - 0.5).abs() < 0.15, "{}", sun_fraction(0.0));
    let [inside, outside] = [-1000.0, 1000.0].map(sun_fraction);
    assert!((0.01..0.45).contains(&inside) && (0.55..0.99).contains(&outside), "{inside} and {outside}");
}

/// Shadow acne, or a seam between tiles or levels of detail, would fail this test. So would the terraces of a DEM in
/// whole metres, which are dark unless they are smoothed.
#[test]
fn a_uniform_slope_under_a_low_sun_is_uniformly_lit() {
    for (rounded, tolerance) in [(false, 0.03), (true, 0.1)] {
        let dir = TestDir::new();
        let height = |pos: DVec2| 100.0 + 0.05 * pos.x + 0.02 * pos.y;
        dir.write_dem(
            "dem.tif",
            SquareGrid::new(1200, 2.0),
            |pos| if rounded { height(pos).round() } else { height(pos) },
        );
        let args = "dem.tif --set look.debug=irradiance --set sun.azimuth=90 --set sun.elevation=12";
        let image = dir.render(args, [0.0, -900.0, 130.0], [0.0, -700.0, 86.0]);
        let is_inner = |point: DVec3| point.truncate().abs().max_element() < 1000.0;
        let mean = image.mean_color_where(is_inner).y;
        let inner_pixels = image.surface_pixels().filter(|(point, _)| is_inner(*point));
        let errors = inner_pixels.map(|(_, color)| (srgb_to_linear(color).y / mean - 1.0).abs());
        let max_error = errors.fold(0.0, f64::max);
        assert!(max_error < tolerance, "{max_error}, rounded: {rounded}");
    }
}

#[test]
fn a_lit_image_is_deterministic_and_has_no_seam_between_render_tiles() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(500, 4.0), hill_height);
    let view = || dir.render("dem.tif --size 2100x90 --fov 4", [0.0, -1500.0, 800.0], [0.0, 0.0, 600.0]);
    let image = view();
    assert_eq!(image.fraction_different(&view(), 0), 0.0);
    let step_after = |column: usize| -> u32 {
        image.colors.chunks(image.width).map(|row| u32::from(row[column][1].abs_diff(row[column + 1][1]))).sum()
    };
    // An image this wide is rendered in two tiles, which meet after column 1049.
    assert!(step_after(1049) <= (1030..1070).filter(|&column| column != 1049).map(step_after).max().unwrap() * 5 / 4);
}

#[test]
fn bounced_light_converges_within_thirty_frames_after_the_sun_moves() {
    let dir = valley([220, 220]);
    let size = UVec2::new(240, 160);
    let session =
        Session::open(&[dir.path("dem.tif"), dir.path("paint.tif")], Cache::at(dir.path("cache")), size).unwrap();
    let site = session.site().unwrap();
    site.build_pyramids(&Progress::default()).unwrap();
    let content = site.content();
    let mut document = Document::clone(session.document());
    let mut view = session.view().clone();
    view.debug_view = DebugView::Bounce;
    let pose = CameraPose { eye: CENTER.extend(800.0), pitch: -89.0, ..CameraPose::default() };
    let viewpoint = Viewpoint::from_pose(pose, &view, size);
    let mut renderer = GpuRenderer::headless(&session.machine()).unwrap();
    let target = renderer.backend.create_target(size, TargetKind::Opaque);

    let mut light_after = |frames: u32, azimuth: f64| {
        document.sun.azimuth = azimuth;
        let quality = Quality::highest(session.machine().error_px);
        let request = FrameRequest::new(&content, &document, &view, viewpoint, quality);
        renderer.select(&request);
        while renderer.stats().missing_tiles > 0 {
            renderer.receive(Duration::from_millis(50));
            renderer.select(&request);
        }
        (0..frames).for_each(|_| renderer.draw(&request, target, FrameStep::Sample(0)));
        let pixels = renderer.backend.read_pixels(target)().unwrap();
        pixels.into_iter().map(|[red, green, blue, _]| srgb_to_linear([red, green, blue]).y).collect::<Vec<_>>()
    };
    let morning = light_after(150, 90.0);
    let evening = light_after(30, 270.0);
    let converged = light_after(150, 270.0);
    let error = |light: &[f64]| {
        let differences = light.iter().zip(&converged).map(|(actual, expected)| (actual - expected).abs());
        differences.sum::<f64>() / converged.iter().sum::<f64>()
    };
    assert!(error(&morning) > 0.5 && error(&evening) < 0.06, "{} and {}", error(&morning), error(&evening));
}

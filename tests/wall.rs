//! A display wall: the pictures of its screens join into the single picture.

use escarp_core::no_wake;
use escarp_data::pyramid::Cache;
use escarp_engine::Session;
use escarp_engine::wall::{WallCamera, WallFrame, WallScene, WallScreen, WallStage, WallView};
use escarp_plan::{Backend, Quality};
use escarp_render::{Gpu, GpuRenderer};
use glam::{DVec2, UVec2};

use crate::test_dir::{SquareGrid, TestDir, TestImage, camera_flags, hill_height};

pub const SCREEN_SIZE: UVec2 = UVec2::new(161, 101);
pub const POSITIONS: [UVec2; 4] = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];

/// Writes a hill with imagery, a dashed road and labels, of which one lies where the four screens meet. Returns the
/// arguments that open them.
pub fn write_scene(dir: &TestDir) -> String {
    let rough_hill = |pos: DVec2| hill_height(pos) + 25.0 * (pos.x / 60.0).sin() * (pos.y / 45.0).cos();
    dir.write_dem("dem.tif", SquareGrid::new(300, 10.0), rough_hill);
    dir.write_raster("photo.tif", SquareGrid::new(300, 10.0), |pos| [(pos.x / 16.0 + 120.0) as u8, 130, 60]);
    dir.write_lines("road.shp", [vec![DVec2::new(-1200.0, -900.0), DVec2::new(900.0, 300.0)]]);
    let names = [("POINT(0 -60)", "Across the join"), ("POINT(40 -80)", "Collides"), ("POINT(-420 -700)", "Farm")];
    dir.write_wkt_csv("names.csv", "name", &names);
    let settings = "--set layers.road.dash_px=7 --set layers.road.width_px=4 --set sun.elevation=15";
    format!(
        "dem.tif photo.tif road.shp names.csv {settings} {}",
        camera_flags([0.0, -1700.0, 1200.0], [0.0, 0.0, 720.0])
    )
}

pub fn screen_flags(position: UVec2, bezel_px: UVec2) -> String {
    let [size, screen] = [SCREEN_SIZE, position + 1];
    format!(
        "--grid 2x2 --screen {},{} --bezel {}x{} --size {}x{}",
        screen.x, screen.y, bezel_px.x, bezel_px.y, size.x, size.y
    )
}

pub fn render_whole(dir: &TestDir, args: &str, bezel_px: UVec2) -> TestImage {
    let size = 2 * SCREEN_SIZE + bezel_px;
    dir.render_to_file(&format!("{args} --size {}x{}", size.x, size.y), "whole.png")
}

/// The part of a whole wall's picture that one screen covers.
pub fn part_of(whole: &TestImage, position: UVec2, bezel_px: UVec2) -> TestImage {
    let [left, top] = (position * (SCREEN_SIZE + bezel_px)).to_array().map(|side| side as usize);
    let [width, height] = SCREEN_SIZE.to_array().map(|side| side as usize);
    let rows = whole.colors.chunks(whole.width).skip(top).take(height);
    TestImage { width, colors: rows.flat_map(|row| &row[left..left + width]).copied().collect(), positions: Vec::new() }
}

/// Rounding differs a little with a region's corner, which can change a few samples on the edge of a triangle.
#[track_caller]
fn assert_is_part(screen: &TestImage, whole: &TestImage, position: UVec2, bezel_px: UVec2) {
    let part = part_of(whole, position, bezel_px);
    let (mean, fraction) = (screen.mean_difference(&part), screen.fraction_different(&part, 8));
    assert!(screen.width == part.width && mean < 0.3 && fraction < 0.001, "{position}: {mean}, {fraction}");
}

#[test]
fn the_rendered_screens_of_a_wall_join_into_the_single_picture_with_and_without_bezels() {
    let dir = TestDir::new();
    let args = format!("{} --samples 2 --title Elsewhere", write_scene(&dir));
    for bezel_px in [UVec2::ZERO, UVec2::new(13, 6)] {
        let whole = render_whole(&dir, &args, bezel_px);
        let text = whole.pixels_where(|color| color.iter().all(|&channel| channel > 245));
        let has_text_at = |x: f64| text.iter().any(|pixel| pixel.distance(DVec2::new(x, 100.0)) < 20.0);
        assert!(has_text_at(140.0) && has_text_at(195.0), "no label crosses the join");
        for position in POSITIONS {
            let screen = dir.render_to_file(&format!("{args} {}", screen_flags(position, bezel_px)), "screen.png");
            assert_is_part(&screen, &whole, position, bezel_px);
        }
    }
}

#[test]
fn a_top_down_screen_is_a_geotiff_of_its_own_part() {
    let dir = TestDir::with_flat_terrain(120);
    let args =
        "render dem.tif --set look.preset=unlit --set view.orthographic=true --set view.orthographic_height_m=1040";
    let corner_of = |position| {
        dir.run_ok(&format!("{args} {} -o screen.tif", screen_flags(position, UVec2::new(9, 6))));
        let [x, _, _, y, ..] = gdal::Dataset::open(dir.path("screen.tif")).unwrap().geo_transform().unwrap();
        DVec2::new(x, y)
    };
    // The wall is 208 pixels high, so a pixel is 5 m.
    assert!((corner_of(UVec2::ONE) - corner_of(UVec2::ZERO)).abs_diff_eq(DVec2::new(850.0, -535.0), 1e-3));
}

#[test]
fn a_screen_that_is_not_in_its_grid_is_wrong_usage() {
    let dir = TestDir::new();
    for flags in ["--grid 2x2", "--grid 2x2 --screen 3,1", "--grid 2x2 --screen 0,0", "--grid 9x9 --screen 1,1"] {
        assert_eq!(dir.status_and_stderr(&format!("render -o a.png {flags}")).0, 2, "{flags}");
    }
}

#[test]
fn moving_frames_at_a_low_quality_have_the_pixels_of_the_whole_wall() {
    let dir = TestDir::new();
    dir.run_ok(&format!("save {} -o scene.escarp", write_scene(&dir)));
    let bezel_px = UVec2::new(13, 6);
    let wall_size = 2 * SCREEN_SIZE + bezel_px;
    let mut session = Session::open(&[dir.path("scene.escarp")], Cache::at(dir.path("cache")), wall_size).unwrap();
    session.site().unwrap().build_pyramids(&Default::default()).unwrap();
    let (content, machine) = (session.site_content(1.0).unwrap(), session.machine());
    let scene = WallScene { content, document: session.document().clone(), view: session.view().clone(), machine };
    let moving_quality = Quality { pixel_size: 3, light_stride: 2, samples: 1, taps: 1, ..Quality::highest(2.0) };
    let camera = WallCamera::of(&scene.view).unwrap();
    let frame = WallFrame { number: 1, stage: WallStage::Moving, camera, moving_quality, labels: Default::default() };
    let gpu = Gpu::headless().unwrap();
    // Each screen pixel has the colour of the rendered pixel that it lies in.
    let draw = |screen: WallScreen, size: UVec2| {
        let mut view = WallView::new(GpuRenderer::new(gpu.clone(), &machine, no_wake()), screen, no_wake());
        while view.picture().is_none() || view.lacks_tiles() || view.has_new_tiles() {
            view.begin(frame.clone(), scene.clone(), size);
            while view.ready_number().is_none() || view.lacks_tiles() {
                view.work(&mut Vec::new());
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            view.swap();
        }
        let picture = view.picture().unwrap();
        let pixels = view.renderer.backend.read_pixels(picture.image.target)().unwrap();
        let color_at = |index: u32| {
            let at = (UVec2::new(index % size.x, index / size.x) + picture.screen_corner.as_uvec2()) / 3;
            let [red, green, blue, _] = pixels[(at.y * picture.image.size.x + at.x) as usize];
            [red, green, blue]
        };
        TestImage {
            width: size.x as usize,
            colors: (0..size.x * size.y).map(color_at).collect(),
            positions: Vec::new(),
        }
    };
    let whole = draw(WallScreen::ALONE, wall_size);
    for position in [UVec2::X, UVec2::ONE] {
        let screen = draw(WallScreen::new(UVec2::splat(2), position, bezel_px).unwrap(), SCREEN_SIZE);
        assert_is_part(&screen, &whole, position, bezel_px);
    }
}

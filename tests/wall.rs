//! A display wall: the pictures of its screens join into the single picture.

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

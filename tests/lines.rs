//! Draped lines: width, position, occlusion and fading.

use glam::DVec2;

use crate::test_dir::{SquareGrid, TestDir, TestImage, UNLIT, hill_height};

/// Renders yellow lines on black terrain, so that a pixel's colour tells how much of the pixel a line covers.
fn render_lines(
    height: fn(DVec2) -> f64,
    lines: Vec<Vec<DVec2>>,
    settings: &str,
    eye: [f64; 3],
    target: [f64; 3],
) -> TestImage {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(800, 10.0), height);
    dir.write_raster("black.tif", SquareGrid::new(10, 900.0), |_| [0_u8; 3]);
    dir.write_lines("road.shp", lines);
    dir.render(&format!("dem.tif black.tif road.shp {UNLIT} --set layers.road.color=#ffff00 {settings}"), eye, target)
}

/// The fraction of a pixel that a line covers. Subtracting blue cancels the sky, which is at least as blue as red.
fn line_coverage([red, _, blue]: [u8; 3]) -> f64 {
    f64::from(red.saturating_sub(blue)) / 255.0
}

/// A 6 km line from west to east, slightly skewed so that it does not follow the DEM's grid.
fn west_east_line(y: f64) -> Vec<DVec2> {
    vec![DVec2::new(-3000.0, y), DVec2::new(3000.0, y + 7.0)]
}

/// The total width of the lines that cross a column, in pixels.
fn line_width_in_column(image: &TestImage, column: usize) -> f64 {
    image.colors.iter().skip(column).step_by(image.width).map(|&color| line_coverage(color)).sum()
}

#[test]
fn a_line_keeps_its_pixel_width_at_every_distance_when_seen_from_eye_height() {
    for distance in [4.0, 40.0, 400.0, 3000.0] {
        let image = render_lines(
            |_| 0.0,
            vec![west_east_line(distance)],
            "--set layers.road.width_px=4",
            [0.0, 0.0, 1.7],
            [0.0, 50.0, 0.0],
        );
        for column in 0..image.width {
            let width = line_width_in_column(&image, column);
            assert!((width - 4.0).abs() < 0.25, "{width} px at {distance} m, in column {column}");
        }
    }
}

#[test]
fn a_single_segment_across_a_hill_is_draped_without_gaps() {
    let image = render_lines(hill_height, vec![west_east_line(-100.0)], "", [0.0, -1200.0, 900.0], [0.0, 0.0, 600.0]);
    assert!((0..image.width).all(|column| line_width_in_column(&image, column) > 2.2));
    assert!(
        image
            .surface_pixels()
            .filter(|&(_, color)| line_coverage(color) > 0.9)
            .all(|(point, _)| (point.y + 96.5).abs() < 40.0)
    );
}

#[test]
fn a_hill_hides_the_line_behind_it() {
    let image = render_lines(hill_height, vec![west_east_line(600.0)], "", [0.0, -1200.0, 620.0], [0.0, 0.0, 600.0]);
    assert!(line_width_in_column(&image, 160) == 0.0 && line_width_in_column(&image, 10) > 2.0);
}

#[test]
fn crowded_lines_fade_in_the_distance_but_not_nearby() {
    let lines = (0..390).map(|index| west_east_line(f64::from(index) * 20.0 - 3900.0)).collect();
    let image = render_lines(|_| 0.0, lines, "", [0.0, -3900.0, 40.0], [0.0, -3700.0, 0.0]);
    let far: Vec<_> =
        image.surface_pixels().filter(|(point, _)| point.y > -3000.0).map(|(_, color)| line_coverage(color)).collect();
    assert!(far.iter().sum::<f64>() / (far.len() as f64) < 0.2);
    assert!(image.surface_pixels().any(|(point, color)| point.y < -3800.0 && line_coverage(color) > 0.9));
}

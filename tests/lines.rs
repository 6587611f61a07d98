//! Draped lines: their width, their place, and when they are hidden.

use glam::DVec2;

use crate::place::{Picture, Place, Square, UNLIT, hill};

/// Yellow lines on black ground, so that a pixel's value is its share of ink.
fn draw(height: fn(DVec2) -> f64, lines: Vec<Vec<DVec2>>, settings: &str, eye: [f64; 3], target: [f64; 3]) -> Picture {
    let place = Place::new();
    place.dem("dem.tif", Square::new(800, 10.0), height);
    place.raster("black.tif", Square::new(10, 900.0), |_| [0_u8; 3]);
    place.lines("road.shp", lines);
    place.render(&format!("dem.tif black.tif road.shp {UNLIT} --set layers.road.color=#ffff00 {settings}"), eye, target)
}

/// The sky has as much blue as red, and the ground none of either.
fn ink([red, _, blue]: [u8; 3]) -> f64 {
    f64::from(red.saturating_sub(blue)) / 255.0
}

fn across(y: f64) -> Vec<DVec2> {
    vec![DVec2::new(-3000.0, y), DVec2::new(3000.0, y + 7.0)]
}

fn ink_in_column(picture: &Picture, column: usize) -> f64 {
    picture.colors.iter().skip(column).step_by(picture.width).map(|&color| ink(color)).sum()
}

#[test]
fn a_set_width_holds_at_every_distance_from_eye_height() {
    for distance in [4.0, 40.0, 400.0, 3000.0] {
        let picture =
            draw(|_| 0.0, vec![across(distance)], "--set layers.road.width_px=4", [0.0, 0.0, 1.7], [0.0, 50.0, 0.0]);
        for column in 0..picture.width {
            let width = ink_in_column(&picture, column);
            assert!((width - 4.0).abs() < 0.25, "{width} px at {distance} m, in column {column}");
        }
    }
}

#[test]
fn two_vertices_either_side_of_a_hill_make_a_whole_line() {
    let picture = draw(hill, vec![across(-100.0)], "", [0.0, -1200.0, 900.0], [0.0, 0.0, 600.0]);
    assert!((0..picture.width).all(|column| ink_in_column(&picture, column) > 2.2));
    assert!(picture.ground().filter(|&(_, color)| ink(color) > 0.9).all(|(point, _)| (point.y + 96.5).abs() < 40.0));
}

#[test]
fn a_hill_hides_the_line_behind_it() {
    let picture = draw(hill, vec![across(600.0)], "", [0.0, -1200.0, 620.0], [0.0, 0.0, 600.0]);
    assert!(ink_in_column(&picture, 160) == 0.0 && ink_in_column(&picture, 10) > 2.0);
}

#[test]
fn crowded_lines_fade_with_distance_and_near_ones_do_not() {
    let lines = (0..390).map(|index| across(f64::from(index) * 20.0 - 3900.0)).collect();
    let picture = draw(|_| 0.0, lines, "", [0.0, -3900.0, 40.0], [0.0, -3700.0, 0.0]);
    let far: Vec<_> = picture.ground().filter(|(point, _)| point.y > -3000.0).map(|(_, color)| ink(color)).collect();
    assert!(far.iter().sum::<f64>() / (far.len() as f64) < 0.2);
    assert!(picture.ground().any(|(point, color)| point.y < -3800.0 && ink(color) > 0.9));
}

//! Labels: where they stand, and when they give way.

use glam::DVec2;

use crate::place::{Picture, Place, Square, UNLIT};

const WORDS: &str = "dem.tif photo.tif names.csv --set layers.names.point_px=0";

fn letters(picture: &Picture) -> Vec<DVec2> {
    picture.pixels(|color| color.iter().all(|&it| it > 190))
}

#[test]
fn a_label_stands_over_its_point_in_a_halo_and_those_that_collide_give_way() {
    let place = Place::level(120);
    let draw = |points: &[&str]| {
        place.table("names.csv", "name", &points.iter().map(|&point| (point, "Хижина ΑΩ")).collect::<Vec<_>>());
        place.plan(WORDS, 1.0)
    };
    let one = draw(&["POINT(0 0)"]);
    let middle = letters(&one).iter().sum::<DVec2>() / letters(&one).len() as f64;
    assert!((middle.x - 160.0).abs() < 8.0 && (78.0..92.0).contains(&middle.y), "{middle}");
    assert!(one.pixels(|[red, ..]| red < 60).len() > letters(&one).len());
    assert_eq!(draw(&["POINT(0 0)", "POINT(45 3)", "POINT(-45 -3)"]).colors, one.colors);
    assert_eq!(letters(&draw(&["POINT(0 0)", "POINT(0 50)"])).len(), 2 * letters(&one).len());
}

#[test]
fn a_hill_hides_the_label_behind_it() {
    let place = Place::level(120);
    place.dem("dem.tif", Square::new(200, 10.0), |at| 100.0 + (60.0 - at.y.abs() / 2.0).max(0.0));
    place.table("names.csv", "name", &[("POINT(0 400)", "Hamlet")]);
    let from_height = |z| {
        let draw = |more| place.render(&format!("{WORDS} {UNLIT} {more}"), [0.0, -400.0, z], [0.0, 400.0, 100.0]);
        draw("").share_unlike(&draw("--set layers.names.visible=false"), 20)
    };
    assert_eq!(from_height(180.0), 0.0);
    assert!(from_height(260.0) > 0.001);
}

#[test]
fn letters_that_no_font_has_are_reported() {
    let place = Place::level(120);
    place.table("names.csv", "name", &[("POINT(0 0)", "Zürich"), ("POINT(0 9)", "\u{10fff0}")]);
    assert!(place.findings("names.csv dem.tif").contains("letters of \\\"\u{10fff0}"));
}

//! Labels: placement, collisions, occlusion and missing glyphs.

use glam::DVec2;

use crate::place::{Picture, Place, Square, UNLIT};

const WORDS: &str = "dem.tif photo.tif names.csv --set layers.names.point_px=0";

/// The near-white pixels, which are the text of the labels.
fn letters(image: &Picture) -> Vec<DVec2> {
    image.pixels(|color| color.iter().all(|&channel| channel > 190))
}

#[test]
fn a_label_is_drawn_above_its_point_with_a_halo_and_colliding_labels_are_dropped() {
    let dir = Place::level(120);
    let draw = |points: &[&str]| {
        dir.table("names.csv", "name", &points.iter().map(|&point| (point, "Хижина ΑΩ")).collect::<Vec<_>>());
        dir.plan(WORDS, 1.0)
    };
    let single = draw(&["POINT(0 0)"]);
    let center = letters(&single).iter().sum::<DVec2>() / letters(&single).len() as f64;
    assert!((center.x - 160.0).abs() < 8.0 && (78.0..92.0).contains(&center.y), "{center}");
    // The dark pixels are the halo.
    assert!(single.pixels(|[red, ..]| red < 60).len() > letters(&single).len());
    assert_eq!(draw(&["POINT(0 0)", "POINT(45 3)", "POINT(-45 -3)"]).colors, single.colors);
    assert_eq!(letters(&draw(&["POINT(0 0)", "POINT(0 50)"])).len(), 2 * letters(&single).len());
}

#[test]
fn a_hill_hides_the_label_behind_it() {
    let dir = Place::level(120);
    dir.dem("dem.tif", Square::new(200, 10.0), |pos| 100.0 + (60.0 - pos.y.abs() / 2.0).max(0.0));
    dir.table("names.csv", "name", &[("POINT(0 400)", "Hamlet")]);
    let label_coverage = |eye_z| {
        let draw = |flags| dir.render(&format!("{WORDS} {UNLIT} {flags}"), [0.0, -400.0, eye_z], [0.0, 400.0, 100.0]);
        draw("").share_unlike(&draw("--set layers.names.visible=false"), 20)
    };
    assert_eq!(label_coverage(180.0), 0.0);
    assert!(label_coverage(260.0) > 0.001);
}

#[test]
fn characters_missing_from_every_font_are_reported() {
    let dir = Place::level(120);
    dir.table("names.csv", "name", &[("POINT(0 0)", "Zürich"), ("POINT(0 9)", "\u{10fff0}")]);
    assert!(dir.findings("names.csv dem.tif").contains("letters of \\\"\u{10fff0}"));
}

//! Two eyes, depth maps and panoramas.

use glam::DVec2;

use crate::picture::is_red;
use crate::place::{Place, Square, UNLIT, aim};

/// Level ground, with a red spot.
fn spotted(spot: DVec2) -> Place {
    let place = Place::level(0);
    place.raster(
        "photo.tif",
        Square::new(500, 4.0),
        |at| if at.distance(spot) < 24.0 { [255_u8, 0, 0] } else { [100; 3] },
    );
    place
}

#[test]
fn the_eyes_differ_by_the_parallax_of_the_distance_and_never_in_height() {
    let words = format!("dem.tif photo.tif {UNLIT} {}", aim([0.0, -800.0, 300.0], [0.0, -500.0, 100.0]));
    for north in [-640.0, 0.0] {
        let place = spotted(DVec2::Y * north);
        let [left, right] =
            place.picture(&format!("{words} --layout side-by-side --size 1200x500 --fov 60"), "a.png").halves();
        let shift = right.middle_of(is_red) - left.middle_of(is_red);
        // The horizon is 10 px apart, and what is 300 m along the axis not at all.
        let distance_m = DVec2::new(north + 800.0, -200.0).dot(DVec2::new(300.0, -200.0).normalize());
        assert!((shift - DVec2::X * 10.0 * (1.0 - 300.0 / distance_m)).length() < 0.5, "{shift} at {distance_m} m");
        let both = place.picture(&format!("{words} --layout anaglyph --size 600x500 --fov 60"), "b.png");
        let mixed = left.colors.iter().zip(&right.colors).map(|(left, right)| [left[0], right[1], right[2]]);
        assert!(mixed.eq(both.colors));
    }
}

#[test]
fn a_depth_map_runs_with_the_inverse_of_the_distance() {
    let place = Place::level(100);
    let words = format!("dem.tif photo.tif {UNLIT} {}", aim([0.0, -800.0, 300.0], [0.0, 0.0, 100.0]));
    let [image, depth] = place.picture(&format!("{words} --layout depth --size 400x200"), "a.png").halves();
    assert_eq!(image.colors, place.picture(&format!("{words} --size 200x200"), "b.png").colors);
    // On a plane, that is linear in the row.
    let grey = |row: usize| f64::from(depth.colors[row * 200 + 100][0]);
    assert!(grey(0) == 0.0 && grey(199) > 252.0 && (grey(100) + grey(180) - 2.0 * grey(140)).abs() <= 2.0);
    assert!(grey(180) - grey(100) > 100.0);
}

#[test]
fn a_panorama_shows_each_place_at_its_bearing_and_has_no_seam() {
    let place = spotted(DVec2::new(-200.0, -200.0));
    let view = aim([0.0, 0.0, 300.0], [100.0, 0.0, 300.0]);
    let words = format!("dem.tif photo.tif --layout panorama --size 720x360 --samples 2 {view}");
    // It is 135° to the right of east, where two faces of the cube meet.
    let spot = place.picture(&format!("{words} {UNLIT}"), "a.jpg").middle_of(is_red) / 2.0;
    assert!(spot.distance(DVec2::new(180.0 + 135.0, 90.0 + 0.5_f64.sqrt().atan().to_degrees())) < 0.6, "{spot}");
    assert!(place.tool("gdalinfo -mdd xml:XMP a.jpg").contains("GPano:ProjectionType=\"equirectangular\""));
    let lit = place.picture(&format!("{words} --set look.detail=0 --set sun.elevation=80"), "b.png");
    for row in [120, 160, 225, 300].map(|row| &lit.colors[row * 720..][..720]) {
        let steps = row.iter().zip(row.iter().cycle().skip(1)).map(|(a, b)| a[1].abs_diff(b[1]));
        assert!(steps.max().unwrap() <= 3);
    }
}

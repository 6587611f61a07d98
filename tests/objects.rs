//! Buildings, boxes and trees: their shapes, their seats, and their part in the light.

use glam::DVec3;

use crate::place::{Place, Square, UNLIT};

fn footprint(x: f64) -> String {
    format!("POLYGON(({x} -20,{0} -20,{0} 20,{x} 20,{x} -20))", x + 40.0)
}

#[test]
fn footprints_rise_by_their_field_to_level_roofs_on_walls_that_reach_the_ground() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(200, 10.0), |at| 100.0 + 0.2 * at.x);
    place.table(
        "blocks.csv",
        "floors",
        &[(&footprint(-100.0), "10"), (&footprint(-20.0), "\"7,5\""), (&footprint(60.0), "n/a")],
    );
    let words = "blocks.csv dem.tif --set layers.blocks.height_field=floors --set layers.blocks.height_factor=3 --set layers.blocks.height_m=9";
    let plan = place.plan(words, 1.0);
    for (x, height) in [(-80.0, 30.0), (0.0, 22.5), (80.0, 9.0)] {
        let roof: Vec<_> =
            plan.ground().map(|it| it.0).filter(|at| (at.x - x).abs() < 18.0 && at.y.abs() < 18.0).collect();
        assert!(roof.len() > 1000 && roof.iter().all(|at| (at.z - (100.0 + 0.2 * x + height)).abs() < 0.01), "{x}");
    }
    assert!(place.findings(words).contains("1 of its objects have no usable height"));
    let from_below = place.render(&format!("{words} {UNLIT}"), [-130.0, -30.0, 76.0], [-80.0, 0.0, 84.0]);
    assert!(
        from_below.ground().all(|(at, _)| (at.x + 80.0).abs() > 19.9 || at.y.abs() > 19.9),
        "no ground shows under the walls"
    );
}

#[test]
fn points_become_what_their_field_names_with_its_height_and_heading() {
    let place = Place::level(0);
    place.table("town.csv", "kind,height,heading", &[("POINT(0 0)", "building,25,90"), ("POINT(200 0)", "tree,18,0")]);
    let [min, max] = place.plan("dem.tif town.csv", 0.1).bounds_above(124.9);
    assert!((max - min).abs_diff_eq(DVec3::new(14.0, 10.0, 0.0), 0.3) && (max.z - 125.0).abs() < 0.01, "{min} {max}");
    let tree = place.render(&format!("dem.tif town.csv {UNLIT}"), [200.0, -40.0, 109.0], [200.0, 0.0, 109.0]);
    let [min, max] = tree.bounds_above(100.05);
    assert!(min.z < 100.5 && (max.z - 118.0).abs() < 1.0 && (min.x.midpoint(max.x) - 200.0).abs() < 1.0, "{min} {max}");
}

#[test]
fn faces_in_space_keep_their_own_heights() {
    let place = Place::level(0);
    let tent = "MULTIPOLYGON Z(((-30 -20 100,0 -20 140,0 20 140,-30 20 100,-30 -20 100)),((30 -20 100,0 -20 140,0 20 140,30 20 100,30 -20 100)))";
    place.table("buildings.csv", "id", &[(tent, "1")]);
    let picture = place.plan("dem.tif buildings.csv", 0.5);
    let roof: Vec<_> = picture.ground().map(|it| it.0).filter(|at| at.z > 100.1).collect();
    assert!(roof.len() > 9000 && roof.iter().all(|at| (at.z - 140.0 + at.x.abs() * 4.0 / 3.0).abs() < 0.02));
}

#[test]
fn a_building_out_of_view_casts_a_shadow_of_the_right_length() {
    let place = Place::level(200);
    place.table("buildings.csv", "height", &[(&footprint(-140.0), "40")]);
    let words =
        "dem.tif buildings.csv --set look.debug=irradiance --set sun.azimuth=270 --set sun.elevation=21.8 --fov 4";
    let picture = place.render(words, [0.0, 0.0, 1000.0], [0.0; 3]);
    let light = |x: f64, y: f64| picture.mean(|at| (at.x - x).abs() < 1.0 && (at.y - y).abs() < 1.0).y;
    assert!(picture.bounds_above(101.0)[1].z < 0.0, "the building is not in the picture");
    assert!(light(-3.0, 0.0) < 0.5 * light(3.0, 0.0) && light(-20.0, 28.0) > 0.9 * light(3.0, 0.0));
}

#[test]
fn a_red_wall_tints_the_white_ground_beside_it_and_not_that_behind() {
    let place = Place::level(235);
    place.table("wall.csv", "id", &[("POLYGON Z((0 -60 99,0 60 99,0 60 112,0 -60 112,0 -60 99))", "1")]);
    let redness = |color: &str| {
        let words = format!(
            "dem.tif photo.tif wall.csv --set layers.wall.color={color} --set look.debug=bounce --set sun.azimuth=270"
        );
        let picture = place.render(&words, [0.0, -12.0, 200.0], [0.0, 0.0, 100.0]);
        [-1.5, 1.5].map(|x| picture.mean(|at| (at.x - x).abs() < 1.0 && at.y.abs() < 20.0 && at.z < 100.1).x)
    };
    let ([beside, behind], [black_beside, black_behind]) = (redness("#ff0000"), redness("#000000"));
    assert!(black_beside < 0.02 && beside > 0.3, "{beside} {black_beside}");
    // Behind it, the wall's shaded face still gives back some of the sky's light and the far ground's.
    assert!(behind - black_behind < 0.15 * beside, "{behind} against {beside}");
    let shaded = |color| {
        let words = format!(
            "dem.tif photo.tif wall.csv back.csv --set layers.wall.color={color} --set layers.back.color=#000000 --set look.debug=bounce --set sun.azimuth=270"
        );
        place
            .render(&words, [0.0, -12.0, 200.0], [0.0, 0.0, 100.0])
            .mean(|at| (0.7..3.0).contains(&at.x) && at.y.abs() < 20.0 && at.z < 100.1)
            .x
    };
    place.table("back.csv", "id", &[("POLYGON Z((0.3 -60 99,0.3 60 99,0.3 60 112,0.3 -60 112,0.3 -60 99))", "1")]);
    assert!(shaded("#ff0000") < 0.02 * beside, "with a black back, no red comes through: {}", shaded("#ff0000"));
}

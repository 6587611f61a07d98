//! Lines of sight and viewsheds.

use glam::DVec2;

use crate::place::{CENTER, Place, Square};
use crate::study::{Band, assert_figures, on_map};

const EARTH_M: f64 = 6_371_008.8;
const SIGHT: &str =
    "tool = 'sight'; observer_m = 2; target_m = 2; curvature = false; refraction = 0; buildings = false";

/// Of a DEM, at a place in its pixels less a half.
fn bilinear(dem: &Band, at: DVec2) -> f64 {
    let corner = at.floor().min(DVec2::new(dem.width as f64, (dem.values.len() / dem.width) as f64) - 2.0);
    let (first, within) = (corner.y as usize * dem.width + corner.x as usize, at - corner);
    let along = |row: usize| dem.values[row] * (1.0 - within.x) + dem.values[row + 1] * within.x;
    along(first) * (1.0 - within.y) + along(first + dem.width) * within.y
}

/// The figures that this prints are those in `docs/analysis.md`.
#[test]
fn a_viewshed_of_real_mountains_agrees_with_a_ray_to_every_cell() {
    let place = Place::new();
    place.write("elk.tif", include_bytes!("../data/demo/elk-mountains.tif"));
    place.tool("gdalwarp -q -t_srs EPSG:26913 -te 314500 4312700 321900 4317900 -tr 10 10 -r cubic -ot Float32 elk.tif dem.tif");
    let dem = place.band("dem.tif");
    for (x, y, eye_m, target_m) in
        [(318_205.0, 4_315_305.0, 30.0, 0.0), (316_012.3, 4_313_877.7, 1.7, 0.0), (320_505.0, 4_316_405.0, 10.0, 1.7)]
    {
        place.succeed(&format!(
            "viewshed dem.tif --at {x},{y} --observer-height {eye_m} --target-height {target_m} -o ours.tif"
        ));
        place.tool(&format!(
            "gdal_viewshed -q -ox {x} -oy {y} -oz {eye_m} -tz {target_m} -cc 0.87 -vv 1 dem.tif gdal.tif"
        ));
        let eye = dem.map_from_pixel.inverse().transform_point2(DVec2::new(x, y)) - 0.5;
        let slope = |at: DVec2, lift_m: f64| {
            let distance_m = 10.0 * at.distance(eye);
            (bilinear(&dem, at) + lift_m - bilinear(&dem, eye) - eye_m) / distance_m
                - 0.87 * distance_m / (2.0 * EARTH_M)
        };
        let is_seen = |index: usize| {
            let target = DVec2::new((index % dem.width) as f64, (index / dem.width) as f64);
            let (aim, steps) = (slope(target, target_m), (4.0 * target.distance(eye)).ceil() as u32);
            !(1..steps).rev().any(|step| slope(eye.lerp(target, f64::from(step) / f64::from(steps)), 0.0) > aim)
        };
        let exact: Vec<_> = (0..dem.values.len()).map(|index| f64::from(is_seen(index))).collect();
        let (ours, gdal) = (place.band("ours.tif").values, place.band("gdal.tif").values);
        let share = |a: &[f64], b: &[f64]| a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64;
        let shares =
            [share(&ours, &exact), share(&ours, &gdal), share(&gdal, &exact), share(&exact, &vec![1.0; exact.len()])];
        println!("ours with rays, ours with GDAL, GDAL with rays, visible: {shares:.4?}");
        assert!(shares[0] >= 0.99 && shares[1] >= 0.97 && shares[3] > 0.015, "{shares:?}");
    }
}

#[test]
fn the_horizon_is_where_curvature_and_refraction_put_it() {
    let place = Place::new();
    place.dem("sea.tif", Square::new(501, 100.0), |_| 0.0);
    let visible = |flags: &str| {
        place.json(&format!("viewshed sea.tif --at {} --observer-height 20 --radius 24000 {flags}", on_map(0.0, 0.0)))
    };
    let disc = |refraction: f64| std::f64::consts::TAU * EARTH_M * 20.0 / (1.0 - refraction);
    assert_figures(&visible("--refraction 0"), &[("visible_m2", disc(0.0))], 0.01);
    assert_figures(&visible("--refraction 0.25"), &[("visible_m2", disc(0.25))], 0.01);
    assert_figures(
        &visible("--no-curvature"),
        &[("visible_m2", std::f64::consts::PI * 24_000.0_f64.powi(2)), ("hidden_m2", 0.0)],
        0.001,
    );

    // From 2 m up the horizon is 5,048 m off, and as far again beyond it a target must be as tall.
    let keys = SIGHT.replace("curvature = false", "curvature = true").replace("target_m = 2", "target_m = 1");
    place.project("sea.tif", &keys, &[[0.0, 0.0], [10_096.0, 0.0]]);
    let figures = place.measure("");
    assert_eq!(figures["target"], "hidden");
    assert_figures(&figures, &[("needed_m", 2.0)], 0.001);
}

#[test]
fn what_is_in_or_behind_a_void_is_never_visible() {
    let place = Place::new();
    let ground = |at: DVec2| match at {
        _ if (at - DVec2::X * 100.0).abs().max_element() < 20.0 => f64::NAN,
        _ if (at.x - 200.0).abs() < 5.0 => 150.0,
        _ => 100.0,
    };
    place.dem("dem.tif", Square::new(301, 2.0), ground);
    let figures = place.json(&format!("viewshed dem.tif --at {} -o seen.tif", on_map(0.0, 0.0)));
    let seen = place.band("seen.tif");
    assert_eq!(
        [[0.0, 0.0], [60.0, 0.0], [150.0, 100.0], [-300.0, 300.0], [250.0, 0.0]].map(|[x, y]| seen.at(x, y)),
        [1.0, 1.0, 1.0, 1.0, 0.0]
    );
    assert!(
        seen.at(100.0, 0.0).is_nan() && seen.at(150.0, 0.0).is_nan() && figures["unknown_m2"].as_f64() > Some(5000.0)
    );
    let verdicts = [60.0, 150.0, 250.0, -900.0].map(|x| {
        place.project("dem.tif", SIGHT, &[[0.0, 0.0], [x, 0.0]]);
        place.measure("")["target"].as_str().unwrap().to_owned()
    });
    assert_eq!(verdicts, ["visible", "unknown", "hidden", "unknown"]);
    for at in [on_map(100.0, 0.0), on_map(5000.0, 0.0)] {
        let (status, message) = place.fail(&format!("viewshed dem.tif --at {at} -o seen.tif"));
        assert!(status == 1 && message.contains("void or past the edge of dem"), "{message}");
    }
    assert_eq!(place.band("seen.tif").at(60.0, 0.0), 1.0, "a failed job leaves the earlier file");
    assert!(
        place.fail(&format!("viewshed dem.tif --at {} -o dem.tif", on_map(0.0, 0.0))).1.contains("one of the inputs")
    );
}

#[test]
fn buildings_block_the_view_if_asked_and_observers_are_counted() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(301, 2.0), |_| 100.0);
    place.table("buildings.csv", "height", &[("POLYGON((-11 -41,11 -41,11 41,-11 41,-11 -41))", "12")]);
    place.table("trees.csv", "height", &[("POINT(-100 100)", "30")]);
    let words = format!(
        "viewshed dem.tif buildings.csv trees.csv --at {} --at {} -o seen.tif",
        on_map(-100.0, 0.0),
        on_map(100.0, 0.0)
    );
    let counts = |flags: &str| {
        place.succeed(&format!("{words} {flags}"));
        [[-50.0, 0.0], [50.0, 0.0], [0.0, 0.0], [0.0, 200.0], [-100.0, 120.0]]
            .map(|[x, y]| place.band("seen.tif").at(x, y))
    };
    assert_eq!([counts(""), counts("--buildings")], [[2.0; 5], [1.0, 1.0, 0.0, 2.0, 2.0]]);

    place.project(
        "dem.tif buildings.csv",
        &SIGHT.replace("buildings = false", "buildings = true"),
        &[[-100.0, 0.0], [100.0, 0.0]],
    );
    assert_figures(
        &place.measure("-o sight.shp"),
        &[("blocked_m", 88.5), ("needed_m", 2.0 + 10.0 * 200.0 / 90.0)],
        0.01,
    );
    let (stretches, _) = place.features("sight.shp");
    assert_eq!(
        stretches.iter().map(|(_, fields)| fields["ground"].as_str().unwrap()).collect::<Vec<_>>(),
        ["visible", "hidden"]
    );
}

#[test]
fn a_result_is_the_same_from_a_dem_in_feet_and_is_drawn_where_it_lies() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(200, 10.0), |at| if (at.x - 300.0).abs() < 10.0 { 160.0 } else { 100.0 });
    place.raster("photo.tif", Square::new(100, 20.0), |_| [0_u8, 0, 255]);
    let keys = SIGHT.replace("'sight'", "'viewshed'; radius_m = 600");
    place.project("dem.tif photo.tif", &keys, &[[0.0, 0.0]]);
    let (figures, picture) = (place.measure(""), place.plan("item.escarp", 8.0));
    let [seen, hidden, beyond] = [-300.0, 450.0, -700.0].map(|x| picture.color_at(x, 0.0));
    assert!(seen == [255, 0, 0] && hidden[2] < 128 && beyond == [0, 0, 255], "{seen:?} {hidden:?} {beyond:?}");

    let (crs, corners) = (
        "+proj=utm +zone=10 +datum=WGS84 +units=ft",
        [-1000.0, 1000.0].map(|by| (CENTER + DVec2::new(by, -by)) / 0.3048),
    );
    place.write("feet.prj", crs);
    place.tool(&format!(
        "gdal_translate -q -a_srs feet.prj -a_ullr {} {} {} {} dem.tif feet.tif",
        corners[0].x, corners[0].y, corners[1].x, corners[1].y
    ));
    place.project("feet.tif --set layers.feet.height_unit=m", &keys, &[[0.0, 0.0]]);
    assert_figures(&place.measure("-o seen.tif"), &[("visible_m2", figures["visible_m2"].as_f64().unwrap())], 1e-3);
    assert_eq!([-300.0, 450.0].map(|x| place.band("seen.tif").on_map((CENTER + DVec2::X * x) / 0.3048)), [1.0, 0.0]);
}

#[test]
fn the_rim_of_a_void_on_a_slope_hides_nothing() {
    let place = Place::new();
    place.dem(
        "dem.tif",
        Square::new(200, 10.0),
        |at| if (200.0..400.0).contains(&at.x) { f64::NAN } else { 0.1 * at.x },
    );
    place.project("dem.tif", &SIGHT.replace("target_m = 2", "target_m = 0"), &[[-800.0, 0.0], [480.0, 0.0]]);
    assert_eq!(place.measure("")["target"], "unknown");
}

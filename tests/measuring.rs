//! Distances, areas and volumes, on surfaces whose answers are known.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use crate::place::{CENTER, Place, Square, slope};
use crate::study::{assert_figures, on_map};

const UTM_NAME: &str = "WGS 84 / UTM zone 10N";
/// Of the bowl: its depth is `BOWL` times the square of the distance from its middle.
const BOWL: f64 = 1e-3;

fn bowl(at: DVec2) -> f64 {
    100.0 + BOWL * at.length_squared()
}

fn circle(radius: f64) -> Vec<[f64; 2]> {
    (0..720).map(|step| (DVec2::from_angle(TAU * f64::from(step) / 720.0) * radius).into()).collect()
}

fn holed(height: impl Fn(DVec2) -> f64) -> impl Fn(DVec2) -> f64 {
    move |at| if (at - DVec2::X * 200.0).abs().max_element() < 20.0 { f64::NAN } else { height(at) }
}

#[test]
fn distances_on_a_plane_and_across_a_bowl_are_those_of_geometry() {
    let place = Place::new();
    place.dem("plane.tif", Square::new(500, 2.0), slope);
    place.project("plane.tif", "tool = 'distance'", &[[-100.3, -50.7], [199.7, 349.3]]);
    let (figures, sloped) = (place.measure(""), 500.0_f64.hypot(20.0));
    assert_figures(
        &figures,
        &[("map_m", 500.0), ("slope_m", sloped), ("ground_m", sloped), ("rise_m", 20.0), ("grade_pct", 4.0)],
        1e-5,
    );
    // Here true north is 0.576° west of the grid's.
    assert_figures(&figures, &[("bearing", 0.75_f64.atan().to_degrees() + 0.575)], 1e-4);
    assert_eq!(figures["dem"], "plane, 2 m cells");

    place.dem("bowl.tif", Square::new(500, 2.0), bowl);
    let figures = place.json(&format!("profile bowl.tif --at {} --at {}", on_map(-400.0, 0.0), on_map(300.0, 0.0)));
    let arc = |x: f64| (2.0 * BOWL * x * (2.0 * BOWL * x).hypot(1.0) + (2.0 * BOWL * x).asinh()) / (4.0 * BOWL);
    let truths = [("ground_m", arc(400.0) + arc(300.0)), ("descent_m", 160.0), ("climb_m", 90.0), ("lowest_m", 100.0)];
    assert_figures(&figures, &truths, 1e-4);
}

#[test]
fn areas_and_volumes_are_those_of_geometry() {
    let place = Place::new();
    place.dem("bowl.tif", Square::new(500, 2.0), bowl);
    place.project("bowl.tif", "tool = 'area'", &circle(400.0));
    let surface = PI / (6.0 * BOWL * BOWL) * ((1.0 + (2.0 * BOWL * 400.0).powi(2)).powf(1.5) - 1.0);
    assert_figures(
        &place.measure(""),
        &[("plan_m2", PI * 160_000.0), ("surface_m2", surface), ("outline_m", TAU * 400.0)],
        2e-4,
    );

    // Water or fill to a depth d has half the volume of its cylinder.
    let held = |depth: f64| PI * depth * depth / (2.0 * BOWL);
    place.project("bowl.tif", "tool = 'cut_fill'; level_m = 140", &circle(400.0));
    assert_figures(&place.measure("-o earth.tif"), &[("fill_m3", held(40.0)), ("cut_m3", held(120.0))], 1e-3);
    let earth = place.band("earth.tif");
    assert!(
        (earth.at(1.0, 1.0) - 40.0).abs() < 0.01 && earth.at(301.0, 1.0) < -50.0 && earth.at(391.0, 391.0).is_nan()
    );

    place.project("bowl.tif", "tool = 'flood'; level_m = 190", &[[30.0, 30.0]]);
    let figures = place.measure("");
    assert_figures(&figures, &[("area_m2", PI * 90_000.0), ("volume_m3", held(90.0)), ("deepest_m", 90.0)], 1e-3);
    assert_eq!(figures["remarks"].to_string(), "[]");
}

#[test]
fn a_polygon_of_a_few_cells_is_measured_as_closely() {
    let place = Place::new();
    place.dem("plane.tif", Square::new(60, 30.0), slope);
    let plot = [[3.0, 4.0], [43.0, 4.0], [43.0, 29.0], [3.0, 29.0]];
    place.project("plane.tif", "tool = 'area'", &plot);
    assert_figures(&place.measure(""), &[("surface_m2", 1000.0 * 1.05_f64.sqrt())], 1e-3);
    place.project("plane.tif", "tool = 'cut_fill'; level_m = 290", &plot);
    assert_figures(&place.measure(""), &[("cut_m3", 1000.0 * (slope(DVec2::new(23.0, 16.5)) - 290.0))], 1e-3);

    place.project("plane.tif", "tool = 'area'", &[plot[0], plot[2], plot[1], plot[3]]);
    assert!(place.fail("measure item.escarp --item it").1.contains("crosses itself"));
}

#[test]
fn cut_and_fill_compare_a_second_dem_whether_or_not_it_is_shown() {
    let place = Place::new();
    place.dem("ground.tif", Square::new(200, 5.0), slope);
    place.dem("design.tif", Square::new(400, 1.0), |at| slope(at) + at.x / 50.0);
    for shown in [true, false] {
        let files = format!("ground.tif design.tif --set layers.design.visible={shown}");
        let pad = [[-100.0, -50.0], [150.0, -50.0], [150.0, 50.0], [-100.0, 50.0]];
        place.project(&files, "tool = 'cut_fill'; level_m = 0; against = 'design'", &pad);
        let figures = place.measure("");
        assert_figures(&figures, &[("cut_m3", 10_000.0), ("fill_m3", 22_500.0)], 1e-3);
        assert_eq!(figures["dem"], "ground, 5 m cells, against design, 1 m cells");
    }
}

#[test]
fn what_crosses_a_void_or_the_edge_is_unknown() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(300, 2.0), holed(slope));
    for end in [[250.0, 0.0], [0.0, 400.0]] {
        place.project("dem.tif", "tool = 'profile'", &[[0.0, 0.0], end]);
        let figures = place.measure("");
        assert!(
            ["ground_m", "climb_m", "descent_m", "highest_m"].iter().all(|key| figures[key].is_null()),
            "{figures}"
        );
        for (keys, key) in [("tool = 'area'", "surface_m2"), ("tool = 'cut_fill'; level_m = 300", "fill_m3")] {
            place.project("dem.tif", keys, &[[0.0, 0.0], end, [200.0, 100.0]]);
            let figures = place.measure("");
            assert!(figures[key].is_null() && figures["plan_m2"].is_f64(), "{figures}");
        }
    }
}

#[test]
fn a_flood_stays_behind_a_ridge_and_is_unknown_beyond_a_void() {
    let place = Place::new();
    // Three pits in a row. The wall between the second and the third has a void in it.
    let pits = |at: DVec2| {
        if at.y.abs() < 60.0 && [-100.0, 100.0, 300.0].iter().any(|x| (at.x - x).abs() < 90.0) { 10.0 } else { 50.0 }
    };
    place.dem("dem.tif", Square::new(500, 2.0), holed(pits));
    place.project("dem.tif", "tool = 'flood'; level_m = 20", &[[100.0, 0.0]]);
    let (figures, depths) = (place.measure("-o depths.tif"), place.band("depths.tif"));
    assert_eq!([-101.0, 101.0, 451.0].map(|x| depths.at(x, 1.0)), [0.0, 10.0, 0.0]);
    assert!(
        depths.at(301.0, 1.0).is_nan() && figures["remarks"].to_string().contains("unknown") && depths.crs == UTM_NAME
    );
    assert_figures(&figures, &[("area_m2", 180.0 * 120.0 - 10.0 * 40.0)], 1e-9);
}

#[test]
fn a_profile_is_a_table_that_gdal_places_and_a_spreadsheet_takes_as_text() {
    let place = Place::new();
    place.dem("=dem.tif", Square::new(300, 2.0), holed(slope));
    let line = format!("--at {} --at {} --at {}", on_map(0.0, 0.0), on_map(250.0, 0.0), on_map(250.0, 35.0));
    place.succeed(&format!("profile =dem.tif {line} --step 20 -o way.csv"));
    let (rows, crs) = place.features("way.csv");
    let along: Vec<_> =
        rows.iter().map(|(_, fields)| fields["distance_m"].as_str().unwrap().parse::<f64>().unwrap()).collect();
    assert_eq!((&along[11..], crs.as_str()), (&[220.0, 240.0, 250.0, 260.0, 280.0, 285.0][..], UTM_NAME));
    assert_eq!((rows[14].0[0], rows[14].1["height_m"].as_str()), (DVec2::new(250.0, 10.0), Some("349")));
    assert!(rows[10].1["height_m"] == "" && rows[0].1["dem"].as_str().unwrap().starts_with("'=dem"));

    assert_eq!(place.json(&format!("profile =dem.tif {line} --step 500"))["climb_m"], serde_json::Value::Null);
    assert!(place.fail("profile =dem.tif --at -122,47 --at -122.1,47").1.contains("off the ground"));

    assert!(place.fail("contours =dem.tif --interval 20 -o way.shp").1.contains(".prj"));
    place.write("way.shp", "");
    assert!(place.fail(&format!("profile =dem.tif {line} -o way.csv")).1.contains(".prj"));
    assert_eq!(place.fail(&format!("profile =dem.tif {line} -o way.tif")).0, 2);
}

#[test]
fn one_place_in_two_crss_has_the_same_bearings_aspects_and_shadows() {
    let place = Place::new();
    place.dem("ten.tif", Square::new(300, 4.0), |at| 100.0 + (120.0 - at.length() / 2.0).max(0.0));
    // In the next zone, grid north is 4.4° from this one's.
    place.tool("gdalwarp -q -et 0 -t_srs EPSG:32611 -tr 4 4 -r cubic -dstnodata nan ten.tif eleven.tif");
    let spots = [[0.0, 0.0], [300.0, 170.0], [-180.0, 120.0], [-100.0, 330.0], [250.0, 300.0], [0.0, -300.0]];
    let [ten, eleven] = [("ten.tif", 32610), ("eleven.tif", 32611)].map(|(dem, code)| {
        let crs = |code| gdal::spatial_ref::SpatialRef::from_epsg(code).unwrap();
        let to_zone = gdal::spatial_ref::CoordTransform::new(&crs(32610), &crs(code)).unwrap();
        let spots = spots.map(|[x, y]| {
            let (mut x, mut y) = ([CENTER.x + x], [CENTER.y + y]);
            to_zone.transform_coords(&mut x, &mut y, &mut []).unwrap();
            [x[0], y[0]]
        });
        place.project_on_map(dem, "tool = 'distance'", &spots[..2]);
        let bearing = place.measure("")["bearing"].as_f64().unwrap();
        place.project_on_map(dem, "tool = 'coloring'; measure = 'aspect'; breaks = []; palette = 'magma'", &[]);
        place.measure("-o aspect.tif");
        place.project_on_map(
            dem,
            "tool = 'sun_hours'; date = '2026-12-21'; radius_m = 450; buildings = false",
            &spots[..1],
        );
        place.measure("-o sun.tif");
        let (aspect, sun) = (place.band("aspect.tif").on_map(spots[2].into()), place.band("sun.tif"));
        let words =
            format!("{dem} --coords EPSG:32610 --set sun.azimuth=270 --set sun.elevation=14 --set look.detail=0");
        let picture = place.render(&words, [0.0, -100.0, 1300.0], [0.0, 0.0, 100.0]);
        let is_shade =
            |(at, color): &(glam::DVec3, [u8; 3])| at.x > 260.0 && color[1] < picture.color_at(-400.0, 0.0)[1] - 25;
        let shade: Vec<_> = picture.ground().filter(is_shade).map(|(at, _)| at.truncate()).collect();
        (bearing, aspect, spots.map(|at| sun.on_map(at.into())), shade.iter().sum::<DVec2>().to_angle().to_degrees())
    });
    let is_alike = (ten.0 - eleven.0).abs() < 0.01 && (ten.1 - eleven.1).abs() < 1.5 && (ten.3 - eleven.3).abs() < 0.5;
    assert!(is_alike && (ten.3 - 0.58).abs() < 0.5, "{ten:?} {eleven:?}");
    assert!(
        (3..6).all(|spot| (ten.2[spot] - eleven.2[spot]).abs() < 0.2) && ten.2[3] < ten.2[5] - 0.5,
        "{ten:?} {eleven:?}"
    );
}

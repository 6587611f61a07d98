//! What the commands print, and how they fail.

use glam::DVec2;

use crate::place::{Place, Square, hill};

#[test]
fn probe_interpolates_the_finest_dem_and_knows_voids() {
    let place = Place::new();
    place.dem("wide.tif", Square::new(50, 30.0), |at| if at.x < -600.0 { f64::NAN } else { 0.5 * at.x + 0.25 * at.y });
    place.dem("inset.tif", Square::new(100, 1.0), |at| if at.y > 20.0 { f64::NAN } else { 7.0 });
    for files in ["wide.tif inset.tif", "inset.tif wide.tif"] {
        assert_eq!(place.probe(files, 203.0, -118.0), Some(72.0));
        assert_eq!(place.probe(files, 3.0, 4.0), Some(7.0));
        assert_eq!(place.probe(files, 0.0, 40.0), Some(10.0), "a void in the inset shows what is under it");
    }
    assert_eq!(place.probe("wide.tif", -700.0, 0.0), None);
    assert_eq!(place.probe("wide.tif", 751.0, 0.0), None);
}

#[test]
fn the_demo_is_in_degrees_and_takes_negative_coordinates() {
    // GDAL reads this from the cell in column 500 and row 300.
    let (x, y) = (-107.146_111_111_23 + 500.5 * 9.259_259_3e-5, 38.995_092_592_848 - 300.5 * 9.259_259_3e-5);
    let place = Place::new();
    let height = place.json(&format!("probe --at {x},{y}"))["height_m"].as_f64().unwrap();
    let dem = gdal::Dataset::open(place.path("cache/demo/elk-mountains.tif")).unwrap();
    let cell = dem.rasterband(1).unwrap().read_as::<f64>((500, 300), (1, 1), (1, 1), None).unwrap();
    assert!((height - cell.data()[0]).abs() < 0.01);
}

#[test]
fn info_gives_roles_keys_and_warnings() {
    let place = Place::new();
    place.dem("dem.v2.tif", Square::new(20, 10.0), hill);
    place.raster("far.tif", Square { middle: DVec2::splat(9e3), ..Square::new(20, 10.0) }, |_| [9_u8; 3]);
    place.lines("road.shp", [vec![DVec2::ZERO, DVec2::ONE]]);
    std::fs::remove_file(place.path("road.prj")).unwrap();
    let report = place.json("info far.tif road.shp road.shx dem.v2.tif");
    let [road, dem, far] = &report["layers"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&dem["role"], &far["role"], &road["role"]], ["elevation", "imagery", "vector"]);
    assert_eq!([&dem["key"], &dem["crs"]], ["layers.\"dem.v2\"", "EPSG:32610"]);
    assert!(far["warnings"][0].as_str().unwrap().contains("outside the ground"));
    assert!(road["warnings"][0].as_str().unwrap().contains("states no coordinate system"));
}

#[test]
fn wrong_usage_ends_with_status_two() {
    let place = Place::new();
    let (status, message) = place.fail("info --set look.fgo=0");
    assert!(status == 2 && message.contains("look.fog"), "{message}");
    for words in
        ["render -o a.png --size 30001x10", "render -o a.png --eye 1,2,3", "probe --at 1", "render -o a.png --fov 0"]
    {
        assert_eq!(place.fail(words).0, 2, "{words}");
    }
}

#[test]
fn bench_crosses_a_site_with_no_hole() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(1100, 4.0), hill);
    for route in ["fly", "walk"] {
        let report = place.json(&format!("bench dem.tif --route {route} --frames 12 --size 320x180"));
        assert!(report["frames_with_holes"] == 0 && report["triangles_median"].as_f64().unwrap() > 0.0, "{report}");
    }
}

#[test]
fn bench_reports_the_quality_that_a_target_leads_to() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(600, 4.0), hill);
    let bench = |frame_ms: f64| {
        let words = "bench dem.tif --frames 30 --size 320x180 --set look.preset=hillshade --set view.error_px=2";
        let report = place.json(&format!("{words} --set view.frame_ms={frame_ms}"));
        ["render_scale", "error_px", "triangles_median"].map(|key| report[key].as_f64().unwrap())
    };
    // No machine draws a frame in a nanosecond.
    let (ungoverned, hurried) = (bench(0.0), bench(1e-6));
    assert_eq!(ungoverned[..2], [1.0, 2.0]);
    assert!(hurried[0] < 1.0 && hurried[1] > 2.0 && hurried[2] < ungoverned[2], "{hurried:?}");
}

#[test]
fn prepared_tiles_serve_whatever_else_is_opened_with_them() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(1100, 10.0), hill);
    place.write("spots.csv", "wkt,name\nPOINT(560000 5200000),a\n");
    place.tool("ogr2ogr -a_srs EPSG:32610 spots.shp spots.csv");
    place.tool("ogr2ogr -t_srs EPSG:4326 spots.gpkg spots.shp");
    place.write("wells.csv", "lon,lat\n-122.2,46.95\n");
    assert_eq!(place.json("prepare dem.tif")["was_ready"], false);
    for other in ["spots.shp", "spots.gpkg", "wells.csv"] {
        assert_eq!(place.json(&format!("prepare dem.tif {other}"))["was_ready"], true, "{other}");
    }
}

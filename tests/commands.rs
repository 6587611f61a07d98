//! What the commands print, and how they fail.

use glam::DVec2;

use crate::place::{CENTER, Place, Square, hill};

fn probe(place: &Place, files: &str, at: DVec2) -> Option<f64> {
    place.json(&format!("probe {files} --at {},{}", CENTER.x + at.x, CENTER.y + at.y))["height_m"].as_f64()
}

#[test]
fn probe_interpolates_the_finest_dem_and_knows_voids() {
    let place = Place::new();
    place.dem("wide.tif", Square::new(50, 30.0), |at| if at.x < -600.0 { f64::NAN } else { 0.5 * at.x + 0.25 * at.y });
    place.dem("inset.tif", Square::new(100, 1.0), |at| if at.y > 20.0 { f64::NAN } else { 7.0 });
    for files in ["wide.tif inset.tif", "inset.tif wide.tif"] {
        assert_eq!(probe(&place, files, DVec2::new(203.0, -118.0)), Some(72.0));
        assert_eq!(probe(&place, files, DVec2::new(3.0, 4.0)), Some(7.0));
        assert_eq!(
            probe(&place, files, DVec2::new(0.0, 40.0)),
            Some(10.0),
            "a void in the inset shows what is under it"
        );
    }
    assert_eq!(probe(&place, "wide.tif", DVec2::new(-700.0, 0.0)), None);
    assert_eq!(probe(&place, "wide.tif", DVec2::new(751.0, 0.0)), None);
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
    assert!(far["warnings"][0].as_str().unwrap().contains("outside the elevation"));
    assert!(road["warnings"][0].as_str().unwrap().contains("states no coordinate system"));
}

#[test]
fn a_failure_names_its_file_and_keeps_the_earlier_picture() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(600, 10.0), hill);
    place.dem("void.tif", Square::new(20, 10.0), |_| f64::NAN);
    place.lines("road.shp", (0..9).map(|_| vec![DVec2::ZERO, DVec2::ONE]));
    for (whole, cut) in [("dem.tif", "cut.tif"), ("road.shp", "cut.shp")] {
        let bytes = std::fs::read(place.path(whole)).unwrap();
        std::fs::write(place.path(cut), &bytes[..bytes.len() / 2]).unwrap();
    }
    std::fs::write(place.path("kept.png"), "earlier").unwrap();
    for files in ["absent.tif", "cut.tif", "void.tif", "road.shp", "cut.shp dem.tif"] {
        let (status, message) = place.fail(&format!("render {files} -o kept.png --size 64x64"));
        assert!(status == 1 && message.contains(files.split(' ').next().unwrap()), "{files}: {message}");
        assert_eq!(std::fs::read(place.path("kept.png")).unwrap(), b"earlier");
    }
    assert_eq!(place.fail("render dem.tif -o kept.png --positions dem.tif").0, 1);
}

#[test]
fn wrong_usage_ends_with_status_two() {
    let place = Place::new();
    let (status, message) = place.fail("info --set look.fgo=0");
    assert!(status == 2 && message.contains("look.fog"), "{message}");
    for words in
        ["render -o a.png --size 9000x10", "render -o a.png --eye 1,2,3", "probe --at 1", "render -o a.png --fov 0"]
    {
        assert_eq!(place.fail(words).0, 2, "{words}");
    }
}

#[test]
fn the_cache_follows_its_source_and_survives_damage() {
    let place = Place::new();
    let was_ready = || place.json("prepare dem.tif")["was_ready"] == true;
    let view = || place.render("dem.tif --set look.preset=hillshade", [0.0, -9e3, 9e3], [0.0; 3]);
    place.dem("dem.tif", Square::new(700, 10.0), |_| 0.0);
    assert!(!was_ready() && was_ready());
    place.dem("dem.tif", Square::new(700, 10.0), hill);
    assert!(!was_ready());

    let before = view();
    for file in std::fs::read_dir(place.path("cache")).unwrap().map(|entry| entry.unwrap().path()) {
        let mut bytes = std::fs::read(&file).unwrap();
        bytes[40..60].fill(7);
        std::fs::write(file, bytes).unwrap();
    }
    assert_eq!(view().share_unlike(&before, 0), 0.0);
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
fn a_bare_heightmap_takes_its_scale_from_the_keys() {
    let place = Place::new();
    std::fs::write(place.path("bare.pgm"), [b"P5 3 2 255 ".as_slice(), &[10, 20, 30, 40, 50, 60]].concat()).unwrap();
    assert!(place.json("info bare.pgm")["layers"][0]["warnings"][0].as_str().unwrap().contains("cell_size_m"));
    let scaled = "bare.pgm --set layers.bare.cell_size_m=60 --set layers.bare.height_scale=10";
    assert_eq!(place.json(&format!("probe {scaled} --at 120,90"))["height_m"], 250.0);
    let (status, message) = place.fail("render bare.pgm -o a.png --set sun.time=2026-06-21T12:00");
    assert!(status == 2 && message.contains("no place on Earth"), "{message}");
}

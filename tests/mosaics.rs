//! Several DEMs together: tiles, insets, and versions of one ground.

use glam::DVec2;

use crate::place::{Place, Square, UNLIT, hill};

const LIT: &str = "--set look.preset=hillshade";

/// Sixteen tiles that together are `Square::new(200, 10.0)`.
fn tiles(place: &Place, name: impl Fn(u32) -> String, height: impl Fn(DVec2) -> f64) {
    for index in 0..16 {
        let [x, y] = [index % 4, index / 4].map(|step| f64::from(step) * 500.0 - 750.0);
        place.dem(&name(index), Square::new(50, 10.0).at(x, y), &height);
    }
}

#[test]
fn a_folder_or_a_zip_of_tiles_is_one_layer_and_looks_like_one_file() {
    let place = Place::new();
    place.dem("whole.tif", Square::new(200, 10.0), hill);
    tiles(&place, |index| format!("tiles/part {}/{index}.tif", index % 2), hill);
    place.write("tiles/README.txt", "Sixteen tiles.");
    place.zip("tiles.zip", "tiles");
    let view = |files: &str| place.render(&format!("{files} {LIT}"), [300.0, -1900.0, 1600.0], [0.0, 0.0, 500.0]);
    let whole = view("whole.tif");
    for files in ["tiles", "tiles.zip"] {
        assert_eq!(place.roles(files), ["tiles elevation"]);
        assert_eq!(view(files).share_unlike(&whole, 0), 0.0, "{files}");
    }
    place.write("tiles/part 1/5.tif", "<html>");
    assert!(place.fail("info tiles").1.contains("5.tif"), "a bad tile is no silent hole");
    place.dem("tiles/part 1/5.tif", Square::new(50, 10.0).at(-250.0, -250.0), hill);
    place.write("tiles/more.zip", &std::fs::read(place.path("tiles.zip")).unwrap()[..900]);
    assert!(place.fail("info tiles").1.contains("more.zip: it is not a whole zip file"));
}

#[test]
fn each_tile_keeps_its_own_unit_voids_and_crs() {
    let place = Place::new();
    place.dem("tiles/a.tif", Square::new(50, 10.0).at(-250.0, 0.0), |_| 30.48);
    place.dem("feet.tif", Square::new(50, 10.0).at(250.0, 0.0), |at| if at.y > 100.0 { -1.0 } else { 100.0 });
    place.tool("gdal_translate -a_nodata -1 -a_scale 0.3048 feet.tif tiles/b.tif");
    place.dem("far.tif", Square::new(50, 10.0).at(0.0, -1000.0), |_| 55.0);
    place.tool("gdalwarp -t_srs EPSG:32611 -tr 10 10 far.tif tiles/c.tif");
    assert_eq!(place.roles("tiles"), ["tiles elevation"]);
    let heights = [[-100.0, 0.0], [0.0, 0.0], [100.0, 200.0], [0.0, -1000.0]].map(|[x, y]| place.probe("tiles", x, y));
    assert_eq!(heights, [Some(30.48), Some(30.48), None, Some(55.0)]);
}

#[test]
fn two_versions_of_one_ground_stay_apart_and_bare_earth_shows_first() {
    let place = Place::new();
    tiles(&place, |index| format!("lidar/{index}_dem.tif"), |at| if at.length() < 50.0 { f64::NAN } else { 10.0 });
    tiles(&place, |index| format!("lidar/{index}_dsm.tif"), |_| 25.0);
    assert_eq!(place.roles("lidar"), ["lidar/0_dsm elevation", "lidar/0_dem elevation"]);
    assert_eq!([place.probe("lidar", 300.0, 0.0), place.probe("lidar", 0.0, 0.0)], [Some(10.0), None]);
    assert_eq!(place.probe("lidar --set layers.\"lidar/0_dem\".visible=false", 300.0, 0.0), Some(25.0));
}

#[test]
fn an_inset_keeps_every_height_and_no_cliff_stands_at_its_edge() {
    let place = Place::new();
    place.dem("wide.tif", Square::new(100, 30.0), |_| 100.0);
    let is_inset = |at: DVec2| at.abs().max_element() < 150.0 && at.x + at.y < 150.0;
    place.dem("inset.tif", Square::new(150, 2.0), |at| if is_inset(at) { 120.0 } else { f64::NAN });
    let seen = place.plan(&format!("wide.tif inset.tif {UNLIT} --set view.error_px=0.25"), 3.0);
    assert!(seen.is_all_ground());
    for (point, _) in seen.ground() {
        let at = point.truncate();
        assert!(!is_inset(at * 1.03) || (point.z - 120.0).abs() < 0.75, "{point}");
        assert!(at.abs().max_element() < 290.0 || (point.z - 100.0).abs() < 0.75, "{point}");
    }
    let grades = seen
        .points
        .chunks(seen.width)
        .flat_map(|row| row.windows(2))
        .map(|it| (it[1].z - it[0].z) / (it[1].x - it[0].x));
    assert!(grades.map(f64::abs).fold(0.0, f64::max) < 0.45);
}

#[test]
fn a_tile_that_lost_its_prj_takes_the_others_crs() {
    let place = Place::new();
    std::fs::create_dir(place.path("tiles")).unwrap();
    for (name, x) in [("a", -250.0), ("b", 250.0)] {
        place.dem("tile.tif", Square::new(50, 10.0).at(x, 0.0), |_| 500.0 + x);
        place.tool(&format!("gdal_translate -of AAIGrid --config GDAL_PAM_ENABLED NO tile.tif tiles/{name}.asc"));
    }
    std::fs::remove_file(place.path("tiles/a.prj")).unwrap();
    assert_eq!([-100.0, 100.0].map(|x| place.probe("tiles", x, 0.0)), [Some(250.0), Some(750.0)]);
    assert!(place.findings("tiles").contains("the others' was taken"));
}

//! Which of several rasters is the ground.

use glam::DVec2;

use crate::place::{Place, Square, hill};

const SQUARE: Square = Square::new(100, 20.0);

#[test]
fn a_lone_band_is_draped_on_a_likelier_dem_unless_it_holds_the_same_heights() {
    let place = Place::new();
    place.dem("dem.tif", SQUARE, hill);
    place.raster("grey.tif", Square::new(100, 10.0), |_| [180_u8]);
    place.raster("band8.tif", Square::new(300, 10.0), |_| [9000_u16]);
    place.raster("survey.tif", Square::new(100, 2.0), |at| [hill(at) as i16 + 3]);
    assert_eq!(place.roles("grey.tif"), ["grey elevation"]);
    assert_eq!(place.roles("."), ["band8 imagery", "dem elevation", "grey imagery", "survey elevation"]);
    assert!(!place.findings(".").contains("if wrong"));
}

#[test]
fn a_measure_of_the_ground_never_takes_its_place() {
    let place = Place::new();
    let lowland = |at: DVec2| hill(at) / 10.0;
    place.raster("a.tif", SQUARE, |at| [hill(at) as i16]);
    place.tool("gdaldem slope a.tif z.tif");
    assert_eq!(place.roles("a.tif z.tif"), ["a elevation", "z imagery"]);
    assert!(place.findings("a.tif z.tif").contains("if wrong, set layers.z.role=elevation"));

    place.raster("north_slope_dem.tif", SQUARE, |at| [lowland(at) as u8]);
    place.dem("dem_slope.tif", SQUARE, |_| 12.5);
    place.dem("vigour.tif", SQUARE, |_| 0.6);
    assert_eq!(
        place.roles("north_slope_dem.tif dem_slope.tif vigour.tif"),
        ["dem_slope imagery", "north_slope_dem elevation", "vigour imagery"]
    );
}

#[test]
fn two_dems_that_disagree_both_stay_and_say_so() {
    let place = Place::new();
    place.dem("dem.tif", SQUARE, hill);
    place.dem("dtm.tif", Square::new(50, 4.0), |at| hill(at) / 0.3048);
    assert_eq!(place.roles("."), ["dem elevation", "dtm elevation"]);
    assert!(place.findings(".").contains("m from the heights of dem"));
}

#[test]
fn a_geopackage_gives_its_rasters_and_its_tables() {
    let place = Place::new();
    place.dem("dem.tif", SQUARE, |_| 42.0);
    place.lines("road.shp", [vec![DVec2::ZERO, DVec2::ONE]]);
    place.tool("gdal_translate -co RASTER_TABLE=ground dem.tif all.gpkg");
    place.tool("ogr2ogr -update all.gpkg road.shp");
    assert_eq!(place.roles("all.gpkg"), ["all/road vector", "all/ground elevation"]);
    place.raster("photo.tif", SQUARE, |_| [90_u8; 3]);
    place.tool("gdal_translate -co RASTER_TABLE=photo -co APPEND_SUBDATASET=YES photo.tif all.gpkg");
    assert_eq!(place.roles("all.gpkg"), ["all/road vector", "all/ground elevation", "all/photo imagery"]);
    assert_eq!(place.probe("all.gpkg", 0.0, 0.0), Some(42.0));
}

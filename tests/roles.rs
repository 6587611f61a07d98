//! How Escarp decides which rasters are elevation and which are imagery.

use glam::DVec2;

use crate::place::{Place, Square, hill};

const SQUARE: Square = Square::new(100, 20.0);

#[test]
fn a_single_band_raster_is_imagery_when_its_values_differ_greatly_from_the_dem() {
    let dir = Place::new();
    dir.dem("dem.tif", SQUARE, hill);
    dir.raster("grey.tif", Square::new(100, 10.0), |_| [180_u8]);
    dir.raster("band8.tif", Square::new(300, 10.0), |_| [9000_u16]);
    dir.raster("survey.tif", Square::new(100, 2.0), |pos| [hill(pos) as i16 + 3]);
    assert_eq!(dir.roles("grey.tif"), ["grey elevation"]);
    assert_eq!(dir.roles("."), ["band8 imagery", "dem elevation", "grey imagery", "survey elevation"]);
    assert!(!dir.findings(".").contains("if wrong"));
}

#[test]
fn a_derived_raster_such_as_slope_is_not_mistaken_for_the_dem() {
    let dir = Place::new();
    let lowland = |pos: DVec2| hill(pos) / 10.0;
    dir.raster("a.tif", SQUARE, |pos| [hill(pos) as i16]);
    dir.tool("gdaldem slope a.tif z.tif");
    assert_eq!(dir.roles("a.tif z.tif"), ["a elevation", "z imagery"]);
    assert!(dir.findings("a.tif z.tif").contains("if wrong, set layers.z.role=elevation"));

    dir.raster("north_slope_dem.tif", SQUARE, |pos| [lowland(pos) as u8]);
    dir.dem("dem_slope.tif", SQUARE, |_| 12.5);
    dir.dem("vigour.tif", SQUARE, |_| 0.6);
    assert_eq!(
        dir.roles("north_slope_dem.tif dem_slope.tif vigour.tif"),
        ["dem_slope imagery", "north_slope_dem elevation", "vigour imagery"]
    );
}

#[test]
fn two_dems_that_disagree_are_both_elevation_and_get_a_warning() {
    let dir = Place::new();
    dir.dem("dem.tif", SQUARE, hill);
    dir.dem("dtm.tif", Square::new(50, 4.0), |pos| hill(pos) / 0.3048);
    assert_eq!(dir.roles("."), ["dem elevation", "dtm elevation"]);
    assert!(dir.findings(".").contains("m from the heights of dem"));
}

#[test]
fn each_raster_and_vector_table_of_a_geopackage_is_a_layer() {
    let dir = Place::new();
    dir.dem("dem.tif", SQUARE, |_| 42.0);
    dir.lines("road.shp", [vec![DVec2::ZERO, DVec2::ONE]]);
    dir.tool("gdal_translate -co RASTER_TABLE=ground dem.tif all.gpkg");
    dir.tool("ogr2ogr -update all.gpkg road.shp");
    assert_eq!(dir.roles("all.gpkg"), ["all/road vector", "all/ground elevation"]);
    dir.raster("photo.tif", SQUARE, |_| [90_u8; 3]);
    dir.tool("gdal_translate -co RASTER_TABLE=photo -co APPEND_SUBDATASET=YES photo.tif all.gpkg");
    assert_eq!(dir.roles("all.gpkg"), ["all/road vector", "all/ground elevation", "all/photo imagery"]);
    assert_eq!(dir.probe("all.gpkg", 0.0, 0.0), Some(42.0));
}

//! DEMs that are made from shapes.

use glam::DVec2;

use crate::place::{CENTER, Place, Square, hill, is_near, slope};

const AS_DEM: &str = "--set layers.spots.role=elevation";

/// Four corners at one height, and a spot in the middle. `header` names the heights.
fn spots(place: &Place, header: &str, separator: &str, [corner, middle]: [&str; 2]) {
    let row = |([x, y], z): ([f64; 2], &str)| format!("{}{separator}{}{separator}{z}\n", CENTER.x + x, CENTER.y + y);
    let corners = [[-90.0, -90.0], [90.0, -90.0], [90.0, 90.0], [-90.0, 90.0]].map(|at| (at, corner));
    let rows: String = corners.into_iter().chain([([0.0; 2], middle)]).map(row).collect();
    place.write("spots.csv", format!("x{separator}y{separator}{header}\n{rows}"));
}

fn height(place: &Place, words: &str) -> Option<f64> {
    place.probe(&format!("{words} {AS_DEM}"), 0.0, 0.0)
}

#[test]
fn contours_spot_heights_and_faces_become_ground() {
    let place = Place::new();
    place.dem("hill.tif", Square::new(100, 10.0), hill);
    place.tool("gdal_contour -i 10 -a ELEV hill.tif contours.shp");
    let at = DVec2::new(131.0, -77.0);
    assert!(is_near(place.probe("contours.shp --set layers.contours.role=elevation", at.x, at.y), hill(at), 1.0));

    place.dem("dem.tif", Square::new(100, 30.0), |_| 250.0);
    let spots = [[-100, -100], [100, -100], [100, 100], [-100, 100], [20, 7]]
        .map(|[x, y]| (x, y, slope([x.into(), y.into()].into())));
    let spots = spots.map(|(x, y, z): (i32, i32, f64)| (format!("POINT({x} {y})"), z.to_string()));
    place.table("spots.csv", "level", &spots.each_ref().map(|(point, z)| (point.as_str(), z.as_str())));
    let set_in = "dem.tif spots.csv --set layers.spots.role=elevation";
    assert!(is_near(place.probe(set_in, 50.0, -30.0), 313.0, 0.01));
    assert_eq!(place.probe(set_in, 400.0, 0.0), Some(250.0));

    let corner = |(index, [x, y]): (usize, [f64; 2])| {
        let z = slope(DVec2::new(x, y));
        format!("1{index}\n{}\n2{index}\n{}\n3{index}\n{z}\n", CENTER.x + x, CENTER.y + y)
    };
    let corners: String =
        [[-60.0, -40.0], [60.0, -40.0], [60.0, 40.0], [-60.0, 40.0]].into_iter().enumerate().map(corner).collect();
    let inches = "0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n9\n$INSUNITS\n70\n1\n0\nENDSEC\n";
    place.write("pad.dxf", format!("{inches}0\nSECTION\n2\nENTITIES\n0\n3DFACE\n8\n0\n{corners}0\nENDSEC\n0\nEOF\n"));
    assert!(is_near(place.probe("dem.tif pad.dxf --set layers.pad.role=elevation", 50.0, -30.0), 313.0, 0.01));
}

#[test]
fn spot_heights_are_read_as_they_were_written() {
    let place = Place::new();
    let words = "spots.csv --set layers.spots.crs=EPSG:32610";
    for (header, separator, heights, truth) in [
        ("z", ";", ["312.456"; 2], 312.456),
        ("Z (m)", "\t", ["312,456"; 2], 312.456),
        ("Elevation (m)", ";", ["1.250,5", "1.250"], 1250.0),
        ("ELEV_FT", ",", ["100"; 2], 30.48),
        ("z", ",", ["70", ""], 70.0),
    ] {
        spots(&place, header, separator, heights);
        assert!(is_near(height(&place, words), truth, 0.01), "{header} {heights:?}");
    }
    assert!(place.findings(&format!("{words} {AS_DEM}")).contains("1 of its features have no number"));
}

#[test]
fn spot_heights_take_the_units_and_voids_that_a_raster_would() {
    let place = Place::new();
    spots(&place, "z", ",", ["100", "-9999"]);
    let convert = |crs: &str| {
        let columns = "-oo X_POSSIBLE_NAMES=x -oo Y_POSSIBLE_NAMES=y -oo Z_POSSIBLE_NAMES=z";
        place.tool(&format!("ogr2ogr -overwrite -a_srs {crs} {columns} spots.gpkg spots.csv"));
    };
    convert("EPSG:32610+8228");
    assert!(place.findings(&format!("spots.gpkg {AS_DEM}")).contains("set layers.spots.nodata=-9999"));
    let mended = "spots.gpkg --set layers.spots.nodata=-9999";
    assert!(is_near(height(&place, mended), 30.48, 0.01));
    let scaled = format!("{mended} --set layers.spots.height_scale=2 --set layers.spots.height_offset=800");
    assert!(is_near(height(&place, &scaled), 304.8, 0.01));
    convert("EPSG:2926");
    assert!(place.findings(&format!("spots.gpkg {AS_DEM}")).contains("the map's was taken"));
}

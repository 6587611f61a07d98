//! A small scene that has one of everything that is drawn.

use crate::test_dir::{SquareGrid, TestDir, hill_height};

/// A directory with a hill, buildings, trees, two named roads, and a photo that covers part of the hill.
pub fn village_scene() -> TestDir {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(400, 5.0), |pos| {
        hill_height(pos) + 6.0 * (pos.x / 23.0).sin() * (pos.y / 31.0).cos()
    });
    dir.write_raster("photo.tif", SquareGrid::new(200, 5.0).centered_at(300.0, 0.0), |pos| {
        [160, 70 + (pos.x / 9.0) as u8 % 60, 50]
    });
    let point_wkt = |index: i32| format!("POINT({} {})", -330 + 47 * (index % 15), -520 + 61 * (index / 15));
    let points: Vec<_> = (0..45).map(point_wkt).collect();
    let kinds = ["building,22", "tree,18", "conifer,25"].into_iter().cycle();
    let rows: Vec<_> = points.iter().map(String::as_str).zip(kinds).collect();
    dir.write_wkt_csv("town.csv", "kind,height", &rows);
    let roads = [("LINESTRING(-600 -560,0 -300,600 -500)", "Low Road"), ("LINESTRING(-200 -400,0 0)", "Summit Path")];
    dir.write_wkt_csv("roads.csv", "name", &roads);
    dir
}

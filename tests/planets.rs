//! The Moon and Mars: the radius of the body comes from the CRS.

use std::f64::consts::TAU;

use crate::analysis_project::assert_statistics;
use crate::test_dir::{SquareGrid, TestDir};

const MOON_RADIUS_M: f64 = 1_737_400.0;
/// The mean of the three semi-axes of the IAU's ellipsoid.
const MARS_RADIUS_M: f64 = (2.0 * 3_396_190.0 + 3_376_200.0) / 3.0;

/// A directory with `plain.tif`, which is level at 0 m and reaches `half_width` units of `crs` from the CRS's origin.
fn plain(crs: &str, half_width: f64) -> TestDir {
    let dir = TestDir::new();
    dir.write_dem("earth.tif", SquareGrid::new(401, 10.0), |_| 0.0);
    dir.run_tool(&format!(
        "gdal_translate -a_srs {crs} -a_ullr -{half_width} {half_width} {half_width} -{half_width} earth.tif plain.tif"
    ));
    dir
}

/// Each body in degrees and in a projection, about 60 km across.
const PLAINS: [(&str, f64, f64); 4] = [
    ("IAU_2015:30100", 1.0, MOON_RADIUS_M),
    ("IAU_2015:30135", 30_000.0, MOON_RADIUS_M),
    ("IAU_2015:49901", 0.5, MARS_RADIUS_M),
    ("IAU_2015:49911", 30_000.0, MARS_RADIUS_M),
];

#[test]
fn the_horizon_of_a_picture_dips_by_the_radius_of_the_body() {
    for (crs, half_width, radius_m) in PLAINS {
        let dir = plain(crs, half_width);
        let camera = format!("--eye 0,0,100 --target 0,{},100 --fov 2", half_width * 1e-4);
        dir.run_ok(&format!(
            "render plain.tif {camera} --size 16x400 --samples 1 --set look.preset=unlit -o a.png --positions view.tif"
        ));
        let horizon_row = dir.read_positions().iter().position(|point| point.is_finite()).unwrap() / 16;
        let dip_px = (2.0 * 100.0 / radius_m).sqrt() * 200.0 / 1.0_f64.to_radians().tan();
        assert!((horizon_row as f64 - 200.0 - dip_px).abs() < 2.0, "{crs}: row {horizon_row} for {dip_px}");
    }
}

#[test]
fn viewsheds_and_lines_of_sight_end_at_the_horizon_of_the_body() {
    for (crs, half_width, radius_m) in PLAINS {
        let dir = plain(crs, half_width);
        let viewshed = dir.run_json("viewshed plain.tif --at 0,0 --observer-height 40 --radius 25000 --refraction 0");
        assert_statistics(&viewshed, &[("visible_m2", TAU * radius_m * 40.0)], 0.02);

        // A target at twice the distance of the horizon must be as tall as the observer.
        let keys = "tool = 'sight'; observer_m = 10; target_m = 1; curvature = true; refraction = 0; buildings = false";
        dir.write_project_in_map_coords("plain.tif", keys, &[[0.0, 0.0], [2.0 * (2.0 * 10.0 * radius_m).sqrt(), 0.0]]);
        assert_statistics(&dir.measure_item(""), &[("needed_m", 10.0)], 0.01);
    }
}

#[test]
fn a_smaller_body_is_true_to_scale_over_a_smaller_width() {
    let warning = |crs, half_width| plain(crs, half_width).run_json("info plain.tif")["frame"]["warning"].to_string();
    assert_eq!(warning("IAU_2015:30100", 8.0), "null");
    assert!(warning("IAU_2015:30100", 15.0).contains("over 545 km wide"));
    assert_eq!(warning("EPSG:4326", 8.0), "null");
}

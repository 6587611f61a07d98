//! Slope, aspect, contours and hours of sun.

use glam::DVec2;

use crate::place::{Place, Square, UNLIT, hill};
use crate::study::assert_figures;

fn coloring(measure: &str) -> String {
    format!("tool = 'coloring'; measure = '{measure}'; breaks = [10, 20]; palette = 'viridis'")
}

fn cone(at: DVec2) -> f64 {
    600.0 - at.length() / 2.0
}

#[test]
fn slope_and_aspect_are_gdaldems_but_for_true_north() {
    let place = Place::new();
    place.write("elk.tif", include_bytes!("../data/demo/elk-mountains.tif"));
    // Its edges are voids. On this projection's meridian, grid north is true north.
    place.write("local.prj", "+proj=tmerc +lon_0=-107.1 +datum=NAD83");
    place.tool("gdalwarp -q -t_srs local.prj -te -1000 4311000 1000 4316000 -tr 10 10 -r cubic -ot Float32 -dstnodata -9999 elk.tif dem.tif");
    for (measure, tolerance) in [("slope", 0.01), ("aspect", 0.1)] {
        place.project("dem.tif", &coloring(measure), &[]);
        place.measure("-o ours.tif");
        place.tool(&format!("gdaldem {measure} -q dem.tif gdal.tif"));
        place.tool("gdaldem slope -q dem.tif steepness.tif");
        let [ours, gdal, steepness] = ["ours.tif", "gdal.tif", "steepness.tif"].map(|name| place.band(name));
        assert!(ours.map_from_pixel.abs_diff_eq(gdal.map_from_pixel, 1e-6) && ours.values.len() == gdal.values.len());
        for ((ours, gdal), steepness) in ours.values.iter().zip(&gdal.values).zip(&steepness.values) {
            // On nearly level ground, gdaldem's own rounding turns the aspect.
            let is_near = ((ours - gdal + 180.0).rem_euclid(360.0) - 180.0).abs() < tolerance || *steepness < 2.0;
            assert!(if steepness.is_nan() { ours.is_nan() } else { is_near }, "{measure}: {ours} and {gdal}");
        }
    }
}

#[test]
fn a_colouring_is_of_the_full_resolution_from_any_distance() {
    let place = Place::new();
    // Furrows eight cells apart, which any coarse level takes for level ground.
    place.dem("dem.tif", Square::new(2400, 1.0), |at| {
        100.0 + if at.x > 0.0 { 4.0 * (at.y * std::f64::consts::FRAC_PI_4).sin() } else { 0.0 }
    });
    place.project("dem.tif", &coloring("slope"), &[]);
    for pixel_m in [0.25, 16.0] {
        let picture = place.plan("item.escarp", pixel_m);
        assert_eq!(
            [-30.0, 30.0].map(|pixels| picture.color_at(pixels * pixel_m, 0.0)),
            [[68, 1, 84], [253, 231, 37]],
            "{pixel_m}"
        );
    }
    place.project("dem.tif", &coloring("elevation"), &[]);
    place.measure("-o heights.tif");
    assert!(place.band("heights.tif").values == place.band("dem.tif").values);
}

#[test]
fn contours_of_a_cone_are_circles_with_every_fifth_an_index_line() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(400, 2.0), |at| if at.y > 300.0 { f64::NAN } else { cone(at) });
    place.succeed("contours dem.tif --interval 20 -o lines.shp");
    let ((lines, crs), mut levels) = (place.features("lines.shp"), Vec::new());
    for (points, fields) in lines {
        let height_m: f64 = fields["height_m"].as_str().unwrap().parse().unwrap();
        let mut inner = points.iter().filter(|at| at.abs().max_element() < 398.0 && at.y < 298.0);
        assert!(inner.all(|&at| (cone(at) - height_m).abs() < 0.02) && points.iter().all(|at| at.y < 301.0));
        assert_eq!(fields["is_index"] == "1", height_m % 100.0 == 0.0);
        levels.push(height_m as i32);
    }
    assert!((320..600).step_by(20).all(|level| levels.contains(&level)) && crs.contains("zone 10N"), "{levels:?}");
    assert!(place.fail("contours dem.tif --interval 0.01 -o lines.shp").1.contains("widen it"));
}

#[test]
fn drawn_contours_keep_their_place_and_width_from_near_and_far() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(1000, 2.0), |at| 100.0 + at.x / 20.0);
    place.raster("photo.tif", Square::new(100, 20.0), |_| [0_u8, 0, 255]);
    place.project("dem.tif photo.tif", "tool = 'contours'; interval_m = 10; index_every = 2", &[]);
    for pixel_m in [0.05, 0.7, 5.0] {
        let picture = place.plan("item.escarp", pixel_m);
        let row: Vec<_> = picture.ground().skip(100 * picture.width).take(picture.width).collect();
        let ink = |x: f64| {
            row.iter()
                .filter(move |(at, _)| (at.x - x).abs() < 4.0 * pixel_m)
                .map(|(_, color)| f64::from(color[0]) / 255.0)
        };
        let widths = [0.0, 200.0].map(|x| ink(x).sum::<f64>());
        let all: f64 =
            row.iter().filter(|(at, _)| at.x.abs() < 150.0).map(|(_, color)| f64::from(color[0]) / 255.0).sum();
        assert!((1.5..3.6).contains(&widths[0]) && all == widths[0], "{pixel_m}: {widths:?} {all}");
        assert!(pixel_m < 5.0 || (0.4..widths[0] * 0.6).contains(&widths[1]), "{widths:?}");
    }
}

#[test]
fn hours_of_sun_are_those_of_spherical_astronomy() {
    let place = Place::new();
    let keys = |date: &str| format!("tool = 'sun_hours'; date = '{date}'; radius_m = 200; buildings = false");
    // A slope toward the pole has the day of level ground that much nearer to it. Refraction adds a few minutes.
    let day_h =
        |latitude: f64| 2.0 * (latitude.to_radians().tan() * 23.44_f64.to_radians().tan()).acos().to_degrees() / 15.0;
    for tilt in [0.0_f64, 12.0] {
        place.dem("dem.tif", Square::new(300, 4.0), |at| 500.0 - at.y * tilt.to_radians().tan());
        place.project("dem.tif", &keys("2026-12-21"), &[[0.0, 0.0]]);
        let truth = day_h(46.95 + tilt) + 0.1;
        assert_figures(&place.measure("-o sun.tif"), &[("middle_h", truth), ("mean_h", truth)], 0.03);
    }
    assert!(place.band("sun.tif").at(190.0, 190.0).is_nan());

    // A wall 250 m high and 500 m to the south, outside the radius, is over the winter sun all day.
    place.dem("dem.tif", Square::new(1000, 4.0), |at| if at.y < -500.0 { 350.0 } else { 100.0 });
    let [winter, summer] = ["2026-12-21", "2026-06-21"].map(|date| {
        place.project("dem.tif", &keys(date), &[[0.0, 0.0]]);
        place.measure("")["middle_h"].as_f64().unwrap()
    });
    assert!(winter < 0.4 && summer > 15.5, "{winter} {summer}");
}

#[test]
fn a_top_down_view_has_no_perspective() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(300, 10.0), hill);
    let picture = place.render(
        &format!("dem.tif {UNLIT} --set view.orthographic=true"),
        [300.0, -2000.0, 900.0],
        [300.0, 0.0, 600.0],
    );
    let pixel_m = 2.0 * 2000.0_f64.hypot(300.0) * 22.5_f64.to_radians().tan() / 200.0;
    let on_plan = |index: usize| {
        DVec2::new((index % 320) as f64 - 159.5, 99.5 - (index / 320) as f64) * pixel_m + DVec2::X * 300.0
    };
    let misses = picture.points.iter().enumerate().map(|(index, at)| at.truncate().distance(on_plan(index)) / pixel_m);
    assert!(misses.fold(0.0, f64::max) < 0.1 && picture.ground().count() > 50_000 && picture.worst_error(hill) < 10.0);
}

#[cfg(unix)]
#[test]
fn a_study_that_is_stopped_leaves_no_scratch_folder() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(2000, 1.0), hill);
    let keys = "tool = 'sun_hours'; date = '2026-06-21'; radius_m = 1000; buildings = false";
    place.project("dem.tif", keys, &[[0.0, 0.0]]);
    std::fs::create_dir(place.path("out")).unwrap();
    let mut child = place.command("measure item.escarp --item it -o out/sun.tif").spawn().unwrap();
    while place.listing("out").is_empty() {
        assert!(child.try_wait().unwrap().is_none() || !place.listing("out").is_empty(), "it failed before it began");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    if child.try_wait().unwrap().is_none() {
        place.tool(&format!("kill -INT {}", child.id()));
    }
    // A quick machine may finish first.
    let status = child.wait().unwrap();
    assert_eq!(status.code(), Some(if place.path("out/sun.tif").exists() { 0 } else { 1 }));
    assert!(place.listing("out").iter().all(|name| name.starts_with("sun")));
}

//! DEMs in the forms that they come in: each must give the right height at the right place.

use glam::DVec2;

use crate::place::{CENTER, Picture, Place, Square, UNLIT, hill, is_near, slope};

/// From above, with about 1,300 by 830 m in view.
fn overhead(place: &Place, words: &str) -> Picture {
    place.render(&format!("{words} {UNLIT} --coords EPSG:32610"), [0.0, -1.0, 1400.0], [0.0, 0.0, 400.0])
}

#[test]
fn an_untagged_void_is_pointed_out_on_every_run_and_never_assumed() {
    let place = Place::new();
    let pit = DVec2::new(2755.0, 1245.0);
    place.dem("pit.tif", Square::new(1100, 10.0), |at| if at == pit { -9999.0 } else { slope(at) });
    for _ in 0..2 {
        let (status, message) = place.fail("prepare pit.tif");
        assert!(status == 0 && message.contains("set layers.pit.nodata=-9999"), "{message}");
    }
    assert_eq!(place.probe("pit.tif", pit.x, pit.y), Some(-9999.0));
    assert_eq!(place.probe("pit.tif --set layers.pit.nodata=-9999", pit.x, pit.y), None);
    assert_eq!(place.fail("prepare pit.tif --set layers.pit.nodata=-9999").1, "");

    place.dem("coast.tif", Square::new(100, 10.0), |at| if at.x + at.y > 500.0 { 0.0 } else { slope(at) });
    assert!(place.findings("coast.tif").contains("set layers.coast.nodata=0"));
    assert_eq!(place.probe("coast.tif", 400.0, 400.0), Some(0.0));
}

#[test]
fn voids_are_filled_only_on_request_and_are_tinted() {
    let place = Place::new();
    let is_void = |at: DVec2| at.distance(DVec2::new(200.0, 0.0)) < 120.0 || at.x + at.y > 1500.0;
    place.dem("dem.tif", Square::new(200, 10.0), |at| if is_void(at) { f64::NAN } else { slope(at) });
    place.dem("old.tif", Square::new(200, 10.0), |at| slope(at) + 25.0);
    assert_eq!(place.probe("dem.tif", 200.0, 0.0), None);

    let filled = "dem.tif --set layers.dem.fill_voids=true";
    assert!(is_near(place.probe(filled, 200.0, 0.0), 340.0, 1.0));
    assert_eq!(place.probe(filled, 950.0, 950.0), None, "a collar is no void");
    let (tinted, plain) =
        (overhead(&place, filled), overhead(&place, &format!("{filled} --set layers.dem.mark_fill=false")));
    assert!(tinted.is_all_ground() && tinted.worst_error(slope) < 8.0);
    assert!(tinted.color_at(200.0, 0.0) != plain.color_at(200.0, 0.0));
    assert_eq!(tinted.color_at(-200.0, 0.0), plain.color_at(-200.0, 0.0));

    let from_old = "dem.tif old.tif --set layers.old.visible=false --set layers.dem.fill_from=old";
    assert!(is_near(place.probe(from_old, 95.0, 5.0), slope(DVec2::new(95.0, 5.0)), 1.0), "it meets the rim");
    assert!(is_near(place.probe(from_old, 990.0, 990.0), 399.0 + 25.0, 8.0));
    let report = place.json(&format!("probe {from_old} --at {},{}", CENTER.x + 200.0, CENTER.y));
    assert_eq!(report["is_filled"], true);
}

#[test]
fn control_points_place_a_dem_whether_or_not_they_fit_a_plane() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(100, 10.0), slope);
    for (name, shift) in [("fit.tif", 0.0), ("bent.tif", 40.0)] {
        let point = |[column, row, east]: [f64; 3]| {
            format!("-gcp {column} {row} {} {}", CENTER.x - 500.0 + column * 10.0 + east, CENTER.y + 500.0 - row * 10.0)
        };
        let points = [[0.0, 0.0, 0.0], [100.0, 0.0, 0.0], [0.0, 100.0, 0.0], [100.0, 100.0, 0.0], [50.0, 50.0, shift]];
        place.tool(&format!("gdal_translate -a_srs EPSG:32610 {} dem.tif {name}", points.map(point).join(" ")));
        assert!(is_near(place.probe(name, shift, 0.0), 300.0, 0.3), "{name}");
    }
}

#[test]
fn a_pole_and_the_antimeridian_leave_no_seam() {
    let place = Place::new();
    let grid =
        |name: &str, [west, south, cell]: [f64; 3], [columns, rows]: [u32; 2], height: &dyn Fn(f64, f64) -> f64| {
            let value = |at: u32| {
                let (column, row) = (f64::from(at % columns) + 0.5, f64::from(rows - at / columns) - 0.5);
                format!("{:.2}\n", height(west + column * cell, south + row * cell))
            };
            let head = format!("ncols {columns}\nnrows {rows}\nxllcorner {west}\nyllcorner {south}\ncellsize {cell}\n");
            place.write(name, head + &(0..columns * rows).map(value).collect::<String>());
        };
    let look = |files: &str, coords: &str, eye: &str, target: &str| {
        let camera = format!("--coords {coords} --eye {eye} --target {target} --size 200x200");
        place.succeed(&format!("render {files} {UNLIT} {camera} -o view.png --positions view.tif"));
        place.positions()
    };
    grid("cap.asc", [-180.0, 88.0, 0.1], [3600, 20], &|lon, lat| {
        1000.0 + 500.0 * (90.0 - lat) * lon.to_radians().sin()
    });
    let seen = look("cap.asc", "EPSG:3995", "0,-1,250000", "0,0,0");
    assert!(seen.iter().all(|at| (at.z - 1000.0 - 500.0 * at.x / 108_650.0).abs() < 60.0));

    let ramp = |lon: f64, _| -400.0 + 1000.0 * (lon.rem_euclid(360.0) - 180.0);
    grid("east.asc", [179.8, -17.1, 0.002], [100, 100], &ramp);
    grid("west.asc", [-180.0, -17.1, 0.002], [100, 100], &ramp);
    grid("both.asc", [179.8, -17.1, 0.002], [200, 100], &ramp);
    for files in ["east.asc west.asc", "both.asc"] {
        let seen = look(files, "EPSG:4326", "180,-17.0001,15000", "180,-17,0");
        assert!(seen.iter().all(|at| (at.z - ramp(at.x, 0.0)).abs() < 2.0), "{files}");
        assert!(is_near(place.json(&format!("probe {files} --at -179.9,-17"))["height_m"].as_f64(), -300.0, 0.01));
    }
}

#[test]
fn a_file_in_one_compressed_block_gives_the_same_heights() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(3000, 1.0), hill);
    let forms = ["DEFLATE -co PREDICTOR=3", "LZW -co PREDICTOR=2 -co ENDIANNESS=BIG", "ZSTD"];
    for (index, form) in forms.iter().enumerate() {
        place.tool(&format!("gdal_translate -co BLOCKYSIZE=3000 -co COMPRESS={form} dem.tif {index}.tif"));
        assert_eq!(
            place.probe(&format!("{index}.tif"), 211.0, -1402.0),
            place.probe("dem.tif", 211.0, -1402.0),
            "{form}"
        );
    }
    assert_eq!(
        std::fs::read_dir(place.path("cache")).unwrap().count(),
        forms.len(),
        "each is streamed to a tiled copy"
    );
}

#[test]
fn a_bare_heightmap_is_uncalibrated_until_it_is_scaled_and_is_skipped_beside_a_placed_dem() {
    let place = Place::new();
    place.write("bare.pgm", [b"P5 3 2 255 ".as_slice(), &[10, 20, 30, 40, 50, 60]].concat());
    assert_eq!(place.succeed("probe bare.pgm --at 2,1.5").trim(), "25.00, uncalibrated");
    let scaled = "bare.pgm --set layers.bare.cell_size_m=60 --set layers.bare.height_scale=10";
    assert_eq!(place.succeed(&format!("probe {scaled} --at 120,90")).trim(), "250.00 m");
    let (status, message) = place.fail("render bare.pgm -o a.png --set sun.time=2026-06-21T12:00");
    assert!(status == 2 && message.contains("no place on Earth"), "{message}");

    place.dem("dem.tif", Square::new(20, 10.0), slope);
    assert!(place.findings("bare.pgm dem.tif").contains("it is skipped"));
    assert_eq!(place.probe("bare.pgm dem.tif", 0.0, 0.0), Some(300.0));
}

#[test]
fn a_grid_with_no_crs_takes_that_of_the_layer_it_lies_with() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(50, 10.0), slope);
    place.tool("gdal_translate -of AAIGrid --config GDAL_PAM_ENABLED NO dem.tif grid.asc");
    std::fs::remove_file(place.path("grid.prj")).unwrap();
    place.lines("road.shp", [vec![DVec2::ZERO, DVec2::ONE]]);
    assert!(place.findings("grid.asc").contains("no place on Earth"));
    assert!(place.findings("grid.asc road.shp").contains("EPSG:32610 was taken, as it then lies with road"));
    assert_eq!(place.probe("grid.asc road.shp", 100.0, 0.0), Some(320.0));
}

#[test]
fn a_variable_or_a_band_is_chosen_by_name_or_number() {
    let place = Place::new();
    place.raster("two.tif", Square::new(20, 10.0), |_| [11.0_f32, 22.0]);
    assert_eq!(place.probe("two.tif", 0.0, 0.0), Some(11.0));
    assert_eq!(place.probe("two.tif --set layers.two.bands=[2]", 0.0, 0.0), Some(22.0));
    place.tool("gdal_translate two.tif two.nc");
    assert!(place.fail("info two.nc").1.contains("set layers.two.variable to one of: Band1, Band2"));
    assert_eq!(place.probe("two.nc --set layers.two.variable=Band2", 0.0, 0.0), Some(22.0));
}

#[test]
fn any_usual_or_impossible_number_that_stands_alone_is_pointed_out() {
    let place = Place::new();
    for mark in [-999.0, 9999.0, -1e6, -20_000.0] {
        place.dem("pit.tif", Square::new(50, 10.0), |at| if at.length() < 30.0 { mark } else { slope(at) });
        assert!(place.findings("pit.tif").contains(&format!("nodata={mark}")), "{mark}");
    }
    place.dem("sea.tif", Square::new(50, 10.0), |at| (at.x / 10.0).floor() - 975.0);
    assert!(!place.findings("sea.tif").contains("nodata"), "-999 is a depth here");
    place.tool("gdal_translate -a_nodata -999 sea.tif tagged.tif");
    assert_eq!(place.probe("tagged.tif --set layers.tagged.nodata=nan", -235.0, 5.0), Some(-999.0));
}

#[test]
fn an_alpha_band_marks_voids_whatever_the_type() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(50, 10.0), |_| 77.0);
    let [[west, south], [east, north]] = [CENTER - 500.0, CENTER + 500.0].map(|at| at.to_array());
    for kind in ["Float32", "Int16", "UInt16"] {
        place.tool(&format!("gdalwarp -dstalpha -ot {kind} -te {west} {south} {east} {north} dem.tif {kind}.tif"));
        assert_eq!([0.0, 400.0].map(|x| place.probe(&format!("{kind}.tif"), x, 0.0)), [Some(77.0), None], "{kind}");
    }
}

#[test]
fn depths_lie_below_the_sea() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(50, 10.0), |_| 40.0);
    place.tool("gdal_translate -a_srs EPSG:32610+5715 dem.tif depth.tif");
    assert_eq!(place.probe("depth.tif", 0.0, 0.0), Some(-40.0));
}

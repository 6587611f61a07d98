//! Names of files and folders that are not UTF-8, as inputs and as outputs of each command.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use glam::DVec2;

use crate::analysis_project::map_coords_arg;
use crate::test_dir::{SquareGrid, TestDir, UNLIT, hill_height};

/// Text in ISO 8859-1, as a Windows zip file or an old network disk has it.
fn latin_1(text: &str) -> OsString {
    OsString::from_vec(text.chars().map(|character| character as u8).collect())
}

/// A directory whose folder `café` holds a DEM, a shapefile, a CSV file, a zip file, a model, a mosaic and a
/// GeoPackage of two rasters.
fn latin_1_site() -> TestDir {
    let dir = TestDir::new();
    dir.write_dem("in/dém.tif", SquareGrid::new(60, 10.0), hill_height);
    dir.write_lines("in/ruë.shp", [vec![DVec2::ZERO, DVec2::splat(90.0)]]);
    dir.write_wkt_csv("in/puïts.csv", "name", &[("POINT(10 20)", "Well")]);
    dir.write("in/hütte.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n");
    dir.write_raster("zipped/photo.tif", SquareGrid::new(30, 20.0), |_| [90_u8; 3]);
    dir.zip("in/aérien.zip", "zipped");
    for (name, x) in [("in/tuilé_1.tif", -150.0), ("in/tuilé_2.tif", 150.0)] {
        dir.write_raster(name, SquareGrid::new(30, 10.0).centered_at(x, 0.0), |_| [200_u8; 3]);
    }
    for table in ["north", "south"] {
        let options = format!("-co APPEND_SUBDATASET=YES -co RASTER_TABLE={table}");
        dir.run_tool(&format!("gdal_translate -q -of GPKG {options} zipped/photo.tif in/deux_é.gpkg"));
    }
    let folder = dir.path("").join(latin_1("café"));
    std::fs::create_dir(&folder).unwrap();
    for name in dir.file_names("in") {
        std::fs::rename(dir.path("in").join(&name), folder.join(latin_1(&name))).unwrap();
    }
    dir
}

/// Runs Escarp with arguments in ISO 8859-1, asserts that it succeeds, and returns its stdout.
fn run_ok(dir: &TestDir, args: &str) -> String {
    let output = dir.escarp_command("").args(args.split_whitespace().map(latin_1)).output().unwrap();
    assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_kind_of_input_opens_and_is_found_again_from_a_saved_project() {
    let dir = latin_1_site();
    let roles = |args: &str| {
        let report: serde_json::Value = serde_json::from_str(&run_ok(&dir, &format!("info {args} --json"))).unwrap();
        let roles = report["layers"].as_array().unwrap().iter().map(|layer| layer["role"].as_str().unwrap().to_owned());
        let mut roles: Vec<_> = roles.collect();
        roles.sort();
        roles
    };
    assert_eq!(roles("café/dém.tif café/aérien.zip café/hütte.obj"), ["elevation", "imagery", "model"]);
    assert_eq!(roles("café/deux_é.gpkg"), ["imagery", "imagery"]);
    let in_folder = roles("café");
    assert!(
        in_folder.starts_with(&["elevation".into(), "imagery".into()])
            && in_folder.ends_with(&["vector".into(), "vector".into()])
    );
    run_ok(&dir, "save café -o café/scène.escarp");
    assert_eq!(roles("café/scène.escarp"), in_folder);
}

#[test]
fn each_kind_of_output_is_written_under_its_exact_name() {
    let dir = latin_1_site();
    let picture = format!("{UNLIT} --size 32x32 --samples 1");
    let line = format!("--at {} --at {}", map_coords_arg(0.0, 0.0), map_coords_arg(90.0, 0.0));
    let commands = [
        (format!("render {picture} --positions café/où.tif"), "vué.tif"),
        (format!("render {picture} --view-from café/vué.tif"), "vué.png"),
        (format!("film {picture} --orbit --seconds 1 --fps 1"), "tourné.mp4"),
        ("model --json".into(), "modèle.stl"),
        (format!("viewshed {line} --json"), "aperçu.tif"),
        (format!("profile {line} --json"), "côte.csv"),
        ("contours --interval 50 --json".into(), "niveäu.shp"),
    ];
    for (command, name) in commands {
        run_ok(&dir, &format!("{command} café/dém.tif -o café/{name}"));
        assert!(dir.path("").join(latin_1(&format!("café/{name}"))).is_file(), "{name}");
    }
}

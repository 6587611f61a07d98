//! Looking after an installation: the doctor, the cache, and a program that carries its own data.

use serde_json::Value;

use crate::place::{Place, Square, hill};

/// The doctor's exit status and one of its checks, under these variables.
fn check(place: &Place, program: &str, variables: &[(&str, &str)], name: &str) -> (i32, Value) {
    let output = place.program(program).args(["doctor", "--json"]).envs(variables.iter().copied()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    (output.status.code().unwrap(), check.unwrap().clone())
}

const ESCARP: &str = env!("CARGO_BIN_EXE_escarp");

#[test]
fn the_doctor_names_the_versions_that_the_tools_do() {
    let place = Place::new();
    for (name, tool, word) in [("GDAL", "gdalinfo --version", 1), ("ffmpeg", "ffmpeg -version", 2)] {
        let (status, check) = check(&place, ESCARP, &[], name);
        let version = place.tool(tool).split([' ', ',']).nth(word).unwrap().to_owned();
        assert!(status == 0 && check["status"] == "ok" && check["found"].to_string().contains(&version), "{check}");
    }
}

#[test]
fn the_doctor_gives_each_fault_its_remedy() {
    let place = Place::new();
    place.write("plain", "");
    let cases = [
        ("adapter", ("WGPU_BACKEND", "noop"), "fault", "WGPU_BACKEND"),
        ("GDAL", ("GDAL_SKIP", "GPX"), "warning", "lacks GPX"),
        ("GDAL", ("GDAL_SKIP", "GTiff"), "fault", "GDAL_SKIP"),
        ("PROJ", ("PROJ_DATA", "."), "fault", "PROJ_DATA"),
        ("ffmpeg", ("PATH", "."), "warning", "install ffmpeg"),
        ("cache", ("ESCARP_CACHE_DIR", "plain/cache"), "warning", "ESCARP_CACHE_DIR"),
    ];
    for (name, variable, verdict, words) in cases {
        let (status, check) = check(&place, ESCARP, &[variable], name);
        assert!(check["status"] == verdict && check.to_string().contains(words), "{check}");
        assert_eq!(status, i32::from(verdict == "fault"), "{check}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn data_beside_the_program_is_used_whatever_the_environment_says() {
    let place = Place::new();
    place.tool("mkdir -p bin share/escarp");
    place.tool(&format!(
        "ln -s {}/proj share/escarp",
        place.tool("pkg-config --variable prefix proj").trim().to_owned() + "/share"
    ));
    place.tool(&format!("cp {ESCARP} bin"));
    let (status, check) = check(&place, place.path("bin/escarp").to_str().unwrap(), &[("PROJ_DATA", ".")], "PROJ");
    assert!(status == 0 && check["found"].to_string().contains("Escarp's own"), "{check}");
}

#[test]
fn the_cache_is_measured_and_cleared_and_other_files_in_its_folder_stay() {
    let place = Place::new();
    assert_eq!(place.json("cache --clear")["freed_bytes"], 0);
    place.dem("dem.tif", Square::new(1100, 10.0), hill);
    place.succeed("prepare dem.tif");
    let size = |name: &String| place.path("cache").join(name).metadata().unwrap().len();
    let bytes: u64 = place.listing("cache").iter().map(size).sum();
    place.write("cache/thesis.tif", "mine");
    assert!(bytes > 0 && place.json("cache")["bytes"] == bytes);
    let cleared = place.json("cache --clear");
    assert!(cleared["freed_bytes"] == bytes && cleared["bytes"] == 0, "{cleared}");
    assert_eq!(place.listing("cache"), ["thesis.tif"]);
    assert_eq!(place.json("prepare dem.tif")["was_ready"], false);
}

#[test]
fn a_project_of_the_demo_outlasts_the_cache() {
    let place = Place::new();
    place.succeed("save -o demo.escarp");
    let before = place.roles("demo.escarp");
    std::fs::remove_dir_all(place.path("cache")).unwrap();
    assert_eq!(place.roles("demo.escarp"), before);
}

#[test]
fn the_man_pages_and_the_completions_have_each_commands_flags() {
    let place = Place::new();
    place.succeed("man -o man1");
    let page = std::fs::read_to_string(place.path("man1/escarp-viewshed.1")).unwrap();
    assert!(page.contains(r"\-\-observer\-height") && place.path("man1/escarp.1").exists());
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(place.succeed(&format!("completions {shell}")).contains("observer-height"), "{shell}");
    }
}

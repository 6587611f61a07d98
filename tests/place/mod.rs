//! A temporary folder with made-up data in it, and the program to run there.

mod files;

use std::path::PathBuf;
use std::process::{Command, Output};

pub use files::Square;
use glam::{DVec2, DVec3};

use crate::picture::read_bands;
pub use crate::picture::{Picture, linear};

/// The origin of the tests' offsets, in UTM zone 10N.
pub const CENTER: DVec2 = DVec2::new(560_000.0, 5_200_000.0);
pub const UTM: u32 = 32610;
pub const UNLIT: &str = "--set look.preset=unlit --set view.curvature=false";

pub fn hill(at: DVec2) -> f64 {
    500.0 + 0.1 * at.x + 200.0 * (-at.length_squared() / 300.0_f64.powi(2)).exp()
}

pub fn slope(at: DVec2) -> f64 {
    300.0 + 0.2 * at.x - 0.1 * at.y
}

/// The flags of a camera, from offsets from [`CENTER`].
pub fn aim(eye: [f64; 3], target: [f64; 3]) -> String {
    let [eye, target] = [eye, target].map(|[x, y, z]| format!("{},{},{z}", CENTER.x + x, CENTER.y + y));
    format!("--eye {eye} --target {target}")
}

pub fn is_near(found: Option<f64>, truth: f64, tolerance: f64) -> bool {
    found.is_some_and(|found| (found - truth).abs() <= tolerance)
}

pub struct Place(tempfile::TempDir);

impl Place {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `dem.tif`, level at 100 m and 2 km wide, and `photo.tif` all of one grey.
    pub fn level(grey: u8) -> Self {
        let place = Self::new();
        place.dem("dem.tif", Square::new(200, 10.0), |_| 100.0);
        place.raster("photo.tif", Square::new(100, 20.0), |_| [grey; 3]);
        place
    }

    /// Unlit and from straight above, where one pixel is `pixel_m` on ground at 100 m.
    pub fn plan(&self, words: &str, pixel_m: f64) -> Picture {
        let height = 100.0 * pixel_m / 2.0_f64.to_radians().tan();
        self.render(&format!("{words} {UNLIT} --fov 4"), [0.0, 0.0, 100.0 + height], [0.0; 3])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs another program here, such as one of GDAL's, and gives what it prints.
    pub fn tool(&self, words: &str) -> String {
        let mut words = words.split_whitespace();
        let output = self.program(words.next().unwrap()).args(words).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The height at an offset from [`CENTER`].
    pub fn probe(&self, words: &str, x: f64, y: f64) -> Option<f64> {
        self.json(&format!("probe {words} --coords EPSG:{UTM} --at {},{}", CENTER.x + x, CENTER.y + y))["height_m"]
            .as_f64()
    }

    /// Each layer's name and role.
    pub fn roles(&self, words: &str) -> Vec<String> {
        let report = self.json(&format!("info {words}"));
        let role = |layer: &serde_json::Value| format!("{} {}", layer["name"], layer["role"]).replace('"', "");
        report["layers"].as_array().unwrap().iter().map(role).collect()
    }

    /// Everything that `info` says of the layers.
    pub fn findings(&self, words: &str) -> String {
        self.json(&format!("info {words}"))["layers"].to_string()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_escarp"));
        command.args(words.split_whitespace());
        command
    }

    /// It runs here, with a home and a cache of its own, and no display, proxy or cloud account.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path()).env("ESCARP_CACHE_DIR", self.path("cache"));
        command.env("HOME", self.0.path()).env("TMPDIR", self.0.path());
        let is_unwanted = |key: &str| key.starts_with("AWS_") || key.to_lowercase().ends_with("_proxy");
        for key in std::env::vars().map(|(key, _)| key).filter(|key| is_unwanted(key)) {
            command.env_remove(key);
        }
        command
            .env_remove("XDG_CONFIG_HOME")
            .env_remove("XDG_DATA_HOME")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn zip(&self, name: &str, folder: &str) {
        self.tool(&format!("zip -r {name} {folder}"));
    }

    /// What the last picture's positions file holds.
    pub fn positions(&self) -> Vec<DVec3> {
        read_bands(&self.path("view.tif")).1.into_iter().map(DVec3::from).collect()
    }

    pub fn succeed(&self, words: &str) -> String {
        let Output { status, stdout, stderr } = self.command(words).output().unwrap();
        assert!(status.success(), "{words}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub fn json(&self, words: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeed(&format!("{words} --json"))).unwrap()
    }

    /// The exit status and the message.
    pub fn fail(&self, words: &str) -> (i32, String) {
        let output = self.command(words).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Renders to a file, and reads that.
    pub fn picture(&self, words: &str, name: &str) -> Picture {
        self.succeed(&format!("render {words} -o {name}"));
        Picture::open(&self.path(name))
    }

    /// The names in a folder here, hidden ones too, in order.
    pub fn listing(&self, folder: &str) -> Vec<String> {
        let names = std::fs::read_dir(self.path(folder)).unwrap().map(|it| it.unwrap().file_name().into_string());
        names.map(Result::unwrap).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Renders with the eye and the target given as offsets from [`CENTER`].
    pub fn render(&self, words: &str, eye: [f64; 3], target: [f64; 3]) -> Picture {
        let size = if words.contains("--size") { "" } else { "--size 320x200" };
        self.succeed(&format!("render {words} {size} -o view.png --positions view.tif {}", aim(eye, target)));
        let points = self.positions().into_iter().map(|point| point - CENTER.extend(0.0));
        Picture { points: points.collect(), ..Picture::open(&self.path("view.png")) }
    }
}

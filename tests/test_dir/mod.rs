//! [`TestDir`]: a temporary directory in which a test generates its data and runs the program.
//!
//! Tests give positions as offsets in metres from [`CENTER`]. They give a command line as one string, which is split at
//! whitespace with no shell quoting.

mod files;

use std::path::PathBuf;
use std::process::{Command, Output};

pub use files::SquareGrid;
use glam::{DVec2, DVec3};

use crate::test_image::read_bands;
pub use crate::test_image::{TestImage, srgb_to_linear};

/// The origin of the tests' offsets, in UTM zone 10N.
pub const CENTER: DVec2 = DVec2::new(560_000.0, 5_200_000.0);
/// The EPSG code of WGS 84 / UTM zone 10N.
pub const UTM_EPSG: u32 = 32610;
/// Flags that turn off lighting and the Earth's curvature, so that colours and positions are easy to predict.
pub const UNLIT: &str = "--set look.preset=unlit --set view.curvature=false";

/// The height of a Gaussian hill, 200 m tall, on a plane that rises to the east. The height at the centre is 700 m.
pub fn hill_height(pos: DVec2) -> f64 {
    500.0 + 0.1 * pos.x + 200.0 * (-pos.length_squared() / 300.0_f64.powi(2)).exp()
}

/// The height of a tilted plane, which is 300 m at the centre.
pub fn tilted_plane_height(pos: DVec2) -> f64 {
    300.0 + 0.2 * pos.x - 0.1 * pos.y
}

/// The `--eye` and `--target` flags for two offsets from [`CENTER`].
pub fn camera_flags(eye: [f64; 3], target: [f64; 3]) -> String {
    let [eye, target] = [eye, target].map(|[x, y, z]| format!("{},{},{z}", CENTER.x + x, CENTER.y + y));
    format!("--eye {eye} --target {target}")
}

/// Whether there is a value, and it is within an absolute tolerance of `expected`.
pub fn is_near(actual: Option<f64>, expected: f64, tolerance: f64) -> bool {
    actual.is_some_and(|actual| (actual - expected).abs() <= tolerance)
}

/// A temporary directory that is the program's working directory and home. Dropping the value deletes the directory.
pub struct TestDir(tempfile::TempDir);

impl TestDir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A directory with `dem.tif`, flat at 100 m and 2 km wide, and `photo.tif`, a uniform grey over the same extent.
    pub fn with_flat_terrain(grey: u8) -> Self {
        let dir = Self::new();
        dir.write_dem("dem.tif", SquareGrid::new(200, 10.0), |_| 100.0);
        dir.write_raster("photo.tif", SquareGrid::new(100, 20.0), |_| [grey; 3]);
        dir
    }

    /// Renders an unlit view from straight above, in which a pixel covers `pixel_m` metres of terrain at 100 m.
    pub fn render_top_down(&self, args: &str, pixel_m: f64) -> TestImage {
        // Half the image height is 100 px, and half the field of view is 2°.
        let distance_m = 100.0 * pixel_m / 2.0_f64.to_radians().tan();
        self.render(&format!("{args} {UNLIT} --fov 4"), [0.0, 0.0, 100.0 + distance_m], [0.0; 3])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs another program, such as a GDAL utility, asserts that it succeeds, and returns its stdout.
    pub fn run_tool(&self, command_line: &str) -> String {
        let mut args = command_line.split_whitespace();
        let output = self.isolated_command(args.next().unwrap()).args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The height that `escarp probe` reports at an offset from [`CENTER`], or `None` where there is no data.
    pub fn probe_height(&self, args: &str, x: f64, y: f64) -> Option<f64> {
        let report =
            self.run_json(&format!("probe {args} --coords EPSG:{UTM_EPSG} --at {},{}", CENTER.x + x, CENTER.y + y));
        report["height_m"].as_f64()
    }

    /// The name and role of each layer that `escarp info` reports, such as `dem elevation`.
    pub fn layer_roles(&self, args: &str) -> Vec<String> {
        let report = self.run_json(&format!("info {args}"));
        let name_and_role = |layer: &serde_json::Value| format!("{} {}", layer["name"], layer["role"]).replace('"', "");
        report["layers"].as_array().unwrap().iter().map(name_and_role).collect()
    }

    /// All that `escarp info` reports about the layers, including warnings, as JSON text.
    pub fn layer_report(&self, args: &str) -> String {
        self.run_json(&format!("info {args}"))["layers"].to_string()
    }

    /// Builds a command that runs Escarp in this directory.
    pub fn escarp_command(&self, args: &str) -> Command {
        let mut command = self.isolated_command(env!("CARGO_BIN_EXE_escarp"));
        command.args(args.split_whitespace());
        command
    }

    /// Builds a command that runs in this directory, with its own home and cache, and no display, proxy or AWS account.
    pub fn isolated_command(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path()).env("ESCARP_CACHE_DIR", self.path("cache"));
        command.env("HOME", self.0.path()).env("TMPDIR", self.0.path());
        let is_aws_or_proxy = |key: &str| key.starts_with("AWS_") || key.to_lowercase().ends_with("_proxy");
        for key in std::env::vars().map(|(key, _)| key).filter(|key| is_aws_or_proxy(key)) {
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
        self.run_tool(&format!("zip -r {name} {folder}"));
    }

    /// Reads `view.tif`, which `--positions` wrote: the map position and height shown at each pixel.
    pub fn read_positions(&self) -> Vec<DVec3> {
        read_bands(&self.path("view.tif")).1.into_iter().map(DVec3::from).collect()
    }

    /// Runs Escarp, asserts that it succeeds, and returns its stdout.
    pub fn run_ok(&self, args: &str) -> String {
        let Output { status, stdout, stderr } = self.escarp_command(args).output().unwrap();
        assert!(status.success(), "{args}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Runs Escarp with `--json`, asserts that it succeeds, and parses its stdout.
    pub fn run_json(&self, args: &str) -> serde_json::Value {
        serde_json::from_str(&self.run_ok(&format!("{args} --json"))).unwrap()
    }

    /// Runs Escarp and returns its exit status and stderr, whether it succeeds or fails.
    pub fn status_and_stderr(&self, args: &str) -> (i32, String) {
        let output = self.escarp_command(args).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Renders to the named file and reads its colours. The result has no positions.
    pub fn render_to_file(&self, args: &str, name: &str) -> TestImage {
        self.run_ok(&format!("render {args} -o {name}"));
        TestImage::open(&self.path(name))
    }

    /// The sorted file names in a subdirectory, including hidden files.
    pub fn file_names(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Renders colours and positions, at 320x200 unless `args` gives a size. The camera is in offsets from [`CENTER`].
    pub fn render(&self, args: &str, eye: [f64; 3], target: [f64; 3]) -> TestImage {
        let size = if args.contains("--size") { "" } else { "--size 320x200" };
        self.run_ok(&format!("render {args} {size} -o view.png --positions view.tif {}", camera_flags(eye, target)));
        let points = self.read_positions().into_iter().map(|point| point - CENTER.extend(0.0));
        TestImage { positions: points.collect(), ..TestImage::open(&self.path("view.png")) }
    }
}

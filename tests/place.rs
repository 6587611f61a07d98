//! A temporary folder with made-up data in it, and the program to run there.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gdal::DriverManager;
use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use glam::{DVec2, DVec3};
use shapefile::PolygonRing::{Inner, Outer};

/// The origin of the tests' offsets, in UTM zone 10N.
pub const CENTER: DVec2 = DVec2::new(560_000.0, 5_200_000.0);
pub const UTM: u32 = 32610;
pub const UNLIT: &str = "--set look.preset=unlit --set view.curvature=false";

pub fn hill(at: DVec2) -> f64 {
    500.0 + 0.1 * at.x + 200.0 * (-at.length_squared() / 300.0_f64.powi(2)).exp()
}

/// A square raster, with its middle as an offset from [`CENTER`].
#[derive(Clone, Copy)]
pub struct Square {
    pub middle: DVec2,
    pub side: usize,
    pub cell: f64,
}

impl Square {
    pub const fn new(side: usize, cell: f64) -> Self {
        Self { middle: DVec2::ZERO, side, cell }
    }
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

    pub fn raster<T: GdalType + Copy, const BANDS: usize>(
        &self,
        name: &str,
        square: Square,
        value: impl Fn(DVec2) -> [T; BANDS],
    ) {
        let Square { middle, side, cell } = square;
        let corner = middle + DVec2::new(-0.5, 0.5) * side as f64 * cell;
        let (driver, options) =
            (DriverManager::get_driver_by_name("GTiff").unwrap(), RasterCreationOptions::from_iter(["TILED=YES"]));
        let mut dataset =
            driver.create_with_band_type_with_options::<T, _>(self.path(name), side, side, BANDS, &options).unwrap();
        dataset.set_geo_transform(&[CENTER.x + corner.x, cell, 0.0, CENTER.y + corner.y, 0.0, -cell]).unwrap();
        dataset.set_spatial_ref(&SpatialRef::from_epsg(UTM).unwrap()).unwrap();
        let place =
            |index: usize| corner + DVec2::new((index % side) as f64 + 0.5, -((index / side) as f64) - 0.5) * cell;
        for band in 0..BANDS {
            let values = (0..side * side).map(|index| value(place(index))[band]).collect();
            dataset
                .rasterband(band + 1)
                .unwrap()
                .write((0, 0), (side, side), &mut Buffer::new((side, side), values))
                .unwrap();
        }
    }

    pub fn dem(&self, name: &str, square: Square, height: impl Fn(DVec2) -> f64) {
        self.raster(name, square, |at| [height(at) as f32]);
    }

    pub fn lines(&self, name: &str, lines: impl IntoIterator<Item = Vec<DVec2>>) {
        self.shapes(name, lines.into_iter().map(|line| shapefile::Polyline::new(on_map(line))));
    }

    /// Each polygon's first ring is its outline, and the others are holes.
    pub fn polygons(&self, name: &str, polygons: impl IntoIterator<Item = Vec<Vec<DVec2>>>) {
        let ring = |(index, ring)| if index == 0 { Outer(on_map(ring)) } else { Inner(on_map(ring)) };
        let polygon = |rings: Vec<_>| shapefile::Polygon::with_rings(rings.into_iter().enumerate().map(ring).collect());
        self.shapes(name, polygons.into_iter().map(polygon));
    }

    fn shapes(&self, name: &str, shapes: impl Iterator<Item = impl shapefile::record::EsriShape>) {
        shapefile::ShapeWriter::from_path(self.path(name)).unwrap().write_shapes(&shapes.collect::<Vec<_>>()).unwrap();
        std::fs::write(self.path(name).with_extension("prj"), SpatialRef::from_epsg(UTM).unwrap().to_wkt().unwrap())
            .unwrap();
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// A CSV file, whose first column is WKT in offsets from [`CENTER`]. `header` names the others.
    pub fn table(&self, name: &str, header: &str, rows: &[(&str, &str)]) {
        let moved = |vertex: &str| {
            let (start, end) = (vertex.rfind('(').map_or(0, |at| at + 1), vertex.find(')').unwrap_or(vertex.len()));
            let numbers = vertex[start..end].split_whitespace().zip(CENTER.extend(0.0).to_array());
            let numbers: Vec<_> =
                numbers.map(|(it, origin)| (it.parse::<f64>().unwrap() + origin).to_string()).collect();
            format!("{}{}{}", &vertex[..start], numbers.join(" "), &vertex[end..])
        };
        let row = |(wkt, values): &(&str, &str)| {
            format!("\"{}\",{values}\n", wkt.split(',').map(moved).collect::<Vec<_>>().join(","))
        };
        self.write(name, format!("wkt,{header}\n{}", rows.iter().map(row).collect::<String>()));
    }

    /// Everything that `info` says of the layers.
    pub fn findings(&self, words: &str) -> String {
        self.json(&format!("info {words}"))["layers"].to_string()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_escarp"));
        command.args(words.split_whitespace()).current_dir(self.0.path()).env("ESCARP_CACHE_DIR", self.path("cache"));
        command
            .env("HOME", self.0.path())
            .env_remove("XDG_CONFIG_HOME")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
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

    /// Renders with the eye and the target given as offsets from [`CENTER`].
    pub fn render(&self, words: &str, eye: [f64; 3], target: [f64; 3]) -> Picture {
        let [eye, target] = [eye, target].map(|[x, y, z]| format!("{},{},{z}", CENTER.x + x, CENTER.y + y));
        let size = if words.contains("--size") { "" } else { "--size 320x200" };
        self.succeed(&format!("render {words} {size} -o view.png --positions view.tif --eye {eye} --target {target}"));
        let points =
            read_bands(&self.path("view.tif")).1.into_iter().map(|point| DVec3::from(point) - CENTER.extend(0.0));
        Picture { points: points.collect(), ..Picture::open(&self.path("view.png")) }
    }
}

fn on_map(offsets: Vec<DVec2>) -> Vec<shapefile::Point> {
    offsets.into_iter().map(|at| shapefile::Point::new(CENTER.x + at.x, CENTER.y + at.y)).collect()
}

pub fn linear(srgb: [u8; 3]) -> DVec3 {
    let decode = |value: f64| if value > 0.040_45 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 };
    srgb.map(|byte| decode(f64::from(byte) / 255.0)).into()
}

pub struct Picture {
    pub width: usize,
    pub colors: Vec<[u8; 3]>,
    /// Offsets from [`CENTER`], with true heights; NaN for sky.
    pub points: Vec<DVec3>,
}

impl Picture {
    pub fn open(path: &Path) -> Self {
        let (width, colors) = read_bands(path);
        Self { width, colors, points: Vec::new() }
    }

    pub fn ground(&self) -> impl Iterator<Item = (DVec3, [u8; 3])> {
        self.points.iter().copied().zip(self.colors.iter().copied()).filter(|(point, _)| point.is_finite())
    }

    /// The colour of the pixel that shows the ground nearest to a place.
    pub fn color_at(&self, x: f64, y: f64) -> [u8; 3] {
        let away = |point: DVec3| point.truncate().distance(DVec2::new(x, y));
        self.ground().min_by(|a, b| away(a.0).total_cmp(&away(b.0))).unwrap().1
    }

    /// The least and greatest corners of what is drawn above a height.
    pub fn bounds_above(&self, height: f64) -> [DVec3; 2] {
        let points = self.ground().map(|(point, _)| point).filter(|point| point.z > height);
        points.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[min, max], point| [min.min(point), max.max(point)])
    }

    /// The columns and rows of the pixels of some colours.
    pub fn pixels(&self, is_counted: impl Fn([u8; 3]) -> bool) -> Vec<DVec2> {
        let counted = (0..self.colors.len()).filter(|&index| is_counted(self.colors[index]));
        counted.map(|index| DVec2::new((index % self.width) as f64, (index / self.width) as f64)).collect()
    }

    /// The mean colour of some of the ground, in linear light.
    pub fn mean(&self, is_counted: impl Fn(DVec3) -> bool) -> DVec3 {
        let colors: Vec<_> = self.ground().filter(|it| is_counted(it.0)).map(|(_, color)| linear(color)).collect();
        assert!(!colors.is_empty(), "none of that ground is in the picture");
        colors.iter().sum::<DVec3>() / colors.len() as f64
    }

    /// The share of pixels that differ from another picture's by more than `levels`.
    pub fn share_unlike(&self, other: &Self, levels: u8) -> f64 {
        let is_unlike = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > levels);
        self.colors.iter().zip(&other.colors).filter(is_unlike).count() as f64 / self.colors.len() as f64
    }
}

/// Reads through GDAL, which is not what wrote the file.
fn read_bands<T: GdalType + Copy>(path: &Path) -> (usize, Vec<[T; 3]>) {
    let dataset = gdal::Dataset::open(path).unwrap();
    let [a, b, c] = [1, 2, 3].map(|band| dataset.rasterband(band).unwrap().read_band_as::<T>().unwrap());
    (a.shape().0, (0..a.len()).map(|at| [a.data()[at], b.data()[at], c.data()[at]]).collect())
}

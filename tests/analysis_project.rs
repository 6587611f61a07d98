//! Writes a project with one analysis item, runs `escarp measure` on it, and reads the exported files.

use gdal::Dataset;
use gdal::vector::LayerAccess;
use glam::{DAffine2, DVec2};
use serde_json::Value;

use crate::test_dir::{CENTER, TestDir};

/// The first band of a raster file, with nodata values replaced by NaN.
pub struct TestRaster {
    pub width: usize,
    pub values: Vec<f64>,
    pub map_from_pixel: DAffine2,
    pub crs: String,
}

impl TestRaster {
    /// The value of the cell at an offset from [`CENTER`].
    pub fn value_at_offset(&self, x: f64, y: f64) -> f64 {
        self.value_at_map_pos(CENTER + DVec2::new(x, y))
    }

    /// The value of the cell at a position in the raster's own CRS.
    pub fn value_at_map_pos(&self, pos: DVec2) -> f64 {
        let pixel = self.map_from_pixel.inverse().transform_point2(pos).as_usizevec2();
        self.values[pixel.y * self.width + pixel.x]
    }
}

impl TestDir {
    /// Writes `item.escarp` with one item, named `it`.
    ///
    /// `keys` are the item's TOML lines, separated by `"; "`. `points` are offsets from [`CENTER`].
    pub fn write_project(&self, files: &str, keys: &str, points: &[[f64; 2]]) {
        let points: Vec<_> = points.iter().map(|&pos| (CENTER + DVec2::from(pos)).to_array()).collect();
        self.write_project_in_map_coords(files, keys, &points);
    }

    /// Like [`Self::write_project`], but `points` are map coordinates.
    pub fn write_project_in_map_coords(&self, files: &str, keys: &str, points: &[[f64; 2]]) {
        self.run_ok(&format!("save {files} -o item.escarp"));
        let scene = std::fs::read_to_string(self.path("item.escarp")).unwrap();
        let keys = keys.replace("; ", "\n");
        let item = "[[items]]\nid = 0\nname = 'it'\nvisible = true\ncolor = '#ff0000'\nopacity = 1.0";
        self.write("item.escarp", format!("{scene}\n{item}\npoints = {points:?}\n{keys}\n"));
    }

    /// Runs `escarp measure` on the item in `item.escarp`, and returns its statistics.
    pub fn measure_item(&self, args: &str) -> Value {
        self.run_json(&format!("measure item.escarp --item it {args}"))
    }

    pub fn read_raster(&self, name: &str) -> TestRaster {
        let file = Dataset::open(self.path(name)).unwrap();
        let band = file.rasterband(1).unwrap();
        let [origin_x, x_per_column, x_per_row, origin_y, y_per_column, y_per_row] = file.geo_transform().unwrap();
        let nodata_to_nan = |value| if Some(value) == band.no_data_value() { f64::NAN } else { value };
        let values = band.read_band_as::<f64>().unwrap().into_shape_and_vec().1;
        TestRaster {
            width: band.x_size(),
            values: values.into_iter().map(nodata_to_nan).collect(),
            map_from_pixel: DAffine2::from_cols_array(&[
                x_per_column,
                y_per_column,
                x_per_row,
                y_per_row,
                origin_x,
                origin_y,
            ]),
            crs: file.spatial_ref().unwrap().name().unwrap(),
        }
    }

    /// Returns a vector file's features and the name of its CRS.
    ///
    /// A feature is its vertices, as offsets from [`CENTER`], and its fields as text.
    pub fn read_features(&self, name: &str) -> (Vec<(Vec<DVec2>, Value)>, String) {
        let mut layer = Dataset::open(self.path(name)).unwrap().into_layer(0).unwrap();
        let read = |feature: gdal::vector::Feature| {
            let mut points = Vec::new();
            feature.geometry().unwrap().get_points(&mut points);
            let fields =
                feature.fields().enumerate().map(|(index, (name, _))| (name, feature.field_as_string(index).unwrap()));
            (points.into_iter().map(|(x, y, _)| DVec2::new(x, y) - CENTER).collect(), fields.collect())
        };
        (layer.features().map(read).collect(), layer.spatial_ref().unwrap().name().unwrap())
    }
}

/// Asserts that each named statistic is within a relative tolerance of its expected value.
#[track_caller]
pub fn assert_statistics(statistics: &Value, expected_values: &[(&str, f64)], tolerance: f64) {
    for (key, expected) in expected_values {
        assert!(
            statistics[key].as_f64().is_some_and(|actual| (actual - expected).abs() <= tolerance * expected.abs()),
            "{key} is not {expected}: {statistics}"
        );
    }
}

/// Formats an offset from [`CENTER`] as the map coordinates that `--at` takes.
pub fn map_coords_arg(x: f64, y: f64) -> String {
    format!("{},{}", CENTER.x + x, CENTER.y + y)
}

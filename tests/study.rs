//! Putting an item in a project, and reading what is exported from it.

use gdal::Dataset;
use gdal::vector::LayerAccess;
use glam::{DAffine2, DVec2};
use serde_json::Value;

use crate::place::{CENTER, Place};

/// A raster, with its no-data as NaN.
pub struct Band {
    pub width: usize,
    pub values: Vec<f64>,
    pub map_from_pixel: DAffine2,
    pub crs: String,
}

impl Band {
    pub fn at(&self, x: f64, y: f64) -> f64 {
        self.on_map(CENTER + DVec2::new(x, y))
    }

    pub fn on_map(&self, at: DVec2) -> f64 {
        let pixel = self.map_from_pixel.inverse().transform_point2(at).as_usizevec2();
        self.values[pixel.y * self.width + pixel.x]
    }
}

impl Place {
    /// Writes `item.escarp`, whose one item has these keys and these offsets from [`CENTER`].
    pub fn project(&self, files: &str, keys: &str, points: &[[f64; 2]]) {
        let points: Vec<_> = points.iter().map(|&at| (CENTER + DVec2::from(at)).to_array()).collect();
        self.project_on_map(files, keys, &points);
    }

    pub fn project_on_map(&self, files: &str, keys: &str, points: &[[f64; 2]]) {
        self.succeed(&format!("save {files} -o item.escarp"));
        let (scene, keys) = (std::fs::read_to_string(self.path("item.escarp")).unwrap(), keys.replace("; ", "\n"));
        let item = "[[items]]\nid = 0\nname = 'it'\nvisible = true\ncolor = '#ff0000'\nopacity = 1.0";
        self.write("item.escarp", format!("{scene}\n{item}\npoints = {points:?}\n{keys}\n"));
    }

    /// The figures of the project's item.
    pub fn measure(&self, words: &str) -> Value {
        self.json(&format!("measure item.escarp --item it {words}"))
    }

    pub fn band(&self, name: &str) -> Band {
        let file = Dataset::open(self.path(name)).unwrap();
        let (band, [x, a, b, y, c, d]) = (file.rasterband(1).unwrap(), file.geo_transform().unwrap());
        let values = band.read_band_as::<f64>().unwrap().into_shape_and_vec().1;
        Band {
            width: band.x_size(),
            values: values.into_iter().map(|it| if Some(it) == band.no_data_value() { f64::NAN } else { it }).collect(),
            map_from_pixel: DAffine2::from_cols_array(&[a, c, b, d, x, y]),
            crs: file.spatial_ref().unwrap().name().unwrap(),
        }
    }

    /// Each feature's points, as offsets from [`CENTER`], and its fields as text; and the name of their CRS.
    pub fn features(&self, name: &str) -> (Vec<(Vec<DVec2>, Value)>, String) {
        let mut layer = Dataset::open(self.path(name)).unwrap().into_layer(0).unwrap();
        let read = |feature: gdal::vector::Feature| {
            let mut points = Vec::new();
            feature.geometry().unwrap().get_points(&mut points);
            let fields =
                feature.fields().enumerate().map(|(at, (name, _))| (name, feature.field_as_string(at).unwrap()));
            (points.into_iter().map(|(x, y, _)| DVec2::new(x, y) - CENTER).collect(), fields.collect())
        };
        (layer.features().map(read).collect(), layer.spatial_ref().unwrap().name().unwrap())
    }
}

/// Each figure is within a share of its true value.
#[track_caller]
pub fn assert_figures(figures: &Value, truths: &[(&str, f64)], share: f64) {
    for (key, truth) in truths {
        assert!(
            figures[key].as_f64().is_some_and(|it| (it - truth).abs() <= share * truth.abs()),
            "{key} is not {truth}: {figures}"
        );
    }
}

/// As a flag's value.
pub fn on_map(x: f64, y: f64) -> String {
    format!("{},{}", CENTER.x + x, CENTER.y + y)
}

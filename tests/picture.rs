//! A picture that the program wrote, and the ground at each of its pixels.

use std::path::Path;

use gdal::raster::GdalType;
use glam::{DVec2, DVec3};

pub fn linear(srgb: [u8; 3]) -> DVec3 {
    let decode = |value: f64| if value > 0.040_45 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 };
    srgb.map(|byte| decode(f64::from(byte) / 255.0)).into()
}

pub fn is_red([red, green, blue]: [u8; 3]) -> bool {
    red > 150 && green < 90 && blue < 90
}

pub struct Picture {
    pub width: usize,
    pub colors: Vec<[u8; 3]>,
    /// Offsets from the place's centre, with true heights; NaN for sky.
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

    /// The greatest difference between the drawn ground and some heights.
    pub fn worst_error(&self, truth: impl Fn(DVec2) -> f64) -> f64 {
        self.ground().map(|(point, _)| (point.z - truth(point.truncate())).abs()).reduce(f64::max).unwrap()
    }

    pub fn is_all_ground(&self) -> bool {
        self.ground().count() == self.colors.len()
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

    pub fn middle_of(&self, is_counted: impl Fn([u8; 3]) -> bool) -> DVec2 {
        let pixels = self.pixels(is_counted);
        pixels.iter().sum::<DVec2>() / pixels.len() as f64 + 0.5
    }

    /// Its left half and its right.
    pub fn halves(&self) -> [Self; 2] {
        let width = self.width / 2;
        [0, 1].map(|half| {
            let colors = self.colors.chunks(width).skip(half).step_by(2).flatten().copied().collect();
            Self { width, colors, points: Vec::new() }
        })
    }

    /// The mean difference from another, in levels.
    pub fn distance(&self, other: &Self) -> f64 {
        let pairs = self.colors.as_flattened().iter().zip(other.colors.as_flattened());
        pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (3 * self.colors.len()) as f64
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
pub fn read_bands<T: GdalType + Copy>(path: &Path) -> (usize, Vec<[T; 3]>) {
    let dataset = gdal::Dataset::open(path).unwrap();
    let [a, b, c] = [1, 2, 3].map(|band| dataset.rasterband(band).unwrap().read_band_as::<T>().unwrap());
    (a.shape().0, (0..a.len()).map(|at| [a.data()[at], b.data()[at], c.data()[at]]).collect())
}

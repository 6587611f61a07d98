//! [`TestImage`]: an image that the program wrote, with the 3D position shown at each pixel, and queries on both.

use std::path::Path;

use gdal::raster::GdalType;
use glam::{DVec2, DVec3};

/// Converts an sRGB colour to linear light, from 0 to 1.
pub fn srgb_to_linear(srgb: [u8; 3]) -> DVec3 {
    let decode = |value: f64| if value > 0.040_45 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 };
    srgb.map(|byte| decode(f64::from(byte) / 255.0)).into()
}

pub fn is_red([red, green, blue]: [u8; 3]) -> bool {
    red > 150 && green < 90 && blue < 90
}

/// The colours of a rendered image and, optionally, its positions. Both are in row-major order.
pub struct TestImage {
    pub width: usize,
    pub colors: Vec<[u8; 3]>,
    /// Each pixel's x and y as an offset from `CENTER`, and its height without exaggeration; NaN for the sky.
    /// Empty unless the image came from `TestDir::render`.
    pub positions: Vec<DVec3>,
}

impl TestImage {
    /// Reads the colours of an image file.
    pub fn open(path: &Path) -> Self {
        let (width, colors) = read_bands(path);
        Self { width, colors, positions: Vec::new() }
    }

    /// The position and colour of each pixel that is not sky.
    pub fn surface_pixels(&self) -> impl Iterator<Item = (DVec3, [u8; 3])> {
        self.positions.iter().copied().zip(self.colors.iter().copied()).filter(|(point, _)| point.is_finite())
    }

    /// The largest difference, in metres, between the drawn heights and a height function.
    pub fn max_height_error(&self, expected: impl Fn(DVec2) -> f64) -> f64 {
        self.surface_pixels().map(|(point, _)| (point.z - expected(point.truncate())).abs()).reduce(f64::max).unwrap()
    }

    pub fn has_no_sky(&self) -> bool {
        self.surface_pixels().count() == self.colors.len()
    }

    /// The colour of the pixel whose position is nearest to an offset from `CENTER`.
    pub fn color_at(&self, x: f64, y: f64) -> [u8; 3] {
        let distance = |point: DVec3| point.truncate().distance(DVec2::new(x, y));
        let (_, color) = self.surface_pixels().min_by(|(a, _), (b, _)| distance(*a).total_cmp(&distance(*b))).unwrap();
        color
    }

    /// The minimum and maximum corners of the bounding box of all that is drawn above a height.
    pub fn bounds_above(&self, height: f64) -> [DVec3; 2] {
        let points = self.surface_pixels().map(|(point, _)| point).filter(|point| point.z > height);
        points.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[min, max], point| [min.min(point), max.max(point)])
    }

    /// The column and row of each pixel whose colour matches.
    pub fn pixels_where(&self, is_match: impl Fn([u8; 3]) -> bool) -> Vec<DVec2> {
        let indices = (0..self.colors.len()).filter(|&index| is_match(self.colors[index]));
        indices.map(|index| DVec2::new((index % self.width) as f64, (index / self.width) as f64)).collect()
    }

    /// The mean of the centres of the pixels whose colour matches.
    pub fn centroid_where(&self, is_match: impl Fn([u8; 3]) -> bool) -> DVec2 {
        let pixels = self.pixels_where(is_match);
        pixels.iter().sum::<DVec2>() / pixels.len() as f64 + 0.5
    }

    /// The left and right halves of the image, without positions.
    pub fn halves(&self) -> [Self; 2] {
        let width = self.width / 2;
        [0, 1].map(|half| {
            let colors = self.colors.chunks(width).skip(half).step_by(2).flatten().copied().collect();
            Self { width, colors, positions: Vec::new() }
        })
    }

    /// The mean absolute difference from another image, per channel, on a scale of 0 to 255.
    pub fn mean_difference(&self, other: &Self) -> f64 {
        let pairs = self.colors.as_flattened().iter().zip(other.colors.as_flattened());
        pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (3 * self.colors.len()) as f64
    }

    /// The mean linear colour of the pixels whose position matches.
    pub fn mean_color_where(&self, is_match: impl Fn(DVec3) -> bool) -> DVec3 {
        let colors: Vec<_> = self
            .surface_pixels()
            .filter(|(point, _)| is_match(*point))
            .map(|(_, color)| srgb_to_linear(color))
            .collect();
        assert!(!colors.is_empty(), "none of that ground is in the picture");
        colors.iter().sum::<DVec3>() / colors.len() as f64
    }

    /// The fraction of pixels in which any channel differs from the other image's by more than `tolerance`.
    pub fn fraction_different(&self, other: &Self, tolerance: u8) -> f64 {
        let differs = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > tolerance);
        self.colors.iter().zip(&other.colors).filter(differs).count() as f64 / self.colors.len() as f64
    }
}

/// Returns a file's width and its first three bands. GDAL reads the file, as an independent check of Escarp's writers.
pub fn read_bands<T: GdalType + Copy>(path: &Path) -> (usize, Vec<[T; 3]>) {
    let dataset = gdal::Dataset::open(path).unwrap();
    let bands = [1, 2, 3].map(|band| dataset.rasterband(band).unwrap().read_band_as::<T>().unwrap());
    let (width, _) = bands[0].shape();
    let pixel = |index: usize| bands.each_ref().map(|band| band.data()[index]);
    (width, (0..bands[0].len()).map(pixel).collect())
}

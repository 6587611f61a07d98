//! A rectangle of a raster's pixels, and reading it from a GDAL band.

use gdal::raster::{GdalType, RasterBand};
use glam::{DVec2, UVec2};
use serde::Serialize;

use super::SampleType;

/// A rectangle of a raster, in whole pixels.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PixelWindow {
    pub corner: UVec2,
    pub size: UVec2,
}

impl PixelWindow {
    /// Returns `count` x `count` windows that are spread evenly over a band. Each is at most `max_side` pixels square.
    pub fn spread_over(band: &RasterBand, count: u32, max_side: u32) -> impl Iterator<Item = Self> + use<> {
        let band_size = UVec2::new(band.x_size() as u32, band.y_size() as u32);
        let size = (band_size / count).clamp(UVec2::ONE, UVec2::splat(max_side));
        (0..count * count).map(move |index| {
            let cell = UVec2::new(index % count, index / count);
            Self { corner: (band_size - size) * (2 * cell + 1) / (2 * count), size }
        })
    }

    /// The pixel coordinates of the samples, row by row, when this window is read into a buffer of `size`.
    pub fn sample_centres(self, size: UVec2) -> impl Iterator<Item = DVec2> {
        let step = self.size.as_dvec2() / size.as_dvec2();
        let indices = (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)));
        indices.map(move |index| self.corner.as_dvec2() + (index.as_dvec2() + 0.5) * step)
    }

    /// Reads this window of one band into a buffer of `size`. Pixels are skipped if `size` is smaller than the window.
    pub fn read<T: GdalType + Copy>(self, band: &RasterBand, size: UVec2) -> gdal::errors::Result<Vec<T>> {
        let to_tuple = |size: UVec2| (size.x as usize, size.y as usize);
        let corner = (self.corner.x as isize, self.corner.y as isize);
        Ok(band.read_as(corner, to_tuple(self.size), to_tuple(size), None)?.into_shape_and_vec().1)
    }

    /// Reads like [`Self::read`], and gives signed bytes their sign with any version of GDAL.
    pub fn read_numbers(self, band: &RasterBand, size: UVec2) -> gdal::errors::Result<Vec<f32>> {
        let mut values = self.read(band, size)?;
        if SampleType::of(band).is_marked_signed() {
            values.iter_mut().filter(|value| **value > 127.0).for_each(|value: &mut f32| *value -= 256.0);
        }
        Ok(values)
    }
}

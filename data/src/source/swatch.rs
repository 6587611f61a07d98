//! A user's own pictures of the ground's materials.

use std::path::{Path, PathBuf};

use gdal::raster::ResampleAlg;

use super::raster::open_dataset;
use super::{driver, has_extension};
use crate::{Error, Result};

const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "tif", "tiff"];

/// The picture in a folder that has this stem, in any case.
pub fn find_swatch(folder: &Path, stem: &str) -> Result<Option<PathBuf>> {
    let is_wanted = |path: &PathBuf| {
        has_extension(path, &EXTENSIONS) && path.file_stem().is_some_and(|found| found.eq_ignore_ascii_case(stem))
    };
    let entries = std::fs::read_dir(folder).map_err(|error| Error::materials(Error::file(folder, error)))?;
    Ok(entries.flatten().map(|entry| entry.path()).filter(is_wanted).min())
}

/// Red, green and blue from 0 to 1, resampled to a square.
pub fn read_swatch(path: &Path, side: usize) -> Result<Vec<[f32; 3]>> {
    let dataset = open_dataset(path).map_err(|cause| Error::materials(Error::file(path, cause)))?;
    let channel = |index: usize| -> gdal::errors::Result<Vec<f32>> {
        let band = dataset.rasterband(if dataset.raster_count() < 3 { 1 } else { index + 1 })?;
        let read = |method| band.read_as::<f32>((0, 0), band.size(), (side, side), Some(method));
        if let Some(palette) = band.color_table() {
            let entry = |&at: &f32| palette.entry_as_rgb(at as usize).map_or(0, |it| [it.r, it.g, it.b][index]);
            return Ok(read(ResampleAlg::NearestNeighbour)?
                .data()
                .iter()
                .map(|at| f32::from(entry(at)) / 255.0)
                .collect());
        }
        let white = if band.band_type().is_integer() { f32::from(band.band_type().bits()).exp2() - 1.0 } else { 1.0 };
        Ok(read(ResampleAlg::Bilinear)?.data().iter().map(|value| (value / white).clamp(0.0, 1.0)).collect())
    };
    let [red, green, blue] = [0, 1, 2]
        .map(|index| channel(index).map_err(|error| Error::materials(Error::file(path, driver::explain(&error)))));
    Ok(red?.into_iter().zip(green?).zip(blue?).map(|((red, green), blue)| [red, green, blue]).collect())
}

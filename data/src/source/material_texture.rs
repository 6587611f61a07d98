//! Finds and reads the images that a user supplies as textures for the terrain's materials.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use escarp_core::location::has_extension;
use escarp_core::{Error, Result};
use escarp_tiles::coding::CodingError;
use gdal::raster::ResampleAlg;
use image::imageops::FilterType;

use super::archive;
use super::packing::{ColumnReader, PackedImage};
use super::served::{ContentSet, OBJECT_ROOT, SceneConnection, SetDescription};
use crate::driver::{DriverError, SampleType, open_raster};

const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "tif", "tiff"];
const MAX_SERVED_BYTES: usize = 16 << 20;

/// Finds the image in `folder` that has this file stem, ignoring case. Of several, returns the first in path order.
pub fn find_material_texture(folder: &Path, stem: &str) -> Result<Option<PathBuf>> {
    let is_wanted = |path: &PathBuf| {
        has_extension(path, &EXTENSIONS) && path.file_stem().is_some_and(|found| found.eq_ignore_ascii_case(stem))
    };
    let archive = archive::file_on_disk(folder);
    if archive != folder && has_extension(archive, &["zip"]) {
        let members = archive::list_zip_members(archive).map_err(Error::materials)?.into_iter();
        return Ok(members.filter(|member| member.parent() == Some(folder) && is_wanted(member)).min());
    }
    let entries = std::fs::read_dir(folder).map_err(|error| Error::materials(Error::file(folder, error)))?;
    Ok(entries.flatten().map(|entry| entry.path()).filter(is_wanted).min())
}

/// Reads an image, resampled to `side` x `side` pixels, as red, green and blue values from 0 to 1.
pub fn read_material_texture(path: &Path, side: usize) -> Result<Vec<[f32; 3]>> {
    let dataset =
        open_raster(&archive::to_gdal_path(path)).map_err(|cause| Error::materials(Error::file(path, cause)))?;
    let read_channel = |channel: usize| -> gdal::errors::Result<Vec<f32>> {
        let band = dataset.rasterband(if dataset.raster_count() < 3 { 1 } else { channel + 1 })?;
        let read = |resampling| band.read_as::<f32>((0, 0), band.size(), (side, side), Some(resampling));
        if let Some(palette) = band.color_table() {
            let look_up = |index: f32| {
                palette.entry_as_rgb(index as usize).map_or(0, |color| [color.r, color.g, color.b][channel])
            };
            let indices = read(ResampleAlg::NearestNeighbour)?;
            return Ok(indices.data().iter().map(|&index| f32::from(look_up(index)) / 255.0).collect());
        }
        let sample_type = SampleType::of(&band);
        let white = if sample_type.is_float { 1.0 } else { f32::from(sample_type.bits).exp2() - 1.0 };
        Ok(read(ResampleAlg::Bilinear)?.data().iter().map(|value| (value / white).clamp(0.0, 1.0)).collect())
    };
    let read_error = |error| Error::materials(Error::file(path, DriverError::from(error)));
    let [red, green, blue] = [0, 1, 2].map(|channel| read_channel(channel).map_err(read_error));
    Ok(red?.into_iter().zip(green?).zip(blue?).map(|((red, green), blue)| [red, green, blue]).collect())
}

/// The set of each texture by its stem, if `folder` is the location of a served scene that is open and has textures.
pub(crate) fn served_material_textures(folder: &Path) -> Option<BTreeMap<String, ContentSet>> {
    let scene = SceneConnection::in_use(folder).filter(|scene| !scene.manifest.materials.is_empty())?;
    let textures = scene.manifest.materials.iter();
    Some(
        textures
            .map(|(stem, &id)| (stem.clone(), scene.client.set(SetDescription { id, root: OBJECT_ROOT })))
            .collect(),
    )
}

/// Like [`read_material_texture`], for one of [`served_material_textures`].
pub(crate) fn read_served_material_texture(set: &ContentSet, side: usize) -> Result<Vec<[f32; 3]>> {
    let unpack =
        |layers: &[&[u8]]| ColumnReader::new(layers.first()?, MAX_SERVED_BYTES).take::<PackedImage>()?.unpack();
    let image = set.decode(OBJECT_ROOT, CodingError::EXACT, unpack).map_err(Error::materials)?;
    let image = image::imageops::resize(&image.into_rgb8(), side as u32, side as u32, FilterType::Triangle);
    Ok(image.pixels().map(|pixel| pixel.0.map(|value| f32::from(value) / 255.0)).collect())
}

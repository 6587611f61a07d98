//! Creates the layers for vector files: one for each table, raster or ground overlay in a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use escarp_core::location::has_format;
use escarp_core::{Progress, Result};
use escarp_scene::{Layer, Role};

use crate::kinds::FoundFiles;
use crate::source::kml::{GroundOverlay, is_kml};
use crate::source::{RasterFile, VECTOR_EXTENSIONS, VectorFile, has_coordinates, is_text_file};

/// These formats have one table, so a file need not be parsed to list its tables.
const SINGLE_TABLE_EXTENSIONS: [&str; 3] = ["shp", "geojson", "fgb"];

pub fn vector_layers(found: FoundFiles, progress: &Progress) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    // The parts of a dataset of several files get no layers of their own.
    let mut parts = HashSet::<PathBuf>::new();
    for path in found.paths {
        progress.check()?;
        if parts.contains(path) {
            continue;
        }
        let file_layer = Layer::from_path(path);
        let has_one_table = is_text_file(path) || has_format(path, &SINGLE_TABLE_EXTENSIONS);
        let file = (!has_one_table).then(|| VectorFile::open(&file_layer).ok()).flatten();
        parts.extend(file.iter().flat_map(VectorFile::files).filter(|part| part != path));
        let tables = file.and_then(|file| file.table_names().ok()).unwrap_or_default();
        if found.container.is_none() || !tables.is_empty() || is_data_without_tables(path) {
            layers.extend(layers_in_file(file_layer, tables));
        }
    }
    layers.retain(|layer| !parts.contains(&layer.path));
    Ok(layers)
}

/// Whether a file in a folder is data although no tables were listed in it. Files of many formats may be metadata,
/// but one with a usual vector extension gets a layer, which reports its error if it has one.
fn is_data_without_tables(path: &Path) -> bool {
    match is_text_file(path) {
        true => has_coordinates(path),
        false => has_format(path, &VECTOR_EXTENSIONS) && !has_format(path, &["json"]),
    }
}

/// One layer for each table and each raster if the file contains several, or else one layer named after the file.
fn layers_in_file(file_layer: Layer, tables: Vec<String>) -> Vec<Layer> {
    let path = &file_layer.path;
    let sublayer = |name: &str| Layer { name: format!("{}/{name}", file_layer.name), ..file_layer.clone() };
    let raster_layer = |name: &str| Layer { variable: Some(name.into()), ..sublayer(name) };
    let mut layers: Vec<_> = tables.iter().map(|name| Layer { table: Some(name.clone()), ..sublayer(name) }).collect();
    match is_kml(path).then(|| GroundOverlay::read_all(path).ok()).flatten() {
        // If a picture is missing, the first table warns of that. With no table, the overlay gives the error.
        Some(Some(overlays)) => {
            layers.extend(overlays.iter().filter(|overlay| overlay.has_picture() || tables.is_empty()).map(|overlay| {
                let mut layer =
                    Layer { role: Some(Role::Imagery), visible: overlay.is_visible, ..raster_layer(&overlay.name) };
                layer.style.opacity = overlay.opacity;
                layer
            }))
        }
        Some(None) => layers.extend(RasterFile::names_in(path).iter().map(|name| raster_layer(name))),
        None if has_format(path, &["gpkg"]) => {
            layers.extend(RasterFile::names_in(path).iter().map(|name| raster_layer(name)));
        }
        None => {}
    }
    match &layers[..] {
        [overlay] if is_kml(path) && tables.is_empty() => vec![Layer { name: file_layer.name, ..overlay.clone() }],
        [] | [_] => vec![file_layer],
        _ => layers,
    }
}

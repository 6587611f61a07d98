//! Turns the files, folders, zip files and URLs that a user opens into layers.

mod grouping;
mod listing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use escarp_core::{EARTH_RADIUS_M, Error, Result};
use escarp_scene::Layer;
use grouping::MosaicCandidate;
use listing::{files_in, is_container};

use super::raster::RasterFile;
use super::{
    MODEL_EXTENSIONS, RASTER_EXTENSIONS, Table, VECTOR_EXTENSIONS, archive, has_extension, is_url, is_web_map,
};
use crate::parallel_map;

/// Up to this many individually opened rasters get one layer each. More than this are grouped into mosaics.
const MAX_UNGROUPED_RASTERS: usize = 16;
const SIDECAR_EXTENSIONS: [&str; 23] = [
    "shx", "dbf", "prj", "cpg", "qpj", "qix", "sbn", "sbx", "tfw", "tifw", "pgw", "jgw", "j2w", "wld", "ovr", "rrd",
    "msk", "aux", "xml", "hdr", "stx", "mtl", "csvt",
];
/// Extensions of documents, which are ignored in a folder. GDAL would open some of them as rasters.
const DOCUMENT_EXTENSIONS: [&str; 7] = ["pdf", "htm", "html", "gif", "bmp", "md", "escarp"];

/// Creates the layers for some paths, bottom layer first. The order of the paths has no effect.
///
/// This reads file headers. An unreadable file still gets a layer, which reports the error when it is opened.
pub fn layers_in(paths: &[PathBuf]) -> Vec<Layer> {
    let mut paths: Vec<_> = paths.iter().filter(|path| !is_sidecar(path, paths)).cloned().collect();
    paths.sort();
    paths.dedup();
    let (containers, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_container(path));
    let (rasters, mut files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| may_be_raster(path) && !is_url(path));
    let mut layers = Vec::new();
    if rasters.len() > MAX_UNGROUPED_RASTERS {
        let rasters: Vec<_> = rasters.iter().map(|path| std::path::absolute(path).unwrap_or(path.clone())).collect();
        let common_folder = rasters[0].ancestors().find(|folder| rasters.iter().all(|path| path.starts_with(folder)));
        layers = raster_layers(common_folder.unwrap_or(Path::new("")), &rasters, |_| true);
    } else {
        files.extend(rasters);
    }
    layers.extend(files.iter().flat_map(|path| layers_in_file(Layer::from_path(path))));
    for container in &containers {
        let found = layers_in_container(container).ok().filter(|found| !found.is_empty());
        layers.extend(found.unwrap_or(vec![Layer::from_path(container)]));
    }
    // With only two rasters, one is nearly always the DEM, so their order does not matter.
    let has_many_rasters = layers.iter().filter(|layer| may_be_raster(&layer.path)).count() > 2;
    layers.sort_by_cached_key(|layer| {
        // Vector layers come first, so that they get the first default colours. A bare-earth DEM goes above a
        // surface model (DSM), and a smaller raster goes above a larger raster.
        let is_vector = has_extension(&layer.path, &VECTOR_EXTENSIONS);
        let is_dsm = layer.name.to_lowercase().contains("dsm");
        let area = has_many_rasters.then(|| log2_area(layer)).flatten().unwrap_or(i32::MAX);
        (!is_vector, !is_web_map(&layer.path), !is_dsm, std::cmp::Reverse(area), layer.path.clone())
    });
    layers.dedup();
    layers
}

/// The base-2 logarithm of a local raster's approximate area in square metres. `None` for other layers.
fn log2_area(layer: &Layer) -> Option<i32> {
    let path = layer.parts.first().map_or(layer.path.clone(), |part| layer.path.join(part));
    let file = (may_be_raster(&path) && !is_url(&path)).then(|| RasterFile::open(&path, layer).ok())??;
    let spatial_ref = &file.georeference.spatial_ref;
    let unit_m = if spatial_ref.is_geographic() { EARTH_RADIUS_M.to_radians() } else { spatial_ref.linear_units() };
    let file_area_m2 = file.georeference.extent(file.size).area() * unit_m * unit_m;
    let file_count = layer.parts.len().max(1);
    Some((file_area_m2 * file_count as f64).log2() as i32)
}

/// Fails if a layer's path is missing, is an empty file, is a model in a zip file, or is a container with no data.
pub(super) fn check_path(layer: &Layer) -> Result<()> {
    let path = &layer.path;
    if !is_url(path) {
        let file = path.ancestors().find(|ancestor| archive::is_archive(ancestor) && ancestor.exists()).unwrap_or(path);
        let metadata = std::fs::metadata(file).map_err(|error| Error::file(path, error))?;
        if metadata.is_file() && metadata.len() == 0 {
            return Err(Error::file(path, "the file is empty; download or export it again"));
        }
        if file != path && has_extension(path, &MODEL_EXTENSIONS) {
            return Err(Error::file(path, "drawings and models cannot be read in a zip file; unzip it"));
        }
    }
    if layer.parts.is_empty() && is_container(path) {
        files_in(path)?;
        return Err(Error::file(path, "it holds no raster, vector file or drawing"));
    }
    Ok(())
}

fn layers_in_container(container: &Path) -> Result<Vec<Layer>> {
    let mut files = files_in(container)?;
    files.retain(|path| !has_extension(path, &SIDECAR_EXTENSIONS) && !has_extension(path, &DOCUMENT_EXTENSIONS));
    let (rasters, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| may_be_raster(path));
    // Files of these types are often metadata, so they are kept only if they contain geometries.
    others.retain(|path| !has_extension(path, &["csv", "tsv", "json"]) || Table::is_vector_file(path));
    let is_data = |path: &Path| has_extension(path, &RASTER_EXTENSIONS) || archive::is_archive(path);
    let mut layers = raster_layers(container, &rasters, is_data);
    layers.extend(others.iter().flat_map(|path| layers_in_file(Layer::from_path(path))));
    if archive::is_archive(container) {
        let name = Layer::from_path(container).name;
        let is_only_layer = layers.len() == 1;
        for layer in layers.iter_mut().filter(|layer| layer.parts.is_empty()) {
            layer.name = if is_only_layer { name.clone() } else { format!("{name}/{}", layer.name) };
        }
    }
    Ok(layers)
}

/// Creates one layer for each mosaic or single raster among `files`.
///
/// A file that cannot be opened gets a layer only if `must_open` is true for it, so that its error is reported.
fn raster_layers(folder: &Path, files: &[PathBuf], must_open: impl Fn(&Path) -> bool) -> Vec<Layer> {
    let candidates = parallel_map(files, |path| {
        RasterFile::open(path, &Layer::default()).map(|file| MosaicCandidate::from_file(&file)).ok()
    });
    // Sidecar files and the source files of a VRT do not get their own layers.
    let dependencies: HashSet<_> =
        candidates.iter().flatten().flat_map(|candidate| candidate.other_files.clone()).collect();
    let mut readable = Vec::new();
    let mut layers = Vec::new();
    for (path, candidate) in files.iter().zip(candidates).filter(|(path, _)| !dependencies.contains(*path)) {
        match candidate {
            Some(candidate) => readable.push(candidate),
            None => layers.extend(must_open(path).then(|| Layer::from_path(path))),
        }
    }
    let groups = grouping::group_into_mosaics(readable);
    let mosaic_count = groups.iter().filter(|group| group.len() > 1).count();
    layers.extend(groups.iter().map(|group| {
        let first_layer = Layer::from_path(&group[0]);
        let folder_layer = Layer::from_path(folder);
        let parts = group.iter().map(|path| path.strip_prefix(folder).unwrap_or(path).to_owned()).collect();
        match (group.len(), mosaic_count) {
            (1, _) => first_layer,
            (_, 1) => Layer { parts, ..folder_layer },
            _ => Layer { parts, name: format!("{}/{}", folder_layer.name, first_layer.name), ..folder_layer },
        }
    }));
    layers
}

/// Creates one layer for each table and each raster if the file contains several. Otherwise returns `file_layer`.
fn layers_in_file(file_layer: Layer) -> Vec<Layer> {
    let path = &file_layer.path;
    let may_hold_several = has_extension(path, &["gpkg", "kml", "kmz", "gpx", "gml", "gdb"]);
    let tables = may_hold_several.then(|| Table::names_in(path).ok()).flatten().unwrap_or_default();
    let rasters = if has_extension(path, &["gpkg"]) { RasterFile::names_in(path) } else { Vec::new() };
    let sublayer = |name: &str| Layer { name: format!("{}/{name}", file_layer.name), ..file_layer.clone() };
    let tables = tables.iter().map(|name| Layer { table: Some(name.clone()), ..sublayer(name) });
    let rasters = rasters.iter().map(|name| Layer { variable: Some(name.clone()), ..sublayer(name) });
    let sublayers: Vec<_> = tables.chain(rasters).collect();
    if sublayers.len() > 1 { sublayers } else { vec![file_layer] }
}

fn may_be_raster(path: &Path) -> bool {
    !has_extension(path, &VECTOR_EXTENSIONS) && !has_extension(path, &MODEL_EXTENSIONS)
}

/// Whether `path` is a sidecar of another file in `all_paths`, as when all the files of a shapefile are opened.
fn is_sidecar(path: &Path, all_paths: &[PathBuf]) -> bool {
    let is_main_file = |other: &PathBuf| {
        let prefix = format!("{}.", other.with_extension("").display());
        !has_extension(other, &SIDECAR_EXTENSIONS) && path.to_string_lossy().starts_with(&prefix)
    };
    has_extension(path, &SIDECAR_EXTENSIONS) && all_paths.iter().any(is_main_file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sidecar_files_get_no_layer_if_their_main_file_is_opened() {
        let names = |paths: &[&str]| {
            let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
            layers_in(&paths).into_iter().map(|layer| layer.name).collect::<Vec<_>>()
        };
        assert_eq!(names(&["r.dbf", "r.shp", "r.SHX", "r.shp.xml", "d.tif", "d.tif.aux.xml"]), ["r", "d"]);
        assert_eq!(names(&["lone.dbf"]), ["lone"]);
    }
}

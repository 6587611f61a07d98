//! The layers that a user's files, folders, zip files and URLs come to.

mod listing;
mod tiling;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use listing::{files_in, is_container};
use tiling::Candidate;

use super::raster::Sheet;
use super::{
    MODEL_EXTENSIONS, RASTER_EXTENSIONS, Table, VECTOR_EXTENSIONS, archive, has_extension, is_url, is_web_map,
};
use crate::scene::Layer;
use crate::space::EARTH_RADIUS_M;
use crate::{Error, Result, in_parallel};

/// Up to this many rasters that are named one by one keep a layer each.
const MOST_LOOSE_RASTERS: usize = 16;
const SIDE_FILES: [&str; 23] = [
    "shx", "dbf", "prj", "cpg", "qpj", "qix", "sbn", "sbx", "tfw", "tifw", "pgw", "jgw", "j2w", "wld", "ovr", "rrd",
    "msk", "aux", "xml", "hdr", "stx", "mtl", "csvt",
];
/// GDAL would open some of these as pictures.
const DOCUMENTS: [&str; 7] = ["pdf", "htm", "html", "gif", "bmp", "md", "escarp"];

/// Bottom first, whatever the order of the paths. This reads headers. What cannot be read gets a layer all the same,
/// which says why when it is opened.
pub fn layers_in(paths: &[PathBuf]) -> Vec<Layer> {
    let mut paths: Vec<_> = paths.iter().filter(|path| !is_side_file(path, paths)).cloned().collect();
    paths.sort();
    paths.dedup();
    let (containers, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_container(path));
    let (rasters, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| may_be_raster(it) && !is_url(it));
    let mut layers = Vec::new();
    if rasters.len() > MOST_LOOSE_RASTERS {
        let rasters: Vec<_> = rasters.iter().map(|path| std::path::absolute(path).unwrap_or(path.clone())).collect();
        let shared = rasters[0].ancestors().find(|folder| rasters.iter().all(|path| path.starts_with(folder)));
        layers = raster_layers(shared.unwrap_or(Path::new("")), &rasters, |_| true);
    } else {
        files.extend(rasters);
    }
    layers.extend(files.iter().flat_map(|path| layers_of_file(Layer::of(path))));
    for container in &containers {
        layers.extend(contents(container).ok().filter(|it| !it.is_empty()).unwrap_or(vec![Layer::of(container)]));
    }
    // Of two rasters one is nearly always the DEM, and their order does not matter.
    let has_many_rasters = layers.iter().filter(|layer| may_be_raster(&layer.path)).count() > 2;
    layers.sort_by_cached_key(|layer| {
        // Vectors take the first default colours. Bare earth lies over a surface model, and a picture over a wider one.
        let (is_vector, is_dsm) =
            (has_extension(&layer.path, &VECTOR_EXTENSIONS), layer.name.to_lowercase().contains("dsm"));
        let area = has_many_rasters.then(|| area_rank(layer)).flatten().unwrap_or(i32::MAX);
        (!is_vector, !is_web_map(&layer.path), !is_dsm, std::cmp::Reverse(area), layer.path.clone())
    });
    layers.dedup();
    layers
}

/// It rises by one as a local raster's area doubles.
fn area_rank(layer: &Layer) -> Option<i32> {
    let path = layer.parts.first().map_or(layer.path.clone(), |part| layer.path.join(part));
    let sheet = (may_be_raster(&path) && !is_url(&path)).then(|| Sheet::open(&path, layer).ok())??;
    let reference = &sheet.place.reference;
    let unit_m = if reference.is_geographic() { EARTH_RADIUS_M.to_radians() } else { reference.linear_units() };
    Some((sheet.place.extent(sheet.size).area() * unit_m * unit_m * layer.parts.len().max(1) as f64).log2() as i32)
}

/// Fails if a layer's path leads to nothing that could be opened.
pub(super) fn check(layer: &Layer) -> Result<()> {
    let path = &layer.path;
    if !is_url(path) {
        let file = path.ancestors().find(|it| archive::is_archive(it) && it.exists()).unwrap_or(path);
        let found = std::fs::metadata(file).map_err(|error| Error::file(path, error))?;
        if found.is_file() && found.len() == 0 {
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

fn contents(container: &Path) -> Result<Vec<Layer>> {
    let mut files = files_in(container)?;
    files.retain(|path| !has_extension(path, &SIDE_FILES) && !has_extension(path, &DOCUMENTS));
    let (rasters, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| may_be_raster(path));
    // These are as often notes about the data.
    others.retain(|path| !has_extension(path, &["csv", "tsv", "json"]) || Table::is_one(path));
    let is_data = |path: &Path| has_extension(path, &RASTER_EXTENSIONS) || archive::is_archive(path);
    let mut layers = raster_layers(container, &rasters, is_data);
    layers.extend(others.iter().flat_map(|path| layers_of_file(Layer::of(path))));
    if archive::is_archive(container) {
        let (name, is_alone) = (Layer::of(container).name, layers.len() == 1);
        for layer in layers.iter_mut().filter(|layer| layer.parts.is_empty()) {
            layer.name = if is_alone { name.clone() } else { format!("{name}/{}", layer.name) };
        }
    }
    Ok(layers)
}

/// Files that do not open are dropped, unless `must_open` says that they should have.
fn raster_layers(folder: &Path, files: &[PathBuf], must_open: impl Fn(&Path) -> bool) -> Vec<Layer> {
    let candidates = in_parallel(files, |path| Sheet::open(path, &Layer::default()).map(|it| Candidate::of(&it)).ok());
    // A virtual raster's parts are not layers of their own, nor are the files that accompany another.
    let claimed: HashSet<_> = candidates.iter().flatten().flat_map(|it| it.other_files.clone()).collect();
    let (mut sound, mut layers) = (Vec::new(), Vec::new());
    for (path, candidate) in files.iter().zip(candidates).filter(|(path, _)| !claimed.contains(*path)) {
        match candidate {
            Some(candidate) => sound.push(candidate),
            None => layers.extend(must_open(path).then(|| Layer::of(path))),
        }
    }
    let groups = tiling::mosaics(sound);
    let mosaic_count = groups.iter().filter(|group| group.len() > 1).count();
    layers.extend(groups.iter().map(|group| {
        let (first, whole) = (Layer::of(&group[0]), Layer::of(folder));
        let parts = group.iter().map(|path| path.strip_prefix(folder).unwrap_or(path).to_owned()).collect();
        match (group.len(), mosaic_count) {
            (1, _) => first,
            (_, 1) => Layer { parts, ..whole },
            _ => Layer { parts, name: format!("{}/{}", whole.name, first.name), ..whole },
        }
    }));
    layers
}

/// One layer for each table and each raster, if the file holds several.
fn layers_of_file(whole: Layer) -> Vec<Layer> {
    let may_hold_several = has_extension(&whole.path, &["gpkg", "kml", "kmz", "gpx", "gml", "gdb"]);
    let tables = may_hold_several.then(|| Table::names_in(&whole.path).ok()).flatten().unwrap_or_default();
    let rasters = if has_extension(&whole.path, &["gpkg"]) { Sheet::names_in(&whole.path) } else { Vec::new() };
    let part = |name: &str| Layer { name: format!("{}/{name}", whole.name), ..whole.clone() };
    let tables = tables.iter().map(|name| Layer { table: Some(name.clone()), ..part(name) });
    let rasters = rasters.iter().map(|name| Layer { variable: Some(name.clone()), ..part(name) });
    let parts: Vec<_> = tables.chain(rasters).collect();
    if parts.len() > 1 { parts } else { vec![whole] }
}

fn may_be_raster(path: &Path) -> bool {
    !has_extension(path, &VECTOR_EXTENSIONS) && !has_extension(path, &MODEL_EXTENSIONS)
}

/// Whether `path` only accompanies another of the files, as when a whole shapefile is dropped.
fn is_side_file(path: &Path, among: &[PathBuf]) -> bool {
    let accompanies = |main: &PathBuf| {
        let prefix = format!("{}.", main.with_extension("").display());
        !has_extension(main, &SIDE_FILES) && path.to_string_lossy().starts_with(&prefix)
    };
    has_extension(path, &SIDE_FILES) && among.iter().any(accompanies)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn side_files_join_their_main_file() {
        let names = |paths: &[&str]| {
            let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
            layers_in(&paths).into_iter().map(|layer| layer.name).collect::<Vec<_>>()
        };
        assert_eq!(names(&["r.dbf", "r.shp", "r.SHX", "r.shp.xml", "d.tif", "d.tif.aux.xml"]), ["r", "d"]);
        assert_eq!(names(&["lone.dbf"]), ["lone"]);
    }
}

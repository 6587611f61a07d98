//! Creates the layers for raster files: one for each mosaic, and one for each file that is part of none.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use escarp_core::location::{has_format, is_url};
use escarp_core::{Progress, Result, run_pass};
use escarp_scene::Layer;
use rayon::prelude::*;

use super::grouping::{MosaicCandidate, group_into_mosaics};
use crate::cache::Cache;
use crate::kinds::FoundFiles;
use crate::source::archive::{self, SIDECAR_EXTENSIONS};
use crate::source::{RASTER_EXTENSIONS, RasterFile, XyzFile};

/// Up to this many individually opened rasters get one layer each. More than this are grouped into mosaics.
const MAX_UNGROUPED_RASTERS: usize = 16;

pub fn raster_layers(found: FoundFiles, progress: &Progress) -> Result<Vec<Layer>> {
    if let Some(container) = found.container {
        let mut files = found.paths.to_vec();
        files.retain(|path| !has_format(path, &SIDECAR_EXTENSIONS));
        let is_data = |path: &Path| {
            has_format(path, &RASTER_EXTENSIONS)
                || XyzFile::may_be_grid(&Layer::from_path(path))
                || archive::is_archive(path)
        };
        return grouped_layers(container, &files, is_data, found.cache, progress);
    }
    let (urls, files): (Vec<_>, Vec<_>) = found.paths.iter().partition(|path| is_url(path));
    if files.len() <= MAX_UNGROUPED_RASTERS {
        return Ok(found.paths.iter().map(|path| Layer::from_path(path)).collect());
    }
    let files: Vec<_> = files.into_iter().map(|path| std::path::absolute(path).unwrap_or(path.clone())).collect();
    let common_folder = files[0].ancestors().find(|folder| files.iter().all(|path| path.starts_with(folder)));
    let mut layers = grouped_layers(common_folder.unwrap_or(Path::new("")), &files, |_| true, found.cache, progress)?;
    layers.extend(urls.into_iter().map(|url| Layer::from_path(url)));
    Ok(layers)
}

/// Creates one layer for each mosaic or single raster among `files`, which are all inside `folder`.
///
/// A file that cannot be opened gets a layer only if `reports_failure` is true for it, so that its error is reported.
fn grouped_layers(
    folder: &Path,
    files: &[PathBuf],
    reports_failure: impl Fn(&Path) -> bool,
    cache: &Cache,
    progress: &Progress,
) -> Result<Vec<Layer>> {
    let read_header = |path: &PathBuf| {
        progress.step()?;
        Ok(RasterFile::load(path, &Layer::default(), cache, progress)
            .map(|file| MosaicCandidate::from_file(&file))
            .ok())
    };
    progress.begin(files.len());
    let candidates = run_pass(|| files.par_iter().map(read_header).collect::<Result<Vec<_>>>())?;
    // Sidecar files and the source files of a VRT do not get their own layers.
    let dependencies: HashSet<_> =
        candidates.iter().flatten().flat_map(|candidate| candidate.other_files.clone()).collect();
    let mut readable = Vec::new();
    let mut layers = Vec::new();
    for (path, candidate) in files.iter().zip(candidates).filter(|(path, _)| !dependencies.contains(*path)) {
        match candidate {
            Some(candidate) => readable.push(candidate),
            None => layers.extend(reports_failure(path).then(|| Layer::from_path(path))),
        }
    }
    let groups = group_into_mosaics(readable);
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
    Ok(layers)
}

//! Turns the files, folders, zip files and URLs that a user opens into layers. Each file goes to the kind that accepts
//! it, and that kind decides which layers its files make.

mod listing;
mod order;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use escarp_core::location::has_extension;
use escarp_core::{Error, Progress, Result};
use escarp_scene::project::is_project;
use escarp_scene::{Layer, LayerEntry, Project};
pub(super) use listing::{files_in, is_container};

use super::registry::{is_explicit, kind_for_file};
use super::{FoundFiles, kind_fields};
use crate::source::archive;

/// The extensions of files that belong to another file with the same stem.
pub(super) const SIDECAR_EXTENSIONS: [&str; 23] = [
    "shx", "dbf", "prj", "cpg", "qpj", "qix", "sbn", "sbx", "tfw", "tifw", "pgw", "jgw", "j2w", "wld", "ovr", "rrd",
    "msk", "aux", "xml", "hdr", "stx", "mtl", "csvt",
];

/// What was found among the paths that a user opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Discovery {
    /// The project, with the path of its file.
    pub project: Option<(Project, PathBuf)>,
    /// The layers in the other paths, bottom first. They have no ids yet.
    pub layers: Vec<LayerEntry>,
}

/// Reads the project among the paths, if there is one, and finds the layers in the other paths.
pub fn discover(paths: &[PathBuf], progress: &Progress) -> Result<Discovery> {
    let (projects, files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_project(path));
    if let Some(second) = projects.get(1) {
        return Err(Error::file(second, "only one project can be opened at a time"));
    }
    let read = |path: PathBuf| Project::read(&path, kind_fields).map(|project| (project, path));
    let project = projects.into_iter().next().map(read).transpose()?;
    Ok(Discovery { project, layers: discover_layers(&files, progress)? })
}

/// Creates the layers for some paths, bottom layer first. The order of the paths has no effect.
///
/// This reads file headers. An unreadable file still gets a layer, which reports the error when it is opened. So the
/// only error is [`Error::Cancelled`].
pub fn discover_layers(paths: &[PathBuf], progress: &Progress) -> Result<Vec<LayerEntry>> {
    let _span = tracing::info_span!("discover layers", paths = paths.len()).entered();
    let mut paths: Vec<_> = paths.iter().filter(|path| !is_sidecar(path, paths)).cloned().collect();
    paths.sort();
    paths.dedup();
    let (containers, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_container(path));
    let mut layers = layers_in_files(None, files, progress)?;
    for container in &containers {
        let found = layers_in_container(container, progress).ok().filter(|found| !found.is_empty());
        layers.extend(found.unwrap_or_else(|| vec![Layer::from_path(container).into()]));
    }
    order::sort_bottom_first(&mut layers, progress);
    layers.dedup();
    progress.check().map(|()| layers)
}

fn layers_in_container(container: &Path, progress: &Progress) -> Result<Vec<LayerEntry>> {
    let mut layers = layers_in_files(Some(container), files_in(container, progress)?, progress)?;
    if archive::is_archive(container) {
        let name = Layer::from_path(container).name;
        let is_only_layer = layers.len() == 1;
        for layer in layers.iter_mut().filter(|layer| layer.parts.is_empty()) {
            layer.name = if is_only_layer { name.clone() } else { format!("{name}/{}", layer.name) };
        }
    }
    Ok(layers)
}

fn layers_in_files(container: Option<&Path>, files: Vec<PathBuf>, progress: &Progress) -> Result<Vec<LayerEntry>> {
    let mut files_by_kind = BTreeMap::new();
    for path in files {
        let kind = kind_for_file(&path);
        let (_, paths) = files_by_kind.entry(kind.name()).or_insert((kind, Vec::new()));
        paths.push(path);
    }
    let mut layers = Vec::new();
    for (kind, paths) in files_by_kind.into_values() {
        for mut entry in kind.layers_in(FoundFiles { container, paths: &paths }, progress)? {
            entry.kind = is_explicit(kind).then(|| kind.name().into());
            layers.push(entry);
        }
    }
    Ok(layers)
}

/// Whether `path` is a sidecar of another file in `all_paths`, as when all the files of a shapefile are opened.
fn is_sidecar(path: &Path, all_paths: &[PathBuf]) -> bool {
    let is_main_file = |other: &PathBuf| {
        let prefix = format!("{}.", other.with_extension("").display());
        !has_extension(other, &SIDECAR_EXTENSIONS) && path.to_string_lossy().starts_with(&prefix)
    };
    has_extension(path, &SIDECAR_EXTENSIONS) && !is_explicit(kind_for_file(path)) && all_paths.iter().any(is_main_file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sidecar_files_get_no_layer_if_their_main_file_is_opened() {
        let names = |paths: &[&str]| {
            let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
            let layers = discover_layers(&paths, &Progress::default()).unwrap();
            layers.iter().map(|entry| entry.name.clone()).collect::<Vec<_>>()
        };
        assert_eq!(names(&["r.dbf", "r.shp", "r.SHX", "r.shp.xml", "d.tif", "d.tif.aux.xml"]), ["r", "d"]);
        assert_eq!(names(&["lone.dbf"]), ["lone"]);
    }

    #[test]
    fn a_cancelled_discovery_gives_no_layers() {
        let folder = tempfile::tempdir().unwrap();
        let progress = Progress::default();
        progress.cancel();
        assert_eq!(discover_layers(&[folder.path().into()], &progress), Err(Error::Cancelled));
    }
}

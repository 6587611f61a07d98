//! Converting a document's paths between absolute, as they are in memory, and relative to the project file.

use std::path::{Path, PathBuf};

use escarp_core::{Error, Result, path_text};

use crate::Document;

pub(super) fn make_absolute(document: &mut Document, project_path: &Path) -> Result<()> {
    let folder = canonical_parent(project_path)?;
    document.local_paths_mut().for_each(|path| *path = join_normalized(&folder, path));
    Ok(())
}

pub(crate) fn make_relative(document: &mut Document, project_path: &Path) -> Result<()> {
    let folder = canonical_parent(project_path)?;
    for path in document.local_paths_mut() {
        // A file that is itself a symbolic link keeps its own name.
        let absolute = match path.file_name() {
            Some(name) => canonical_parent(path).ok().map(|parent| parent.join(name)),
            None => dunce::canonicalize(&*path).ok(),
        };
        let absolute = absolute.unwrap_or(path.clone());
        *path = with_forward_slashes(&pathdiff::diff_paths(&absolute, &folder).unwrap_or(absolute));
    }
    let parts = document.layers.iter_mut().flat_map(|entry| &mut entry.layer.parts);
    parts.for_each(|part| *part = with_forward_slashes(part));
    Ok(())
}

/// Joins a relative path to a canonical folder. The folder has no symbolic links, so a leading `..` is its parent.
fn join_normalized(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix(".."), folder.parent()) {
        (Ok(rest), Some(parent)) => join_normalized(parent, rest),
        _ => folder.join(path),
    }
}

/// Every operating system reads forward slashes.
fn with_forward_slashes(path: &Path) -> PathBuf {
    path_text::decode(&path_text::encode(path).replace(std::path::MAIN_SEPARATOR, "/"))
}

/// The absolute path of the folder that holds `path`, with symbolic links resolved. Its last parts need not exist, as
/// when they are inside a zip file.
fn canonical_parent(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(|error| Error::file(path, error))?;
    let parent = absolute.parent().unwrap_or(&absolute);
    let resolve = |ancestor: &Path| Some(dunce::canonicalize(ancestor).ok()?.join(parent.strip_prefix(ancestor).ok()?));
    Ok(parent.ancestors().find_map(resolve).unwrap_or(parent.to_owned()))
}

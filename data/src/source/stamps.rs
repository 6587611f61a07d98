//! The versions of the files that a source was read from.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// Its debug form changes whenever any of the files does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamps(Vec<(PathBuf, Option<String>)>);

impl Stamps {
    /// A member of a zip file is stamped by the zip file, and a URL not at all.
    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let on_disk =
            |path: &Path| path.ancestors().find(|it| it.is_file() || (*it == path && it.is_dir()))?.canonicalize().ok();
        let mut files: Vec<_> = paths.into_iter().filter_map(|path| on_disk(path.as_ref())).collect();
        files.dedup();
        Self(files.into_iter().map(|file| (file.clone(), version(&file))).collect())
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The first file that has changed or gone.
    pub fn outdated(&self) -> Option<&Path> {
        self.0.iter().find(|(file, then)| version(file) != *then).map(|(file, _)| &**file)
    }
}

fn version(path: &Path) -> Option<String> {
    let file = std::fs::metadata(path).ok()?;
    Some(format!("{} {:?} {:?}", file.len(), file.modified().ok(), last_change(&file)))
}

/// Copying and unzipping can set a file's time of modification back, but not this.
#[cfg(unix)]
fn last_change(file: &Metadata) -> impl std::fmt::Debug + use<> {
    use std::os::unix::fs::MetadataExt;
    (file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn last_change(file: &Metadata) -> impl std::fmt::Debug + use<> {
    file.created().ok()
}

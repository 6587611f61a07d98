//! Records the size and timestamps of a source's files, to detect when they change.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// Files with their versions. The `Debug` text changes whenever a file does, so it is used in cache keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileVersions(Vec<(PathBuf, Option<String>)>);

impl FileVersions {
    /// Records the current versions. A member of a zip file has the version of the zip file. URLs are left out.
    pub fn record(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let file_on_disk = |path: &Path| {
            let exists = |ancestor: &&Path| ancestor.is_file() || (*ancestor == path && ancestor.is_dir());
            path.ancestors().find(exists)?.canonicalize().ok()
        };
        let mut files: Vec<_> = paths.into_iter().filter_map(|path| file_on_disk(path.as_ref())).collect();
        files.dedup();
        Self(files.into_iter().map(|file| (file.clone(), current_version(&file))).collect())
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The first file that has changed or been deleted since its version was recorded.
    pub fn first_changed(&self) -> Option<&Path> {
        self.0.iter().find(|(file, recorded)| current_version(file) != *recorded).map(|(file, _)| &**file)
    }
}

fn current_version(path: &Path) -> Option<String> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(format!("{} {:?} {:?}", metadata.len(), metadata.modified().ok(), last_change(&metadata)))
}

/// The inode change time. Copying and unzipping can restore an old modification time, but cannot restore this time.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> impl std::fmt::Debug + use<> {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> impl std::fmt::Debug + use<> {
    metadata.created().ok()
}

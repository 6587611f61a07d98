//! Records the size and timestamps of a source's files, to detect when they change.

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;

/// Files with their versions. The value changes whenever a file does, so it is part of cache keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct FileVersions(Vec<(OsString, Option<FileVersion>)>);

/// Times are in nanoseconds since 1970, and may be negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct FileVersion {
    size_bytes: u64,
    modified_ns: Option<i128>,
    changed_ns: Option<i128>,
}

impl FileVersions {
    /// Records the current versions. A member of an archive has the version of the archive. URLs are left out.
    pub fn record(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let file_on_disk = |path: &Path| {
            let exists = |ancestor: &&Path| ancestor.is_file() || (*ancestor == path && ancestor.is_dir());
            path.ancestors().find(exists)?.canonicalize().ok()
        };
        let mut files: Vec<_> = paths.into_iter().filter_map(|path| file_on_disk(path.as_ref())).collect();
        files.dedup();
        Self(files.into_iter().map(|file| (file.clone().into(), current_version(&file))).collect())
    }

    /// Records a file that another file names. If it is missing, its appearance counts as a change.
    pub(crate) fn record_expected(path: &Path) -> Self {
        let versions = Self::record([path]);
        if versions.0.is_empty() { Self(vec![(path.into(), current_version(path))]) } else { versions }
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn size_bytes(&self) -> u64 {
        self.0.iter().filter_map(|(_, version)| Some(version.as_ref()?.size_bytes)).sum()
    }

    /// The first file that has changed or been deleted since its version was recorded.
    pub fn first_changed(&self) -> Option<&Path> {
        let (file, _) = self.0.iter().find(|(file, recorded)| current_version(file.as_ref()) != *recorded)?;
        Some(file.as_ref())
    }
}

fn current_version(path: &Path) -> Option<FileVersion> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(FileVersion {
        size_bytes: metadata.len(),
        modified_ns: metadata.modified().ok().map(nanoseconds_since_1970),
        changed_ns: last_change_ns(&metadata),
    })
}

fn nanoseconds_since_1970(time: SystemTime) -> i128 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

/// The inode change time. Copying and unzipping can restore an old modification time, but cannot restore this time.
#[cfg(unix)]
fn last_change_ns(metadata: &Metadata) -> Option<i128> {
    use std::os::unix::fs::MetadataExt;
    Some(i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec()))
}

#[cfg(not(unix))]
fn last_change_ns(metadata: &Metadata) -> Option<i128> {
    metadata.created().ok().map(nanoseconds_since_1970)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_file_dated_before_1970_has_a_version_that_a_cache_key_can_hold() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let before = FileVersions::record([file.path()]);
        file.as_file().set_modified(UNIX_EPOCH - Duration::from_secs(86_400)).unwrap();
        assert!(before.first_changed().is_some());
        assert!(postcard::to_allocvec(&FileVersions::record([file.path()])).is_ok());
    }
}

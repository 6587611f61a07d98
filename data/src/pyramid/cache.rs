//! The folder that holds stored pyramids. Anything in it may be deleted at any time.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::PyramidId;

const CAP_BYTES: u64 = 10 << 30;
const FINISHED: &str = "escarp-tiles";
pub(super) const UNFINISHED: &str = "escarp-partial";
/// A file that has not grown for this long was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// `ESCARP_CACHE_DIR`, or else the platform's usual place.
    pub fn of_user() -> Self {
        let chosen = std::env::var_os("ESCARP_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let usual = || directories::ProjectDirs::from("", "", "Escarp").map(|folders| folders.cache_dir().to_owned());
        Self::at(chosen.or_else(usual).unwrap_or_else(|| std::env::temp_dir().join("escarp")))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn path_of(&self, id: PyramidId) -> PathBuf {
        self.folder.join(format!("{:016x}.{FINISHED}", id.0))
    }

    pub(super) fn trim(&self) {
        self.trim_to(CAP_BYTES);
    }

    /// Removes abandoned files, and the least recently used pyramids but never the newest.
    fn trim_to(&self, cap_bytes: u64) {
        let describe = |entry: std::fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        };
        let mut files: Vec<_> =
            std::fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(describe).collect();
        files.sort_by(|a, b| b.cmp(a));
        let mut kept_bytes = 0;
        for (used, bytes, path) in files {
            let is_unwanted = match path.extension().and_then(|extension| extension.to_str()) {
                Some(UNFINISHED) => SystemTime::now().duration_since(used).is_ok_and(|age| age > ABANDONED_AFTER),
                Some(FINISHED) => {
                    kept_bytes += bytes;
                    kept_bytes > cap_bytes.max(bytes)
                }
                _ => false,
            };
            if is_unwanted {
                // Another process may have been quicker.
                std::fs::remove_file(path).ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_removes_the_oldest_of_its_own_files_only() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("new.escarp-tiles", 0, true),
            ("older.escarp-tiles", 1, true),
            ("oldest.escarp-tiles", 2, false),
            ("running.escarp-partial", 0, true),
            ("killed.escarp-partial", 2, false),
            ("thesis.tif", 99, true),
        ];
        for (name, hours, _) in files {
            let file = std::fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        }
        Cache::at(folder.path()).trim_to(250);
        for (name, _, stays) in files {
            assert_eq!(folder.path().join(name).exists(), stays, "{name}");
        }
    }
}

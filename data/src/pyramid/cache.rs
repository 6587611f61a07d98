//! The folder that holds stored pyramids. Anything in it may be deleted at any time.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use super::PyramidId;
use crate::{Error, Result};

const CAP_BYTES: u64 = 10 << 30;
const FINISHED: &str = "escarp-tiles";
const UNFINISHED: &str = "escarp-partial";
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
        Self::at(chosen.or_else(usual).unwrap_or_else(spare))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Fails if nothing can be stored in the folder.
    pub fn check(&self) -> std::io::Result<()> {
        is_writable(&self.folder)
    }

    /// The folder or, if that cannot be written, one for this user among the system's temporary files.
    pub(crate) fn workable(&self) -> std::io::Result<PathBuf> {
        self.check()
            .map(|()| self.folder.clone())
            .or_else(|fault| is_writable(&spare()).map(|()| spare()).map_err(|_| fault))
    }

    /// Marks it as the last to have been used. A read-only cache still serves.
    pub(super) fn find(&self, id: PyramidId) -> Option<PathBuf> {
        let spare = self.check().is_err().then(spare);
        let path =
            [self.folder.clone()].into_iter().chain(spare).map(|it| it.join(name_of(id))).find(|it| it.is_file())?;
        std::fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(path)
    }

    /// A file to write, which is removed unless it is kept.
    pub(super) fn draft(&self) -> Result<NamedTempFile> {
        self.workable().and_then(|it| NamedTempFile::with_suffix_in(format!(".{UNFINISHED}"), it)).map_err(Error::cache)
    }

    /// Renames a whole draft, so that a kill or a second process never leaves half of one.
    pub(super) fn keep(draft: NamedTempFile, id: PyramidId) -> Result<(PathBuf, std::fs::File)> {
        let path = draft.path().with_file_name(name_of(id));
        let file = draft.persist(&path).map_err(Error::cache)?;
        path.parent().into_iter().for_each(|folder| Self::at(folder).trim_to(CAP_BYTES));
        Ok((path, file))
    }

    /// The file of this name, which `write` makes if there is none.
    pub(crate) fn file(&self, id: PyramidId, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        if let Some(path) = self.find(id) {
            return Ok(path);
        }
        let draft = self.draft()?;
        write(draft.path())?;
        Ok(Self::keep(draft, id)?.0)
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

fn name_of(id: PyramidId) -> String {
    format!("{:016x}.{FINISHED}", id.0)
}

fn spare() -> PathBuf {
    let home = directories::BaseDirs::new().map(|it| it.home_dir().to_owned());
    std::env::temp_dir().join(format!("escarp-{:016x}", PyramidId::of(home).0))
}

fn is_writable(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop)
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

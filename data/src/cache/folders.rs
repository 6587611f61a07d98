//! Cache entries that are folders: unpacked archives, and files that were converted to another format.
//!
//! A mosaic may have thousands of them, so they cannot each keep a locked file open. One lock file covers them all: no
//! folder is deleted while any process that has used one is running.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use escarp_core::{Error, PyramidId, Result};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::{Cache, PARTIAL_EXTENSION, fallback_folder};

pub(super) const FOLDER_EXTENSION: &str = "escarp-files";
const LOCK_FILE: &str = "files.escarp-lock";
/// An entry has a folder of contents, and a file that states their total size, which shows whether any are missing.
const CONTENTS_FOLDER: &str = "contents";
const SIZE_FILE: &str = "size";

impl Cache {
    /// The path of the cached folder for `id`. If the folder is missing or incomplete, `write` fills a new one.
    pub(crate) fn get_or_create_folder(
        &self,
        id: PyramidId,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        static CHECKED_ENTRIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        let cache_folder = self.writable_folder().and_then(std::path::absolute).map_err(Error::cache)?;
        hold_lock(&cache_folder);
        let entry = cache_folder.join(format!("{:016x}.{FOLDER_EXTENSION}", id.0));
        let is_checked = CHECKED_ENTRIES.lock().contains(&entry) && entry.is_dir();
        if !is_checked && !is_complete(&entry) {
            create_entry(&entry, &cache_folder, write)?;
        }
        File::open(&entry).and_then(|folder| folder.set_modified(SystemTime::now())).ok();
        CHECKED_ENTRIES.lock().insert(entry.clone());
        Ok(entry.join(CONTENTS_FOLDER))
    }

    /// A folder under the system's temporary folder, which is deleted on drop. If the process is killed, a later one
    /// deletes it.
    pub(crate) fn create_working_folder() -> io::Result<TempDir> {
        let parent = fallback_folder();
        fs::create_dir_all(&parent)?;
        hold_lock(&parent);
        TempDir::with_suffix_in(format!(".{PARTIAL_EXTENSION}"), parent)
    }
}

fn create_entry(entry: &Path, cache_folder: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let partial = TempDir::with_suffix_in(format!(".{PARTIAL_EXTENSION}"), cache_folder).map_err(Error::cache)?;
    let contents = partial.path().join(CONTENTS_FOLDER);
    fs::create_dir(&contents).map_err(Error::cache)?;
    write(&contents)?;
    fs::write(partial.path().join(SIZE_FILE), folder_bytes(&contents).to_string()).map_err(Error::cache)?;
    if entry.exists() && !is_complete(entry) {
        fs::remove_dir_all(entry).ok();
    }
    match fs::rename(partial.path(), entry) {
        // If the entry is complete all the same, another thread or process has made it first.
        Err(error) if !is_complete(entry) => Err(Error::cache(error)),
        _ => Ok(()),
    }
}

fn is_complete(entry: &Path) -> bool {
    let stated_bytes = fs::read_to_string(entry.join(SIZE_FILE));
    stated_bytes.is_ok_and(|stated| stated == folder_bytes(&entry.join(CONTENTS_FOLDER)).to_string())
}

/// Takes a shared lock until the program ends. The cache is trimmed first, since no folder can be deleted afterwards.
fn hold_lock(cache_folder: &Path) {
    static LOCKS: Mutex<BTreeMap<PathBuf, Option<File>>> = Mutex::new(BTreeMap::new());
    LOCKS.lock().entry(cache_folder.to_owned()).or_insert_with(|| {
        Cache::at(cache_folder).trim_to(Cache::LIMIT_BYTES);
        let path = cache_folder.join(LOCK_FILE);
        File::options().create(true).append(true).open(&path).and_then(|_| Cache::open_locked(&path)).ok()
    });
}

/// Runs `work` while no process uses a folder of the cache. `None` if one does.
pub(super) fn while_folders_are_unused<T>(cache_folder: &Path, work: impl FnOnce() -> T) -> Option<T> {
    let lock = File::open(cache_folder.join(LOCK_FILE));
    let is_used = lock.as_ref().is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
    (!is_used).then(work)
}

pub(super) fn folder_bytes(folder: &Path) -> u64 {
    files_under(folder).unwrap_or_default().iter().map(|(_, bytes)| bytes).sum()
}

/// The path and the size in bytes of each file in a folder, at any depth.
pub(crate) fn files_under(folder: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(current) = pending.pop() {
        for entry in fs::read_dir(current)? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            if metadata.is_dir() { pending.push(entry.path()) } else { files.push((entry.path(), metadata.len())) }
        }
    }
    Ok(files)
}

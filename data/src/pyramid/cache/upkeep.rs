//! Measuring the cache, and making room in it. Only Escarp's own files are ever counted or removed.
//!
//! Whoever reads a file holds a shared lock on it, and a locked file stays.

use std::fs::{DirEntry, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Cache, FINISHED, UNFINISHED};

/// A file that has not grown for this long was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheUsage {
    pub files: usize,
    pub bytes: u64,
    /// The part of them that some Escarp is reading or writing.
    pub bytes_in_use: u64,
}

struct Entry {
    used: SystemTime,
    bytes: u64,
    path: PathBuf,
    is_finished: bool,
}

impl Cache {
    pub fn usage(&self) -> io::Result<CacheUsage> {
        let entries = self.entries()?;
        Ok(CacheUsage {
            files: entries.len(),
            bytes: entries.iter().map(|entry| entry.bytes).sum(),
            bytes_in_use: entries.iter().filter(|entry| entry.is_in_use()).map(|entry| entry.bytes).sum(),
        })
    }

    /// Removes every file that is not in use, and gives the bytes that were freed.
    pub fn clear(&self) -> io::Result<u64> {
        self.entries()?.iter().map(Entry::release).sum()
    }

    /// Removes abandoned files, and the least recently used pyramids but never the newest.
    pub(super) fn trim_to(&self, cap_bytes: u64) {
        let mut kept_bytes = 0;
        for entry in self.entries().unwrap_or_default() {
            kept_bytes += if entry.is_finished { entry.bytes } else { 0 };
            if !entry.is_finished || kept_bytes > cap_bytes.max(entry.bytes) {
                entry.release().ok();
            }
        }
    }

    /// The last to have been used comes first.
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries: Vec<_> = match std::fs::read_dir(&self.folder) {
            Err(fault) if fault.kind() == io::ErrorKind::NotFound => Vec::new(),
            listing => listing?.flatten().filter_map(Entry::of).collect(),
        };
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
        Ok(entries)
    }
}

impl Entry {
    fn of(found: DirEntry) -> Option<Self> {
        let (path, file) = (found.path(), found.metadata().ok().filter(|it| it.is_file())?);
        let kind = path.extension().filter(|&it| it == FINISHED || it == UNFINISHED)?;
        Some(Self { is_finished: kind == FINISHED, used: file.modified().ok()?, bytes: file.len(), path })
    }

    fn is_in_use(&self) -> bool {
        if self.is_finished {
            File::open(&self.path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
        } else {
            // A draft has no lock, since on Windows one would keep out its own writer.
            self.used.elapsed().unwrap_or_default() <= ABANDONED_AFTER
        }
    }

    /// Removes it unless it is in use, and gives the bytes that were freed.
    fn release(&self) -> io::Result<u64> {
        if self.is_in_use() {
            return Ok(0);
        }
        match std::fs::remove_file(&self.path) {
            // Another process was quicker.
            Err(fault) if fault.kind() == io::ErrorKind::NotFound => Ok(0),
            outcome => outcome.map(|()| self.bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file has 100 bytes and an age in hours.
    fn cache_of(files: &[(&str, u64)]) -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        for (name, hours) in files {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        }
        let cache = Cache::at(folder.path());
        (folder, cache)
    }

    const FILES: [(&str, u64); 6] = [
        ("new.escarp-tiles", 0),
        ("older.escarp-tiles", 1),
        ("oldest.escarp-tiles", 2),
        ("running.escarp-partial", 0),
        ("killed.escarp-partial", 2),
        ("thesis.tif", 99),
    ];

    fn gone(cache: &Cache) -> Vec<&'static str> {
        FILES.iter().map(|it| it.0).filter(|name| !cache.folder().join(name).exists()).collect()
    }

    #[test]
    fn trimming_removes_the_oldest_of_its_own_files_only() {
        let (_folder, cache) = cache_of(&FILES);
        cache.trim_to(250);
        assert_eq!(gone(&cache), ["oldest.escarp-tiles", "killed.escarp-partial"]);
    }

    #[test]
    fn clearing_spares_what_is_in_use_and_what_is_not_its_own() {
        let (folder, cache) = cache_of(&FILES);
        let _read = Cache::hold(&folder.path().join("older.escarp-tiles")).unwrap();
        assert_eq!(cache.usage().unwrap(), CacheUsage { files: 5, bytes: 500, bytes_in_use: 200 });
        assert_eq!(cache.clear().unwrap(), 300);
        assert_eq!(gone(&cache), ["new.escarp-tiles", "oldest.escarp-tiles", "killed.escarp-partial"]);
    }
}

//! Measures the disk cache and deletes files from it. Only Escarp's own files are counted or deleted.
//!
//! A process that reads a file holds a shared lock on that file, and locked files are never deleted.

use std::fs::{DirEntry, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::folders::{FOLDER_EXTENSION, folder_bytes, while_folders_are_unused};
use super::{Cache, EXPIRING_EXTENSION, FINISHED_EXTENSION, PARTIAL_EXTENSION};

/// A partial file that has not been modified for this long is assumed to come from a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The number and total size of Escarp's files in the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheUsage {
    pub files: usize,
    pub bytes: u64,
    /// The part of `bytes` in files that an Escarp process is reading or writing.
    pub bytes_in_use: u64,
}

struct CacheEntry {
    last_used: SystemTime,
    bytes: u64,
    path: PathBuf,
    is_finished: bool,
    has_expired: bool,
    is_folder: bool,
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

    /// Deletes every file that is not in use, and returns the number of bytes freed.
    pub fn clear(&self) -> io::Result<u64> {
        self.entries()?.iter().map(CacheEntry::delete_if_unused).sum()
    }

    /// Deletes abandoned and expired files, and the least recently used pyramids beyond `limit_bytes`. The most recently
    /// used pyramid is always kept.
    pub(super) fn trim_to(&self, limit_bytes: u64) {
        let mut kept_bytes = 0;
        for entry in self.entries().unwrap_or_default() {
            let is_usable = entry.is_finished && !entry.has_expired;
            let fits = is_usable && (kept_bytes == 0 || kept_bytes + entry.bytes <= limit_bytes);
            let freed_bytes = if fits { 0 } else { entry.delete_if_unused().unwrap_or(0) };
            if entry.is_finished {
                kept_bytes += entry.bytes - freed_bytes;
            }
        }
    }

    /// Escarp's files in the cache, the most recently used first.
    fn entries(&self) -> io::Result<Vec<CacheEntry>> {
        let mut entries: Vec<_> = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listing => listing?.flatten().filter_map(CacheEntry::from_dir_entry).collect(),
        };
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
        Ok(entries)
    }
}

impl CacheEntry {
    /// `None` if the directory entry is not one of Escarp's cache files.
    fn from_dir_entry(dir_entry: DirEntry) -> Option<Self> {
        let path = dir_entry.path();
        let metadata = dir_entry.metadata().ok().filter(|metadata| !metadata.is_symlink())?;
        let is_folder = metadata.is_dir();
        let extensions: &[&str] = if is_folder {
            &[FOLDER_EXTENSION, PARTIAL_EXTENSION]
        } else {
            &[FINISHED_EXTENSION, EXPIRING_EXTENSION, PARTIAL_EXTENSION]
        };
        let extension = path.extension()?.to_str().filter(|extension| extensions.contains(extension))?;
        let modified = metadata.modified().ok()?;
        Some(Self {
            is_finished: extension != PARTIAL_EXTENSION,
            has_expired: extension == EXPIRING_EXTENSION && modified <= SystemTime::now(),
            // An expiring file has no time of last use. It is cheap to fetch again, so it is the first to go.
            last_used: if extension == EXPIRING_EXTENSION { SystemTime::UNIX_EPOCH } else { modified },
            bytes: if is_folder { folder_bytes(&path) } else { metadata.len() },
            is_folder,
            path,
        })
    }

    fn cache_folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn is_in_use(&self) -> bool {
        if self.is_folder {
            while_folders_are_unused(self.cache_folder(), || ()).is_none()
        } else if self.is_finished {
            File::open(&self.path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
        } else {
            // A partial file is not locked, because on Windows a lock would block the file's own writer.
            self.last_used.elapsed().unwrap_or_default() <= ABANDONED_AFTER
        }
    }

    /// Deletes the file unless it is in use, and returns the number of bytes freed.
    fn delete_if_unused(&self) -> io::Result<u64> {
        let deletion = match self.is_folder {
            true => while_folders_are_unused(self.cache_folder(), || std::fs::remove_dir_all(&self.path)),
            false => (!self.is_in_use()).then(|| std::fs::remove_file(&self.path)),
        };
        match deletion {
            None => Ok(0),
            // Another process deleted the file first.
            Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => Ok(0),
            Some(result) => result.map(|()| self.bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates a cache of 100-byte files, each given by its name and its age in hours.
    fn cache_with_files(files: &[(&str, u64)]) -> (tempfile::TempDir, Cache) {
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

    fn deleted_files(cache: &Cache) -> Vec<&'static str> {
        FILES.iter().map(|&(name, _)| name).filter(|name| !cache.folder().join(name).exists()).collect()
    }

    #[test]
    fn trimming_deletes_only_the_oldest_and_abandoned_cache_files() {
        let (_folder, cache) = cache_with_files(&FILES);
        cache.trim_to(250);
        assert_eq!(deleted_files(&cache), ["oldest.escarp-tiles", "killed.escarp-partial"]);
    }

    #[test]
    fn a_file_that_trimming_has_deleted_leaves_room_for_older_files() {
        let (folder, cache) = cache_with_files(&FILES);
        let large = File::options().write(true).open(folder.path().join("older.escarp-tiles")).unwrap();
        let last_used = large.metadata().unwrap().modified().unwrap();
        large.set_len(1000).and_then(|()| large.set_modified(last_used)).unwrap();
        cache.trim_to(250);
        assert_eq!(deleted_files(&cache), ["older.escarp-tiles", "killed.escarp-partial"]);
    }

    #[test]
    fn trimming_keeps_the_newest_file_even_if_it_is_over_the_limit() {
        let (_folder, cache) = cache_with_files(&FILES);
        cache.trim_to(50);
        assert_eq!(deleted_files(&cache), ["older.escarp-tiles", "oldest.escarp-tiles", "killed.escarp-partial"]);
    }

    #[test]
    fn an_expired_file_is_not_read_and_is_deleted_by_trimming() {
        let (_folder, cache) = cache_with_files(&[]);
        let [fresh, expired] = [1, 2].map(escarp_core::PyramidId);
        cache.write_until(fresh, b"fresh", SystemTime::now() + Duration::from_secs(3600)).unwrap();
        cache.write_until(expired, b"expired", SystemTime::now() - Duration::from_secs(1)).unwrap();
        assert_eq!([fresh, expired].map(|id| cache.read_unexpired(id)), [Some(b"fresh".to_vec()), None]);
        cache.trim();
        assert_eq!(cache.usage().unwrap(), CacheUsage { files: 1, bytes: 5, bytes_in_use: 0 });
    }

    #[test]
    fn clearing_keeps_files_in_use_and_unrelated_files() {
        let (folder, cache) = cache_with_files(&FILES);
        let _lock = Cache::open_locked(&folder.path().join("older.escarp-tiles")).unwrap();
        assert_eq!(cache.usage().unwrap(), CacheUsage { files: 5, bytes: 500, bytes_in_use: 200 });
        assert_eq!(cache.clear().unwrap(), 300);
        assert_eq!(deleted_files(&cache), ["new.escarp-tiles", "oldest.escarp-tiles", "killed.escarp-partial"]);
    }
}

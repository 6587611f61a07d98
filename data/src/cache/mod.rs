//! The disk cache: a folder of stored pyramids, web map tiles and unpacked files. Any of them may be deleted at any time.

mod cleanup;
mod folders;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

pub use cleanup::CacheUsage;
use escarp_core::{CacheKey, Error, PyramidId, Result};
pub(crate) use folders::files_under;
use parking_lot::Mutex;
use serde::Serialize;
use tempfile::NamedTempFile;

const FINISHED_EXTENSION: &str = "escarp-tiles";
/// A file of this kind expires at its modification time, which is set in the future.
const EXPIRING_EXTENSION: &str = "escarp-web";
const PARTIAL_EXTENSION: &str = "escarp-partial";

/// The location of the disk cache. Several processes may share one cache.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// When the cache grows past this size, the least recently used files are deleted.
    pub const LIMIT_BYTES: u64 = 10 << 30;

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The user's cache: the folder in `ESCARP_CACHE_DIR`, or else the platform's default cache folder.
    pub fn of_user() -> Self {
        let configured = std::env::var_os("ESCARP_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let platform_default =
            || directories::ProjectDirs::from("", "", "Escarp").map(|folders| folders.cache_dir().to_owned());
        Self::at(configured.or_else(platform_default).unwrap_or_else(fallback_folder))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether a path is a folder of unpacked files, which must not be taken for the user's own data.
    pub(crate) fn is_entry(path: &Path) -> bool {
        escarp_core::location::has_extension(path, &[folders::FOLDER_EXTENSION, PARTIAL_EXTENSION])
    }

    /// Creates the folder if necessary, and fails if the folder is not writable.
    pub fn check(&self) -> std::io::Result<()> {
        ensure_writable(&self.folder)
    }

    /// The cache folder if it is writable, or else a per-user fallback folder in the system's temporary folder.
    pub(crate) fn writable_folder(&self) -> std::io::Result<PathBuf> {
        self.check()
            .map(|()| self.folder.clone())
            .or_else(|error| ensure_writable(&fallback_folder()).map(|()| fallback_folder()).map_err(|_| error))
    }

    /// The fallback folder, if the cache folder is not writable. Finding that out takes longer than reading a tile.
    fn used_fallback_folder(&self) -> Option<PathBuf> {
        self.check().is_err().then(fallback_folder)
    }

    /// Finds the file for `id` and marks that file as the most recently used. A read-only cache is searched too,
    /// before the fallback folder.
    pub(crate) fn find(&self, id: PyramidId) -> Option<PathBuf> {
        let find_in = |folder: &Path| Some(folder.join(file_name(id))).filter(|path| path.is_file());
        let path = find_in(&self.folder).or_else(|| find_in(&self.used_fallback_folder()?))?;
        File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(path)
    }

    /// Creates a temporary file to write. The file is deleted on drop unless it is passed to [`Self::commit`].
    pub(crate) fn create_temp_file(&self) -> Result<NamedTempFile> {
        let folder = self.writable_folder().map_err(Error::cache)?;
        NamedTempFile::with_suffix_in(format!(".{PARTIAL_EXTENSION}"), folder).map_err(Error::cache)
    }

    /// Opens a file for reading, with a shared lock. Clearing and trimming the cache skip locked files.
    pub(crate) fn open_locked(path: &Path) -> std::io::Result<File> {
        // A failure to lock is ignored, because some network file systems have no locks.
        File::open(path).inspect(|file| _ = file.lock_shared())
    }

    /// Renames a complete temporary file to its final name, then trims the cache. The rename is atomic, so a killed or
    /// concurrent process never leaves a partial file under that name. The returned file holds a shared lock.
    pub(crate) fn commit(temp_file: NamedTempFile, id: PyramidId) -> Result<(PathBuf, File)> {
        let path = temp_file.path().with_file_name(file_name(id));
        temp_file.as_file().lock_shared().ok();
        let file = temp_file.persist(&path).map_err(Error::cache)?;
        path.parent().into_iter().for_each(|folder| Self::at(folder).trim());
        Ok((path, file))
    }

    /// The path of the cached file for `id`. If the file does not exist, `write` creates it. Callers open the file by
    /// path, so the file stays locked until the program ends.
    pub(crate) fn get_or_create_file(&self, id: PyramidId, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        static LOCKED_FILES: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());
        let (path, file) = match self.find(id).and_then(|path| Self::open_locked(&path).ok().map(|file| (path, file))) {
            Some(found) => found,
            None => {
                let temp_file = self.create_temp_file()?;
                write(temp_file.path())?;
                Self::commit(temp_file, id)?
            }
        };
        LOCKED_FILES.lock().insert(path.clone(), file);
        Ok(path)
    }

    /// Stores a small file that may be used until `expiry`.
    pub(crate) fn write_until(&self, id: PyramidId, bytes: &[u8], expiry: SystemTime) -> Result<()> {
        let mut temp_file = self.create_temp_file()?;
        temp_file.write_all(bytes).and_then(|()| temp_file.as_file().set_modified(expiry)).map_err(Error::cache)?;
        let path = temp_file.path().with_file_name(file_name(id)).with_extension(EXPIRING_EXTENSION);
        temp_file.persist(path).map_err(Error::cache)?;
        self.trim_after_writing(bytes.len());
        Ok(())
    }

    /// Stores a small file.
    pub(crate) fn write(&self, id: PyramidId, bytes: &[u8]) -> Result<()> {
        let mut temp_file = self.create_temp_file()?;
        temp_file.write_all(bytes).map_err(Error::cache)?;
        let path = temp_file.path().with_file_name(file_name(id));
        temp_file.persist(path).map_err(Error::cache)?;
        self.trim_after_writing(bytes.len());
        Ok(())
    }

    /// There can be thousands of small files, so the cache is trimmed after the first and then only after many bytes.
    fn trim_after_writing(&self, byte_count: usize) {
        const TRIM_INTERVAL_BYTES: u64 = 256 << 20;
        static WRITTEN_BYTES: AtomicU64 = AtomicU64::new(0);
        let before = WRITTEN_BYTES.fetch_add(byte_count as u64, Relaxed);
        if before % TRIM_INTERVAL_BYTES + byte_count as u64 >= TRIM_INTERVAL_BYTES || before == 0 {
            self.trim();
        }
    }

    /// The bytes that [`Self::write`] stored.
    pub(crate) fn read(&self, id: PyramidId) -> Option<Vec<u8>> {
        std::fs::read(self.find(id)?).ok()
    }

    /// The bytes that [`Self::write_until`] stored, unless they have expired.
    pub(crate) fn read_unexpired(&self, id: PyramidId) -> Option<Vec<u8>> {
        let read = |folder: &Path| {
            let path = folder.join(file_name(id)).with_extension(EXPIRING_EXTENSION);
            let expiry = path.metadata().ok()?.modified().ok()?;
            (expiry > SystemTime::now()).then(|| std::fs::read(path).ok())?
        };
        read(&self.folder).or_else(|| read(&self.used_fallback_folder()?))
    }

    /// Deletes the files that have expired, and the least recently used files beyond the size limit.
    pub(crate) fn trim(&self) {
        self.trim_to(Self::LIMIT_BYTES);
    }
}

fn file_name(id: PyramidId) -> String {
    format!("{:016x}.{FINISHED_EXTENSION}", id.0)
}

/// The path of the user's home folder, if there is one.
#[derive(Serialize)]
struct HomeFolderKey<'a>(Option<&'a [u8]>);

impl CacheKey for HomeFolderKey<'_> {
    const KIND: &'static str = "home folder";
    const VERSION: u32 = 1;
}

/// A folder in the system's temporary folder, named after a hash of the user's home folder.
fn fallback_folder() -> PathBuf {
    let home = directories::BaseDirs::new().map(|folders| folders.home_dir().to_owned());
    let id = HomeFolderKey(home.as_deref().map(|home| home.as_os_str().as_encoded_bytes())).cache_id();
    std::env::temp_dir().join(format!("escarp-{:016x}", id.0))
}

fn ensure_writable(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_the_fallback_folder_is_pinned() {
        assert_eq!(HomeFolderKey(Some(b"/home/user")).cache_id(), PyramidId(0xc2f5_9a15_68d8_3ace));
    }
}

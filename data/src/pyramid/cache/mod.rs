//! The folder that holds stored pyramids. Anything in it may be deleted at any time.

mod upkeep;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use tempfile::NamedTempFile;
pub use upkeep::CacheUsage;

use super::PyramidId;
use crate::{Error, Result};

const FINISHED: &str = "escarp-tiles";
const UNFINISHED: &str = "escarp-partial";

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// Past this, the least recently used files go.
    pub const LIMIT_BYTES: u64 = 10 << 30;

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
        File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(path)
    }

    /// A file to write, which is removed unless it is kept.
    pub(super) fn draft(&self) -> Result<NamedTempFile> {
        self.workable().and_then(|it| NamedTempFile::with_suffix_in(format!(".{UNFINISHED}"), it)).map_err(Error::cache)
    }

    /// Opens a file to read. While it is open, clearing and trimming leave it.
    pub(super) fn hold(path: &Path) -> std::io::Result<File> {
        // Some network file systems have no locks.
        File::open(path).inspect(|file| _ = file.lock_shared())
    }

    /// Renames a whole draft, so that a kill or a second process never leaves half of one. The file is [held](Self::hold).
    pub(super) fn keep(draft: NamedTempFile, id: PyramidId) -> Result<(PathBuf, File)> {
        let path = draft.path().with_file_name(name_of(id));
        draft.as_file().lock_shared().ok();
        let file = draft.persist(&path).map_err(Error::cache)?;
        path.parent().into_iter().for_each(|folder| Self::at(folder).trim_to(Self::LIMIT_BYTES));
        Ok((path, file))
    }

    /// The file of this name, which `write` makes if there is none. Its readers open it by name, and so it is held
    /// until the program ends.
    pub(crate) fn file(&self, id: PyramidId, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        static HELD: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());
        let (path, file) = match self.find(id).and_then(|path| Self::hold(&path).ok().map(|file| (path, file))) {
            Some(found) => found,
            None => {
                let draft = self.draft()?;
                write(draft.path())?;
                Self::keep(draft, id)?
            }
        };
        HELD.lock().insert(path.clone(), file);
        Ok(path)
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

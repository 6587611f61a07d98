//! The hidden folder beside an output in which its files are written, and the removal of such folders after a crash.
//!
//! A running export holds a lock on a file in its folder. The system releases the lock when the process ends in any
//! way, so a folder whose lock can be taken is abandoned.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;
use twox_hash::XxHash3_64;

const FOLDER_PREFIX: &str = ".escarp-";
const LOCK_FILE: &str = ".escarp-lock";
/// A network disk may not show one machine's locks to another, so the folder of another machine must also be this old.
const MIN_AGE_FROM_OTHER_MACHINE: Duration = Duration::from_secs(24 * 3600);

/// Dropping this deletes the folder.
pub struct StagingFolder {
    /// The first field, so that the file is closed before the folder is deleted.
    _lock: File,
    folder: TempDir,
}

impl StagingFolder {
    pub fn create_in(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(&prefix_of_this_machine()).tempdir_in(parent)?;
        // The file gets its name once it is locked, so that no other export finds it unlocked.
        let unlocked_path = folder.path().join(LOCK_FILE).with_added_extension("new");
        let lock = File::create_new(&unlocked_path)?;
        // On a file system that has no locks, no other export can take the lock either.
        _ = lock.try_lock();
        std::fs::rename(unlocked_path, folder.path().join(LOCK_FILE))?;
        Ok(Self { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The names of the files that have been written in the folder.
    pub fn file_names(&self) -> io::Result<Vec<OsString>> {
        let names = std::fs::read_dir(self.path())?.map(|entry| Ok(entry?.file_name()));
        names.filter(|name| !name.as_ref().is_ok_and(|name| name == LOCK_FILE)).collect()
    }
}

/// Deletes the staging folders in `parent` whose exports were killed. A failure is ignored, as it harms no new export.
pub fn remove_abandoned_in(parent: &Path) {
    let own_prefix = prefix_of_this_machine();
    for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
        let has_prefix = |prefix: &str| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes());
        if !has_prefix(FOLDER_PREFIX) || !entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            continue;
        }
        let lock = File::options().write(true).open(entry.path().join(LOCK_FILE));
        let is_unlocked = lock.is_ok_and(|lock| lock.try_lock().is_ok());
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if is_unlocked && (has_prefix(&own_prefix) || age > Some(MIN_AGE_FROM_OTHER_MACHINE)) {
            _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

fn prefix_of_this_machine() -> String {
    format!("{FOLDER_PREFIX}{:08x}-", XxHash3_64::oneshot(gethostname::gethostname().as_encoded_bytes()) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folders_of_this_machines_ended_exports_are_removed() {
        let parent = tempfile::tempdir().unwrap();
        let folder_with = |name: &str, file: &str| {
            let folder = parent.path().join(name);
            std::fs::create_dir(&folder).and_then(|()| std::fs::write(folder.join(file), "")).unwrap();
            folder
        };
        let abandoned = folder_with(&format!("{}killed", prefix_of_this_machine()), LOCK_FILE);
        let users_own = folder_with(".escarp-notes", "notes.txt");
        let of_other_machine = folder_with(".escarp-elsewhere-a1b2c3", LOCK_FILE);
        let running = StagingFolder::create_in(parent.path()).unwrap();
        remove_abandoned_in(parent.path());
        assert!(!abandoned.exists() && users_own.exists() && of_other_machine.exists() && running.path().exists());
    }
}

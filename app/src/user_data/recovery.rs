//! Crash recovery: unsaved work is kept on disk in case the program ends unexpectedly.
//!
//! Each window autosaves to its own project file. It also holds a lock on a `.lock` file beside that project, which
//! contains the path of the user's project. If the lock is free, the window that wrote the files is no longer running.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use escarp_data::scene::{Scene, project};

use super::UserData;
use crate::export::write_project;

/// Changes that are closer together than this are combined into one write.
const DEBOUNCE: Duration = Duration::from_millis(500);

/// A scene, and the path of the user's project file if it has one.
type UnsavedWork = (Scene, Option<PathBuf>);

/// Writes one window's unsaved work to its recovery file, on a background thread.
pub struct Autosave {
    /// Sending `None` means that nothing is unsaved, so the recovery file is deleted.
    requests: Option<Sender<Option<UnsavedWork>>>,
    errors: Receiver<anyhow::Error>,
    thread: Option<JoinHandle<()>>,
    last_sent: Option<UnsavedWork>,
}

/// Unsaved work from a window that is no longer running.
pub struct RecoveryFile {
    pub scene: Scene,
    /// The path of the user's project file, if the scene had one.
    pub path: Option<PathBuf>,
    pub written: SystemTime,
    file: PathBuf,
    _lock: File,
}

impl Autosave {
    pub fn new(user_data: &UserData) -> Self {
        let name = format!("{}-{}.escarp", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let file = recovery_folder(user_data).join(name);
        let (request_sender, requests) = mpsc::channel();
        let (error_sender, errors) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            let mut lock = None;
            while let Ok(first) = requests.recv() {
                // Wait for a pause in the changes, but skip at most 8, so that continuous editing is still saved.
                let latest =
                    std::iter::from_fn(|| requests.recv_timeout(DEBOUNCE).ok()).take(8).last().unwrap_or(first);
                match latest {
                    Some(work) => {
                        _ = write_recovery_file(&work, &file, &mut lock).map_err(|error| error_sender.send(error))
                    }
                    None => lock.take().into_iter().for_each(|_| remove_recovery_file(&file)),
                }
            }
        });
        Self { requests: Some(request_sender), errors, thread: Some(thread), last_sent: None }
    }

    /// Queues `work` to be written if it has changed. `None` deletes the recovery file.
    /// Returns the error of an earlier write, if one failed.
    pub fn update(&mut self, work: Option<(&Scene, &Option<PathBuf>)>) -> Result<()> {
        let is_unchanged = match (&self.last_sent, work) {
            (Some((last_scene, last_path)), Some((scene, path))) => last_scene.is_same_work(scene) && last_path == path,
            (last_sent, work) => last_sent.is_none() && work.is_none(),
        };
        if !is_unchanged {
            self.last_sent = work.map(|(scene, path)| (scene.clone(), path.clone()));
            self.requests.iter().for_each(|sender| _ = sender.send(self.last_sent.clone()));
        }
        self.errors.try_recv().map_or(Ok(()), |error| Err(error.context("unsaved work is not safe from a crash")))
    }
}

impl Drop for Autosave {
    /// Closes the channel, and waits for the thread to carry out the last request.
    fn drop(&mut self) {
        self.requests = None;
        self.thread.take().map(JoinHandle::join);
    }
}

impl RecoveryFile {
    /// The newest recovery file that is unlocked and readable.
    pub fn find_newest(user_data: &UserData) -> Option<Self> {
        let files = std::fs::read_dir(recovery_folder(user_data)).ok()?.flatten().map(|entry| entry.path());
        files.filter(|file| project::is_project(file)).filter_map(Self::open).max_by_key(|recovery| recovery.written)
    }

    /// Returns `None` if a running window holds the file's lock, or if the file cannot be read.
    fn open(file: PathBuf) -> Option<Self> {
        let mut lock = File::open(file.with_extension("lock")).ok()?;
        let mut project_path = String::new();
        lock.try_lock().ok().and(lock.read_to_string(&mut project_path).ok())?;
        let scene = project::read(&file).ok()?;
        let written = file.metadata().and_then(|metadata| metadata.modified()).ok()?;
        let path = (!project_path.is_empty()).then(|| project_path.into());
        Some(Self { scene, path, written, file, _lock: lock })
    }

    pub fn discard(self) {
        remove_recovery_file(&self.file);
    }
}

fn recovery_folder(user_data: &UserData) -> PathBuf {
    user_data.0.join("recovery")
}

/// Writes the recovery file. The first call also creates the lock file and locks it.
fn write_recovery_file((scene, path): &UnsavedWork, file: &Path, lock: &mut Option<File>) -> Result<()> {
    std::fs::create_dir_all(file.parent().unwrap_or(file))?;
    let lock = match lock {
        Some(lock) => lock,
        None => {
            let lock_file = File::create(file.with_extension("lock"))?;
            lock_file.lock()?;
            lock.insert(lock_file)
        }
    };
    let project_path = path.as_deref().map(std::path::absolute).transpose()?.unwrap_or_default();
    lock.set_len(0).and(lock.rewind()).and(lock.write_all(project_path.to_string_lossy().as_bytes()))?;
    write_project(scene, file)
}

fn remove_recovery_file(file: &Path) {
    [file.to_owned(), file.with_extension("lock")].iter().for_each(|path| _ = std::fs::remove_file(path));
}

//! Crash recovery: unsaved work is kept on disk in case the program ends unexpectedly.
//!
//! Each window autosaves to its own project file. It also holds a lock on a `.lock` file beside that project, which
//! contains the path of the user's project. If the lock is free, the window that wrote the files is no longer running.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use escarp_core::path_text;
use escarp_core::{Task, no_wake};
use escarp_data::kinds::kind_fields;
use escarp_engine::Session;
use escarp_engine::export::write_project;
use escarp_scene::project::{Project, is_project};

use super::UserData;

/// Changes that are closer together than this are combined into one write.
const DEBOUNCE: Duration = Duration::from_millis(500);
/// At most this many changes are skipped for a later one, so that continuous editing is still saved.
const MAX_SKIPPED_CHANGES: usize = 8;

#[derive(Clone)]
struct UnsavedWork {
    project: Project,
    /// The user's project file, if the scene has one.
    path: Option<PathBuf>,
}

/// Writes one window's unsaved work to its recovery file, in a task.
pub struct Autosave {
    /// Sending `None` means that nothing is unsaved, so the recovery file is deleted. This field is dropped before the
    /// task, which carries out the last request and ends when the channel closes.
    requests: Sender<Option<UnsavedWork>>,
    errors: Receiver<anyhow::Error>,
    last_sent: Option<UnsavedWork>,
    _task: Task<()>,
}

/// Unsaved work from a window that is no longer running.
pub struct RecoveryFile {
    pub project: Project,
    /// The path of the user's project file, if the scene had one. For a shared scene, the folder in which it is stored.
    pub path: Option<PathBuf>,
    pub written: SystemTime,
    file: PathBuf,
    _lock: File,
}

impl UnsavedWork {
    fn of(session: &Session) -> Self {
        Self { project: session.project(), path: session.project_path().map(Path::to_owned) }
    }

    /// Whether the session has the same document, view settings and path. The camera is not compared.
    fn is_same_as(&self, session: &Session) -> bool {
        self.project.document.has_same_content(session.committed_document())
            && self.project.view.has_same_settings(session.view())
            && self.path.as_deref() == session.project_path()
    }
}

impl Autosave {
    pub fn new(user_data: &UserData) -> Self {
        let name = format!("{}-{}.escarp", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let file = recovery_folder(user_data).join(name);
        let (requests, received) = mpsc::channel();
        let (error_sender, errors) = mpsc::channel();
        let task = Task::spawn("autosaving", no_wake(), move |_| {
            let mut lock = None;
            while let Ok(first) = received.recv() {
                let later = std::iter::from_fn(|| received.recv_timeout(DEBOUNCE).ok());
                match later.take(MAX_SKIPPED_CHANGES).last().unwrap_or(first) {
                    Some(work) => {
                        _ = write_recovery_file(&work, &file, &mut lock).map_err(|error| error_sender.send(error))
                    }
                    None => lock.take().into_iter().for_each(|_| remove_recovery_file(&file)),
                }
            }
            Ok(())
        });
        Self { requests, errors, last_sent: None, _task: task }
    }

    /// Queues the session's work to be written if it has changed. `None` deletes the recovery file.
    /// Returns the error of an earlier write, if one failed.
    pub fn update(&mut self, unsaved: Option<&Session>) -> Result<()> {
        let is_unchanged = match (&self.last_sent, unsaved) {
            (Some(last_sent), Some(session)) => last_sent.is_same_as(session),
            (last_sent, unsaved) => last_sent.is_none() && unsaved.is_none(),
        };
        if !is_unchanged {
            self.last_sent = unsaved.map(UnsavedWork::of);
            self.requests.send(self.last_sent.clone()).ok();
        }
        self.take_error()
    }

    /// Like [`Self::update`], in a shared scene. Its peer stores the work, so the recovery file only names the folder.
    pub fn update_shared(&mut self, scene_folder: &Path) -> Result<()> {
        if self.last_sent.as_ref().is_none_or(|work| work.path.as_deref() != Some(scene_folder)) {
            self.last_sent = Some(UnsavedWork { project: Project::default(), path: Some(scene_folder.into()) });
            self.requests.send(self.last_sent.clone()).ok();
        }
        self.take_error()
    }

    fn take_error(&self) -> Result<()> {
        self.errors.try_recv().map_or(Ok(()), |error| Err(error.context("unsaved work is not safe from a crash")))
    }
}

impl RecoveryFile {
    /// The newest recovery file that is unlocked and readable.
    pub fn find_newest(user_data: &UserData) -> Option<Self> {
        let files = std::fs::read_dir(recovery_folder(user_data)).ok()?.flatten().map(|entry| entry.path());
        files.filter(|file| is_project(file)).filter_map(Self::open).max_by_key(|recovery| recovery.written)
    }

    /// Returns `None` if a running window holds the file's lock, or if the file cannot be read.
    fn open(file: PathBuf) -> Option<Self> {
        let mut lock = File::open(file.with_extension("lock")).ok()?;
        let mut project_path = String::new();
        lock.try_lock().ok().and(lock.read_to_string(&mut project_path).ok())?;
        let project = Project::read(&file, kind_fields).ok()?;
        let written = file.metadata().and_then(|metadata| metadata.modified()).ok()?;
        let path = (!project_path.is_empty()).then(|| path_text::decode(&project_path));
        Some(Self { project, path, written, file, _lock: lock })
    }

    pub fn discard(self) {
        remove_recovery_file(&self.file);
    }
}

fn recovery_folder(user_data: &UserData) -> PathBuf {
    user_data.0.join("recovery")
}

/// Writes the recovery file. The first call also creates the lock file and locks it.
fn write_recovery_file(work: &UnsavedWork, file: &Path, lock: &mut Option<File>) -> Result<()> {
    std::fs::create_dir_all(file.parent().unwrap_or(file))?;
    let lock = match lock {
        Some(lock) => lock,
        None => {
            let lock_file = File::create(file.with_extension("lock"))?;
            lock_file.lock()?;
            lock.insert(lock_file)
        }
    };
    let project_path = work.path.as_deref().map(std::path::absolute).transpose()?.unwrap_or_default();
    lock.set_len(0).and(lock.rewind()).and(lock.write_all(path_text::encode(&project_path).as_bytes()))?;
    Ok(write_project(&work.project, file)?)
}

fn remove_recovery_file(file: &Path) {
    [file.to_owned(), file.with_extension("lock")].iter().for_each(|path| _ = std::fs::remove_file(path));
}

#[cfg(test)]
mod tests {
    use escarp_data::pyramid::Cache;
    use escarp_engine::OpenedProject;

    use super::*;

    #[test]
    fn a_recovery_file_of_the_first_release_is_offered() {
        let folder = tempfile::tempdir().unwrap();
        let user_data = UserData(folder.path().into());
        let file = recovery_folder(&user_data).join("1-2.escarp");
        std::fs::create_dir(recovery_folder(&user_data)).unwrap();
        std::fs::write(&file, include_str!("../../../tests/fixtures/format-2.escarp")).unwrap();
        std::fs::write(file.with_extension("lock"), "/maps/site.escarp").unwrap();
        let recovery = RecoveryFile::find_newest(&user_data).unwrap();
        assert_eq!(recovery.project.document.layers[0].name, "dem");
        assert_eq!(recovery.path, Some("/maps/site.escarp".into()));
        recovery.discard();
        assert!(RecoveryFile::find_newest(&user_data).is_none());
    }

    #[test]
    fn the_last_change_is_written_before_the_autosave_ends() {
        let folder = tempfile::tempdir().unwrap();
        let user_data = UserData(folder.path().into());
        let mut session = Session::new(OpenedProject::default(), Cache::at(folder.path().join("cache")));
        let mut autosave = Autosave::new(&user_data);
        for fog in [2.0, 3.0] {
            session.edit(|draft| draft.look.fog = fog).unwrap();
            autosave.update(Some(&session)).unwrap();
        }
        drop(autosave);
        assert_eq!(RecoveryFile::find_newest(&user_data).unwrap().project.document.look.fog, 3.0);
    }
}

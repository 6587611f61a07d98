//! Unsaved work, kept on disk in case the program ends without warning.
//!
//! Each window writes a project of its own, and locks a file beside it that names the user's. A project whose lock is
//! free was left by a window that is gone.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use escarp_data::scene::{Scene, project};

use super::Home;
use crate::export::write_project;

/// Changes closer together than this are written as one.
const PAUSE: Duration = Duration::from_millis(500);

/// A scene, and the file that it belongs in.
type Work = (Scene, Option<PathBuf>);

pub struct Autosave {
    /// `None` says that nothing is unsaved.
    orders: Option<Sender<Option<Work>>>,
    faults: Receiver<anyhow::Error>,
    thread: Option<JoinHandle<()>>,
    kept: Option<Work>,
}

/// Work that an earlier window left.
pub struct Orphan {
    pub scene: Scene,
    pub path: Option<PathBuf>,
    pub written: SystemTime,
    file: PathBuf,
    _lock: File,
}

impl Autosave {
    pub fn new(home: &Home) -> Self {
        let name = format!("{}-{}.escarp", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let (file, (orders, taken), (fault, faults)) = (folder(home).join(name), mpsc::channel(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            let mut lock = None;
            while let Ok(first) = taken.recv() {
                match std::iter::from_fn(|| taken.recv_timeout(PAUSE).ok()).take(8).last().unwrap_or(first) {
                    Some(work) => _ = write(&work, &file, &mut lock).map_err(|error| fault.send(error)),
                    None => lock.take().into_iter().for_each(|_| remove(&file)),
                }
            }
        });
        Self { orders: Some(orders), faults, thread: Some(thread), kept: None }
    }

    /// Keeps this work, or with none drops what was kept. It fails if an earlier write did.
    pub fn keep(&mut self, work: Option<(&Scene, &Option<PathBuf>)>) -> Result<()> {
        let is_same = match (&self.kept, work) {
            (Some((kept, its_path)), Some((scene, path))) => kept.is_same_work(scene) && its_path == path,
            (kept, work) => kept.is_none() && work.is_none(),
        };
        if !is_same {
            self.kept = work.map(|(scene, path)| (scene.clone(), path.clone()));
            self.orders.iter().for_each(|orders| _ = orders.send(self.kept.clone()));
        }
        self.faults.try_recv().map_or(Ok(()), |fault| Err(fault.context("unsaved work is not safe from a crash")))
    }
}

impl Drop for Autosave {
    /// The last order is carried out.
    fn drop(&mut self) {
        self.orders = None;
        self.thread.take().map(JoinHandle::join);
    }
}

impl Orphan {
    /// The latest of those that can be read.
    pub fn find(home: &Home) -> Option<Self> {
        let files = std::fs::read_dir(folder(home)).ok()?.flatten().map(|entry| entry.path());
        files.filter(|file| project::is_project(file)).filter_map(Self::at).max_by_key(|orphan| orphan.written)
    }

    fn at(file: PathBuf) -> Option<Self> {
        let (mut lock, mut named) = (File::open(file.with_extension("lock")).ok()?, String::new());
        lock.try_lock().ok().and(lock.read_to_string(&mut named).ok())?;
        let (scene, written) = (project::read(&file).ok()?, file.metadata().and_then(|it| it.modified()).ok()?);
        Some(Self { scene, path: (!named.is_empty()).then(|| named.into()), written, file, _lock: lock })
    }

    pub fn discard(self) {
        remove(&self.file);
    }
}

fn folder(home: &Home) -> PathBuf {
    home.0.join("recovery")
}

fn write((scene, path): &Work, file: &Path, lock: &mut Option<File>) -> Result<()> {
    std::fs::create_dir_all(file.parent().unwrap_or(file))?;
    let lock = match lock {
        Some(lock) => lock,
        None => lock.insert(File::create(file.with_extension("lock")).and_then(|it| it.lock().map(|()| it))?),
    };
    let named = path.as_deref().map(std::path::absolute).transpose()?.unwrap_or_default();
    lock.set_len(0).and(lock.rewind()).and(lock.write_all(named.to_string_lossy().as_bytes()))?;
    write_project(scene, file)
}

fn remove(file: &Path) {
    [file.to_owned(), file.with_extension("lock")].iter().for_each(|path| _ = std::fs::remove_file(path));
}

//! A session's undo history, and the state of its project file: what was last saved, where and when.

use std::path::PathBuf;
use std::time::SystemTime;

use escarp_data::scene::{History, Scene};

#[derive(Clone)]
pub struct Ledger {
    pub history: History,
    /// The path of the project file. `None` until the scene is saved, unless it was opened from a project.
    pub path: Option<PathBuf>,
    /// The scene as it was last opened or saved. `None` after crash recovery, when that scene is unknown.
    pub saved: Option<Scene>,
    /// The scene includes everything that was written to the project file up to this time.
    pub as_of: Option<SystemTime>,
}

impl Ledger {
    pub fn new(scene: &Scene, path: Option<PathBuf>) -> Self {
        let mut state = Self { history: History::new(scene), path: None, saved: Some(scene.clone()), as_of: None };
        state.bind(path);
        state
    }

    /// Sets the project file and records its modification time. Call this just after reading or writing the file.
    pub fn bind(&mut self, path: Option<PathBuf>) {
        self.path = path;
        self.as_of = self.modified();
    }

    /// Whether something else has written the project file since this session read or wrote it.
    pub fn is_overtaken(&self) -> bool {
        self.modified() > self.as_of
    }

    fn modified(&self) -> Option<SystemTime> {
        self.path.as_ref()?.metadata().ok()?.modified().ok()
    }

    pub fn has_unsaved(&self, scene: &Scene) -> bool {
        self.saved.as_ref().is_none_or(|saved| !saved.is_same_work(scene))
    }

    /// Records a change that the user did not make, so that it counts neither as an undo step nor as unsaved work.
    pub fn absorb(&mut self, before: &Scene, after: &Scene) {
        if self.history.holds(before) {
            self.history.amend(after);
        }
        if !self.has_unsaved(before) {
            self.saved = Some(after.clone());
        }
    }
}

//! A session's undo history, and the state of its project file: what was last saved, where and when.

use std::path::PathBuf;
use std::time::SystemTime;

use escarp_data::scene::{History, Scene};

#[derive(Clone)]
pub struct SaveState {
    pub history: History,
    /// The path of the project file. `None` until the scene is saved, unless it was opened from a project.
    pub path: Option<PathBuf>,
    /// The scene as it was last opened or saved. `None` after crash recovery, when that scene is unknown.
    pub saved: Option<Scene>,
    /// The scene includes everything that was written to the project file up to this time.
    pub synced_at: Option<SystemTime>,
}

impl SaveState {
    pub fn new(scene: &Scene, path: Option<PathBuf>) -> Self {
        let mut state = Self { history: History::new(scene), path: None, saved: Some(scene.clone()), synced_at: None };
        state.set_file(path);
        state
    }

    /// Sets the project file and records its modification time. Call this just after reading or writing the file.
    pub fn set_file(&mut self, path: Option<PathBuf>) {
        self.path = path;
        self.synced_at = self.modified_time();
    }

    /// Whether something else has written the project file since this session read or wrote it.
    pub fn is_modified_externally(&self) -> bool {
        self.modified_time() > self.synced_at
    }

    fn modified_time(&self) -> Option<SystemTime> {
        self.path.as_ref()?.metadata().ok()?.modified().ok()
    }

    pub fn has_unsaved(&self, scene: &Scene) -> bool {
        self.saved.as_ref().is_none_or(|saved| !saved.is_same_work(scene))
    }

    /// Records a change that the user did not make, so that it counts neither as an undo step nor as unsaved work.
    pub fn record_automatic_change(&mut self, before: &Scene, after: &Scene) {
        if self.history.holds(before) {
            self.history.amend(after);
        }
        if !self.has_unsaved(before) {
            self.saved = Some(after.clone());
        }
    }
}

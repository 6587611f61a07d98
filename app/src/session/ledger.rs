//! What a session knows of its scene's past: the steps to undo, and what was last saved.

use std::path::PathBuf;
use std::time::SystemTime;

use escarp_data::scene::{History, Scene};

#[derive(Clone)]
pub struct Ledger {
    pub history: History,
    /// The project's file, once it has one.
    pub path: Option<PathBuf>,
    /// The scene as it was opened or saved; `None` if that is lost.
    pub saved: Option<Scene>,
    /// The scene holds whatever was written to the file up to this time.
    pub as_of: Option<SystemTime>,
}

impl Ledger {
    pub fn new(scene: &Scene, path: Option<PathBuf>) -> Self {
        let mut ledger = Self { history: History::new(scene), path: None, saved: Some(scene.clone()), as_of: None };
        ledger.bind(path);
        ledger
    }

    /// To a file that has just been read or written.
    pub fn bind(&mut self, path: Option<PathBuf>) {
        self.path = path;
        self.as_of = self.modified();
    }

    /// Whether something else has written the file since.
    pub fn is_overtaken(&self) -> bool {
        self.modified() > self.as_of
    }

    fn modified(&self) -> Option<SystemTime> {
        self.path.as_ref()?.metadata().ok()?.modified().ok()
    }

    pub fn has_unsaved(&self, scene: &Scene) -> bool {
        self.saved.as_ref().is_none_or(|saved| !saved.is_same_work(scene))
    }

    /// Takes in a change that the user did not make, so that it is neither a step nor unsaved work.
    pub fn absorb(&mut self, before: &Scene, after: &Scene) {
        if self.history.holds(before) {
            self.history.amend(after);
        }
        if !self.has_unsaved(before) {
            self.saved = Some(after.clone());
        }
    }
}

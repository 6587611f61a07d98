//! What a session knows of its scene's past: the steps to undo, and what was last saved.

use std::path::PathBuf;

use escarp_data::scene::{History, Scene};

#[derive(Clone)]
pub struct Ledger {
    pub history: History,
    /// The project's file, once it has one.
    pub path: Option<PathBuf>,
    /// The scene as it was opened or saved; `None` if that is lost.
    pub saved: Option<Scene>,
}

impl Ledger {
    pub fn new(scene: &Scene, path: Option<PathBuf>) -> Self {
        Self { history: History::new(scene), path, saved: Some(scene.clone()) }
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

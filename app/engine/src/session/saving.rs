//! Tracks a session's unsaved changes and its project file. The caller writes the file.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use escarp_scene::{Document, Project};

use super::opened_project::modified_time;
use super::{OpenScene, OpenedProject, Session};

pub(super) struct SaveState {
    /// The project as it was last opened or saved. `None` after crash recovery, when that project is unknown.
    saved: Option<Project>,
    path: Option<PathBuf>,
    /// The scene includes everything that was written to the project file up to this time.
    synced_at: Option<SystemTime>,
}

impl SaveState {
    pub fn new(saved: Project, path: Option<PathBuf>, synced_at: Option<SystemTime>) -> Self {
        Self { saved: Some(saved), path, synced_at }
    }
}

impl Session {
    /// Everything that saving writes. A previewed edit is not part of it.
    pub fn project(&self) -> Project {
        self.scene.editor.project()
    }

    /// The document as it is shared and saved, with no overrides and no previewed edit.
    pub fn committed_document(&self) -> &Document {
        self.scene.editor.document()
    }

    /// The project file that the scene was opened from or last saved to.
    pub fn project_path(&self) -> Option<&Path> {
        self.scene.save_state.path.as_deref()
    }

    /// Whether the document or the view's settings differ from those last opened or saved. Moving the camera is not
    /// unsaved work.
    pub fn has_unsaved_changes(&self) -> bool {
        let editor = &self.scene.editor;
        let is_same = |saved: &Project| {
            saved.document.has_same_content(editor.document()) && saved.view.has_same_settings(editor.view())
        };
        editor.has_preview() || !self.scene.save_state.saved.as_ref().is_some_and(is_same)
    }

    /// Whether something else has written the project file since this session read or wrote it. This reads the file's
    /// modification time.
    pub fn is_modified_externally(&self) -> bool {
        self.project_path().and_then(modified_time) > self.scene.save_state.synced_at
    }

    /// Records that `project`, an earlier result of [`Self::project`], has just been written to `path`.
    pub fn mark_saved(&mut self, project: Project, path: PathBuf) {
        let synced_at = modified_time(&path);
        self.scene.save_state = SaveState::new(project, Some(path), synced_at);
        self.scene.is_demo = false;
    }

    /// Makes the scene count as unchanged although no project file has it, because it is kept in some other way.
    pub fn mark_unchanged(&mut self) {
        self.scene.save_state.saved = Some(self.project());
    }

    /// Replaces the scene with unsaved work from a recovery file, which was written at the time `written`.
    /// `path` is the user's own project file, if the work had one.
    pub fn recover(&mut self, project: Project, path: Option<PathBuf>, written: SystemTime) {
        let mut scene = OpenScene::new(OpenedProject::new(project));
        scene.save_state = SaveState { saved: None, path, synced_at: Some(written) };
        self.cancel_opening();
        self.opener.fallback = None;
        self.replace_scene(scene);
    }

    /// Runs a change that the loaded data causes, not the user. Such a change alone does not count as unsaved work.
    pub(super) fn change_without_marking_unsaved(&mut self, change: impl FnOnce(&mut Self)) {
        let was_saved = !self.has_unsaved_changes();
        change(self);
        if was_saved {
            self.scene.save_state.saved = Some(self.project());
        }
    }
}

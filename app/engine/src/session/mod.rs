//! The [`Session`]: a scene that is open for viewing and editing.
//!
//! Edits apply at once. Everything that reads a file runs in a [`Task`], and [`Session::poll`] applies the results.

mod analyses;
mod editing;
mod file_watcher;
mod fleets;
mod loading;
mod local_frame;
mod opened_project;
mod opening;
mod partial_load;
mod saving;
mod sharing;
mod tasks;
#[cfg(test)]
mod tests;
mod view;

use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use analyses::Analyses;
use escarp_core::{Diagnostic, Error, LayerId, Progress, Task, Wake};
use escarp_data::kinds::kind_fields;
use escarp_data::pyramid::Cache;
pub use escarp_data::site::LayerStatus;
use escarp_data::site::{LoadedLayers, Site};
use escarp_scene::{Document, Editor, LayerEntry, MachineSettings};
use escarp_tiles::HeightBounds;
use file_watcher::FileWatcher;
use fleets::SceneFleets;
use glam::UVec2;
use loading::{Loader, ReadFailure};
pub use opened_project::OpenedProject;
use opening::Opener;
use saving::SaveState;
use tasks::{StoppingTasks, WakeRelay};
use view::GroundProbe;

use crate::export::ExportInput;

/// A scene that is open for viewing and editing: its document, one user's view of it, and its loaded layers.
///
/// The document changes only through [`Self::commit`], [`Self::preview`], undo and redo. A file that cannot be read
/// changes its layer's [status](Self::layer_status), and never the document.
///
/// An interactive program calls [`Self::poll`] on every frame, and no method blocks unless it says so. A script calls
/// [`Self::open`] and [`Self::wait_for_layers`]. Dropping a session cancels its tasks and waits for them.
pub struct Session {
    scene: OpenScene,
    /// This machine's own settings, without the project's overrides.
    own_machine: MachineSettings,
    /// How many times the user has changed the document.
    edit_count: u64,
    /// How many times the scene has been replaced.
    scene_number: u64,
    cache: Cache,
    /// The most recently loaded layers. They lag behind the document while a load is running.
    loaded: Arc<LoadedLayers>,
    height_range: Option<HeightBounds>,
    /// The problems that the caller has not taken yet.
    diagnostics: Vec<Diagnostic>,
    /// See [`Self::take_merged_changes`].
    merged_changes: Option<Vec<escarp_scene::Change>>,
    opener: Opener,
    loader: Loader,
    /// Builds the site's pyramids.
    pyramid_task: Option<Task<()>>,
    ground_probe: Option<GroundProbe>,
    analyses: Analyses,
    watcher: Option<FileWatcher>,
    stopping: StoppingTasks,
    wake: WakeRelay,
}

/// The part of a session that is replaced when another scene is opened.
struct OpenScene {
    editor: Editor,
    save_state: SaveState,
    is_demo: bool,
    /// The layers that the document's frame may have come from.
    frame_sources: Vec<LayerEntry>,
    read_failures: Vec<ReadFailure>,
    fleets: SceneFleets,
}

impl OpenScene {
    fn new(opened: OpenedProject) -> Self {
        let mut editor = Editor::new(opened.project, kind_fields);
        editor.set_rights(opened.rights);
        Self {
            save_state: SaveState::new(editor.project(), opened.path, opened.modified),
            is_demo: opened.is_demo,
            frame_sources: editor.effective().layers.clone(),
            read_failures: Vec::new(),
            fleets: SceneFleets::default(),
            editor,
        }
    }
}

impl Session {
    /// A session on a project that is already in memory. The layers start to load at the first [`Self::poll`].
    pub fn new(mut opened: OpenedProject, cache: Cache) -> Self {
        Self {
            diagnostics: take(&mut opened.diagnostics),
            scene: OpenScene::new(opened),
            own_machine: MachineSettings::default(),
            edit_count: 0,
            scene_number: 0,
            cache,
            loaded: Arc::default(),
            height_range: None,
            merged_changes: None,
            opener: Opener::default(),
            loader: Loader::for_new_scene(),
            pyramid_task: None,
            ground_probe: None,
            analyses: Analyses::default(),
            watcher: None,
            stopping: StoppingTasks::default(),
            wake: WakeRelay::default(),
        }
    }

    /// Opens data files, folders, URLs or a project, and blocks until the layers are loaded. With no paths, opens the
    /// demo. Unless a project gives the camera, the camera is fitted to the data for a picture of `size` pixels.
    ///
    /// Fails if any layer cannot be opened, or if there is nothing to show.
    pub fn open(paths: &[PathBuf], cache: Cache, size: UVec2) -> Result<Self, Diagnostic> {
        let mut session = Self::new(OpenedProject::read(paths, &cache, &Progress::default())?, cache);
        session.wait_for_layers(size);
        match session.take_diagnostics().into_iter().next() {
            Some(problem) => Err(problem),
            None if session.site().is_none() => Err(Error::NoElevation.into()),
            None => Ok(session),
        }
    }

    /// Sets the callback that tasks call when [`Self::poll`] has something to do. Tasks that already run use it too.
    pub fn set_wake(&mut self, wake: Wake) {
        self.wake.set(wake);
    }

    /// The callback that wakes the session's owner, for other work whose results the owner must poll.
    pub fn wake_callback(&self) -> Wake {
        self.wake.callback()
    }

    /// Starts watching the layers' files, so that any file that changes is loaded again.
    pub fn watch_files(&mut self) {
        self.watcher.get_or_insert_with(|| FileWatcher::new(self.wake.callback())).watch(&self.loaded);
    }

    /// Applies the results of finished tasks, and starts the tasks that are now needed. Returns true if the camera was
    /// moved to fit new terrain in a viewport of `size` pixels.
    ///
    /// While one layer is slow to open, the [site](Self::site) already has the terrain and the layers that are ready.
    pub fn poll(&mut self, size: UVec2) -> bool {
        let has_moved_camera = self.poll_without_analyses(size);
        self.poll_analyses();
        has_moved_camera
    }

    /// Like [`Self::poll`], for a program that shows no results of items.
    pub fn poll_without_analyses(&mut self, size: UVec2) -> bool {
        let has_moved_camera = self.poll_layers(size) | self.poll_partial_load(size);
        self.poll_pyramid_task();
        has_moved_camera
    }

    /// Blocks until the layers are loaded and the view has a pose. A new pose fits the data in `size` pixels.
    /// Pyramid builds and analyses do not start, because an export runs the ones that it needs.
    pub fn wait_for_layers(&mut self, size: UVec2) {
        self.poll_layers(size);
        while self.is_loading() {
            self.wake.wait();
            self.poll_layers(size);
        }
    }

    fn poll_layers(&mut self, size: UVec2) -> bool {
        self.stopping.poll();
        self.poll_opening();
        let has_fitted_new_site = self.poll_loading(size);
        let has_set_missing_pose = self.poll_view(size);
        has_fitted_new_site || has_set_missing_pose
    }

    /// Whether files are being searched or opened, or will be at the next [`Self::poll`].
    pub fn is_loading(&self) -> bool {
        self.opener.is_busy() || self.loader.is_busy() || self.ground_probe.is_some()
    }

    /// Stops searching for files and opening them. Layers that were not loaded yet fail as cancelled, until
    /// [`Self::retry_layer`] or [`Self::reload`].
    pub fn cancel_loading(&mut self) {
        self.cancel_opening();
        self.cancel_layer_load();
    }

    /// Whether the loaded layers and the site's frame are those of the document.
    pub fn is_up_to_date(&self) -> bool {
        self.loaded.is_current_for(self.document()) && self.loader.site_frame == self.document().frame
    }

    /// The problems that have arisen since the last call.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        take(&mut self.diagnostics)
    }

    /// Adds a problem to those that [`Self::take_diagnostics`] returns.
    pub fn report(&mut self, problem: impl Into<Diagnostic>) {
        let problem = problem.into();
        if !self.diagnostics.contains(&problem) {
            self.diagnostics.push(problem);
        }
    }

    /// The effective document: the shared one, with this user's overrides and any previewed edit applied.
    /// The `Arc` stays the same until the document changes.
    pub fn document(&self) -> &Arc<Document> {
        self.scene.editor.effective()
    }

    /// Whether a layer is loading, ready or failed. A layer stays ready while it is loaded again for a new style.
    pub fn layer_status(&self, id: LayerId) -> LayerStatus {
        self.document().layer(id).map_or(LayerStatus::Loading, |entry| self.loaded.status(entry))
    }

    /// The most recently loaded layers. They lag behind the document until [`Self::is_up_to_date`].
    pub fn loaded(&self) -> &Arc<LoadedLayers> {
        &self.loaded
    }

    /// The loaded layers' data in one frame. `None` while there is nothing to show.
    pub fn site(&self) -> Option<&Arc<Site>> {
        self.loaded.site.as_ref()
    }

    /// The height range of the site's terrain.
    pub fn height_range(&self) -> Option<HeightBounds> {
        self.height_range
    }

    /// The tile cache that the layers use.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// Whether the scene is the demo. The user's first files replace the demo; later files are added to the scene.
    pub fn is_demo(&self) -> bool {
        self.scene.is_demo
    }

    /// A number that changes whenever the scene is replaced by another, and not when it is edited.
    pub fn scene_number(&self) -> u64 {
        self.scene_number
    }

    /// A snapshot of the scene for an export, with the analysis results that are up to date.
    pub fn export_input(&self) -> ExportInput {
        let document = self.document();
        let mut input = ExportInput::new(
            document.clone(),
            self.view().clone(),
            self.machine(),
            self.loaded.clone(),
            self.cache.clone(),
        );
        input.fleets.extend(self.scene.fleets.all().cloned());
        let current_ids = document.items.iter().map(|item| item.id).filter(|&id| self.is_result_current(id));
        input.results.extend(current_ids.filter_map(|id| Some((id, self.successful_result(id)?.clone()))));
        input
    }
}

//! The [`Session`]: a scene that is being edited. Edits apply at once, and layers are loaded on background threads.

mod analysis_runner;
mod file_watcher;
mod loading;
mod save_state;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::SystemTime;

pub use analysis_runner::AnalysisRunner;
use escarp_data::Error;
use escarp_data::paging::WakeCallback;
use escarp_data::pyramid::{Cache, HeightBounds};
use escarp_data::scene::{Edit, Layer, Role, Scene};
use escarp_data::site::{LoadedLayers, OpenLayer, Site};
use file_watcher::FileWatcher;
use glam::UVec2;
use loading::{FallbackScene, LoadEvent};
use save_state::SaveState;

use crate::navigation::overview;

pub struct Session {
    /// Change the scene only through [`Self::apply`].
    pub scene: Scene,
    pub save_state: SaveState,
    /// The most recently loaded layers. They lag behind `scene` while a load is running.
    pub loaded: Arc<LoadedLayers>,
    /// The height range of the terrain, once a site is loaded.
    pub bounds: Option<HeightBounds>,
    /// Errors that have not been shown yet. The caller removes them as it shows them.
    pub errors: Vec<Error>,
    /// Whether the scene is the demo. The user's first files replace the demo; later files are added to the scene.
    pub is_demo: bool,
    fallback: Option<FallbackScene>,
    pub cache: Cache,
    /// The number of background threads that have not yet sent their `Discovered` or `Loaded` event.
    pending_loads: usize,
    must_reload: bool,
    /// Whether files were added since the camera was last fitted to the data.
    has_new_files: bool,
    watcher: Option<FileWatcher>,
    events: (Sender<LoadEvent>, Receiver<LoadEvent>),
    threads: Vec<JoinHandle<()>>,
}

impl Session {
    pub fn new(scene: Scene, is_demo: bool, cache: Cache) -> Self {
        Self {
            save_state: SaveState::new(&scene, None),
            scene,
            loaded: Arc::default(),
            bounds: None,
            errors: Vec::new(),
            is_demo,
            cache,
            fallback: None,
            pending_loads: 0,
            must_reload: false,
            has_new_files: false,
            watcher: None,
            events: mpsc::channel(),
            threads: Vec::new(),
        }
    }

    /// Starts watching the layers' files, so that any file that changes is reloaded.
    pub fn watch_files(&mut self, wake: WakeCallback) {
        self.watcher.insert(FileWatcher::new(wake)).watch(&self.loaded);
    }

    pub fn site(&self) -> Option<&Arc<Site>> {
        self.loaded.site.as_ref()
    }

    pub fn is_loading(&self) -> bool {
        self.pending_loads > 0
    }

    /// Whether the loaded layers and the site's frame are up to date with the scene.
    pub fn is_up_to_date(&self) -> bool {
        self.loaded.is_current(&self.scene) && self.site().map(|site| &site.frame) == self.scene.frame.as_ref()
    }

    pub fn has_unsaved(&self) -> bool {
        self.save_state.has_unsaved(&self.scene)
    }

    /// Replaces the scene with unsaved work from a recovery file, which was written at the time `written`.
    pub fn recover(&mut self, scene: Scene, path: Option<PathBuf>, written: SystemTime) {
        self.save_state = SaveState { saved: None, synced_at: Some(written), ..SaveState::new(&scene, path) };
        self.scene = scene;
        self.is_demo = false;
        self.fallback = None;
        self.must_reload = true;
    }

    pub fn apply(&mut self, edit: Edit) {
        // Reframe the camera: a new cell size, height scale or nodata value can move the terrain out of view.
        let scaling = |layer: &Layer| (layer.cell_size_m, layer.height_scale, layer.height_offset, layer.height_unit);
        if let Edit::SetLayer(new) = &edit
            && let Some(old) = self.loaded.layer(new.id).filter(|old| old.role() == Some(Role::Elevation))
            && (scaling(&old.layer) != scaling(new)
                || old.void_hint().is_some_and(|hint| new.nodata == Some(hint.value)))
        {
            self.scene.apply(Edit::SetCamera(None));
        }
        self.scene.apply(edit);
    }

    /// Makes the next [`Self::poll`] reload the files that failed to open or have changed.
    pub fn reload(&mut self) {
        self.must_reload = true;
    }

    /// Handles an error from loading a tile or building a pyramid. If the layer's file has changed on disk, the layer
    /// is reloaded. Otherwise the error is queued, and the layer is hidden (keeping its settings) unless it is offline.
    pub fn handle_load_error(&mut self, error: Error) {
        let is_failed_layer = |open_layer: &&OpenLayer| Some(&*open_layer.layer.path) == error.path();
        let loaded = self.loaded.clone();
        match loaded.layers.iter().find(is_failed_layer).filter(|_| !matches!(error, Error::Offline { .. })) {
            Some(open_layer) if open_layer.is_outdated() => return self.reload(),
            Some(open_layer) => self.hide_layer(&open_layer.layer),
            None => {}
        }
        if error != Error::Cancelled {
            self.errors.push(error);
        }
    }

    fn hide_layer(&mut self, layer: &Layer) {
        if let Some(layer) = self.scene.layer(layer.id) {
            self.apply(Edit::SetLayer(Layer { visible: false, ..layer.clone() }));
        }
    }

    /// Moves the camera so that the whole site fits in a viewport of `size` pixels.
    pub fn zoom_to_full_extent(&mut self, size: UVec2) {
        let camera =
            self.site().zip(self.bounds).map(|(site, bounds)| overview(site.extent(), bounds, &self.scene.view, size));
        self.apply(Edit::SetCamera(camera));
    }
}

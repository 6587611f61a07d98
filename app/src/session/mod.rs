//! The [`Session`]: a scene that is being edited. Edits apply at once, and layers are loaded on background threads.

mod ledger;
mod opening;
mod studies;
#[cfg(test)]
mod tests;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::SystemTime;

use escarp_data::Error;
use escarp_data::paging::Wake;
use escarp_data::pyramid::{Bounds, Cache};
use escarp_data::scene::{Edit, Layer, Role, Scene};
use escarp_data::site::{OpenLayer, Opened, Site};
use glam::UVec2;
use ledger::Ledger;
use opening::{News, Replaced};
pub use studies::Studies;
use watch::Watch;

use crate::navigation::overview;

pub struct Session {
    /// Change the scene only through [`Self::apply`].
    pub scene: Scene,
    pub ledger: Ledger,
    /// The most recently loaded layers. They lag behind `scene` while a load is running.
    pub opened: Arc<Opened>,
    /// The height range of the terrain, once a site is loaded.
    pub bounds: Option<Bounds>,
    /// Errors that have not been shown yet. The caller removes them as it shows them.
    pub faults: Vec<Error>,
    /// Whether the scene is the demo. The user's first files replace the demo; later files are added to the scene.
    pub is_demo: bool,
    replaced: Option<Replaced>,
    pub cache: Cache,
    /// The number of background threads that have not yet sent their `Discovered` or `Loaded` event.
    awaited: usize,
    must_reopen: bool,
    /// Whether files were added since the camera was last fitted to the data.
    has_new_files: bool,
    watch: Option<Watch>,
    news: (Sender<News>, Receiver<News>),
    threads: Vec<JoinHandle<()>>,
}

impl Session {
    pub fn new(scene: Scene, is_demo: bool, cache: Cache) -> Self {
        Self {
            ledger: Ledger::new(&scene, None),
            scene,
            opened: Arc::default(),
            bounds: None,
            faults: Vec::new(),
            is_demo,
            cache,
            replaced: None,
            awaited: 0,
            must_reopen: false,
            has_new_files: false,
            watch: None,
            news: mpsc::channel(),
            threads: Vec::new(),
        }
    }

    /// Starts watching the layers' files, so that any file that changes is reloaded.
    pub fn watch_files(&mut self, wake: Wake) {
        self.watch.insert(Watch::new(wake)).follow(&self.opened);
    }

    pub fn site(&self) -> Option<&Arc<Site>> {
        self.opened.site.as_ref()
    }

    pub fn is_opening(&self) -> bool {
        self.awaited > 0
    }

    /// Whether the loaded layers and the site's frame are up to date with the scene.
    pub fn is_settled(&self) -> bool {
        self.opened.is_current(&self.scene) && self.site().map(|site| &site.frame) == self.scene.frame.as_ref()
    }

    pub fn has_unsaved(&self) -> bool {
        self.ledger.has_unsaved(&self.scene)
    }

    /// Replaces the scene with unsaved work from a recovery file, which was written at the time `written`.
    pub fn recover(&mut self, scene: Scene, path: Option<PathBuf>, written: SystemTime) {
        self.ledger = Ledger { saved: None, as_of: Some(written), ..Ledger::new(&scene, path) };
        self.scene = scene;
        self.is_demo = false;
        self.replaced = None;
        self.must_reopen = true;
    }

    pub fn apply(&mut self, edit: Edit) {
        // Reframe the camera: a new cell size, height scale or nodata value can move the terrain out of view.
        let scaling = |layer: &Layer| (layer.cell_size_m, layer.height_scale, layer.height_offset, layer.height_unit);
        if let Edit::SetLayer(new) = &edit
            && let Some(old) = self.opened.layer(new.id).filter(|old| old.role() == Some(Role::Elevation))
            && (scaling(&old.layer) != scaling(new)
                || old.void_hint().is_some_and(|hint| new.nodata == Some(hint.value)))
        {
            self.scene.apply(Edit::SetCamera(None));
        }
        self.scene.apply(edit);
    }

    /// Makes the next [`Self::poll`] reload the files that failed to open or have changed.
    pub fn reopen(&mut self) {
        self.must_reopen = true;
    }

    /// Handles an error from loading a tile or building a pyramid. If the layer's file has changed on disk, the layer
    /// is reloaded. Otherwise the error is queued, and the layer is hidden (keeping its settings) unless it is offline.
    pub fn refuse(&mut self, error: Error) {
        let is_failed_layer = |open_layer: &&OpenLayer| Some(&*open_layer.layer.path) == error.path();
        let loaded = self.opened.clone();
        match loaded.layers.iter().find(is_failed_layer).filter(|_| !matches!(error, Error::Offline { .. })) {
            Some(open_layer) if open_layer.is_outdated() => return self.reopen(),
            Some(open_layer) => self.hide(&open_layer.layer),
            None => {}
        }
        if error != Error::Cancelled {
            self.faults.push(error);
        }
    }

    fn hide(&mut self, layer: &Layer) {
        if let Some(layer) = self.scene.layer(layer.id) {
            self.apply(Edit::SetLayer(Layer { visible: false, ..layer.clone() }));
        }
    }

    /// Moves the camera so that the whole site fits in a viewport of `size` pixels.
    pub fn frame_all(&mut self, size: UVec2) {
        let camera =
            self.site().zip(self.bounds).map(|(site, bounds)| overview(site.extent(), bounds, &self.scene.view, size));
        self.apply(Edit::SetCamera(camera));
    }
}

//! A scene being worked on: it takes edits at once, and opens its files on other threads.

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
    /// Change it through [`Self::apply`].
    pub scene: Scene,
    pub ledger: Ledger,
    pub opened: Arc<Opened>,
    pub bounds: Option<Bounds>,
    /// What has gone wrong, for whoever shows it to take.
    pub faults: Vec<Error>,
    /// The user's first files replace the demo, where later ones join the scene.
    pub is_demo: bool,
    replaced: Option<Replaced>,
    pub cache: Cache,
    /// How many threads have yet to tell what they found or opened.
    awaited: usize,
    must_reopen: bool,
    /// Whether files were added since the view last framed the data.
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

    /// From here on, files that change are opened again.
    pub fn watch_files(&mut self, wake: Wake) {
        self.watch.insert(Watch::new(wake)).follow(&self.opened);
    }

    pub fn site(&self) -> Option<&Arc<Site>> {
        self.opened.site.as_ref()
    }

    pub fn is_opening(&self) -> bool {
        self.awaited > 0
    }

    /// Whether the site is that of the scene as it now is.
    pub fn is_settled(&self) -> bool {
        self.opened.is_current(&self.scene) && self.site().map(|site| &site.frame) == self.scene.frame.as_ref()
    }

    pub fn has_unsaved(&self) -> bool {
        self.ledger.has_unsaved(&self.scene)
    }

    /// Takes up a scene that was never saved.
    pub fn recover(&mut self, scene: Scene, path: Option<PathBuf>, written: SystemTime) {
        self.ledger = Ledger { saved: None, as_of: Some(written), ..Ledger::new(&scene, path) };
        (self.scene, self.is_demo, self.replaced, self.must_reopen) = (scene, false, None, true);
    }

    pub fn apply(&mut self, edit: Edit) {
        // Heights on a new scale, or rid of a pit 10 km deep, are other ground, which needs a view of its own.
        let scale = |it: &Layer| (it.cell_size_m, it.height_scale, it.height_offset, it.height_unit);
        if let Edit::SetLayer(new) = &edit
            && let Some(old) = self.opened.layer(new.id).filter(|old| old.role() == Some(Role::Elevation))
            && (scale(&old.layer) != scale(new) || old.void_hint().is_some_and(|hint| new.nodata == Some(hint.value)))
        {
            self.scene.apply(Edit::SetCamera(None));
        }
        self.scene.apply(edit);
    }

    /// Opens again the files that failed or have changed.
    pub fn reopen(&mut self) {
        self.must_reopen = true;
    }

    /// Reports a fault of a tile or a pass. A layer that cannot be read is hidden, and keeps its settings.
    pub fn refuse(&mut self, fault: Error) {
        let is_its = |open: &&OpenLayer| Some(&*open.layer.path) == fault.path();
        let opened = self.opened.clone();
        match opened.layers.iter().find(is_its).filter(|_| !matches!(fault, Error::Offline { .. })) {
            Some(open) if open.is_outdated() => return self.reopen(),
            Some(open) => self.hide(&open.layer),
            None => {}
        }
        self.faults.extend((fault != Error::Cancelled).then_some(fault));
    }

    fn hide(&mut self, layer: &Layer) {
        if let Some(layer) = self.scene.layer(layer.id) {
            self.apply(Edit::SetLayer(Layer { visible: false, ..layer.clone() }));
        }
    }

    pub fn frame_all(&mut self, size: UVec2) {
        let camera =
            self.site().zip(self.bounds).map(|(site, bounds)| overview(site.extent(), bounds, &self.scene.view, size));
        self.apply(Edit::SetCamera(camera));
    }
}

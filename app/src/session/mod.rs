//! A scene being worked on: it takes edits at once, and opens its files on other threads.

mod ledger;
mod studies;
#[cfg(test)]
mod tests;
mod watch;

use std::mem::{replace, take};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::SystemTime;

use escarp_data::paging::Wake;
use escarp_data::pyramid::{Bounds, Cache};
use escarp_data::scene::{Edit, Layer, Role, Scene, View, project};
use escarp_data::site::{Heights, OpenLayer, Opened, Site};
use escarp_data::{Error, Result};
use glam::UVec2;
use ledger::Ledger;
pub use studies::Studies;
use watch::Watch;

use crate::navigation::overview;

enum News {
    /// With the bounds of the ground, if there is any.
    Opened(Opened, Option<Bounds>),
    Fault(Error),
    Found(Result<Box<Found>>),
}

/// What the user's files came to.
struct Found {
    project: Option<(Scene, PathBuf)>,
    layers: Vec<Layer>,
    starts_anew: bool,
}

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
    /// The scene to go back to if none of the files that replaced it will open.
    replaced: Option<(Scene, Ledger, bool)>,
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

    /// Adds files to the scene, or starts a new one with them and the same look.
    pub fn add_files(&mut self, paths: Vec<PathBuf>, starts_anew: bool) {
        self.spawn(move |tell| {
            let found = Error::catching("looking through files", || project::and_layers(&paths));
            let path = paths.into_iter().find(|path| project::is_project(path));
            let found = found.map(|(scene, layers)| Found { project: scene.zip(path), layers, starts_anew });
            tell(News::Found(found.map(Box::new)));
        });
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

    /// Takes in what the threads have done, and starts one if the layers have changed. True if the
    /// view was moved to frame new ground in a picture of this size.
    pub fn poll(&mut self, size: UVec2) -> bool {
        let mut has_framed = false;
        while let Ok(news) = self.news.1.try_recv() {
            self.awaited -= usize::from(!matches!(news, News::Fault(_)));
            match news {
                News::Opened(opened, bounds) => {
                    let before = self.scene.clone();
                    has_framed |= self.adopt(opened, bounds, size);
                    self.ledger.absorb(&before, &self.scene);
                }
                News::Fault(fault) => self.refuse(fault),
                News::Found(Ok(found)) => self.admit(*found),
                News::Found(Err(fault)) => self.faults.push(fault),
            }
        }
        self.must_reopen |= self.watch.as_ref().is_some_and(Watch::take_news);
        if !self.is_opening() && (take(&mut self.must_reopen) || !self.opened.is_current(&self.scene)) {
            self.open();
        }
        self.threads.retain(|thread| !thread.is_finished());
        has_framed
    }

    fn admit(&mut self, Found { project, layers, starts_anew }: Found) {
        (self.has_new_files, self.must_reopen) = (!layers.is_empty(), true);
        if project.is_none() && !starts_anew && !self.is_demo {
            return self.apply(Edit::AddLayers(layers));
        }
        let Scene { view, look, sun, .. } = self.scene.clone();
        let (scene, path) = project.unzip();
        let mut scene = scene.unwrap_or(Scene { view, look, sun, ..Scene::default() });
        let mut ledger = Ledger::new(&scene, path);
        scene.apply(Edit::AddLayers(layers));
        // A project stands even if its files are missing, and files that are only looked at are no unsaved work.
        let is_project = ledger.path.is_some();
        if !is_project {
            ledger = Ledger::new(&scene, None);
        }
        let old = (replace(&mut self.scene, scene), replace(&mut self.ledger, ledger), take(&mut self.is_demo));
        self.replaced = self.replaced.take().or(Some(old)).filter(|_| !is_project);
    }

    /// Reports a layer that has newly failed, and undoes the change that made it fail, if one did.
    fn report(&mut self, open: &OpenLayer) {
        let Err(fault) = &open.source else { return };
        let before = self.opened.layer(open.layer.id).filter(|it| it.layer.path == open.layer.path);
        if before.is_some_and(|it| it.source.as_ref().err() == Some(fault)) {
            return;
        }
        let sound = before.filter(|it| it.source.is_ok() && !it.is_outdated()).map(|it| it.layer.clone());
        if let Some(sound) = sound.filter(|_| matches!(fault, Error::File { .. }))
            && self.scene.layer(open.layer.id) == Some(&open.layer)
        {
            self.apply(Edit::SetLayer(sound));
        }
        self.faults.push(fault.clone());
    }

    fn adopt(&mut self, opened: Opened, bounds: Option<Bounds>, size: UVec2) -> bool {
        let asked = self.scene.layers.clone();
        opened.layers.iter().for_each(|open| self.report(open));
        let has_nothing =
            opened.layers.iter().all(|it| matches!(it.source, Err(Error::File { .. } | Error::Offline { .. })));
        if let Some(old) = self.replaced.take_if(|_| has_nothing && opened.is_current(&self.scene)) {
            (self.scene, self.ledger, self.is_demo) = old;
        }
        // While a style is dragged, each opening is a little out of date, and still worth showing.
        let is_usable = asked == self.scene.layers
            && opened.layers.len() == asked.len()
            && opened.layers.iter().zip(&self.scene.layers).all(|(open, layer)| open.layer.reads_like(layer));
        let (kept, dropped) = if is_usable { (&opened, &*self.opened) } else { (&*self.opened, &opened) };
        dropped.site.iter().for_each(|site| site.cancel_preparation(kept.site.as_deref()));
        if !is_usable {
            return false;
        }

        let before = self.site().cloned();
        (self.opened, self.bounds, self.replaced) = (Arc::new(opened), bounds, None);
        self.watch.iter().for_each(|watch| watch.follow(&self.opened));
        let Some(site) = self.site().cloned() else { return false };
        let is_flat = |site: &Site| site.heights_are == Heights::Absent;
        // A project's camera is in the project's frame, whatever was shown before.
        let is_elsewhere = |old: &Arc<Site>| {
            let is_moved = old.frame.crs != site.frame.crs || !old.extent().overlaps(site.extent());
            (is_moved || is_flat(old) != is_flat(&site)) && self.scene.frame.as_ref().is_none_or(|it| *it == old.frame)
        };
        let has_grown = before.as_ref().is_none_or(|old| old.extent().union(site.extent()) != old.extent());
        let frames = before.as_ref().is_some_and(is_elsewhere)
            || (take(&mut self.has_new_files) && has_grown)
            || self.scene.camera.is_none();
        if before.is_none_or(|old| old.frame.is_true_to_scale) != site.frame.is_true_to_scale {
            self.apply(Edit::SetView(View { curvature: site.frame.is_true_to_scale, ..self.scene.view }));
        }
        self.apply(Edit::SetFrame(Some(site.frame.clone())));
        if frames {
            self.frame_all(size);
        }
        frames
    }

    fn open(&mut self) {
        let (scene, earlier, cache) = (self.scene.clone(), self.opened.clone(), self.cache.clone());
        self.spawn(move |tell| {
            let (opened, bounds) = Opened::surveyed(&scene, &cache, &earlier);
            let site = opened.site.clone();
            tell(News::Opened(opened, bounds));
            escarp_data::give_way_to_frames();
            // The compass needs this, and PROJ is slow to find it.
            site.iter().for_each(|site| _ = site.degrees());
            if let Some(Err(fault)) = site.map(|site| Error::catching("preparing tiles", || site.prepare())) {
                tell(News::Fault(fault));
            }
        });
    }

    fn spawn(&mut self, work: impl FnOnce(&dyn Fn(News)) + Send + 'static) {
        let news = self.news.0.clone();
        self.awaited += 1;
        // The session outlives its threads, so no message is lost.
        self.threads.push(std::thread::spawn(move || work(&|message| drop(news.send(message)))));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.site().into_iter().for_each(|site| site.cancel_preparation(None));
        while let Some(Ok(news)) = self.is_opening().then(|| self.news.1.recv()) {
            self.awaited -= usize::from(!matches!(news, News::Fault(_)));
            if let News::Opened(opened, _) = news {
                opened.site.iter().for_each(|site| site.cancel_preparation(None));
            }
        }
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

//! Finding and opening a session's files on other threads, and taking in what those tell.

use std::mem::{replace, take};
use std::path::PathBuf;
use std::sync::Arc;

use escarp_data::pyramid::Bounds;
use escarp_data::scene::{Edit, Layer, Scene, View, project};
use escarp_data::site::{Heights, OpenLayer, Opened, Site};
use escarp_data::{Error, Result};
use glam::UVec2;

use super::{Ledger, Session, Watch};

pub enum News {
    /// With the bounds of the ground, if there is any.
    Opened(Opened, Option<Bounds>),
    Fault(Error),
    Found(Result<Box<Found>>),
}

/// What the user's files came to.
pub struct Found {
    project: Option<(Scene, PathBuf)>,
    layers: Vec<Layer>,
    starts_anew: bool,
}

/// The scene to go back to if none of the files that replaced it will open.
pub struct Replaced {
    scene: Scene,
    ledger: Ledger,
    is_demo: bool,
}

impl Session {
    /// Adds files to the scene, or starts a new one with them and the same look.
    pub fn add_files(&mut self, paths: Vec<PathBuf>, starts_anew: bool) {
        self.spawn(move |tell| {
            let found = Error::catching("looking through files", || project::and_layers(&paths));
            let path = paths.into_iter().find(|path| project::is_project(path));
            let found = found.map(|(scene, layers)| Found { project: scene.zip(path), layers, starts_anew });
            tell(News::Found(found.map(Box::new)));
        });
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

    /// Adds the layers to the scene, or starts a new one with them.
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
        let old = Replaced {
            scene: replace(&mut self.scene, scene),
            ledger: replace(&mut self.ledger, ledger),
            is_demo: take(&mut self.is_demo),
        };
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

    /// Takes up the opened files, unless the scene has moved on since. True if the view was moved to frame them.
    fn adopt(&mut self, opened: Opened, bounds: Option<Bounds>, size: UVec2) -> bool {
        let asked = self.scene.layers.clone();
        opened.layers.iter().for_each(|open| self.report(open));
        let has_nothing =
            opened.layers.iter().all(|it| matches!(it.source, Err(Error::File { .. } | Error::Offline { .. })));
        if let Some(old) = self.replaced.take_if(|_| has_nothing && opened.is_current(&self.scene)) {
            (self.scene, self.ledger, self.is_demo) = (old.scene, old.ledger, old.is_demo);
        }
        // While a style is dragged, each opening is a little out of date, and still worth showing.
        let is_usable = asked == self.scene.layers
            && opened.layers.len() == asked.len()
            && opened.layers.iter().zip(&self.scene.layers).all(|(open, layer)| open.layer.reads_like(layer));
        let (kept, dropped) = if is_usable { (&opened, &*self.opened) } else { (&*self.opened, &opened) };
        if let Some(site) = &dropped.site {
            site.cancel_preparation(kept.site.as_deref());
        }
        if !is_usable {
            return false;
        }

        let before = self.site().cloned();
        (self.opened, self.bounds, self.replaced) = (Arc::new(opened), bounds, None);
        if let Some(watch) = &self.watch {
            watch.follow(&self.opened);
        }
        self.move_to_site(before, size)
    }

    /// Gives the scene the new site's frame, and frames the site if the view would otherwise miss it.
    fn move_to_site(&mut self, before: Option<Arc<Site>>, size: UVec2) -> bool {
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
            let Some(site) = site else { return };
            // The compass needs this, and PROJ is slow to find it.
            _ = site.degrees();
            if let Err(fault) = Error::catching("preparing tiles", || site.prepare()) {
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
        if let Some(site) = self.site() {
            site.cancel_preparation(None);
        }
        while let Some(Ok(news)) = self.is_opening().then(|| self.news.1.recv()) {
            self.awaited -= usize::from(!matches!(news, News::Fault(_)));
            if let News::Opened(opened, _) = news
                && let Some(site) = &opened.site
            {
                site.cancel_preparation(None);
            }
        }
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

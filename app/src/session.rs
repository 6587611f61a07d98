//! A scene being worked on: it takes edits at once, and opens its files on other threads.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use escarp_data::Error;
use escarp_data::pyramid::{Bounds, Cache};
use escarp_data::scene::{Edit, Layer, Scene};
use escarp_data::site::{OpenLayer, Opened, Site};
use escarp_data::space::Rect;
use glam::UVec2;

use crate::navigation::overview;

enum News {
    /// With the bounds of the ground, if there is any.
    Opened(Opened, Option<Bounds>),
    Fault(Error),
    /// Files hold several tables, so the scene must change before it opens.
    Splits(Vec<Edit>),
}

pub struct Session {
    /// Change it through [`Self::apply`].
    pub scene: Scene,
    pub opened: Arc<Opened>,
    pub bounds: Option<Bounds>,
    /// What has gone wrong, for whoever shows it to take.
    pub faults: Vec<Error>,
    /// The user's first files replace the demo, where later ones join the scene.
    pub is_demo: bool,
    /// The scene to go back to if none of the files that replaced it will open.
    replaced: Option<(Scene, bool)>,
    cache: Cache,
    is_opening: bool,
    /// Whether files were added since the view last framed the data.
    has_new_files: bool,
    news: (Sender<News>, Receiver<News>),
    threads: Vec<JoinHandle<()>>,
}

impl Session {
    pub fn new(scene: Scene, is_demo: bool, cache: Cache) -> Self {
        Self {
            scene,
            opened: Arc::default(),
            bounds: None,
            faults: Vec::new(),
            is_demo,
            cache,
            replaced: None,
            is_opening: false,
            has_new_files: false,
            news: mpsc::channel(),
            threads: Vec::new(),
        }
    }

    pub fn site(&self) -> Option<&Arc<Site>> {
        self.opened.site.as_ref()
    }

    pub fn is_opening(&self) -> bool {
        self.is_opening
    }

    pub fn apply(&mut self, edit: Edit) {
        // A heightmap with a new scale is other ground, which needs a frame and a view of its own.
        let scale = |layer: &Layer| (layer.cell_size_m, layer.height_scale);
        if matches!(&edit, Edit::SetLayer(new) if self.scene.layer(new.id).is_some_and(|old| scale(old) != scale(new)))
        {
            self.scene.apply(Edit::SetFrame(None));
            self.scene.apply(Edit::SetCamera(None));
        }
        self.scene.apply(edit);
    }

    /// Adds files to the scene, or starts a new one with them and the same look.
    pub fn add_files(&mut self, paths: Vec<PathBuf>, starts_anew: bool) {
        if starts_anew || self.is_demo {
            let fresh = Scene { frame: None, layers: Vec::new(), camera: None, ..self.scene.clone() };
            let old = (std::mem::replace(&mut self.scene, fresh), std::mem::take(&mut self.is_demo));
            self.replaced.get_or_insert(old);
        }
        self.apply(Edit::AddFiles(paths));
        self.has_new_files = true;
    }

    /// Reports a fault, and takes the file that it names out of the scene.
    pub fn refuse(&mut self, fault: Error) {
        let layer = self.scene.layers.iter().find(|layer| Some(&*layer.path) == fault.path()).map(|layer| layer.id);
        let is_news = layer.is_some() || (fault.path().is_none() && fault != Error::Cancelled);
        layer.into_iter().for_each(|id| self.apply(Edit::RemoveLayer(id)));
        self.faults.extend(is_news.then_some(fault));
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
            match news {
                News::Opened(opened, bounds) => has_framed |= self.adopt(opened, bounds, size),
                News::Fault(fault) => self.refuse(fault),
                News::Splits(edits) => {
                    edits.into_iter().for_each(|edit| self.apply(edit));
                    self.is_opening = false;
                }
            }
        }
        if !self.is_opening && !self.is_open(&self.opened) {
            self.open();
        }
        self.threads.retain(|thread| !thread.is_finished());
        has_framed
    }

    fn is_open(&self, opened: &Opened) -> bool {
        opened.is_current(&self.scene) && (opened.site.is_none() || self.scene.frame.is_some())
    }

    /// Undoes the change that made a layer fail. One that has never opened leaves the scene.
    fn take_back(&mut self, open: &OpenLayer) {
        let Err(fault) = &open.source else { return };
        if self.scene.layer(open.layer.id) == Some(&open.layer) {
            let sound = self.opened.layer(open.layer.id).map(|it| it.layer.clone());
            let sound = sound.filter(|it| it.path == open.layer.path && *it != open.layer);
            self.apply(sound.map_or(Edit::RemoveLayer(open.layer.id), Edit::SetLayer));
            self.faults.push(fault.clone());
        }
    }

    fn adopt(&mut self, opened: Opened, bounds: Option<Bounds>, size: UVec2) -> bool {
        self.is_opening = false;
        opened.layers.iter().for_each(|open| self.take_back(open));
        // While a style is dragged, each opening is a little out of date, and still worth showing.
        let has_same_files = opened.layers.len() == self.scene.layers.len()
            && opened.layers.iter().zip(&self.scene.layers).all(|(open, layer)| open.layer.reads_like(layer));
        let is_usable = has_same_files && opened.errors().next().is_none() && opened.site.is_some() == bounds.is_some();
        let (kept, dropped) = if is_usable { (&opened, &*self.opened) } else { (&*self.opened, &opened) };
        dropped.site.iter().for_each(|site| site.cancel_preparation(kept.site.as_deref()));
        if !is_usable {
            if let Some(old) = self.replaced.take_if(|_| self.scene.layers.is_empty()) {
                (self.scene, self.is_demo) = old;
            }
            return false;
        }

        let known = self.site().map_or(Rect::EMPTY, |site| site.extent());
        (self.opened, self.bounds, self.replaced) = (Arc::new(opened), bounds, None);
        let has_grown = self.site().is_some_and(|site| known.union(site.extent()) != known);
        if let Some(frame) = self.site().map(|site| site.frame.clone()) {
            self.apply(Edit::SetFrame(Some(frame)));
        } else if self.scene.layers.iter().all(|layer| layer.visible) {
            // The last DEM is gone, and not just hidden, so the next may lie anywhere.
            self.apply(Edit::SetFrame(None));
            self.apply(Edit::SetCamera(None));
        }
        let frames = (std::mem::take(&mut self.has_new_files) && has_grown) || self.scene.camera.is_none();
        if frames {
            self.frame_all(size);
        }
        frames
    }

    fn open(&mut self) {
        self.is_opening = true;
        let (scene, earlier, news) = (self.scene.clone(), self.opened.clone(), self.news.0.clone());
        let cache = self.cache.clone();
        self.threads.push(std::thread::spawn(move || {
            // The session outlives its threads, so no message is lost.
            let tell = |message| drop(news.send(message));
            match escarp_data::source::splits(&scene, &earlier) {
                edits if edits.is_empty() => {}
                edits => return tell(News::Splits(edits)),
            }
            let opened = Opened::new(&scene, &cache, &earlier);
            let site = opened.site.clone().filter(|_| opened.errors().next().is_none());
            let bounds = site.as_ref().and_then(|site| site.survey().map_err(|fault| tell(News::Fault(fault))).ok());
            tell(News::Opened(opened, bounds));
            if let Some(Err(fault)) = site.filter(|_| bounds.is_some()).map(|site| site.prepare()) {
                tell(News::Fault(fault));
            }
        }));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.site().into_iter().for_each(|site| site.cancel_preparation(None));
        while self.is_opening {
            let news = self.news.1.recv();
            self.is_opening = matches!(news, Ok(News::Fault(_)));
            if let Ok(News::Opened(opened, _)) = news {
                opened.site.iter().for_each(|site| site.cancel_preparation(None));
            }
        }
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settled(session: &mut Session) -> Vec<String> {
        while {
            session.poll(UVec2::splat(100));
            session.is_opening()
        } {
            std::thread::yield_now();
        }
        session.opened.layers.iter().map(|open| open.layer.name.clone()).collect()
    }

    #[test]
    fn a_bad_file_is_named_and_leaves_the_scene_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        let demo = escarp_data::demo::unpack(&cache).unwrap();
        let (bad, own) = (folder.path().join("bad.tif"), folder.path().join("own.tif"));
        std::fs::write(&bad, "<html>").unwrap();
        std::fs::copy(&demo[0], &own).unwrap();
        let mut scene = Scene::default();
        scene.apply(Edit::AddFiles(demo.clone()));
        let mut session = Session::new(scene, true, cache);
        let (names, camera) = (settled(&mut session), session.scene.camera);
        assert!(camera.is_some());

        session.add_files(vec![bad.clone()], false);
        assert_eq!((settled(&mut session), session.scene.camera), (names, camera));
        assert_eq!(session.faults.pop().unwrap().path(), Some(&*bad));

        session.add_files(vec![bad, own], false);
        assert_eq!(settled(&mut session), ["own"], "good files replace the demo");
        session.add_files(vec![demo[1].clone()], false);
        assert_eq!(settled(&mut session), ["own", "illustrative-trail"], "and later ones join them");

        let sound = session.scene.layers[1].clone();
        let style = escarp_data::scene::Style { filter: Some("no such = ".into()), ..Default::default() };
        session.apply(Edit::SetLayer(Layer { style, ..sound.clone() }));
        assert_eq!((settled(&mut session).len(), &session.scene.layers[1]), (2, &sound), "a bad filter is undone");
        assert!(session.faults.pop().unwrap().to_string().contains("filter"));
    }
}

//! Discovers and loads a session's files on background threads, and applies the events that those threads send.

use std::mem::{replace, take};
use std::path::PathBuf;
use std::sync::Arc;

use escarp_data::pyramid::Bounds;
use escarp_data::scene::{Edit, Layer, Scene, View, project};
use escarp_data::site::{Heights, OpenLayer, Opened, Site};
use escarp_data::{Error, Result};
use glam::UVec2;

use super::{Ledger, Session, Watch};

/// A message from a background thread to the session.
pub enum News {
    /// The layers are loaded. Includes the terrain's height range, if there is a site.
    Opened(Opened, Option<Bounds>),
    /// Building the pyramids failed. The thread has already sent `Loaded`.
    Fault(Error),
    /// The paths that the user added have been searched for a project and layers.
    Found(Result<Box<Found>>),
}

/// The project and the layers that were found among the paths that the user added.
pub struct Found {
    project: Option<(Scene, PathBuf)>,
    layers: Vec<Layer>,
    starts_anew: bool,
}

/// The previous scene, which is restored if none of the files that replaced it can be opened.
pub struct Replaced {
    scene: Scene,
    ledger: Ledger,
    is_demo: bool,
}

impl Session {
    /// Adds files to the scene. With `starts_new_scene`, they form a new scene, which keeps the view, look and sun.
    pub fn add_files(&mut self, paths: Vec<PathBuf>, starts_new_scene: bool) {
        self.spawn(move |send| {
            let found = Error::catching("looking through files", || project::and_layers(&paths));
            let project_path = paths.into_iter().find(|path| project::is_project(path));
            let found = found.map(|(scene, layers)| Found {
                project: scene.zip(project_path),
                layers,
                starts_anew: starts_new_scene,
            });
            send(News::Found(found.map(Box::new)));
        });
    }

    /// Applies the background threads' events, and starts a new load if the layers have changed. Returns true if the
    /// camera was moved to fit new terrain in a viewport of `size` pixels.
    pub fn poll(&mut self, size: UVec2) -> bool {
        let mut has_moved_camera = false;
        while let Ok(event) = self.news.1.try_recv() {
            self.awaited -= usize::from(!matches!(event, News::Fault(_)));
            match event {
                News::Opened(loaded, bounds) => {
                    let before = self.scene.clone();
                    has_moved_camera |= self.adopt(loaded, bounds, size);
                    self.ledger.absorb(&before, &self.scene);
                }
                News::Fault(error) => self.refuse(error),
                News::Found(Ok(found)) => self.admit(*found),
                News::Found(Err(error)) => self.faults.push(error),
            }
        }
        self.must_reopen |= self.watch.as_ref().is_some_and(Watch::take_news);
        if !self.is_opening() && (take(&mut self.must_reopen) || !self.opened.is_current(&self.scene)) {
            self.open();
        }
        self.threads.retain(|thread| !thread.is_finished());
        has_moved_camera
    }

    /// Adds the discovered layers to the scene, or starts a new scene with them.
    fn admit(&mut self, Found { project, layers, starts_anew: starts_new_scene }: Found) {
        self.has_new_files = !layers.is_empty();
        self.must_reopen = true;
        if project.is_none() && !starts_new_scene && !self.is_demo {
            return self.apply(Edit::AddLayers(layers));
        }
        let Scene { view, look, sun, .. } = self.scene.clone();
        let (scene, path) = project.unzip();
        let mut scene = scene.unwrap_or(Scene { view, look, sun, ..Scene::default() });
        let mut save_state = Ledger::new(&scene, path);
        scene.apply(Edit::AddLayers(layers));
        let is_project = save_state.path.is_some();
        // Files that are opened without a project do not count as unsaved work.
        if !is_project {
            save_state = Ledger::new(&scene, None);
        }
        let previous = Replaced {
            scene: replace(&mut self.scene, scene),
            ledger: replace(&mut self.ledger, save_state),
            is_demo: take(&mut self.is_demo),
        };
        // A project stays open even if all its files are missing, so it needs no scene to fall back to.
        self.replaced = self.replaced.take().or(Some(previous)).filter(|_| !is_project);
    }

    /// Queues a layer's error, unless the previous load had the same one. If a change to the layer's settings caused
    /// the error, reverts that change.
    fn report(&mut self, open_layer: &OpenLayer) {
        let Err(error) = &open_layer.source else { return };
        let layer = &open_layer.layer;
        let previous = self.opened.layer(layer.id).filter(|previous| previous.layer.path == layer.path);
        if previous.is_some_and(|previous| previous.source.as_ref().err() == Some(error)) {
            return;
        }
        let working_settings = previous
            .filter(|previous| previous.source.is_ok() && !previous.is_outdated())
            .map(|previous| previous.layer.clone());
        if let Some(working_settings) = working_settings
            && matches!(error, Error::File { .. })
            && self.scene.layer(layer.id) == Some(layer)
        {
            self.apply(Edit::SetLayer(working_settings));
        }
        self.faults.push(error.clone());
    }

    /// Makes `loaded` the session's layers, unless the scene has since changed in a way that needs another load.
    /// Returns true if the camera was moved to fit the new terrain.
    fn adopt(&mut self, loaded: Opened, bounds: Option<Bounds>, size: UVec2) -> bool {
        let requested = self.scene.layers.clone();
        loaded.layers.iter().for_each(|open_layer| self.report(open_layer));
        let has_failed =
            |open_layer: &OpenLayer| matches!(open_layer.source, Err(Error::File { .. } | Error::Offline { .. }));
        let have_all_failed = loaded.layers.iter().all(has_failed);
        if let Some(previous) = self.replaced.take_if(|_| have_all_failed && loaded.is_current(&self.scene)) {
            self.scene = previous.scene;
            self.ledger = previous.ledger;
            self.is_demo = previous.is_demo;
        }
        // Styles are not compared. While the user drags a style's slider, every load is slightly out of date, but is
        // still worth showing.
        let is_usable = requested == self.scene.layers
            && loaded.layers.len() == requested.len()
            && loaded.layers.iter().zip(&self.scene.layers).all(|(opened, layer)| opened.layer.reads_like(layer));
        let kept = if is_usable { &loaded } else { &*self.opened };
        let dropped = if is_usable { &*self.opened } else { &loaded };
        if let Some(site) = &dropped.site {
            site.cancel_preparation(kept.site.as_deref());
        }
        if !is_usable {
            return false;
        }

        let previous_site = self.site().cloned();
        self.opened = Arc::new(loaded);
        self.bounds = bounds;
        self.replaced = None;
        if let Some(watcher) = &self.watch {
            watcher.follow(&self.opened);
        }
        self.move_to_site(previous_site, size)
    }

    /// Sets the scene's coordinate frame to the new site's. Fits the camera to the site if the site might otherwise be
    /// out of view, and returns true if so.
    fn move_to_site(&mut self, previous_site: Option<Arc<Site>>, size: UVec2) -> bool {
        let Some(site) = self.site().cloned() else { return false };
        let is_flat = |site: &Site| site.heights_are == Heights::Absent;
        let needs_new_camera = |old: &Arc<Site>| {
            let has_moved = old.frame.crs != site.frame.crs || !old.extent().overlaps(site.extent());
            // A project that has just been opened brings its own frame and camera, which must be kept.
            let is_camera_from_old_site = self.scene.frame.as_ref().is_none_or(|frame| *frame == old.frame);
            (has_moved || is_flat(old) != is_flat(&site)) && is_camera_from_old_site
        };
        let has_grown = previous_site.as_ref().is_none_or(|old| old.extent().union(site.extent()) != old.extent());
        let should_fit_camera = previous_site.as_ref().is_some_and(needs_new_camera)
            || (take(&mut self.has_new_files) && has_grown)
            || self.scene.camera.is_none();
        if previous_site.is_none_or(|old| old.frame.is_true_to_scale) != site.frame.is_true_to_scale {
            self.apply(Edit::SetView(View { curvature: site.frame.is_true_to_scale, ..self.scene.view }));
        }
        self.apply(Edit::SetFrame(Some(site.frame.clone())));
        if should_fit_camera {
            self.frame_all(size);
        }
        should_fit_camera
    }

    /// Loads the scene's layers on a new thread, which then goes on to build the pyramids at low priority.
    fn open(&mut self) {
        let scene = self.scene.clone();
        let previous = self.opened.clone();
        let cache = self.cache.clone();
        self.spawn(move |send| {
            let (loaded, bounds) = Opened::surveyed(&scene, &cache, &previous);
            let site = loaded.site.clone();
            send(News::Opened(loaded, bounds));
            escarp_data::give_way_to_frames();
            let Some(site) = site else { return };
            // Create and cache the transform to longitude and latitude here. The compass needs it, and PROJ is slow.
            _ = site.degrees();
            if let Err(error) = Error::catching("preparing tiles", || site.prepare()) {
                send(News::Fault(error));
            }
        });
    }

    /// Runs `work` on a new thread. `work` must send exactly one `Discovered` or `Loaded` event.
    fn spawn(&mut self, work: impl FnOnce(&dyn Fn(News)) + Send + 'static) {
        let sender = self.news.0.clone();
        self.awaited += 1;
        // The session joins its threads when it is dropped, so sending cannot fail.
        self.threads.push(std::thread::spawn(move || work(&|event| drop(sender.send(event)))));
    }
}

impl Drop for Session {
    /// Cancels all pyramid building, including that of loads that are still running, and joins the threads.
    fn drop(&mut self) {
        if let Some(site) = self.site() {
            site.cancel_preparation(None);
        }
        while let Some(Ok(event)) = self.is_opening().then(|| self.news.1.recv()) {
            self.awaited -= usize::from(!matches!(event, News::Fault(_)));
            if let News::Opened(loaded, _) = event
                && let Some(site) = &loaded.site
            {
                site.cancel_preparation(None);
            }
        }
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

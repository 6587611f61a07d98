//! Discovers and loads a session's files on background threads, and applies the events that those threads send.

use std::mem::{replace, take};
use std::path::PathBuf;
use std::sync::Arc;

use escarp_data::pyramid::HeightBounds;
use escarp_data::scene::{Edit, Layer, Scene, View, project};
use escarp_data::site::{ElevationStatus, LoadedLayers, OpenLayer, Site};
use escarp_data::{Error, Result};
use glam::UVec2;

use super::{FileWatcher, SaveState, Session};

/// A message from a background thread to the session.
pub enum LoadEvent {
    /// The layers are loaded. Includes the terrain's height range, if there is a site.
    Loaded(LoadedLayers, Option<HeightBounds>),
    /// Building the pyramids failed. The thread has already sent `Loaded`.
    PyramidFailed(Error),
    /// The paths that the user added have been searched for a project and layers.
    Discovered(Result<Box<DiscoveredFiles>>),
}

/// The project and the layers that were found among the paths that the user added.
pub struct DiscoveredFiles {
    project: Option<(Scene, PathBuf)>,
    layers: Vec<Layer>,
    starts_new_scene: bool,
}

/// The previous scene, which is restored if none of the files that replaced it can be opened.
pub struct FallbackScene {
    scene: Scene,
    save_state: SaveState,
    is_demo: bool,
}

impl Session {
    /// Adds files to the scene. With `starts_new_scene`, they form a new scene, which keeps the view, look and sun.
    pub fn add_files(&mut self, paths: Vec<PathBuf>, starts_new_scene: bool) {
        self.spawn(move |send| {
            let found = Error::catch_panic("looking through files", || project::and_layers(&paths));
            let project_path = paths.into_iter().find(|path| project::is_project(path));
            let found = found.map(|(scene, layers)| DiscoveredFiles {
                project: scene.zip(project_path),
                layers,
                starts_new_scene,
            });
            send(LoadEvent::Discovered(found.map(Box::new)));
        });
    }

    /// Applies the background threads' events, and starts a new load if the layers have changed. Returns true if the
    /// camera was moved to fit new terrain in a viewport of `size` pixels.
    pub fn poll(&mut self, size: UVec2) -> bool {
        let mut has_moved_camera = false;
        while let Ok(event) = self.events.1.try_recv() {
            self.pending_loads -= usize::from(!matches!(event, LoadEvent::PyramidFailed(_)));
            match event {
                LoadEvent::Loaded(loaded, bounds) => {
                    let before = self.scene.clone();
                    has_moved_camera |= self.accept_loaded(loaded, bounds, size);
                    self.save_state.record_automatic_change(&before, &self.scene);
                }
                LoadEvent::PyramidFailed(error) => self.handle_load_error(error),
                LoadEvent::Discovered(Ok(found)) => self.add_discovered(*found),
                LoadEvent::Discovered(Err(error)) => self.errors.push(error),
            }
        }
        self.must_reload |= self.watcher.as_ref().is_some_and(FileWatcher::take_changed);
        if !self.is_loading() && (take(&mut self.must_reload) || !self.loaded.is_current(&self.scene)) {
            self.start_loading();
        }
        self.threads.retain(|thread| !thread.is_finished());
        has_moved_camera
    }

    /// Adds the discovered layers to the scene, or starts a new scene with them.
    fn add_discovered(&mut self, DiscoveredFiles { project, layers, starts_new_scene }: DiscoveredFiles) {
        self.has_new_files = !layers.is_empty();
        self.must_reload = true;
        if project.is_none() && !starts_new_scene && !self.is_demo {
            return self.apply(Edit::AddLayers(layers));
        }
        let Scene { view, look, sun, .. } = self.scene.clone();
        let (scene, path) = project.unzip();
        let mut scene = scene.unwrap_or(Scene { view, look, sun, ..Scene::default() });
        let mut save_state = SaveState::new(&scene, path);
        scene.apply(Edit::AddLayers(layers));
        let is_project = save_state.path.is_some();
        // Files that are opened without a project do not count as unsaved work.
        if !is_project {
            save_state = SaveState::new(&scene, None);
        }
        let previous = FallbackScene {
            scene: replace(&mut self.scene, scene),
            save_state: replace(&mut self.save_state, save_state),
            is_demo: take(&mut self.is_demo),
        };
        // A project stays open even if all its files are missing, so it needs no scene to fall back to.
        self.fallback = self.fallback.take().or(Some(previous)).filter(|_| !is_project);
    }

    /// Queues a layer's error, unless the previous load had the same one. If a change to the layer's settings caused
    /// the error, reverts that change.
    fn report_layer_error(&mut self, open_layer: &OpenLayer) {
        let Err(error) = &open_layer.source else { return };
        let layer = &open_layer.layer;
        let previous = self.loaded.layer(layer.id).filter(|previous| previous.layer.path == layer.path);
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
        self.errors.push(error.clone());
    }

    /// Makes `loaded` the session's layers, unless the scene has since changed in a way that needs another load.
    /// Returns true if the camera was moved to fit the new terrain.
    fn accept_loaded(&mut self, loaded: LoadedLayers, bounds: Option<HeightBounds>, size: UVec2) -> bool {
        let requested = self.scene.layers.clone();
        loaded.layers.iter().for_each(|open_layer| self.report_layer_error(open_layer));
        let has_failed =
            |open_layer: &OpenLayer| matches!(open_layer.source, Err(Error::File { .. } | Error::Offline { .. }));
        let have_all_failed = loaded.layers.iter().all(has_failed);
        if let Some(previous) = self.fallback.take_if(|_| have_all_failed && loaded.is_current(&self.scene)) {
            self.scene = previous.scene;
            self.save_state = previous.save_state;
            self.is_demo = previous.is_demo;
        }
        // Styles are not compared. While the user drags a style's slider, every load is slightly out of date, but is
        // still worth showing.
        let is_usable = requested == self.scene.layers
            && loaded.layers.len() == requested.len()
            && loaded.layers.iter().zip(&self.scene.layers).all(|(opened, layer)| opened.layer.has_same_source(layer));
        let kept = if is_usable { &loaded } else { &*self.loaded };
        let dropped = if is_usable { &*self.loaded } else { &loaded };
        if let Some(site) = &dropped.site {
            site.cancel_preparation(kept.site.as_deref());
        }
        if !is_usable {
            return false;
        }

        let previous_site = self.site().cloned();
        self.loaded = Arc::new(loaded);
        self.bounds = bounds;
        self.fallback = None;
        if let Some(watcher) = &self.watcher {
            watcher.watch(&self.loaded);
        }
        self.align_scene_with_site(previous_site, size)
    }

    /// Sets the scene's coordinate frame to the new site's. Fits the camera to the site if the site might otherwise be
    /// out of view, and returns true if so.
    fn align_scene_with_site(&mut self, previous_site: Option<Arc<Site>>, size: UVec2) -> bool {
        let Some(site) = self.site().cloned() else { return false };
        let is_flat = |site: &Site| site.heights_are == ElevationStatus::Absent;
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
            self.zoom_to_full_extent(size);
        }
        should_fit_camera
    }

    /// Loads the scene's layers on a new thread, which then goes on to build the pyramids at low priority.
    fn start_loading(&mut self) {
        let scene = self.scene.clone();
        let previous = self.loaded.clone();
        let cache = self.cache.clone();
        self.spawn(move |send| {
            let (loaded, bounds) = LoadedLayers::with_height_range(&scene, &cache, &previous);
            let site = loaded.site.clone();
            send(LoadEvent::Loaded(loaded, bounds));
            escarp_data::lower_thread_priority();
            let Some(site) = site else { return };
            // Create and cache the transform to longitude and latitude here. The compass needs it, and PROJ is slow.
            _ = site.geographic_coords();
            if let Err(error) = Error::catch_panic("preparing tiles", || site.prepare()) {
                send(LoadEvent::PyramidFailed(error));
            }
        });
    }

    /// Runs `work` on a new thread. `work` must send exactly one `Discovered` or `Loaded` event.
    fn spawn(&mut self, work: impl FnOnce(&dyn Fn(LoadEvent)) + Send + 'static) {
        let sender = self.events.0.clone();
        self.pending_loads += 1;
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
        while let Some(Ok(event)) = self.is_loading().then(|| self.events.1.recv()) {
            self.pending_loads -= usize::from(!matches!(event, LoadEvent::PyramidFailed(_)));
            if let LoadEvent::Loaded(loaded, _) = event
                && let Some(site) = &loaded.site
            {
                site.cancel_preparation(None);
            }
        }
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

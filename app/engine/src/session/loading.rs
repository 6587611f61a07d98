//! Loads a session's layers in a task whenever they change, builds their pyramids, and keeps track of failed layers.

use std::mem::{replace, take};
use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode, Error, LayerId, Progress, Result, Task, lower_thread_priority};
use escarp_data::pyramid::Cache;
use escarp_data::site::{LayerStatus, LoadMonitor, LoadRequest, LoadedLayers, OpenLayer, PartialLoad};
use escarp_scene::{Document, FrameDefinition, LayerEntry};
use escarp_tiles::HeightBounds;
use glam::UVec2;

use super::local_frame::is_frame_lost_to_failure;
use super::{FileWatcher, Session};

/// A load waits while this many cancelled tasks are still running, so that a drag cannot start many threads.
/// The first load of a new scene does not wait.
const MAX_STOPPING_TASKS: usize = 4;

/// The running load of the layers, and the requests for the next one.
pub(super) struct Loader {
    pub running: Option<RunningLoad>,
    pub must_load: bool,
    /// Whether the user has changed the layers or opened files since the frame was last chosen.
    pub may_choose_frame: bool,
    /// Whether the loaded layers belong to an earlier scene, so that the view's pose is unrelated to their site.
    pub is_new_scene: bool,
    /// Whether files were added since the camera was last fitted to the data.
    pub has_new_files: bool,
    /// Whether the task that builds the loaded site's pyramids has yet to start.
    pub must_build_pyramids: bool,
    /// The frame of the loaded site.
    pub site_frame: Option<FrameDefinition>,
}

pub(super) struct RunningLoad {
    /// The document that the load is valid for.
    pub document: Arc<Document>,
    pub input: Arc<LoadInput>,
    pub task: Task<LoadOutcome>,
    /// Loads the layers that are open, if `task` is held up by a slow one.
    pub partial_task: Option<Task<PartialLoad>>,
}

/// A layer whose file opened, but whose tiles or pyramid then failed. Loads skip it, so that it does not fail again.
#[derive(Clone)]
pub(super) struct ReadFailure {
    /// The layer's settings when it failed. It is tried again once they change.
    pub entry: LayerEntry,
    diagnostic: Diagnostic,
}

/// What the load's task needs.
pub(super) struct LoadInput {
    document: Arc<Document>,
    cache: Cache,
    previous: Arc<LoadedLayers>,
    read_failures: Vec<Diagnostic>,
    /// The layers that the document's frame may have come from. `None` if the load must keep that frame.
    frame_sources: Option<Vec<LayerEntry>>,
    pub monitor: LoadMonitor,
}

pub(super) struct LoadOutcome {
    loaded: LoadedLayers,
    height_range: Option<HeightBounds>,
    has_chosen_frame: bool,
    /// The layers with a read failure that were tried again, because their files have changed.
    retried: Vec<LayerId>,
}

impl Loader {
    pub fn for_new_scene() -> Self {
        Self {
            running: None,
            must_load: true,
            may_choose_frame: true,
            is_new_scene: true,
            has_new_files: false,
            must_build_pyramids: false,
            site_frame: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.must_load || self.running.is_some()
    }

    /// Requests a load because of a user's action. That load may choose another coordinate frame.
    pub fn request_for_user(&mut self) {
        self.must_load = true;
        self.may_choose_frame = true;
    }
}

impl LoadInput {
    pub fn request(&self) -> LoadRequest<'_> {
        let may_choose_frame = self.frame_sources.is_some() || self.document.frame.is_none();
        LoadRequest::new(&self.document, &self.cache)
            .with_previous(&self.previous)
            .with_may_choose_frame(may_choose_frame)
    }

    fn load(&self, progress: &Progress) -> Result<LoadOutcome> {
        let has_changed = |id: LayerId| self.previous.layer(id).is_some_and(OpenLayer::is_outdated);
        let (retried, known_failures): (Vec<_>, Vec<_>) =
            self.read_failures.iter().cloned().partition(|failure| failure.layer.is_some_and(has_changed));
        let request = self.request().with_known_failures(&known_failures);
        let mut has_chosen_frame = request.may_choose_frame;
        let (mut loaded, mut bounds) =
            LoadedLayers::load_with_height_range(request.with_monitor(&self.monitor), progress)?;
        if self.frame_sources.as_ref().is_some_and(|sources| is_frame_lost_to_failure(&self.document, sources, &loaded))
        {
            has_chosen_frame = false;
            let in_same_frame = request.with_previous(&loaded).with_may_choose_frame(false);
            (loaded, bounds) = LoadedLayers::load_with_height_range(in_same_frame, progress)?;
        }
        let retried = retried.iter().filter_map(|failure| failure.layer).collect();
        Ok(LoadOutcome { loaded, height_range: bounds, has_chosen_frame, retried })
    }
}

impl Session {
    /// Tries a failed layer again, and loads any other whose file has changed.
    pub fn retry_layer(&mut self, id: LayerId) {
        self.scene.read_failures.retain(|failure| failure.entry.id != id);
        self.loader.request_for_user();
    }

    /// Tries every failed layer again, and loads any other whose file has changed.
    pub fn reload(&mut self) {
        self.scene.read_failures.clear();
        self.loader.request_for_user();
    }

    /// Handles an error from loading a tile or building a pyramid. The layer that it names fails, or is reloaded if its
    /// file has changed. An offline server is only reported, because its tiles are requested again later.
    pub fn handle_load_error(&mut self, error: Error) {
        if error == Error::Cancelled {
            return;
        }
        let failure = self.loaded.failure_for(&error).filter(|failure| failure.code != DiagnosticCode::Offline);
        let open_layer = failure.as_ref().and_then(|failure| self.loaded.layer(failure.layer?));
        let Some((diagnostic, open_layer)) = failure.zip(open_layer) else { return self.report(error) };
        let entry = open_layer.entry().clone();
        if open_layer.failure().is_none() && self.scene.read_failures.iter().all(|known| known.entry != entry) {
            self.scene.read_failures.push(ReadFailure { entry, diagnostic });
            self.loader.must_load = true;
        }
    }

    /// Applies a finished load, and starts the next. Returns true if the camera was moved to fit the new terrain.
    pub(super) fn poll_loading(&mut self, size: UVec2) -> bool {
        if self.loader.running.as_ref().is_some_and(|load| !has_same_sources(&load.document, self.document())) {
            self.stop_load();
            self.loader.must_load = true;
        }
        let mut has_moved_camera = false;
        if let Some(result) = self.loader.running.as_mut().and_then(|load| load.task.poll()) {
            self.stopping.stop(self.loader.running.take().and_then(|load| load.partial_task));
            match result {
                Ok(outcome) => has_moved_camera = self.accept_load(outcome, size),
                Err(error) => self.report(error),
            }
        }
        self.loader.must_load |= self.watcher.as_ref().is_some_and(FileWatcher::take_changed);
        let may_start =
            self.loader.running.is_none() && (self.loader.is_new_scene || self.stopping.count() < MAX_STOPPING_TASKS);
        if may_start && !self.opener.is_busy() && take(&mut self.loader.must_load) {
            self.start_load();
        }
        has_moved_camera
    }

    /// Collects the result of the task that builds the pyramids, and starts that task for a new site.
    pub(super) fn poll_pyramid_task(&mut self) {
        if let Some(Err(error)) = Task::take_finished(&mut self.pyramid_task) {
            self.handle_load_error(error);
        }
        if take(&mut self.loader.must_build_pyramids)
            && let Some(site) = self.site().cloned()
        {
            self.pyramid_task = Some(Task::spawn("preparing tiles", self.wake.callback(), move |progress| {
                lower_thread_priority();
                // The compass needs the transform to longitude and latitude. PROJ is slow, so it is created here.
                _ = site.geographic_coords();
                site.build_pyramids(progress)
            }));
        }
    }

    pub(super) fn stop_load(&mut self) {
        if let Some(RunningLoad { task, partial_task, .. }) = self.loader.running.take() {
            self.stopping.stop([task]);
            self.stopping.stop(partial_task);
        }
    }

    /// Stops the load, and marks the layers that are still loading as cancelled.
    pub(super) fn cancel_layer_load(&mut self) {
        let document = self.document().clone();
        let pending = document.layers.iter().filter(|entry| matches!(self.loaded.status(entry), LayerStatus::Loading));
        let cancel = |entry: &LayerEntry| {
            let diagnostic = Diagnostic::from(Error::Cancelled).with_layer(entry.id);
            ReadFailure { entry: entry.clone(), diagnostic }
        };
        self.scene.read_failures.extend(pending.map(cancel));
        self.loader.must_load |= self.loader.running.is_some();
        self.stop_load();
    }

    fn start_load(&mut self) {
        let document = self.document().clone();
        self.scene.read_failures.retain(|failure| document.layer(failure.entry.id) == Some(&failure.entry));
        let input = Arc::new(LoadInput {
            document: document.clone(),
            cache: self.cache.clone(),
            previous: self.loaded.clone(),
            read_failures: self.scene.read_failures.iter().map(|failure| failure.diagnostic.clone()).collect(),
            // A shared scene keeps its frame, because others have private and unsent points in it.
            frame_sources: (self.loader.may_choose_frame && self.rights().is_none())
                .then(|| self.scene.frame_sources.clone()),
            monitor: LoadMonitor::default(),
        });
        let task_input = input.clone();
        let task = Task::spawn("opening the scene", self.wake.callback(), move |progress| task_input.load(progress));
        self.loader.running = Some(RunningLoad { document, input, task, partial_task: None });
    }

    /// Replaces the session's layers with the loaded ones. Returns true if the camera was moved to fit the new terrain.
    fn accept_load(&mut self, outcome: LoadOutcome, size: UVec2) -> bool {
        let LoadOutcome { loaded, height_range: bounds, has_chosen_frame, retried } = outcome;
        self.scene.read_failures.retain(|failure| !retried.contains(&failure.entry.id));
        if let Some(fallback) = self.opener.fallback.take().filter(|_| loaded.layers.iter().all(is_unreadable)) {
            for mut failure in reportable_failures(&loaded).cloned() {
                // The layer is discarded, and its id may belong to another layer in the restored scene.
                failure.layer = None;
                self.report(failure);
            }
            self.replace_scene(fallback);
            self.loader.may_choose_frame = false;
            return false;
        }
        let previous = self.replace_loaded(loaded, bounds);
        let is_new = |failure: &&Diagnostic| previous.failures().all(|known| known != *failure);
        self.diagnostics.extend(reportable_failures(&self.loaded).filter(is_new).cloned());
        self.loader.must_load |= !self.loaded.is_current_for(self.document());
        self.loader.may_choose_frame &= self.loader.must_load;
        self.align_with_site(previous.site.as_deref(), has_chosen_frame, size)
    }

    /// Returns the layers that were loaded before.
    pub(super) fn replace_loaded(
        &mut self,
        loaded: LoadedLayers,
        height_range: Option<HeightBounds>,
    ) -> Arc<LoadedLayers> {
        let loaded = Arc::new(loaded);
        if let Some(watcher) = &self.watcher {
            watcher.watch(&loaded);
        }
        // The next task resumes the pyramids that the old and new sites share.
        self.stopping.stop(self.pyramid_task.take());
        self.loader.must_build_pyramids = true;
        self.height_range = height_range;
        replace(&mut self.loaded, loaded)
    }
}

/// Whether both documents have the same frame and layer sources, so that a running load is still useful. Styles are
/// not compared: while the user drags a style's slider, every load is slightly out of date.
fn has_same_sources(loading: &Document, current: &Document) -> bool {
    let is_same = |(old, new): (&LayerEntry, &LayerEntry)| old.id == new.id && old.has_same_source(new);
    loading.frame == current.frame
        && loading.layers.len() == current.layers.len()
        && loading.layers.iter().zip(&current.layers).all(is_same)
}

/// The layers' failures, except for those that the user caused by cancelling.
fn reportable_failures(loaded: &LoadedLayers) -> impl Iterator<Item = &Diagnostic> {
    loaded.failures().filter(|failure| failure.code != DiagnosticCode::Cancelled)
}

/// Whether the layer failed in a way that no setting can correct.
fn is_unreadable(open_layer: &OpenLayer) -> bool {
    let codes = [DiagnosticCode::File, DiagnosticCode::Offline, DiagnosticCode::Cancelled];
    open_layer.failure().is_some_and(|failure| codes.contains(&failure.code))
}

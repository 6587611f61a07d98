//! Keeps the analysis results of a scene's items up to date, and overlays them on the site.
//! One analysis runs at a time, on a background thread.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use escarp_data::analysis::{Analysis, AnalysisResult, overlay_items};
use escarp_data::paging::WakeCallback;
use escarp_data::pyramid::{Progress, PyramidId, TileSource};
use escarp_data::scene::{Item, ItemId, Units};
use escarp_data::site::Site;
use escarp_data::{Error, Result};

use super::Session;

/// A job whose item has changed is not cancelled until it has run this long. Quick jobs therefore finish, and their
/// results keep updating while the user drags the item.
const CANCEL_GRACE_PERIOD: Duration = Duration::from_millis(1500);

pub struct AnalysisRunner {
    wake: WakeCallback,
    results: HashMap<ItemId, (AnalysisKey, Result<Arc<AnalysisResult>>)>,
    running: Option<RunningAnalysis>,
    overlaid: Option<(OverlayKey, Arc<Site>)>,
}

/// The inputs of an analysis, which are compared to decide whether a result is out of date.
#[derive(Clone)]
struct AnalysisKey {
    item: Item,
    /// A fingerprint of the data that the analysis reads.
    sources: String,
    terrain_id: PyramidId,
}

struct RunningAnalysis {
    key: AnalysisKey,
    progress: Arc<Progress>,
    started: Instant,
    thread: JoinHandle<Result<AnalysisResult>>,
}

/// The inputs from which the cached site with overlays was built.
struct OverlayKey {
    site: Arc<Site>,
    items: Vec<Item>,
    units: Units,
    scale: f64,
}

impl AnalysisKey {
    fn new(item: &Item, session: &Session) -> Option<Self> {
        let analysis =
            Analysis { item, scene: &session.scene, opened: &session.loaded, progress: &Progress::default() };
        Some(Self {
            item: item.clone(),
            sources: analysis.input_fingerprint(),
            terrain_id: session.site()?.heights.id(),
        })
    }

    /// Whether both would give the same result.
    fn matches(&self, other: &Self) -> bool {
        self.item.has_same_result(&other.item) && self.sources == other.sources
    }
}

impl AnalysisRunner {
    pub fn new(wake: WakeCallback) -> Self {
        Self { wake, results: HashMap::new(), running: None, overlaid: None }
    }

    /// An item's latest result or error. It may be out of date; see [`Self::is_current`].
    pub fn result(&self, id: ItemId) -> Option<&Result<Arc<AnalysisResult>>> {
        self.results.get(&id).map(|(_, result)| result)
    }

    /// An item's latest result, unless its analysis failed.
    pub fn successful_result(&self, id: ItemId) -> Option<&Arc<AnalysisResult>> {
        self.result(id)?.as_ref().ok()
    }

    /// Whether an item's result was computed from the item and the data as they are now.
    pub fn is_current(&self, item: &Item, session: &Session) -> bool {
        let stored = self.results.get(&item.id);
        stored
            .zip(AnalysisKey::new(item, session))
            .is_some_and(|((stored_key, _), current_key)| stored_key.matches(&current_key))
    }

    /// The item that is being analysed, and the progress of its job.
    pub fn running(&self) -> Option<(&Item, &Progress)> {
        self.running.as_ref().map(|job| (&job.key.item, &*job.progress))
    }

    /// Discards an item's result, so that its analysis runs again.
    pub fn invalidate(&mut self, id: ItemId) {
        self.results.remove(&id);
    }

    /// Collects the result of a finished job, cancels an outdated job, and starts the next one. The `priority` item
    /// goes first if its result is out of date, and then the visible items.
    pub fn update(&mut self, session: &Session, priority: Option<ItemId>) {
        let scene = &session.scene;
        let terrain_id = session.site().map(|site| site.heights.id());
        if let Some(RunningAnalysis { key, thread, .. }) = self.running.take_if(|job| job.thread.is_finished()) {
            let result = thread.join().unwrap_or(Err(Error::Bug("working out an item"))).map(Arc::new);
            // If the item is unchanged, a cancellation is stored as its result, so that the job does not start again.
            let is_item_unchanged = scene.item(key.item.id).is_some_and(|item| item.has_same_result(&key.item));
            if is_item_unchanged || !matches!(result, Err(Error::Cancelled)) {
                self.results.insert(key.item.id, (key, result));
                self.overlaid = None;
            }
        }
        let has_same_tool = |key: &AnalysisKey, item: &Item| key.item.tool.title() == item.tool.title();
        self.results.retain(|&id, (key, _)| {
            Some(key.terrain_id) == terrain_id && scene.item(id).is_some_and(|item| has_same_tool(key, item))
        });
        if let Some(RunningAnalysis { key, progress, started, .. }) = &self.running {
            let current_key = scene.item(key.item.id).and_then(|item| AnalysisKey::new(item, session));
            if current_key
                .is_none_or(|current_key| !current_key.matches(key) && started.elapsed() > CANCEL_GRACE_PERIOD)
            {
                progress.cancel();
            }
        } else if session.is_up_to_date() {
            let priority_item = priority.and_then(|id| scene.item(id));
            let mut candidates = priority_item.into_iter().chain(scene.items.iter().filter(|item| item.visible));
            let next_item = candidates.find(|item| !self.is_current(item, session));
            self.running =
                next_item.and_then(|item| AnalysisKey::new(item, session)).map(|key| self.start(key, session));
        }
    }

    fn start(&self, key: AnalysisKey, session: &Session) -> RunningAnalysis {
        let item = key.item.clone();
        let scene = session.scene.clone();
        let loaded = session.loaded.clone();
        let wake = self.wake.clone();
        let progress = Arc::<Progress>::default();
        let job_progress = progress.clone();
        let thread = std::thread::spawn(move || {
            let result =
                Analysis { item: &item, scene: &scene, opened: &loaded, progress: &job_progress }.run_for_view();
            wake();
            result
        });
        RunningAnalysis { key, progress, started: Instant::now(), thread }
    }

    /// The site with the items and their results overlaid. Returns the same `Arc` until one of the inputs changes.
    pub fn site_with_overlays(&mut self, session: &Session, scale: f64) -> Option<Arc<Site>> {
        let site = session.site()?;
        let items = &session.scene.items;
        let units = session.scene.view.units;
        let is_current = |key: &OverlayKey| {
            Arc::ptr_eq(&key.site, site) && key.items == *items && key.units == units && key.scale == scale
        };
        if !self.overlaid.as_ref().is_some_and(|(key, _)| is_current(key)) {
            let overlays: Vec<_> =
                items.iter().map(|item| (item, self.successful_result(item.id).map(Arc::as_ref))).collect();
            let overlaid = Arc::new(overlay_items(site, &overlays, units, scale));
            self.overlaid = Some((OverlayKey { site: site.clone(), items: items.clone(), units, scale }, overlaid));
        }
        self.overlaid.as_ref().map(|(_, overlaid)| overlaid.clone())
    }
}

impl Drop for AnalysisRunner {
    /// Cancels and joins the running job, because GDAL must not be in use on another thread when the process exits.
    fn drop(&mut self) {
        if let Some(job) = self.running.take() {
            job.progress.cancel();
            job.thread.join().ok();
        }
    }
}

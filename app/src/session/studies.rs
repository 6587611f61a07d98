//! Keeps the analysis results of a scene's items up to date, and overlays them on the site.
//! One analysis runs at a time, on a background thread.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use escarp_data::analysis::{Outcome, Study, dress};
use escarp_data::paging::Wake;
use escarp_data::pyramid::{Progress, PyramidId, TileSource};
use escarp_data::scene::{Item, ItemId, Units};
use escarp_data::site::Site;
use escarp_data::{Error, Result};

use super::Session;

/// A job whose item has changed is not cancelled until it has run this long. Quick jobs therefore finish, and their
/// results keep updating while the user drags the item.
const GRACE: Duration = Duration::from_millis(1500);

pub struct Studies {
    wake: Wake,
    done: HashMap<ItemId, (Question, Result<Arc<Outcome>>)>,
    running: Option<Running>,
    dressed: Option<(Dress, Arc<Site>)>,
}

/// The inputs of an analysis, which are compared to decide whether a result is out of date.
#[derive(Clone)]
struct Question {
    item: Item,
    /// A fingerprint of the data that the analysis reads.
    sources: String,
    ground: PyramidId,
}

struct Running {
    question: Question,
    progress: Arc<Progress>,
    since: Instant,
    thread: JoinHandle<Result<Outcome>>,
}

/// The inputs from which the cached site with overlays was built.
struct Dress {
    site: Arc<Site>,
    items: Vec<Item>,
    units: Units,
    scale: f64,
}

impl Question {
    fn of(item: &Item, session: &Session) -> Option<Self> {
        let analysis = Study { item, scene: &session.scene, opened: &session.opened, progress: &Progress::default() };
        Some(Self { item: item.clone(), sources: analysis.sources(), ground: session.site()?.heights.id() })
    }

    /// Whether both would give the same result.
    fn is(&self, other: &Self) -> bool {
        self.item.asks_like(&other.item) && self.sources == other.sources
    }
}

impl Studies {
    pub fn new(wake: Wake) -> Self {
        Self { wake, done: HashMap::new(), running: None, dressed: None }
    }

    /// An item's latest result or error. It may be out of date; see [`Self::is_current`].
    pub fn result(&self, id: ItemId) -> Option<&Result<Arc<Outcome>>> {
        self.done.get(&id).map(|(_, result)| result)
    }

    /// An item's latest result, unless its analysis failed.
    pub fn outcome(&self, id: ItemId) -> Option<&Arc<Outcome>> {
        self.result(id)?.as_ref().ok()
    }

    /// Whether an item's result was computed from the item and the data as they are now.
    pub fn is_current(&self, item: &Item, session: &Session) -> bool {
        let stored = self.done.get(&item.id);
        stored
            .zip(Question::of(item, session))
            .is_some_and(|((stored_key, _), current_key)| stored_key.is(&current_key))
    }

    /// The item that is being analysed, and the progress of its job.
    pub fn running(&self) -> Option<(&Item, &Progress)> {
        self.running.as_ref().map(|job| (&job.question.item, &*job.progress))
    }

    /// Discards an item's result, so that its analysis runs again.
    pub fn forget(&mut self, id: ItemId) {
        self.done.remove(&id);
    }

    /// Collects the result of a finished job, cancels an outdated job, and starts the next one. The `priority` item
    /// goes first if its result is out of date, and then the visible items.
    pub fn follow(&mut self, session: &Session, priority: Option<ItemId>) {
        let scene = &session.scene;
        let terrain_id = session.site().map(|site| site.heights.id());
        if let Some(Running { question: key, thread, .. }) = self.running.take_if(|job| job.thread.is_finished()) {
            let result = thread.join().unwrap_or(Err(Error::Bug("working out an item"))).map(Arc::new);
            // If the item is unchanged, a cancellation is stored as its result, so that the job does not start again.
            let is_item_unchanged = scene.item(key.item.id).is_some_and(|item| item.asks_like(&key.item));
            if is_item_unchanged || !matches!(result, Err(Error::Cancelled)) {
                self.done.insert(key.item.id, (key, result));
                self.dressed = None;
            }
        }
        let has_same_tool = |key: &Question, item: &Item| key.item.tool.title() == item.tool.title();
        self.done.retain(|&id, (key, _)| {
            Some(key.ground) == terrain_id && scene.item(id).is_some_and(|item| has_same_tool(key, item))
        });
        if let Some(Running { question: key, progress, since: started, .. }) = &self.running {
            let current_key = scene.item(key.item.id).and_then(|item| Question::of(item, session));
            if current_key.is_none_or(|current_key| !current_key.is(key) && started.elapsed() > GRACE) {
                progress.cancel();
            }
        } else if session.is_settled() {
            let priority_item = priority.and_then(|id| scene.item(id));
            let mut candidates = priority_item.into_iter().chain(scene.items.iter().filter(|item| item.visible));
            let next_item = candidates.find(|item| !self.is_current(item, session));
            self.running = next_item.and_then(|item| Question::of(item, session)).map(|key| self.start(key, session));
        }
    }

    fn start(&self, key: Question, session: &Session) -> Running {
        let item = key.item.clone();
        let scene = session.scene.clone();
        let loaded = session.opened.clone();
        let wake = self.wake.clone();
        let progress = Arc::<Progress>::default();
        let job_progress = progress.clone();
        let thread = std::thread::spawn(move || {
            let result = Study { item: &item, scene: &scene, opened: &loaded, progress: &job_progress }.run_for_view();
            wake();
            result
        });
        Running { question: key, progress, since: Instant::now(), thread }
    }

    /// The site with the items and their results overlaid. Returns the same `Arc` until one of the inputs changes.
    pub fn dressed(&mut self, session: &Session, scale: f64) -> Option<Arc<Site>> {
        let site = session.site()?;
        let items = &session.scene.items;
        let units = session.scene.view.units;
        let is_current = |key: &Dress| {
            Arc::ptr_eq(&key.site, site) && key.items == *items && key.units == units && key.scale == scale
        };
        if !self.dressed.as_ref().is_some_and(|(key, _)| is_current(key)) {
            let overlays: Vec<_> = items.iter().map(|item| (item, self.outcome(item.id).map(Arc::as_ref))).collect();
            let overlaid = Arc::new(dress(site, &overlays, units, scale));
            self.dressed = Some((Dress { site: site.clone(), items: items.clone(), units, scale }, overlaid));
        }
        self.dressed.as_ref().map(|(_, overlaid)| overlaid.clone())
    }
}

impl Drop for Studies {
    /// Cancels and joins the running job, because GDAL must not be in use on another thread when the process exits.
    fn drop(&mut self) {
        if let Some(job) = self.running.take() {
            job.progress.cancel();
            job.thread.join().ok();
        }
    }
}

//! Keeps the results of a scene's items up to date, one job at a time, and dresses the site in them.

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

/// A job that is out of date may run this long, so that a result keeps up with a drag.
const GRACE: Duration = Duration::from_millis(1500);

pub struct Studies {
    wake: Wake,
    done: HashMap<ItemId, (Question, Result<Arc<Outcome>>)>,
    running: Option<Running>,
    dressed: Option<(Dress, Arc<Site>)>,
}

#[derive(Clone)]
struct Question {
    item: Item,
    sources: String,
    ground: PyramidId,
}

struct Running {
    question: Question,
    progress: Arc<Progress>,
    since: Instant,
    thread: JoinHandle<Result<Outcome>>,
}

/// What a site was dressed from.
struct Dress {
    site: Arc<Site>,
    items: Vec<Item>,
    units: Units,
    scale: f64,
}

impl Question {
    fn of(item: &Item, session: &Session) -> Option<Self> {
        let study = Study { item, scene: &session.scene, opened: &session.opened, progress: &Progress::default() };
        Some(Self { item: item.clone(), sources: study.sources(), ground: session.site()?.heights.id() })
    }

    fn is(&self, other: &Self) -> bool {
        self.item.asks_like(&other.item) && self.sources == other.sources
    }
}

impl Studies {
    pub fn new(wake: Wake) -> Self {
        Self { wake, done: HashMap::new(), running: None, dressed: None }
    }

    /// The latest. The item may have changed since, unless [`Self::is_current`] says otherwise.
    pub fn result(&self, id: ItemId) -> Option<&Result<Arc<Outcome>>> {
        self.done.get(&id).map(|(_, result)| result)
    }

    pub fn outcome(&self, id: ItemId) -> Option<&Arc<Outcome>> {
        self.result(id)?.as_ref().ok()
    }

    pub fn is_current(&self, item: &Item, session: &Session) -> bool {
        self.done.get(&item.id).zip(Question::of(item, session)).is_some_and(|((asked, _), now)| asked.is(&now))
    }

    /// The item that is being worked out.
    pub fn running(&self) -> Option<(&Item, &Progress)> {
        self.running.as_ref().map(|running| (&running.question.item, &*running.progress))
    }

    /// Has an item worked out again.
    pub fn forget(&mut self, id: ItemId) {
        self.done.remove(&id);
    }

    /// Takes in a finished job, and starts the next: that of `first` if it needs one, or else of a visible item.
    pub fn follow(&mut self, session: &Session, first: Option<ItemId>) {
        let (scene, ground) = (&session.scene, session.site().map(|site| site.heights.id()));
        if let Some(Running { question, thread, .. }) = self.running.take_if(|running| running.thread.is_finished()) {
            let result = thread.join().unwrap_or(Err(Error::Bug("working out an item"))).map(Arc::new);
            let is_wanted = scene.item(question.item.id).is_some_and(|item| item.asks_like(&question.item));
            if is_wanted || !matches!(result, Err(Error::Cancelled)) {
                self.done.insert(question.item.id, (question, result));
                self.dressed = None;
            }
        }
        let is_its = |asked: &Question, item: &Item| asked.item.tool.title() == item.tool.title();
        self.done.retain(|&id, (asked, _)| {
            Some(asked.ground) == ground && scene.item(id).is_some_and(|it| is_its(asked, it))
        });
        if let Some(Running { question, progress, since, .. }) = &self.running {
            let now = scene.item(question.item.id).and_then(|item| Question::of(item, session));
            if now.is_none_or(|now| !now.is(question) && since.elapsed() > GRACE) {
                progress.cancel();
            }
        } else if session.is_settled() {
            let mut wanted =
                first.and_then(|id| scene.item(id)).into_iter().chain(scene.items.iter().filter(|it| it.visible));
            let next = wanted.find(|item| !self.is_current(item, session)).and_then(|item| Question::of(item, session));
            self.running = next.map(|question| self.start(question, session));
        }
    }

    fn start(&self, question: Question, session: &Session) -> Running {
        let (item, scene, opened) = (question.item.clone(), session.scene.clone(), session.opened.clone());
        let (progress, wake) = (Arc::<Progress>::default(), self.wake.clone());
        let shared = progress.clone();
        let thread = std::thread::spawn(move || {
            let outcome = Study { item: &item, scene: &scene, opened: &opened, progress: &shared }.run_for_view();
            wake();
            outcome
        });
        Running { question, progress, since: Instant::now(), thread }
    }

    /// The site with the items on it. It is the same one until something about it changes.
    pub fn dressed(&mut self, session: &Session, scale: f64) -> Option<Arc<Site>> {
        let (site, items, units) = (session.site()?, &session.scene.items, session.scene.view.units);
        let is_same =
            |it: &Dress| Arc::ptr_eq(&it.site, site) && (&it.items, it.units, it.scale) == (items, units, scale);
        if !self.dressed.as_ref().is_some_and(|(from, _)| is_same(from)) {
            let shown: Vec<_> = items.iter().map(|item| (item, self.outcome(item.id).map(Arc::as_ref))).collect();
            let dressed = Arc::new(dress(site, &shown, units, scale));
            self.dressed = Some((Dress { site: site.clone(), items: items.clone(), units, scale }, dressed));
        }
        self.dressed.as_ref().map(|(_, dressed)| dressed.clone())
    }
}

impl Drop for Studies {
    /// GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            running.progress.cancel();
            running.thread.join().ok();
        }
    }
}

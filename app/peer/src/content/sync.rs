//! Joins a session to the content of its scene. It describes the user's own layers to the others, and opens again the
//! layers of others that nobody could give.
//!
//! Describing runs in a task, whenever the shared layers or their files have changed. Only a description that differs
//! is written, and the owner's own document does not hold it, so writing one causes no further work.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use escarp_core::{DiagnosticCode, Error, Task, no_wake};
use escarp_data::kinds::kind_fields;
use escarp_data::share::peers::{OfferRequest, Offers, PeerScene};
use escarp_data::site::LoadedLayers;
use escarp_engine::{LayerStatus, Session};
use escarp_scene::{Document, FieldOverride, LayerEntry, Target};
use tokio::runtime::Handle;

use super::CopyStatus;
use super::copying::Copier;
use super::fetching::Fetcher;
use crate::Peer;
use crate::network::Node;
use crate::peer::DocumentSync;

/// The least and the most time between two attempts to open a layer that is offline. The least applies once the
/// members have changed.
const RETRY_INTERVALS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(10)];

pub(crate) struct ContentSync {
    node: Arc<Node>,
    runtime: Handle,
    scene: Arc<PeerScene>,
    fetcher: Arc<Fetcher>,
    /// What `request` was made from: the frame and the layers, and the user's overrides of how their files are read.
    inputs: (Document, Vec<FieldOverride>),
    request: Option<OfferRequest>,
    /// The session's layers as of the last poll. They are loaded again when a file changes.
    loaded: Weak<LoadedLayers>,
    must_describe: bool,
    describing: Option<Task<Offers>>,
    copying: Option<Task<()>>,
    /// The roster's revision as of the last poll.
    revision: u64,
    /// Whether the members have changed since the offline layers were last opened.
    has_new_members: bool,
    retried_at: Instant,
    /// When the owner will be woken to retry them.
    wake_at: Option<Instant>,
}

impl ContentSync {
    /// `path` is that of the others' layers.
    pub fn new(node: &Arc<Node>, runtime: Handle, path: &Path) -> Self {
        let fetcher = Arc::new(Fetcher::new(node, runtime.clone()));
        Self {
            node: node.clone(),
            runtime,
            scene: PeerScene::register(path, fetcher.clone()),
            fetcher,
            inputs: Default::default(),
            request: None,
            loaded: Weak::new(),
            must_describe: false,
            describing: None,
            copying: None,
            revision: 0,
            has_new_members: false,
            retried_at: Instant::now(),
            wake_at: None,
        }
    }

    /// Call this after the session and the replica have exchanged their edits.
    pub fn poll(&mut self, session: &mut Session, document: &DocumentSync) {
        let store = self.node.content.store.get_or_init(|| self.scene.store(session.cache()));
        if self.copying.is_none() && !self.node.options.is_brief {
            let copier =
                Copier::new(self.node.clone(), self.fetcher.clone(), store.clone(), self.node.options.copy_limit_bytes);
            self.copying = Some(Task::spawn("copying the scene", no_wake(), |progress| copier.run(progress)));
        }
        self.update_request(session, document);
        match Task::take_finished(&mut self.describing) {
            Some(Ok(offers)) => self.publish(offers, session),
            Some(Err(error)) if error != Error::Cancelled => session.report(error),
            _ => {}
        }
        self.start_describing(session);
        self.retry_offline_layers(session, document);
    }

    /// Ends the work that reads files or uses the network.
    pub fn stop(&mut self) {
        self.scene.leave();
        self.node.content.running.cancel();
        (self.describing, self.copying) = (None, None);
        *self.node.content.offers.lock() = Arc::default();
    }

    fn update_request(&mut self, session: &Session, document: &DocumentSync) {
        let is_about_file = |field: &&FieldOverride| {
            matches!(field.target, Target::Layer(_)) && !field.target.shares_field(&field.field)
        };
        let overrides = || session.view().overrides.iter().filter(is_about_file);
        let (base, may_fetch) = (document.base(), self.node.content.takes_content());
        let (old, old_overrides) = &self.inputs;
        let has_same_layers =
            old.frame == base.frame && old.layers == base.layers && old_overrides.iter().eq(overrides());
        let has_same_files = self.loaded.ptr_eq(&Arc::downgrade(session.loaded()));
        if has_same_layers && has_same_files && self.request.as_ref().is_some_and(|old| old.may_fetch == may_fetch) {
            return;
        }
        let mut shared = Document::default();
        (shared.frame, shared.layers) = (base.frame.clone(), base.layers.clone());
        self.inputs = (shared.clone(), overrides().cloned().collect());
        self.loaded = Arc::downgrade(session.loaded());
        shared.apply_overrides(&self.inputs.1, kind_fields);
        shared.layers.retain(|entry| !has_failed_with(session, entry, DiagnosticCode::Cancelled));
        let mut request = OfferRequest::new(shared.frame, &shared.layers, |entry| !document.is_of_another(entry));
        request.may_fetch = may_fetch;
        if self.request.as_ref().is_some_and(|old| !old.own_layers().is_subset(request.own_layers())) {
            // A layer that was removed or made private stops being served at once.
            self.describing.iter().for_each(Task::cancel);
            self.install(self.node.content.offers().only(request.own_layers()));
        }
        let has_changed = !has_same_files || self.request.as_ref() != Some(&request);
        self.must_describe = (self.must_describe || has_changed) && !request.own_layers().is_empty();
        self.request = Some(request);
    }

    /// Waits for the session to open the files, so that they are opened once.
    fn start_describing(&mut self, session: &Session) {
        let Some(request) = self.request.as_ref().filter(|_| self.must_describe && self.describing.is_none()) else {
            return;
        };
        if request.own_layers().iter().any(|&id| session.layer_status(id) == LayerStatus::Loading) {
            return;
        }
        let (request, offers, scene) = (request.clone(), self.node.content.offers(), self.scene.clone());
        let (loaded, cache) = (session.loaded().clone(), session.cache().clone());
        self.must_describe = false;
        self.describing = Some(Task::spawn("describing the layers", session.wake_callback(), move |progress| {
            offers.updated(&request, scene.name(), &loaded, &cache, progress)
        }));
    }

    /// Serves the offers, and then tells the others about them.
    fn publish(&self, offers: Offers, session: &mut Session) {
        let Some(request) = &self.request else { return };
        let offers = offers.only(request.own_layers());
        let old = self.node.content.offers();
        let new_warnings = offers.warnings().iter().filter(|warning| !old.warnings().contains(warning));
        new_warnings.for_each(|warning| session.report(warning.clone()));
        self.install(offers.clone());
        let mut replica = self.node.replica.lock();
        for (id, description) in offers.descriptions() {
            if replica.layer_description(id).as_deref() != Some(description) {
                replica.describe_layer(id, description).unwrap_or_else(|error| session.report(error));
            }
        }
        drop(replica);
        self.node.announce_change();
    }

    fn install(&self, offers: Offers) {
        *self.node.content.offers.lock() = Arc::new(offers);
        self.node.update_content_record();
    }

    fn retry_offline_layers(&mut self, session: &mut Session, document: &DocumentSync) {
        let revision = self.node.roster.lock().revision;
        if std::mem::replace(&mut self.revision, revision) != revision {
            self.scene.forget_refusals();
            self.has_new_members = true;
        }
        let mut of_others = document.base().layers.iter().filter(|entry| document.is_of_another(entry));
        let offline = of_others.find(|entry| has_failed_with(session, entry, DiagnosticCode::Offline));
        let Some(entry) = offline.filter(|_| !session.is_loading()) else { return };
        let due_at = self.retried_at + RETRY_INTERVALS[usize::from(!self.has_new_members)];
        if Instant::now() >= due_at {
            (self.has_new_members, self.retried_at) = (false, Instant::now());
            self.scene.forget_refusals();
            // This opens every layer that failed to open.
            session.retry_layer(entry.id);
            self.node.wake_owner();
        } else if self.wake_at.replace(due_at) != Some(due_at) {
            let node = self.node.clone();
            self.runtime.spawn(async move {
                tokio::time::sleep_until(due_at.into()).await;
                node.wake_owner();
            });
        }
    }
}

fn has_failed_with(session: &Session, entry: &LayerEntry, code: DiagnosticCode) -> bool {
    session
        .loaded()
        .layer(entry.id)
        .and_then(|open_layer| open_layer.failure())
        .is_some_and(|failure| failure.code == code)
}

impl Peer {
    /// Whether the others have yet to be told what some of this user's shared layers hold. Until then they do not see
    /// those layers. Poll the session and the peer until this is false.
    pub fn is_describing(&self) -> bool {
        self.content.must_describe || self.content.describing.is_some()
    }

    /// Whether the others would lose some of this user's layers if this peer left now, because none of them has a whole
    /// copy. A web map is never copied.
    pub fn has_only_copy(&self) -> bool {
        let roster = self.node.roster.lock();
        let others = || roster.present().map(|member| &member.record).filter(|record| record.id != self.node.id());
        let is_copied = |set: u32| others().any(|record| record.content.whole_sets.contains(&set));
        self.is_describing() || !self.node.content.offers().sets().all(|set| is_copied(set.short()))
    }

    /// Whether this peer fetches the content of the others' layers. If not, it shows what its cache has.
    pub fn takes_content(&self) -> bool {
        self.node.content.takes_content()
    }

    /// The user's own layers are offered to the others either way.
    pub fn set_takes_content(&mut self, takes_content: bool) {
        self.node.content.takes_content.store(takes_content, Relaxed);
        self.node.update_content_record();
    }

    /// Whether this peer copies all of the others' layers in the background.
    pub fn keeps_copy(&self) -> bool {
        self.node.content.keeps_copy.load(Relaxed)
    }

    /// What has been copied stays in the cache either way.
    pub fn set_keeps_copy(&mut self, keeps_copy: bool) {
        self.node.content.keeps_copy.store(keeps_copy, Relaxed);
    }

    /// How much of the others' layers has been copied.
    pub fn copy_status(&self) -> CopyStatus {
        *self.node.content.copy_status.lock()
    }

    /// What the others' layers are fetched through, for a [`Connector`](escarp_data::share::peers::Connector) to return.
    pub fn content_scene(&self) -> Arc<PeerScene> {
        self.content.scene.clone()
    }
}

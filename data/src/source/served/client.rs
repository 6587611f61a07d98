//! The client of one scene. It knows what the views and jobs need, and what has arrived.
//!
//! Its worker threads are in [`fetching`](super::fetching). No method here waits for the network, but for
//! [`ContentClient::wait_for`].

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use escarp_core::{Error, Progress, Result, TileKey, no_wake};
use escarp_tiles::{Arrival, Need, Requester};
use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::NeededPiece;
use super::link::LinkEstimate;
use super::server::{PieceSource, ServerLoad};
use super::{ContentId, ContentSet, Piece, RecentPieces, SetDescription, fetching};

/// The most requests that are in flight at a time. Each has a thread and a connection.
const WORKER_COUNT: usize = 16;
/// How often a waiting thread checks whether it has been cancelled, or a server's pause has ended.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a failure stands. It is shorter than the time after which a view asks again.
const FAILURE_DURATION: Duration = Duration::from_secs(4);

/// Dropping a client cancels its requests, and waits for its threads.
pub struct ContentClient {
    shared: Arc<ClientShared>,
    workers: Vec<JoinHandle<()>>,
}

pub(super) struct ClientShared {
    /// There is at least one.
    pub servers: Vec<Box<dyn PieceSource>>,
    pub state: Mutex<ClientState>,
    pub has_work: Condvar,
    pub has_arrivals: Condvar,
    /// Cancelled when the client is dropped.
    pub running: Progress,
}

#[derive(Default)]
pub(super) struct ClientState {
    requests: Vec<SetRequest>,
    pub pieces: RecentPieces,
    /// The pieces that a worker is fetching, or reading from the cache.
    pub in_flight: FxHashSet<ContentId>,
    /// The pieces that some servers have recently been unable to give.
    pub refusals: FxHashMap<ContentId, Refusals>,
    /// When all the servers were last found to be down.
    pub outage: Option<(Instant, Error)>,
    /// One for each server.
    pub loads: Vec<ServerLoad>,
    pub link: LinkEstimate,
}

/// What one requester needs of one set.
struct SetRequest {
    requester: Weak<Requester>,
    set: SetDescription,
    needs: Vec<(TileKey, Need)>,
}

impl SetRequest {
    fn is_current(&self) -> bool {
        self.requester.strong_count() > 0
    }
}

pub(super) struct Refusals {
    /// The indices of the servers.
    pub servers: Vec<usize>,
    pub last_at: Instant,
    pub error: Error,
}

impl Refusals {
    pub fn is_current(&self) -> bool {
        self.last_at.elapsed() < FAILURE_DURATION
    }
}

impl ContentClient {
    pub(super) fn new(servers: Vec<Box<dyn PieceSource>>) -> Self {
        let state = ClientState { loads: vec![ServerLoad::default(); servers.len()], ..ClientState::default() };
        let shared = Arc::new(ClientShared {
            servers,
            state: Mutex::new(state),
            has_work: Condvar::new(),
            has_arrivals: Condvar::new(),
            running: Progress::default(),
        });
        let spawn = |index| {
            let shared = shared.clone();
            let builder = std::thread::Builder::new().name(format!("content client {index}"));
            builder.spawn(move || fetching::run_worker(&shared)).expect("the system can start a thread")
        };
        Self { workers: (0..WORKER_COUNT).map(spawn).collect(), shared }
    }

    /// The location of the first server, which errors name.
    pub fn path(&self) -> PathBuf {
        self.shared.path()
    }

    pub fn set(self: &Arc<Self>, description: SetDescription) -> ContentSet {
        ContentSet { description, client: self.clone() }
    }

    /// Asks again at once for the pieces that could not be had.
    pub(super) fn forget_refusals(&self) {
        self.shared.state.lock().refusals.clear();
        self.shared.has_work.notify_one();
    }

    /// Replaces what `requester` needs of a set.
    pub fn request(&self, requester: &Arc<Requester>, set: SetDescription, needs: &[(TileKey, Need)]) {
        let requester = Arc::downgrade(requester);
        let mut state = self.shared.state.lock();
        state.requests.retain(|other| other.is_current() && !(other.requester.ptr_eq(&requester) && other.set == set));
        state.requests.push(SetRequest { requester, set, needs: needs.to_vec() });
        self.shared.has_work.notify_one();
    }

    pub fn arrival(&self, id: ContentId, need: Need) -> Arrival {
        self.shared.state.lock().arrival(id, need)
    }

    /// Waits until each piece meets its need, and returns the pieces. `progress` counts one step for each.
    pub fn wait_for(
        &self,
        set: SetDescription,
        needs: &[(TileKey, Need)],
        progress: &Progress,
    ) -> Result<Vec<Arc<Piece>>> {
        let requester = Arc::new(Requester { on_arrival: no_wake() });
        self.request(&requester, set, needs);
        let mut state = self.shared.state.lock();
        let wait_for_piece = |&(key, need): &(TileKey, Need)| loop {
            let id = ContentId { set: set.id, key };
            if let Some(piece) = state.pieces.get(id).filter(|piece| piece.meets(need.tolerance)) {
                return progress.step().map(|()| piece);
            }
            state.failure(id).map_or(progress.check(), Err)?;
            self.shared.has_arrivals.wait_for(&mut state, POLL_INTERVAL);
        };
        needs.iter().map(wait_for_piece).collect()
    }
}

impl Drop for ContentClient {
    /// Waits for the workers, because GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.shared.running.cancel();
        drop(self.shared.state.lock());
        self.shared.has_work.notify_all();
        // The last reference may be dropped by a worker, as it wakes a view that has just closed.
        let others = self.workers.drain(..).filter(|worker| worker.thread().id() != std::thread::current().id());
        others.for_each(|worker| drop(worker.join()));
    }
}

impl ClientShared {
    pub fn path(&self) -> PathBuf {
        self.servers[0].path()
    }
}

impl ClientState {
    /// Every piece that is needed. One that several requesters need is listed once for each.
    pub fn needs(&self) -> impl Iterator<Item = (SetDescription, TileKey, Need)> {
        let current = self.requests.iter().filter(|request| request.is_current());
        current.flat_map(|request| request.needs.iter().map(|&(key, need)| (request.set, key, need)))
    }

    pub fn requesters(&self) -> Vec<Arc<Requester>> {
        self.requests.iter().filter_map(|request| request.requester.upgrade()).collect()
    }

    /// `None` if the cache has not been searched for the piece yet.
    pub fn needed_piece(&self, id: ContentId, need: Need) -> Option<NeededPiece<'_>> {
        let parent = self.pieces.peek(ContentId { key: id.key.parent(), ..id }).map(Arc::as_ref);
        Some(NeededPiece { piece: self.pieces.peek(id)?, parent, need, link: &self.link })
    }

    /// Why no server can give a piece at present.
    pub fn failure(&self, id: ContentId) -> Option<Error> {
        let refusals = self.refusals.get(&id).filter(|refusals| refusals.is_current());
        let is_refused_by_all = |refusals: &&Refusals| {
            self.loads.iter().enumerate().all(|(index, load)| load.is_down() || refusals.servers.contains(&index))
        };
        let outage = self.outage.as_ref().filter(|(since, _)| since.elapsed() < FAILURE_DURATION);
        let error =
            refusals.filter(is_refused_by_all).map(|refusals| &refusals.error).or(outage.map(|(_, error)| error));
        // The cache may have the piece.
        error.filter(|_| self.pieces.peek(id).is_some()).cloned()
    }

    fn arrival(&self, id: ContentId, need: Need) -> Arrival {
        let needed = self.needed_piece(id, need);
        let is_sufficient = needed.is_some_and(NeededPiece::is_sufficient);
        Arrival {
            revision: needed.filter(|needed| needed.is_usable()).map_or(0, |needed| needed.piece.layer_count() as u32),
            is_sufficient,
            failure: if is_sufficient { None } else { self.failure(id) },
        }
    }
}

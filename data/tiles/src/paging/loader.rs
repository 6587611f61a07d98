//! Worker threads that load tiles. Each worker takes the highest-priority tile of the latest request that is ready.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use escarp_core::{Error, Progress, Result, Wake, core_count, lower_thread_priority};
use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::{Arrival, Need, Requester};
use crate::{Tile, TileId, TileSource};

/// Workers pause when this many loaded tiles are waiting to be collected. That limits the memory outside the pool.
const MAX_UNCOLLECTED: usize = 24;

/// A tile to load.
pub struct TileLoad {
    pub id: TileId,
    pub source: Arc<dyn TileSource>,
    /// For a progressive source: what the view needs, and the revision that it has. That is zero if it has none.
    pub need: Need,
    pub resident_revision: u32,
}

impl TileLoad {
    fn arrival(&self) -> Option<Arrival> {
        Some(self.source.progressive()?.arrival(self.id.key, self.need))
    }

    /// False while a progressive source has nothing new.
    fn is_ready(&self) -> bool {
        self.arrival().is_none_or(|Arrival { revision, is_sufficient, failure }| {
            revision > self.resident_revision || is_sufficient || failure.is_some()
        })
    }

    fn run(&self, progress: &Progress) -> TileLoadResult {
        let Self { id, ref source, .. } = *self;
        let _span = tracing::trace_span!("load tile", ?id).entered();
        // Both are read before loading, so that the tile is loaded again if its source improves during the load.
        let is_final = source.is_final(id.key);
        let arrival = self.arrival();
        let revision = arrival.as_ref().map_or(0, |arrival| arrival.revision);
        let tile = Error::catch_panic("loading a tile", || match source.progressive().zip(arrival) {
            None => source.load_with_coarsening(id.key, progress),
            Some((_, Arrival { failure: Some(error), .. })) if revision <= self.resident_revision => Err(error),
            Some((progressive, _)) => Ok((progressive.load_arrived(id.key)?, 1.0)),
        });
        TileLoadResult { id, is_final, revision, tile }
    }
}

/// The result of loading one tile.
pub struct TileLoadResult {
    pub id: TileId,
    /// False if the tile is provisional.
    pub is_final: bool,
    /// The tile's [revision](Arrival::revision), or zero if its source is not progressive.
    pub revision: u32,
    /// The tile and its coarsening.
    pub tile: Result<(Tile, f64)>,
}

struct StartedLoad {
    source: Arc<dyn TileSource>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct LoadQueue {
    requested: VecDeque<TileLoad>,
    /// The tiles that are being loaded, or are loaded and not yet collected.
    in_flight: FxHashMap<TileId, StartedLoad>,
    completed: Vec<TileLoadResult>,
    /// Whether workers should lower their thread priority in favour of rendering.
    is_low_priority: bool,
    is_closed: bool,
}

#[derive(Default)]
struct LoaderState {
    queue: Mutex<LoadQueue>,
    has_work: Condvar,
    has_results: Condvar,
}

pub struct TileLoader {
    shared: Arc<LoaderState>,
    workers: Vec<JoinHandle<()>>,
}

impl TileLoader {
    pub fn new(wake: Wake) -> Self {
        let shared = Arc::<LoaderState>::default();
        let spawn = |index| {
            let shared = shared.clone();
            let wake = wake.clone();
            let builder = std::thread::Builder::new().name(format!("tile loader {index}"));
            builder.spawn(move || run_worker(&shared, &*wake)).expect("the system can start a thread")
        };
        // There is one more worker than cores, so that the slow first read of a layer does not block other layers.
        Self { workers: (0..=core_count()).map(spawn).collect(), shared }
    }

    /// A requester whose arrivals wake the workers.
    pub fn requester(&self) -> Requester {
        let shared = self.shared.clone();
        let on_arrival = move || {
            // With the lock, no worker can be between finding nothing ready and starting to wait.
            let _queue = shared.queue.lock();
            shared.has_work.notify_all();
        };
        Requester { on_arrival: Arc::new(on_arrival) }
    }

    pub fn lower_priority(&self) {
        self.shared.queue.lock().is_low_priority = true;
    }

    /// Replaces the queue with `tiles`, highest priority first. Loads that have already started continue.
    pub fn request(&self, tiles: impl Iterator<Item = TileLoad>) {
        let queue = &mut *self.shared.queue.lock();
        queue.requested.clear();
        queue.requested.extend(tiles.filter(|load| !queue.in_flight.contains_key(&load.id)));
        self.shared.has_work.notify_all();
    }

    /// Cancels the started loads of each source that `is_unused`, and discards their results.
    pub fn cancel(&self, is_unused: impl Fn(&dyn TileSource) -> bool) {
        let LoadQueue { in_flight, completed, .. } = &mut *self.shared.queue.lock();
        in_flight.extract_if(|_, load| is_unused(&*load.source)).for_each(|(_, load)| load.progress.cancel());
        completed.retain(|result| in_flight.contains_key(&result.id));
    }

    #[cfg(test)]
    pub fn in_flight_count(&self) -> usize {
        self.shared.queue.lock().in_flight.len()
    }

    /// Returns up to `max_count` load results. If none is ready, waits up to `timeout` for the first.
    pub fn collect(&self, max_count: usize, timeout: Duration) -> Vec<TileLoadResult> {
        let mut queue = self.shared.queue.lock();
        if queue.completed.is_empty() && !timeout.is_zero() {
            self.shared.has_results.wait_for(&mut queue, timeout);
        }
        let count = queue.completed.len().min(max_count);
        let results: Vec<_> = queue.completed.drain(..count).collect();
        for result in &results {
            queue.in_flight.remove(&result.id);
        }
        self.shared.has_work.notify_all();
        results
    }
}

impl Drop for TileLoader {
    /// Waits for the workers, because GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.shared.queue.lock().is_closed = true;
        self.cancel(|_| true);
        self.shared.has_work.notify_all();
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

fn run_worker(shared: &LoaderState, wake: &dyn Fn()) {
    let mut queue = shared.queue.lock();
    let mut has_lowered_priority = false;
    while !queue.is_closed {
        let has_room = queue.completed.len() < MAX_UNCOLLECTED;
        let next = has_room.then(|| queue.requested.iter().position(TileLoad::is_ready)).flatten();
        let Some(load) = next.and_then(|index| queue.requested.remove(index)) else {
            shared.has_work.wait(&mut queue);
            continue;
        };
        let progress = Arc::<Progress>::default();
        queue.in_flight.insert(load.id, StartedLoad { source: load.source.clone(), progress: progress.clone() });
        if queue.is_low_priority && !std::mem::replace(&mut has_lowered_priority, true) {
            lower_thread_priority();
        }
        let result = MutexGuard::unlocked(&mut queue, || load.run(&progress));
        if progress.check().is_ok() {
            queue.completed.push(result);
            shared.has_results.notify_all();
            MutexGuard::unlocked(&mut queue, wake);
        }
    }
}

//! Worker threads that load tiles. Each worker takes the highest-priority tile of the latest request.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use escarp_core::{Error, Progress, Result, Wake, core_count, lower_thread_priority};
use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use crate::{Tile, TileId, TileSource};

/// Workers pause when this many loaded tiles are waiting to be collected. That limits the memory outside the pool.
const MAX_UNCOLLECTED: usize = 24;

/// The result of loading one tile.
pub struct TileLoadResult {
    pub id: TileId,
    /// False if the tile is provisional.
    pub is_final: bool,
    /// The tile and its coarsening.
    pub tile: Result<(Tile, f64)>,
}

struct StartedLoad {
    source: Arc<dyn TileSource>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct LoadQueue {
    requested: VecDeque<(TileId, Arc<dyn TileSource>)>,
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

    pub fn lower_priority(&self) {
        self.shared.queue.lock().is_low_priority = true;
    }

    /// Replaces the queue with `tiles`, highest priority first. Loads that have already started continue.
    pub fn request(&self, tiles: impl Iterator<Item = (TileId, Arc<dyn TileSource>)>) {
        let queue = &mut *self.shared.queue.lock();
        queue.requested.clear();
        queue.requested.extend(tiles.filter(|(id, _)| !queue.in_flight.contains_key(id)));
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
        let next = if queue.completed.len() < MAX_UNCOLLECTED { queue.requested.pop_front() } else { None };
        let Some((id, source)) = next else {
            shared.has_work.wait(&mut queue);
            continue;
        };
        let progress = Arc::<Progress>::default();
        queue.in_flight.insert(id, StartedLoad { source: source.clone(), progress: progress.clone() });
        if queue.is_low_priority && !std::mem::replace(&mut has_lowered_priority, true) {
            lower_thread_priority();
        }
        drop(queue);
        let span = tracing::trace_span!("load tile", ?id).entered();
        // Checked before loading, so that a build pass that ends during the load cannot mark a provisional tile final.
        let is_final = source.is_final(id.key);
        let tile = Error::catch_panic("loading a tile", || source.load_with_coarsening(id.key, &progress));
        drop(span);
        queue = shared.queue.lock();
        if progress.check().is_ok() {
            queue.completed.push(TileLoadResult { id, is_final, tile });
            shared.has_results.notify_all();
            MutexGuard::unlocked(&mut queue, wake);
        }
    }
}

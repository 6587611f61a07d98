//! Worker threads that load tiles. Each worker takes the highest-priority tile of the latest request.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use super::Wake;
use crate::pyramid::{Tile, TileId, TileSource};
use crate::{Error, Result, core_count, give_way_to_frames};

/// Workers pause when this many loaded tiles are waiting to be collected. That limits the memory outside the pool.
const MOST_WAITING: usize = 24;

/// The result of loading one tile.
pub struct Arrival {
    pub id: TileId,
    /// False if the tile is provisional.
    pub is_final: bool,
    pub tile: Result<Tile>,
}

#[derive(Default)]
struct Queue {
    requested: VecDeque<(TileId, Arc<dyn TileSource>)>,
    /// The tiles that are being loaded, or are loaded and not yet collected.
    taken: FxHashSet<TileId>,
    arrived: Vec<Arrival>,
    /// Whether workers should lower their thread priority in favour of rendering.
    serves_frames: bool,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    has_work: Condvar,
    has_arrivals: Condvar,
}

pub struct Loader {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

impl Loader {
    pub fn new(wake: Wake) -> Self {
        let shared = Arc::<Shared>::default();
        let spawn = |_| {
            let shared = shared.clone();
            let wake = wake.clone();
            std::thread::spawn(move || work(&shared, &*wake))
        };
        // There is one more worker than cores, so that the slow first read of a layer does not block other layers.
        Self { workers: (0..=core_count()).map(spawn).collect(), shared }
    }

    pub fn give_way_to_frames(&self) {
        self.shared.queue.lock().serves_frames = true;
    }

    /// Replaces the queue with `tiles`, highest priority first. Loads that have already started continue.
    pub fn request(&self, tiles: impl Iterator<Item = (TileId, Arc<dyn TileSource>)>) {
        let queue = &mut *self.shared.queue.lock();
        queue.requested.clear();
        queue.requested.extend(tiles.filter(|(id, _)| !queue.taken.contains(id)));
        self.shared.has_work.notify_all();
    }

    /// Returns up to `max_count` load results. If none is ready, waits up to `timeout` for the first.
    pub fn collect(&self, max_count: usize, timeout: Duration) -> Vec<Arrival> {
        let mut queue = self.shared.queue.lock();
        if queue.arrived.is_empty() && !timeout.is_zero() {
            self.shared.has_arrivals.wait_for(&mut queue, timeout);
        }
        let count = queue.arrived.len().min(max_count);
        let results: Vec<_> = queue.arrived.drain(..count).collect();
        for result in &results {
            queue.taken.remove(&result.id);
        }
        self.shared.has_work.notify_all();
        results
    }
}

impl Drop for Loader {
    /// Waits for the workers, because GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.shared.queue.lock().is_closed = true;
        self.shared.has_work.notify_all();
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

fn work(shared: &Shared, wake: &dyn Fn()) {
    let mut queue = shared.queue.lock();
    let mut has_lowered_priority = false;
    while !queue.is_closed {
        let next = if queue.arrived.len() < MOST_WAITING { queue.requested.pop_front() } else { None };
        let Some((id, source)) = next else {
            shared.has_work.wait(&mut queue);
            continue;
        };
        queue.taken.insert(id);
        if queue.serves_frames && !std::mem::replace(&mut has_lowered_priority, true) {
            give_way_to_frames();
        }
        drop(queue);
        // Checked before loading, so that a build pass that ends during the load cannot mark a provisional tile final.
        let is_final = source.is_final(id.key);
        let tile = Error::catching("loading a tile", || source.load(id.key));
        shared.queue.lock().arrived.push(Arrival { id, is_final, tile });
        shared.has_arrivals.notify_all();
        wake();
        queue = shared.queue.lock();
    }
}

//! Worker threads that load tiles, always taking the most needed of the latest request.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use super::Wake;
use crate::pyramid::{Tile, TileId, TileSource};
use crate::{Error, Result, core_count, give_way_to_frames};

/// Workers pause with this many tiles uncollected. That bounds the memory outside the pool.
const MOST_WAITING: usize = 24;

pub struct Arrival {
    pub id: TileId,
    pub is_final: bool,
    pub tile: Result<Tile>,
}

#[derive(Default)]
struct Queue {
    requested: VecDeque<(TileId, Arc<dyn TileSource>)>,
    /// Being loaded, or loaded and not yet collected.
    taken: FxHashSet<TileId>,
    arrived: Vec<Arrival>,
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
            let (shared, wake) = (shared.clone(), wake.clone());
            std::thread::spawn(move || work(&shared, &*wake))
        };
        // One spare, so that a slow first read of each kind of layer does not hold up the others.
        Self { workers: (0..=core_count()).map(spawn).collect(), shared }
    }

    pub fn give_way_to_frames(&self) {
        self.shared.queue.lock().serves_frames = true;
    }

    /// Drops whatever was requested before and has not been started.
    pub fn request(&self, tiles: impl Iterator<Item = (TileId, Arc<dyn TileSource>)>) {
        let Queue { requested, taken, .. } = &mut *self.shared.queue.lock();
        requested.clear();
        requested.extend(tiles.filter(|(id, _)| !taken.contains(id)));
        self.shared.has_work.notify_all();
    }

    pub fn collect(&self, most: usize, patience: Duration) -> Vec<Arrival> {
        let mut queue = self.shared.queue.lock();
        if queue.arrived.is_empty() && !patience.is_zero() {
            self.shared.has_arrivals.wait_for(&mut queue, patience);
        }
        let count = queue.arrived.len().min(most);
        let arrived: Vec<_> = queue.arrived.drain(..count).collect();
        for arrival in &arrived {
            queue.taken.remove(&arrival.id);
        }
        self.shared.has_work.notify_all();
        arrived
    }
}

impl Drop for Loader {
    /// GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.shared.queue.lock().is_closed = true;
        self.shared.has_work.notify_all();
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

fn work(shared: &Shared, wake: &dyn Fn()) {
    let (mut queue, mut has_given_way) = (shared.queue.lock(), false);
    while !queue.is_closed {
        let next = if queue.arrived.len() < MOST_WAITING { queue.requested.pop_front() } else { None };
        let Some((id, source)) = next else {
            shared.has_work.wait(&mut queue);
            continue;
        };
        queue.taken.insert(id);
        if queue.serves_frames && !std::mem::replace(&mut has_given_way, true) {
            give_way_to_frames();
        }
        drop(queue);
        // Asked first, so that a pass that ends meanwhile cannot make a stand-in look final.
        let is_final = source.is_final(id.key);
        let arrival = Arrival { id, is_final, tile: Error::catching("loading a tile", || source.load(id.key)) };
        shared.queue.lock().arrived.push(arrival);
        shared.has_arrivals.notify_all();
        wake();
        queue = shared.queue.lock();
    }
}

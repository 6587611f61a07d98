//! Keeps the tiles that a view needs in memory, within a memory budget.
//!
//! Each frame makes a new list of [`WantedTile`]s, highest priority first. The [`Pool`] admits as many as fit its
//! budget, and worker threads load the admitted tiles that are not resident yet.

mod loader;
mod pool;
mod prefetch;
mod progressive;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use escarp_core::{Error, PyramidId, Wake};
use loader::{TileLoad, TileLoadResult, TileLoader};
pub use pool::{LoadPlan, Pool, WantedTile};
pub use prefetch::PrefetchRings;
pub use progressive::{Arrival, Need, ProgressiveSource, Requester};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::coding::CodingError;
use crate::{Tile, TileId, TileSource, VectorTileSummary};

/// A [`Pool`] of tiles in their resident form `T`, and the threads that fill it.
pub struct Pager<T> {
    pub pool: Pool<T>,
    loader: TileLoader,
    /// The resident tiles that are provisional, and must be reloaded once their final versions exist.
    provisional: FxHashSet<TileId>,
    /// The revision of each resident tile whose source is progressive.
    revisions: FxHashMap<TileId, u32>,
    /// Stands for this pager in progressive sources.
    requester: Arc<Requester>,
    /// The summary of every vector tile that is resident, or that has been loaded from one of `source_ids`.
    vector_summaries: FxHashMap<TileId, VectorTileSummary>,
    /// The sources of the last request.
    source_ids: Vec<PyramidId>,
}

impl<T> Pager<T> {
    pub fn new(budget_bytes: usize, wake: Wake) -> Self {
        let loader = TileLoader::new(wake);
        Self {
            pool: Pool::new(budget_bytes),
            revisions: FxHashMap::default(),
            requester: Arc::new(loader.requester()),
            loader,
            provisional: FxHashSet::default(),
            vector_summaries: FxHashMap::default(),
            source_ids: Vec::new(),
        }
    }

    /// The summary of a vector tile that has been loaded, even if the tile did not fit or has been evicted.
    pub fn vector_summary(&self, id: TileId) -> Option<VectorTileSummary> {
        self.vector_summaries.get(&id).copied()
    }

    /// Lowers the priority of the loader threads, so that loading does not slow down rendering.
    pub fn lower_loader_priority(&self) {
        self.loader.lower_priority();
    }

    /// Replaces all earlier requests with `wanted`. A provisional tile is reloaded once its final version exists.
    ///
    /// A load is cancelled if it waits for a pass that none of `sources` needs, so that the first read of a large file
    /// does not keep the workers busy after its layer is removed.
    pub fn request(&mut self, wanted: &[WantedTile], sources: &[Arc<dyn TileSource>]) -> LoadPlan {
        self.request_with_needs(wanted, sources, |_| Need::new(CodingError::EXACT, 1.0))
    }

    /// Like [`Self::request`], but a tile of a progressive source is fetched only until it meets `need_of` that tile.
    pub fn request_with_needs(
        &mut self,
        wanted: &[WantedTile],
        sources: &[Arc<dyn TileSource>],
        need_of: impl Fn(TileId) -> Need,
    ) -> LoadPlan {
        let source_ids = sources.iter().map(|source| source.id());
        if !source_ids.clone().eq(self.source_ids.iter().copied()) {
            self.source_ids = source_ids.collect();
            // The sources that are gone then forget what this pager needed.
            self.requester = Arc::new(self.loader.requester());
            self.vector_summaries.retain(|&id, _| self.source_ids.contains(&id.pyramid) || self.pool.get(id).is_some());
        }
        let source = |id: TileId| sources.iter().find(|source| source.id() == id.pyramid);
        self.provisional.retain(|&id| self.pool.get(id).is_some());
        self.revisions.retain(|&id, _| self.pool.get(id).is_some());
        let revision_of = |id| self.revisions.get(&id).copied().unwrap_or(0);
        let is_outdated = |id| {
            let Some(source) = source(id) else { return false };
            let arrival = source.progressive().map(|progressive| progressive.arrival(id.key, need_of(id)));
            arrival.is_some_and(|arrival| arrival.revision > revision_of(id) || !arrival.is_sufficient)
                || (self.provisional.contains(&id) && source.is_final(id.key))
        };
        // With its true size, a tile that would not fit is refused without being loaded again.
        let with_known_size = |&WantedTile { id, bytes }: &WantedTile| WantedTile {
            id,
            bytes: self.vector_summaries.get(&id).map_or(bytes, |summary| summary.bytes),
        };
        let wanted: Vec<_> = wanted.iter().map(with_known_size).collect();
        let plan = self.pool.plan(&wanted, is_outdated);
        for (pyramid, progressive) in sources.iter().filter_map(|source| Some((source.id(), source.progressive()?))) {
            let admitted = wanted[..wanted.len() - plan.refused].iter().filter(|tile| tile.id.pyramid == pyramid);
            let needs: Vec<_> = admitted.map(|tile| (tile.id.key, need_of(tile.id))).collect();
            progressive.request(&self.requester, &needs);
        }
        self.loader.request(plan.missing.iter().filter_map(|&id| {
            Some(TileLoad { id, source: source(id)?.clone(), need: need_of(id), resident_revision: revision_of(id) })
        }));
        // This comes after the queue is replaced, so that no worker can still start a load from a removed source.
        let is_needed = |pass_id| sources.iter().any(|source| source.pass_ids().contains(&pass_id));
        self.loader.cancel(|loading| !loading.pass_ids().into_iter().all(is_needed));
        plan
    }

    /// Moves loaded tiles into the pool, waiting up to `timeout` for the first tile. `size_of_tile` gives the bytes
    /// that a tile will use. `make_resident` converts the tile once the pool has made room for it.
    pub fn receive(
        &mut self,
        timeout: Duration,
        size_of_tile: impl Fn(&Tile) -> usize,
        make_resident: impl FnMut(Tile) -> T,
    ) -> ReceivedTiles {
        self.receive_up_to(usize::MAX, timeout, size_of_tile, make_resident)
    }

    /// Like [`Self::receive`], but handles at most `max_count` tiles and leaves the rest for the next call.
    pub fn receive_up_to(
        &mut self,
        max_count: usize,
        timeout: Duration,
        size_of_tile: impl Fn(&Tile) -> usize,
        mut make_resident: impl FnMut(Tile) -> T,
    ) -> ReceivedTiles {
        self.receive_with_ids(max_count, timeout, |_, tile| size_of_tile(tile), |_, tile| make_resident(tile))
    }

    /// Like [`Self::receive_up_to`], but both functions are also given the tile's id.
    pub fn receive_with_ids(
        &mut self,
        max_count: usize,
        timeout: Duration,
        size_of_tile: impl Fn(TileId, &Tile) -> usize,
        mut make_resident: impl FnMut(TileId, Tile) -> T,
    ) -> ReceivedTiles {
        let mut received = ReceivedTiles::default();
        for TileLoadResult { id, is_final, revision, tile } in self.loader.collect(max_count, timeout) {
            match tile {
                Ok((tile, coarsening)) => {
                    let bytes = size_of_tile(id, &tile);
                    if let Tile::Vector(vector_tile) = &tile {
                        self.vector_summaries.insert(id, VectorTileSummary::new(vector_tile, coarsening, bytes));
                    }
                    if !self.pool.insert(id, bytes, || make_resident(id, tile)) {
                        // An earlier version of the tile may still be resident, so its entry in `provisional` is kept.
                        received.declined += 1;
                        continue;
                    }
                    received.count += 1;
                    self.revisions.extend((revision > 0).then_some((id, revision)));
                    if is_final {
                        self.provisional.remove(&id);
                    } else {
                        self.provisional.insert(id);
                    }
                }
                Err(error) => {
                    self.pool.mark_failed(id);
                    received.failures.push(error);
                }
            }
        }
        received
    }
}

/// The outcome of one call to [`Pager::receive`].
#[derive(Default)]
pub struct ReceivedTiles {
    /// The number of tiles that became resident.
    pub count: usize,
    /// The number of tiles that were too large for the remaining budget. The next plan uses their actual sizes.
    pub declined: usize,
    pub failures: Vec<Error>,
}

impl ReceivedTiles {
    /// The number of loads that finished, whether or not the tiles became resident.
    pub fn total(&self) -> usize {
        self.count + self.declined + self.failures.len()
    }
}

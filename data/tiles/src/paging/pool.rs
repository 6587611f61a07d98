//! The resident tiles, kept within a memory budget. The least recently wanted tiles are evicted first.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::TileId;

/// Tiles that are no longer wanted are evicted when the pool uses more than this percentage of its budget.
const EVICTION_THRESHOLD_PERCENT: usize = 55;
/// A tile admitted within this many plans before the current plan is evicted only to stay within the full budget.
/// This protects stereo views, which make a plan for each eye in turn.
const GRACE_PLANS: u64 = 3;

/// A tile that a view needs.
#[derive(Clone, Copy, Debug)]
pub struct WantedTile {
    pub id: TileId,
    /// The estimated size of the tile once it is resident.
    pub bytes: usize,
}

/// The result of fitting a list of wanted tiles into the budget.
#[derive(Clone, Debug, Default)]
pub struct LoadPlan {
    /// The admitted tiles that must be loaded, highest priority first.
    pub missing: Vec<TileId>,
    /// The number of wanted tiles that did not fit in the budget.
    pub refused: usize,
}

struct PoolEntry<T> {
    tile: T,
    bytes: usize,
    /// The number of the last plan that admitted the tile.
    last_plan: u64,
}

/// Resident tiles of type `T`. Each plan admits a set of tiles, which reserves memory for them and protects them from
/// eviction until the next plan.
pub struct Pool<T> {
    budget_bytes: usize,
    used_bytes: usize,
    /// The number of plans made so far.
    plan_number: u64,
    entries: FxHashMap<TileId, PoolEntry<T>>,
    /// The tiles that the current plan admits, with the bytes reserved for each.
    admitted: FxHashMap<TileId, usize>,
    /// The part of the budget that is not reserved for admitted tiles.
    unreserved_bytes: usize,
    /// The actual sizes of admitted tiles that did not fit once they were loaded.
    oversized: FxHashMap<TileId, usize>,
    failed: FxHashSet<TileId>,
}

impl<T> Pool<T> {
    pub fn new(budget_bytes: usize) -> Self {
        Self {
            budget_bytes,
            used_bytes: 0,
            plan_number: 0,
            entries: FxHashMap::default(),
            admitted: FxHashMap::default(),
            unreserved_bytes: budget_bytes,
            oversized: FxHashMap::default(),
            failed: FxHashSet::default(),
        }
    }

    pub fn get(&self, id: TileId) -> Option<&T> {
        self.entries.get(&id).map(|entry| &entry.tile)
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    pub fn budget_bytes(&self) -> usize {
        self.budget_bytes
    }

    pub fn tile_count(&self) -> usize {
        self.entries.len()
    }

    /// Admits the longest prefix of `wanted` that fits in the budget. A resident tile is listed for reloading if
    /// `is_outdated` returns true for it.
    pub fn plan(&mut self, wanted: &[WantedTile], is_outdated: impl Fn(TileId) -> bool) -> LoadPlan {
        self.plan_number += 1;
        self.admitted.clear();
        self.unreserved_bytes = self.budget_bytes;
        let mut plan = LoadPlan::default();
        for (rank, &WantedTile { id, bytes }) in wanted.iter().enumerate() {
            let entry = self.entries.get_mut(&id);
            let has_failed = self.failed.contains(&id);
            if self.admitted.contains_key(&id) || (has_failed && entry.is_none()) {
                continue;
            }
            let actual_bytes = self.oversized.get(&id).copied().or(entry.as_ref().map(|entry| entry.bytes));
            let bytes = actual_bytes.unwrap_or(bytes);
            if bytes > self.unreserved_bytes {
                plan.refused = wanted.len() - rank;
                break;
            }
            self.unreserved_bytes -= bytes;
            self.admitted.insert(id, bytes);
            if entry.is_none() || (is_outdated(id) && !has_failed) {
                plan.missing.push(id);
            }
            if let Some(entry) = entry {
                entry.last_plan = self.plan_number;
            }
        }
        plan
    }

    /// Evicts tiles to make room, then stores the result of `make_tile`. Returns false, without calling `make_tile`,
    /// if the tile would need memory that is reserved for other admitted tiles.
    pub fn insert(&mut self, id: TileId, bytes: usize, make_tile: impl FnOnce() -> T) -> bool {
        let reserved_bytes = self.admitted.get(&id).copied();
        let Some(remaining_bytes) = (self.unreserved_bytes + reserved_bytes.unwrap_or(0)).checked_sub(bytes) else {
            if reserved_bytes.is_some() {
                self.oversized.insert(id, bytes);
            }
            return false;
        };
        self.unreserved_bytes = remaining_bytes;
        self.admitted.insert(id, bytes);
        self.oversized.remove(&id);
        self.remove(id);
        while self.used_bytes + bytes > self.budget_bytes / 100 * EVICTION_THRESHOLD_PERCENT {
            let evictable = self.entries.iter().filter(|(id, _)| !self.admitted.contains_key(id));
            let is_over_budget = self.used_bytes + bytes > self.budget_bytes;
            let must_evict = |last_plan: u64| last_plan + GRACE_PLANS < self.plan_number || is_over_budget;
            // Among tiles of equal age the finest is evicted first, because a coarser tile can be drawn in its place.
            let oldest = evictable.map(|(id, entry)| (entry.last_plan, id.key.level, *id)).min();
            let Some((_, _, oldest)) = oldest.filter(|&(last_plan, ..)| must_evict(last_plan)) else { break };
            self.remove(oldest);
        }
        self.used_bytes += bytes;
        self.entries.insert(id, PoolEntry { tile: make_tile(), bytes, last_plan: self.plan_number });
        true
    }

    /// Records that a tile failed to load. The tile is not requested again until [`Self::clear_failures`] is called.
    pub fn mark_failed(&mut self, id: TileId) {
        self.failed.insert(id);
    }

    /// Allows failed tiles to be requested again. Returns whether any tile had failed.
    pub fn clear_failures(&mut self) -> bool {
        !std::mem::take(&mut self.failed).is_empty()
    }

    fn remove(&mut self, id: TileId) {
        self.used_bytes -= self.entries.remove(&id).map_or(0, |entry| entry.bytes);
    }
}

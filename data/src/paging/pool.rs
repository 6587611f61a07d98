//! Resident tiles under a budget, with the least recently wanted leaving first.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::pyramid::TileId;

/// Tiles that are no longer wanted stay only while the pool is no fuller than this.
const IDLE_PERCENT: usize = 55;
/// Those wanted in so many of the last plans are not idle. A stereo view plans for each eye in turn.
const GRACE_ROUNDS: u64 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Want {
    pub id: TileId,
    /// What the tile is expected to cost.
    pub bytes: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The admitted tiles that must be loaded, most needed first.
    pub missing: Vec<TileId>,
    /// How many of the wanted tiles the budget has no room for.
    pub refused: usize,
}

struct Entry<T> {
    tile: T,
    bytes: usize,
    /// The last round that admitted it.
    round: u64,
}

pub struct Pool<T> {
    budget_bytes: usize,
    used_bytes: usize,
    round: u64,
    entries: FxHashMap<TileId, Entry<T>>,
    /// This round's tiles, and the room that each is promised.
    admitted: FxHashMap<TileId, usize>,
    spare_bytes: usize,
    /// The true cost of tiles that proved too large for the room that they had.
    oversized: FxHashMap<TileId, usize>,
    failed: FxHashSet<TileId>,
}

impl<T> Pool<T> {
    pub fn new(budget_bytes: usize) -> Self {
        Self {
            budget_bytes,
            used_bytes: 0,
            round: 0,
            entries: FxHashMap::default(),
            admitted: FxHashMap::default(),
            spare_bytes: budget_bytes,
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

    /// Admits the longest start of `wanted` that fits. Admitted tiles stay until the next plan.
    pub fn plan(&mut self, wanted: &[Want], is_outdated: impl Fn(TileId) -> bool) -> Plan {
        self.round += 1;
        self.admitted.clear();
        self.spare_bytes = self.budget_bytes;
        let mut plan = Plan::default();
        for (rank, &Want { id, bytes }) in wanted.iter().enumerate() {
            let (entry, has_failed) = (self.entries.get_mut(&id), self.failed.contains(&id));
            if self.admitted.contains_key(&id) || (has_failed && entry.is_none()) {
                continue;
            }
            let known = self.oversized.get(&id).copied().or(entry.as_ref().map(|entry| entry.bytes));
            let bytes = known.unwrap_or(bytes);
            if bytes > self.spare_bytes {
                plan.refused = wanted.len() - rank;
                break;
            }
            self.spare_bytes -= bytes;
            self.admitted.insert(id, bytes);
            if entry.is_none() || (is_outdated(id) && !has_failed) {
                plan.missing.push(id);
            }
            entry.into_iter().for_each(|entry| entry.round = self.round);
        }
        plan
    }

    /// Makes room and then calls `make`, unless that would take room promised to admitted tiles.
    pub fn insert(&mut self, id: TileId, bytes: usize, make: impl FnOnce() -> T) -> bool {
        let promised = self.admitted.get(&id).copied();
        let Some(spare_bytes) = (self.spare_bytes + promised.unwrap_or(0)).checked_sub(bytes) else {
            if promised.is_some() {
                self.oversized.insert(id, bytes);
            }
            return false;
        };
        self.spare_bytes = spare_bytes;
        self.admitted.insert(id, bytes);
        self.oversized.remove(&id);
        self.remove(id);
        while self.used_bytes + bytes > self.budget_bytes / 100 * IDLE_PERCENT {
            // The finest go first among equals, since coarser tiles stand in for them.
            let idle = self.entries.iter().filter(|(id, _)| !self.admitted.contains_key(id));
            let must_go = |round: u64| round + GRACE_ROUNDS < self.round || self.used_bytes + bytes > self.budget_bytes;
            let oldest = idle.map(|(id, entry)| (entry.round, id.key.level, *id)).min();
            let Some((_, _, oldest)) = oldest.filter(|&(round, ..)| must_go(round)) else { break };
            self.remove(oldest);
        }
        self.used_bytes += bytes;
        self.entries.insert(id, Entry { tile: make(), bytes, round: self.round });
        true
    }

    /// The tile will not be asked for again, until failures are forgiven.
    pub fn fail(&mut self, id: TileId) {
        self.failed.insert(id);
    }

    /// False if there were none.
    pub fn forgive(&mut self) -> bool {
        !std::mem::take(&mut self.failed).is_empty()
    }

    fn remove(&mut self, id: TileId) {
        self.used_bytes -= self.entries.remove(&id).map_or(0, |entry| entry.bytes);
    }
}

//! Collects the tiles that a frame requests, and sorts them by priority for the pager.

use escarp_core::TileKey;
use escarp_tiles::{Need, PrefetchRings, TileId, WantedTile};
use rustc_hash::FxHashMap;

use super::resident::PyramidRef;

#[derive(Default)]
pub struct TileRequests {
    /// The priority and the expected size in bytes of each requested tile.
    by_tile: FxHashMap<TileId, (f64, usize)>,
    /// How precise the requested tiles must be, if they arrive in quality layers.
    needs: FxHashMap<TileId, Need>,
    /// Scratch space for sorting, kept to reuse its allocation.
    ranked: Vec<(f64, WantedTile)>,
}

impl TileRequests {
    pub fn clear(&mut self) {
        self.by_tile.clear();
        self.needs.clear();
    }

    /// Requests a tile. Its priority is `cell_px`, the on-screen size of its cells. A parent's cells are larger than
    /// its children's, so a full pool lowers the detail of the whole view evenly.
    pub fn add(&mut self, tiles: &PyramidRef, key: TileKey, cell_px: f64) {
        let (priority, _) = self.by_tile.entry(tiles.id(key)).or_insert((cell_px, tiles.tile_bytes));
        *priority = priority.max(cell_px);
    }

    /// Requests a tile with the highest priority, ahead of every tile requested with [`Self::add`].
    pub fn pin(&mut self, tiles: &PyramidRef, key: TileKey) {
        self.add(tiles, key, f64::INFINITY);
    }

    pub fn pin_rings(&mut self, tiles: &PyramidRef, rings: &PrefetchRings) {
        rings.tiles(tiles.coverage).for_each(|key| self.pin(tiles, key));
    }

    /// Adds to what the frame needs of a tile. This does not request the tile.
    pub fn add_need(&mut self, tiles: &PyramidRef, key: TileKey, need: Need) {
        self.needs.entry(tiles.id(key)).and_modify(|earlier| *earlier = earlier.combined(need)).or_insert(need);
    }

    pub fn need(&self, id: TileId) -> Need {
        self.needs.get(&id).copied().unwrap_or(Need::UNSEEN)
    }

    /// The requests, highest priority first. Among equal priorities, coarser tiles come first.
    pub fn by_priority(&mut self) -> Vec<WantedTile> {
        self.ranked.clear();
        self.ranked.extend(self.by_tile.iter().map(|(&id, &(priority, bytes))| (priority, WantedTile { id, bytes })));
        let tie_breaker = |tile: &WantedTile| (tile.id.key.level, tile.bytes, tile.id);
        self.ranked.sort_unstable_by(|(priority_a, tile_a), (priority_b, tile_b)| {
            priority_b.total_cmp(priority_a).then_with(|| tie_breaker(tile_b).cmp(&tie_breaker(tile_a)))
        });
        self.ranked.iter().map(|&(_, tile)| tile).collect()
    }
}

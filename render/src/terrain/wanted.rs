//! The tiles that a frame wants, gathered and put in order of need.

use escarp_data::paging::{Want, Windows};
use escarp_data::pyramid::TileId;
use escarp_data::space::TileKey;
use rustc_hash::FxHashMap;

use super::ground::Tiles;

#[derive(Default)]
pub struct Wanted {
    needs: FxHashMap<TileId, (f64, usize)>,
    ranked: Vec<(f64, Want)>,
    in_order: Vec<Want>,
}

impl Wanted {
    pub fn clear(&mut self) {
        self.needs.clear();
    }

    /// `cell_px` is how large the tile's cells look. A parent's look larger than its child's, so a
    /// pool that takes the largest first coarsens the whole view evenly when it is full.
    pub fn add(&mut self, tiles: &Tiles, key: TileKey, cell_px: f64) {
        let (need, _) = self.needs.entry(tiles.id(key)).or_insert((cell_px, tiles.bytes));
        *need = need.max(cell_px);
    }

    /// Puts a tile before all that the view asks for.
    pub fn pin(&mut self, tiles: &Tiles, key: TileKey) {
        self.add(tiles, key, f64::INFINITY);
    }

    pub fn pin_windows(&mut self, tiles: &Tiles, windows: &Windows) {
        windows.tiles(tiles.coverage).for_each(|key| self.pin(tiles, key));
    }

    pub fn in_order(&mut self) -> &[Want] {
        self.ranked.clear();
        self.ranked.extend(self.needs.iter().map(|(&id, &(need, bytes))| (need, Want { id, bytes })));
        let rank = |want: &Want| (want.id.key.level, want.bytes, want.id);
        self.ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| rank(&b.1).cmp(&rank(&a.1))));
        self.in_order.clear();
        self.in_order.extend(self.ranked.iter().map(|&(_, want)| want));
        &self.in_order
    }
}

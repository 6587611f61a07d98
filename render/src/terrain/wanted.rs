//! The tiles that a frame wants, gathered and put in order of need.

use escarp_data::paging::{Want, Windows};
use escarp_data::pyramid::TileId;
use escarp_data::space::TileKey;
use rustc_hash::FxHashMap;

use super::ground::Tiles;

#[derive(Default)]
pub struct Wanted {
    needs: FxHashMap<TileId, (f64, usize)>,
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

    pub fn in_order(&self) -> Vec<Want> {
        let mut needs: Vec<_> = self.needs.iter().collect();
        needs.sort_unstable_by(|(a_id, (a, a_bytes)), (b_id, (b, b_bytes))| {
            b.total_cmp(a).then((b_id.key.level, b_bytes, b_id).cmp(&(a_id.key.level, a_bytes, a_id)))
        });
        needs.into_iter().map(|(&id, &(_, bytes))| Want { id, bytes }).collect()
    }
}

//! Finds the pyramid's tile for each point of a web tile.
//!
//! Neighbouring web tiles need the same tiles of the pyramid, and loading one costs more than resampling it. So the most
//! recently used are kept.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use escarp_core::{Result, TileKey};
use glam::DVec2;
use parking_lot::Mutex;

use crate::pyramid::{Pyramid, RasterTile};

/// The number of tiles that are kept for each pyramid. One takes up to 0.6 MB.
const KEPT_TILES: usize = 64;

/// A tile that one thread loads while any others wait.
type TileSlot<T> = Arc<OnceLock<Result<Arc<T>>>>;

type KeyedTile<T> = (TileKey, Arc<T>);

/// A pyramid with its most recently used tiles.
pub(super) struct RecentTiles<T> {
    pub pyramid: Arc<Pyramid<T>>,
    /// The most recently used is last.
    slots: Mutex<VecDeque<(TileKey, TileSlot<T>)>>,
}

impl<T: RasterTile> RecentTiles<T> {
    pub fn new(pyramid: Arc<Pyramid<T>>) -> Self {
        Self { pyramid, slots: Mutex::default() }
    }

    fn tile(&self, key: TileKey) -> Result<Arc<T>> {
        let tile = self.slot(key).get_or_init(|| self.pyramid.tile(key).map(Arc::new)).clone();
        // A failure is not kept, since a remote source may come back.
        tile.inspect_err(|_| self.slots.lock().retain(|(kept, _)| *kept != key))
    }

    fn slot(&self, key: TileKey) -> TileSlot<T> {
        let mut slots = self.slots.lock();
        let index = slots.iter().position(|(kept, _)| *kept == key);
        let (_, slot) = index.and_then(|index| slots.remove(index)).unwrap_or((key, Arc::default()));
        if slots.len() == KEPT_TILES {
            slots.pop_front();
        }
        slots.push_back((key, slot.clone()));
        slot
    }
}

/// Reads one level of a pyramid. Where that level has no tile with data, it reads the nearest coarser level that has.
pub(super) struct LevelReader<'a, T> {
    tiles: &'a RecentTiles<T>,
    level: i32,
    has_data: fn(&T) -> bool,
    /// Each key that has been asked for, with the tile that stands for it, if any.
    found: Vec<(TileKey, Option<KeyedTile<T>>)>,
}

impl<'a, T: RasterTile> LevelReader<'a, T> {
    pub fn new(tiles: &'a RecentTiles<T>, level: i32, has_data: fn(&T) -> bool) -> Self {
        Self { tiles, level: level.max(tiles.pyramid.coverage().finest()), has_data, found: Vec::new() }
    }

    /// The tile at a point in grid coordinates, with its key. The point must be on the grid.
    #[inline]
    pub fn tile_at(&mut self, point: DVec2) -> Result<Option<(TileKey, &T)>> {
        let key = TileKey::containing(self.level, point);
        let index = match self.found.iter().rposition(|(asked, _)| *asked == key) {
            Some(index) => index,
            None => {
                self.found.push((key, self.find(key)?));
                self.found.len() - 1
            }
        };
        Ok(self.found[index].1.as_ref().map(|(key, tile)| (*key, &**tile)))
    }

    fn find(&self, key: TileKey) -> Result<Option<KeyedTile<T>>> {
        let coverage = self.tiles.pyramid.coverage();
        let ancestors = (key.level..=coverage.root.level).map(|level| key.ancestor(level));
        for key in ancestors.filter(|&key| coverage.has(key)) {
            let tile = self.tiles.tile(key)?;
            if (self.has_data)(&tile) {
                return Ok(Some((key, tile)));
            }
        }
        Ok(None)
    }
}

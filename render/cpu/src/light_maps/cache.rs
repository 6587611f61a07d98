//! The maps of one kind, which any thread may compute or read.

use std::sync::{Arc, OnceLock};

use escarp_tiles::TileId;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::MapKey;

/// The tiles that a map's computation has looked for, whether or not they were resident.
pub type TilesRead = FxHashSet<TileId>;

pub struct LightMap<T> {
    pub samples: T,
    /// The map is outdated when one of these tiles is loaded.
    tiles: Vec<TileId>,
}

impl<T> LightMap<T> {
    /// The samples, for the computation of another map, which then depends on the same tiles.
    pub fn read(&self, tiles: &mut TilesRead) -> &T {
        tiles.extend(&self.tiles);
        &self.samples
    }
}

/// The samples of a kind of map.
pub trait MapSamples: Sized {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

impl<T, const N: usize> MapSamples for [T; N] {}

impl<T> MapSamples for Option<Box<T>> {
    fn bytes(&self) -> usize {
        self.as_deref().map_or(0, size_of_val)
    }
}

pub struct MapCache<T>(Mutex<FxHashMap<MapKey, MapSlot<T>>>);

struct MapSlot<T> {
    /// A thread that needs a map which another is computing waits for it. A map needs only coarser maps or other kinds,
    /// so two threads never wait for each other.
    current: Arc<OnceLock<Arc<LightMap<T>>>>,
    outdated: Option<Arc<LightMap<T>>>,
    /// The number of the last frame that read the map.
    last_read: u64,
}

impl<T> Default for MapCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> MapSlot<T> {
    fn newest(&self) -> Option<&Arc<LightMap<T>>> {
        self.current.get().or(self.outdated.as_ref())
    }
}

impl<T> MapCache<T> {
    /// The current map, which `compute` makes if there is none.
    pub fn get(&self, key: MapKey, frame_number: u64, compute: impl FnOnce(&mut TilesRead) -> T) -> Arc<LightMap<T>> {
        let current = {
            let mut slots = self.0.lock();
            let slot =
                slots.entry(key).or_insert_with(|| MapSlot { current: Arc::default(), outdated: None, last_read: 0 });
            slot.last_read = frame_number;
            slot.outdated = None;
            slot.current.clone()
        };
        let map = current.get_or_init(|| {
            let mut tiles = TilesRead::default();
            Arc::new(LightMap { samples: compute(&mut tiles), tiles: tiles.into_iter().collect() })
        });
        map.clone()
    }

    /// The current map, or else an outdated one. This computes nothing.
    pub fn get_any(&self, key: MapKey, frame_number: u64) -> Option<Arc<LightMap<T>>> {
        let mut slots = self.0.lock();
        let slot = slots.get_mut(&key)?;
        slot.last_read = frame_number;
        slot.newest().cloned()
    }
}

/// The upkeep that is the same for every kind of map.
pub trait AnyMapCache {
    fn clear(&mut self);

    /// Outdates the maps whose key and tiles are accepted.
    fn outdate(&mut self, is_outdated: &dyn Fn(MapKey, &[TileId]) -> bool);

    /// Appends the number of the last frame that read each map, and its size in bytes.
    fn list_uses(&mut self, uses: &mut Vec<(u64, usize)>);

    fn bytes(&mut self) -> usize;

    fn evict_before(&mut self, frame_number: u64);
}

impl<T: MapSamples> MapSlot<T> {
    fn bytes(&self) -> usize {
        const BOOKKEEPING_BYTES: usize = 160;
        BOOKKEEPING_BYTES + self.newest().map_or(0, |map| map.samples.bytes() + size_of_val(&map.tiles[..]))
    }
}

impl<T: MapSamples> AnyMapCache for MapCache<T> {
    fn clear(&mut self) {
        self.0.get_mut().clear();
    }

    fn outdate(&mut self, is_outdated: &dyn Fn(MapKey, &[TileId]) -> bool) {
        for (&key, slot) in self.0.get_mut() {
            if let Some(map) = slot.current.get().filter(|map| is_outdated(key, &map.tiles)) {
                slot.outdated = Some(map.clone());
                slot.current = Arc::default();
            }
        }
    }

    fn list_uses(&mut self, uses: &mut Vec<(u64, usize)>) {
        uses.extend(self.0.get_mut().values().map(|slot| (slot.last_read, slot.bytes())));
    }

    fn bytes(&mut self) -> usize {
        self.0.get_mut().values().map(MapSlot::bytes).sum()
    }

    fn evict_before(&mut self, frame_number: u64) {
        self.0.get_mut().retain(|_, slot| slot.last_read >= frame_number);
    }
}

/// The maps that one band has read lately, which saves it the cache's lock. Neighbouring maps have different places here.
pub struct RecentMaps<T>(Vec<Option<RecentMap<T>>>);

type RecentMap<T> = (MapKey, Option<Arc<LightMap<T>>>);

impl<T> Default for RecentMaps<T> {
    fn default() -> Self {
        Self(vec![None; 256])
    }
}

impl<T> RecentMaps<T> {
    /// `find` gets the map from its cache, or `None` if a coarser one must do.
    #[inline(always)]
    pub fn get(&mut self, key: MapKey, find: impl FnOnce() -> Option<Arc<LightMap<T>>>) -> Option<&T> {
        let entry = &mut self.0[((key.level & 3) << 6 | (key.xy.y & 7) << 3 | key.xy.x & 7) as usize];
        entry.take_if(|(recent_key, _)| *recent_key != key);
        entry.get_or_insert_with(|| (key, find())).1.as_ref().map(|map| &map.samples)
    }
}

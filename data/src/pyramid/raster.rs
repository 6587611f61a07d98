//! A pyramid of heights or of imagery, and where each of its tiles comes from.

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::sources::{Laid, Sources};
use super::store::Store;
use super::{Cache, Coverage, Progress, PyramidId, Tile, TileSource, pass};
use crate::space::{Frame, Grid, TileKey};
use crate::{Error, Result};

/// Raise this whenever a stored tile's meaning or layout changes.
const TILE_FORMAT: u32 = 5;
/// No tile has this key. It holds what the pass found suspect in each source, for the runs that skip the pass.
const SUSPECTS: TileKey = TileKey { level: i32::MIN, x: 0, y: 0 };

pub trait RasterTile: Sized + Send + 'static {
    /// Reads a leaf; for any other tile, a stand-in from a sparse read.
    fn read(sources: &Sources, key: TileKey) -> Result<Self>;

    /// A parent before any child is absorbed.
    fn blank() -> Self;

    /// The order in which children are absorbed makes no difference.
    fn absorb(&mut self, quadrant: usize, child: &Self);

    fn finished(self) -> Self;

    fn to_bytes(&self) -> Vec<u8>;

    fn from_bytes(bytes: &[u8]) -> Option<Self>;

    fn into_tile(self) -> Tile;
}

pub struct Pyramid<T> {
    pub sources: Sources,
    pub progress: Progress,
    id: PyramidId,
    cache: Cache,
    store: OnceLock<Store>,
    /// Held for the length of a pass, so that a second caller waits for the first.
    pass: Mutex<()>,
    tile: PhantomData<fn() -> T>,
}

impl<T: RasterTile> Pyramid<T> {
    pub(crate) fn new(frame: &Frame, grid: Grid, rasters: Vec<Laid>, cache: &Cache) -> Self {
        let fingerprints: Vec<_> = rasters.iter().map(Laid::fingerprint).collect();
        let id = PyramidId::of((TILE_FORMAT, &frame.crs, grid, fingerprints));
        let store = Store::open(cache, id).map_or_else(OnceLock::new, OnceLock::from);
        let suspects: Vec<f32> =
            bytemuck::pod_collect_to_vec(&store.get().and_then(|it| it.get(SUSPECTS)).unwrap_or_default());
        for (laid, suspect) in rasters.iter().zip(suspects).filter(|(_, suspect)| !suspect.is_nan()) {
            laid.placed.raster.suspect.get_or_init(|| suspect);
        }
        let sources = Sources::new(grid, rasters);
        Self {
            sources,
            progress: Progress::default(),
            id,
            cache: cache.clone(),
            store,
            pass: Mutex::new(()),
            tile: PhantomData,
        }
    }

    pub fn coverage(&self) -> &Coverage {
        &self.sources.coverage
    }

    /// Tiles this near the leaves cost little to make afresh, unless the file is in wide strips.
    fn is_stored(&self, key: TileKey) -> bool {
        self.coverage().depth(key) >= 2 || self.sources.strip_row_bytes().is_some()
    }

    pub fn is_prepared(&self) -> bool {
        self.is_final(self.coverage().root)
    }

    /// Reads the sources once, on all cores, and stores the coarse levels.
    pub fn prepare(&self) -> Result<()> {
        let _turn = self.pass.lock();
        if self.is_prepared() {
            return Ok(());
        }
        let store = self.stored().inspect_err(|fault| {
            // With nowhere to keep the coarse levels, the view goes on without them.
            self.sources.has_no_pass.store(matches!(fault, Error::Cache(_)), Relaxed);
        })?;
        self.store.get_or_init(|| store);
        Ok(())
    }

    fn stored(&self) -> Result<Store> {
        let writer = Store::create(&self.cache)?;
        let keep = |key, tile: &T| if self.is_stored(key) { writer.put(key, &tile.to_bytes()) } else { Ok(()) };
        pass::run(&self.sources, &self.progress, keep)?;
        let suspect = |laid: &Laid| laid.placed.raster.suspect.get().copied().unwrap_or(f32::NAN);
        writer.put(SUSPECTS, bytemuck::cast_slice(&self.sources.laid.iter().map(suspect).collect::<Vec<_>>()))?;
        writer.finish(self.id)
    }

    pub fn tile(&self, key: TileKey) -> Result<T> {
        let stored = self.store.get().and_then(|store| T::from_bytes(&store.get(key)?));
        if let Some(tile) = stored {
            return Ok(tile);
        }
        if self.coverage().depth(key) == 0 || !self.is_final(key) || self.sources.has_no_pass.load(Relaxed) {
            return T::read(&self.sources, key);
        }
        let mut tile = T::blank();
        for child in self.coverage().children(key) {
            tile.absorb(child.quadrant(), &self.tile(child)?);
        }
        Ok(tile.finished())
    }
}

impl<T: RasterTile> TileSource for Pyramid<T> {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, key: TileKey) -> bool {
        self.store.get().is_some()
            || self.sources.has_no_pass.load(Relaxed)
            || self.coverage().depth(key) == 0
            || !self.is_stored(key)
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.tile(key).map(T::into_tile)
    }
}

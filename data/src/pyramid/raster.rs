//! A pyramid of heights or imagery. A tile is loaded from the disk cache, read from the sources, or merged from its
//! children.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use escarp_core::{Error, Grid, Progress, PyramidId, Result, TileKey};
use escarp_tiles::{Coverage, Tile, TileSet, TileSource};
use parking_lot::Mutex;

use super::build_pass;
use super::sources::{PyramidInput, Sources};
use super::store::TileStore;
use crate::cache::Cache;
use crate::space::LocalFrame;

/// Increase this whenever the meaning or layout of a stored tile changes.
const TILE_FORMAT: u32 = 5;
/// A key that no tile has. Under this key the store holds each input's suspected nodata value (NaN if none), so that
/// runs which skip the build pass can still report those values.
const SUSPECTED_NODATA_KEY: TileKey = TileKey { level: i32::MIN, x: 0, y: 0 };

/// A kind of tile that a [`Pyramid`] can read, merge and store.
pub trait RasterTile: Sized + Send + 'static {
    /// Reads a tile directly from the sources. A leaf is exact, and any other tile comes from a sparse read.
    fn read(sources: &Sources, key: TileKey) -> Result<Self>;

    /// An empty parent tile, ready for children to be merged into it.
    fn blank() -> Self;

    /// Merges a child into one quadrant of this tile. The order of the children must not affect the result.
    fn absorb(&mut self, quadrant: usize, child: &Self);

    /// Completes a parent tile after all its children have been merged.
    fn finished(self) -> Self;

    fn to_bytes(&self) -> Vec<u8>;

    /// The inverse of [`Self::to_bytes`]. `None` if `bytes` has the wrong length.
    fn from_bytes(bytes: &[u8]) -> Option<Self>;

    fn into_tile(self) -> Tile;
}

/// A sparse quadtree of tiles of type `T`, built from rasters.
pub struct Pyramid<T> {
    pub sources: Sources,
    /// The progress of the build pass.
    pub progress: Progress,
    id: PyramidId,
    cache: Cache,
    store: OnceLock<TileStore>,
    /// Locked during the build pass, so that a second caller waits for the first.
    build_lock: Mutex<()>,
    tile: PhantomData<fn() -> T>,
}

impl<T: RasterTile> Pyramid<T> {
    pub(crate) fn new(frame: &LocalFrame, grid: Grid, inputs: Vec<PyramidInput>, cache: &Cache) -> Self {
        let fingerprints: Vec<_> = inputs.iter().map(PyramidInput::fingerprint).collect();
        let id = PyramidId::from_hash((TILE_FORMAT, &frame.crs, grid, fingerprints));
        let store = TileStore::open(cache, id).map_or_else(OnceLock::new, OnceLock::from);
        let nodata_bytes = store.get().and_then(|store| store.get(SUSPECTED_NODATA_KEY)).unwrap_or_default();
        let suspected_nodata: Vec<f32> = bytemuck::pod_collect_to_vec(&nodata_bytes);
        for (input, value) in inputs.iter().zip(suspected_nodata).filter(|(_, value)| !value.is_nan()) {
            input.placed.raster.suspected_nodata.get_or_init(|| value);
        }
        let sources = Sources::new(grid, inputs);
        Self {
            sources,
            progress: Progress::default(),
            id,
            cache: cache.clone(),
            store,
            build_lock: Mutex::new(()),
            tile: PhantomData,
        }
    }

    pub fn coverage(&self) -> &Coverage {
        &self.sources.coverage
    }

    pub(crate) fn tile_set(self: &Arc<Self>) -> TileSet {
        TileSet::new(self.clone(), self.coverage().clone())
    }

    /// Whether the build pass stores this tile. The two finest levels are cheap to recompute, so they are stored only
    /// if a source file is in wide strips.
    fn is_stored(&self, key: TileKey) -> bool {
        self.coverage().depth(key) >= 2 || self.sources.strip_row_bytes().is_some()
    }

    /// Whether every tile is final, so that [`Self::prepare`] has nothing to do.
    pub fn is_prepared(&self) -> bool {
        self.is_final(self.coverage().root)
    }

    /// Runs the build pass, which reads the sources once, on all cores, and stores the coarse levels in the cache.
    pub fn prepare(&self) -> Result<()> {
        let _guard = self.build_lock.lock();
        if self.is_prepared() {
            return Ok(());
        }
        let store = self.build_store().inspect_err(|error| {
            // If the cache cannot store the coarse levels, the view continues with sparse reads.
            self.sources.skips_build_pass.store(matches!(error, Error::Cache(_)), Relaxed);
        })?;
        self.store.get_or_init(|| store);
        Ok(())
    }

    fn build_store(&self) -> Result<TileStore> {
        let writer = TileStore::create(&self.cache)?;
        let write_tile = |key, tile: &T| if self.is_stored(key) { writer.put(key, &tile.to_bytes()) } else { Ok(()) };
        build_pass::run(&self.sources, &self.progress, write_tile)?;
        let nodata_of = |input: &PyramidInput| input.placed.raster.suspected_nodata.get().copied().unwrap_or(f32::NAN);
        let suspected_nodata: Vec<_> = self.sources.laid.iter().map(nodata_of).collect();
        writer.put(SUSPECTED_NODATA_KEY, bytemuck::cast_slice(&suspected_nodata))?;
        writer.finish(self.id)
    }

    /// Loads a tile. Before the build pass ends, a coarse tile may be provisional: see [`TileSource::is_final`].
    pub fn tile(&self, key: TileKey) -> Result<T> {
        let stored = self.store.get().and_then(|store| T::from_bytes(&store.get(key)?));
        if let Some(tile) = stored {
            return Ok(tile);
        }
        if self.coverage().depth(key) == 0 || !self.is_final(key) || self.sources.skips_build_pass.load(Relaxed) {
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
            || self.sources.skips_build_pass.load(Relaxed)
            || self.coverage().depth(key) == 0
            || !self.is_stored(key)
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.tile(key).map(T::into_tile)
    }
}

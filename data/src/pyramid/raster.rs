//! A pyramid of heights or of imagery, and where each of its tiles comes from.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use glam::DVec2;
use parking_lot::Mutex;

use super::pass::{self, Progress};
use super::store::Store;
use super::warp::Lattice;
use super::{Cache, Coverage, PyramidId, Tile, TileSource};
use crate::Result;
use crate::source::Placed;
use crate::space::{Frame, Grid, Rect, TileKey};

/// Raise this whenever a stored tile's meaning or layout changes.
const TILE_FORMAT: u32 = 3;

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

/// A pyramid's rasters, the topmost last.
pub struct Sources {
    pub grid: Grid,
    pub coverage: Coverage,
    /// How far imagery tiles lie from their keys, in base cells. It is under half a texel, and puts
    /// the texels on the finest picture's own pixels, which resampling would blur.
    pub texel_shift: DVec2,
    pub placed: Vec<Arc<Placed>>,
}

impl Sources {
    /// Each raster comes with its footprint, in scene coordinates.
    fn new(grid: Grid, rasters: Vec<(Arc<Placed>, Rect)>) -> Self {
        let footprint = |(placed, in_scene): &(Arc<Placed>, Rect)| {
            let in_grid = Rect::around(in_scene.corners().map(|corner| grid.to_grid(corner)));
            (in_grid.intersection(grid.rect()), grid.level_for(placed.cell_m(in_scene.center())))
        };
        let coverage = Coverage { root: grid.root(), footprints: rasters.iter().map(footprint).collect() };
        let placed: Vec<_> = rasters.into_iter().map(|(placed, _)| placed).collect();
        let finest = placed.iter().zip(&coverage.footprints).min_by_key(|(_, (_, level))| *level);
        let texel_shift = finest.map(|(placed, &(_, level))| {
            let texel = TileKey { level, x: 0, y: 0 }.cell();
            let first_corner = grid.to_grid(placed.outline[0]) / texel - 0.5;
            (first_corner - (first_corner + 0.501).floor()) * texel
        });
        Self { grid, coverage, texel_shift: texel_shift.filter(|shift| shift.is_finite()).unwrap_or_default(), placed }
    }

    /// The rasters near a tile's lattice, each with whether the tile is too coarse to read it whole.
    pub(super) fn within(&self, key: TileKey, lattice: Lattice) -> impl Iterator<Item = (&Placed, bool)> {
        let is_leaf = self.coverage.depth(key) == 0;
        let rasters = self.placed.iter().zip(&self.coverage.footprints);
        // A finer raster that only touches a leaf's apron is left out: reading it could cost any amount.
        let near =
            rasters.filter(move |(_, (rect, level))| rect.overlaps(lattice.rect()) && !(is_leaf && *level < key.level));
        near.map(move |(placed, (_, level))| (&**placed, *level < key.level))
    }

    /// If any raster is in wide strips, the size of a row across all that are.
    pub(super) fn strip_row_bytes(&self) -> Option<usize> {
        self.placed.iter().filter_map(|placed| placed.raster.strip_row_bytes).reduce(usize::saturating_add)
    }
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
    pub(crate) fn new(frame: &Frame, grid: Grid, rasters: Vec<(Arc<Placed>, Rect)>, cache: &Cache) -> Self {
        let fingerprints: Vec<_> = rasters.iter().map(|(placed, _)| &placed.raster.fingerprint).collect();
        let id = PyramidId::of((TILE_FORMAT, &frame.crs, grid, fingerprints));
        let store = Store::open(cache, id).map_or_else(OnceLock::new, OnceLock::from);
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
        if !self.is_prepared() {
            let writer = Store::create(&self.cache)?;
            let keep = |key, tile: &T| if self.is_stored(key) { writer.put(key, &tile.to_bytes()) } else { Ok(()) };
            pass::run(&self.sources, &self.progress, keep)?;
            let store = writer.finish(&self.cache, self.id)?;
            self.store.get_or_init(|| store);
        }
        Ok(())
    }

    pub fn tile(&self, key: TileKey) -> Result<T> {
        let stored = self.store.get().and_then(|store| T::from_bytes(&store.get(key)?));
        if let Some(tile) = stored {
            return Ok(tile);
        }
        if self.coverage().depth(key) == 0 || !self.is_final(key) {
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
        self.store.get().is_some() || self.coverage().depth(key) == 0 || !self.is_stored(key)
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.tile(key).map(T::into_tile)
    }
}

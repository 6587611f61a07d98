//! The streaming pass: every leaf is read once, in the file's own order, and merged upward.
//!
//! A parent is held only until its last child arrives, so memory stays at a few tiles a level for
//! tiled files and one row of parents a level for striped ones.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Progress;
use super::raster::RasterTile;
use super::sources::Sources;
use super::texels::TEXELS;
use crate::source::{BLOCK_CACHE_BYTES, TILED_CACHE_BYTES};
use crate::space::TileKey;
use crate::{Result, core_count, in_parallel};

/// Neighbouring leaves share source blocks. So each thread goes row by row down a band of a square this many
/// levels above the leaves, and the band is so narrow that three rows of its blocks stay in GDAL's cache.
const SQUARE_LEVELS: i32 = 4;
const USUAL_BLOCK_BYTES: usize = 256 << 10;

/// Hands every tile of the pyramid to `keep`.
pub(super) fn run<T: RasterTile>(
    sources: &Sources,
    progress: &Progress,
    keep: impl Fn(TileKey, &T) -> Result<()> + Sync,
) -> Result<()> {
    let coverage = &sources.coverage;
    let mut leaves = coverage.leaves();
    progress.begin(leaves.len());
    let batches: Vec<&[TileKey]> = if sources.strip_row_bytes().is_some() {
        leaves.sort_by_key(|key| (key.level, key.y, key.x));
        leaves.chunk_by(|a, b| (a.level, a.y) == (b.level, b.y)).collect()
    } else {
        let blocks_across = TILED_CACHE_BYTES / USUAL_BLOCK_BYTES / core_count() / 3;
        let width_bits = blocks_across.saturating_sub(2).clamp(2, 1 << SQUARE_LEVELS).ilog2();
        let square = |key: &TileKey| key.ancestor(key.level + SQUARE_LEVELS);
        let band = |key: &TileKey| (square(key), key.x >> width_bits);
        leaves
            .chunk_by_mut(|a, b| square(a) == square(b))
            .for_each(|it| it.sort_by_key(|key| (band(key), key.y, key.x)));
        leaves.chunk_by(|a, b| band(a) == band(b)).collect()
    };
    let batches = Mutex::new(batches.into_iter());
    // Each unfinished parent, and how many children it still waits for.
    let parents: Mutex<FxHashMap<TileKey, (T, usize)>> = Mutex::default();

    let climb = |mut key: TileKey| -> Result<()> {
        let mut tile = T::read(sources, key)?;
        loop {
            keep(key, &tile)?;
            if key == coverage.root {
                return Ok(());
            }
            let mut parents = parents.lock();
            let waiting = || (T::blank(), coverage.children(key.parent()).count());
            let (mut parent, missing) = parents.remove(&key.parent()).unwrap_or_else(waiting);
            parent.absorb(key.quadrant(), &tile);
            key = key.parent();
            if missing > 1 {
                parents.insert(key, (parent, missing - 1));
                return Ok(());
            }
            drop(parents);
            tile = parent.finished();
        }
    };
    let work = || -> Result<()> {
        for &key in std::iter::from_fn(|| batches.lock().next()).flatten() {
            progress.check()?;
            // Emptying the queue stops the other threads.
            climb(key).inspect_err(|_| batches.lock().by_ref().for_each(drop))?;
            progress.advance(1);
        }
        Ok(())
    };
    // A thread whose strips did not stay in GDAL's cache would decompress them again for every tile.
    let rows_that_fit =
        sources.strip_row_bytes().map_or(usize::MAX, |bytes| BLOCK_CACHE_BYTES / (bytes * (TEXELS + 32)));
    let threads = vec![(); rows_that_fit.clamp(1, core_count())];
    in_parallel(&threads, |()| work()).into_iter().collect()
}

//! The build pass: reads every leaf once, in the file's storage order, and merges the tiles up to the root.
//!
//! A parent stays in memory only until its last child is merged. For tiled files that means a few tiles per level,
//! and for files stored in strips one row of parents per level.

use escarp_core::{Progress, Result, TileKey, core_count};
use escarp_tiles::TEXELS;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::raster::RasterTile;
use super::sources::Sources;
use crate::parallel_map;
use crate::source::{BLOCK_CACHE_BYTES, TILED_CACHE_BYTES};

/// Leaves are grouped by their ancestor this many levels up, and each group is split into vertical bands. A thread
/// reads one band row by row. Neighbouring leaves share source blocks, so a band is narrow enough for three rows of
/// its blocks to stay in GDAL's cache.
const GROUP_LEVELS: i32 = 4;
/// The size assumed for one block of a tiled source file.
const DEFAULT_BLOCK_BYTES: usize = 256 << 10;

/// Builds every tile of the pyramid and passes each tile to `on_tile`, from several threads.
pub(super) fn run<T: RasterTile>(
    sources: &Sources,
    progress: &Progress,
    on_tile: impl Fn(TileKey, &T) -> Result<()> + Sync,
) -> Result<()> {
    let coverage = &sources.coverage;
    let mut leaves = coverage.leaves();
    progress.begin(leaves.len());
    let batches: Vec<&[TileKey]> = if sources.strip_row_bytes().is_some() {
        leaves.sort_by_key(|key| (key.level, key.y, key.x));
        leaves.chunk_by(|a, b| (a.level, a.y) == (b.level, b.y)).collect()
    } else {
        let blocks_across = TILED_CACHE_BYTES / DEFAULT_BLOCK_BYTES / core_count() / 3;
        let width_bits = blocks_across.saturating_sub(2).clamp(2, 1 << GROUP_LEVELS).ilog2();
        let group = |key: &TileKey| key.ancestor(key.level + GROUP_LEVELS);
        let band = |key: &TileKey| (group(key), key.x >> width_bits);
        for group_leaves in leaves.chunk_by_mut(|a, b| group(a) == group(b)) {
            group_leaves.sort_by_key(|key| (band(key), key.y, key.x));
        }
        leaves.chunk_by(|a, b| band(a) == band(b)).collect()
    };
    let batches = Mutex::new(batches.into_iter());
    // Each unfinished parent, with the number of children that are not merged yet.
    let parents: Mutex<FxHashMap<TileKey, (T, usize)>> = Mutex::default();

    // Reads a leaf and merges it into its parent, continuing upward for as long as that completes a parent.
    let read_and_merge = |mut key: TileKey| -> Result<()> {
        let mut tile = T::read(sources, key)?;
        loop {
            on_tile(key, &tile)?;
            if key == coverage.root {
                return Ok(());
            }
            let mut parents = parents.lock();
            let new_parent = || (T::blank(), coverage.children(key.parent()).count());
            let (mut parent, missing) = parents.remove(&key.parent()).unwrap_or_else(new_parent);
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
            // After an error, emptying the queue stops the other threads.
            read_and_merge(key).inspect_err(|_| batches.lock().by_ref().for_each(drop))?;
            progress.advance(1);
        }
        Ok(())
    };
    // Each thread's strips must fit in GDAL's cache, or the thread would decompress them again for every tile.
    let rows_that_fit =
        sources.strip_row_bytes().map_or(usize::MAX, |bytes| BLOCK_CACHE_BYTES / (bytes * (TEXELS + 32)));
    let threads = vec![(); rows_that_fit.clamp(1, core_count())];
    parallel_map(&threads, |()| work()).into_iter().collect()
}

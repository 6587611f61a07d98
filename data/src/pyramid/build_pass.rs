//! The build pass: reads every leaf once, in the file's storage order, and merges the tiles up to the root.
//!
//! A parent stays in memory only until its last child is merged. For tiled files that means a few tiles per level,
//! and for files stored in strips one row of parents per level.
//!
//! A pass can stop between any two leaves and continue later, so cancelling it loses no work.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use escarp_core::{Progress, Result, TileKey, core_count, run_pass};
use escarp_tiles::{BLOCK_CACHE_BYTES, TEXELS};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::pass_lock::CancelCheck;
use super::raster::RasterTile;
use super::sources::Sources;
use crate::driver::TILED_CACHE_BYTES;

/// Leaves are grouped by their ancestor this many levels up, and each group is split into vertical bands. A thread
/// reads one band row by row. Neighbouring leaves share source blocks, so a band is narrow enough for three rows of
/// its blocks to stay in GDAL's cache.
const GROUP_LEVELS: i32 = 4;
/// The size assumed for one block of a tiled source file.
const DEFAULT_BLOCK_BYTES: usize = 256 << 10;

pub(super) struct BuildPass<T> {
    /// Every leaf, in reading order.
    leaves: Vec<TileKey>,
    /// The ranges of `leaves` that are still to be read. One thread reads a whole batch, in order.
    batches: Mutex<VecDeque<Range<usize>>>,
    /// Each unfinished parent, with the number of children that are not merged yet.
    parents: Mutex<FxHashMap<TileKey, (T, usize)>>,
}

impl<T: RasterTile> BuildPass<T> {
    /// Plans the pass, and begins a stage of `progress` with one step for each leaf.
    pub fn new(sources: &Sources, progress: &Progress) -> Self {
        let mut leaves = sources.coverage.leaves();
        progress.begin(leaves.len());
        let batch_sizes = if sources.strip_row_bytes().is_some() {
            sort_into_rows(&mut leaves)
        } else {
            sort_into_bands(&mut leaves)
        };
        let batches = batch_sizes.into_iter().scan(0, |end, size| {
            *end += size;
            Some(*end - size..*end)
        });
        Self { leaves, batches: Mutex::new(batches.collect()), parents: Mutex::default() }
    }

    /// Whether every tile has been built, given that [`Self::run`] returned no error.
    pub fn is_finished(&self) -> bool {
        self.batches.lock().is_empty()
    }

    /// Builds tiles and passes each to `on_tile`, from several threads, until all are built or `check` fails. In the
    /// latter case the result is `Ok`, and another call continues the pass. After an error, the pass cannot continue.
    pub fn run(
        &self,
        sources: &Sources,
        progress: &Progress,
        check: CancelCheck,
        on_tile: impl Fn(TileKey, &T) -> Result<()> + Sync,
    ) -> Result<()> {
        let has_failed = AtomicBool::new(false);
        let read_batches = || -> Result<()> {
            for batch in std::iter::from_fn(|| self.batches.lock().pop_front()) {
                for index in batch.clone() {
                    if has_failed.load(Relaxed) || check().is_err() {
                        self.batches.lock().push_front(index..batch.end);
                        return Ok(());
                    }
                    self.read_and_merge(sources, self.leaves[index], &on_tile)
                        .inspect_err(|_| has_failed.store(true, Relaxed))?;
                    progress.advance(1);
                }
            }
            Ok(())
        };
        // Each thread's strips must fit in GDAL's cache, or the thread would decompress them again for every tile.
        let rows_that_fit =
            sources.strip_row_bytes().map_or(usize::MAX, |bytes| BLOCK_CACHE_BYTES / (bytes * (TEXELS + 32)));
        // A parallel iterator would split the leaves into distant parts, and keep far more parents in memory.
        let results = run_pass(|| {
            rayon::broadcast(|thread| if thread.index() < rows_that_fit.max(1) { read_batches() } else { Ok(()) })
        });
        results.into_iter().collect()
    }

    /// Reads a leaf and merges it into its parent, continuing upward for as long as that completes a parent.
    fn read_and_merge(
        &self,
        sources: &Sources,
        mut key: TileKey,
        on_tile: impl Fn(TileKey, &T) -> Result<()>,
    ) -> Result<()> {
        let coverage = &sources.coverage;
        let mut tile = T::read(sources, key)?;
        loop {
            on_tile(key, &tile)?;
            if key == coverage.root {
                return Ok(());
            }
            let mut parents = self.parents.lock();
            let new_parent = || (T::blank(), coverage.children(key.parent()).count());
            let (mut parent, unmerged_count) = parents.remove(&key.parent()).unwrap_or_else(new_parent);
            parent.absorb(key.quadrant(), &tile);
            key = key.parent();
            if unmerged_count > 1 {
                parents.insert(key, (parent, unmerged_count - 1));
                return Ok(());
            }
            drop(parents);
            tile = parent.finished();
        }
    }
}

/// Orders the leaves for a file in strips, and returns the number of leaves in each row.
fn sort_into_rows(leaves: &mut [TileKey]) -> Vec<usize> {
    leaves.sort_by_key(|key| (key.level, key.y, key.x));
    leaves.chunk_by(|a, b| (a.level, a.y) == (b.level, b.y)).map(<[_]>::len).collect()
}

/// Orders leaves that are in Z order for a tiled file, and returns the number of leaves in each band.
fn sort_into_bands(leaves: &mut [TileKey]) -> Vec<usize> {
    let blocks_across = TILED_CACHE_BYTES / DEFAULT_BLOCK_BYTES / core_count() / 3;
    let width_bits = blocks_across.saturating_sub(2).clamp(2, 1 << GROUP_LEVELS).ilog2();
    let group = |key: &TileKey| key.ancestor(key.level + GROUP_LEVELS);
    let band = |key: &TileKey| (group(key), key.x >> width_bits);
    for group_leaves in leaves.chunk_by_mut(|a, b| group(a) == group(b)) {
        group_leaves.sort_by_key(|key| (band(key), key.y, key.x));
    }
    leaves.chunk_by(|a, b| band(a) == band(b)).map(<[_]>::len).collect()
}

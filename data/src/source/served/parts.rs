//! A set that holds a header and a list of parts: a table, or all of a model but its faces.
//!
//! The root piece has the header as its first layer, and the first part as its second. So a small set takes one request.

use escarp_core::{Progress, Result, TileKey};
use escarp_tiles::Need;
use escarp_tiles::coding::CodingError;
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::{ContentSet, Piece};
use crate::cache::Cache;
use crate::source::packing::{ColumnReader, PartFile};

/// The root of every set that is not a pyramid.
pub const OBJECT_ROOT: TileKey = TileKey { level: 1, x: 0, y: 0 };
/// That is about 13 GB.
const MAX_PART_COUNT: usize = 1 << 17;
/// The limit for a header, once it is decompressed.
const MAX_HEADER_BYTES: usize = 4 << 20;
/// This many parts are fetched together, and so are in memory at a time.
const BATCH_PARTS: usize = 32;
/// The weight of a root in the budget, as an area of the picture. It counts as a tile of terrain does.
pub const ROOT_AREA_PX: f32 = 65_536.0;
/// The other parts weigh less than a tile that is out of view, since a view stays coarse until it has all its tiles.
const PART_AREA_PX: f32 = 0.01;
/// Each part of a batch weighs this much of the one before it. They then arrive in order, and the progress rises evenly.
const NEXT_PART_WEIGHT: f32 = 0.85;

/// The key of the piece that has a part as its last layer.
pub fn part_key(index: usize) -> TileKey {
    if index == 0 { OBJECT_ROOT } else { TileKey { level: 0, x: index as i32, y: 0 } }
}

/// The inverse of [`part_key`].
pub fn part_index(key: TileKey) -> Option<usize> {
    let index = usize::try_from(key.x).ok()?;
    (part_key(index) == key).then_some(index)
}

/// The number of parts that a set's root states. `None` if it is not valid.
pub(super) fn stated_part_count(root: &Piece) -> Option<usize> {
    ColumnReader::new(root.layers().next()?, MAX_HEADER_BYTES).take().filter(|&count| count <= MAX_PART_COUNT)
}

impl ContentSet {
    /// Fetches the header and all the parts. `progress` counts the parts. Those that have arrived stay in the cache, so
    /// a download that was stopped continues.
    pub fn fetch_parts<H: DeserializeOwned>(&self, cache: &Cache, progress: &Progress) -> Result<(H, PartFile)> {
        let root = self.fetch_root(Need::new(CodingError::EXACT, ROOT_AREA_PX), progress)?;
        let mut root_layers = root.layers();
        let header = root_layers.next().and_then(|layer| ColumnReader::new(layer, MAX_HEADER_BYTES).take());
        let (part_count, header): (usize, H) =
            header.filter(|(part_count, _)| *part_count <= MAX_PART_COUNT).ok_or_else(|| self.invalid())?;
        progress.begin(part_count.saturating_sub(1));
        let mut parts = PartFile::new(cache)?;
        root_layers.take(1).try_for_each(|part| parts.push(part))?;
        for batch in (1..part_count).collect_vec().chunks(BATCH_PARTS) {
            let areas_px = std::iter::successors(Some(PART_AREA_PX), |area_px| Some(area_px * NEXT_PART_WEIGHT));
            let need = |(&index, area_px)| (part_key(index), Need::new(CodingError::EXACT, area_px));
            let pieces = self.fetch_all(&batch.iter().zip(areas_px).map(need).collect_vec(), progress)?;
            pieces.iter().filter_map(|piece| piece.layers().next()).try_for_each(|part| parts.push(part))?;
        }
        if parts.part_count() == part_count { Ok((header, parts)) } else { Err(self.invalid()) }
    }
}

/// The set that a table or a model came from, which its client can pass on.
#[derive(Clone)]
pub struct PartsOrigin {
    pub set: ContentSet,
    pub part_count: usize,
}

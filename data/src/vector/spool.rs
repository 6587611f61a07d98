//! A spool: records that are written once to a temporary file, then queried by area. Only each record's envelope
//! (bounding rectangle), size and file offset stay in memory, in an R-tree.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::marker::PhantomData;

use escarp_core::{Error, Rect, Result};
use parking_lot::Mutex;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::Cache;
use crate::pyramid::CancelCheck;

/// The position of one record in the file, in bytes.
#[derive(Clone, Copy)]
struct SpoolEntry {
    start: u64,
    length: u32,
    /// The size of the record's geometry. Coarse tiles use the size to thin small records without reading them.
    size_m: f32,
}

type SpoolEnvelope = GeomWithData<Rectangle<[f64; 2]>, SpoolEntry>;

pub struct SpoolWriter<T> {
    file: BufWriter<File>,
    entries: Vec<SpoolEnvelope>,
    record: PhantomData<fn(T)>,
}

pub struct Spool<T> {
    file: Mutex<BufReader<File>>,
    entries: RTree<SpoolEnvelope>,
    record: PhantomData<fn() -> T>,
}

/// A record that thinning has kept.
pub struct ThinnedRecord<T> {
    pub record: T,
    pub size_m: f64,
    /// The factor by which the record's geometry must be widened, to cover the area of the records that were skipped.
    pub scale: f64,
}

/// The fraction of the records of one size that [`Spool::query_thinned`] keeps.
pub fn kept_fraction(size_m: f64, min_size_m: f64) -> f64 {
    if size_m >= min_size_m { 1.0 } else { (size_m / min_size_m).powi(2) }
}

impl<T: Serialize> SpoolWriter<T> {
    pub fn new(cache: &Cache) -> Result<Self> {
        // The file goes in the cache folder, because the system's temporary folder is often held in memory.
        let file = cache.writable_folder().and_then(tempfile::tempfile_in);
        Ok(Self { file: BufWriter::new(file.map_err(Error::cache)?), entries: Vec::new(), record: PhantomData })
    }

    pub fn put(&mut self, envelope: Rect, size_m: f64, record: &T) -> Result<()> {
        let bytes = postcard::to_allocvec(record).map_err(Error::cache)?;
        let start = self.entries.last().map_or(0, |last| last.data.start + u64::from(last.data.length));
        let entry = SpoolEntry { start, length: bytes.len() as u32, size_m: size_m as f32 };
        self.entries.push(GeomWithData::new(Rectangle::from_corners(envelope.min.into(), envelope.max.into()), entry));
        self.file.write_all(&bytes).map_err(Error::cache)
    }

    /// Builds the R-tree. That cannot be interrupted, so `check` is called first.
    pub fn finish(self, check: CancelCheck) -> Result<Spool<T>> {
        check()?;
        let file = BufReader::new(self.file.into_inner().map_err(Error::cache)?);
        Ok(Spool { file: Mutex::new(file), entries: RTree::bulk_load(self.entries), record: PhantomData })
    }
}

impl<T: DeserializeOwned> Spool<T> {
    fn envelopes(&self, area: Rect) -> impl Iterator<Item = &SpoolEnvelope> {
        self.entries.locate_in_envelope_intersecting(AABB::from_corners(area.min.into(), area.max.into()))
    }

    /// The geometry sizes, in metres, of the records whose envelopes intersect `area`. This does not read the file.
    pub fn sizes(&self, area: Rect) -> impl Iterator<Item = f64> {
        self.envelopes(area).map(|envelope| envelope.data.size_m.into())
    }

    /// Reads the records whose envelopes intersect `area`, in written order.
    pub fn query(&self, area: Rect) -> impl Iterator<Item = Result<T>> {
        self.query_filtered(area, |_, _| true).map(|sized| Ok(sized?.0))
    }

    /// Like [`Self::query`], but reads a record only if `filter` accepts its envelope and size, and also returns the size.
    pub fn query_filtered(
        &self,
        area: Rect,
        mut filter: impl FnMut(Rect, f64) -> bool,
    ) -> impl Iterator<Item = Result<(T, f64)>> {
        let accepted = self.envelopes(area).filter(|envelope| {
            let bounds = Rect { min: envelope.geom().lower().into(), max: envelope.geom().upper().into() };
            filter(bounds, envelope.data.size_m.into())
        });
        self.read_in_order(accepted.map(|envelope| envelope.data).collect())
    }

    /// Like [`Self::query`], but skips records smaller than `min_size_m` at random. Those that are left cover the same
    /// area once they are widened to that size (Cook et al., "Stochastic Simplification of Aggregate Detail", 2007).
    ///
    /// A record that is kept is also kept for every smaller `min_size_m`, whatever the area.
    pub fn query_thinned(&self, area: Rect, min_size_m: f64) -> impl Iterator<Item = Result<ThinnedRecord<T>>> {
        let is_kept = |entry: &SpoolEntry| {
            let random = twox_hash::XxHash3_64::oneshot(&entry.start.to_le_bytes()) as u32;
            f64::from(random) < kept_fraction(entry.size_m.into(), min_size_m) * 2.0_f64.powi(32)
        };
        let kept = self.envelopes(area).map(|envelope| envelope.data).filter(is_kept);
        self.read_in_order(kept.collect()).map(move |sized| {
            let (record, size_m) = sized?;
            Ok(ThinnedRecord { record, size_m, scale: kept_fraction(size_m, min_size_m).sqrt().recip() })
        })
    }

    /// Reads records in the order of the file, each with its size.
    fn read_in_order(&self, mut entries: Vec<SpoolEntry>) -> impl Iterator<Item = Result<(T, f64)>> {
        entries.sort_unstable_by_key(|entry| entry.start);
        entries.into_iter().map(|entry| {
            let record = postcard::from_bytes(&self.read(entry).map_err(Error::cache)?).map_err(Error::cache)?;
            Ok((record, entry.size_m.into()))
        })
    }

    fn read(&self, entry: SpoolEntry) -> io::Result<Vec<u8>> {
        let mut file = self.file.lock();
        let mut bytes = vec![0; entry.length as usize];
        // A relative seek keeps the reader's buffer, which an absolute seek would discard.
        let position = file.stream_position()?;
        file.seek_relative(entry.start as i64 - position as i64)?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }
}

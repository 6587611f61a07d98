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
    /// The size of the record's geometry. Coarse tiles use the size to skip small records without reading them.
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
    fn entries(&self, area: Rect) -> impl Iterator<Item = SpoolEntry> {
        self.entries
            .locate_in_envelope_intersecting(AABB::from_corners(area.min.into(), area.max.into()))
            .map(|envelope| envelope.data)
    }

    /// The geometry sizes, in metres, of the records whose envelopes intersect `area`. This does not read the file.
    pub fn sizes(&self, area: Rect) -> impl Iterator<Item = f64> {
        self.entries(area).map(|entry| entry.size_m.into())
    }

    /// Reads the records whose envelopes intersect `area` and whose size is at least `min_size_m`, in written order.
    pub fn query(&self, area: Rect, min_size_m: f64) -> impl Iterator<Item = Result<T>> {
        let mut entries: Vec<_> = self.entries(area).filter(|entry| f64::from(entry.size_m) >= min_size_m).collect();
        entries.sort_by_key(|entry| entry.start);
        entries
            .into_iter()
            .map(|entry| postcard::from_bytes(&self.read(entry).map_err(Error::cache)?).map_err(Error::cache))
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

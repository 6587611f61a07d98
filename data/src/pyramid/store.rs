//! The cache file that stores one pyramid's tiles.
//!
//! The file holds one zstd frame per tile, then the index as another zstd frame, then that frame's length as a
//! little-endian `u32`. Every frame has a checksum.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};
use escarp_core::{Error, PyramidId, Result, TileKey};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tempfile::NamedTempFile;

use crate::cache::Cache;

/// The position of one tile's frame in the file, in bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TileRecord {
    start: u64,
    length: u32,
    /// The tile's level, x and y.
    key: [i32; 3],
}

pub struct TileStore {
    path: PathBuf,
    file: Mutex<File>,
    index: FxHashMap<[i32; 3], TileRecord>,
}

pub struct TileStoreWriter(Mutex<(NamedTempFile, Vec<TileRecord>)>);

impl TileStore {
    /// `None` if the cache has no file for `id`, or if the file's index is damaged.
    pub fn open(cache: &Cache, id: PyramidId) -> Option<Self> {
        let path = cache.find(id)?;
        let mut file = Cache::open_locked(&path).ok()?;
        let index_end = file.seek(SeekFrom::End(-4)).ok()?;
        let index_length = u32::from_le_bytes(read_at(&mut file, index_end, 4).ok()?.try_into().ok()?);
        let index = read_at(&mut file, index_end.checked_sub(index_length.into())?, index_length).ok()?;
        Some(Self::new(path, file, bytemuck::pod_collect_to_vec(&zstd::decode_all(&*index).ok()?)))
    }

    fn new(path: PathBuf, file: File, records: Vec<TileRecord>) -> Self {
        Self { path, file: Mutex::new(file), index: records.into_iter().map(|record| (record.key, record)).collect() }
    }

    pub fn create(cache: &Cache) -> Result<TileStoreWriter> {
        Ok(TileStoreWriter(Mutex::new((cache.create_temp_file()?, Vec::new()))))
    }

    /// `None` if the tile is absent or damaged. A damaged file is deleted, so that the next run rebuilds it.
    pub fn get(&self, key: TileKey) -> Option<Vec<u8>> {
        let record = self.index.get(&[key.level, key.x, key.y])?;
        let frame = read_at(&mut self.file.lock(), record.start, record.length);
        let bytes = frame.and_then(|frame| zstd::decode_all(&*frame));
        bytes.inspect_err(|_| drop(std::fs::remove_file(&self.path))).ok()
    }
}

impl TileStoreWriter {
    pub fn put(&self, key: TileKey, bytes: &[u8]) -> Result<()> {
        let frame = compress(bytes).map_err(Error::cache)?;
        let (file, records) = &mut *self.0.lock();
        let start = records.last().map_or(0, |last| last.start + u64::from(last.length));
        records.push(TileRecord { start, length: frame.len() as u32, key: [key.level, key.x, key.y] });
        file.write_all(&frame).map_err(Error::cache)
    }

    /// Whether the partial file is still in the cache.
    pub fn file_exists(&self) -> bool {
        self.0.lock().0.path().is_file()
    }

    /// Writes the index, and adds the file to the cache under `id`.
    pub fn finish(self, id: PyramidId) -> Result<TileStore> {
        let (mut file, records) = self.0.into_inner();
        let index = compress(bytemuck::cast_slice(&records)).map_err(Error::cache)?;
        file.write_all(&[&index[..], &(index.len() as u32).to_le_bytes()].concat()).map_err(Error::cache)?;
        let (path, file) = Cache::commit(file, id)?;
        Ok(TileStore::new(path, file, records))
    }
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

fn read_at(file: &mut File, start: u64, length: u32) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

//! A temporary file of packed parts, so that neither a server nor a client holds a whole table in memory.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use escarp_core::{Error, Result};
use parking_lot::Mutex;

use crate::cache::Cache;

pub struct PartFile {
    file: Mutex<File>,
    parts: Vec<Range<u64>>,
}

impl PartFile {
    pub fn new(cache: &Cache) -> Result<Self> {
        // The file goes in the cache folder, because the system's temporary folder is often held in memory.
        let file = cache.writable_folder().and_then(tempfile::tempfile_in).map_err(Error::cache)?;
        Ok(Self { file: Mutex::new(file), parts: Vec::new() })
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    pub fn push(&mut self, part: &[u8]) -> Result<()> {
        let start = self.parts.last().map_or(0, |last| last.end);
        let file = self.file.get_mut();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.write_all(part)).map_err(Error::cache)?;
        self.parts.push(start..start + part.len() as u64);
        Ok(())
    }

    /// `None` if there is no such part.
    pub fn read(&self, index: usize) -> Result<Option<Vec<u8>>> {
        let Some(range) = self.parts.get(index) else { return Ok(None) };
        let mut part = vec![0; (range.end - range.start) as usize];
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut part)).map_err(Error::cache)?;
        Ok(Some(part))
    }
}

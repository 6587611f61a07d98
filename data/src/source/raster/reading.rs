//! Reading a window of a raster from the sheets that it crosses.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use gdal::Dataset;
use glam::{DVec2, UVec2};
use parking_lot::Mutex;

use super::open_dataset;
use super::patch::{Sample, Window};
use crate::source::driver;
use crate::source::remote::{self, Link};
use crate::{Error, Result};

/// Of one layer. Each costs a file descriptor.
const MOST_IDLE: usize = 24;
/// Where a web map has no tile, one this many zoom levels coarser may stand in.
const COARSER_TRIES: u32 = 7;

pub type Decode<T> = Box<dyn Fn(&Dataset, Window, UVec2) -> gdal::errors::Result<Vec<T>> + Send + Sync>;

/// A sheet, as much of it as reading needs.
pub struct Part<T> {
    pub path: PathBuf,
    pub address: PathBuf,
    pub has_overviews: bool,
    pub decode: Decode<T>,
}

/// A layer's open files. A dataset serves one thread at a time, so each reader takes its own.
pub struct Files {
    path: PathBuf,
    link: Option<Link>,
    /// The most recently used last.
    idle: Mutex<Vec<(PathBuf, ThreadId, Dataset)>>,
}

impl Files {
    pub fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), link: Link::to(path), idle: Mutex::default() })
    }

    pub fn keep(&self, address: &Path, dataset: Dataset) {
        let mut idle = self.idle.lock();
        idle.push((address.to_owned(), thread::current().id(), dataset));
        let _closed = (idle.len() > MOST_IDLE).then(|| idle.remove(0));
    }

    /// GDAL caches blocks for each dataset, so a thread gets back the one that it had if it can.
    fn take(&self, address: &Path) -> Option<Dataset> {
        let (mut idle, thread) = (self.idle.lock(), thread::current().id());
        let alike: Vec<_> = (0..idle.len()).filter(|&at| idle[at].0.as_os_str() == address.as_os_str()).collect();
        let at = *alike.iter().find(|&&at| idle[at].1 == thread).or(alike.first())?;
        Some(idle.remove(at).2)
    }

    /// Where sheets overlap, the later wins if it has a value.
    pub fn read<T: Sample>(&self, parts: &[(Window, Arc<Part<T>>)], window: Window, size: UVec2) -> Result<Vec<T>> {
        let step = window.size.as_dvec2() / size.as_dvec2();
        let mut values = Vec::new();
        for (place, part) in parts {
            // The values whose centres lie on this sheet, and the pixels that they stand for.
            let [first, end] = [place.corner, place.corner + place.size].map(|edge| {
                ((edge.as_dvec2() - window.corner.as_dvec2()) / step).round().max(DVec2::ZERO).as_uvec2().min(size)
            });
            if first.cmpge(end).any() {
                continue;
            }
            let [from, to] = [first, end].map(|at| {
                (window.corner + (at.as_dvec2() * step).round().as_uvec2()).saturating_sub(place.corner).min(place.size)
            });
            let from = from.min(place.size - 1);
            let pixels = Window { corner: from, size: to.max(from + 1) - from };
            let found = self.read_part(part, pixels, end - first)?;
            if values.is_empty() && end - first == size {
                values = found;
                continue;
            }
            values.resize(size.element_product() as usize, T::NOTHING);
            for (y, row) in (first.y..).zip(found.chunks_exact((end.x - first.x) as usize)) {
                let into = values[(y * size.x + first.x) as usize..].iter_mut().zip(row);
                into.filter(|(_, value)| !value.is_nothing()).for_each(|(into, value)| *into = *value);
            }
        }
        values.resize(size.element_product() as usize, T::NOTHING);
        Ok(values)
    }

    fn read_part<T: Sample>(&self, part: &Part<T>, window: Window, size: UVec2) -> Result<Vec<T>> {
        let Some(link) = &self.link else {
            return self.attempt(part, window, size).map_err(|cause| self.fault(part, cause));
        };
        let tries = if remote::is_web_map(&self.path) { COARSER_TRIES } else { 1 };
        let mut values = link.with_retries(|| self.attempt(part, window, size))?;
        for coarser in (1..tries).map(|halvings| (size >> halvings).max(UVec2::ONE)) {
            if !values.iter().all(T::is_nothing) {
                break;
            }
            let patch = link.with_retries(|| self.attempt(part, window, coarser))?;
            values = super::Patch { values: patch, size: coarser, window }.enlarged(size);
        }
        Ok(values)
    }

    /// A dataset that has failed is not used again.
    fn attempt<T>(&self, part: &Part<T>, window: Window, size: UVec2) -> Result<Vec<T>, String> {
        let is_sparse = size != window.size && !part.has_overviews && self.link.is_none();
        let direct = is_sparse.then(|| driver::bypassing_block_cache(|| open_dataset(&part.address)).ok()).flatten();
        let is_kept = direct.is_none();
        let dataset = direct.or_else(|| self.take(&part.address)).map_or_else(|| open_dataset(&part.address), Ok)?;
        let values = (part.decode)(&dataset, window, size).map_err(|error| driver::explain(&error))?;
        if is_kept {
            self.keep(&part.address, dataset);
        }
        Ok(values)
    }

    fn fault<T>(&self, part: &Part<T>, cause: String) -> Error {
        let is_gone = !part.path.ancestors().any(Path::is_file) && !part.path.is_dir();
        let fault = match is_gone {
            true => Error::file(&part.path, "the file is gone; put it back, or remove its layer"),
            false => Error::damaged(&part.path, cause),
        };
        fault.within(&self.path)
    }
}

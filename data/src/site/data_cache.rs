//! Reuses opened layers between loads, so that a change to one layer does not reopen the others.

use escarp_core::{Diagnostic, Progress};
use escarp_scene::LayerEntry;

use crate::cache::Cache;
use crate::kinds::{self, OpenedData};

pub struct DataCache<'a> {
    cache: &'a Cache,
    progress: &'a Progress,
    /// The data of the previous load, each with the settings that it was opened with.
    previous: &'a [(LayerEntry, OpenedData)],
    /// The data of this load, to keep for the next.
    pub used: Vec<(LayerEntry, OpenedData)>,
}

impl<'a> DataCache<'a> {
    pub fn new(cache: &'a Cache, previous: &'a [(LayerEntry, OpenedData)], progress: &'a Progress) -> Self {
        Self { cache, progress, previous, used: Vec::new() }
    }

    /// Opens a layer, unless the previous load opened it with the same read settings and its files have not changed.
    pub fn open(&mut self, entry: &LayerEntry) -> Result<OpenedData, Box<Diagnostic>> {
        let is_reusable = |(cached_entry, opened): &&(LayerEntry, OpenedData)| {
            cached_entry.has_same_source(entry)
                && !opened.data.is_replaced()
                && opened.data.info().file_versions.first_changed().is_none()
        };
        let opened = match self.previous.iter().find(is_reusable) {
            Some((_, opened)) => opened.clone(),
            None => kinds::open(entry, self.cache, self.progress)?,
        };
        self.used.push((entry.clone(), opened.clone()));
        Ok(opened)
    }
}

//! Reuses opened sources between loads, so that a change to one layer does not reopen the others.

use crate::pyramid::Cache;
use crate::scene::Layer;
use crate::source::Source;
use crate::{Error, Result};

pub struct SourceCache<'a> {
    cache: &'a Cache,
    /// The sources of the previous load, each with the layer settings that it was opened with.
    previous: &'a [(Layer, Source)],
    /// The sources of this load, to keep for the next.
    pub used: Vec<(Layer, Source)>,
}

impl<'a> SourceCache<'a> {
    pub fn new(cache: &'a Cache, previous: &'a [(Layer, Source)]) -> Self {
        Self { cache, previous, used: Vec::new() }
    }

    /// Opens a layer's source, unless the previous load has one with the same read settings and unchanged files.
    pub fn open(&mut self, layer: &Layer) -> Result<Source> {
        let is_reusable = |(cached_layer, source): &&(Layer, Source)| {
            cached_layer.has_same_source(layer) && source.file_versions().first_changed().is_none()
        };
        let source = match self.previous.iter().find(is_reusable) {
            Some((_, source)) => source.clone(),
            None => Error::catch_panic("opening a file", || Source::open(layer, self.cache))
                .map_err(|error| if error.path().is_some() { error } else { Error::file(&layer.path, error) })?,
        };
        self.used.push((layer.clone(), source.clone()));
        Ok(source)
    }
}

//! The files that have been read, kept so that a change to one layer does not read the others again.

use crate::pyramid::Cache;
use crate::scene::Layer;
use crate::source::Source;
use crate::{Error, Result};

pub struct Readings<'a> {
    cache: &'a Cache,
    earlier: &'a [(Layer, Source)],
    pub used: Vec<(Layer, Source)>,
}

impl<'a> Readings<'a> {
    pub fn new(cache: &'a Cache, earlier: &'a [(Layer, Source)]) -> Self {
        Self { cache, earlier, used: Vec::new() }
    }

    pub fn open(&mut self, layer: &Layer) -> Result<Source> {
        let is_same =
            |(read, source): &&(Layer, Source)| read.reads_like(layer) && source.stamps().outdated().is_none();
        let source = match self.earlier.iter().find(is_same) {
            Some((_, source)) => source.clone(),
            None => Error::catching("opening a file", || Source::open(layer, self.cache))
                .map_err(|fault| if fault.path().is_some() { fault } else { Error::file(&layer.path, fault) })?,
        };
        self.used.push((layer.clone(), source.clone()));
        Ok(source)
    }
}

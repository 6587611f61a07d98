//! Loads a document: opens each layer, makes the guesses that need several layers, and assembles the site.

use std::collections::BTreeMap;
use std::sync::Arc;

use escarp_core::location::is_peer_location;
use escarp_core::{Diagnostic, Error, Progress, Result};
use escarp_scene::{Document, LayerEntry};
use escarp_tiles::HeightBounds;

use super::data_cache::DataCache;
use super::{LoadMonitor, LoadedLayers, OpenLayer, Site, assembly, guesses};
use crate::cache::Cache;
use crate::kinds::{may_be_dem, served_size_hint};
use crate::source::archive::file_on_disk;

/// What to load, and what is known from earlier loads.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct LoadRequest<'a> {
    pub document: &'a Document,
    pub cache: &'a Cache,
    /// Data that has not changed is shared with this load.
    pub previous: Option<&'a LoadedLayers>,
    /// The failures of layers whose tiles could not be read or built. Each applies to the layer that it names, or else
    /// to the layers that have its path. Those layers are marked as failed, and their files are not read.
    pub known_failures: &'a [Diagnostic],
    /// Whether the site's frame may differ from the document's, if the layers suit another. Set this only for a load
    /// that follows a user's edit, because the caller must then change the document. Even then, the frame is kept while
    /// the DEM that it came from has failed. A document with no frame always gets one.
    pub may_choose_frame: bool,
    pub monitor: Option<&'a LoadMonitor>,
}

impl<'a> LoadRequest<'a> {
    /// A first load, which may choose the frame.
    pub fn new(document: &'a Document, cache: &'a Cache) -> Self {
        Self { document, cache, previous: None, known_failures: &[], may_choose_frame: true, monitor: None }
    }

    pub fn with_previous(self, previous: &'a LoadedLayers) -> Self {
        Self { previous: Some(previous), ..self }
    }

    pub fn with_known_failures(self, known_failures: &'a [Diagnostic]) -> Self {
        Self { known_failures, ..self }
    }

    pub fn with_may_choose_frame(self, may_choose_frame: bool) -> Self {
        Self { may_choose_frame, ..self }
    }

    pub fn with_monitor(self, monitor: &'a LoadMonitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// The indices of the document's layers in the order in which they are opened, so that the terrain can be shown
    /// early: those that are open already, then the visible ones, with possible DEMs and then small files first.
    fn opening_order(&self) -> Vec<usize> {
        let layers = &self.document.layers;
        let mut order: Vec<_> = (0..layers.len()).collect();
        order.sort_by_cached_key(|&index| {
            let entry = &layers[index];
            let earlier = self.previous.and_then(|previous| previous.layer(entry.id));
            let is_open = earlier.is_some_and(|earlier| earlier.entry().has_same_source(entry));
            let file_bytes = file_on_disk(&entry.path).metadata().map_or(u64::MAX, |metadata| metadata.len());
            // Nothing is fetched to open a peer's imagery.
            let file_bytes = if is_peer_location(&entry.path) { 0 } else { file_bytes };
            (!is_open, !entry.visible, !may_be_dem(entry), served_size_hint(entry).unwrap_or(file_bytes))
        });
        order
    }

    pub(super) fn previous_site(&self) -> Option<&'a Site> {
        self.previous?.site.as_deref()
    }

    fn failed_layer(&self, entry: &LayerEntry, failure: &Diagnostic) -> OpenLayer {
        let mut open_layer = OpenLayer::new(entry, || Err(Box::new(failure.clone())));
        let earlier = self.previous.and_then(|previous| previous.layer(entry.id));
        if let Some(earlier) = earlier.filter(|earlier| earlier.entry().has_same_source(entry)) {
            open_layer.watch_files_of(earlier);
        }
        open_layer
    }

    fn known_failure(&self, entry: &LayerEntry) -> Option<&'a Diagnostic> {
        self.known_failures.iter().find(|failure| match failure.layer {
            Some(id) => id == entry.id,
            None => failure.path.as_ref() == Some(&entry.path),
        })
    }
}

impl LoadedLayers {
    /// Opens a document's layers and assembles its site. A layer that fails does not affect the others, so the only
    /// error is [`Error::Cancelled`].
    pub fn load(request: LoadRequest, progress: &Progress) -> Result<Self> {
        let document = request.document;
        let _span = tracing::info_span!("load layers", layers = document.layers.len()).entered();
        crate::demo::unpack_if_missing(document, request.cache);
        let previous_data = request.previous.map_or(&[][..], |previous| &previous.cached_data);
        let mut data_cache = DataCache::new(request.cache, previous_data, progress);
        let unwatched = LoadMonitor::default();
        let monitor = request.monitor.unwrap_or(&unwatched);
        let mut layers_by_index = BTreeMap::new();
        for index in request.opening_order() {
            let entry = &document.layers[index];
            progress.check()?;
            // Each layer is a stage, in which its kind may count its own steps.
            progress.begin(1);
            let open_layer = match request.known_failure(entry) {
                Some(failure) => request.failed_layer(entry, failure),
                None => OpenLayer::new(entry, || monitor.record(entry, || data_cache.open(entry))),
            };
            layers_by_index.insert(index, open_layer);
        }
        let mut layers: Vec<_> = layers_by_index.into_values().collect();
        guesses::apply_guesses(&mut layers, &mut data_cache, progress);
        progress.check()?;
        let partial = monitor.partial_site().map(|site| Self { site: Some(site), ..Self::default() });
        let request = LoadRequest { previous: partial.as_ref().or(request.previous), ..request };
        let site = assembly::assemble(&mut layers, request, progress);
        // A layer that was cancelled part way looks as if it had failed, so nothing of this load may be used.
        progress.check()?;
        layers.iter_mut().for_each(|open_layer| open_layer.finish(document));
        Ok(Self { layers, site: site.map(Arc::new), cached_data: data_cache.used })
    }

    /// Like [`Self::load`], but also returns the terrain's height range. A DEM whose heights cannot be read is marked
    /// as failed, and the document is loaded again without it.
    pub fn load_with_height_range(request: LoadRequest, progress: &Progress) -> Result<(Self, Option<HeightBounds>)> {
        let mut failures = request.known_failures.to_vec();
        loop {
            let mut layer_failure = None;
            let attempt = Error::catch_panic("opening the scene", || {
                let loaded = Self::load(request.with_known_failures(&failures), progress)?;
                let bounds = loaded.site.as_ref().map(|site| site.read_height_range(progress)).transpose();
                let bounds = bounds.inspect_err(|error| layer_failure = loaded.failure_for(error))?;
                Ok((loaded, bounds))
            });
            let error = match attempt {
                Ok(_) | Err(Error::Cancelled) => return attempt,
                Err(error) => error,
            };
            let failure = layer_failure.unwrap_or_else(|| error.clone().into());
            if failure.path.is_some() && !failures.contains(&failure) {
                failures.push(failure);
            } else {
                // An error that names no file, or that repeats, fails every layer.
                let layers = request.document.layers.iter();
                let of_every_layer: Vec<_> = layers.map(|entry| Error::file(&entry.path, &error).into()).collect();
                if failures == of_every_layer {
                    return Err(error);
                }
                failures = of_every_layer;
            }
        }
    }
}

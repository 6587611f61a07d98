//! Opens the files of a scene's layers, and keeps each layer's source or error.

use std::collections::HashSet;
use std::sync::Arc;

use super::source_cache::SourceCache;
use super::{Site, guesses};
use crate::pyramid::{Cache, HeightBounds};
use crate::scene::{Layer, LayerId, Role, Scene};
use crate::source::{FileVersions, Mosaic, NodataHint, OpenReport, Source};
use crate::space::Rect;
use crate::{Error, Result};

/// Each layer's source or error, and the site that is assembled from the visible layers.
#[derive(Default)]
pub struct LoadedLayers {
    pub layers: Vec<OpenLayer>,
    /// `None` while there is nothing to show.
    pub site: Option<Arc<Site>>,
    /// Every source that was opened, with the settings used, so that the next load can reuse it.
    cached_sources: Vec<(Layer, Source)>,
}

/// One layer of the scene, with the result of opening its file.
pub struct OpenLayer {
    /// The layer's settings at the time it was opened.
    pub layer: Layer,
    pub source: Result<Source>,
    /// Notes and warnings, both from the file itself and from placing it in the site.
    pub findings: OpenReport,
    /// Why the layer is not drawn although it is visible.
    pub aside: Option<SkipReason>,
    /// The version of the file at the layer's path, which shows when a file that failed to open has changed.
    file_version: FileVersions,
}

/// Why a visible layer is not drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum SkipReason {
    /// The raster has no georeferencing, and other layers do.
    Unplaced,
    /// The DEM duplicates the DEM of this other layer, which is shown instead.
    Behind(LayerId),
}

impl LoadedLayers {
    /// Opens the scene's layers. A file that fails to open does not affect the other layers. Data that has not changed
    /// is shared with `previous`.
    pub fn new(scene: &Scene, cache: &Cache, previous: &Self) -> Self {
        Self::open_excluding(&[], scene, cache, previous)
    }

    /// Like [`Self::new`], but also returns the terrain's height range. A DEM whose heights cannot be read is marked as
    /// failed, and the scene is opened again without it.
    pub fn with_height_range(scene: &Scene, cache: &Cache, previous: &Self) -> (Self, Option<HeightBounds>) {
        let mut errors = Vec::new();
        loop {
            let attempt = Error::catch_panic("opening the scene", || {
                let loaded = Self::open_excluding(&errors, scene, cache, previous);
                let bounds = loaded.site.as_ref().map(|site| site.height_range()).transpose()?;
                Ok((loaded, bounds))
            });
            match attempt {
                Ok(result) => return result,
                Err(error) if error.path().is_some() && !errors.contains(&error) => errors.push(error),
                // An error that names no file, or that repeats, fails every layer.
                Err(error) => errors = scene.layers.iter().map(|layer| Error::file(&layer.path, &error)).collect(),
            }
        }
    }

    /// Opens the scene. A layer whose path is named in `errors` gets that error, and its file is not read.
    fn open_excluding(errors: &[Error], scene: &Scene, cache: &Cache, previous: &Self) -> Self {
        crate::demo::unpack_if_missing(scene, cache);
        let mut sources = SourceCache::new(cache, &previous.cached_sources);
        let open = |layer: &Layer| {
            let version = FileVersions::record([&layer.path]);
            let known_error = errors.iter().find(|error| error.path() == Some(&layer.path));
            let source = known_error.cloned().map_or_else(|| sources.open(layer), Err);
            let findings = source.as_ref().map(|source| source.open_report().clone()).unwrap_or_default();
            OpenLayer { layer: layer.clone(), source, findings, aside: None, file_version: version }
        };
        let mut layers: Vec<_> = scene.layers.iter().map(open).collect();
        guesses::apply_guesses(&mut layers, &mut sources);
        let site = Site::assemble(&mut layers, scene.frame.as_ref(), cache, previous.site.as_deref());
        Self { layers, site: site.map(Arc::new), cached_sources: sources.used }
    }

    /// Whether opening `scene` would give the same result, assuming that no file has changed.
    pub fn is_current(&self, scene: &Scene) -> bool {
        let is_same = |(open, layer): (&OpenLayer, &Layer)| {
            // A model's faces are positioned at draw time, so moving it needs no reload. Linework is baked into tiles.
            let is_movable = matches!(&open.source, Ok(Source::Model(model)) if model.linework.is_empty());
            let ignores_placements = is_movable && open.layer.placements.is_some() && layer.placements.is_some();
            let placements = if ignores_placements { &layer.placements } else { &open.layer.placements };
            *layer == Layer { placements: placements.clone(), ..open.layer.clone() }
        };
        self.layers.len() == scene.layers.len() && self.layers.iter().zip(&scene.layers).all(is_same)
    }

    pub fn layer(&self, id: LayerId) -> Option<&OpenLayer> {
        self.layers.iter().find(|open| open.layer.id == id)
    }

    /// A layer's extent in scene coordinates, clipped to the terrain. `None` if nothing of the layer is shown.
    pub fn extent_of(&self, layer: &Layer) -> Option<Rect> {
        let site = self.site.as_deref()?;
        let open = self.layer(layer.id)?;
        let imagery_inputs = site.imagery.iter().flat_map(|imagery| &imagery.sources.laid);
        let inputs = site.heights.sources.laid.iter().chain(imagery_inputs);
        let rasters = inputs.filter(|input| open.mosaic().is_some_and(|mosaic| mosaic.contains(&input.placed.raster)));
        let copies = site.model(layer.id).into_iter().flat_map(|model| {
            let transforms = model.copy_transforms(layer, site, |_| Some(0.0)).into_iter().flatten();
            transforms.map(|transform| {
                Rect::bounding(model.bounds.corners().map(|corner| transform.transform_point3(corner).truncate()))
            })
        });
        let features = site.vector_layer(layer.id).map(|vector_layer| vector_layer.vectors.footprint());
        let extent = rasters.map(|input| input.footprint).chain(copies).chain(features).reduce(Rect::union)?;
        Some(extent.intersection(site.extent())).filter(|clipped| !clipped.is_empty())
    }

    /// The errors of the layers that failed.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.layers.iter().filter_map(|open| open.source.as_ref().err())
    }

    /// A layer's warnings so far. Some warnings appear only after the whole file has been read.
    pub fn warnings(&self, open: &OpenLayer) -> Vec<String> {
        let vector_layer = self.site.as_ref().and_then(|site| site.vector_layer(open.layer.id));
        let index = vector_layer.and_then(|vector_layer| vector_layer.vectors.primitive_index_if_built());
        let feature_warnings = index.map(|index| index.warnings.clone()).unwrap_or_default();
        let nodata_warning = open.void_hint().map(|NodataHint { value, why }| {
            format!("{why}; if it is no data, set {}.nodata={value}", open.layer.key())
        });
        open.findings.warnings.iter().cloned().chain(nodata_warning).chain(feature_warnings).collect()
    }

    /// The attributions of the layers that are shown, without duplicates.
    pub fn attributions(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let all = self.layers.iter().filter(|open| open.is_shown()).filter_map(OpenLayer::attribution);
        all.filter(|&credit| seen.insert(credit)).collect()
    }

    /// The attributions as one line.
    pub fn credits(&self) -> String {
        self.attributions().join(" · ")
    }
}

impl OpenLayer {
    /// `None` if the layer failed.
    pub fn role(&self) -> Option<Role> {
        self.source.as_ref().ok().map(Source::role)
    }

    /// The layer's rasters, if it opened as a raster source.
    pub fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        if let Ok(Source::Raster(mosaic)) = &self.source { Some(mosaic) } else { None }
    }

    /// Whether any of the layer's files has changed, appeared or disappeared since it was opened.
    pub fn is_outdated(&self) -> bool {
        match &self.source {
            Ok(source) => source.file_versions().first_changed().is_some(),
            Err(_) => self.file_version != FileVersions::record([&self.layer.path]),
        }
    }

    /// A value in the raster that looks like an undeclared nodata value.
    pub fn void_hint(&self) -> Option<NodataHint> {
        self.mosaic()?.nodata_hint()
    }

    /// The attribution set on the layer, or else the one that its file states.
    pub fn attribution(&self) -> Option<&str> {
        let stated = || self.mosaic()?.traits.attribution.as_deref();
        self.layer.attribution.as_deref().or_else(stated).filter(|text| !text.is_empty())
    }

    pub(super) fn is_shown(&self) -> bool {
        self.layer.visible && self.aside.is_none() && self.source.is_ok()
    }

    /// The layer's rasters, if the layer is shown and has this role.
    pub(crate) fn shown_mosaic(&self, role: Role) -> Option<Arc<Mosaic>> {
        self.mosaic().filter(|_| self.is_shown() && self.role() == Some(role)).cloned()
    }

    /// Returns the value of `result`, or stores its error and so marks the layer as failed.
    pub(super) fn ok_or_record_error<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.source = Err(error)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attribution_shared_by_two_layers_is_listed_once() {
        let open = |credit: &str| OpenLayer {
            layer: Layer { visible: true, attribution: Some(credit.into()), ..Layer::default() },
            source: Ok(Source::Model(Arc::default())),
            findings: OpenReport::default(),
            aside: None,
            file_version: FileVersions::default(),
        };
        let loaded = LoadedLayers { layers: ["USGS", "ESA", "USGS"].map(open).into(), ..LoadedLayers::default() };
        assert_eq!(loaded.attributions(), ["USGS", "ESA"]);
    }
}

//! A scene's files, opened or refused.

use std::collections::HashSet;
use std::sync::Arc;

use super::readings::Readings;
use super::{Site, guesses};
use crate::pyramid::{Bounds, Cache};
use crate::scene::{Layer, LayerId, Role, Scene};
use crate::source::{Findings, Mosaic, Source, Stamps, VoidHint};
use crate::space::Rect;
use crate::{Error, Result};

/// Each layer's file, opened or refused, and the site that the visible ones make.
#[derive(Default)]
pub struct Opened {
    pub layers: Vec<OpenLayer>,
    /// `None` while there is nothing to show.
    pub site: Option<Arc<Site>>,
    readings: Vec<(Layer, Source)>,
}

pub struct OpenLayer {
    /// As it was when it was opened.
    pub layer: Layer,
    pub source: Result<Source>,
    /// The file's own, and those about its place in the site.
    pub findings: Findings,
    /// Why it is not drawn, though it is visible.
    pub aside: Option<Aside>,
    /// Of its path, which shows when a file that was refused has been mended.
    stamp: Stamps,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Aside {
    /// It does not say where it lies, as others do.
    Unplaced,
    /// This other DEM of the same ground is shown.
    Behind(LayerId),
}

impl Opened {
    /// Opens the scene's layers. A file that fails leaves the others as they would be without it.
    /// Whatever has not changed since `earlier` is shared with it.
    pub fn new(scene: &Scene, cache: &Cache, earlier: &Self) -> Self {
        Self::without(&[], scene, cache, earlier)
    }

    /// The same, with the bounds of the ground. A DEM whose heights cannot be read is refused too.
    pub fn surveyed(scene: &Scene, cache: &Cache, earlier: &Self) -> (Self, Option<Bounds>) {
        let mut faults = Vec::new();
        loop {
            let attempt = Error::catching("opening the scene", || {
                let opened = Self::without(&faults, scene, cache, earlier);
                let bounds = opened.site.as_ref().map(|site| site.survey()).transpose()?;
                Ok((opened, bounds))
            });
            match attempt {
                Ok(outcome) => return outcome,
                Err(fault) if fault.path().is_some() && !faults.contains(&fault) => faults.push(fault),
                Err(fault) => faults = scene.layers.iter().map(|layer| Error::file(&layer.path, &fault)).collect(),
            }
        }
    }

    /// The layers that `faults` name are refused unread.
    fn without(faults: &[Error], scene: &Scene, cache: &Cache, earlier: &Self) -> Self {
        crate::demo::restore(scene, cache);
        let mut readings = Readings::new(cache, &earlier.readings);
        let open = |layer: &Layer| {
            let (stamp, known) = (Stamps::of([&layer.path]), faults.iter().find(|it| it.path() == Some(&layer.path)));
            let source = known.cloned().map_or_else(|| readings.open(layer), Err);
            let findings = source.as_ref().map(|source| source.findings().clone()).unwrap_or_default();
            OpenLayer { layer: layer.clone(), source, findings, aside: None, stamp }
        };
        let mut layers: Vec<_> = scene.layers.iter().map(open).collect();
        guesses::revise(&mut layers, &mut readings);
        let site = Site::assemble(&mut layers, scene.frame.as_ref(), cache, earlier.site.as_deref());
        Self { layers, site: site.map(Arc::new), readings: readings.used }
    }

    /// Whether opening `scene` would give this again, were the files as they were.
    pub fn is_current(&self, scene: &Scene) -> bool {
        let is_same = |(open, layer): (&OpenLayer, &Layer)| {
            // Faces are placed as they are drawn, but linework is cut into tiles.
            let is_movable = matches!(&open.source, Ok(Source::Model(model)) if model.linework.is_empty());
            let is_moved = is_movable && open.layer.placements.is_some() && layer.placements.is_some();
            *layer
                == Layer {
                    placements: if is_moved { layer } else { &open.layer }.placements.clone(),
                    ..open.layer.clone()
                }
        };
        self.layers.len() == scene.layers.len() && self.layers.iter().zip(&scene.layers).all(is_same)
    }

    pub fn layer(&self, id: LayerId) -> Option<&OpenLayer> {
        self.layers.iter().find(|open| open.layer.id == id)
    }

    /// Where a layer that is shown lies on the ground, in scene coordinates.
    pub fn extent_of(&self, layer: &Layer) -> Option<Rect> {
        let (site, open) = (self.site.as_deref()?, self.layer(layer.id)?);
        let laid = site.heights.sources.laid.iter().chain(site.imagery.iter().flat_map(|it| &it.sources.laid));
        let rasters = laid.filter(|laid| open.mosaic().is_some_and(|mosaic| mosaic.has(&laid.placed.raster)));
        let copies = site.model(layer.id).into_iter().flat_map(|model| {
            let stances = model.stances(layer, site, |_| Some(0.0)).into_iter().flatten();
            stances.map(|stance| Rect::around(model.bounds.corners().map(|at| stance.transform_point3(at).truncate())))
        });
        let features = site.vector_layer(layer.id).map(|it| it.vectors.footprint());
        let whole = rasters.map(|laid| laid.footprint).chain(copies).chain(features).reduce(Rect::union)?;
        Some(whole.intersection(site.extent())).filter(|it| !it.is_empty())
    }

    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.layers.iter().filter_map(|open| open.source.as_ref().err())
    }

    /// All that is known so far. Some are found only when a whole file is read.
    pub fn warnings(&self, open: &OpenLayer) -> Vec<String> {
        let vectors = self.site.as_ref().and_then(|site| site.vector_layer(open.layer.id));
        let late = vectors.and_then(|it| it.vectors.catalog_if_read()).map(|catalog| catalog.warnings.clone());
        let hint =
            |VoidHint { value, why }| format!("{why}; if it is no data, set {}.nodata={value}", open.layer.key());
        open.findings
            .warnings
            .iter()
            .cloned()
            .chain(open.void_hint().map(hint))
            .chain(late.unwrap_or_default())
            .collect()
    }

    /// The credits of the layers that are shown, each once.
    pub fn attributions(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let all = self.layers.iter().filter(|it| it.is_shown()).filter_map(OpenLayer::attribution);
        all.filter(|&credit| seen.insert(credit)).collect()
    }

    /// The attributions as one line.
    pub fn credits(&self) -> String {
        self.attributions().join(" · ")
    }
}

impl OpenLayer {
    pub fn role(&self) -> Option<Role> {
        self.source.as_ref().ok().map(Source::role)
    }

    pub fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        if let Ok(Source::Raster(mosaic)) = &self.source { Some(mosaic) } else { None }
    }

    /// Whether its files have changed, come or gone since it was opened.
    pub fn is_outdated(&self) -> bool {
        match &self.source {
            Ok(source) => source.stamps().outdated().is_some(),
            Err(_) => self.stamp != Stamps::of([&self.layer.path]),
        }
    }

    pub fn void_hint(&self) -> Option<VoidHint> {
        self.mosaic()?.void_hint()
    }

    pub fn attribution(&self) -> Option<&str> {
        let stated = || self.mosaic()?.traits.attribution.as_deref();
        self.layer.attribution.as_deref().or_else(stated).filter(|text| !text.is_empty())
    }

    pub(super) fn is_shown(&self) -> bool {
        self.layer.visible && self.aside.is_none() && self.source.is_ok()
    }

    /// Its rasters, if they are shown in this role.
    pub(crate) fn shown(&self, role: Role) -> Option<Arc<Mosaic>> {
        self.mosaic().filter(|_| self.is_shown() && self.role() == Some(role)).cloned()
    }

    /// Gives the value, or marks the layer as refused.
    pub(super) fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.source = Err(error)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credit_that_layers_share_is_given_once() {
        let open = |credit: &str| OpenLayer {
            layer: Layer { visible: true, attribution: Some(credit.into()), ..Layer::default() },
            source: Ok(Source::Model(Arc::default())),
            findings: Findings::default(),
            aside: None,
            stamp: Stamps::default(),
        };
        let opened = Opened { layers: ["USGS", "ESA", "USGS"].map(open).into(), ..Opened::default() };
        assert_eq!(opened.attributions(), ["USGS", "ESA"]);
    }
}

//! A scene's files, opened or refused.

use std::sync::Arc;

use super::Site;
use crate::pyramid::Cache;
use crate::scene::{Layer, LayerId, Role, Scene};
use crate::source::{Findings, Raster, Source};
use crate::{Error, Result};

/// Each layer's file, opened or refused, and the site that the visible ones make.
#[derive(Default)]
pub struct Opened {
    pub layers: Vec<OpenLayer>,
    /// `None` while there is no elevation.
    pub site: Option<Arc<Site>>,
}

pub struct OpenLayer {
    /// As it was when it was opened.
    pub layer: Layer,
    pub source: Result<Source>,
    /// The file's own, and those about its place in the site.
    pub findings: Findings,
}

impl Opened {
    /// Opens the scene's layers. A file that fails leaves the others as they would be without it.
    /// Whatever has not changed since `earlier` is shared with it.
    pub fn new(scene: &Scene, cache: &Cache, earlier: &Self) -> Self {
        let open = |layer: &Layer| {
            let same = earlier.layers.iter().find(|open| open.layer.reads_like(layer) && open.source.is_ok());
            let source = same.map_or_else(|| Source::open(layer), |open| open.source.clone());
            let findings = source.as_ref().map(|source| source.findings().clone()).unwrap_or_default();
            OpenLayer { layer: layer.clone(), source, findings }
        };
        let mut layers: Vec<_> = scene.layers.iter().map(open).collect();
        let site = Site::assemble(&mut layers, scene.frame.as_ref(), cache, earlier.site.as_deref());
        Self { layers, site: site.map(Arc::new) }
    }

    /// Whether opening `scene` would give this again.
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

    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.layers.iter().filter_map(|open| open.source.as_ref().err())
    }
}

impl OpenLayer {
    pub fn role(&self) -> Option<Role> {
        self.source.as_ref().ok().map(Source::role)
    }

    pub(super) fn raster(&self, role: Role) -> Option<Arc<Raster>> {
        match &self.source {
            Ok(Source::Raster(raster)) if self.layer.visible && raster.role() == role => Some(raster.clone()),
            _ => None,
        }
    }

    /// Gives the value, or marks the layer as refused.
    pub(super) fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.source = Err(error)).ok()
    }

    pub(super) fn warn_off_ground(&mut self) {
        let key = self.layer.key();
        self.findings
            .warnings
            .push(format!("it lies outside the elevation, so nothing of it shows; if it should not, set {key}.crs"));
    }
}

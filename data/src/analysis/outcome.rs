//! The result of an analysis: statistics, remarks, and optionally a raster or a profile.

use std::sync::Arc;

use super::terrain::Terrain;
use super::{Map, Sightline, Station};
use crate::scene::Quantity;

/// Everything that one analysis computed.
#[derive(Default)]
pub struct Outcome {
    /// The names of the DEMs that were read, with the cell size of the finest.
    pub dem: String,
    /// The statistics, in display order.
    pub figures: Vec<Figure>,
    /// Notes for the user on the limits of the result, such as voids in the area.
    pub remarks: Vec<String>,
    /// The raster, for tools that compute a value at each sample.
    pub map: Option<Arc<Map>>,
    /// The elevation profile along the item's line. Empty for other items.
    pub section: Vec<Station>,
    /// The result of a line-of-sight item.
    pub sightline: Option<Sightline>,
}

/// One named number in a result, such as an area or a volume.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    /// The field name in JSON and in shapefiles. Shapefiles allow at most ten characters.
    pub key: &'static str,
    /// The name shown to the user.
    pub label: &'static str,
    pub quantity: Quantity,
    /// In metric units. NaN if unknown.
    pub value: f64,
}

impl Outcome {
    /// The value of the statistic with this key.
    pub fn figure(&self, key: &str) -> Option<f64> {
        self.figures.iter().find(|statistic| statistic.key == key).map(|statistic| statistic.value)
    }

    /// An empty result that names the DEMs of `dem`.
    pub(super) fn of(dem: &Terrain) -> Self {
        Self { dem: dem.name.clone(), ..Self::default() }
    }

    pub(super) fn with(mut self, key: &'static str, label: &'static str, quantity: Quantity, value: f64) -> Self {
        self.figures.push(Figure { key, label, quantity, value });
        self
    }

    pub(super) fn noting(mut self, applies: bool, remark: &str) -> Self {
        self.remarks.extend(applies.then(|| remark.into()));
        self
    }

    pub(super) fn mapped(self, raster: Map) -> Self {
        Self { map: Some(Arc::new(raster)), ..self }
    }
}

//! What a study finds: figures, remarks, and perhaps a map or a section.

use std::sync::Arc;

use super::terrain::Terrain;
use super::{Map, Sightline, Station};
use crate::scene::Quantity;

#[derive(Default)]
pub struct Outcome {
    /// The names of the DEMs that were read, with the finest one's cell.
    pub dem: String,
    pub figures: Vec<Figure>,
    /// What the figures leave out.
    pub remarks: Vec<String>,
    pub map: Option<Arc<Map>>,
    /// The ground along its line, if it has one.
    pub section: Vec<Station>,
    pub sightline: Option<Sightline>,
}

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    /// Its name in JSON and in a shapefile, which allows ten letters.
    pub key: &'static str,
    pub label: &'static str,
    pub quantity: Quantity,
    /// Metric. NaN is unknown.
    pub value: f64,
}

impl Outcome {
    pub fn figure(&self, key: &str) -> Option<f64> {
        self.figures.iter().find(|figure| figure.key == key).map(|figure| figure.value)
    }

    pub(super) fn of(terrain: &Terrain) -> Self {
        Self { dem: terrain.name.clone(), ..Self::default() }
    }

    pub(super) fn with(mut self, key: &'static str, label: &'static str, quantity: Quantity, value: f64) -> Self {
        self.figures.push(Figure { key, label, quantity, value });
        self
    }

    pub(super) fn noting(mut self, applies: bool, remark: &str) -> Self {
        self.remarks.extend(applies.then(|| remark.into()));
        self
    }

    pub(super) fn mapped(self, map: Map) -> Self {
        Self { map: Some(Arc::new(map)), ..self }
    }
}

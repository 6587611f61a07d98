//! The result of an analysis: statistics, remarks, and optionally a raster or a profile.

use std::sync::Arc;

use escarp_scene::Quantity;

use super::dem_reader::DemReader;
use super::{ResultRaster, Sightline, Station};

/// Everything that one analysis computed.
#[derive(Default)]
pub struct AnalysisResult {
    /// The names of the DEMs that were read, with the cell size of the finest.
    pub dem: String,
    /// The statistics, in display order.
    pub figures: Vec<Statistic>,
    /// Notes for the user on the limits of the result, such as voids in the area.
    pub remarks: Vec<String>,
    /// The raster, for tools that compute a value at each sample.
    pub map: Option<Arc<ResultRaster>>,
    /// The elevation profile along the item's line. Empty for other items.
    pub section: Vec<Station>,
    /// The result of a line-of-sight item.
    pub sightline: Option<Sightline>,
}

/// One named number in a result, such as an area or a volume.
#[derive(Clone, Copy, Debug)]
pub struct Statistic {
    /// The field name in JSON and in shapefiles. Shapefiles allow at most ten characters.
    pub key: &'static str,
    /// The name shown to the user.
    pub label: &'static str,
    pub quantity: Quantity,
    /// In metric units. NaN if unknown.
    pub value: f64,
}

impl AnalysisResult {
    /// The value of the statistic with this key.
    pub fn statistic(&self, key: &str) -> Option<f64> {
        self.figures.iter().find(|statistic| statistic.key == key).map(|statistic| statistic.value)
    }

    /// An empty result that names the DEMs of `dem`.
    pub(super) fn for_dem(dem: &DemReader) -> Self {
        Self { dem: dem.name.clone(), ..Self::default() }
    }

    pub(super) fn with_statistic(
        mut self,
        key: &'static str,
        label: &'static str,
        quantity: Quantity,
        value: f64,
    ) -> Self {
        self.figures.push(Statistic { key, label, quantity, value });
        self
    }

    pub(super) fn with_remark_if(mut self, applies: bool, remark: &str) -> Self {
        self.remarks.extend(applies.then(|| remark.into()));
        self
    }

    pub(super) fn with_remark(mut self, remark: Option<String>) -> Self {
        self.remarks.extend(remark);
        self
    }

    pub(super) fn with_raster(self, raster: ResultRaster) -> Self {
        Self { map: Some(Arc::new(raster)), ..self }
    }
}

//! The description of an opened layer, in the same form for every kind.

use std::collections::BTreeMap;

use escarp_core::{Diagnostic, Rect};
use serde::Serialize;

use crate::source::{FileVersions, Source};
use crate::space::Crs;

/// The facts about a layer that are known as soon as it is open.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LayerInfo {
    /// `None` if neither the file nor the layer's settings give a CRS.
    pub crs: Option<Crs>,
    /// The bounds of the data, in the coordinates of that CRS.
    pub extent: Rect,
    /// The attribution that the file states.
    pub attribution: Option<String>,
    /// The notes and warnings from opening the files.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Every file that was read. The layer is opened again when one of them changes.
    pub(crate) file_versions: FileVersions,
}

impl LayerInfo {
    pub(super) fn for_source(source: &Source, diagnostics: &[Diagnostic]) -> Self {
        Self {
            crs: source.crs().cloned(),
            extent: source.extent(),
            attribution: None,
            diagnostics: diagnostics.to_vec(),
            file_versions: source.file_versions().clone(),
        }
    }
}

/// The facts about a layer's contents that `escarp info` prints. The field names are its JSON keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LayerDetails {
    /// For a raster: the number of columns and rows.
    pub size: Option<[u32; 2]>,
    /// For a vector layer: the number of features.
    pub features: Option<usize>,
    /// For a vector layer: the names of the attribute fields.
    pub fields: Option<Vec<String>>,
    /// For a vector layer: the attribute values of the first feature.
    pub first_values: Option<Vec<String>>,
    /// For a CAD drawing: the names of its layers.
    pub drawing_layers: Option<Vec<String>>,
    /// For a model: the minimum and maximum corners of its bounding box, in the model's own coordinates.
    pub bounds: Option<[[f64; 3]; 2]>,
    /// The facts that only this layer's kind has, by their JSON key.
    #[serde(flatten)]
    pub other: BTreeMap<&'static str, String>,
}

//! The model kind: a CAD drawing or a 3D model. With the elevation role, it is interpolated into a DEM.

mod placing;

use std::sync::Arc;

use escarp_core::location::has_format;
use escarp_core::{Progress, Rect, Result};
use escarp_scene::fields::MODEL_FIELDS;
use escarp_scene::{FieldSpec, Layer, LayerEntry, Role, Unit};

use super::raster::{mosaic_data, must_be_raster};
use super::{
    FlatTerrainRequest, LayerContent, LayerData, LayerDetails, LayerInfo, LayerKind, PlaceContext, PlacedFeatures,
};
use crate::cache::Cache;
use crate::source::{MODEL_EXTENSIONS, Model, Mosaic, Source};
use crate::vector::ResolvedStyle;

/// The smallest margin of flat terrain around a model.
const MIN_FLAT_MARGIN_M: f64 = 1.0;

pub struct ModelKind;

impl LayerKind for ModelKind {
    fn name(&self) -> &'static str {
        "model"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &MODEL_EXTENSIONS
    }

    fn accepts(&self, layer: &Layer) -> bool {
        has_format(&layer.path, &MODEL_EXTENSIONS) && !must_be_raster(layer)
    }

    fn fields(&self) -> &'static [FieldSpec] {
        MODEL_FIELDS
    }

    fn open(&self, entry: &LayerEntry, _: &Cache, progress: &Progress) -> Result<Arc<dyn LayerData>> {
        let model = Arc::new(Model::open(entry)?);
        if entry.role == Some(Role::Elevation) {
            return Ok(mosaic_data(Mosaic::from_model(&model, entry, progress)?));
        }
        Ok(model_data(model))
    }
}

pub(super) fn model_data(model: Arc<Model>) -> Arc<dyn LayerData> {
    let info = LayerInfo::for_source(&Source::Model(model.clone()), &model.diagnostics);
    Arc::new(ModelData { model, info })
}

struct ModelData {
    model: Arc<Model>,
    info: LayerInfo,
}

impl LayerData for ModelData {
    fn info(&self) -> &LayerInfo {
        &self.info
    }

    fn details(&self) -> Result<LayerDetails> {
        let model = &self.model;
        let bounds = (!model.is_empty()).then(|| model.bounds());
        Ok(LayerDetails {
            drawing_layers: Some(model.layers.iter().map(|cad_layer| cad_layer.name.clone()).collect()),
            bounds: bounds.map(|bounds| [bounds.min.into(), bounds.max.into()]),
            ..LayerDetails::default()
        })
    }

    fn flat_terrain(&self, layer: &Layer) -> Result<FlatTerrainRequest> {
        let model = &self.model;
        let mut request = FlatTerrainRequest::covering(&self.info)?;
        let map_unit_m = request.unit_m();
        let model_unit_m = layer.unit.map(Unit::metres).or(model.unit_m).unwrap_or(map_unit_m);
        let scale = if model.map_from_model.is_some() { 1.0 } else { model_unit_m / map_unit_m };
        request.extent = Rect { min: request.extent.min * scale, max: request.extent.max * scale };
        let lowest = model.bounds().min;
        request.lowest_m = Some(match model.map_from_model {
            Some(map_from_model) => map_from_model.transform_point3(lowest).z,
            None => lowest.z * model_unit_m,
        });
        Ok(request.with_margin(MIN_FLAT_MARGIN_M))
    }

    fn place(&self, entry: &LayerEntry, context: &mut PlaceContext) -> Result<Vec<LayerContent>> {
        if self.model.is_empty() {
            return Ok(Vec::new());
        }
        let placed = placing::place_model(&self.model, entry, context)?;
        context.progress.check()?;
        let linework = placed.linework(context.terrain()?, entry, context.terrain_height).map(|features| {
            let style = ResolvedStyle::for_drawing(entry);
            LayerContent::Vectors(Box::new(PlacedFeatures { features, style, symbol: None }))
        });
        Ok([LayerContent::Model(Box::new(placed))].into_iter().chain(linework).collect())
    }

    /// Faces are positioned at draw time, but linework is cut into tiles at its position.
    fn applies_placements_per_frame(&self) -> bool {
        self.model.linework.is_empty()
    }

    fn source(&self) -> Option<Source> {
        Some(Source::Model(self.model.clone()))
    }
}

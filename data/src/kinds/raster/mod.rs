//! The raster kind: a DEM or imagery, from one file, from a mosaic of tiles, or from a web map.

mod discovery;
mod grouping;

use std::sync::Arc;

use escarp_core::location::{has_format, is_web_map};
use escarp_core::{Progress, Result};
use escarp_scene::fields::RASTER_FIELDS;
use escarp_scene::{FieldSpec, Layer, LayerEntry, Role};

use super::{FoundFiles, LayerContent, LayerData, LayerDetails, LayerInfo, LayerKind, PlaceContext};
use crate::cache::Cache;
use crate::source::{MODEL_EXTENSIONS, Mosaic, RASTER_EXTENSIONS, Source, VECTOR_EXTENSIONS, XyzFile, is_text_file};

pub struct RasterKind;

impl LayerKind for RasterKind {
    fn name(&self) -> &'static str {
        "raster"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &RASTER_EXTENSIONS
    }

    /// GDAL reads far more raster formats than file dialogs list, so this accepts any file that is not of another kind.
    fn accepts(&self, layer: &Layer) -> bool {
        let path = &layer.path;
        let may_hold_tiles = has_format(path, &["gpkg"]) && layer.table.is_none();
        let is_vector = layer.role == Some(Role::Vector) || (has_format(path, &VECTOR_EXTENSIONS) && !may_hold_tiles);
        must_be_raster(layer) || !(is_vector || has_format(path, &MODEL_EXTENSIONS))
    }

    fn recognises(&self, layer: &Layer) -> bool {
        is_text_file(&layer.path) && XyzFile::may_be_grid(layer)
    }

    fn fields(&self) -> &'static [FieldSpec] {
        RASTER_FIELDS
    }

    fn layers_in(&self, found: FoundFiles, progress: &Progress) -> Result<Vec<LayerEntry>> {
        Ok(discovery::raster_layers(found, progress)?.into_iter().map(Into::into).collect())
    }

    fn open(&self, entry: &LayerEntry, cache: &Cache, progress: &Progress) -> Result<Arc<dyn LayerData>> {
        Ok(mosaic_data(Mosaic::load(entry, cache, progress)?))
    }
}

/// Whether a layer is a mosaic, a subdataset or a web map. Its path then says nothing about its kind.
pub(super) fn must_be_raster(layer: &Layer) -> bool {
    !layer.parts.is_empty() || layer.variable.is_some() || is_web_map(&layer.path)
}

/// The data of a layer that is one mosaic. A kind that interpolates a DEM from its own geometry returns this too.
pub(super) fn mosaic_data(mosaic: Mosaic) -> Arc<dyn LayerData> {
    let mosaic = Arc::new(mosaic);
    let info = LayerInfo {
        attribution: mosaic.traits.attribution.clone(),
        ..LayerInfo::for_source(&Source::Raster(mosaic.clone()), &mosaic.traits.diagnostics)
    };
    Arc::new(RasterData { mosaic, info })
}

struct RasterData {
    mosaic: Arc<Mosaic>,
    info: LayerInfo,
}

impl LayerData for RasterData {
    fn info(&self) -> &LayerInfo {
        &self.info
    }

    fn details(&self) -> Result<LayerDetails> {
        Ok(LayerDetails { size: Some(self.mosaic.main().size.into()), ..LayerDetails::default() })
    }

    fn mosaic(&self) -> Option<&Arc<Mosaic>> {
        Some(&self.mosaic)
    }

    fn place(&self, _: &LayerEntry, _: &mut PlaceContext) -> Result<Vec<LayerContent>> {
        let mosaic = self.mosaic.clone();
        Ok(vec![if mosaic.is_dem() { LayerContent::Elevation(mosaic) } else { LayerContent::Imagery(mosaic) }])
    }

    fn source(&self) -> Option<Source> {
        Some(Source::Raster(self.mosaic.clone()))
    }
}

//! The vector kind: one table of points, lines and polygons. With the elevation role, it is interpolated into a DEM.

mod discovery;
mod placing;

use std::path::Path;
use std::sync::Arc;

use escarp_core::location::{has_format, is_url};
use escarp_core::{Error, Progress, Result};
use escarp_scene::fields::VECTOR_FIELDS;
use escarp_scene::{FieldSpec, Layer, LayerEntry, Role};

use super::raster::{mosaic_data, must_be_raster};
use super::{
    FlatTerrainRequest, FoundFiles, LayerContent, LayerData, LayerDetails, LayerInfo, LayerKind, PlaceContext,
};
use crate::cache::Cache;
use crate::driver;
use crate::source::{
    MODEL_EXTENSIONS, Mosaic, RASTER_EXTENSIONS, Source, Table, VECTOR_EXTENSIONS, XyzFile, archive, is_text_file,
};
use crate::space::Crs;
use crate::vector::ModelSymbol;

/// The smallest margin of flat terrain around a layer's features.
const MIN_FLAT_MARGIN_M: f64 = 50.0;

pub struct VectorLayerKind;

impl LayerKind for VectorLayerKind {
    fn name(&self) -> &'static str {
        "vector"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &VECTOR_EXTENSIONS
    }

    /// GDAL reads far more vector formats than file dialogs list, so this accepts any file that may be one.
    fn accepts(&self, layer: &Layer) -> bool {
        let path = &layer.path;
        // An unknown URL is taken for a raster, since each further guess would cost requests.
        let may_be_vector = has_table_extension(path) || !(is_url(path) || has_only_rasters(path));
        (may_be_vector || layer.role == Some(Role::Vector))
            && !has_format(path, &MODEL_EXTENSIONS)
            && !must_be_raster(layer)
    }

    /// A file that GDAL can read both ways, such as a PDF or a netCDF file, is a raster if it has one.
    fn recognises(&self, layer: &Layer) -> bool {
        let path = &layer.path;
        if is_url(path) || !self.accepts(layer) {
            return false;
        }
        let gdal_path = archive::to_gdal_path(path);
        if is_text_file(path) {
            return !XyzFile::is_other_raster(path) && !XyzFile::may_be_grid(layer);
        }
        let is_vector = |driver| !driver::reads_rasters(&driver) || driver::open_raster(&gdal_path).is_err();
        has_table_extension(path) || driver::identify_vector(&gdal_path).is_some_and(is_vector)
    }

    fn fields(&self) -> &'static [FieldSpec] {
        VECTOR_FIELDS
    }

    fn layers_in(&self, found: FoundFiles, progress: &Progress) -> Result<Vec<LayerEntry>> {
        Ok(discovery::vector_layers(found, progress)?.into_iter().map(Into::into).collect())
    }

    fn open(&self, entry: &LayerEntry, cache: &Cache, progress: &Progress) -> Result<Arc<dyn LayerData>> {
        let is_xyz = entry.role != Some(Role::Vector) && is_text_file(&entry.path) && XyzFile::may_be_grid(entry);
        if is_xyz {
            match Mosaic::load(entry, cache, progress) {
                // The points are not on a grid.
                Err(Error::Unsettled { .. }) => {}
                grid => return grid.map(mosaic_data),
            }
        }
        let table = Arc::new(Table::load(entry, progress)?);
        if entry.role == Some(Role::Elevation) || (is_xyz && has_format(&entry.path, &["xyz"])) {
            return Ok(mosaic_data(Mosaic::from_table(&table, entry, progress)?));
        }
        Ok(vector_data(table, None))
    }
}

/// `served_symbol` is the model that a server sent for the layer's points.
pub(super) fn vector_data(table: Arc<Table>, served_symbol: Option<ModelSymbol>) -> Arc<dyn LayerData> {
    let info = LayerInfo::for_source(&Source::Table(table.clone()), &table.diagnostics);
    Arc::new(VectorData { table, served_symbol, info })
}

/// Whether a file's name suggests that it is a table, and not a raster.
pub(super) fn has_table_extension(path: &Path) -> bool {
    has_format(path, &VECTOR_EXTENSIONS) || is_text_file(path)
}

fn has_only_rasters(path: &Path) -> bool {
    has_format(path, &RASTER_EXTENSIONS) && !has_format(path, &["vrt", "nc"])
}

struct VectorData {
    table: Arc<Table>,
    served_symbol: Option<ModelSymbol>,
    info: LayerInfo,
}

impl LayerData for VectorData {
    fn info(&self) -> &LayerInfo {
        &self.info
    }

    fn details(&self) -> Result<LayerDetails> {
        let table = &self.table;
        Ok(LayerDetails {
            features: Some(table.count("")?),
            fields: Some(table.fields.iter().map(|field| field.name.clone()).collect()),
            first_values: table.sample.first().map(|feature| feature.values.clone()),
            ..LayerDetails::default()
        })
    }

    fn flat_terrain(&self, layer: &Layer) -> Result<FlatTerrainRequest> {
        let table = &self.table;
        let mut request = FlatTerrainRequest::covering(&self.info)?;
        let looks_like_degrees =
            table.extent.corners().into_iter().all(Crs::may_be_degrees) && table.extent.size().max_element() < 1.0;
        if table.crs.is_none() && looks_like_degrees {
            request.crs = Crs::parse("EPSG:4326")?;
        }
        let z_unit_m = table.vertical.z_unit_m(layer, &request.crs);
        request.lowest_m = table.z_range.map(|[min, max]| (min * z_unit_m).min(max * z_unit_m));
        Ok(request.with_margin(MIN_FLAT_MARGIN_M))
    }

    fn place(&self, entry: &LayerEntry, context: &mut PlaceContext) -> Result<Vec<LayerContent>> {
        Ok(vec![placing::place_table(&self.table, self.served_symbol.as_ref(), entry, context)?])
    }

    fn source(&self) -> Option<Source> {
        Some(Source::Table(self.table.clone()))
    }
}

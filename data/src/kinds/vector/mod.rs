//! The vector kind: one table of points, lines and polygons. With the elevation role, it is interpolated into a DEM.

mod placing;

use std::sync::Arc;

use escarp_core::location::has_extension;
use escarp_core::{Progress, Result};
use escarp_scene::fields::VECTOR_FIELDS;
use escarp_scene::{FieldSpec, Layer, LayerEntry, Role};

use super::raster::{mosaic_data, must_be_raster};
use super::{
    FlatTerrainRequest, FoundFiles, LayerContent, LayerData, LayerDetails, LayerInfo, LayerKind, PlaceContext,
};
use crate::cache::Cache;
use crate::source::{MODEL_EXTENSIONS, Mosaic, RasterFile, Source, Table, VECTOR_EXTENSIONS};
use crate::space::Crs;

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

    /// A text file may be a table of coordinates. If it is not, the raster kind tries it as an ASCII grid.
    fn accepts(&self, layer: &Layer) -> bool {
        let path = &layer.path;
        let may_be_table = has_extension(path, &VECTOR_EXTENSIONS) || has_extension(path, &["txt"]);
        let is_set_as_vector = layer.role == Some(Role::Vector) && !has_extension(path, &MODEL_EXTENSIONS);
        (may_be_table || is_set_as_vector) && !must_be_raster(layer)
    }

    fn fields(&self) -> &'static [FieldSpec] {
        VECTOR_FIELDS
    }

    fn layers_in(&self, found: FoundFiles, progress: &Progress) -> Result<Vec<LayerEntry>> {
        let mut layers = Vec::new();
        for path in found.paths {
            progress.check()?;
            // In a folder, files of these types are often metadata, so they are kept only if they contain geometries.
            let may_be_metadata = found.container.is_some() && has_extension(path, &["csv", "tsv", "json"]);
            if !may_be_metadata || Table::is_vector_file(path) {
                layers.extend(layers_in_file(Layer::from_path(path)).into_iter().map(LayerEntry::from));
            }
        }
        Ok(layers)
    }

    fn open(&self, entry: &LayerEntry, _: &Cache, progress: &Progress) -> Result<Arc<dyn LayerData>> {
        let table = Arc::new(Table::load(entry, progress)?);
        if entry.role == Some(Role::Elevation) {
            return Ok(mosaic_data(Mosaic::from_table(&table, entry, progress)?));
        }
        let info = LayerInfo::for_source(&Source::Table(table.clone()), &table.diagnostics);
        Ok(Arc::new(VectorData { table, info }))
    }
}

/// Creates one layer for each table and each raster if the file contains several. Otherwise returns `file_layer`.
fn layers_in_file(file_layer: Layer) -> Vec<Layer> {
    let path = &file_layer.path;
    let may_hold_several = has_extension(path, &["gpkg", "kml", "kmz", "gpx", "gml", "gdb"]);
    let tables = may_hold_several.then(|| Table::names_in(path).ok()).flatten().unwrap_or_default();
    let rasters = if has_extension(path, &["gpkg"]) { RasterFile::names_in(path) } else { Vec::new() };
    let sublayer = |name: &str| Layer { name: format!("{}/{name}", file_layer.name), ..file_layer.clone() };
    let tables = tables.iter().map(|name| Layer { table: Some(name.clone()), ..sublayer(name) });
    let rasters = rasters.iter().map(|name| Layer { variable: Some(name.clone()), ..sublayer(name) });
    let sublayers: Vec<_> = tables.chain(rasters).collect();
    if sublayers.len() > 1 { sublayers } else { vec![file_layer] }
}

struct VectorData {
    table: Arc<Table>,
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
        let features = table.sample.iter().filter(|feature| feature.altitude.is_none());
        let heights = features.flat_map(|feature| feature.points()).map(|point| point.z);
        let z_unit_m = table.vertical.z_unit_m(layer, &request.crs);
        request.lowest_m = heights.filter(|z| *z != 0.0 && z.abs() < 1e9).map(|z| z * z_unit_m).reduce(f64::min);
        Ok(request.with_margin(MIN_FLAT_MARGIN_M))
    }

    fn place(&self, entry: &LayerEntry, context: &mut PlaceContext) -> Result<Vec<LayerContent>> {
        Ok(vec![placing::place_table(&self.table, entry, context)?])
    }

    fn source(&self) -> Option<Source> {
        Some(Source::Table(self.table.clone()))
    }
}

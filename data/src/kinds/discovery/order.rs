//! The order in which newly found layers are stacked.

use std::cmp::Reverse;

use escarp_core::Progress;
use escarp_core::location::{has_format, is_url, is_web_map};
use escarp_scene::{Layer, LayerEntry};

use crate::cache::Cache;
use crate::kinds::LayerKind;
use crate::kinds::raster::RasterKind;
use crate::kinds::registry::kind_for_file;
use crate::source::kml::is_kml;
use crate::source::{RasterFile, VECTOR_EXTENSIONS};
use crate::space::body_radius_m;

/// Vector layers come first, so that they get the first default colours. Web maps go under other rasters, a bare-earth
/// DEM goes above a surface model (DSM), and a smaller raster goes above a larger raster.
pub fn sort_bottom_first(layers: &mut [LayerEntry], cache: &Cache, progress: &Progress) {
    // With only two rasters, one is nearly always the DEM, so their order does not matter.
    let has_many_rasters = layers.iter().filter(|layer| may_be_raster(&layer.path)).count() > 2;
    layers.sort_by_cached_key(|layer| {
        let is_vector =
            layer.table.is_some() || (has_format(&layer.path, &VECTOR_EXTENSIONS) && !is_kml_overlay(layer));
        let is_dsm = layer.name.to_lowercase().contains("dsm");
        let reads_area = has_many_rasters && progress.check().is_ok();
        let area = reads_area.then(|| log2_area(layer, cache, progress)).flatten().unwrap_or(i32::MAX);
        (!is_vector, !is_web_map(&layer.path), is_kml_overlay(layer), !is_dsm, Reverse(area), layer.path.clone())
    });
}

/// An overlay is drawn over a base map, so it goes above all other imagery.
fn is_kml_overlay(layer: &Layer) -> bool {
    is_kml(&layer.path) && layer.variable.is_some()
}

fn may_be_raster(path: &std::path::Path) -> bool {
    kind_for_file(path).name() == RasterKind.name()
}

/// The base-2 logarithm of a local raster's approximate area in square metres. `None` for other layers.
fn log2_area(layer: &Layer, cache: &Cache, progress: &Progress) -> Option<i32> {
    let path = layer.parts.first().map_or(layer.path.clone(), |part| layer.path.join(part));
    let file =
        (may_be_raster(&path) && !is_url(&path)).then(|| RasterFile::load(&path, layer, cache, progress).ok())??;
    let spatial_ref = &file.georeference.spatial_ref;
    let unit_m =
        if spatial_ref.is_geographic() { body_radius_m(spatial_ref).to_radians() } else { spatial_ref.linear_units() };
    let file_area_m2 = file.georeference.extent(file.size).area() * unit_m * unit_m;
    let file_count = layer.parts.len().max(1);
    Some((file_area_m2 * file_count as f64).log2() as i32)
}

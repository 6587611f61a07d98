//! Decides which of a folder's tables of unnamed numbers are survey points. The others are logs, budgets and the like.

use escarp_core::Progress;
use escarp_core::location::{has_format, is_url};
use escarp_scene::LayerEntry;

use crate::cache::Cache;
use crate::kinds::LayerKind;
use crate::kinds::vector::VectorLayerKind;
use crate::source::{
    ColumnOrder, GeorefStatus, Ground, RasterFile, VECTOR_EXTENSIONS, XyzFile, column_orders, is_text_file,
    orders_on_ground,
};
use crate::space::Crs;

/// Adds the layers that were `found` in one container to `kept`, but for tables with no header that do not lie on the
/// rasters of either. With no rasters, such a table is kept only if it has map coordinates and the container nothing else.
pub fn add_unless_other_numbers(
    kept: &mut Vec<LayerEntry>,
    found: Vec<LayerEntry>,
    cache: &Cache,
    progress: &Progress,
) {
    let with_orders = found.into_iter().map(|entry| (unnamed_column_orders(&entry, progress), entry));
    let (certain, doubtful): (Vec<_>, Vec<_>) = with_orders.partition(|(orders, _)| orders.is_empty());
    let has_other_data = !certain.is_empty();
    kept.extend(certain.into_iter().map(|(_, entry)| entry));
    if doubtful.is_empty() {
        return;
    }
    let ground = raster_extents(kept, cache, progress);
    for (orders, entry) in doubtful {
        let has_map_coordinates = orders.iter().any(ColumnOrder::has_map_coordinates);
        let is_survey = match orders_on_ground(&orders, &entry, &ground).len() {
            0 => has_map_coordinates && ground.is_empty() && !has_other_data,
            1 => true,
            _ => has_map_coordinates,
        };
        kept.extend(is_survey.then_some(entry));
    }
}

/// Empty for any layer but a table that names no coordinates.
fn unnamed_column_orders(entry: &LayerEntry, progress: &Progress) -> Vec<ColumnOrder> {
    let path = &entry.path;
    let is_text_raster = || has_format(path, &["xyz"]) || XyzFile::may_be_grid(entry) || XyzFile::is_other_raster(path);
    let may_lack_names = match is_text_file(path) {
        true => !is_text_raster(),
        false => !has_format(path, &VECTOR_EXTENSIONS) && entry.parts.is_empty() && VectorLayerKind.recognises(entry),
    };
    if may_lack_names { column_orders(entry, progress).unwrap_or_default() } else { Vec::new() }
}

/// The combined extent of the local rasters in each CRS.
fn raster_extents(layers: &[LayerEntry], cache: &Cache, progress: &Progress) -> Vec<Ground> {
    let mut ground: Vec<Ground> = Vec::new();
    for layer in layers.iter().filter(|layer| !is_url(&layer.path)) {
        let parts = layer.parts.iter().map(|part| layer.path.join(part));
        let paths = parts.chain(layer.parts.is_empty().then(|| layer.path.clone()));
        for file in paths
            .take_while(|_| progress.check().is_ok())
            .flat_map(|path| RasterFile::load(&path, layer, cache, progress))
        {
            let georeference = &file.georeference;
            let crs = match georeference.status {
                GeorefStatus::Known => Crs::from_spatial_ref(&georeference.spatial_ref).ok(),
                GeorefStatus::Unstated => None,
                GeorefStatus::Bare => continue,
            };
            let extent = georeference.extent(file.size);
            match ground.iter_mut().find(|known| known.crs == crs) {
                Some(known) => known.extent = known.extent.union(extent),
                None => ground.push(Ground { crs, extent }),
            }
        }
    }
    ground
}

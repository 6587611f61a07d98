//! Opens the DEMs and the imagery of a served scene. Nothing is fetched until a tile is read.

use std::sync::Arc;

use escarp_core::Result;

use super::invalid;
use super::project::served_frame;
use crate::kinds::LayerData;
use crate::kinds::raster::mosaic_data;
use crate::source::served::{MosaicDescription, SceneConnection, ServedTiles, TerrainDescription, TilesDescription};
use crate::source::{FileVersions, Mosaic, Raster};

pub fn open_elevation(
    scene: &SceneConnection,
    mosaic: &MosaicDescription,
    versions: FileVersions,
) -> Result<Arc<dyn LayerData>> {
    let open_tiles = |TerrainDescription { tiles, inputs }: &TerrainDescription| {
        ServedTiles::new(scene, tiles, inputs.clone()).filter(|_| !inputs.is_empty()).ok_or_else(|| invalid(scene))
    };
    let terrain = scene.manifest.terrain.as_ref().map(open_tiles).transpose()?;
    let rasters = mosaic.rasters.iter().map(|raster| Raster::served_dem(scene, raster, terrain.as_ref()));
    layer_data(scene, mosaic, rasters.collect(), versions)
}

pub fn open_imagery(
    scene: &SceneConnection,
    mosaic: &MosaicDescription,
    tiles: Option<&TilesDescription>,
    versions: FileVersions,
) -> Result<Arc<dyn LayerData>> {
    let frame = served_frame(scene)?;
    let tiles =
        tiles.map(|tiles| ServedTiles::new(scene, tiles, Vec::new()).ok_or_else(|| invalid(scene))).transpose()?;
    let rasters = mosaic.rasters.iter().map(|raster| Raster::served_image(scene, raster, tiles.as_ref(), &frame));
    layer_data(scene, mosaic, rasters.collect(), versions)
}

fn layer_data(
    scene: &SceneConnection,
    mosaic: &MosaicDescription,
    rasters: Option<Vec<Arc<Raster>>>,
    versions: FileVersions,
) -> Result<Arc<dyn LayerData>> {
    rasters
        .and_then(|rasters| Mosaic::served(rasters, mosaic.stretch, versions))
        .map(mosaic_data)
        .ok_or_else(|| invalid(scene))
}

//! Opens the DEMs and the imagery of a served scene. Nothing is fetched until a tile is read.

use std::sync::Arc;

use escarp_core::Result;

use super::DescriptionOpener;
use crate::kinds::LayerData;
use crate::kinds::raster::mosaic_data;
use crate::source::served::{MosaicDescription, ServedTiles, TerrainDescription, TilesDescription};
use crate::source::{Mosaic, Raster};
use crate::space::LocalFrame;

impl DescriptionOpener<'_> {
    pub(super) fn open_elevation(&self, mosaic: &MosaicDescription) -> Result<Arc<dyn LayerData>> {
        let open_tiles = |TerrainDescription { tiles, inputs }: &TerrainDescription| {
            let tiles = ServedTiles::new(self.client, tiles, inputs.clone());
            tiles.filter(|_| !inputs.is_empty()).ok_or_else(|| self.invalid())
        };
        let terrain = self.terrain.map(open_tiles).transpose()?;
        let rasters = mosaic.rasters.iter().map(|raster| Raster::served_dem(self.client, raster, terrain.as_ref()));
        self.mosaic_data(mosaic, rasters.collect())
    }

    pub(super) fn open_imagery(
        &self,
        mosaic: &MosaicDescription,
        tiles: Option<&TilesDescription>,
    ) -> Result<Arc<dyn LayerData>> {
        let frame =
            self.frame.filter(|frame| frame.is_self_contained()).map(LocalFrame::from).ok_or_else(|| self.invalid())?;
        let open_tiles = |tiles| ServedTiles::new(self.client, tiles, Vec::new()).ok_or_else(|| self.invalid());
        let tiles = tiles.map(open_tiles).transpose()?;
        let rasters =
            mosaic.rasters.iter().map(|raster| Raster::served_image(self.client, raster, tiles.as_ref(), &frame));
        self.mosaic_data(mosaic, rasters.collect())
    }

    fn mosaic_data(&self, mosaic: &MosaicDescription, rasters: Option<Vec<Arc<Raster>>>) -> Result<Arc<dyn LayerData>> {
        let mosaic = rasters.and_then(|rasters| Mosaic::served(rasters, mosaic.stretch, self.versions.clone()));
        mosaic.map(mosaic_data).ok_or_else(|| self.invalid())
    }
}

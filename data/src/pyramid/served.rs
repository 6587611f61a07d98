//! Takes a pyramid's tiles from a served scene, where that has them for the same sources and the same grid.

use std::sync::Arc;

use escarp_core::{Grid, Progress, Result, TileKey};
use escarp_tiles::coding::CodingError;
use escarp_tiles::{Arrival, Need, ProgressiveSource, Requester, Tile};

use super::raster::{Pyramid, RasterTile};
use super::sources::PyramidInput;
use crate::source::served::ServedTiles;
use crate::space::LocalFrame;

/// The served tiles that were made from exactly these inputs, on this grid.
pub(super) fn served_tiles(frame: &LocalFrame, grid: Grid, inputs: &[PyramidInput]) -> Option<Arc<ServedTiles>> {
    let tiles_of = |input: &PyramidInput| input.placed.raster.served.as_ref()?.tiles.clone();
    let tiles = tiles_of(inputs.first()?)?;
    // An imagery layer's inputs are always its own rasters, so its tiles list none.
    let has_same_inputs =
        tiles.inputs.is_empty() || inputs.iter().map(PyramidInput::served_ids).eq(tiles.inputs.clone());
    (has_same_inputs && tiles.fits(frame, grid)).then_some(tiles)
}

impl<T: RasterTile> Pyramid<T> {
    /// The layers whose tiles are served.
    pub(crate) fn served_layers(&self) -> impl Iterator<Item = &Arc<ServedTiles>> {
        self.layers.iter().filter(|layer| layer.opacity > 0.0).filter_map(|layer| layer.stored.served.as_ref())
    }

    /// Waits for the first quality layer of the root, if it is served. A server that has just started may take a while.
    pub(crate) fn wait_for_root(&self, progress: &Progress) -> Result<()> {
        let need = Need::new(CodingError::ANY, f32::INFINITY);
        self.served_layers()
            .try_for_each(|tiles| tiles.set.fetch_all(&[(tiles.coverage.root, need)], progress).map(drop))
    }
}

impl<T: RasterTile> ProgressiveSource for Pyramid<T> {
    fn request(&self, requester: &Arc<Requester>, needs: &[(TileKey, Need)]) {
        for tiles in self.served_layers() {
            let in_layer: Vec<_> = needs.iter().filter_map(|&(key, need)| Some((tiles.tile_for(key)?, need))).collect();
            tiles.set.request(requester, &in_layer);
        }
    }

    fn arrival(&self, key: TileKey, need: Need) -> Arrival {
        let arrivals = self.served_layers().filter_map(|tiles| Some(tiles.set.arrival(tiles.tile_for(key)?, need)));
        arrivals.fold(Arrival { revision: 1, is_sufficient: true, failure: None }, Arrival::combined)
    }

    fn load_arrived(&self, key: TileKey) -> Result<Tile> {
        self.tile_within(key, CodingError::ANY).map(T::into_tile)
    }
}

//! A tile of any kind, its id, and the interface through which tiles are loaded.

use escarp_core::{Progress, PyramidId, Result, TileKey};

use crate::{HeightTile, ImageTile, ProgressiveSource, VectorTile};

/// Identifies one tile of one pyramid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TileId {
    pub pyramid: PyramidId,
    pub key: TileKey,
}

/// A loaded tile of any kind.
pub enum Tile {
    Heights(HeightTile),
    Image {
        tile: ImageTile,
        /// Whether the tile is known to have a uniform colour, so that finer tiles would add no detail.
        is_even: bool,
    },
    Vector(VectorTile),
}

/// The interface through which the pager loads tiles from a pyramid of any kind.
pub trait TileSource: Send + Sync {
    fn id(&self) -> PyramidId;

    /// Whether loading this tile now gives the final tile. Otherwise it gives a provisional tile: an approximation that
    /// is shown until the pyramid is built.
    fn is_final(&self, key: TileKey) -> bool;

    fn load(&self, key: TileKey) -> Result<Tile>;

    /// Like [`Self::load`], but may return `Error::Cancelled` once `progress` is cancelled. A source overrides this if
    /// a load can take long, as when the first load reads a whole file.
    fn load_with(&self, key: TileKey, _progress: &Progress) -> Result<Tile> {
        self.load(key)
    }

    /// Like [`Self::load_with`], but also returns the tile's [coarsening](crate::VectorTileSummary::coarsening). A source
    /// overrides this if it keeps its tiles small by giving them less detail.
    fn load_with_coarsening(&self, key: TileKey, progress: &Progress) -> Result<(Tile, f64)> {
        Ok((self.load_with(key, progress)?, 1.0))
    }

    /// The ids of the passes over a whole file that a load may run or wait for. Sources can share a pass, as a layer's
    /// lines and labels share its index. The pager cancels a load when no source needs one of its passes any more.
    fn pass_ids(&self) -> Vec<PyramidId> {
        Vec::new()
    }

    /// The interface that the pager uses in place of [`Self::load`], if the tiles arrive in quality layers.
    fn progressive(&self) -> Option<&dyn ProgressiveSource> {
        None
    }
}

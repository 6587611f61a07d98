//! Tile pyramids (quadtrees of tiles) built from raster sources: one for heights and one for imagery.
//! The `vector` module builds its own pyramids.
//!
//! A raster pyramid's leaves are read from the sources, and every other tile is merged from its four children.
//! The [build pass](Pyramid::prepare) stores the merged levels in the [`Cache`]. Until that pass ends, coarse tiles
//! are provisional: they come from a sparse read, which uses overviews or skips pixels.

mod bounds;
mod build_pass;
mod cache;
mod composite;
mod coverage;
mod heights;
mod imagery;
mod point_grid;
mod raster;
mod slope_map;
mod sources;
mod store;
mod terrace_filter;
#[cfg(test)]
mod tests;
mod texels;
mod warp;

pub use bounds::HeightBounds;
pub use cache::{Cache, CacheUsage};
pub use coverage::Coverage;
pub use escarp_core::{Progress, PyramidId};
pub use heights::{HeightSamples, HeightTile, TILE_SAMPLES};
pub use imagery::ImageTile;
pub(crate) use imagery::blend_over;
pub(crate) use point_grid::PointGrid;
pub use raster::{Pyramid, RasterTile};
pub use slope_map::SLOPE_SOFTNESS;
pub use sources::PyramidInput;
pub(crate) use sources::Sources;
pub use texels::{BORDER, MIP_COUNT, TEXELS, Texels};

use crate::Result;
use crate::space::TileKey;
use crate::vector::VectorTile;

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

    /// Whether loading this tile now gives the final tile rather than a provisional tile.
    fn is_final(&self, key: TileKey) -> bool;

    fn load(&self, key: TileKey) -> Result<Tile>;
}

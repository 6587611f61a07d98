//! Sources cut into quadtrees of tiles: one for heights and one for imagery. Vectors make their own.
//!
//! A raster pyramid's leaves are read from the sources, and every other tile is the merge of its
//! four children. One [pass](Pyramid::prepare) stores the merged levels in the [`Cache`]; until it
//! ends, a sparse read stands in for them.

mod bounds;
mod cache;
mod compose;
mod coverage;
mod heights;
mod imagery;
mod lattice;
mod pass;
mod progress;
mod raster;
mod relief;
mod sources;
mod store;
mod terraces;
#[cfg(test)]
mod tests;
mod texels;
mod warp;

use std::fmt::Debug;

pub use bounds::Bounds;
pub use cache::{Cache, CacheUsage};
pub use coverage::Coverage;
pub use heights::{HeightTile, Surface, TILE_SAMPLES};
pub use imagery::ImageTile;
pub(crate) use imagery::over;
pub(crate) use lattice::Lattice;
pub use progress::Progress;
pub use raster::{Pyramid, RasterTile};
pub use relief::SLOPE_SOFTNESS;
pub use sources::Laid;
pub(crate) use sources::Sources;
pub use texels::{BORDER, MIP_COUNT, TEXELS, Texels};

use crate::Result;
use crate::space::TileKey;
use crate::vector::VectorTile;

/// Names a pyramid by all that goes into it, so that equal ids mean equal tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PyramidId(pub u64);

impl PyramidId {
    pub(crate) fn of(ingredients: impl Debug) -> Self {
        Self(twox_hash::XxHash3_64::oneshot(format!("{ingredients:?}").as_bytes()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TileId {
    pub pyramid: PyramidId,
    pub key: TileKey,
}

pub enum Tile {
    Heights(HeightTile),
    Image {
        tile: ImageTile,
        /// Whether it is known to be the same all over, so that finer tiles would add nothing.
        is_even: bool,
    },
    Vector(VectorTile),
}

/// A pyramid of any kind, as the pager sees it.
pub trait TileSource: Send + Sync {
    fn id(&self) -> PyramidId;

    /// Whether loading this tile now gives its final form, and not a stand-in.
    fn is_final(&self, key: TileKey) -> bool;

    fn load(&self, key: TileKey) -> Result<Tile>;
}

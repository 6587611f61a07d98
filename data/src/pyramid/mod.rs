//! Sources cut into quadtrees of tiles: one each for heights, imagery, water and every line layer.
//!
//! A raster pyramid's leaves are read from the sources, and every other tile is the merge of its
//! four children. One [pass](Pyramid::prepare) stores the merged levels in the [`Cache`]; until it
//! ends, a sparse read stands in for them.

mod bounds;
mod cache;
mod coverage;
mod heights;
mod imagery;
mod lines;
mod pass;
mod raster;
mod spool;
mod store;
mod terraces;
#[cfg(test)]
mod tests;
mod texels;
mod warp;
mod water;

use std::fmt::Debug;

pub use bounds::Bounds;
pub use cache::Cache;
pub use coverage::Coverage;
pub use heights::{HeightTile, SLOPE_SOFTNESS, Surface, TILE_SAMPLES};
pub use imagery::ImageTile;
pub use lines::{LinePyramid, LineTile};
pub use pass::Progress;
pub use raster::{Pyramid, RasterTile};
pub use texels::{BORDER, MIP_COUNT, TEXELS, Texels};
pub use water::WaterPyramid;

use crate::Result;
use crate::space::TileKey;

/// Names a pyramid by all that goes into it, so that equal ids mean equal tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PyramidId(pub u64);

impl PyramidId {
    fn of(ingredients: impl Debug) -> Self {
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
    Image(ImageTile),
    Lines(LineTile),
}

/// A pyramid of any kind, as the pager sees it.
pub trait TileSource: Send + Sync {
    fn id(&self) -> PyramidId;

    /// Whether loading this tile now gives its final form, and not a stand-in.
    fn is_final(&self, key: TileKey) -> bool;

    fn load(&self, key: TileKey) -> Result<Tile>;
}

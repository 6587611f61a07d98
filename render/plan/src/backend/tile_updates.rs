//! The changes that keep a backend's tiles the same as the planner's.

use std::sync::Arc;

use escarp_tiles::{HeightSamples, Texels, TileId};

use crate::materials::MippedLayer;

/// What has been loaded and evicted since the last update. The texels are moved here, so the planner keeps no copy.
/// Vector tiles are not listed, because a plan holds whatever is drawn from them.
#[derive(Default)]
#[non_exhaustive]
pub struct TileUpdates {
    /// Tiles that are no longer resident. Removing them first keeps a backend within its budget.
    pub evicted: Vec<TileId>,
    /// A tile that is already resident is replaced: its final version follows a provisional one.
    pub added: Vec<AddedTile>,
    /// New detail textures, of [`crate::materials::TEXTURE_SIZE`]: a near and a far layer for each material, and then
    /// one layer of noise.
    pub material_textures: Option<Vec<MippedLayer>>,
}

impl TileUpdates {
    pub fn is_empty(&self) -> bool {
        self.evicted.is_empty() && self.added.is_empty() && self.material_textures.is_none()
    }
}

/// A height tile or an image tile that has become resident.
#[non_exhaustive]
pub struct AddedTile {
    pub id: TileId,
    /// An image tile's colours, or a height tile's slope map.
    pub texels: Texels,
    /// A height tile's samples, which the planner shares.
    pub heights: Option<Arc<HeightSamples>>,
}

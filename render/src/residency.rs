//! Resident tiles. A tile's texels are in a slot of the GPU texture atlas, and its other data is in main memory.

use std::sync::mpsc::{self, Receiver, Sender};

use escarp_data::paging::Pool;
use escarp_data::pyramid::{HeightSamples, Texels, Tile, TileId};
use escarp_data::vector::{VectorPayload, VectorTile};

/// The expected memory cost of a height tile: its samples and its slope map.
pub const HEIGHT_TILE_BYTES: usize = HeightSamples::BYTES + Texels::MIPPED_BYTES;
pub const IMAGE_TILE_BYTES: usize = Texels::MIPPED_BYTES;
/// The base memory cost of a vector tile. Without it, empty tiles could accumulate without limit.
pub const VECTOR_TILE_BASE_BYTES: usize = 4096;

/// A loaded tile, in the form that the pool stores.
pub enum ResidentTile {
    Heights { samples: HeightSamples, slope_map: AtlasSlot },
    Image { slot: AtlasSlot, is_uniform: bool },
    Vector(VectorTile),
}

impl ResidentTile {
    /// The number of bytes that a tile counts against the memory budget.
    pub fn cost_bytes(tile: &Tile) -> usize {
        match tile {
            Tile::Heights(tile) => tile.surface.bytes() + Texels::MIPPED_BYTES,
            Tile::Image { .. } => IMAGE_TILE_BYTES,
            Tile::Vector(tile) => {
                let payload_bytes = match &tile.content {
                    VectorPayload::Lines(lines) => size_of_val(&lines.segments[..]),
                    VectorPayload::Labels(labels) => {
                        labels.iter().map(|label| size_of_val(&label.sprite.texels[..])).sum()
                    }
                    // Solids count twice, because the device holds a second copy.
                    VectorPayload::Solids(solids) => 2 * solids.group.bytes(),
                };
                VECTOR_TILE_BASE_BYTES + payload_bytes
            }
        }
    }

    pub fn new(tile: Tile, mut upload: impl FnMut(Texels) -> AtlasSlot) -> Self {
        match tile {
            Tile::Heights(tile) => Self::Heights { samples: tile.surface, slope_map: upload(tile.relief) },
            Tile::Image { tile, is_even } => Self::Image { slot: upload(tile.0), is_uniform: is_even },
            Tile::Vector(tile) => Self::Vector(tile),
        }
    }

    /// The samples of a height tile, if the tile is in the pool.
    pub fn height_samples(pool: &Pool<Self>, id: TileId) -> Option<&HeightSamples> {
        match pool.get(id)? {
            Self::Heights { samples: surface, .. } => Some(surface),
            _ => None,
        }
    }

    /// The atlas layer that holds the tile's texels. `None` for a vector tile.
    pub fn atlas_layer(&self) -> Option<u32> {
        match self {
            Self::Heights { slope_map: slot, .. } | Self::Image { slot, .. } => Some(slot.layer),
            Self::Vector(_) => None,
        }
    }
}

/// One layer of the atlas. Dropping the slot, when its tile leaves the pool, frees the layer.
pub struct AtlasSlot {
    pub layer: u32,
    /// A number that identifies this allocation. Layers are reused, but serial numbers are not.
    pub serial: u64,
    free_sender: Sender<u32>,
}

impl Drop for AtlasSlot {
    fn drop(&mut self) {
        // Sending fails if the atlas has been dropped already, which is harmless.
        self.free_sender.send(self.layer).ok();
    }
}

/// Allocates atlas layers. Freed layers are reused first, because a software driver commits memory only for the
/// layers that have been written.
pub struct SlotAllocator {
    /// The number of distinct layers that have ever been allocated.
    layer_count: u32,
    /// The serial number of the latest slot.
    last_serial: u64,
    /// The channel on which dropped slots return their layers.
    free_channel: (Sender<u32>, Receiver<u32>),
}

impl Default for SlotAllocator {
    fn default() -> Self {
        Self { layer_count: 0, last_serial: 0, free_channel: mpsc::channel() }
    }
}

impl SlotAllocator {
    /// The number of distinct layers that have ever been allocated.
    pub fn layer_count(&self) -> u32 {
        self.layer_count
    }

    pub fn allocate(&mut self) -> AtlasSlot {
        let (sender, receiver) = &self.free_channel;
        let layer = receiver.try_recv().unwrap_or_else(|_| {
            self.layer_count += 1;
            self.layer_count - 1
        });
        self.last_serial += 1;
        AtlasSlot { layer, serial: self.last_serial, free_sender: sender.clone() }
    }
}

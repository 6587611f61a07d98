//! Resident tiles. A tile's texels are in a slot of the GPU texture atlas, and its other data is in main memory.

use std::sync::mpsc::{self, Receiver, Sender};

use escarp_data::paging::Pool;
use escarp_data::pyramid::{Surface, Texels, Tile, TileId};
use escarp_data::vector::{Content, VectorTile};

/// The expected memory cost of a height tile: its samples and its slope map.
pub const HEIGHTS_BYTES: usize = Surface::BYTES + Texels::MIPPED_BYTES;
pub const IMAGE_BYTES: usize = Texels::MIPPED_BYTES;
/// The base memory cost of a vector tile. Without it, empty tiles could accumulate without limit.
pub const VECTOR_BYTES: usize = 4096;

/// A loaded tile, in the form that the pool stores.
pub enum Resident {
    Heights { surface: Surface, relief: Slot },
    Image { slot: Slot, is_even: bool },
    Vector(VectorTile),
}

impl Resident {
    /// The number of bytes that a tile counts against the memory budget.
    pub fn cost(tile: &Tile) -> usize {
        match tile {
            Tile::Heights(tile) => tile.surface.bytes() + Texels::MIPPED_BYTES,
            Tile::Image { .. } => IMAGE_BYTES,
            Tile::Vector(tile) => {
                let payload_bytes = match &tile.content {
                    Content::Lines(lines) => size_of_val(&lines.segments[..]),
                    Content::Labels(labels) => labels.iter().map(|label| size_of_val(&label.sprite.texels[..])).sum(),
                    // Solids count twice, because the device holds a second copy.
                    Content::Solids(solids) => 2 * solids.group.bytes(),
                };
                VECTOR_BYTES + payload_bytes
            }
        }
    }

    pub fn new(tile: Tile, mut upload: impl FnMut(Texels) -> Slot) -> Self {
        match tile {
            Tile::Heights(tile) => Self::Heights { surface: tile.surface, relief: upload(tile.relief) },
            Tile::Image { tile, is_even } => Self::Image { slot: upload(tile.0), is_even },
            Tile::Vector(tile) => Self::Vector(tile),
        }
    }

    /// The samples of a height tile, if the tile is in the pool.
    pub fn surface(pool: &Pool<Self>, id: TileId) -> Option<&Surface> {
        match pool.get(id)? {
            Self::Heights { surface, .. } => Some(surface),
            _ => None,
        }
    }

    /// The atlas layer that holds the tile's texels. `None` for a vector tile.
    pub fn layer(&self) -> Option<u32> {
        match self {
            Self::Heights { relief: slot, .. } | Self::Image { slot, .. } => Some(slot.layer),
            Self::Vector(_) => None,
        }
    }
}

/// One layer of the atlas. Dropping the slot, when its tile leaves the pool, frees the layer.
pub struct Slot {
    pub layer: u32,
    /// A number that identifies this allocation. Layers are reused, but serial numbers are not.
    pub serial: u64,
    freed: Sender<u32>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        // Sending fails if the atlas has been dropped already, which is harmless.
        self.freed.send(self.layer).ok();
    }
}

/// Allocates atlas layers. Freed layers are reused first, because a software driver commits memory only for the
/// layers that have been written.
pub struct Slots {
    /// The number of distinct layers that have ever been allocated.
    opened: u32,
    /// The serial number of the latest slot.
    taken: u64,
    /// The channel on which dropped slots return their layers.
    freed: (Sender<u32>, Receiver<u32>),
}

impl Default for Slots {
    fn default() -> Self {
        Self { opened: 0, taken: 0, freed: mpsc::channel() }
    }
}

impl Slots {
    /// The number of distinct layers that have ever been allocated.
    pub fn opened(&self) -> u32 {
        self.opened
    }

    pub fn take(&mut self) -> Slot {
        let (sender, receiver) = &self.freed;
        let layer = receiver.try_recv().unwrap_or_else(|_| {
            self.opened += 1;
            self.opened - 1
        });
        self.taken += 1;
        Slot { layer, serial: self.taken, freed: sender.clone() }
    }
}

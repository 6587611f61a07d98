//! Tiles as the renderer holds them: texels in a slot of the atlas, the rest in main memory.

use std::sync::mpsc::{self, Receiver, Sender};

use escarp_data::paging::Pool;
use escarp_data::pyramid::{Surface, Texels, Tile, TileId};
use escarp_data::vector::{Content, VectorTile};

pub const HEIGHTS_BYTES: usize = Surface::BYTES + Texels::MIPPED_BYTES;
pub const IMAGE_BYTES: usize = Texels::MIPPED_BYTES;
/// The least that a vector tile is charged, so that empty ones cannot pile up without end.
pub const VECTOR_BYTES: usize = 4096;

pub enum Resident {
    Heights { surface: Surface, relief: Slot },
    Image { slot: Slot, is_even: bool },
    Vector(VectorTile),
}

impl Resident {
    pub fn cost(tile: &Tile) -> usize {
        match tile {
            Tile::Heights(tile) => tile.surface.bytes() + Texels::MIPPED_BYTES,
            Tile::Image { .. } => IMAGE_BYTES,
            Tile::Vector(tile) => {
                VECTOR_BYTES
                    + match &tile.content {
                        Content::Lines(lines) => size_of_val(&lines.segments[..]),
                        Content::Labels(labels) => labels.iter().map(|it| size_of_val(&it.sprite.texels[..])).sum(),
                        // The device holds a copy.
                        Content::Solids(solids) => 2 * solids.group.bytes(),
                    }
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

    pub fn surface(pool: &Pool<Self>, id: TileId) -> Option<&Surface> {
        match pool.get(id)? {
            Self::Heights { surface, .. } => Some(surface),
            _ => None,
        }
    }

    pub fn layer(&self) -> Option<u32> {
        match self {
            Self::Heights { relief: slot, .. } | Self::Image { slot, .. } => Some(slot.layer),
            Self::Vector(_) => None,
        }
    }
}

/// A layer of the atlas, which is free again when its tile leaves the pool.
pub struct Slot {
    pub layer: u32,
    /// No other tile has had this number.
    pub serial: u64,
    freed: Sender<u32>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        // The atlas may be gone already.
        self.freed.send(self.layer).ok();
    }
}

/// Reuses layers before it opens new ones: a software driver pays only for those ever written.
pub struct Slots {
    opened: u32,
    taken: u64,
    freed: (Sender<u32>, Receiver<u32>),
}

impl Default for Slots {
    fn default() -> Self {
        Self { opened: 0, taken: 0, freed: mpsc::channel() }
    }
}

impl Slots {
    pub fn opened(&self) -> u32 {
        self.opened
    }

    pub fn take(&mut self) -> Slot {
        let layer = self.freed.1.try_recv().unwrap_or_else(|_| {
            self.opened += 1;
            self.opened - 1
        });
        self.taken += 1;
        Slot { layer, serial: self.taken, freed: self.freed.0.clone() }
    }
}

//! Divides the memory budget for tiles, and describes how much of it a backend can use.

use escarp_tiles::BLOCK_CACHE_BYTES;

/// One part in this many of the tile memory is reserved for the copy of the heights that rays read.
const RAY_BUDGET_DIVISOR: usize = 4;
/// Tiles get at least this much memory, which holds the root tile of every kind, however little the user allows.
const MIN_BYTES: usize = 4 << 20;

/// The parts of a machine's `memory_mib` that a backend may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryBudget {
    /// For the resident tiles of every kind.
    pub tile_bytes: usize,
    /// For the backend's own copy of the height tiles that rays read.
    pub ray_tile_bytes: usize,
}

impl MemoryBudget {
    /// Divides what is left of `memory_mib` after the file readers' block cache.
    pub fn new(memory_mib: u32) -> Self {
        let bytes = (memory_mib as usize).saturating_mul(1 << 20).saturating_sub(BLOCK_CACHE_BYTES).max(MIN_BYTES);
        let ray_tile_bytes = bytes / RAY_BUDGET_DIVISOR;
        Self { tile_bytes: bytes - ray_tile_bytes, ray_tile_bytes }
    }
}

/// How much a backend can hold. The planner never gives it more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackendLimits {
    /// The budget for the resident tiles. A tile with texels counts at least [`escarp_tiles::Texels::MIPPED_BYTES`].
    pub tile_bytes: usize,
    /// The maximum number of ray tiles (height tiles that shadow, bounce and reflection rays read) in one plan.
    pub ray_tiles: usize,
    /// No two ray tiles of one level have the same x and the same y modulo this number, so that a page table of this
    /// width can locate them.
    pub ray_page_table_width: u32,
    /// Whether the backend computes light on the terrain's grid, and has no surfels. Any one frame then has its final
    /// light, so [`crate::FrameStep::Spread`] and [`crate::FrameStep::Settle`] do nothing.
    pub has_light_maps: bool,
}

impl BackendLimits {
    /// The limits of a backend whose rays can read any number of the resident tiles.
    pub fn new(tile_bytes: usize) -> Self {
        Self { tile_bytes, ray_tiles: usize::MAX, ray_page_table_width: u32::MAX, has_light_maps: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_memory_gives_a_quarter_of_the_tile_budget_to_rays() {
        assert_eq!(MemoryBudget::new(208), MemoryBudget { tile_bytes: 120 << 20, ray_tile_bytes: 40 << 20 });
    }

    #[test]
    fn less_memory_than_the_block_cache_still_leaves_room_for_some_tiles() {
        for memory_mib in [0, 1, 48] {
            assert_eq!(MemoryBudget::new(memory_mib), MemoryBudget { tile_bytes: 3 << 20, ray_tile_bytes: 1 << 20 });
        }
    }
}

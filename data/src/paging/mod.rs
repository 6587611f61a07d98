//! Keeps the tiles that a view needs in memory, within a memory budget. These items are defined in `escarp-tiles`.

pub use escarp_tiles::{LoadPlan, Pager, Pool, PrefetchRings, ReceivedTiles, WantedTile};

#[cfg(not(without_compat))]
pub use crate::compat::paging::*;

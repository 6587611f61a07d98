//! The released names of `escarp_data::paging`.

use escarp_tiles::{LoadPlan, PrefetchRings, ReceivedTiles, WantedTile};

#[doc(hidden)]
pub use escarp_core::Wake;

renamed_structs! {
    Plan = LoadPlan;
    Received = ReceivedTiles;
    Want = WantedTile;
    Windows = PrefetchRings;
}

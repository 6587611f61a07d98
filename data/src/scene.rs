//! The value types of `escarp-scene`, under the paths that they had in release 0.1.

pub use escarp_scene::{
    Altitude, Camera, ClockTime, Color, Day, DebugView, ItemId, Layer, LayerId, Look, Palette, Placement, Preset,
    Quantity, Role, SightOptions, Sky, Style, Sun, Symbol, TerrainAttribute, Unit, Units, Zone,
};

#[cfg(not(without_compat))]
#[allow(deprecated)]
pub use crate::compat::scene::*;

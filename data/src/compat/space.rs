//! The released names of `escarp_data::space`.

use escarp_core::{Result, renamed};

use crate::source::Raster;
use crate::space::{LocalFrame, MapTransform};

#[doc(hidden)]
pub use crate::space::MAX_TRUE_SCALE_WIDTH_M as WIDEST_SCENE_M;

renamed_structs! {
    Frame = LocalFrame;
    MapCoords = MapTransform;
}

#[doc(hidden)]
impl LocalFrame {
    renamed!(fn of(dem: &Raster) -> Result<Self> = for_dem);
}

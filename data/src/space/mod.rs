//! The three coordinate spaces, and the conversions between them.
//!
//! - *Map* coordinates are in some [`Crs`], easting or longitude first.
//! - *Scene* coordinates are metres in the [`LocalFrame`]: x east, y north, z up.
//! - *Grid* coordinates count the base DEM's cells east and south from the [`Grid`]'s corner.

mod crs;
mod frame;
mod reprojection;
mod transform;

pub use crs::Crs;
pub(crate) use crs::{body_radius_m, parse_definition};
pub use escarp_core::{BLOCK_CELLS, BLOCK_TIERS, EARTH_RADIUS_M, Grid, Rect, TILE_CELLS, TileKey};
pub use frame::{LocalFrame, MAX_TRUE_SCALE_WIDTH_M};
pub(crate) use frame::{cell_size_for_pixel, jacobian};
#[cfg(not(without_compat))]
pub(crate) use reprojection::reproject_placements;
pub use reprojection::{Reprojection, set_frame};
pub use transform::{MapTransform, Transform};

#[cfg(not(without_compat))]
pub use crate::compat::space::*;

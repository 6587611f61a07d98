//! Tests of the planner, on a fake site and a fake backend.

mod fleets;
mod lines;
mod paging;
mod picking;
mod quality_layers;
mod selection;
mod surface;

use glam::{DVec2, UVec2};

const SIZE: UVec2 = UVec2::new(320, 200);
/// The middle of one tile of level 0, in grid coordinates.
const TILE_CENTER: DVec2 = DVec2::new(384.0, 640.0);

//! The CPU side of lighting: the sun, the sky, and the tiles that rays read. `docs/light.md` explains the method.

mod atmosphere;
mod daylight;
mod ray_tiles;

pub(crate) use atmosphere::{MIE_HEIGHT_M, MIE_PER_M, RAYLEIGH_HEIGHT_M, RAYLEIGH_PER_M};
pub(crate) use daylight::{Daylight, SKY_TABLE_SIZE};
pub(crate) use ray_tiles::{CELLS_PER_SCREEN_TILE, RAY_CELLS_PER_LEVEL, REFLECTION_CELL_PX, RayTiles, SHADOW_CELL_PX};

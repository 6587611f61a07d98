//! The CPU side of lighting: the sun, the sky, and the tiles that rays read. `docs/light.md` explains the method.

mod atmosphere;
mod daylight;
mod reach;

pub(crate) use atmosphere::{MIE_HEIGHT_M, MIE_PER_M, RAYLEIGH_HEIGHT_M, RAYLEIGH_PER_M};
pub(crate) use daylight::{Daylight, SKY_TABLE_SIZE};
pub(crate) use reach::{CELLS_PER_TILE, MIRROR_CELL_PX, RAY_REACH, Reach, SHADOW_CELL_PX};

//! Selects and meshes the terrain blocks to draw, on the CPU. `docs/architecture.md` explains the method.

mod drape;
mod ground;
mod horizon;
mod mesh;
mod selection;
#[cfg(test)]
mod tests;
mod walk;
mod walls;
mod wanted;

pub(crate) use drape::{Drape, is_ground};
pub(crate) use ground::{Ground, Tiles};
pub(crate) use horizon::Horizon;
pub(crate) use mesh::{BLOCK_SAMPLES, Mesh};
pub(crate) use selection::{Block, Detail, Selection};
pub(crate) use walls::{Wall, walls};
pub(crate) use wanted::Wanted;

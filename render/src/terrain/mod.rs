//! Selects and meshes the terrain blocks to draw, on the CPU. `docs/architecture.md` explains the method.

mod horizon;
mod mesh;
mod mesh_query;
mod requests;
mod resident;
mod selection;
mod skirts;
#[cfg(test)]
mod tests;
mod traversal;

pub(crate) use horizon::Horizon;
pub(crate) use mesh::{BLOCK_SAMPLES, TerrainMesh};
pub(crate) use mesh_query::{MeshQuery, has_terrain_at};
pub(crate) use requests::TileRequests;
pub(crate) use resident::{PyramidRef, ResidentTerrain};
pub(crate) use selection::{BlockSelection, LodThresholds, TerrainBlock};
pub(crate) use skirts::{SkirtQuad, build_skirts};

//! Selects and meshes the terrain blocks to draw. `docs/rendering.md` explains the method.

mod block_heights;
mod culled_edges;
mod edge_error;
mod horizon;
mod mesh;
mod mesh_query;
mod needs;
mod requests;
mod resident;
mod selection;
mod skirts;
#[cfg(test)]
mod tests;
mod traversal;

pub use block_heights::{BLOCK_SAMPLES, BlockHeights};
pub(crate) use horizon::Horizon;
pub(crate) use mesh::TerrainMesh;
pub(crate) use mesh_query::{MeshQuery, has_terrain_at};
pub(crate) use needs::add_needs;
pub(crate) use requests::TileRequests;
pub(crate) use resident::{PyramidRef, ResidentTerrain};
pub(crate) use selection::{BlockSelection, LodThresholds, TerrainBlock};
pub use skirts::SkirtQuad;
pub(crate) use skirts::build_skirts;

//! 3D objects on the terrain, such as buildings, trees and imported models.
//!
//! An [`Instance`] refers to a [`Mesh`] and has its own transform, and a mesh has its own [`Material`]. No state is
//! inherited as in a scene graph, so the renderer may draw instances in any order. An [`InstanceGroup`] holds the
//! instances of one tile or one model.

mod aabb;
mod buildings;
mod bvh;
mod group;
mod material;
mod mesh;
pub(crate) mod shapes;

use std::sync::atomic::{AtomicU64, Ordering};

pub use aabb::Aabb;
pub use buildings::{BAY_M, Building, PolygonMeshBuilder, STOREY_M, UNIT_BUILDING, UNIT_CUBE};
pub use bvh::{Bvh, BvhNode};
pub use group::{Instance, InstanceGroup};
pub use material::{Material, Species, TextureImage, TextureWrap};
pub use mesh::{Mesh, MeshLod, Vertex};

/// A new id that is unique in this process. The renderer uses these ids to track what it has uploaded.
fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

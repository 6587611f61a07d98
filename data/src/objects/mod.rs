//! 3D objects on the terrain, such as buildings, trees and imported models.
//!
//! An [`Instance`] refers to a [`Mesh`] and has its own transform, and a mesh has its own [`Material`]. No state is
//! inherited as in a scene graph, so the renderer may draw instances in any order. An [`InstanceGroup`] holds the
//! instances of one tile or one model.

mod bounds;
mod buildings;
mod group;
mod hierarchy;
mod material;
mod mesh;

use std::sync::atomic::{AtomicU64, Ordering};

pub use bounds::Bounds3;
pub use buildings::{BAY_M, BLOCK, CUBE, STOREY_M};
pub(crate) use buildings::{Building, Faces};
pub use group::{Group, Instance};
pub use hierarchy::{Hierarchy, Node};
pub use material::{Material, Picture, Species};
pub use mesh::{Level, Mesh, Vertex};

/// A new id that is unique in this process. The renderer uses these ids to track what it has uploaded.
fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

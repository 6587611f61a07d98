//! Things that stand on the ground.
//!
//! An [`Instance`] names its [`Mesh`] and its transform, and a mesh its [`Material`]; nothing is
//! inherited, so the renderer may draw them in any order. A [`Group`] holds the instances of one
//! tile or one model.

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

/// A number that nothing else has had, by which the renderer knows what it has uploaded.
fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

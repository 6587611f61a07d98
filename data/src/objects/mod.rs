//! 3D objects on the terrain, such as buildings, trees and imported models. They are defined in `escarp-tiles`.

pub use escarp_tiles::{
    Aabb, BAY_M, Bvh, BvhNode, Instance, InstanceGroup, Material, Mesh, MeshLod, STOREY_M, Species, TextureImage,
    UNIT_BUILDING, UNIT_CUBE, Vertex,
};

#[cfg(not(without_compat))]
pub use crate::compat::objects::*;

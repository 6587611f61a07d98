//! The released names of `escarp_data::objects`.

use escarp_tiles::{Aabb, Bvh, BvhNode, InstanceGroup, MeshLod, TextureImage};

#[doc(hidden)]
pub use escarp_tiles::{UNIT_BUILDING as BLOCK, UNIT_CUBE as CUBE};

renamed_structs! {
    Bounds3 = Aabb;
    Group = InstanceGroup;
    Hierarchy = Bvh;
    Level = MeshLod;
    Node = BvhNode;
    Picture = TextureImage;
}

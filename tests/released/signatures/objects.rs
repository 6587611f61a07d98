//! The items of `escarp_data::objects` in release 0.1.

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use bytemuck::Pod;
use bytemuck::Zeroable;
use escarp_data::objects::{
    BAY_M, BLOCK, Bounds3, CUBE, Group, Hierarchy, Instance, Level, Material, Mesh, Node, Picture, STOREY_M, Species,
    Vertex,
};
use glam::{Affine3, DAffine3, DVec3, UVec2, Vec2, Vec3};
use image::DynamicImage;

const _: f64 = BAY_M;

static BLOCK_PIN: &LazyLock<Arc<Mesh>> = &BLOCK;

const _: fn(DVec3, DVec3) -> Bounds3 = |min, max| Bounds3 { min, max };
fn bounds3_around(points: impl IntoIterator<Item = DVec3>) -> Bounds3 {
    Bounds3::around(points)
}
const _: fn(Bounds3) -> bool = Bounds3::is_empty;
const _: fn(Bounds3) -> DVec3 = Bounds3::center;
const _: fn(Bounds3) -> DVec3 = Bounds3::size;
const _: fn(Bounds3) -> [DVec3; 8] = Bounds3::corners;
implements!(Bounds3: Clone, Copy, Debug, PartialEq, Send, Sync);

static CUBE_PIN: &LazyLock<Arc<Mesh>> = &CUBE;

const _: fn(u64, Vec<Instance>, Hierarchy) -> Group =
    |serial, instances, hierarchy| Group { serial, instances, hierarchy };
const _: fn(Vec<Instance>) -> Group = Group::new;
const _: fn(&Group) -> usize = Group::bytes;
const _: fn(&Group, Vec3, Vec3) -> Option<(f32, u32)> = Group::hit;
const _: fn(&Group, fn(&Instance) -> bool, Vec3, Vec3) -> Option<(f32, u32)> = Group::hit_among;
implements!(Group: Send, Sync);

const _: fn(Vec<Node>) -> Hierarchy = |nodes| Hierarchy { nodes };
fn hierarchy_over<T: Clone>(items: &mut Vec<T>, leaf_size: u32, bounds: impl Fn(&T) -> [Vec3; 2]) -> Hierarchy {
    Hierarchy::over(items, leaf_size, bounds)
}
fn hierarchy_search(this: &Hierarchy, enters: impl FnMut(&Node) -> bool) -> impl Iterator<Item = usize> {
    Hierarchy::search(this, enters)
}
fn hierarchy_along(this: &Hierarchy, origin: Vec3, direction: Vec3) -> impl Iterator<Item = usize> {
    Hierarchy::along(this, origin, direction)
}
const _: fn(&Hierarchy, Affine3) -> [Vec3; 2] = Hierarchy::bounds_through;
const _: fn(&Hierarchy) -> Bounds3 = Hierarchy::bounds;
implements!(Hierarchy: Default, Send, Sync);

const _: fn(Arc<Mesh>, Affine3, Affine3, [u8; 3], u32) -> Instance =
    |mesh, group_from_mesh, mesh_from_group, tint, row| Instance { mesh, group_from_mesh, mesh_from_group, tint, row };
const _: fn(Arc<Mesh>, DAffine3, [u8; 3], u32) -> Option<Instance> = Instance::new;
const _: fn(&Instance) -> bool = Instance::is_solid;
implements!(Instance: Clone, Send, Sync);

const _: fn(Vec<u32>, f32) -> Level = |indices, error| Level { indices, error };
implements!(Level: Send, Sync);

const _: fn(Arc<Picture>, bool) -> Material = |picture, is_cut_out| Material::Textured { picture, is_cut_out };
const _: fn(bool) -> Material = |is_stretched| Material::Facade { is_stretched };
const _: fn(Species) -> Material = Material::Foliage;
variants!(Material: Plain, Textured { .. }, Facade { .. }, Foliage(..));
implements!(Material: Clone, Send, Sync);

const _: fn(u64, Material, Vec<Vertex>, Vec<Level>, Vec<[u32; 4]>, Hierarchy, [u8; 3]) -> Mesh =
    |serial, material, vertices, levels, triangles, hierarchy, mean_color| Mesh {
        serial,
        material,
        vertices,
        levels,
        triangles,
        hierarchy,
        mean_color,
    };
const _: fn(Vec<Vertex>, &[u32], Material) -> Option<Mesh> = Mesh::new;
const _: fn(Species) -> Arc<Mesh> = Mesh::tree;
fn mesh_faces(this: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    Mesh::faces(this)
}
const _: fn(&Mesh) -> usize = Mesh::bytes;
const _: fn(&Mesh, Vec3, Vec3) -> Option<(f32, u32)> = Mesh::hit;
implements!(Mesh: Send, Sync);

const _: fn(&Node) -> &Vec3 = |value| &value.min;
const _: fn(&Node) -> &Vec3 = |value| &value.max;
implements!(Node: Clone, Copy, Debug, Pod, Send, Sync, Zeroable);

const _: fn(u64, UVec2, Vec<Vec<[u8; 4]>>, bool) -> Picture =
    |serial, size, mips, has_holes| Picture { serial, size, mips, has_holes };
const _: fn(DynamicImage) -> Option<Picture> = Picture::new;
const _: fn(&Picture, Vec2) -> [u8; 4] = Picture::texel;
implements!(Picture: Send, Sync);

const _: f64 = STOREY_M;

variants!(Species: Broadleaf, Conifer);
implements!(Species: Clone, Copy, Debug, Eq, PartialEq, Send, Sync);

const _: fn(Vec3, [i8; 4], Vec2, [u8; 4], u32) -> Vertex =
    |position, normal, uv, color, row| Vertex { position, normal, uv, color, row };
const _: fn(Vec3, [u8; 3]) -> Vertex = Vertex::new;
const _: fn(Vertex, Vec3) -> Vertex = Vertex::facing;
implements!(Vertex: Clone, Copy, Debug, Default, Pod, Send, Sync, Zeroable);

//! Methods of release 0.1 that have since been renamed. Nothing in Escarp calls them.

use escarp_core::renamed;
use glam::{Affine3, DVec2, Vec3};

use crate::{Bvh, HeightBounds, HeightSamples, Instance, InstanceGroup, Mesh, Pager, Pool, Texels, TileId, Vertex};

#[doc(hidden)]
impl Bvh {
    #[deprecated(note = "renamed to `build`")]
    pub fn over<T: Clone>(items: &mut Vec<T>, leaf_size: u32, bounds: impl Fn(&T) -> [Vec3; 2]) -> Self {
        Self::build(items, leaf_size, bounds)
    }
    renamed!(fn along(self: &Self, origin: Vec3, direction: Vec3) -> impl Iterator<Item = usize> = items_along_ray);
    renamed!(fn bounds_through(self: &Self, transform: Affine3) -> [Vec3; 2] = transformed_bounds);
}

#[doc(hidden)]
impl HeightSamples {
    renamed!(fn is_ground(self: &Self, at: DVec2) -> bool = has_data);
    renamed!(fn whole_bounds(self: &Self) -> HeightBounds = tile_bounds);
}

#[doc(hidden)]
impl InstanceGroup {
    renamed!(fn hit(self: &Self, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> = raycast);
    renamed!(fn hit_among(self: &Self, counts: fn(&Instance) -> bool, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> = raycast_filtered);
}

#[doc(hidden)]
impl Mesh {
    renamed!(fn hit(self: &Self, origin: Vec3, direction: Vec3) -> Option<(f32, u32)> = raycast);
}

#[doc(hidden)]
impl<T> Pager<T> {
    renamed!(fn give_way_to_frames(self: &Self) = lower_loader_priority);
}

#[doc(hidden)]
impl<T> Pool<T> {
    renamed!(fn fail(self: &mut Self, id: TileId) = mark_failed);
    renamed!(fn forgive(self: &mut Self) -> bool = clear_failures);
}

#[doc(hidden)]
impl Texels {
    renamed!(fn halved(self: &Self) -> Self = next_mip);
}

#[doc(hidden)]
impl Vertex {
    renamed!(fn facing(self: Self, normal: Vec3) -> Self = with_normal);
}

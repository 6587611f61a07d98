//! A bounding volume hierarchy (BVH). Nodes are stored depth first with skip offsets, so that traversal needs no
//! stack on the CPU or in a shader.

use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3, Vec3};
use obvhs::BvhBuildParams;
use obvhs::bvh2::builder::build_bvh2;

use super::Aabb;

/// One node of a [`Bvh`], in the layout that shaders read.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BvhNode {
    pub min: Vec3,
    /// The offset from this node to the next node that is not one of its descendants.
    skip: u32,
    pub max: Vec3,
    /// For a leaf, the index of its first item times eight, plus its number of items. Zero for any other node.
    items: u32,
}

/// A bounding volume hierarchy over items that the caller stores.
#[derive(Default)]
pub struct Bvh {
    pub nodes: Vec<BvhNode>,
}

impl Bvh {
    /// Builds a BVH, and reorders `items` to match its leaves. A leaf holds up to `leaf_size` items, which must be
    /// less than eight. `bounds` gives an item's minimum and maximum corners.
    pub fn build<T: Clone>(items: &mut Vec<T>, leaf_size: u32, bounds: impl Fn(&T) -> [Vec3; 2]) -> Self {
        if items.is_empty() {
            return Self::default();
        }
        let boxes: Vec<_> =
            items.iter().map(bounds).map(|[min, max]| obvhs::aabb::Aabb::new(min.into(), max.into())).collect();
        let settings = BvhBuildParams { max_prims_per_leaf: leaf_size, ..BvhBuildParams::very_fast_build() };
        let built = build_bvh2(&boxes, settings, &mut Duration::default());
        *items = built.primitive_indices.iter().map(|&index| items[index as usize].clone()).collect();

        let mut nodes = Vec::with_capacity(built.nodes.len());
        let mut stack = vec![0];
        while let Some(index) = stack.pop() {
            let node = &built.nodes[index as usize];
            let items = if node.is_leaf() { node.first_index * 8 + node.prim_count } else { 0 };
            if items == 0 {
                stack.extend([node.first_index + 1, node.first_index]);
            }
            nodes.push(BvhNode { min: node.aabb().min.into(), skip: 1, max: node.aabb().max.into(), items });
        }
        for index in (0..nodes.len()).rev() {
            if nodes[index].items == 0 {
                let second_child_offset = 1 + nodes[index + 1].skip;
                nodes[index].skip = second_child_offset + nodes[index + second_child_offset as usize].skip;
            }
        }
        Self { nodes }
    }

    /// The indices of the items in the leaves that traversal reaches. Nodes that fail `should_enter` are skipped,
    /// along with their descendants.
    pub fn search(&self, mut should_enter: impl FnMut(&BvhNode) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        let visit = move || -> Option<Range<usize>> {
            let node = self.nodes.get(next)?;
            let is_entered = should_enter(node);
            next += if is_entered { 1 } else { node.skip as usize };
            let first = node.items as usize / 8;
            Some(first..first + if is_entered { node.items as usize % 8 } else { 0 })
        };
        std::iter::from_fn(visit).flatten()
    }

    /// The indices of the items in the leaves that a ray passes through.
    pub fn items_along_ray(&self, origin: Vec3, direction: Vec3) -> impl Iterator<Item = usize> {
        let inverse_direction = Vec3::select(direction.cmpeq(Vec3::ZERO), Vec3::splat(1e20), direction.recip());
        self.search(move |node| {
            let to_min = (node.min - origin) * inverse_direction;
            let to_max = (node.max - origin) * inverse_direction;
            let entry = to_min.min(to_max).max_element().max(0.0);
            let exit = to_min.max(to_max).min_element();
            entry <= exit
        })
    }

    /// The minimum and maximum corners of the axis-aligned box around the root's box after `transform`.
    pub fn transformed_bounds(&self, transform: Affine3) -> [Vec3; 2] {
        let bounds = self.bounds();
        let center = transform.transform_point3(bounds.center().as_vec3());
        let half_size = transform.matrix3.abs() * bounds.size().as_vec3() / 2.0;
        [center - half_size, center + half_size]
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.nodes.first().into_iter().flat_map(|root| [root.min.as_dvec3(), root.max.as_dvec3()]))
    }
}

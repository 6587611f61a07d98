//! A bounding volume hierarchy laid out depth first, so that neither the CPU nor a shader needs a stack.

use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3, Vec3};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::builder::build_bvh2;

use super::Bounds3;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub min: Vec3,
    /// How many nodes on the next one is that is not inside this.
    skip: u32,
    pub max: Vec3,
    /// A leaf's first item times eight, plus how many it has. Zero for any other node.
    items: u32,
}

#[derive(Default)]
pub struct Hierarchy {
    pub nodes: Vec<Node>,
}

impl Hierarchy {
    /// Puts `items` in the order of the leaves, which hold up to `leaf_size`, itself under eight.
    pub fn over<T: Clone>(items: &mut Vec<T>, leaf_size: u32, bounds: impl Fn(&T) -> [Vec3; 2]) -> Self {
        if items.is_empty() {
            return Self::default();
        }
        let boxes: Vec<_> = items.iter().map(bounds).map(|[min, max]| Aabb::new(min.into(), max.into())).collect();
        let settings = BvhBuildParams { max_prims_per_leaf: leaf_size, ..BvhBuildParams::very_fast_build() };
        let built = build_bvh2(&boxes, settings, &mut Duration::default());
        *items = built.primitive_indices.iter().map(|&index| items[index as usize].clone()).collect();

        let (mut nodes, mut open) = (Vec::with_capacity(built.nodes.len()), vec![0]);
        while let Some(index) = open.pop() {
            let node = &built.nodes[index as usize];
            let items = if node.is_leaf() { node.first_index * 8 + node.prim_count } else { 0 };
            open.extend((items == 0).then_some([node.first_index + 1, node.first_index]).into_iter().flatten());
            nodes.push(Node { min: node.aabb().min.into(), skip: 1, max: node.aabb().max.into(), items });
        }
        for index in (0..nodes.len()).rev() {
            if nodes[index].items == 0 {
                let first = 1 + nodes[index + 1].skip;
                nodes[index].skip = first + nodes[index + first as usize].skip;
            }
        }
        Self { nodes }
    }

    /// The items of the leaves that are reached, where only nodes that pass the test are entered.
    pub fn search(&self, mut enters: impl FnMut(&Node) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        let visit = move || -> Option<Range<usize>> {
            let node = self.nodes.get(next)?;
            let is_entered = enters(node);
            next += if is_entered { 1 } else { node.skip as usize };
            let first = node.items as usize / 8;
            Some(first..first + if is_entered { node.items as usize % 8 } else { 0 })
        };
        std::iter::from_fn(visit).flatten()
    }

    /// The items whose leaves a ray passes through.
    pub fn along(&self, origin: Vec3, direction: Vec3) -> impl Iterator<Item = usize> {
        let per_unit = Vec3::select(direction.cmpeq(Vec3::ZERO), Vec3::splat(1e20), direction.recip());
        self.search(move |node| {
            let (a, b) = ((node.min - origin) * per_unit, (node.max - origin) * per_unit);
            a.min(b).max_element().max(0.0) <= a.max(b).min_element()
        })
    }

    /// The least and greatest corners of its box, once that is transformed.
    pub fn bounds_through(&self, transform: Affine3) -> [Vec3; 2] {
        let bounds = self.bounds();
        let (middle, half) = (
            transform.transform_point3(bounds.center().as_vec3()),
            transform.matrix3.abs() * bounds.size().as_vec3() / 2.0,
        );
        [middle - half, middle + half]
    }

    pub fn bounds(&self) -> Bounds3 {
        Bounds3::around(self.nodes.first().into_iter().flat_map(|root| [root.min.as_dvec3(), root.max.as_dvec3()]))
    }
}

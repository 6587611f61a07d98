//! Selects the terrain blocks to draw. The result depends only on the viewpoint and on which tiles are loaded.
//!
//! The quadtree is traversed nearest child first, and a block is split while its *split priority* exceeds 1. Blocks
//! that are outside the frustum, or hidden behind nearer terrain, are culled.

use std::collections::VecDeque;

use escarp_core::{BLOCK_CELLS, TileKey};
use escarp_tiles::HeightBounds;
use glam::IVec2;
use rayon::prelude::*;

use super::block_heights::{BLOCK_SAMPLES, BlockHeights};
use super::horizon::Horizon;
use super::requests::TileRequests;
use super::resident::ResidentTerrain;
use super::traversal::Traversal;
use crate::on_frame_threads;
use crate::viewpoint::Viewpoint;

/// Neighbouring blocks differ by at most this many levels, so that a block's corners are always vertices of the
/// coarser blocks beside it.
pub const MAX_LEVEL_DIFFERENCE: i32 = 2;

/// Fewer nodes than this are not worth passing to another thread.
const MIN_NODES_PER_TASK: usize = 128;

/// The outward direction of each side of a block, in grid coordinates: north, east, south and west.
pub const SIDES: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];

/// The level of detail limits. A block that exceeds either limit is split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LodThresholds {
    /// The maximum screen-space error of the mesh.
    pub error_px: f64,
    /// The maximum on-screen size of a texel, wherever finer texels exist.
    pub texel_px: f64,
}

/// A visible node of the terrain quadtree. Unless it is split, it is drawn as a mesh of 17x17 vertices.
#[derive(Clone, Copy, Debug)]
pub struct TerrainBlock {
    pub key: TileKey,
    /// The resident height tile that the block is drawn from.
    pub height_tile: TileKey,
    /// The resident tiles that texture the block, in the order of [`ResidentTerrain::draped_pyramids`].
    pub draped_tiles: [Option<TileKey>; 3],
    pub bounds: HeightBounds,
    /// The [`Viewpoint::lod_distance`] of the block's bounding box, in metres.
    pub distance: f64,
    /// The geomorph factor: 0 when the block has its parent's shape, and 1 when it has its own.
    pub morph: f32,
    /// Whether a neighbour needs all the vertices of an edge, even if the block has its parent's shape.
    pub(super) keeps_every_vertex: bool,
    /// How far the block exceeds the [`LodThresholds`], as a ratio. Above 1, the block is split.
    pub(super) split_priority: f64,
    /// If the block is split, the node index of the first of its four consecutive children.
    pub(super) first_child: Option<usize>,
    /// If the block is drawn, the index of its heights in the selection.
    pub(super) heights_index: usize,
}

impl TerrainBlock {
    /// Whether the block has exactly its parent's shape, and so is drawn with only every second vertex.
    pub fn is_half_resolution(&self) -> bool {
        self.morph == 0.0 && !self.keeps_every_vertex
    }

    pub fn triangle_count(&self) -> usize {
        2 * (BLOCK_CELLS >> u8::from(self.is_half_resolution())).pow(2)
    }
}

/// The part of the quadtree that the last traversal visited. A *node* is an index into this tree.
#[derive(Default)]
pub struct BlockSelection {
    /// Every visited block, including split blocks. A culled block is `None`. The root is first.
    nodes: Vec<Option<TerrainBlock>>,
    /// The parent of each group of four consecutive nodes after the root.
    parents: Vec<usize>,
    /// The vertex heights, before stitching, of each block that met the thresholds or was made by balancing.
    heights: Vec<BlockHeights>,
    /// The nodes that are drawn, nearest first.
    pub drawn: Vec<usize>,
    pub horizon: Horizon,
    /// Each block that was culled, with the bounds that it was culled by.
    pub(super) culled: Vec<(TileKey, HeightBounds)>,
}

impl BlockSelection {
    /// Replaces the selection with the blocks for `viewpoint`, and adds the tiles that they need to `requests`.
    pub fn select(
        &mut self,
        terrain: &ResidentTerrain,
        viewpoint: &Viewpoint,
        thresholds: LodThresholds,
        requests: &mut TileRequests,
    ) {
        self.nodes.clear();
        self.parents.clear();
        self.heights.clear();
        self.drawn.clear();
        self.culled.clear();
        let root = terrain.grid.root();
        requests.pin(&terrain.heights, root);
        terrain.draped_pyramids().iter().flatten().for_each(|tiles| requests.pin(tiles, root));
        if terrain.bounds().is_none() {
            return;
        }
        let mut traversal = Traversal::new(terrain, viewpoint, thresholds, requests, std::mem::take(&mut self.horizon));
        let draped_tiles = terrain.draped_pyramids().map(|tiles| terrain.pool.get(tiles?.id(root)).map(|_| root));
        self.nodes.push(traversal.evaluate(root, root, draped_tiles, f64::INFINITY));
        self.refine(0, &mut traversal);
        traversal.horizon.finish();
        self.balance(&mut traversal);
        self.horizon = traversal.horizon;
        self.culled = traversal.culled;

        let visible = self.nodes.iter().enumerate().filter_map(|(node, block)| Some((node, block.as_ref()?)));
        let drawn = visible.filter(|(_, block)| block.first_child.is_none());
        // Distances are positive, so their bits sort as they do.
        let mut by_distance: Vec<_> = drawn.map(|(node, block)| (block.distance.to_bits(), node)).collect();
        by_distance.sort_unstable();
        self.drawn.extend(by_distance.into_iter().map(|(_, node)| node));
    }

    /// Splits a node recursively until its blocks meet the thresholds, and adds those blocks to the horizon.
    fn refine(&mut self, node: usize, traversal: &mut Traversal) {
        match self.nodes[node] {
            Some(block) if block.split_priority > 1.0 => self.split(node, traversal, Self::refine),
            Some(block) => {
                self.sample_heights(node, traversal);
                traversal.add_occluder(&block, self.unstitched_heights(node));
            }
            None => {}
        }
    }

    /// Computes and stores the vertex heights of a node, unless it is culled.
    fn sample_heights(&mut self, node: usize, traversal: &mut Traversal) {
        if let Some(block) = &mut self.nodes[node] {
            block.heights_index = self.heights.len();
            traversal.sample_block(block, self.heights.push_mut([[0.0; BLOCK_SAMPLES]; BLOCK_SAMPLES]));
        }
    }

    /// Evaluates a node's children from front to back. Each child is passed to `visit` before the next is evaluated,
    /// so that a nearer child can occlude a farther child.
    fn split(&mut self, node: usize, traversal: &mut Traversal, visit: fn(&mut Self, usize, &mut Traversal)) {
        let parent = *self.block(node);
        let first_child = self.nodes.len();
        self.nodes[node] = Some(TerrainBlock { first_child: Some(first_child), ..parent });
        self.nodes.extend([None; 4]);
        self.parents.push(node);
        let nearest_quadrant = traversal.eye.cmpge(parent.key.rect().center()).bitmask() as usize;
        for quadrant in (0..4).map(|index| index ^ nearest_quadrant) {
            let key = parent.key.children()[quadrant];
            self.nodes[first_child + quadrant] =
                traversal.evaluate(key, parent.height_tile, parent.draped_tiles, parent.split_priority);
            visit(self, first_child + quadrant, traversal);
        }
    }

    /// Refines every block that is more than [`MAX_LEVEL_DIFFERENCE`] levels coarser than a neighbour, or so coarse that
    /// stitching the neighbour to it would exceed the screen-space error.
    fn balance(&mut self, traversal: &mut Traversal) {
        // Nearly every block passes, so they are first checked in parallel.
        let needs_work = |&node: &usize| {
            self.nodes[node].is_some()
                && self.is_drawn(node)
                && SIDES.into_iter().any(|outward| self.too_coarse_neighbor(node, outward, traversal).is_some())
        };
        let nodes = (0..self.nodes.len()).into_par_iter().with_min_len(MIN_NODES_PER_TASK);
        let mut pending: VecDeque<_> = on_frame_threads(|| nodes.filter(needs_work).collect());
        while let Some(node) = pending.pop_front() {
            let Some(block) = self.nodes[node].filter(|block| block.first_child.is_none()) else { continue };
            for outward in SIDES {
                while let Some(neighbor_node) = self.too_coarse_neighbor(node, outward, traversal) {
                    let neighbor = *self.block(neighbor_node);
                    if neighbor.is_half_resolution() && neighbor.key.level <= block.key.level + MAX_LEVEL_DIFFERENCE {
                        self.nodes[neighbor_node] = Some(TerrainBlock { keeps_every_vertex: true, ..neighbor });
                        pending.push_back(neighbor_node);
                    } else {
                        pending.extend(self.nodes.len()..self.nodes.len() + 4);
                        self.split(neighbor_node, traversal, Self::sample_heights);
                    }
                }
            }
        }
    }

    /// The neighbour on one side of a drawn node, if [`Self::balance`] must refine it.
    fn too_coarse_neighbor(&self, node: usize, outward: IVec2, traversal: &Traversal) -> Option<usize> {
        let neighbor_node = self.drawn_neighbor(node, outward)?;
        let block = self.block(node);
        let neighbor = self.block(neighbor_node);
        let heights = [self.unstitched_heights(node), self.unstitched_heights(neighbor_node)];
        let is_unbalanced = neighbor.key.level > block.key.level + MAX_LEVEL_DIFFERENCE;
        (is_unbalanced || traversal.is_edge_too_coarse([block, neighbor], heights, outward)).then_some(neighbor_node)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// # Panics
    /// Panics if the node was culled. No method of this type returns a culled node.
    pub fn block(&self, node: usize) -> &TerrainBlock {
        self.nodes[node].as_ref().expect("the node is visible")
    }

    /// The vertex heights of a drawn node, before stitching.
    pub(super) fn unstitched_heights(&self, node: usize) -> &BlockHeights {
        &self.heights[self.block(node).heights_index]
    }

    /// The drawn blocks, nearest first.
    pub fn blocks(&self) -> impl Iterator<Item = &TerrainBlock> {
        self.drawn.iter().map(|&node| self.block(node))
    }

    /// The root node. `None` if no terrain is loaded or visible.
    pub fn root(&self) -> Option<usize> {
        self.nodes.first()?.map(|_| 0)
    }

    /// The child node in a quadrant. `None` if the block is not split, or if that child is culled.
    pub fn child(&self, node: usize, quadrant: usize) -> Option<usize> {
        Some(self.block(node).first_child? + quadrant).filter(|&child| self.nodes[child].is_some())
    }

    pub fn is_drawn(&self, node: usize) -> bool {
        self.block(node).first_child.is_none()
    }

    /// The node with this key, or else the drawn node that contains the key. `None` if that area is culled.
    pub fn node_containing(&self, key: TileKey) -> Option<usize> {
        let mut node = self.root().filter(|&root| key.ancestor(self.block(root).key.level) == self.block(root).key)?;
        while !self.is_drawn(node) && self.block(node).key.level > key.level {
            node = self.child(node, key.ancestor(self.block(node).key.level - 1).quadrant())?;
        }
        Some(node)
    }

    /// The drawn node on one side of a node, at the same level or a coarser one. `None` if that area is culled or split
    /// more finely.
    pub(super) fn drawn_neighbor(&self, node: usize, outward: IVec2) -> Option<usize> {
        self.neighbor(node, outward).filter(|&neighbor| self.is_drawn(neighbor))
    }

    /// The node at the same level on one side of a node, or else the drawn node that covers that area. The search
    /// climbs only to their common ancestor, which is usually near.
    fn neighbor(&self, node: usize, outward: IVec2) -> Option<usize> {
        let child_index = node.checked_sub(1)?;
        let parent = self.parents[child_index / 4];
        let quadrant = child_index % 4;
        let axis_bit = if outward.x == 0 { 2 } else { 1 };
        let is_sibling = (quadrant & axis_bit == 0) == (outward.element_sum() > 0);
        let container = if is_sibling { parent } else { self.neighbor(parent, outward)? };
        if self.is_drawn(container) { Some(container) } else { self.child(container, quadrant ^ axis_bit) }
    }

    /// The drawn node that has this key or contains it. `None` if that area is culled or split more finely.
    pub fn drawn_containing(&self, key: TileKey) -> Option<usize> {
        self.node_containing(key).filter(|&node| self.is_drawn(node))
    }
}

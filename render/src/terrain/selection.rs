//! Block selection: a pure function of the viewpoint and of which tiles are loaded.
//!
//! The quadtree is split, nearest child first, while a block's *urge* exceeds one. Blocks that are out of the
//! picture, or behind the ground in front, are left out.

use escarp_data::pyramid::Bounds;
use escarp_data::space::{BLOCK_CELLS, TileKey};
use glam::IVec2;

use super::ground::Ground;
use super::horizon::Horizon;
use super::walk::Walk;
use super::wanted::Wanted;
use crate::viewpoint::Viewpoint;

/// Neighbours differ by at most this many levels, so that a block's corners are always vertices
/// of the coarser blocks beside it.
pub const GREATEST_STEP: i32 = 2;

/// North, east, south and west.
pub const SIDES: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// The greatest screen error of the mesh.
    pub error_px: f64,
    /// The largest that a texel may look while there are finer ones.
    pub texel_px: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub key: TileKey,
    /// The loaded tiles that it is drawn from.
    pub heights: TileKey,
    /// In the order of [`Ground::drapes`].
    pub draped: [Option<TileKey>; 3],
    pub bounds: Bounds,
    pub distance: f64,
    /// 0 while it has its parent's shape, 1 once it has its own.
    pub morph: f32,
    pub(super) urge: f64,
    pub(super) first_child: Option<usize>,
}

impl Block {
    /// With its parent's shape, it needs only every other vertex.
    pub fn is_halved(&self) -> bool {
        self.morph == 0.0
    }

    pub fn triangles(&self) -> usize {
        2 * (BLOCK_CELLS >> u8::from(self.is_halved())).pow(2)
    }
}

/// The quadtree, with every block that was visited, split and culled ones too.
#[derive(Default)]
pub struct Selection {
    nodes: Vec<Option<Block>>,
    /// The nodes that are drawn, nearest first.
    pub drawn: Vec<usize>,
    pub horizon: Horizon,
}

impl Selection {
    pub fn select(&mut self, ground: &Ground, viewpoint: &Viewpoint, detail: Detail, wanted: &mut Wanted) {
        self.nodes.clear();
        self.drawn.clear();
        let root = ground.grid.root();
        wanted.pin(&ground.heights, root);
        ground.drapes().iter().flatten().for_each(|tiles| wanted.pin(tiles, root));
        if ground.bounds().is_none() {
            return;
        }
        let mut walk = Walk::new(ground, viewpoint, detail, wanted, std::mem::take(&mut self.horizon));
        let draped = ground.drapes().map(|tiles| ground.pool.get(tiles?.id(root)).map(|_| root));
        self.nodes.push(walk.block(root, root, draped, f64::INFINITY));
        self.refine(0, &mut walk);
        walk.horizon.end();
        self.balance(&mut walk);
        self.horizon = walk.horizon;

        let mut drawn: Vec<_> = std::mem::take(&mut self.drawn);
        drawn.extend((0..self.nodes.len()).filter(|&node| self.nodes[node].is_some() && self.is_drawn(node)));
        drawn.sort_unstable_by(|&a, &b| self.block(a).distance.total_cmp(&self.block(b).distance).then(a.cmp(&b)));
        self.drawn = drawn;
    }

    fn refine(&mut self, node: usize, walk: &mut Walk) {
        match self.nodes[node] {
            Some(block) if block.urge > 1.0 => self.split(node, walk, Self::refine),
            Some(block) => walk.lay(&block),
            None => {}
        }
    }

    /// Each child goes to `then` before the next is looked at, and none comes before one that could hide it.
    fn split(&mut self, node: usize, walk: &mut Walk, then: fn(&mut Self, usize, &mut Walk)) {
        let (parent, first) = (*self.block(node), self.nodes.len());
        self.nodes[node] = Some(Block { first_child: Some(first), ..parent });
        self.nodes.extend([None; 4]);
        let nearest = walk.eye.cmpge(parent.key.rect().center()).bitmask() as usize;
        for quadrant in (0..4).map(|turn| turn ^ nearest) {
            let key = parent.key.children()[quadrant];
            self.nodes[first + quadrant] = walk.block(key, parent.heights, parent.draped, parent.urge);
            then(self, first + quadrant, walk);
        }
    }

    /// Splits blocks that are too coarse for a neighbour.
    fn balance(&mut self, walk: &mut Walk) {
        let mut next = 0;
        while next < self.nodes.len() {
            if let Some(Block { key, first_child: None, .. }) = self.nodes[next] {
                // Only the parent's outer sides can face anything coarser than a sibling.
                let outward = (key.xy() & 1) * 2 - 1;
                for side in [outward.with_y(0), outward.with_x(0)] {
                    while let Some(coarse) = self.drawn_over(key.offset(side))
                        && self.block(coarse).key.level > key.level + GREATEST_STEP
                    {
                        self.split(coarse, walk, |_, _, _| ());
                    }
                }
            }
            next += 1;
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// # Panics
    /// If the node was culled. This type hands out no such node.
    pub fn block(&self, node: usize) -> &Block {
        self.nodes[node].as_ref().expect("the node is visible")
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.drawn.iter().map(|&node| self.block(node))
    }

    pub fn root(&self) -> Option<usize> {
        self.nodes.first()?.map(|_| 0)
    }

    /// `None` if the block is not split, or that child is out of view.
    pub fn child(&self, node: usize, quadrant: usize) -> Option<usize> {
        Some(self.block(node).first_child? + quadrant).filter(|&child| self.nodes[child].is_some())
    }

    pub fn is_drawn(&self, node: usize) -> bool {
        self.block(node).first_child.is_none()
    }

    /// The node with this key, or else the drawn block that contains it.
    pub fn node_over(&self, key: TileKey) -> Option<usize> {
        let mut node = self.root().filter(|&root| key.ancestor(self.block(root).key.level) == self.block(root).key)?;
        while !self.is_drawn(node) && self.block(node).key.level > key.level {
            node = self.child(node, key.ancestor(self.block(node).key.level - 1).quadrant())?;
        }
        Some(node)
    }

    /// The drawn block that is this square or contains it.
    pub fn drawn_over(&self, key: TileKey) -> Option<usize> {
        self.node_over(key).filter(|&node| self.is_drawn(node))
    }
}

//! Block selection: a pure function of the viewpoint and of which tiles are loaded.
//!
//! The quadtree is split while a block's *urge* exceeds one. That is the greater of its screen
//! error over the threshold, and its width on screen over what one tile's texels can cover. A
//! block never waits for a tile: it asks for it, and meanwhile uses the best loaded ancestor.

use escarp_data::pyramid::{Bounds, Surface};
use escarp_data::space::{BLOCK_CELLS, BLOCK_TIERS, TileKey};
use glam::IVec2;

use super::ground::{Ground, Tiles};
use super::wanted::Wanted;
use crate::viewpoint::{Extent, Frustum, Viewpoint};

/// Neighbours differ by at most this many levels, so that a block's corners are always vertices
/// of the coarser blocks beside it.
pub const GREATEST_STEP: i32 = 2;
/// A block with less error than this is exact enough from any distance.
const NEGLIGIBLE_M: f64 = 0.001;
/// The children of a block have their own shape by the time its urge is this far above one.
const MORPH_SPAN: f64 = 0.3;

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
    urge: f64,
    first_child: Option<usize>,
    is_drawn: bool,
}

/// The quadtree, with every block that was visited, split and culled ones too.
#[derive(Default)]
pub struct Selection {
    nodes: Vec<Option<Block>>,
    /// The nodes that are drawn, nearest first.
    pub drawn: Vec<usize>,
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
        // A stitched edge can stand out of its block's bounds by up to the screen error.
        let frustum = viewpoint.frustum(2.0 + detail.error_px);
        let floor = ground.floor(viewpoint.exaggeration);
        let mut walk = Walk { ground, viewpoint, frustum, floor, detail, wanted };
        let draped = ground.drapes().map(|tiles| ground.pool.get(tiles?.id(root)).map(|_| root));
        self.nodes.push(walk.block(root, root, draped, f64::INFINITY));

        // New nodes join the end of the list, so one sweep reaches them all.
        let mut next = 0;
        while next < self.nodes.len() {
            if self.nodes[next].is_some_and(|block| block.urge > 1.0) {
                self.split(next, &mut walk);
            }
            next += 1;
        }
        self.balance(&mut walk);

        let mut drawn: Vec<_> = std::mem::take(&mut self.drawn);
        drawn.extend((0..self.nodes.len()).filter(|&node| self.nodes[node].is_some_and(|block| block.is_drawn)));
        drawn.sort_by(|&a, &b| self.block(a).distance.total_cmp(&self.block(b).distance));
        self.drawn = drawn;
    }

    fn split(&mut self, node: usize, walk: &mut Walk) {
        let parent = *self.block(node);
        self.nodes[node] = Some(Block { first_child: Some(self.nodes.len()), is_drawn: false, ..parent });
        let child = |key| walk.block(key, parent.heights, parent.draped, parent.urge);
        self.nodes.extend(parent.key.children().map(child));
    }

    /// Splits blocks that are too coarse for a neighbour.
    fn balance(&mut self, walk: &mut Walk) {
        let mut next = 0;
        while next < self.nodes.len() {
            if let Some(Block { key, is_drawn: true, .. }) = self.nodes[next] {
                // Only the parent's outer sides can face anything coarser than a sibling.
                let outward = (key.xy() & 1) * 2 - 1;
                for side in [outward.with_y(0), outward.with_x(0)] {
                    while let Some(coarse) = self.drawn_over(key.offset(side))
                        && self.block(coarse).key.level > key.level + GREATEST_STEP
                    {
                        self.split(coarse, walk);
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
        self.block(node).is_drawn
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

struct Walk<'a> {
    ground: &'a Ground<'a>,
    viewpoint: &'a Viewpoint,
    frustum: Frustum,
    floor: f32,
    detail: Detail,
    wanted: &'a mut Wanted,
}

impl Walk<'_> {
    /// Describes a block, given the tiles and the urge of its parent. `None` if nothing of it shows.
    fn block(
        &mut self,
        key: TileKey,
        heights: TileKey,
        draped: [Option<TileKey>; 3],
        parent_urge: f64,
    ) -> Option<Block> {
        let (grid, drapes) = (self.ground.grid, self.ground.drapes());
        let finest_heights = self.ground.heights.coverage.finest_level(key)?;
        let (mut bounds, extent) = self.sight(key, heights, self.ground.surface(heights)?)?;
        let px_per_cell = grid.cell_m * self.viewpoint.focal_px / extent.distance();

        let texel_level = (self.detail.texel_px / px_per_cell).log2().floor() as i32;
        let level = texel_level.clamp(key.level, key.level + BLOCK_TIERS);
        let draped = [0, 1, 2].map(|it| Some(self.refine(&drapes[it]?, draped[it]?, key, level, px_per_cell)));
        let coarser = heights;
        let heights = self.refine(&self.ground.heights, heights, key, level, px_per_cell);
        let mut distance = extent.distance();
        if heights != coarser {
            let (finer, extent) = self.sight(key, heights, self.ground.surface(heights)?)?;
            (bounds, distance) = (finer, extent.distance());
        }

        let uneven = drapes.iter().zip(draped).filter_map(|(tiles, tile)| {
            tiles.filter(|tiles| tile.is_some_and(|tile| !self.ground.is_even(tiles.id(tile))))
        });
        let finest_draped = uneven.filter_map(|tiles| tiles.coverage.finest_level(key));
        let has_finer_texels = finest_draped.fold(finest_heights, i32::min) < key.level;
        let texel_m = if has_finer_texels { key.cell() * grid.cell_m } else { 0.0 };
        let urge_m =
            (self.error_m(key, bounds, finest_heights) / self.detail.error_px).max(texel_m / self.detail.texel_px);
        let urge = if key.level > grid.finest_level() { urge_m * self.viewpoint.focal_px / distance } else { 0.0 };
        let morph = morph(parent_urge, urge);
        Some(Block { key, heights, draped, bounds, distance, morph, urge, first_child: None, is_drawn: true })
    }

    fn sight(&self, key: TileKey, tile: TileKey, surface: &Surface) -> Option<(Bounds, Extent)> {
        let bounds = Some(surface.bounds(tile, key)).filter(|bounds| !bounds.is_empty())?;
        let grid = &self.ground.grid;
        let area = grid.rect_to_scene(key.rect());
        let extent = self.viewpoint.extent(area, bounds.low, bounds.high);
        let may_have_wall = bounds.has_voids() || key.x == 0 || key.y == 0 || key.rect().max.cmpge(grid.size).any();
        let with_wall = if may_have_wall { self.viewpoint.extent(area, self.floor, bounds.high) } else { extent };
        self.frustum.meets(&with_wall).then_some((bounds, extent))
    }

    /// Descends from a loaded tile toward the one at `level` over the block, as far as is loaded.
    fn refine(&mut self, tiles: &Tiles, mut tile: TileKey, block: TileKey, level: i32, px_per_cell: f64) -> TileKey {
        while tile.level > level {
            let child = block.ancestor(tile.level - 1);
            if !tiles.coverage.has(child) || self.ground.is_even(tiles.id(tile)) {
                break;
            }
            self.wanted.add(tiles, child, child.cell() * px_per_cell);
            if self.ground.pool.get(tiles.id(child)).is_none() {
                break;
            }
            tile = child;
        }
        tile
    }

    /// The error as it is drawn.
    fn error_m(&self, key: TileKey, bounds: Bounds, finest_heights: i32) -> f64 {
        let cell_m = key.span() / BLOCK_CELLS as f64 * self.ground.grid.cell_m;
        // A cell's diagonal is a chord of the Earth's curve.
        let error_m =
            f64::from(bounds.error) * self.viewpoint.exaggeration + self.viewpoint.bend * cell_m * cell_m / 2.0;
        // Each level fills voids afresh, which the measured error cannot allow for.
        let is_refilled = bounds.has_voids() && key.level + BLOCK_TIERS > finest_heights;
        match error_m {
            _ if is_refilled => error_m.max(cell_m / 2.0),
            ..NEGLIGIBLE_M => 0.0,
            _ => error_m,
        }
    }
}

/// How far a block has moved from its parent's shape to its own. It starts at none when the parent
/// has just split and is whole before the block itself splits, so nothing pops; and it is never
/// less than keeps the blend of the two errors within the threshold.
pub(super) fn morph(parent_urge: f64, urge: f64) -> f32 {
    if urge >= 1.0 {
        return 1.0;
    }
    let excess = (parent_urge - 1.0).clamp(0.0, MORPH_SPAN);
    (excess / MORPH_SPAN.min(excess + 1.0 - urge)) as f32
}

//! Choosing the tiles of a vector pyramid.
//!
//! A tile is replaced only when all of its children have loaded, those out of view too. So nothing is
//! drawn twice or missed, and turning the head never brings back a coarser tile.

use escarp_data::pyramid::{TileId, TileSource};
use escarp_data::space::{BLOCK_TIERS, TileKey};
use escarp_data::vector::{Fringe, VectorPyramid};

use crate::Viewpoint;
use crate::residency::VECTOR_BYTES;
use crate::terrain::{Ground, Selection, Tiles, Wanted};

/// What the view shows of the ground, and the list that the tiles of all else join.
pub struct Sight<'a> {
    pub ground: &'a Ground<'a>,
    pub selection: &'a Selection,
    pub viewpoint: &'a Viewpoint,
    pub wanted: &'a mut Wanted,
}

impl Sight<'_> {
    /// The loaded tiles whose cells look no larger than `cell_px`, as far as there are such. They
    /// reach past the view by `reach` times the height of what they hold.
    pub fn cover(&mut self, pyramid: &VectorPyramid, cell_px: f64, reach: f64) -> Vec<TileId> {
        let tiles = Tiles { pyramid: pyramid.id(), coverage: &pyramid.coverage, bytes: VECTOR_BYTES };
        // The ground comes first: the first vector tile reads its whole file.
        let mut open: Vec<_> = self.ground.bounds().map(|_| tiles.coverage.root).into_iter().collect();
        open.iter().for_each(|&root| self.wanted.pin(&tiles, root));
        let mut shown = Vec::new();
        while let Some(key) = open.pop() {
            let Some(tile) = self.ground.vector(tiles.id(key)) else { continue };
            let Some(distance) = self.distance(key, tile.fringe, reach) else { continue };
            let looks_px = key.cell() * self.ground.grid.cell_m * self.viewpoint.focal_px / distance;
            let children =
                key.children().into_iter().filter(|child| looks_px > cell_px && tile.children[child.quadrant()]);
            children.clone().for_each(|child| self.wanted.add(&tiles, child, looks_px / 2.0));
            if children.clone().next().is_some()
                && children.clone().all(|child| self.ground.vector(tiles.id(child)).is_some())
            {
                open.extend(children);
            } else {
                shown.push(tiles.id(key));
            }
        }
        shown
    }

    /// From the eye to the nearest of what a tile may hold; `None` if none of that can matter.
    fn distance(
        &self,
        key: TileKey,
        Fringe { heights: [low, high], lift_m, overhang_m }: Fringe,
        reach: f64,
    ) -> Option<f64> {
        let (ground, root) = (self.ground, self.ground.grid.root());
        let in_view = self.selection.node_over(key).map(|node| self.selection.block(node).bounds);
        let leaves_ground = lift_m > 0.0 || low <= high;
        let block = key.ancestor(key.level.max(root.level - BLOCK_TIERS));
        let bounds = in_view.or_else(|| Some(ground.surface(root).filter(|_| leaves_ground)?.bounds(root, block)))?;
        let (low, high) = (low.min(bounds.low) - lift_m, high.max(bounds.high) + lift_m);
        let area = ground.grid.rect_to_scene(key.rect()).grown(overhang_m.into());
        let wide = area.grown(reach * f64::from(lift_m) * self.viewpoint.exaggeration);
        let matters = low <= high
            && (in_view.is_some() || self.viewpoint.frustum(32.0).meets(&self.viewpoint.extent(wide, low, high)));
        matters.then(|| self.viewpoint.extent(area, low, high).distance())
    }
}

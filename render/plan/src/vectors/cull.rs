//! Selects and culls the tiles of a vector pyramid.
//!
//! A tile is replaced by its children only when all of them are resident, including those out of view. Therefore no
//! feature is drawn twice or missed, and turning the camera never brings back a coarser tile.

use escarp_core::{BLOCK_TIERS, TileKey};
use escarp_tiles::{CullMargin, TileId, TileSet};

use crate::Viewpoint;
use crate::residency::VECTOR_TILE_BASE_BYTES;
use crate::terrain::{BlockSelection, PyramidRef, ResidentTerrain, TileRequests};

/// The inputs for culling other tiles against the selected terrain, and the list that collects their tile requests.
pub struct CullContext<'a> {
    pub terrain: &'a ResidentTerrain<'a>,
    pub selection: &'a BlockSelection,
    pub viewpoint: &'a Viewpoint,
    pub requests: &'a mut TileRequests,
}

impl CullContext<'_> {
    /// Selects resident tiles that cover the view, and requests finer tiles wherever cells are larger than
    /// `max_cell_px` on screen. A tile out of view is kept if it is within `margin_per_height` times the height of its
    /// contents from the frustum.
    pub fn select_tiles(&mut self, tile_set: &TileSet, max_cell_px: f64, margin_per_height: f64) -> Vec<TileId> {
        let tiles = PyramidRef::new(tile_set, VECTOR_TILE_BASE_BYTES);
        // Nothing is requested until the terrain has loaded, because the first vector tile reads the whole file.
        let mut pending: Vec<_> = self.terrain.bounds().map(|_| tiles.coverage.root).into_iter().collect();
        pending.iter().for_each(|&root| self.requests.pin(&tiles, root));
        let mut selected = Vec::new();
        while let Some(key) = pending.pop() {
            let Some(tile) = self.terrain.vector_tile(tiles.id(key)) else { continue };
            let Some(distance) = self.distance_if_needed(key, tile.fringe, margin_per_height) else { continue };
            let cell_px = key.cell() * self.terrain.grid.cell_m * self.viewpoint.focal_px / distance;
            let children =
                key.children().into_iter().filter(|child| cell_px > max_cell_px && tile.children[child.quadrant()]);
            children.clone().for_each(|child| self.requests.add(&tiles, child, cell_px / 2.0));
            let needs_children = children.clone().next().is_some();
            if needs_children && children.clone().all(|child| self.terrain.vector_tile(tiles.id(child)).is_some()) {
                pending.extend(children);
            } else {
                selected.push(tiles.id(key));
            }
        }
        selected
    }

    /// The [`Viewpoint::lod_distance`] of a tile's contents, in metres. `None` if the tile is culled.
    fn distance_if_needed(
        &self,
        key: TileKey,
        CullMargin { heights: [low, high], lift_m, overhang_m }: CullMargin,
        margin_per_height: f64,
    ) -> Option<f64> {
        let terrain = self.terrain;
        let root = terrain.grid.root();
        let visible_bounds = self.selection.node_containing(key).map(|node| self.selection.block(node).bounds);
        // Contents that are not draped can be visible over culled terrain, whose bounds then come from the root tile.
        let has_own_heights = lift_m > 0.0 || low <= high;
        let root_block = key.ancestor(key.level.max(root.level - BLOCK_TIERS));
        let root_bounds = || Some(terrain.height_samples(root).filter(|_| has_own_heights)?.bounds(root, root_block));
        let bounds = visible_bounds.or_else(root_bounds)?;
        let low = low.min(bounds.low) - lift_m;
        let high = high.max(bounds.high) + lift_m;
        let area = terrain.grid.rect_to_scene(key.rect()).grown(overhang_m.into());
        let padded_area = area.grown(margin_per_height * f64::from(lift_m) * self.viewpoint.exaggeration);
        let is_in_frustum =
            || self.viewpoint.frustum(32.0).intersects(&self.viewpoint.relative_aabb(padded_area, low, high));
        let is_needed = low <= high && (visible_bounds.is_some() || is_in_frustum());
        is_needed.then(|| self.viewpoint.lod_distance(&self.viewpoint.relative_aabb(area, low, high)))
    }
}

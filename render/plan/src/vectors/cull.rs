//! Selects and culls the tiles of a vector pyramid.
//!
//! In a live view, a tile is replaced by its children only when all of them are resident, including those out of view.
//! Therefore no feature is drawn twice or missed, and turning the camera never brings back a coarser tile. An export
//! waits for its tiles, so it keeps only those that it draws.

use escarp_core::{BLOCK_TIERS, TileKey};
use escarp_tiles::{CullMargin, Pager, TileId, TileSet, VectorTileSummary};

use crate::Viewpoint;
use crate::residency::{ResidentTile, VECTOR_TILE_BASE_BYTES};
use crate::terrain::{BlockSelection, PyramidRef, ResidentTerrain, TileRequests};

/// The inputs for culling other tiles against the selected terrain, and the list that collects their tile requests.
pub struct CullContext<'a> {
    pub terrain: &'a ResidentTerrain<'a>,
    pub pager: &'a Pager<ResidentTile>,
    pub selection: &'a BlockSelection,
    pub viewpoint: &'a Viewpoint,
    /// See [`crate::FrameRequest::keeps_ancestors`].
    pub keeps_ancestors: bool,
    pub requests: &'a mut TileRequests,
}

impl CullContext<'_> {
    /// Selects resident tiles that cover the view, and requests finer tiles wherever cells are larger than
    /// `max_cell_px` on screen. A tile out of view is kept if it is within `margin_per_height` times the height of its
    /// contents from the frustum.
    pub fn select_tiles(&mut self, tile_set: &TileSet, max_cell_px: f64, margin_per_height: f64) -> Vec<TileId> {
        let tiles = PyramidRef::new(tile_set, VECTOR_TILE_BASE_BYTES);
        match self.terrain.bounds() {
            // Nothing is requested until the terrain has loaded, because the first vector tile reads the whole file.
            None => Vec::new(),
            Some(_) if self.keeps_ancestors => self.select_with_ancestors(&tiles, max_cell_px, margin_per_height),
            Some(_) => self.select_without_ancestors(&tiles, max_cell_px, margin_per_height),
        }
    }

    fn select_with_ancestors(&mut self, tiles: &PyramidRef, max_cell_px: f64, margin_per_height: f64) -> Vec<TileId> {
        let terrain = self.terrain;
        let is_resident = |key: TileKey| terrain.vector_tile(tiles.id(key)).is_some();
        let mut pending = vec![(tiles.coverage.root, f64::INFINITY)];
        let mut selected = Vec::new();
        self.requests.pin(tiles, tiles.coverage.root);
        while let Some((key, priority)) = pending.pop() {
            let Some(summary) = self.pager.vector_summary(tiles.id(key)).filter(|_| is_resident(key)) else { continue };
            let Some(cell_px) = self.cell_px_if_needed(key, summary, margin_per_height) else { continue };
            let children = children_with_content(key, summary).filter(|_| cell_px > max_cell_px);
            // A child that outranked its parent could push it out of a full pool, and the two would load in turn forever.
            let child_priority = priority.min(cell_px / 2.0);
            children.clone().for_each(|child| self.requests.add(tiles, child, child_priority));
            let needs_children = children.clone().next().is_some();
            if needs_children && children.clone().all(is_resident) {
                pending.extend(children.map(|child| (child, child_priority)));
            } else {
                selected.push(tiles.id(key));
            }
        }
        selected
    }

    /// A tile that is not drawn is requested only until its summary is known, and only if it is near the view.
    fn select_without_ancestors(
        &mut self,
        tiles: &PyramidRef,
        max_cell_px: f64,
        margin_per_height: f64,
    ) -> Vec<TileId> {
        let mut pending = vec![tiles.coverage.root];
        let mut selected = Vec::new();
        while let Some(key) = pending.pop() {
            let Some(summary) = self.pager.vector_summary(tiles.id(key)) else {
                self.requests.add(tiles, key, max_cell_px);
                continue;
            };
            let Some(cell_px) = self.cell_px_if_needed(key, summary, margin_per_height) else { continue };
            if cell_px > max_cell_px && summary.children.contains(&true) {
                let is_needed =
                    |&child: &TileKey| self.distance_if_needed(child, summary.margin, margin_per_height).is_some();
                pending.extend(children_with_content(key, summary).filter(is_needed));
            } else {
                self.requests.add(tiles, key, cell_px);
                selected.extend(self.terrain.vector_tile(tiles.id(key)).map(|_| tiles.id(key)));
            }
        }
        selected
    }

    /// The on-screen size of a tile's cells, times the tile's coarsening. `None` if the tile is culled.
    fn cell_px_if_needed(&self, key: TileKey, summary: VectorTileSummary, margin_per_height: f64) -> Option<f64> {
        let distance = self.distance_if_needed(key, summary.margin, margin_per_height)?;
        Some(key.cell() * self.terrain.grid.cell_m * summary.coarsening * self.viewpoint.focal_px / distance)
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
        // A visible block of level terrain can be far larger than the tile, so the tile needs a test of its own.
        let is_needed = low <= high
            && self.viewpoint.frustum(32.0).intersects(&self.viewpoint.relative_aabb(padded_area, low, high));
        is_needed.then(|| self.viewpoint.lod_distance(&self.viewpoint.relative_aabb(area, low, high)))
    }
}

fn children_with_content(key: TileKey, summary: VectorTileSummary) -> impl Iterator<Item = TileKey> + Clone {
    key.children().into_iter().filter(move |child| summary.children[child.quadrant()])
}

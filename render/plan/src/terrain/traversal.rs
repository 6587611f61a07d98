//! Evaluates one block of the quadtree: its visibility, the tiles that it is drawn from, and its split priority.
//!
//! The *split priority* is the larger of two ratios: the block's screen-space error over the error threshold, and the
//! on-screen size of its texels over the texel threshold. A block never waits for a tile. It requests the tile, and
//! is drawn from the finest resident ancestor until the tile arrives.

use escarp_core::{BLOCK_CELLS, BLOCK_TIERS, TileKey};
use escarp_tiles::{HeightBounds, HeightSamples};
use glam::{DVec2, DVec3, IVec2};

use super::block_heights::{BLOCK_SAMPLES, BlockHeights, sample_block};
use super::edge_error::edge_error_m;
use super::horizon::Horizon;
use super::requests::TileRequests;
use super::resident::{PyramidRef, ResidentTerrain};
use super::selection::{LodThresholds, TerrainBlock};
use crate::viewpoint::{Frustum, RelativeAabb, Viewpoint};

/// A smaller mesh error counts as zero, so that it causes no split at any distance.
const NEGLIGIBLE_ERROR_M: f64 = 0.001;
/// A block's children have fully morphed to their own shape once its split priority is this far above 1.
const MORPH_SPAN: f64 = 0.3;
/// The vertex rows of a block that may be added to the horizon. Edge rows are excluded, because stitching can move them.
const SKYLINE_ROWS: [usize; 4] = [2, 6, 10, 14];
/// The vertices of such a row by which its height on the screen is estimated.
const SKYLINE_PROBES: [usize; 3] = [3, 8, 13];
/// In an orthographic view, children are ordered as seen from this many times the terrain's width away.
const ORTHOGRAPHIC_SORT_DISTANCE: f64 = 1000.0;

/// The state shared by all blocks during one traversal of the quadtree.
pub struct Traversal<'a> {
    pub horizon: Horizon,
    /// The position of the eye, in grid coordinates. In an orthographic view, a point far behind the terrain's centre.
    pub eye: DVec2,
    /// Each block that was culled, with the bounds that it was culled by.
    pub culled: Vec<(TileKey, HeightBounds)>,
    terrain: &'a ResidentTerrain<'a>,
    viewpoint: &'a Viewpoint,
    frustum: Frustum,
    /// The unexaggerated height of the bottom of the skirts.
    skirt_bottom: f32,
    thresholds: LodThresholds,
    requests: &'a mut TileRequests,
}

impl<'a> Traversal<'a> {
    pub fn new(
        terrain: &'a ResidentTerrain,
        viewpoint: &'a Viewpoint,
        thresholds: LodThresholds,
        requests: &'a mut TileRequests,
        mut horizon: Horizon,
    ) -> Self {
        let grid = terrain.grid;
        let eye = if viewpoint.is_orthographic() {
            // The y axis is flipped because grid rows run south.
            let behind = viewpoint.camera.right().truncate().perp() * DVec2::new(-1.0, 1.0);
            grid.rect().center() + behind * ORTHOGRAPHIC_SORT_DISTANCE * grid.size.max_element()
        } else {
            grid.to_grid(viewpoint.camera.eye.truncate())
        };
        let skirt_bottom = terrain.skirt_bottom(viewpoint.exaggeration);
        let is_above_terrain = viewpoint.camera.eye.z > terrain.height(eye).unwrap_or(skirt_bottom.into());
        horizon.begin(viewpoint, 2.0 + thresholds.error_px / 2.0, is_above_terrain);
        Self {
            horizon,
            eye,
            culled: Vec::new(),
            terrain,
            viewpoint,
            // A stitched edge can extend beyond its block's bounds by up to the screen-space error.
            frustum: viewpoint.frustum(2.0 + thresholds.error_px),
            skirt_bottom,
            thresholds,
            requests,
        }
    }

    /// Evaluates a block, given its parent's tiles and split priority. Returns `None` if the block is culled or empty.
    pub fn evaluate(
        &mut self,
        key: TileKey,
        parent_height_tile: TileKey,
        parent_draped_tiles: [Option<TileKey>; 3],
        parent_priority: f64,
    ) -> Option<TerrainBlock> {
        let grid = self.terrain.grid;
        let draped_pyramids = self.terrain.draped_pyramids();
        let Some(finest_height_level) = self.terrain.heights.coverage.finest_level(key) else {
            self.add_void(key);
            return None;
        };
        let (mut bounds, aabb) =
            self.visible_bounds(key, parent_height_tile, self.terrain.height_samples(parent_height_tile)?)?;
        let mut distance = self.viewpoint.lod_distance(&aabb);
        let px_per_cell = grid.cell_m * self.viewpoint.focal_px / distance;

        let level = self.thresholds.tile_level(key, px_per_cell);
        let draped_tiles = [0, 1, 2].map(|index| {
            Some(self.finest_resident_tile(
                &draped_pyramids[index]?,
                parent_draped_tiles[index]?,
                key,
                level,
                px_per_cell,
            ))
        });
        let height_tile = self.finest_resident_tile(&self.terrain.heights, parent_height_tile, key, level, px_per_cell);
        if height_tile != parent_height_tile {
            let (finer_bounds, finer_aabb) =
                self.visible_bounds(key, height_tile, self.terrain.height_samples(height_tile)?)?;
            bounds = finer_bounds;
            distance = self.viewpoint.lod_distance(&finer_aabb);
        }

        // A uniform tile gains nothing from finer texels, so its pyramid causes no split.
        let non_uniform_pyramids = draped_pyramids.iter().zip(draped_tiles).filter_map(|(tiles, tile)| {
            tiles.filter(|tiles| tile.is_some_and(|tile| !self.terrain.is_uniform(tiles.id(tile))))
        });
        let finest_draped_levels = non_uniform_pyramids.filter_map(|tiles| tiles.coverage.finest_level(key));
        let has_finer_texels = finest_draped_levels.fold(finest_height_level, i32::min) < key.level;
        let texel_m = if has_finer_texels { key.cell() * grid.cell_m } else { 0.0 };
        let mesh_error_px = self.mesh_error_threshold_px(self.terrain.height_samples(height_tile)?, distance);
        let priority_of = |key: TileKey, error: f32, texel_m: f64| {
            let error_m = self.error_m(key, error, bounds.has_voids(), finest_height_level);
            (error_m / mesh_error_px).max(texel_m / self.thresholds.texel_px) * self.viewpoint.focal_px / distance
        };
        let split_priority =
            if key.level > grid.finest_level() { priority_of(key, bounds.error, texel_m) } else { 0.0 };
        // The parent may have split because of another quadrant, so its priority is measured again over this block.
        let local_parent_priority = priority_of(key.parent(), bounds.parent_error(), 2.0 * texel_m);
        let morph = morph_factor(parent_priority.min(local_parent_priority), split_priority);
        Some(TerrainBlock {
            key,
            height_tile,
            draped_tiles,
            bounds,
            distance,
            morph,
            keeps_every_vertex: false,
            split_priority,
            first_child: None,
            heights_index: 0,
        })
    }

    /// Fills `heights` with the vertex heights of a block that [`Self::evaluate`] returned.
    pub fn sample_block(&self, block: &TerrainBlock, heights: &mut BlockHeights) {
        let samples = self.terrain.height_samples(block.height_tile).expect("selection takes only loaded tiles");
        sample_block(block, samples, heights);
    }

    /// Whether stitching a block to its neighbour, on the side that faces `outward`, would exceed the screen-space error.
    pub fn is_edge_too_coarse(
        &self,
        [block, neighbor]: [&TerrainBlock; 2],
        heights: [&BlockHeights; 2],
        outward: IVec2,
    ) -> bool {
        let error_m = edge_error_m(self.terrain, [block, neighbor], heights, outward) * self.viewpoint.exaggeration;
        let threshold_px = |block: &TerrainBlock| {
            let samples = self.terrain.height_samples(block.height_tile);
            samples.map_or(self.thresholds.error_px, |samples| self.mesh_error_threshold_px(samples, block.distance))
        };
        error_m > 0.0
            && error_m * self.viewpoint.focal_px / block.distance > threshold_px(block).min(threshold_px(neighbor))
    }

    /// The screen-space error that is left for a mesh, after the coding error of the samples that it is made from.
    ///
    /// A finer mesh cannot make up for a tile that lacks the quality layers that it needs. So the mesh keeps at least
    /// half of the threshold, and such a tile counts as missing.
    fn mesh_error_threshold_px(&self, samples: &HeightSamples, distance: f64) -> f64 {
        let coding_error_m = f64::from(samples.coding_error_m()) * self.viewpoint.exaggeration;
        let error_px = self.thresholds.error_px;
        (error_px - coding_error_m * self.viewpoint.focal_px / distance).max(error_px / 2.0)
    }

    /// Adds a drawn block to the horizon, so that it occludes the blocks behind it. Only the row of vertices that looks
    /// highest is added, because the other rows would hide little more.
    pub fn add_occluder(&mut self, block: &TerrainBlock, heights: &BlockHeights) {
        let grid = self.terrain.grid;
        let viewpoint = self.viewpoint;
        let aabb = viewpoint.relative_aabb(grid.rect_to_scene(block.key.rect()), block.bounds.low, block.bounds.high);
        if block.bounds.has_voids() {
            return self.horizon.add_void(&aabb);
        }
        let spacing = block.key.span() / BLOCK_CELLS as f64;
        let offset_from_eye = (block.key.rect().center() - self.eye).abs();
        // Rows are taken along the grid axis that runs most nearly across the line of sight.
        let runs_south = offset_from_eye.x > offset_from_eye.y;
        let along = if runs_south { DVec2::Y } else { DVec2::X };
        let step_m = along * DVec2::new(1.0, -1.0) * spacing * grid.cell_m;
        let vertex = |row: usize, index: usize| {
            let start = grid.to_scene(block.key.corner() + (1.0 - along) * f64::from(row as u8) * spacing);
            let height = if runs_south { heights[index][row] } else { heights[row][index] };
            viewpoint.to_relative((start + step_m * f64::from(index as u8)).extend(height.into()))
        };
        let slopes = SKYLINE_ROWS.map(|row| {
            let sum: DVec3 = SKYLINE_PROBES.into_iter().map(|index| vertex(row, index)).sum();
            (sum.z / sum.truncate().length(), row)
        });
        let (_, row) = slopes.into_iter().fold(slopes[0], |highest, row| if row.0 > highest.0 { row } else { highest });
        let polyline: [DVec3; BLOCK_SAMPLES] = std::array::from_fn(|index| vertex(row, index));
        self.horizon.raise(&aabb, [polyline]);
    }

    /// Marks a block with no terrain as a void in the horizon. A ray can pass through it, under the terrain behind it.
    fn add_void(&mut self, key: TileKey) {
        let grid = self.terrain.grid;
        if let Some(site_bounds) = self.terrain.bounds().filter(|_| key.corner().cmplt(grid.size).all()) {
            let aabb = self.viewpoint.relative_aabb(grid.rect_to_scene(key.rect()), site_bounds.low, site_bounds.high);
            if self.frustum.intersects(&aabb) {
                self.horizon.add_void(&aabb);
            }
        }
    }

    /// A block's height bounds and bounding box according to the samples of `tile`. Returns `None` if the block is
    /// empty, outside the frustum or behind the horizon. Empty and out-of-frustum blocks also update the horizon.
    fn visible_bounds(
        &mut self,
        key: TileKey,
        tile: TileKey,
        samples: &HeightSamples,
    ) -> Option<(HeightBounds, RelativeAabb)> {
        let bounds = samples.bounds(tile, key);
        if bounds.is_empty() {
            self.add_void(key);
            return None;
        }
        let grid = &self.terrain.grid;
        let area = grid.rect_to_scene(key.rect());
        let aabb = self.viewpoint.relative_aabb(area, bounds.low, bounds.high);
        let may_have_skirt = bounds.has_voids() || key.x == 0 || key.y == 0 || key.rect().max.cmpge(grid.size).any();
        let aabb_with_skirt =
            if may_have_skirt { self.viewpoint.relative_aabb(area, self.skirt_bottom, bounds.high) } else { aabb };
        let is_in_frustum = self.frustum.intersects(&aabb_with_skirt);
        if !is_in_frustum && !bounds.has_voids() {
            self.horizon.raise_by_box(&aabb);
        }
        let is_visible = is_in_frustum && !self.horizon.occludes_next_block(&aabb);
        self.culled.extend((!is_visible).then_some((key, bounds)));
        is_visible.then_some((bounds, aabb))
    }

    /// Descends from a resident `tile` toward the tile at `level` that contains `block`, requesting each tile on the
    /// way. Returns the finest resident tile that it reaches.
    fn finest_resident_tile(
        &mut self,
        tiles: &PyramidRef,
        mut tile: TileKey,
        block: TileKey,
        level: i32,
        px_per_cell: f64,
    ) -> TileKey {
        while tile.level > level {
            let child = block.ancestor(tile.level - 1);
            if !tiles.coverage.has(child) || self.terrain.is_uniform(tiles.id(tile)) {
                break;
            }
            self.requests.add(tiles, child, child.cell() * px_per_cell);
            if self.terrain.pool.get(tiles.id(child)).is_none() {
                break;
            }
            tile = child;
        }
        tile
    }

    /// A block's mesh error as drawn, in metres: the measured `error` with exaggeration, curvature and voids included.
    fn error_m(&self, key: TileKey, error: f32, has_voids: bool, finest_height_level: i32) -> f64 {
        let cell_m = key.span() / BLOCK_CELLS as f64 * self.terrain.grid.cell_m;
        // A cell's diagonal is a straight chord, which passes below the Earth's curved surface.
        let error_m = f64::from(error) * self.viewpoint.exaggeration + self.viewpoint.bend * cell_m * cell_m / 2.0;
        // Each level fills its voids separately, and the measured error does not include that difference.
        let is_refilled = has_voids && key.level + BLOCK_TIERS > finest_height_level;
        match error_m {
            _ if is_refilled => error_m.max(cell_m / 2.0),
            ..NEGLIGIBLE_ERROR_M => 0.0,
            _ => error_m,
        }
    }
}

/// A block's geomorph factor, from 0 (its parent's shape) to 1 (its own), given the two split priorities.
///
/// The factor is 0 when the parent has just split, and reaches 1 before the block itself splits, so no vertex jumps.
/// It is always large enough to keep the blend of the two errors within the threshold.
pub(super) fn morph_factor(parent_priority: f64, priority: f64) -> f32 {
    if priority >= 1.0 {
        return 1.0;
    }
    let excess = (parent_priority - 1.0).clamp(0.0, MORPH_SPAN);
    (excess / MORPH_SPAN.min(excess + 1.0 - priority)) as f32
}

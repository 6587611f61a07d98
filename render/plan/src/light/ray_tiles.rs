//! Finds and requests the tiles that shadow, bounce and reflection rays read, including tiles that are out of view.
//!
//! A ray starts at a pyramid level that depends on its distance from the eye, and moves to the next coarser level
//! each time it has travelled [`RAY_CELLS_PER_LEVEL`] cells. Each level is therefore needed only for a short distance
//! beyond the visible terrain, the root tile covers every distant ridge, and lighting does not depend on which other
//! tiles are loaded.

use std::collections::BTreeMap;

use escarp_core::{Rect, TileKey};
use escarp_tiles::Need;
use escarp_tiles::TileId;
use escarp_tiles::coding::CodingError;
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::screen_tile_px;
use crate::terrain::ResidentTerrain;
use crate::vectors::CullContext;
use crate::{BackendLimits, FrameRequest, TerrainPlan};

/// The coding error that rays accept in a tile's heights, in that tile's cells.
const HEIGHT_TOLERANCE_CELLS: f64 = 0.125;
/// How many cells a ray travels at one pyramid level before it moves to the next coarser level.
pub const RAY_CELLS_PER_LEVEL: f64 = 48.0;
/// The maximum on-screen size of a cell where a shadow ray starts.
pub const SHADOW_CELL_PX: f64 = 2.9;
/// The maximum on-screen size of a cell along a ray that water reflects.
pub const REFLECTION_CELL_PX: f64 = 5.0;
/// The minimum number of cells across a surfel's screen tile, at the level where the surfel's rays start.
pub const CELLS_PER_SCREEN_TILE: f64 = 2.5;

/// A height tile that rays read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RayTile {
    pub heights: TileId,
    /// The imagery tile that covers it, at the same level or a coarser one. `None` if no ray needs its colours.
    pub imagery: Option<TileId>,
}

/// The height tiles that a frame's rays need, before the backend's limits are applied.
#[derive(Default)]
pub struct RayTiles {
    /// Each height tile that rays read, and whether they also read its imagery.
    tiles: BTreeMap<TileKey, bool>,
}

/// For each tile: the area that rays start from, in grid coordinates, and the largest on-screen size of a base cell
/// in that area, in pixels.
type RayOrigins = BTreeMap<TileKey, (Rect, f64)>;

impl RayTiles {
    pub fn select(request: &FrameRequest, mut cull: CullContext, limits: BackendLimits) -> Self {
        let mut ray_tiles = Self::default();
        let cull = &mut cull;
        let quality = request.quality;
        // The y axis is flipped because grid rows run south.
        let sunward =
            request.toward_sun().truncate().normalize_or_zero() * DVec2::new(RAY_CELLS_PER_LEVEL, -RAY_CELLS_PER_LEVEL);
        let shadow_margin = Rect::bounding([DVec2::ZERO, sunward]).grown(2.0);
        // Light maps keep their detail at any stride, so that a view need not compute them again when it comes to rest.
        let stride = if limits.has_light_maps { 1 } else { quality.light_stride };
        ray_tiles.add_tiles_around(cull, cull.drawn_origins(SHADOW_CELL_PX * f64::from(stride)), shadow_margin, false);
        // Surfels keep their light while they are not updated, but a light map is computed when a frame first reads it.
        let needs_bounce_rays = if limits.has_light_maps { !quality.spared.surfels } else { request.updates_surfels() };
        if needs_bounce_rays {
            let screen_size = request.viewpoint.size * quality.pixel_size;
            let rendered_tile_px = f64::from(screen_tile_px(screen_size)) / f64::from(quality.pixel_size);
            // A bounce ray can go in any direction, and a shadow ray continues from the point that it hits.
            ray_tiles.add_tiles_around(
                cull,
                cull.drawn_origins(rendered_tile_px / CELLS_PER_SCREEN_TILE),
                shadow_margin.grown(RAY_CELLS_PER_LEVEL),
                true,
            );
        }
        if request.has_water() {
            // With light maps, the terrain that water reflects has its bounced light too.
            let margin = shadow_margin.grown(if limits.has_light_maps { RAY_CELLS_PER_LEVEL } else { 0.0 });
            ray_tiles.add_tiles_around(cull, cull.reflected_origins(request.document.look.water_level_m), margin, true);
        }
        ray_tiles
    }

    /// Replaces `admitted` with the tiles that a backend has room for, coarsest first, and returns the number of tiles
    /// that are left out.
    pub fn admit(
        &self,
        terrain: &ResidentTerrain,
        plan: &TerrainPlan,
        limits: BackendLimits,
        admitted: &mut Vec<RayTile>,
    ) -> usize {
        let page = |key: TileKey| (key.level, key.xy().as_uvec2() % limits.ray_page_table_width);
        let mut index_by_page = FxHashMap::default();
        admitted.clear();
        let coarsest_first = self.tiles.iter().rev().take(limits.ray_tiles);
        for (&key, &reads_imagery) in coarsest_first.filter(|(key, _)| plan.vertex_grid_level(key.level).is_some()) {
            let imagery = terrain.imagery.zip(terrain.imagery_tile_containing(key)).filter(|_| reads_imagery);
            let tile = RayTile { heights: terrain.heights.id(key), imagery: imagery.map(|(tiles, key)| tiles.id(key)) };
            let index = *index_by_page.entry(page(key)).or_insert(admitted.len());
            match admitted.get_mut(index) {
                Some(tile_on_same_page) => *tile_on_same_page = tile,
                None => admitted.push(tile),
            }
        }
        self.tiles.len() - admitted.len()
    }

    /// Adds and requests the tiles that rays from `origins` read, at their starting levels and at all coarser levels.
    /// `margin` is how far beyond its origin a ray reads each level, in that level's cells.
    fn add_tiles_around(&mut self, cull: &mut CullContext, mut origins: RayOrigins, margin: Rect, reads_imagery: bool) {
        let terrain = cull.terrain;
        // Keys sort by level, finest first, so each tile is processed after all of its children.
        while let Some((key, (area, px_per_cell))) = origins.pop_first() {
            let corners = [area.min + margin.min * key.cell(), area.max + margin.max * key.cell() - 1e-6];
            let [first, last] = corners.map(|corner| TileKey::containing(key.level, corner));
            let in_range = (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| TileKey { x, y, ..key }));
            for tile in in_range.filter(|&tile| terrain.heights.coverage.has(tile)) {
                *self.tiles.entry(tile).or_default() |= reads_imagery;
                let cell_px = tile.cell() * px_per_cell / 2.0;
                cull.requests.add(&terrain.heights, tile, cell_px);
                let max =
                    (HEIGHT_TOLERANCE_CELLS * tile.cell() * terrain.grid.cell_m / cull.viewpoint.exaggeration) as f32;
                let need = Need::new(CodingError { max, ..CodingError::ANY }, Need::UNSEEN.area_px);
                cull.requests.add_need(&terrain.heights, tile, need);
                if let Some((imagery, image)) =
                    terrain.imagery.zip(terrain.imagery_tile_containing(tile)).filter(|_| reads_imagery)
                {
                    cull.requests.add(&imagery, image, cell_px);
                }
            }
            if key.level < terrain.grid.root().level {
                merge_origin(&mut origins, key.parent(), area, px_per_cell);
            }
        }
    }
}

impl CullContext<'_> {
    /// The drawn blocks as ray origins, each at the coarsest level whose cells are at most `cell_px` on screen, but
    /// never finer than the block's own level.
    fn drawn_origins(&self, cell_px: f64) -> RayOrigins {
        let grid = self.terrain.grid;
        let mut origins = RayOrigins::new();
        for block in self.selection.blocks() {
            let px_per_cell = grid.cell_m * self.viewpoint.focal_px / block.distance;
            let level = ((cell_px / px_per_cell).log2().floor() as i32).clamp(block.key.level, grid.root().level);
            merge_origin(&mut origins, block.key.ancestor(level), block.key.rect(), px_per_cell);
        }
        origins
    }

    /// The tiles that water could reflect into the view, for water at any height of the site, as ray origins.
    fn reflected_origins(&self, water_level: Option<f64>) -> RayOrigins {
        let terrain = self.terrain;
        let viewpoint = self.viewpoint;
        let mut origins = RayOrigins::new();
        let Some(bounds) = terrain.bounds() else { return origins };
        let highest = bounds.high.max(water_level.unwrap_or(f64::MIN) as f32);
        let lowest_reflection = 2.0 * bounds.low - highest;
        // The frustum is widened because ripples deflect the reflected rays.
        let mut margin_px = viewpoint.focal_px / 20.0;
        if let Some(plan_m) = viewpoint.plan_m {
            // The deflection grows only until the ray has risen above the terrain or has left it.
            let rise_m = f64::from(highest - bounds.low) * viewpoint.exaggeration;
            let width_m = terrain.grid.size.length() * terrain.grid.cell_m;
            margin_px *= (rise_m / viewpoint.forward().z.abs()).min(rise_m + width_m).min(plan_m) / plan_m;
        }
        let frustum = viewpoint.frustum(margin_px);
        let mut pending = vec![terrain.grid.root()];
        while let Some(key) = pending.pop() {
            let aabb = viewpoint.relative_aabb(terrain.grid.rect_to_scene(key.rect()), lowest_reflection, highest);
            if frustum.intersects(&aabb) {
                let px_per_cell = terrain.grid.cell_m * viewpoint.focal_px / viewpoint.lod_distance(&aabb);
                origins.insert(key, (key.rect(), px_per_cell));
                if key.cell() * px_per_cell > REFLECTION_CELL_PX {
                    pending.extend(terrain.heights.coverage.children(key));
                }
            }
        }
        origins
    }
}

/// Adds an area of ray origins to a tile, merging it with the area that the tile already has.
fn merge_origin(origins: &mut RayOrigins, key: TileKey, area: Rect, px_per_cell: f64) {
    let (merged_area, max_px_per_cell) = origins.entry(key).or_insert((area, px_per_cell));
    *merged_area = merged_area.union(area);
    *max_px_per_cell = max_px_per_cell.max(px_per_cell);
}

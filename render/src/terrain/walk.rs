//! Judging one block: whether it shows, which tiles it is drawn from, and how much it wants to split.
//!
//! Its *urge* is the greater of its screen error over the threshold, and its width on screen over what one
//! tile's texels can cover. A block never waits for a tile: it asks for it, and meanwhile uses the best loaded
//! ancestor.

use escarp_data::pyramid::{Bounds, Surface};
use escarp_data::space::{BLOCK_CELLS, BLOCK_TIERS, TileKey};
use glam::{DVec2, DVec3};

use super::ground::{Ground, Tiles};
use super::horizon::Horizon;
use super::mesh::{BLOCK_SAMPLES, shape};
use super::selection::{Block, Detail};
use super::wanted::Wanted;
use crate::viewpoint::{Extent, Frustum, Viewpoint};

/// A block with less error than this is exact enough from any distance.
const NEGLIGIBLE_M: f64 = 0.001;
/// The children of a block have their own shape by the time its urge is this far above one.
const MORPH_SPAN: f64 = 0.3;
/// The rows of a block's vertices that raise the skyline. Stitching may move the outermost.
const SKYLINE_ROWS: [usize; 4] = [2, 6, 10, 14];

pub struct Walk<'a> {
    pub horizon: Horizon,
    /// In grid coordinates.
    pub eye: DVec2,
    ground: &'a Ground<'a>,
    viewpoint: &'a Viewpoint,
    frustum: Frustum,
    floor: f32,
    detail: Detail,
    wanted: &'a mut Wanted,
}

impl<'a> Walk<'a> {
    pub fn new(
        ground: &'a Ground,
        viewpoint: &'a Viewpoint,
        detail: Detail,
        wanted: &'a mut Wanted,
        mut horizon: Horizon,
    ) -> Self {
        let (eye, floor) = (ground.grid.to_grid(viewpoint.camera.eye.truncate()), ground.floor(viewpoint.exaggeration));
        let is_above_ground = viewpoint.camera.eye.z > ground.height(eye).unwrap_or(floor.into());
        horizon.begin(viewpoint, 2.0 + detail.error_px / 2.0, is_above_ground);
        // A stitched edge can stand out of its block's bounds by up to the screen error.
        Self {
            horizon,
            eye,
            ground,
            viewpoint,
            frustum: viewpoint.frustum(2.0 + detail.error_px),
            floor,
            detail,
            wanted,
        }
    }

    /// Describes a block, given the tiles and the urge of its parent. `None` if nothing of it shows.
    pub fn block(
        &mut self,
        key: TileKey,
        heights: TileKey,
        draped: [Option<TileKey>; 3],
        parent_urge: f64,
    ) -> Option<Block> {
        let (grid, drapes) = (self.ground.grid, self.ground.drapes());
        let Some(finest_heights) = self.ground.heights.coverage.finest_level(key) else {
            self.leave_gap(key);
            return None;
        };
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
        let urge_at = |key: TileKey, error: f32, texel_m: f64| {
            let error_m = self.error_m(key, error, bounds.has_voids(), finest_heights);
            (error_m / self.detail.error_px).max(texel_m / self.detail.texel_px) * self.viewpoint.focal_px / distance
        };
        let urge = if key.level > grid.finest_level() { urge_at(key, bounds.error, texel_m) } else { 0.0 };
        // The parent split for its worst part, which may be elsewhere.
        let morph = morph(parent_urge.min(urge_at(key.parent(), bounds.parent_error(), 2.0 * texel_m)), urge);
        Some(Block { key, heights, draped, bounds, distance, morph, urge, first_child: None })
    }

    /// Takes a block that is drawn into the skyline.
    pub fn lay(&mut self, block: &Block) {
        let (grid, viewpoint) = (self.ground.grid, self.viewpoint);
        let extent = viewpoint.extent(grid.rect_to_scene(block.key.rect()), block.bounds.low, block.bounds.high);
        let Some(surface) = self.ground.surface(block.heights).filter(|_| !block.bounds.has_voids()) else {
            return self.horizon.breach(&extent);
        };
        let (heights, step) = (shape(block, surface), block.key.span() / BLOCK_CELLS as f64);
        let away = (block.key.rect().center() - self.eye).abs();
        let vertex = |row: usize, along: usize| {
            let (x, y) = if away.x > away.y { (row, along) } else { (along, row) };
            let at = grid.to_scene(block.key.corner() + DVec2::new(x as f64, y as f64) * step);
            viewpoint.relative(at.extend(heights[y][x].into()))
        };
        let line = |row| -> [DVec3; BLOCK_SAMPLES] { std::array::from_fn(|along| vertex(row, along)) };
        self.horizon.raise(&extent, SKYLINE_ROWS.into_iter().map(line));
    }

    /// Notes a block with no ground, where rays may slip under the rest.
    fn leave_gap(&mut self, key: TileKey) {
        let grid = self.ground.grid;
        if let Some(whole) = self.ground.bounds().filter(|_| key.corner().cmplt(grid.size).all()) {
            let extent = self.viewpoint.extent(grid.rect_to_scene(key.rect()), whole.low, whole.high);
            if self.frustum.meets(&extent) {
                self.horizon.breach(&extent);
            }
        }
    }

    fn sight(&mut self, key: TileKey, tile: TileKey, surface: &Surface) -> Option<(Bounds, Extent)> {
        let bounds = surface.bounds(tile, key);
        if bounds.is_empty() {
            self.leave_gap(key);
            return None;
        }
        let grid = &self.ground.grid;
        let area = grid.rect_to_scene(key.rect());
        let extent = self.viewpoint.extent(area, bounds.low, bounds.high);
        let may_have_wall = bounds.has_voids() || key.x == 0 || key.y == 0 || key.rect().max.cmpge(grid.size).any();
        let with_wall = if may_have_wall { self.viewpoint.extent(area, self.floor, bounds.high) } else { extent };
        let is_in_picture = self.frustum.meets(&with_wall);
        if !is_in_picture && !bounds.has_voids() {
            self.horizon.raise_over(&extent);
        }
        (is_in_picture && !self.horizon.hides_next(&extent)).then_some((bounds, extent))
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
    fn error_m(&self, key: TileKey, error: f32, has_voids: bool, finest_heights: i32) -> f64 {
        let cell_m = key.span() / BLOCK_CELLS as f64 * self.ground.grid.cell_m;
        // A cell's diagonal is a chord of the Earth's curve.
        let error_m = f64::from(error) * self.viewpoint.exaggeration + self.viewpoint.bend * cell_m * cell_m / 2.0;
        // Each level fills voids afresh, which the measured error cannot allow for.
        let is_refilled = has_voids && key.level + BLOCK_TIERS > finest_heights;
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

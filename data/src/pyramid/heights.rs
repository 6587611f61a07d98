//! A tile of terrain: height samples for the mesh, and a filtered slope map for shading.
//!
//! A coarse tile keeps every second sample of its children unchanged, so vertices have their true heights at every
//! level. Shading from those samples would alias, so slopes are averaged up the pyramid separately.

use std::collections::VecDeque;

use glam::{DVec2, UVec2};

use super::Tile;
use super::bounds::{BoundsTree, HeightBounds};
use super::composite::{CompositeHeights, has_voids};
use super::point_grid::PointGrid;
use super::raster::RasterTile;
use super::slope_map::{BORDERED_SAMPLES, NODATA_TEXEL, slope_map};
use super::sources::Sources;
use super::terrace_filter::TerraceFilter;
use super::texels::{BORDER, TEXELS, Texels};
use crate::Result;
use crate::space::{BLOCK_CELLS, BLOCK_TIERS, TILE_CELLS, TileKey};

/// The number of height samples along a tile's side. Neighbouring tiles share their edge samples.
pub const TILE_SAMPLES: usize = TILE_CELLS + 1;

pub struct HeightTile {
    /// The height samples and the bounds of the tile's blocks.
    pub surface: HeightSamples,
    /// The slope map. Each texel holds a cell's eastward slope, northward slope, data coverage and convexity.
    pub relief: Texels,
}

/// The heights and block bounds of a [`HeightTile`]. Unlike the slope map, these stay in main memory.
#[derive(Clone, PartialEq)]
pub struct HeightSamples {
    /// Voids hold the nearest valid height, so that triangles can cross them.
    heights: Vec<f32>,
    bounds: Box<BoundsTree>,
    /// Whether each cell has data. Empty if all cells have data.
    cell_has_data: Vec<bool>,
}

impl HeightSamples {
    /// The size in memory of a tile with no voids.
    pub const BYTES: usize = TILE_SAMPLES * TILE_SAMPLES * 4 + size_of::<BoundsTree>();

    pub fn bytes(&self) -> usize {
        Self::BYTES + self.cell_has_data.len()
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.heights[y * TILE_SAMPLES..][..TILE_SAMPLES]
    }

    /// The bilinearly interpolated height at a position given in this tile's cells. In a void, the result comes from
    /// the nearest valid heights.
    pub fn height(&self, position: DVec2) -> f64 {
        let cell = Self::cell_at(position);
        let x = cell.x as usize;
        let y = cell.y as usize;
        let in_cell = position - cell.as_dvec2();
        let interpolate_row = |row: &[f32]| f64::from(row[x]) + in_cell.x * f64::from(row[x + 1] - row[x]);
        let upper = interpolate_row(self.row(y));
        let lower = interpolate_row(self.row(y + 1));
        upper + in_cell.y * (lower - upper)
    }

    /// Whether there is data at a position given in this tile's cells.
    pub fn has_data(&self, position: DVec2) -> bool {
        let cell = Self::cell_at(position);
        self.cell_has_data.get(cell.y as usize * TILE_CELLS + cell.x as usize).copied().unwrap_or(true)
    }

    fn cell_at(position: DVec2) -> UVec2 {
        position.as_uvec2().min(UVec2::splat(TILE_CELLS as u32 - 1))
    }

    /// The bounds of the whole tile.
    pub fn tile_bounds(&self) -> HeightBounds {
        self.bounds.get(BLOCK_TIERS as usize, UVec2::ZERO)
    }

    /// The bounds of a block within this tile, whose key is `tile`. For a block finer than the tile's samples, the
    /// bounds are those of the bilinear surface.
    pub fn bounds(&self, tile: TileKey, block: TileKey) -> HeightBounds {
        let corner = ((block.corner() - tile.corner()) / tile.cell()).as_uvec2();
        let tier = block.level + BLOCK_TIERS - tile.level;
        let stored_tier = tier.max(0) as usize;
        let bounds = self.bounds.get(stored_tier, corner / (BLOCK_CELLS << stored_tier) as u32);
        if tier >= 0 || bounds.is_empty() {
            return bounds;
        }
        let cells = (block.span() / tile.cell()) as usize;
        let mut fine =
            HeightBounds::from_cells(&self.heights, corner, cells.max(1), bounds.has_voids()).subdivided(-tier);
        if cells == 0 {
            let height_at = |in_grid: DVec2| self.height((in_grid - tile.corner()) / tile.cell()) as f32;
            let corner_heights = block.rect().corners().map(height_at);
            fine.low = corner_heights.into_iter().fold(f32::INFINITY, f32::min);
            fine.high = corner_heights.into_iter().fold(f32::NEG_INFINITY, f32::max);
        }
        fine
    }
}

impl HeightTile {
    /// Builds a leaf tile by evaluating `height` at each sample's grid coordinates. NaN marks a void.
    pub fn from_fn(key: TileKey, cell_m: f64, height: impl Fn(DVec2) -> f32) -> Self {
        let points = Self::sample_points(key);
        let samples: Vec<_> = (0..BORDERED_SAMPLES * BORDERED_SAMPLES)
            .map(|index| height(points.point(index % BORDERED_SAMPLES, index / BORDERED_SAMPLES)))
            .collect();
        Self::from_samples(&samples, &samples, None, cell_m * key.cell())
    }

    /// The positions of a tile's samples, including the border that the slope map needs.
    fn sample_points(key: TileKey) -> PointGrid {
        PointGrid { origin: key.corner(), step: key.cell(), side: TILE_SAMPLES }.grown(BORDER)
    }

    /// The mesh uses `heights` and the slope map uses `shading_heights`. `edge_ramp` is the value of the edge ramp at
    /// each sample, if an edge is near. All three include the border.
    fn from_samples(heights: &[f32], shading_heights: &[f32], edge_ramp: Option<&[f32]>, cell_m: f64) -> Self {
        let slopes = slope_map(shading_heights, edge_ramp, cell_m as f32);
        let mut samples = Vec::with_capacity(TILE_SAMPLES * TILE_SAMPLES);
        for row in heights.chunks_exact(BORDERED_SAMPLES).skip(BORDER).take(TILE_SAMPLES) {
            samples.extend_from_slice(&row[BORDER..][..TILE_SAMPLES]);
        }
        let filled = has_voids(&samples).then(|| fill_voids(samples.clone()));
        let has_full_coverage = |x: usize, y: usize| {
            let row = |dy| &slopes.values[(BORDER + y * BLOCK_CELLS + dy) * TEXELS + BORDER + x * BLOCK_CELLS..];
            let common_bits = (0..BLOCK_CELLS)
                .flat_map(|dy| &row(dy)[..BLOCK_CELLS])
                .fold(u32::MAX, |bits, &texel| bits & u32::from_le_bytes(texel));
            // The third channel is the data coverage.
            common_bits.to_le_bytes()[2] == u8::MAX
        };
        let bounds = Box::new(BoundsTree::measure(&samples, filled.as_ref().unwrap_or(&samples), has_full_coverage));
        Self::assemble(filled.unwrap_or(samples), bounds, slopes)
    }

    /// Builds a tile from its parts. A cell counts as having data if its coverage in `slopes` is at least a half.
    fn assemble(heights: Vec<f32>, bounds: Box<BoundsTree>, slopes: Texels) -> Self {
        let mut surface = HeightSamples { heights, bounds, cell_has_data: Vec::new() };
        if surface.tile_bounds().has_voids() {
            let rows = slopes.values.chunks_exact(TEXELS).skip(BORDER).take(TILE_CELLS);
            surface.cell_has_data =
                rows.flat_map(|row| &row[BORDER..][..TILE_CELLS]).map(|texel| texel[2] >= 128).collect();
        }
        Self { surface, relief: slopes }
    }
}

impl RasterTile for HeightTile {
    fn read(sources: &Sources, key: TileKey) -> Result<Self> {
        let cell_m = sources.grid.cell_m * key.cell();
        let steps_m =
            sources.inputs_for_tile(key, Self::sample_points(key)).map(|(input, _)| input.placed.raster.height_step_m);
        let filter = TerraceFilter::new(steps_m.reduce(f64::min).unwrap_or(0.0), cell_m);
        let points = Self::sample_points(key).grown(filter.radius());
        let CompositeHeights { samples, edge_ramp: ramp } = CompositeHeights::for_tile(sources, key, points)?;
        let mut tile = if filter.radius() == 0 {
            Self::from_samples(&samples, &samples, ramp.as_deref(), cell_m)
        } else {
            let crop = |values: &[f32]| points.crop_margin(values, filter.radius());
            let smoothed = filter.smoothed(&samples, points.side);
            Self::from_samples(&crop(&samples), &crop(&smoothed), ramp.as_deref().map(crop).as_deref(), cell_m)
        };
        if sources.coverage.depth(key) > 0 {
            tile.surface.bounds.widen_for_sparse_read();
        }
        Ok(tile)
    }

    fn blank() -> Self {
        let heights = vec![f32::NAN; TILE_SAMPLES * TILE_SAMPLES];
        let surface = HeightSamples { heights, bounds: Box::new(BoundsTree::EMPTY), cell_has_data: Vec::new() };
        Self { surface, relief: Texels::filled(NODATA_TEXEL) }
    }

    fn absorb(&mut self, quadrant: usize, child: &Self) {
        self.relief.merge_child(quadrant, &child.relief);
        self.surface.bounds.merge_child(quadrant, &child.surface.bounds);
        if child.surface.tile_bounds().is_empty() {
            return;
        }
        const HALF: usize = TILE_CELLS / 2;
        for y in 0..=HALF {
            let row = &mut self.surface.heights[(y + quadrant / 2 * HALF) * TILE_SAMPLES + quadrant % 2 * HALF..];
            // Two children may fill a void on their shared edge differently. Taking the maximum gives the same result
            // in any merge order.
            for (height, &child_height) in row.iter_mut().zip(child.surface.row(2 * y).iter().step_by(2)) {
                *height = height.max(child_height);
            }
        }
    }

    fn finished(self) -> Self {
        let HeightSamples { heights, bounds, .. } = self.surface;
        Self::assemble(if has_voids(&heights) { fill_voids(heights) } else { heights }, bounds, self.relief)
    }

    fn to_bytes(&self) -> Vec<u8> {
        let HeightSamples { heights, bounds, .. } = &self.surface;
        [bytemuck::cast_slice(heights), bytemuck::bytes_of(&**bounds), self.relief.values.as_flattened()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (heights, rest) = bytes.split_at_checked(TILE_SAMPLES * TILE_SAMPLES * 4)?;
        let (bounds, slopes) = rest.split_at_checked(size_of::<BoundsTree>())?;
        let slopes = Some(slopes.as_chunks().0).filter(|texels| texels.len() == TEXELS * TEXELS)?;
        let bounds = Box::new(bytemuck::pod_read_unaligned(bounds));
        Some(Self::assemble(bytemuck::pod_collect_to_vec(heights), bounds, Texels::new(slopes.to_vec())))
    }

    fn into_tile(self) -> Tile {
        Tile::Heights(self)
    }
}

/// Fills voids by spreading valid heights outward, breadth first. A tile with no valid height is never drawn, and is
/// filled with zeros.
fn fill_voids(mut heights: Vec<f32>) -> Vec<f32> {
    let mut queue: VecDeque<usize> = (0..heights.len()).filter(|&index| !heights[index].is_nan()).collect();
    if queue.is_empty() {
        heights.fill(0.0);
    }
    while let Some(index) = queue.pop_front() {
        let x = index % TILE_SAMPLES;
        let y = index / TILE_SAMPLES;
        for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
            if x < TILE_SAMPLES && y < TILE_SAMPLES && heights[y * TILE_SAMPLES + x].is_nan() {
                heights[y * TILE_SAMPLES + x] = heights[index];
                queue.push_back(y * TILE_SAMPLES + x);
            }
        }
    }
    heights
}

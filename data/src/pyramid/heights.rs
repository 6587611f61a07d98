//! A tile of the ground: samples for the mesh, and filtered slopes for shading.
//!
//! Coarse tiles keep every other sample unchanged, so a vertex is on the true ground at every
//! level. That would alias as shading, so slopes are averaged up the pyramid separately.

use std::collections::VecDeque;

use glam::{DVec2, UVec2};

use super::Tile;
use super::bounds::{Bounds, BoundsTree};
use super::compose::{Composed, has_voids};
use super::lattice::Lattice;
use super::raster::RasterTile;
use super::relief::{APRONED, NO_GROUND, relief};
use super::sources::Sources;
use super::terraces::Terraces;
use super::texels::{BORDER, TEXELS, Texels};
use crate::Result;
use crate::space::{BLOCK_CELLS, BLOCK_TIERS, TILE_CELLS, TileKey};

/// Samples along a tile's side. Neighbours share their edges.
pub const TILE_SAMPLES: usize = TILE_CELLS + 1;

pub struct HeightTile {
    pub surface: Surface,
    /// For each cell: its slope to the east, its slope to the north, its share of ground and its convexity.
    pub relief: Texels,
}

/// The part of a [`HeightTile`] that stays in main memory.
#[derive(Clone, PartialEq)]
pub struct Surface {
    /// Voids hold the nearest valid height, so that triangles can cross them.
    heights: Vec<f32>,
    bounds: Box<BoundsTree>,
    /// Whether each cell is ground; empty if all are.
    is_ground: Vec<bool>,
}

impl Surface {
    pub const BYTES: usize = TILE_SAMPLES * TILE_SAMPLES * 4 + size_of::<BoundsTree>();

    pub fn bytes(&self) -> usize {
        Self::BYTES + self.is_ground.len()
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.heights[y * TILE_SAMPLES..][..TILE_SAMPLES]
    }

    /// The bilinear surface at a place given in this tile's cells, across voids too.
    pub fn height(&self, at: DVec2) -> f64 {
        let cell = Self::cell(at);
        let (x, y, within) = (cell.x as usize, cell.y as usize, at - cell.as_dvec2());
        let along = |row: &[f32]| f64::from(row[x]) + within.x * f64::from(row[x + 1] - row[x]);
        let (upper, lower) = (along(self.row(y)), along(self.row(y + 1)));
        upper + within.y * (lower - upper)
    }

    pub fn is_ground(&self, at: DVec2) -> bool {
        let cell = Self::cell(at);
        self.is_ground.get(cell.y as usize * TILE_CELLS + cell.x as usize).copied().unwrap_or(true)
    }

    fn cell(at: DVec2) -> UVec2 {
        at.as_uvec2().min(UVec2::splat(TILE_CELLS as u32 - 1))
    }

    pub fn whole_bounds(&self) -> Bounds {
        self.bounds.get(BLOCK_TIERS as usize, UVec2::ZERO)
    }

    /// The bounds of a block within this tile. One finer than the tile follows its bilinear surface.
    pub fn bounds(&self, tile: TileKey, block: TileKey) -> Bounds {
        let corner = ((block.corner() - tile.corner()) / tile.cell()).as_uvec2();
        let tier = block.level + BLOCK_TIERS - tile.level;
        let held = tier.max(0) as usize;
        let bounds = self.bounds.get(held, corner / (BLOCK_CELLS << held) as u32);
        if tier >= 0 || bounds.is_empty() {
            return bounds;
        }
        let cells = (block.span() / tile.cell()) as usize;
        let mut part = Bounds::of_cells(&self.heights, corner, cells.max(1), bounds.has_voids()).subdivided(-tier);
        if cells == 0 {
            let corners = block.rect().corners().map(|at| self.height((at - tile.corner()) / tile.cell()) as f32);
            part.low = corners.into_iter().fold(f32::INFINITY, f32::min);
            part.high = corners.into_iter().fold(f32::NEG_INFINITY, f32::max);
        }
        part
    }
}

impl HeightTile {
    /// A leaf whose samples, given by their place in the grid, come from a function; NaN is a void.
    pub fn from_fn(key: TileKey, cell_m: f64, height: impl Fn(DVec2) -> f32) -> Self {
        let lattice = Self::lattice(key);
        let samples: Vec<_> =
            (0..APRONED * APRONED).map(|at| height(lattice.point(at % APRONED, at / APRONED))).collect();
        Self::from_samples(&samples, &samples, None, cell_m * key.cell())
    }

    /// The samples with their apron.
    fn lattice(key: TileKey) -> Lattice {
        Lattice { first: key.corner(), step: key.cell(), side: TILE_SAMPLES }.grown(BORDER)
    }

    /// Slopes are those of `shaded`. `inside` holds each sample's place on the edge ramp, if an edge is near.
    fn from_samples(aproned: &[f32], shaded: &[f32], inside: Option<&[f32]>, cell_m: f64) -> Self {
        let relief = relief(shaded, inside, cell_m as f32);
        let mut samples = Vec::with_capacity(TILE_SAMPLES * TILE_SAMPLES);
        for row in aproned.chunks_exact(APRONED).skip(BORDER).take(TILE_SAMPLES) {
            samples.extend_from_slice(&row[BORDER..][..TILE_SAMPLES]);
        }
        let filled = has_voids(&samples).then(|| filled(samples.clone()));
        let is_solid = |x: usize, y: usize| {
            let row = |down| &relief.values[(BORDER + y * BLOCK_CELLS + down) * TEXELS + BORDER + x * BLOCK_CELLS..];
            let shared = (0..BLOCK_CELLS)
                .flat_map(|down| &row(down)[..BLOCK_CELLS])
                .fold(u32::MAX, |all, &it| all & u32::from_le_bytes(it));
            shared.to_le_bytes()[2] == u8::MAX
        };
        let bounds = Box::new(BoundsTree::measure(&samples, filled.as_ref().unwrap_or(&samples), is_solid));
        Self::assemble(filled.unwrap_or(samples), bounds, relief)
    }

    fn assemble(heights: Vec<f32>, bounds: Box<BoundsTree>, relief: Texels) -> Self {
        let mut surface = Surface { heights, bounds, is_ground: Vec::new() };
        if surface.whole_bounds().has_voids() {
            let rows = relief.values.chunks_exact(TEXELS).skip(BORDER).take(TILE_CELLS);
            surface.is_ground =
                rows.flat_map(|row| &row[BORDER..][..TILE_CELLS]).map(|texel| texel[2] >= 128).collect();
        }
        Self { surface, relief }
    }
}

impl RasterTile for HeightTile {
    fn read(sources: &Sources, key: TileKey) -> Result<Self> {
        let cell_m = sources.grid.cell_m * key.cell();
        let steps_m = sources.within(key, Self::lattice(key)).map(|(laid, _)| laid.placed.raster.height_step_m);
        let terraces = Terraces::new(steps_m.reduce(f64::min).unwrap_or(0.0), cell_m);
        let lattice = Self::lattice(key).grown(terraces.reach());
        let Composed { samples, inside } = Composed::of(sources, key, lattice)?;
        let mut tile = if terraces.reach() == 0 {
            Self::from_samples(&samples, &samples, inside.as_deref(), cell_m)
        } else {
            let crop = |values: &[f32]| lattice.cropped(values, terraces.reach());
            let shaded = terraces.smoothed(&samples, lattice.side);
            Self::from_samples(&crop(&samples), &crop(&shaded), inside.as_deref().map(crop).as_deref(), cell_m)
        };
        if sources.coverage.depth(key) > 0 {
            tile.surface.bounds.allow_for_unseen();
        }
        Ok(tile)
    }

    fn blank() -> Self {
        let heights = vec![f32::NAN; TILE_SAMPLES * TILE_SAMPLES];
        let surface = Surface { heights, bounds: Box::new(BoundsTree::EMPTY), is_ground: Vec::new() };
        Self { surface, relief: Texels::filled(NO_GROUND) }
    }

    fn absorb(&mut self, quadrant: usize, child: &Self) {
        self.relief.absorb(quadrant, &child.relief);
        self.surface.bounds.absorb(quadrant, &child.surface.bounds);
        if child.surface.whole_bounds().is_empty() {
            return;
        }
        const HALF: usize = TILE_CELLS / 2;
        for y in 0..=HALF {
            let row = &mut self.surface.heights[(y + quadrant / 2 * HALF) * TILE_SAMPLES + quadrant % 2 * HALF..];
            // Two children may fill a shared void differently; the greater wins in any order.
            row.iter_mut()
                .zip(child.surface.row(2 * y).iter().step_by(2))
                .for_each(|(into, &from)| *into = into.max(from));
        }
    }

    fn finished(self) -> Self {
        let Surface { heights, bounds, .. } = self.surface;
        Self::assemble(if has_voids(&heights) { filled(heights) } else { heights }, bounds, self.relief)
    }

    fn to_bytes(&self) -> Vec<u8> {
        let Surface { heights, bounds, .. } = &self.surface;
        [bytemuck::cast_slice(heights), bytemuck::bytes_of(&**bounds), self.relief.values.as_flattened()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (heights, rest) = bytes.split_at_checked(TILE_SAMPLES * TILE_SAMPLES * 4)?;
        let (bounds, relief) = rest.split_at_checked(size_of::<BoundsTree>())?;
        let relief = Some(relief.as_chunks().0).filter(|texels| texels.len() == TEXELS * TEXELS)?;
        let bounds = Box::new(bytemuck::pod_read_unaligned(bounds));
        Some(Self::assemble(bytemuck::pod_collect_to_vec(heights), bounds, Texels::new(relief.to_vec())))
    }

    fn into_tile(self) -> Tile {
        Tile::Heights(self)
    }
}

/// Spreads valid heights outward, breadth first. With none at all, nothing is drawn, and zero will do.
fn filled(mut heights: Vec<f32>) -> Vec<f32> {
    let mut front: VecDeque<usize> = (0..heights.len()).filter(|&at| !heights[at].is_nan()).collect();
    if front.is_empty() {
        heights.fill(0.0);
    }
    while let Some(at) = front.pop_front() {
        let (x, y) = (at % TILE_SAMPLES, at / TILE_SAMPLES);
        for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
            if x < TILE_SAMPLES && y < TILE_SAMPLES && heights[y * TILE_SAMPLES + x].is_nan() {
                heights[y * TILE_SAMPLES + x] = heights[at];
                front.push_back(y * TILE_SAMPLES + x);
            }
        }
    }
    heights
}

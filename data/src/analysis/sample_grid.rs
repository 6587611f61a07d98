//! The samples that an analysis works on: a rectangle of the site's grid at one pyramid level, divided into blocks.

use escarp_core::{Grid, Rect, TileKey};
use glam::{DVec2, IVec2};

use crate::pyramid::PointGrid;

/// The number of samples along a block's side.
pub const BLOCK_SIDE: i32 = 128;
pub const BLOCK_SAMPLES: usize = (BLOCK_SIDE * BLOCK_SIDE) as usize;

/// A rectangle of samples. *Sample coordinates* count this level's cells east and south from the corner of the site's
/// grid, with the samples at whole numbers.
#[derive(Clone, Copy, Debug)]
pub struct SampleGrid {
    pub grid: Grid,
    pub level: i32,
    /// The north-west sample.
    pub first: IVec2,
    /// The south-east sample, inclusive.
    pub last: IVec2,
}

impl SampleGrid {
    /// The smallest rectangle of samples that encloses `area` of the scene, clamped to the site's grid. It always has
    /// at least one sample.
    pub fn covering(grid: Grid, level: i32, area: Rect) -> Self {
        let unsized_grid = Self { grid, level, first: IVec2::ZERO, last: IVec2::ZERO };
        let area = Rect::bounding(area.corners().map(|corner| unsized_grid.to_samples(corner)));
        let max_sample = (grid.size / unsized_grid.cell_in_base_cells()).floor();
        let first = area.min.floor().clamp(DVec2::ZERO, max_sample).as_ivec2();
        let last = area.max.ceil().clamp(DVec2::ZERO, max_sample).as_ivec2();
        Self { first, last, ..unsized_grid }
    }

    /// The cell size, in cells of the base DEM.
    pub fn cell_in_base_cells(&self) -> f64 {
        TileKey { level: self.level, x: 0, y: 0 }.cell()
    }

    pub fn cell_m(&self) -> f64 {
        self.cell_in_base_cells() * self.grid.cell_m
    }

    pub fn cell_m2(&self) -> f64 {
        self.cell_m() * self.cell_m()
    }

    pub fn size(&self) -> IVec2 {
        self.last - self.first + 1
    }

    pub fn to_samples(self, in_scene: DVec2) -> DVec2 {
        self.grid.to_grid(in_scene) / self.cell_in_base_cells()
    }

    pub fn to_scene(self, in_samples: DVec2) -> DVec2 {
        self.grid.to_scene(in_samples * self.cell_in_base_cells())
    }

    pub fn contains(&self, sample: IVec2) -> bool {
        sample.cmpge(self.first).all() && sample.cmple(self.last).all()
    }

    /// The samples that are in both rectangles, which must be on the same level. `None` if there are none.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let common = Self { first: self.first.max(other.first), last: self.last.min(other.last), ..self };
        common.first.cmple(common.last).all().then_some(common)
    }

    /// The smallest rectangle that holds both rectangles, which must be on the same level.
    pub fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last), ..self }
    }

    /// The coordinates of the blocks that hold the samples, row by row.
    pub fn blocks(&self) -> Vec<IVec2> {
        let first = block_of(self.first);
        let last = block_of(self.last);
        (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))).collect()
    }

    /// The positions of a block's samples in grid coordinates, with `border` more samples on every side.
    pub fn block_points(&self, block: IVec2, border: usize) -> PointGrid {
        PointGrid {
            origin: (block * BLOCK_SIDE).as_dvec2() * self.cell_in_base_cells(),
            step: self.cell_in_base_cells(),
            side: BLOCK_SIDE as usize,
        }
        .grown(border)
    }
}

pub fn block_of(sample: IVec2) -> IVec2 {
    sample >> BLOCK_SIDE.ilog2()
}

/// A sample's index in its block's values, which are stored row by row.
pub fn index_in_block(sample: IVec2) -> usize {
    (sample & (BLOCK_SIDE - 1)).dot(IVec2::new(1, BLOCK_SIDE)) as usize
}

/// The coordinates of a block's samples, row by row.
pub fn block_samples(block: IVec2) -> impl Iterator<Item = IVec2> {
    (0..BLOCK_SIDE * BLOCK_SIDE)
        .map(move |index| block * BLOCK_SIDE + IVec2::new(index % BLOCK_SIDE, index / BLOCK_SIDE))
}

/// The 3x3 window around each sample of a block that was read with a border of one sample.
pub fn neighbourhoods(heights: &[f32]) -> impl Iterator<Item = [[f32; 3]; 3]> {
    const WIDTH: usize = BLOCK_SIDE as usize + 2;
    let window = |corner: usize| [0, 1, 2].map(|row| [0, 1, 2].map(|column| heights[corner + row * WIDTH + column]));
    (0..BLOCK_SAMPLES).map(move |index| window(index + 2 * (index / BLOCK_SIDE as usize)))
}

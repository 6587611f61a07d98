//! The samples that an analysis works on: a rectangle of the site's grid at one pyramid level, divided into blocks.

use glam::{DVec2, IVec2};

use crate::pyramid::Lattice;
use crate::space::{Grid, Rect, TileKey};

/// The number of samples along a block's side.
pub const SIDE: i32 = 128;
pub const BLOCK_SAMPLES: usize = (SIDE * SIDE) as usize;

/// A rectangle of samples. *Sample coordinates* count this level's cells east and south from the corner of the site's
/// grid, with the samples at whole numbers.
#[derive(Clone, Copy, Debug)]
pub struct Net {
    pub grid: Grid,
    pub level: i32,
    /// The north-west sample.
    pub first: IVec2,
    /// The south-east sample, inclusive.
    pub last: IVec2,
}

impl Net {
    /// The smallest rectangle of samples that encloses `area` of the scene, clamped to the site's grid. It always has
    /// at least one sample.
    pub fn over(grid: Grid, level: i32, area: Rect) -> Self {
        let unsized_grid = Self { grid, level, first: IVec2::ZERO, last: IVec2::ZERO };
        let area = Rect::around(area.corners().map(|corner| unsized_grid.to_net(corner)));
        let max_sample = (grid.size / unsized_grid.cell()).floor();
        let first = area.min.floor().clamp(DVec2::ZERO, max_sample).as_ivec2();
        let last = area.max.ceil().clamp(DVec2::ZERO, max_sample).as_ivec2();
        Self { first, last, ..unsized_grid }
    }

    /// The cell size, in cells of the base DEM.
    pub fn cell(&self) -> f64 {
        TileKey { level: self.level, x: 0, y: 0 }.cell()
    }

    pub fn cell_m(&self) -> f64 {
        self.cell() * self.grid.cell_m
    }

    pub fn cell_m2(&self) -> f64 {
        self.cell_m() * self.cell_m()
    }

    pub fn size(&self) -> IVec2 {
        self.last - self.first + 1
    }

    pub fn to_net(self, in_scene: DVec2) -> DVec2 {
        self.grid.to_grid(in_scene) / self.cell()
    }

    pub fn to_scene(self, in_samples: DVec2) -> DVec2 {
        self.grid.to_scene(in_samples * self.cell())
    }

    pub fn contains(&self, sample: IVec2) -> bool {
        sample.cmpge(self.first).all() && sample.cmple(self.last).all()
    }

    /// The coordinates of the blocks that hold the samples, row by row.
    pub fn blocks(&self) -> Vec<IVec2> {
        let first = block_of(self.first);
        let last = block_of(self.last);
        (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))).collect()
    }

    /// The positions of a block's samples in grid coordinates, with `border` more samples on every side.
    pub fn lattice(&self, block: IVec2, border: usize) -> Lattice {
        Lattice { first: (block * SIDE).as_dvec2() * self.cell(), step: self.cell(), side: SIDE as usize }.grown(border)
    }
}

pub fn block_of(sample: IVec2) -> IVec2 {
    sample >> SIDE.ilog2()
}

/// A sample's index in its block's values, which are stored row by row.
pub fn index_of(sample: IVec2) -> usize {
    (sample & (SIDE - 1)).dot(IVec2::new(1, SIDE)) as usize
}

/// The coordinates of a block's samples, row by row.
pub fn samples_of(block: IVec2) -> impl Iterator<Item = IVec2> {
    (0..SIDE * SIDE).map(move |index| block * SIDE + IVec2::new(index % SIDE, index / SIDE))
}

/// The 3x3 window around each sample of a block that was read with a border of one sample.
pub fn neighbourhoods(bordered: &[f32]) -> impl Iterator<Item = [[f32; 3]; 3]> {
    const WIDTH: usize = SIDE as usize + 2;
    let window = |corner: usize| [0, 1, 2].map(|row| [0, 1, 2].map(|column| bordered[corner + row * WIDTH + column]));
    (0..BLOCK_SAMPLES).map(move |index| window(index + 2 * (index / SIDE as usize)))
}

//! The samples that an analysis works on: a rectangle of one level of the site's lattice, cut into blocks.

use glam::{DVec2, IVec2};

use crate::pyramid::Lattice;
use crate::space::{Grid, Rect, TileKey};

/// Samples along a block's side.
pub const SIDE: i32 = 128;
pub const BLOCK_SAMPLES: usize = (SIDE * SIDE) as usize;

/// *Net* coordinates count its own cells east and south from the grid's corner, with the samples on whole numbers.
#[derive(Clone, Copy, Debug)]
pub struct Net {
    pub grid: Grid,
    pub level: i32,
    pub first: IVec2,
    pub last: IVec2,
}

impl Net {
    /// The samples of the grid that bound an area of the scene. There is at least one.
    pub fn over(grid: Grid, level: i32, area: Rect) -> Self {
        let net = Self { grid, level, first: IVec2::ZERO, last: IVec2::ZERO };
        let (area, end) = (Rect::around(area.corners().map(|at| net.to_net(at))), (grid.size / net.cell()).floor());
        let [first, last] = [area.min.floor(), area.max.ceil()].map(|at| at.clamp(DVec2::ZERO, end).as_ivec2());
        Self { first, last, ..net }
    }

    /// In base cells.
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

    pub fn to_scene(self, in_net: DVec2) -> DVec2 {
        self.grid.to_scene(in_net * self.cell())
    }

    pub fn contains(&self, sample: IVec2) -> bool {
        sample.cmpge(self.first).all() && sample.cmple(self.last).all()
    }

    /// Row by row.
    pub fn blocks(&self) -> Vec<IVec2> {
        let (first, last) = (block_of(self.first), block_of(self.last));
        (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))).collect()
    }

    /// A block's samples, with `apron` more all round.
    pub fn lattice(&self, block: IVec2, apron: usize) -> Lattice {
        Lattice { first: (block * SIDE).as_dvec2() * self.cell(), step: self.cell(), side: SIDE as usize }.grown(apron)
    }
}

pub fn block_of(sample: IVec2) -> IVec2 {
    sample >> SIDE.ilog2()
}

/// A sample's place among its block's.
pub fn index_of(sample: IVec2) -> usize {
    (sample & (SIDE - 1)).dot(IVec2::new(1, SIDE)) as usize
}

/// Row by row.
pub fn samples_of(block: IVec2) -> impl Iterator<Item = IVec2> {
    (0..SIDE * SIDE).map(move |index| block * SIDE + IVec2::new(index % SIDE, index / SIDE))
}

/// The three by three about each sample of a block that has an apron of one.
pub fn neighbourhoods(aproned: &[f32]) -> impl Iterator<Item = [[f32; 3]; 3]> {
    const WIDTH: usize = SIDE as usize + 2;
    let about = |corner: usize| [0, 1, 2].map(|row| [0, 1, 2].map(|column| aproned[corner + row * WIDTH + column]));
    (0..BLOCK_SAMPLES).map(move |index| about(index + 2 * (index / SIDE as usize)))
}

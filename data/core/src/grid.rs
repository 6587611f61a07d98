//! The scene's regular grid of height samples, and the quadtree of tiles that covers it.

use std::ops::Deref;

use glam::{DVec2, IVec2};
use serde::{Deserialize, Serialize};

use crate::Rect;

/// The number of cells along a tile's side.
pub const TILE_CELLS: usize = 256;
/// The number of cells along the side of a block, which is the unit in which terrain is selected and meshed.
pub const BLOCK_CELLS: usize = 16;
/// The number of quadtree levels between a tile and the blocks that have the same cell size.
pub const BLOCK_TIERS: i32 = (TILE_CELLS / BLOCK_CELLS).ilog2() as i32;

/// A node of the quadtree. A tile at `level` n is 256 cells wide, and each of its cells is 2ⁿ base DEM cells wide.
/// Negative levels hold data that is finer than the base DEM. `x` increases eastwards and `y` southwards.
///
/// A block is identified by the key of the tile that covers the same square. A block has fewer cells than a tile, so
/// its cells are [`BLOCK_TIERS`] levels coarser than its key's level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TileKey {
    pub level: i32,
    pub x: i32,
    pub y: i32,
}

impl TileKey {
    /// The tile at `level` that contains a point in grid coordinates.
    pub fn containing(level: i32, in_grid: DVec2) -> Self {
        let index = (in_grid / Self { level, x: 0, y: 0 }.span()).floor().as_ivec2();
        Self { level, x: index.x, y: index.y }
    }

    pub fn xy(self) -> IVec2 {
        IVec2::new(self.x, self.y)
    }

    /// The width of one of the tile's cells, in base cells.
    pub fn cell(self) -> f64 {
        // Computes 2^level by setting the exponent bits, because block selection calls this in its innermost loops.
        f64::from_bits(((1023 + self.level) as u64) << 52)
    }

    /// The width of the tile, in base cells.
    pub fn span(self) -> f64 {
        self.cell() * TILE_CELLS as f64
    }

    /// The north-west corner, in grid coordinates.
    pub fn corner(self) -> DVec2 {
        self.xy().as_dvec2() * self.span()
    }

    /// The tile's extent, in grid coordinates.
    pub fn rect(self) -> Rect {
        Rect { min: self.corner(), max: self.corner() + self.span() }
    }

    /// The tile on the same level that is `delta` tiles away.
    pub fn offset(self, delta: IVec2) -> Self {
        Self { x: self.x + delta.x, y: self.y + delta.y, ..self }
    }

    /// The tile at `level` that contains this one. `level` must not be finer than this tile's.
    pub fn ancestor(self, level: i32) -> Self {
        let shift = (level - self.level).min(31);
        Self { level, x: self.x >> shift, y: self.y >> shift }
    }

    pub fn parent(self) -> Self {
        self.ancestor(self.level + 1)
    }

    /// The four children, in the order of [`Self::quadrant`].
    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quadrant| Self {
            level: self.level - 1,
            x: 2 * self.x + quadrant % 2,
            y: 2 * self.y + quadrant / 2,
        })
    }

    /// The tile's position in its parent: 0 north-west, 1 north-east, 2 south-west, 3 south-east.
    pub fn quadrant(self) -> usize {
        ((self.x & 1) + 2 * (self.y & 1)) as usize
    }
}

/// Says where a frame's height samples are, so that a [`Grid`] can be aligned with them.
pub trait GridAlignment {
    /// The position of any one sample, in scene coordinates.
    fn sample_position(&self) -> DVec2;

    fn cell_size_m(&self) -> f64;
}

/// A frame is often held behind a reference or an `Arc`.
impl<T: Deref<Target: GridAlignment>> GridAlignment for T {
    fn sample_position(&self) -> DVec2 {
        (**self).sample_position()
    }

    fn cell_size_m(&self) -> f64 {
        (**self).cell_size_m()
    }
}

/// The rectangle of the frame's sample grid that covers the terrain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The north-west sample, in scene coordinates.
    pub origin: DVec2,
    pub cell_m: f64,
    /// The number of cells from the first sample to the last, along each axis.
    pub size: DVec2,
}

impl Grid {
    /// The smallest grid that is aligned with the frame's samples and covers a rectangle in scene coordinates.
    pub fn covering(frame: &impl GridAlignment, in_scene: Rect) -> Self {
        // The tolerance in cells. Without it, a rounding error in a geotransform could add a whole row of tiles.
        const TOLERANCE_CELLS: f64 = 1e-3;
        let aligned = Self { origin: frame.sample_position(), cell_m: frame.cell_size_m(), size: DVec2::ZERO };
        let cells = aligned.rect_to_grid(in_scene);
        let first = (cells.min + TOLERANCE_CELLS).floor();
        let last = (cells.max - TOLERANCE_CELLS).ceil();
        Self { origin: aligned.to_scene(first), size: (last - first).max(DVec2::ONE), ..aligned }
    }

    pub fn to_grid(&self, in_scene: DVec2) -> DVec2 {
        (in_scene - self.origin) * DVec2::new(1.0, -1.0) / self.cell_m
    }

    pub fn to_scene(&self, in_grid: DVec2) -> DVec2 {
        self.origin + in_grid * DVec2::new(self.cell_m, -self.cell_m)
    }

    pub fn rect_to_grid(&self, in_scene: Rect) -> Rect {
        Rect::bounding(in_scene.corners().map(|corner| self.to_grid(corner)))
    }

    pub fn rect_to_scene(&self, in_grid: Rect) -> Rect {
        let north_west = self.to_scene(in_grid.min);
        let south_east = self.to_scene(in_grid.max);
        Rect { min: north_west.min(south_east), max: north_west.max(south_east) }
    }

    /// The grid's extent, in grid coordinates.
    pub fn rect(&self) -> Rect {
        Rect { min: DVec2::ZERO, max: self.size }
    }

    /// The root of the quadtree: the tile that covers the whole grid.
    pub fn root(&self) -> TileKey {
        let level = (self.size.max_element() / TILE_CELLS as f64).log2().ceil().max(0.0);
        TileKey { level: level as i32, x: 0, y: 0 }
    }

    /// The coarsest level that keeps all the detail of a source whose cells are `cell_m` wide.
    pub fn level_for(&self, cell_m: f64) -> i32 {
        // In levels. A source that is only a few percent finer than a level is not worth four times as many tiles.
        const TOLERANCE: f64 = 0.1;
        let level = ((cell_m / self.cell_m).log2() + TOLERANCE).floor() as i32;
        level.clamp(self.finest_level(), self.root().level)
    }

    /// The finest level of the quadtree. The depth is limited so that the coordinates of every vertex fit in an `i32`.
    pub fn finest_level(&self) -> i32 {
        self.root().level - 26
    }
}

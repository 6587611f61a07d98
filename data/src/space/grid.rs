//! The lattice of samples, and the quadtree of tiles over it.

use glam::{DVec2, IVec2};

use super::{Frame, Rect};

/// Cells along a tile's side.
pub const TILE_CELLS: usize = 256;
/// Cells along a block's side.
pub const BLOCK_CELLS: usize = 16;
/// How many times a tile halves before its parts are blocks of its own cells.
pub const BLOCK_TIERS: i32 = (TILE_CELLS / BLOCK_CELLS).ilog2() as i32;

/// A square of the quadtree. At `level` n it is as wide as 256 cells of 2ⁿ base cells each;
/// levels below zero hold what is finer than the base DEM.
///
/// A block is named by the key of the tile that has the same outline, so its own cells are
/// [`BLOCK_TIERS`] levels coarser than its key's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TileKey {
    pub level: i32,
    pub x: i32,
    pub y: i32,
}

impl TileKey {
    pub fn containing(level: i32, in_grid: DVec2) -> Self {
        let at = (in_grid / Self { level, x: 0, y: 0 }.span()).floor().as_ivec2();
        Self { level, x: at.x, y: at.y }
    }

    pub fn xy(self) -> IVec2 {
        IVec2::new(self.x, self.y)
    }

    /// The width of one of the tile's cells, in base cells.
    pub fn cell(self) -> f64 {
        // Sets the exponent directly: this is called in the innermost loops of selection.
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

    pub fn rect(self) -> Rect {
        Rect { min: self.corner(), max: self.corner() + self.span() }
    }

    pub fn offset(self, by: IVec2) -> Self {
        Self { x: self.x + by.x, y: self.y + by.y, ..self }
    }

    pub fn ancestor(self, level: i32) -> Self {
        let up = (level - self.level).min(31);
        Self { level, x: self.x >> up, y: self.y >> up }
    }

    pub fn parent(self) -> Self {
        self.ancestor(self.level + 1)
    }

    /// In the order of their [`Self::quadrant`]s.
    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|q| Self { level: self.level - 1, x: 2 * self.x + q % 2, y: 2 * self.y + q / 2 })
    }

    /// The place in the parent: 0 north-west, 1 north-east, 2 south-west, 3 south-east.
    pub fn quadrant(self) -> usize {
        ((self.x & 1) + 2 * (self.y & 1)) as usize
    }
}

/// The part of the frame's lattice that holds the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The north-west sample, in scene coordinates.
    pub origin: DVec2,
    pub cell_m: f64,
    /// Cells from the first sample to the last.
    pub size: DVec2,
}

impl Grid {
    pub fn covering(frame: &Frame, in_scene: Rect) -> Self {
        // Rounding in a geotransform must not add a row of tiles.
        const SLACK: f64 = 1e-3;
        let lattice = Self { origin: frame.sample.into(), cell_m: frame.cell_m, size: DVec2::ZERO };
        let cells = lattice.rect_to_grid(in_scene);
        let (first, last) = ((cells.min + SLACK).floor(), (cells.max - SLACK).ceil());
        Self { origin: lattice.to_scene(first), size: (last - first).max(DVec2::ONE), ..lattice }
    }

    pub fn to_grid(&self, in_scene: DVec2) -> DVec2 {
        (in_scene - self.origin) * DVec2::new(1.0, -1.0) / self.cell_m
    }

    pub fn to_scene(&self, in_grid: DVec2) -> DVec2 {
        self.origin + in_grid * DVec2::new(self.cell_m, -self.cell_m)
    }

    pub(crate) fn rect_to_grid(&self, in_scene: Rect) -> Rect {
        Rect::around(in_scene.corners().map(|corner| self.to_grid(corner)))
    }

    pub fn rect_to_scene(&self, in_grid: Rect) -> Rect {
        let (north_west, south_east) = (self.to_scene(in_grid.min), self.to_scene(in_grid.max));
        Rect { min: north_west.min(south_east), max: north_west.max(south_east) }
    }

    /// All of the grid, in grid coordinates.
    pub fn rect(&self) -> Rect {
        Rect { min: DVec2::ZERO, max: self.size }
    }

    /// The one tile that covers everything.
    pub fn root(&self) -> TileKey {
        let level = (self.size.max_element() / TILE_CELLS as f64).log2().ceil().max(0.0);
        TileKey { level: level as i32, x: 0, y: 0 }
    }

    /// The coarsest level that loses no detail of a source with such cells.
    pub fn level_for(&self, cell_m: f64) -> i32 {
        // Cells a few percent finer than a level's are not worth four times the tiles.
        const TOLERANCE: f64 = 0.1;
        let level = ((cell_m / self.cell_m).log2() + TOLERANCE).floor() as i32;
        level.clamp(self.finest_level(), self.root().level)
    }

    /// The depth at which the quadtree ends, so that a vertex anywhere in it fits an `i32`.
    pub fn finest_level(&self) -> i32 {
        self.root().level - 26
    }
}

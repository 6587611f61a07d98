//! A line layer cut into tiles, simplified for each level.

use std::sync::{Arc, OnceLock};

use geo::{LineString, Simplify};
use glam::DVec2;

use super::spool::Spool;
use super::{Cache, Coverage, PyramidId, Tile, TileSource};
use crate::source::Shapes;
use crate::space::{Frame, Grid, MapCoords, Rect, TileKey};
use crate::{Error, Result};

/// Tiles whose cells are this small keep every vertex, and are the leaves.
const LEAF_CELL_M: f64 = 0.5;
/// How far a simplified line may stray, in its tile's cells.
const TOLERANCE: f64 = 0.4;

#[derive(Default)]
pub struct LineTile {
    /// In grid coordinates, clipped to the tile.
    pub segments: Vec<[DVec2; 2]>,
    /// The segments' length, in widths of the tile.
    pub crossings: f64,
}

pub struct LinePyramid {
    pub coverage: Coverage,
    id: PyramidId,
    shapes: Arc<Shapes>,
    coords: MapCoords,
    grid: Grid,
    cache: Cache,
    spool: OnceLock<Result<Spool>>,
}

impl LinePyramid {
    pub(crate) fn new(shapes: Arc<Shapes>, frame: &Frame, grid: Grid, cache: &Cache) -> Result<Self> {
        let crs = shapes.crs.as_ref().unwrap_or(&frame.map_crs);
        let coords = MapCoords::new(frame, crs).map_err(|error| Error::file(&shapes.path, error))?;
        Ok(Self {
            coverage: Coverage { root: grid.root(), footprints: vec![(grid.rect(), grid.level_for(LEAF_CELL_M))] },
            id: PyramidId::of((&shapes.fingerprint, frame, grid)),
            shapes,
            coords,
            grid,
            cache: cache.clone(),
            spool: OnceLock::new(),
        })
    }

    /// Whether the bounds in the file's header meet the grid.
    pub(crate) fn touches_ground(&self) -> bool {
        let ground = self.grid.rect().ring(8).into_iter().map(|point| self.coords.to_map(self.grid.to_scene(point)));
        !Rect::around(ground).intersection(self.shapes.extent).is_empty()
    }

    /// The part of the grid that the bounds in the file's header may cover.
    pub(super) fn footprint(&self) -> Rect {
        let ring: Vec<_> =
            self.shapes.extent.ring(8).into_iter().map(|at| self.grid.to_grid(self.coords.to_scene(at))).collect();
        let is_placed = ring.iter().all(|point| point.is_finite());
        let bounds = Rect::around(ring);
        // In another CRS the ring's sides bow between its points.
        if is_placed {
            bounds.grown(bounds.size().max_element() / 50.0).intersection(self.grid.rect())
        } else {
            self.grid.rect()
        }
    }

    pub(super) fn spool(&self) -> Result<&Spool> {
        let spool = self.spool.get_or_init(|| Spool::fill(&self.shapes, &self.coords, &self.grid, &self.cache));
        spool.as_ref().map_err(Clone::clone)
    }

    pub fn tile(&self, key: TileKey) -> Result<LineTile> {
        let tolerance = if self.coverage.depth(key) == 0 { 0.0 } else { TOLERANCE * key.cell() };
        let mut tile = LineTile::default();
        // Whole runs are simplified before they are clipped, so neighbouring tiles agree.
        self.spool()?.for_each_run(key.rect(), tolerance, |run| {
            let line: LineString = run.iter().map(DVec2::to_array).collect();
            let simple = line.simplify(tolerance);
            let segments = simple.lines().map(|line| [line.start, line.end].map(|end| DVec2::new(end.x, end.y)));
            tile.segments.extend(segments.filter_map(|segment| key.rect().clip(segment)));
        })?;
        tile.segments.shrink_to_fit();
        tile.crossings = tile.segments.iter().map(|[from, to]| from.distance(*to)).sum::<f64>() / key.span();
        Ok(tile)
    }
}

impl TileSource for LinePyramid {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.tile(key).map(Tile::Lines)
    }
}

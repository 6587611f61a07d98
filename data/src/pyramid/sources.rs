//! The rasters that a pyramid is cut from, and how they lie on its grid.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::DVec2;

use super::Coverage;
use super::compose::Composed;
use super::lattice::Lattice;
use super::warp::Warp;
use crate::Result;
use crate::source::{Placed, Sampling};
use crate::space::{Grid, Rect, TileKey};

/// A raster, with how it meets the others.
#[derive(Clone)]
pub struct Laid {
    pub placed: Arc<Placed>,
    /// What it covers, in scene coordinates.
    pub footprint: Rect,
    pub opacity: f64,
    /// DEMs of about one cell size share a tier, and finer ones have higher tiers.
    pub tier: usize,
    /// How far from this DEM the lower tiers are bent to meet it.
    pub blend_m: f64,
    /// What fills its voids, the most trusted first.
    pub fillers: Vec<Arc<Placed>>,
}

impl Laid {
    pub(crate) fn new(placed: Placed, footprint: Rect) -> Self {
        Self { placed: Arc::new(placed), footprint, opacity: 1.0, tier: 0, blend_m: 0.0, fillers: Vec::new() }
    }

    /// The cell that it is cut at.
    fn cell_m(&self) -> f64 {
        self.placed.cell_m(self.footprint.center()) / self.placed.raster.subdivision()
    }

    pub(super) fn fingerprint(&self) -> String {
        let rasters: Vec<_> = self.rasters().map(|raster| &raster.fingerprint).collect();
        format!("{rasters:?} {} {} {}", self.opacity, self.tier, self.blend_m)
    }

    fn rasters(&self) -> impl Iterator<Item = &crate::source::Raster> {
        [&self.placed].into_iter().chain(&self.fillers).map(|placed| &*placed.raster)
    }
}

pub struct Sources {
    pub grid: Grid,
    pub coverage: Coverage,
    /// How far imagery tiles lie from their keys, in base cells. It is under half a texel, and puts
    /// the texels on the finest picture's own pixels, which resampling would blur.
    pub texel_shift: DVec2,
    /// The topmost last.
    pub laid: Vec<Laid>,
    /// Whether coarse tiles are read for good from overviews, or by skipping pixels. So it is with a remote source.
    pub(super) has_no_pass: AtomicBool,
}

impl Sources {
    pub(crate) fn new(grid: Grid, laid: Vec<Laid>) -> Self {
        let footprint = |laid: &Laid| {
            let in_grid = grid.rect_to_grid(laid.footprint.grown(1.1 * laid.blend_m));
            (in_grid.intersection(grid.rect()), grid.level_for(laid.cell_m()))
        };
        let coverage = Coverage { root: grid.root(), footprints: laid.iter().map(footprint).collect() };
        let finest = laid.iter().zip(&coverage.footprints).rev().min_by_key(|(_, (_, level))| *level);
        let texel_shift = finest.map(|(laid, &(_, level))| {
            let texel = TileKey { level, x: 0, y: 0 }.cell();
            let first_corner = grid.to_grid(laid.placed.outline[0]) / texel - 0.5;
            (first_corner - (first_corner + 0.501).floor()) * texel
        });
        let has_no_pass = laid.iter().flat_map(Laid::rasters).any(|raster| raster.layout.is_remote).into();
        Self {
            grid,
            coverage,
            texel_shift: texel_shift.filter(|it| it.is_finite()).unwrap_or_default(),
            laid,
            has_no_pass,
        }
    }

    /// The rasters near a tile's lattice, each with whether the tile is too coarse to read it whole.
    pub(super) fn within(&self, key: TileKey, lattice: Lattice) -> impl Iterator<Item = (&Laid, bool)> {
        let is_leaf = self.coverage.depth(key) == 0;
        let rasters = self.laid.iter().zip(&self.coverage.footprints);
        // A finer raster that only touches a leaf's apron is left out: reading it could cost any amount.
        let near =
            rasters.filter(move |(_, (rect, level))| rect.overlaps(lattice.rect()) && !(is_leaf && *level < key.level));
        near.map(move |(laid, (_, level))| (laid, *level < key.level))
    }

    /// The heights of the DEMs that are no finer than `level`, from every pixel. NaN in a void and past the edge.
    pub(crate) fn heights(&self, level: i32, lattice: Lattice) -> Result<Vec<f32>> {
        let near = |lattice: Lattice| {
            let rasters = self.laid.iter().zip(&self.coverage.footprints);
            let near = rasters.filter(|(_, (rect, own))| rect.grown(1.0).overlaps(lattice.rect()) && *own >= level);
            near.map(|(laid, _)| (laid, false)).collect()
        };
        Ok(Composed::from(self, near, lattice, false)?.samples)
    }

    pub(super) fn sampling(&self, warp: &Warp, is_sparse: bool) -> Sampling {
        let sparse = || Sampling { step: warp.pixels_per_step(), is_stand_in: !self.has_no_pass.load(Relaxed) };
        if is_sparse { sparse() } else { Sampling::EVERY_PIXEL }
    }

    /// If any raster is in wide strips, the size of a row across all that are.
    pub(super) fn strip_row_bytes(&self) -> Option<usize> {
        self.laid.iter().filter_map(|laid| laid.placed.raster.layout.strip_row_bytes).reduce(usize::saturating_add)
    }
}

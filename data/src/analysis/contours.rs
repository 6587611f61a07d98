//! Contours as they are drawn. Each tile is painted from the true samples at its own spacing, about a pixel apart,
//! so the lines keep their place and their width at any distance. Exports are traced from every sample.

use std::fmt;
use std::sync::Arc;

use glam::DVec2;

use super::key::premultiplied;
use super::terrain::Terrain;
use super::{Outcome, Study, refusal};
use crate::Result;
use crate::pyramid::{HeightTile, Lattice, Pyramid, TileSource};
use crate::scene::Quantity;
use crate::space::{Rect, TileKey};
use crate::vector::Wash;

const MOST_LEVELS: f64 = 5000.0;
const LEAF_CELL_M: f64 = 0.015;
/// Of a plain line and of an index line, in texels.
const WIDTHS: [f64; 2] = [1.1, 2.4];
/// Lines fade out as they crowd from the second of these many widths apart to the first.
const CROWDED: [f64; 2] = [1.6, 3.4];
/// Ground that is exactly at a level counts as above it.
const HAIR_M: f64 = 1e-3;

pub struct Contours {
    pub heights: Arc<Pyramid<HeightTile>>,
    /// Of the plain lines and of the index lines.
    pub intervals_m: [f64; 2],
    pub color: [u8; 3],
    pub opacity: f64,
    pub scale: f64,
}

pub fn count(study: Study, interval_m: f64) -> Result<Outcome> {
    let site = study.site()?;
    let (bounds, terrain) = (site.survey()?, Terrain::new(study, site.extent())?);
    let relief_m = f64::from(bounds.high - bounds.low);
    if relief_m / interval_m > MOST_LEVELS {
        let relief = study.scene.view.units.show(Quantity::Height, relief_m);
        return Err(refusal(format!("that interval makes over {MOST_LEVELS} levels in {relief} of relief; widen it")));
    }
    let [below, top] = [bounds.low, bounds.high].map(|height| (f64::from(height) / interval_m).floor());
    Ok(Outcome::of(&terrain).noting(below == top, "no level of that interval crosses the ground"))
}

impl fmt::Debug for Contours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.heights.id(), self.intervals_m, self.color, self.opacity, self.scale).fmt(f)
    }
}

impl Wash for Contours {
    fn footprint(&self) -> (Rect, i32) {
        let grid = self.heights.sources.grid;
        (grid.rect(), grid.level_for(LEAF_CELL_M))
    }

    fn is_final(&self, key: TileKey) -> bool {
        self.heights.is_final(key)
    }

    fn paint(&self, key: TileKey, texels: Lattice) -> Result<(Vec<[u8; 4]>, bool)> {
        let coverage = self.heights.coverage();
        let tile = coverage.at_or_above(key).unwrap_or(coverage.root);
        let (surface, corners) = (self.heights.tile(tile)?.surface, texels.side + 1);
        let in_tile = |x: usize, y: usize| (texels.point(x, y) - texels.step / 2.0 - tile.corner()) / tile.cell();
        let heights: Vec<_> =
            (0..corners * corners).map(|at| surface.height(in_tile(at % corners, at / corners))).collect();
        let color = |(x, y): (usize, usize)| {
            let [a, b, c, d] = [0, 1, corners, corners + 1].map(|by| heights[y * corners + x + by]);
            let rise_m = DVec2::new(b - a + d - c, c - a + d - b).length() / 2.0;
            let ink =
                if surface.is_ground(in_tile(x, y)) { self.ink((a + b + c + d) / 4.0 + HAIR_M, rise_m) } else { 0.0 };
            premultiplied(self.color, self.opacity * ink)
        };
        let colors = (0..texels.side).flat_map(|y| (0..texels.side).map(move |x| (x, y))).map(color).collect();
        let level = |height_m: f64| ((height_m + HAIR_M) / self.intervals_m[0]).floor();
        Ok((colors, coverage.depth(tile) > 0 || heights.iter().any(|&it| level(it) != level(heights[0]))))
    }
}

impl Contours {
    /// The share of a texel that lines cover, from its height and its rise over one texel.
    fn ink(&self, height_m: f64, rise_m: f64) -> f64 {
        let ink = |interval_m: f64, width: f64| {
            let (spacing, levels) = (interval_m / rise_m.max(1e-12), height_m / interval_m);
            let strength = ((spacing / width - CROWDED[0]) / (CROWDED[1] - CROWDED[0])).clamp(0.0, 1.0);
            strength * (width / 2.0 + 0.5 - (levels - levels.round()).abs() * spacing).clamp(0.0, 1.0)
        };
        let [plain, index] = [0, 1].map(|kind| ink(self.intervals_m[kind], WIDTHS[kind] * self.scale));
        index.max(0.8 * plain)
    }
}

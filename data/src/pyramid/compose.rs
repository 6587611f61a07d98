//! The heights of several DEMs on one lattice.
//!
//! The finest wins wherever it has data, and keeps every sample. So that no cliff stands at its edge or
//! round its voids, the ground beneath is bent to meet it: their difference is carried outward ring by
//! ring, and fades. A sample depends only on those within that reach, so neighbouring tiles agree.

use multiversion::multiversion;

use super::lattice::Lattice;
use super::sources::{Laid, Sources};
use super::warp::Warp;
use crate::Result;
use crate::source::{Placed, Sampling};
use crate::space::TileKey;

/// The width, in cells, of the ramp that marks a source's edge. Where two sources meet, their
/// ramps add up to one.
pub const EDGE_RAMP: f32 = 4.0;
/// In samples.
const LONGEST_REACH: usize = 96;
/// How far into a void its filler is bent, in the DEM's cells.
const FILL_REACH: f64 = 24.0;

pub struct Composed {
    /// NaN where there is no ground.
    pub samples: Vec<f32>,
    /// Each sample's place on the edge ramp, if an edge is near.
    pub inside: Option<Vec<f32>>,
}

struct Composer<'a> {
    sources: &'a Sources,
    lattice: Lattice,
    inside: Vec<f32>,
    is_within_one: bool,
    /// Heights run on a little past an edge that nothing meets, so that it can cut through cells.
    overrun: Vec<(usize, f32)>,
}

impl Composed {
    pub fn of(sources: &Sources, key: TileKey, lattice: Lattice) -> Result<Self> {
        Self::from(sources, |lattice| sources.within(key, lattice).collect(), lattice, true)
    }

    /// `near` gives the rasters about a lattice, each with whether to read it sparsely.
    pub fn from<'a>(
        sources: &Sources,
        near: impl Fn(Lattice) -> Vec<(&'a Laid, bool)>,
        lattice: Lattice,
        overruns: bool,
    ) -> Result<Self> {
        let bends = near(lattice).into_iter().map(|(laid, _)| reaches(sources, laid, lattice));
        let margin = bends.map(|[blend, fill]| blend + fill).max().unwrap_or(0);
        let wide = lattice.grown(margin);
        let mut composer =
            Composer { sources, lattice: wide, inside: Vec::new(), is_within_one: false, overrun: Vec::new() };
        let mut samples = composer.tiers(&near(wide))?;
        for (at, height) in composer.overrun.into_iter().filter(|_| overruns) {
            samples[at] = if samples[at].is_nan() { height } else { samples[at] };
        }
        let inside = Some(composer.inside).filter(|it| !it.is_empty() && !composer.is_within_one);
        let crop = |values: Vec<f32>| if margin == 0 { values } else { wide.cropped(&values, margin) };
        Ok(Self { samples: crop(samples), inside: inside.map(crop) })
    }
}

/// How many samples of a lattice the lower tiers are bent over, and how many a filler is.
fn reaches(sources: &Sources, laid: &Laid, lattice: Lattice) -> [usize; 2] {
    let fill_m = if laid.fillers.is_empty() { 0.0 } else { FILL_REACH * laid.placed.cell_m(laid.footprint.center()) };
    [laid.blend_m, fill_m].map(|reach_m| ((reach_m / (sources.grid.cell_m * lattice.step)) as usize).min(LONGEST_REACH))
}

impl Composer<'_> {
    /// Lower tiers are read only if they could show.
    fn tiers(&mut self, near: &[(&Laid, bool)]) -> Result<Vec<f32>> {
        let first_of_top = near.partition_point(|(laid, _)| Some(laid.tier) < near.last().map(|it| it.0.tier));
        let ((lower, top), mut samples) = (near.split_at(first_of_top), Vec::new());
        for &(laid, is_sparse) in top.iter().rev() {
            let heights = self.heights(laid, is_sparse)?;
            if samples.is_empty() { samples = heights } else { underlay(&mut samples, &heights) }
        }
        samples.resize(self.lattice.side * self.lattice.side, f32::NAN);
        if !lower.is_empty() && (has_voids(&samples) || !self.is_within_one) {
            let reach = top.iter().map(|(laid, _)| reaches(self.sources, laid, self.lattice)[0]).max().unwrap_or(0);
            meet(&mut samples, &self.tiers(lower)?, self.lattice.side, reach);
        }
        Ok(samples)
    }

    /// Empty if the DEM has none here.
    fn heights(&mut self, laid: &Laid, is_sparse: bool) -> Result<Vec<f32>> {
        let warp = Warp::new(&laid.placed, &self.sources.grid, self.lattice);
        let mut heights = read(&laid.placed, &warp, self.sources.sampling(&warp, is_sparse))?;
        if !laid.fillers.is_empty() && has_voids(&heights) {
            let mut filling = vec![f32::NAN; heights.len()];
            for filler in &laid.fillers {
                underlay(&mut filling, &self.filling(filler)?);
            }
            meet(&mut heights, &filling, self.lattice.side, reaches(self.sources, laid, self.lattice)[1]);
        }
        let Some(depths) = warp.depths_inside(laid.placed.solid, EDGE_RAMP) else {
            self.is_within_one = true;
            return Ok(heights);
        };
        self.inside.resize(depths.len(), 0.0);
        for (at, (height, depth)) in heights.iter_mut().zip(depths).enumerate() {
            self.inside[at] += (0.5 + (depth + 0.5) / EDGE_RAMP).clamp(0.0, 1.0);
            if depth <= -0.5 {
                self.overrun.extend((depth > -1.5).then_some((at, *height)));
                *height = f32::NAN;
            }
        }
        Ok(heights)
    }

    fn filling(&self, filler: &Placed) -> Result<Vec<f32>> {
        let warp = Warp::new(filler, &self.sources.grid, self.lattice);
        let step = Some(warp.pixels_per_step()).filter(|&step| step >= 2.0).unwrap_or(1.0);
        let mut heights = read(filler, &warp, Sampling { step, is_stand_in: false })?;
        let depths = warp.depths_inside(filler.raster.pixel_rect(), 0.0).unwrap_or_default();
        heights.iter_mut().zip(depths).filter(|(_, depth)| *depth < -1.5).for_each(|(height, _)| *height = f32::NAN);
        Ok(heights)
    }
}

fn read(placed: &Placed, warp: &Warp, sampling: Sampling) -> Result<Vec<f32>> {
    Ok(placed.raster.heights(warp.pixels(sampling.step), sampling)?.map_or(Vec::new(), |patch| warp.resample(&patch)))
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn has_voids(samples: &[f32]) -> bool {
    samples.iter().fold(false, |any, sample| any | sample.is_nan())
}

fn underlay(top: &mut [f32], under: &[f32]) {
    top.iter_mut().zip(under).for_each(|(top, under)| *top = if top.is_nan() { *under } else { *top });
}

/// Fills the gaps in `top` from `under`, bent over `reach` samples to meet it.
fn meet(top: &mut [f32], under: &[f32], side: usize, reach: usize) {
    let about = |at: usize| {
        let along = |middle: usize| middle.saturating_sub(1)..(middle + 2).min(side);
        along(at / side).flat_map(move |y| along(at % side).map(move |x| y * side + x))
    };
    let mut differences: Vec<f32> = top.iter().zip(under).map(|(top, under)| top - under).collect();
    let is_rim = |&at: &usize| top[at].is_nan() && about(at).any(|it| !differences[it].is_nan());
    let mut ring: Vec<usize> = (0..top.len()).filter(is_rim).collect();
    for distance in 1..=reach {
        ring.retain(|&at| !under[at].is_nan());
        let mean = |&at: &usize| {
            let known = about(at).map(|it| differences[it]).filter(|it| !it.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
            sum / count
        };
        let means: Vec<f32> = ring.iter().map(mean).collect();
        let left = 1.0 - distance as f32 / (reach + 1) as f32;
        for (&at, difference) in ring.iter().zip(means) {
            (differences[at], top[at]) = (difference, under[at] + difference * left * left * (3.0 - 2.0 * left));
        }
        ring = ring.iter().flat_map(|&at| about(at)).filter(|&at| top[at].is_nan()).collect();
        ring.sort_unstable();
        ring.dedup();
    }
    underlay(top, under);
}

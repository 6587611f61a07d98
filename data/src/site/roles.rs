//! Decides which of several overlapping single-band rasters are DEMs. A raster is draped as imagery when its values
//! differ greatly from those of a raster that is more likely to be a DEM.

use std::sync::Arc;

use glam::DVec2;

use super::OpenLayer;
use crate::scene::Role;
use crate::source::{Claim, Mosaic, Placed, Position};
use crate::space::Frame;

/// Two DEMs of one place differ by less than this, whatever their vertical datums.
const ALIKE_M: f64 = 110.0;
/// A raster that is unlikely to be a DEM counts as one only if its values are this close to a DEM's heights.
const SAME_M: f64 = 3.0;

pub enum Verdict {
    /// Drape the raster as imagery. The user is warned unless the guess is certain.
    Imagery { why: String, is_sure: bool },
    /// Keep the raster as a DEM, but warn the user.
    Doubtful { why: String },
}

/// Compares a presumed DEM with the likeliest DEM that overlaps it. `None` if there is no reason to doubt its role.
pub fn verdict(open: &OpenLayer, layers: &[OpenLayer]) -> Option<Verdict> {
    let georeferenced_dem = |layer: &OpenLayer| {
        layer.mosaic().filter(|dem| dem.position != Position::Bare && layer.role() == Some(Role::Elevation)).cloned()
    };
    let dem = georeferenced_dem(open).filter(|dem| dem.traits.claim < Claim::Stated)?;
    let likelihood = dem.traits.claim;
    let compare = |other: &OpenLayer| {
        let other_dem = georeferenced_dem(other).filter(|other_dem| other_dem.traits.claim >= likelihood)?;
        Some((other_dem.traits.claim, median_gap_m(&dem, &other_dem)?))
    };
    let others = layers.iter().filter(|other| other.layer.id != open.layer.id);
    let comparisons = others.filter_map(|other| Some((&other.layer.name, compare(other)?)));
    let (name, (other_likelihood, difference_m)) = comparisons.max_by_key(|&(_, (likelihood, _))| likelihood)?;
    let why = format!("its values are about {difference_m:.0} m from the heights of {name}");
    if likelihood < other_likelihood && likelihood < Claim::NamedHeights {
        let is_sure = likelihood == Claim::NamedOtherwise
            || (likelihood <= Claim::Unsigned && other_likelihood >= Claim::NamedHeights);
        let tolerance_m = if likelihood <= Claim::Bytes { SAME_M } else { ALIKE_M };
        (difference_m > tolerance_m).then_some(Verdict::Imagery { why, is_sure })
    } else {
        (difference_m > ALIKE_M).then_some(Verdict::Doubtful { why })
    }
}

/// The median absolute difference between two rasters, on a small grid of points in their overlap. `None` unless they
/// overlap by at least three quarters of the smaller one.
fn median_gap_m(first: &Arc<Mosaic>, second: &Arc<Mosaic>) -> Option<f64> {
    const ACROSS: u32 = 5;
    let frame = Frame::of(second.main()).ok()?;
    let first = Placed::new(first.main().clone(), &frame).ok()?;
    let second = Placed::new(second.main().clone(), &frame).ok()?;
    let overlap = first.extent().intersection(second.extent());
    if overlap.area() < 0.75 * first.extent().area().min(second.extent().area()) {
        return None;
    }
    let sample_point = |index: u32| {
        let cell = DVec2::new((index % ACROSS).into(), (index / ACROSS).into());
        overlap.min + overlap.size() * (cell + 0.5) / f64::from(ACROSS)
    };
    let difference = |point: DVec2| Some((first.height(point).ok()?? - second.height(point).ok()??).abs());
    let mut differences: Vec<_> = (0..ACROSS * ACROSS).map(sample_point).filter_map(difference).collect();
    differences.sort_by(f64::total_cmp);
    differences.get(differences.len() / 2).copied()
}

//! Decides which of several overlapping single-band rasters are DEMs. A raster is draped as imagery when its values
//! differ greatly from those of a raster that is more likely to be a DEM.

use std::sync::Arc;

use glam::DVec2;

use super::OpenLayer;
use crate::source::{DemLikelihood, GeorefStatus, Mosaic, ProjectedRaster};
use crate::space::LocalFrame;

/// Two DEMs of one place differ by less than this, whatever their vertical datums.
const MAX_DEM_DIFFERENCE_M: f64 = 110.0;
/// A raster that is unlikely to be a DEM counts as one only if its values are this close to a DEM's heights.
const MAX_UNLIKELY_DEM_DIFFERENCE_M: f64 = 3.0;

pub enum RoleGuess {
    /// Drape the raster as imagery. The user is warned unless the guess is certain.
    Imagery { reason: String, is_certain: bool },
    /// Keep the raster as a DEM, but warn the user.
    Doubtful { reason: String },
}

/// Compares a presumed DEM with the likeliest DEM that overlaps it. `None` if there is no reason to doubt its role.
pub fn guess_role(open_layer: &OpenLayer, layers: &[OpenLayer]) -> Option<RoleGuess> {
    let georeferenced_dem = |layer: &OpenLayer| layer.dem().filter(|dem| dem.position != GeorefStatus::Bare).cloned();
    let dem = georeferenced_dem(open_layer).filter(|dem| dem.traits.dem_likelihood < DemLikelihood::Declared)?;
    let likelihood = dem.traits.dem_likelihood;
    let compare = |other: &OpenLayer| {
        let other_dem = georeferenced_dem(other).filter(|other_dem| other_dem.traits.dem_likelihood >= likelihood)?;
        Some((other_dem.traits.dem_likelihood, median_difference_m(&dem, &other_dem)?))
    };
    let others = layers.iter().filter(|other| other.layer.id != open_layer.layer.id);
    let comparisons = others.filter_map(|other| Some((&other.layer.name, compare(other)?)));
    let (name, (other_likelihood, difference_m)) = comparisons.max_by_key(|&(_, (likelihood, _))| likelihood)?;
    let reason = format!("its values are about {difference_m:.0} m from the heights of {name}");
    if likelihood < other_likelihood && likelihood < DemLikelihood::NamedAsHeights {
        let is_certain = likelihood == DemLikelihood::NamedAsOtherData
            || (likelihood <= DemLikelihood::Unsigned16 && other_likelihood >= DemLikelihood::NamedAsHeights);
        let tolerance_m =
            if likelihood <= DemLikelihood::Bytes { MAX_UNLIKELY_DEM_DIFFERENCE_M } else { MAX_DEM_DIFFERENCE_M };
        (difference_m > tolerance_m).then_some(RoleGuess::Imagery { reason, is_certain })
    } else {
        (difference_m > MAX_DEM_DIFFERENCE_M).then_some(RoleGuess::Doubtful { reason })
    }
}

/// The median absolute difference between two rasters, on a small grid of points in their overlap. `None` unless they
/// overlap by at least three quarters of the smaller one.
fn median_difference_m(first: &Arc<Mosaic>, second: &Arc<Mosaic>) -> Option<f64> {
    const POINTS_PER_SIDE: u32 = 5;
    let frame = LocalFrame::for_dem(second.main()).ok()?;
    let first = ProjectedRaster::new(first.main().clone(), &frame).ok()?;
    let second = ProjectedRaster::new(second.main().clone(), &frame).ok()?;
    let overlap = first.extent().intersection(second.extent());
    if overlap.area() < 0.75 * first.extent().area().min(second.extent().area()) {
        return None;
    }
    let sample_point = |index: u32| {
        let cell = DVec2::new((index % POINTS_PER_SIDE).into(), (index / POINTS_PER_SIDE).into());
        overlap.min + overlap.size() * (cell + 0.5) / f64::from(POINTS_PER_SIDE)
    };
    let difference = |point: DVec2| Some((first.height(point).ok()?? - second.height(point).ok()??).abs());
    let mut differences: Vec<_> =
        (0..POINTS_PER_SIDE * POINTS_PER_SIDE).map(sample_point).filter_map(difference).collect();
    differences.sort_by(f64::total_cmp);
    differences.get(differences.len() / 2).copied()
}

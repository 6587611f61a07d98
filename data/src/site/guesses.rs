//! Infers what a raster does not state from the scene's other layers: a missing CRS, and whether a single band is a DEM
//! or imagery.

use super::roles::{RoleGuess, guess_role};
use super::source_cache::SourceCache;
use super::{OpenLayer, SkipReason};
use crate::scene::{Layer, Role, Unit};
use crate::source::{GeorefStatus, Mosaic, OpenReport, Source};
use crate::space::{Crs, Rect};

/// A raster whose pixels are this wide or wider is not assumed to be in degrees.
const MAX_PIXEL_DEGREES: f64 = 0.3;

/// Guesses missing CRSs and uncertain roles, reopens the layers that change, and records a warning or note for each.
pub fn apply_guesses(layers: &mut [OpenLayer], sources: &mut SourceCache) {
    let mut assumed: Vec<_> = layers.iter().map(|open| open.layer.clone()).collect();
    for index in 0..layers.len() {
        let Some(mosaic) = layers[index].mosaic().filter(|mosaic| mosaic.position == GeorefStatus::Unstated) else {
            continue;
        };
        let layer = &mut assumed[index];
        let key = layers[index].layer.key();
        let guess = guess_crs(mosaic, layers);
        let assumption =
            guess.as_ref().map_or("metres with no place on Earth were taken".into(), |(crs, _, reason)| {
                format!("{} was taken, {reason}", crs.label())
            });
        if let Some((crs, unit, _)) = guess {
            layer.crs = Some(crs.wkt().into());
            layer.unit = unit.or(layer.unit);
            reopen(&mut layers[index], layer, sources);
        }
        let warning = format!("it states no coordinate system that fits it, so {assumption}; if wrong, set {key}.crs");
        layers[index].findings.warnings.push(warning);
    }
    let role_guesses: Vec<_> = layers.iter().map(|open| guess_role(open, layers)).collect();
    for ((open, layer), role_guess) in layers.iter_mut().zip(assumed).zip(role_guesses) {
        let key = layer.key();
        match role_guess {
            Some(RoleGuess::Imagery { reason: why, is_certain: is_sure }) => {
                // Reopening replaces the layer's report. Only the CRS warnings still apply to it as imagery.
                let mut warnings = std::mem::take(&mut open.findings.warnings);
                warnings.retain(|warning| warning.contains("coordinate system"));
                if !is_sure {
                    warnings.push(format!("it is draped, as {why}; if wrong, set {key}.role=elevation"));
                }
                reopen(open, &Layer { role: Some(Role::Imagery), ..layer }, sources);
                // The first note gives the reason for the role.
                let notes = &mut open.findings.notes;
                notes.splice(..notes.len().min(1), [format!("imagery, because {why}")]);
                open.findings.merge(OpenReport { notes: Vec::new(), warnings });
            }
            Some(RoleGuess::Doubtful { reason: why }) => {
                open.findings.warnings.push(format!("{why}; if they are not heights, set {key}.role=imagery"))
            }
            None => {}
        }
    }
    skip_unreferenced_rasters(layers);
}

fn reopen(open: &mut OpenLayer, assumed: &Layer, sources: &mut SourceCache) {
    open.source = sources.open(assumed);
    open.findings = open.source.as_ref().map(|source| source.open_report().clone()).unwrap_or_default();
}

/// Guesses a mosaic's CRS. In order of preference: the CRS of a layer that it then overlaps, WGS 84 if its coordinates
/// look like degrees, or the projected CRS of a DEM.
///
/// Returns the CRS, the unit that a CAD drawing must be in for the guess to hold, and the reason to show the user.
fn guess_crs(mosaic: &Mosaic, layers: &[OpenLayer]) -> Option<(Crs, Option<Unit>, String)> {
    let mut with_crs: Vec<_> = layers.iter().filter_map(|open| Some((open, open.source.as_ref().ok()?))).collect();
    with_crs.retain(|(_, source)| source.crs().is_some());
    with_crs.sort_by_key(|(open, source)| (source.role(), open.layer.path.clone()));
    let extent = mosaic.extent();
    let guess_from_overlap = |&(open, source): &(&OpenLayer, &Source)| {
        let crs = source.crs()?.clone();
        let reason = format!("as it then lies with {}", open.layer.name);
        let overlaps_at = |scale: f64| {
            !source.extent().intersection(Rect { min: extent.min * scale, max: extent.max * scale }).is_empty()
        };
        let map_unit_m = crs.metres_per_unit().unwrap_or(1.0);
        match mosaic.traits.drawing_unit_m {
            None => overlaps_at(1.0).then_some((crs, None, reason)),
            Some(_) if overlaps_at(1.0 / map_unit_m) => Some((crs, None, reason)),
            Some(unit_m) => overlaps_at(1.0 / unit_m).then(|| (crs, Unit::from_length(map_unit_m), reason)),
        }
    };
    let has_small_pixels = mosaic.main().map_from_pixel.x_axis.length() < MAX_PIXEL_DEGREES;
    let is_in_degrees = has_small_pixels
        && extent.corners().into_iter().all(Crs::may_be_degrees)
        && mosaic.traits.drawing_unit_m.is_none();
    let guess_degrees =
        || Some((Crs::parse("EPSG:4326").ok().filter(|_| is_in_degrees)?, None, "as it looks like degrees".into()));
    let guess_from_dem = || {
        let (open, source) = with_crs
            .first()
            .filter(|(_, source)| source.role() == Role::Elevation && !source.crs().is_some_and(Crs::is_geographic))?;
        Some((source.crs()?.clone(), None, format!("like {}", open.layer.name)))
    };
    with_crs.iter().find_map(guess_from_overlap).or_else(guess_degrees).or_else(guess_from_dem)
}

/// Skips the rasters that have no georeferencing, if any layer that is shown has a position. A vector layer counts as
/// having one only if no heightmap without georeferencing is shown.
fn skip_unreferenced_rasters(layers: &mut [OpenLayer]) {
    let is_unreferenced = |open: &OpenLayer| open.mosaic().is_some_and(|mosaic| mosaic.position == GeorefStatus::Bare);
    let shown = || layers.iter().filter(|open| open.is_shown());
    let has_heightmap = shown().any(|open| is_unreferenced(open) && open.role() == Some(Role::Elevation));
    let has_position = |open: &OpenLayer| match open.mosaic() {
        Some(mosaic) => mosaic.position != GeorefStatus::Bare,
        None => !has_heightmap && open.role() == Some(Role::Vector),
    };
    if shown().any(has_position) {
        for open in layers.iter_mut().filter(|open| is_unreferenced(open)) {
            open.aside = Some(SkipReason::Unplaced);
            let warning = "it is skipped, since it does not say where it lies and other files do; \
                           give it a world file, or open it alone";
            open.findings.warnings = vec![warning.into()];
        }
    }
}

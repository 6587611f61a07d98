//! What one file cannot say of itself, and the files beside it can: a missing CRS, and a lone band's role.

use super::readings::Readings;
use super::roles::{Verdict, verdict};
use super::{Aside, OpenLayer};
use crate::scene::{Layer, Role, Unit};
use crate::source::{Findings, Mosaic, Position, Source};
use crate::space::{Crs, Rect};

/// A pixel wider than this is not in degrees.
const WIDEST_DEGREES: f64 = 0.3;

pub fn revise(layers: &mut [OpenLayer], readings: &mut Readings) {
    let mut assumed: Vec<_> = layers.iter().map(|open| open.layer.clone()).collect();
    for index in 0..layers.len() {
        let Some(mosaic) = layers[index].mosaic().filter(|it| it.position == Position::Unstated) else { continue };
        let (layer, key) = (&mut assumed[index], layers[index].layer.key());
        let guess = likely_crs(mosaic, layers);
        let taken = guess.as_ref().map_or("metres with no place on Earth were taken".into(), |(crs, _, why)| {
            format!("{} was taken, {why}", crs.label())
        });
        if let Some((crs, unit, _)) = guess {
            (layer.crs, layer.unit) = (Some(crs.wkt().into()), unit.or(layer.unit));
            reopen(&mut layers[index], layer, readings);
        }
        let warning = format!("it states no coordinate system that fits it, so {taken}; if wrong, set {key}.crs");
        layers[index].findings.warnings.push(warning);
    }
    let verdicts: Vec<_> = layers.iter().map(|open| verdict(open, layers)).collect();
    for ((open, layer), verdict) in layers.iter_mut().zip(assumed).zip(verdicts) {
        let key = layer.key();
        match verdict {
            Some(Verdict::Imagery { why, is_sure }) => {
                let mut warnings = std::mem::take(&mut open.findings.warnings);
                warnings.retain(|it| it.contains("coordinate system"));
                warnings
                    .extend((!is_sure).then(|| format!("it is draped, as {why}; if wrong, set {key}.role=elevation")));
                reopen(open, &Layer { role: Some(Role::Imagery), ..layer }, readings);
                let notes = &mut open.findings.notes;
                notes.splice(..notes.len().min(1), [format!("imagery, because {why}")]);
                open.findings.merge(Findings { notes: Vec::new(), warnings });
            }
            Some(Verdict::Doubtful { why }) => {
                open.findings.warnings.push(format!("{why}; if they are not heights, set {key}.role=imagery"))
            }
            None => {}
        }
    }
    set_aside_unplaced(layers);
}

fn reopen(open: &mut OpenLayer, assumed: &Layer, readings: &mut Readings) {
    open.source = readings.open(assumed);
    open.findings = open.source.as_ref().map(|source| source.findings().clone()).unwrap_or_default();
}

/// With the unit that a drawing must be in to lie there, and the reason.
fn likely_crs(mosaic: &Mosaic, layers: &[OpenLayer]) -> Option<(Crs, Option<Unit>, String)> {
    let mut stating: Vec<_> = layers.iter().filter_map(|it| Some((it, it.source.as_ref().ok()?))).collect();
    stating.retain(|(_, source)| source.crs().is_some());
    stating.sort_by_key(|(open, source)| (source.role(), open.layer.path.clone()));
    let extent = mosaic.extent();
    let lies_with = |&(open, source): &(&OpenLayer, &Source)| {
        let (crs, why) = (source.crs()?.clone(), format!("as it then lies with {}", open.layer.name));
        let meets = |scale: f64| {
            !source.extent().intersection(Rect { min: extent.min * scale, max: extent.max * scale }).is_empty()
        };
        let map_unit_m = crs.metres_per_unit().unwrap_or(1.0);
        match mosaic.traits.drawing_unit_m {
            None => meets(1.0).then_some((crs, None, why)),
            Some(_) if meets(1.0 / map_unit_m) => Some((crs, None, why)),
            Some(unit_m) => meets(1.0 / unit_m).then(|| (crs, Unit::of_length(map_unit_m), why)),
        }
    };
    let is_small = mosaic.main().map_from_pixel.x_axis.length() < WIDEST_DEGREES;
    let is_in_degrees =
        is_small && extent.corners().into_iter().all(Crs::may_be_degrees) && mosaic.traits.drawing_unit_m.is_none();
    let degrees =
        || Some((Crs::parse("EPSG:4326").ok().filter(|_| is_in_degrees)?, None, "as it looks like degrees".into()));
    let of_ground = || {
        let (open, source) = stating
            .first()
            .filter(|(_, it)| it.role() == Role::Elevation && !it.crs().is_some_and(Crs::is_geographic))?;
        Some((source.crs()?.clone(), None, format!("like {}", open.layer.name)))
    };
    stating.iter().find_map(lies_with).or_else(degrees).or_else(of_ground)
}

fn set_aside_unplaced(layers: &mut [OpenLayer]) {
    let is_bare = |open: &OpenLayer| open.mosaic().map(|mosaic| mosaic.position == Position::Bare);
    let shown = || layers.iter().filter(|open| open.is_shown());
    let has_bare_dem = shown().any(|open| is_bare(open) == Some(true) && open.role() == Some(Role::Elevation));
    let is_placed =
        |open: &OpenLayer| is_bare(open).map_or(!has_bare_dem && open.role() == Some(Role::Vector), |it| !it);
    if shown().any(is_placed) {
        for open in layers.iter_mut().filter(|open| is_bare(open) == Some(true)) {
            open.aside = Some(Aside::Unplaced);
            open.findings.warnings = vec!["it is skipped, since it does not say where it lies and other files do; give it a world file, or open it alone".into()];
        }
    }
}

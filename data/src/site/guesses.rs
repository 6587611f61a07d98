//! What one file cannot say of itself, and the files beside it can: a missing CRS, and a lone band's role.

use std::sync::Arc;

use glam::DVec2;

use super::readings::Readings;
use super::{Aside, OpenLayer};
use crate::scene::{Layer, Role, Unit};
use crate::source::{Mosaic, Placed, Position, Source};
use crate::space::{Crs, Frame, Rect};

/// A pixel wider than this is not in degrees.
const WIDEST_DEGREES: f64 = 0.3;
/// Two DEMs of one place differ by less, whatever their datums.
const ALIKE_M: f64 = 110.0;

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
    for index in 0..layers.len() {
        let Some((cover, gap_m)) = covering_dem(&layers[index], layers) else { continue };
        let (name, key, open) = (cover.layer.name.clone(), assumed[index].key(), &layers[index]);
        let [own, other] = [open, cover].map(|it| it.mosaic().map_or(0, |mosaic| mosaic.traits.bits));
        let is_unlike = gap_m > ALIKE_M;
        if own < other && (own == 8 || is_unlike) {
            let layer = Layer { role: Some(Role::Imagery), ..assumed[index].clone() };
            let warnings =
                open.findings.warnings.iter().filter(|it| it.contains("coordinate system")).cloned().collect();
            reopen(&mut layers[index], &layer, readings);
            let findings = &mut layers[index].findings;
            findings.notes.splice(
                ..findings.notes.len().min(1),
                [format!("imagery, because it has one band and {name}, a DEM of a wider type, covers it")],
            );
            findings.merge(crate::source::Findings { notes: Vec::new(), warnings });
        } else if is_unlike {
            let warning = format!(
                "its values are about {gap_m:.0} m from the heights of {name}; if they are not heights, set {key}.role=imagery"
            );
            layers[index].findings.warnings.push(warning);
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

/// For a band that was taken for heights only because it is alone: a DEM that covers it, and how far apart their values are.
fn covering_dem<'a>(open: &OpenLayer, layers: &'a [OpenLayer]) -> Option<(&'a OpenLayer, f64)> {
    let placed_dem = |it: &OpenLayer| {
        it.mosaic().filter(|dem| dem.position != Position::Bare && it.role() == Some(Role::Elevation)).cloned()
    };
    let own = placed_dem(open).filter(|it| open.layer.role.is_none() && !it.traits.states_height_unit)?;
    let others = layers.iter().filter(|it| it.layer.id != open.layer.id).filter_map(|it| Some((it, placed_dem(it)?)));
    let wider = others.filter(|(_, other)| other.traits.bits >= own.traits.bits);
    let gaps = wider.filter_map(|(cover, other)| Some((cover, other.traits.bits, median_gap_m(&own, &other)?)));
    gaps.max_by_key(|&(_, bits, _)| bits).map(|(cover, _, gap_m)| (cover, gap_m))
}

/// `None` unless `cover` lies under most of `dem`.
fn median_gap_m(dem: &Arc<Mosaic>, cover: &Arc<Mosaic>) -> Option<f64> {
    const ACROSS: u32 = 4;
    let frame = Frame::of(cover.main()).ok()?;
    let [dem, cover] = [dem, cover].map(|it| Placed::new(it.main().clone(), &frame).ok());
    let (dem, cover) = (dem?, cover?);
    let extent = dem.extent();
    if extent.intersection(cover.extent()).area() < 0.75 * extent.area() {
        return None;
    }
    let place = |at: u32| {
        extent.min + extent.size() * (DVec2::new((at % ACROSS).into(), (at / ACROSS).into()) + 0.5) / f64::from(ACROSS)
    };
    let gap = |at: DVec2| Some((dem.height(at).ok()?? - cover.height(at).ok()??).abs());
    let mut gaps: Vec<_> = (0..ACROSS * ACROSS).map(place).filter_map(gap).collect();
    gaps.sort_by(f64::total_cmp);
    Some(gaps.get(gaps.len() / 2).copied().unwrap_or(0.0))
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

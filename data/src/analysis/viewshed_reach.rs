//! Finds where the radius of a viewshed limits its result.

use escarp_core::Rect;
use glam::DVec2;
use itertools::Itertools;

use super::sample_grid::SampleGrid;
use super::viewshed_sector::Observer;

/// The circle of a radius is drawn in this many segments.
const CIRCLE_SEGMENTS: u32 = 180;

/// Whether part of the terrain's `extent` is beyond the radius of an observer.
pub fn leaves_out_terrain(extent: Rect, observer: DVec2, radius_m: f64) -> bool {
    extent.corners().iter().any(|corner| corner.distance(observer) > radius_m)
}

/// The number of samples that are within the radius of some observers, and not of all.
pub fn partly_reached_samples(observers: &[Observer], sample_grid: SampleGrid) -> f64 {
    let in_row = |row: i32| {
        // Each run is the first column that one observer reaches, and the column after its last.
        let run_of = |observer: &Observer| {
            let half_width_squared = observer.radius.powi(2) - (f64::from(row) - observer.position.y).powi(2);
            let half_width = (half_width_squared >= 0.0).then(|| half_width_squared.sqrt())?;
            let start = ((observer.position.x - half_width).ceil() as i32).max(sample_grid.first.x);
            Some((start, ((observer.position.x + half_width).floor() as i32).min(sample_grid.last.x) + 1))
        };
        let runs: Vec<_> = observers.iter().filter_map(run_of).filter(|(start, end)| start < end).sorted().collect();
        let merged =
            runs.iter().copied().coalesce(|a, b| if b.0 <= a.1 { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) });
        let reached_by_some: i32 = merged.map(|(start, end)| end - start).sum();
        let common = runs.iter().copied().reduce(|a, b| (a.0.max(b.0), a.1.min(b.1)));
        let reached_by_all =
            common.filter(|_| runs.len() == observers.len()).map_or(0, |(start, end)| (end - start).max(0));
        f64::from(reached_by_some - reached_by_all)
    };
    (sample_grid.first.y..=sample_grid.last.y).map(in_row).sum()
}

/// The segments of the circle around an observer that are inside the terrain's `extent`, joined into lines.
pub fn circle_arcs(extent: Rect, observer: DVec2, radius_m: f64) -> Vec<Vec<DVec2>> {
    let angle = |step: u32| std::f64::consts::TAU * f64::from(step) / f64::from(CIRCLE_SEGMENTS);
    let circle = (0..=CIRCLE_SEGMENTS).map(|step| observer + DVec2::from_angle(angle(step)) * radius_m);
    let mut arcs: Vec<Vec<DVec2>> = Vec::new();
    for [from, to] in circle.tuple_windows().filter_map(|(from, to)| extent.clip([from, to])) {
        match arcs.last_mut().filter(|arc| arc.last().is_some_and(|end| end.abs_diff_eq(from, 1e-3))) {
            Some(arc) => arc.push(to),
            None => arcs.push(vec![from, to]),
        }
    }
    arcs
}

//! The viewshed of one or more observers. Each observer's is computed as four `ViewshedSector`s, in parallel.

use super::cells::{Cells, UNKNOWN};
use super::fan::{Eye, Fan};
use super::net::{block_of, index_of};
use super::sight::drop_per_m2;
use super::sweep::sweep;
use super::terrain::Terrain;
use super::{Map, Outcome, Study, refusal};
use crate::pyramid::Progress;
use crate::scene::{Quantity, Sighting};
use crate::{Result, in_parallel};

/// The largest radius that is accepted, in cells.
const LONGEST_RADIUS: f64 = 8192.0;

/// Computes the viewshed of the item's points. The result's raster counts the observers that see each sample.
pub fn cast(analysis: Study, radius_m: f64, options: &Sighting) -> Result<Outcome> {
    let site = analysis.site()?;
    let points = &analysis.item.points;
    let area = analysis.bounds().grown(radius_m);
    let mut dem = Terrain::new(analysis, area)?.bounded()?;
    if points.len() > 1 {
        dem = dem.keeping();
    }
    let sample_grid = dem.net;
    let mut observers = Vec::new();
    for &point in points {
        let height_m = (analysis.footing(&dem, point, "the observer")? + options.observer_m) as f32;
        let farthest_m = site.extent().corners().map(|corner| corner.distance(point)).into_iter().fold(0.0, f64::max);
        let radius = radius_m.min(farthest_m + sample_grid.cell_m()) / sample_grid.cell_m();
        if radius > LONGEST_RADIUS {
            let longest = analysis.scene.view.units.show(Quantity::Distance, LONGEST_RADIUS * sample_grid.cell_m());
            return Err(refusal(format!(
                "a viewshed reaches {LONGEST_RADIUS} cells, which is {longest} of {}",
                dem.name
            )));
        }
        observers.push(Eye {
            // Snapped to 1/4096 of a cell, so that rounding errors cannot move an observer off a sample.
            at: (sample_grid.to_net(point) * 4096.0).round() / 4096.0,
            height_m,
            target_m: options.target_m as f32,
            radius,
            bend: (drop_per_m2(options) * sample_grid.cell_m2()) as f32,
        });
    }

    // Each sector is an axis and a direction along it.
    let sectors = [(0, 1), (1, 1), (0, -1), (1, -1)];
    let line_count =
        |observer: &Eye| sectors.iter().map(|&(axis, sign)| observer.stops(&dem, axis, sign).len()).sum::<usize>();
    analysis.progress.begin(observers.iter().map(line_count).sum());
    let mut seen_by = Cells::default();
    for observer in observers {
        for visible in in_parallel(&sectors, |&(axis, sign)| observer.quarter(&dem, axis, sign, analysis.progress)) {
            seen_by.add(visible?);
        }
    }

    let area_by_count_m2 = seen_by.tally().map(|sample_count| sample_count * sample_grid.cell_m2());
    let visible_m2 = area_by_count_m2[1..UNKNOWN.into()].iter().sum();
    let mut result = Outcome::of(&dem).with("visible_m2", "Visible", Quantity::Area, visible_m2);
    if points.len() > 1 {
        result = result.with("by_all_m2", "Seen by all", Quantity::Area, area_by_count_m2[points.len()]);
    }
    Ok(result
        .with("hidden_m2", "Hidden", Quantity::Area, area_by_count_m2[0])
        .with("unknown_m2", "Unknown", Quantity::Area, area_by_count_m2[usize::from(UNKNOWN)])
        .noting(site.extent().union(area) != site.extent(), "the radius reaches past the edge, where all is unknown")
        .mapped(Map::of_counts(sample_grid, seen_by)))
}

impl Eye {
    /// The positions on `axis` of one sector's scan lines, nearest first.
    fn stops(&self, dem: &Terrain, axis: usize, sign: i32) -> Vec<i32> {
        let position = self.at[axis];
        let nearest = if sign > 0 { position.floor() + 1.0 } else { position.ceil() - 1.0 } as i32;
        let is_within_radius = |&line: &i32| (f64::from(line) - position).abs() <= self.radius;
        let lines = (0..).map(|step| nearest + sign * step).take_while(is_within_radius);
        lines.filter(|line| (dem.net.first[axis]..=dem.net.last[axis]).contains(line)).collect()
    }

    /// Computes one sector. A sample counts 1 if it is visible and 0 if it is hidden.
    fn quarter(&self, dem: &Terrain, axis: usize, sign: i32, progress: &Progress) -> Result<Cells> {
        let span = |along: i32| {
            let middle = self.at[1 - axis];
            let half_width = self.half_width(axis, along);
            [middle - half_width - 2.0, middle + half_width + 2.0]
        };
        let mut sector = Fan::new(self, axis);
        let mut visible = Cells::default();
        let mut counts = Vec::new();
        sweep(dem, axis, &self.stops(dem, axis, sign), span, progress, |line| {
            sector.advance(line, &mut counts);
            visible.lay(line.sample(axis, line.first), 1 - axis, &counts);
        })?;
        // A sample exactly under the observer is in no sector, so the first sector marks it visible.
        let sample = self.at.as_ivec2();
        if (axis, sign) == (0, 1) && sample.as_dvec2() == self.at {
            let mut counts = visible.block(block_of(sample));
            counts[index_of(sample)] = 1;
            visible.put(block_of(sample), counts);
        }
        Ok(visible)
    }
}

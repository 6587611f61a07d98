//! What can be seen from some observers: four [fans](super::fan) of rays from each.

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

/// In cells.
const LONGEST_RADIUS: f64 = 8192.0;

pub fn cast(study: Study, radius_m: f64, sighting: &Sighting) -> Result<Outcome> {
    let (site, points) = (study.site()?, &study.item.points);
    let area = study.bounds().grown(radius_m);
    let mut terrain = Terrain::new(study, area)?.bounded()?;
    if points.len() > 1 {
        terrain = terrain.keeping();
    }
    let (net, mut eyes) = (terrain.net, Vec::new());
    for &at in points {
        let height_m = (study.footing(&terrain, at, "the observer")? + sighting.observer_m) as f32;
        let farthest_m = site.extent().corners().map(|corner| corner.distance(at)).into_iter().fold(0.0, f64::max);
        let radius = radius_m.min(farthest_m + net.cell_m()) / net.cell_m();
        if radius > LONGEST_RADIUS {
            let longest = study.scene.view.units.show(Quantity::Distance, LONGEST_RADIUS * net.cell_m());
            return Err(refusal(format!(
                "a viewshed reaches {LONGEST_RADIUS} cells, which is {longest} of {}",
                terrain.name
            )));
        }
        let (target_m, bend) = (sighting.target_m as f32, (drop_per_m2(sighting) * net.cell_m2()) as f32);
        // Rounding must not move an observer off the sample that it was put on.
        eyes.push(Eye { at: (net.to_net(at) * 4096.0).round() / 4096.0, height_m, target_m, radius, bend });
    }

    let quarters = [(0, 1), (1, 1), (0, -1), (1, -1)];
    let lines = |eye: &Eye| quarters.iter().map(|&(axis, sign)| eye.stops(&terrain, axis, sign).len()).sum::<usize>();
    study.progress.begin(eyes.iter().map(lines).sum());
    let mut cells = Cells::default();
    for eye in eyes {
        for seen in in_parallel(&quarters, |&(axis, sign)| eye.quarter(&terrain, axis, sign, study.progress)) {
            cells.add(seen?);
        }
    }

    let tally = cells.tally().map(|count| count * net.cell_m2());
    let (visible, hidden, unknown) = (tally[1..UNKNOWN.into()].iter().sum(), tally[0], tally[usize::from(UNKNOWN)]);
    let mut outcome = Outcome::of(&terrain).with("visible_m2", "Visible", Quantity::Area, visible);
    if points.len() > 1 {
        outcome = outcome.with("by_all_m2", "Seen by all", Quantity::Area, tally[points.len()]);
    }
    Ok(outcome
        .with("hidden_m2", "Hidden", Quantity::Area, hidden)
        .with("unknown_m2", "Unknown", Quantity::Area, unknown)
        .noting(site.extent().union(area) != site.extent(), "the radius reaches past the edge, where all is unknown")
        .mapped(Map::of_counts(net, cells)))
}

impl Eye {
    /// The lines of a quarter, nearest first.
    fn stops(&self, terrain: &Terrain, axis: usize, sign: i32) -> Vec<i32> {
        let (at, net) = (self.at[axis], terrain.net);
        let nearest = if sign > 0 { at.floor() + 1.0 } else { at.ceil() - 1.0 } as i32;
        let is_near = |&line: &i32| (f64::from(line) - at).abs() <= self.radius;
        let lines = (0..).map(|step| nearest + sign * step).take_while(is_near);
        lines.filter(|line| (net.first[axis]..=net.last[axis]).contains(line)).collect()
    }

    fn quarter(&self, terrain: &Terrain, axis: usize, sign: i32, progress: &Progress) -> Result<Cells> {
        let span = |along: i32| {
            let [middle, half] = [self.at[1 - axis], self.half_width(axis, along)];
            [middle - half - 2.0, middle + half + 2.0]
        };
        let mut fan = Fan::new(self, axis);
        let (mut cells, mut counts) = (Cells::default(), Vec::new());
        sweep(terrain, axis, &self.stops(terrain, axis, sign), span, progress, |line| {
            fan.advance(line, &mut counts);
            cells.lay(line.sample(axis, line.first), 1 - axis, &counts);
        })?;
        // An observer that stands on a sample has it in no quarter.
        let sample = self.at.as_ivec2();
        if (axis, sign) == (0, 1) && sample.as_dvec2() == self.at {
            let mut counts = cells.block(block_of(sample));
            counts[index_of(sample)] = 1;
            cells.put(block_of(sample), counts);
        }
        Ok(cells)
    }
}

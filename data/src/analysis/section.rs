//! The ground at a point and along a line: heights, lengths, climb and descent.

use glam::{DVec2, DVec3};

use super::terrain::Terrain;
use super::{Outcome, Study, refusal};
use crate::Result;
use crate::pyramid::Progress;
use crate::scene::{Quantity, Tool};

const MOST_STATIONS: f64 = 1_000_000.0;

#[derive(Clone, Copy, Debug)]
pub struct Station {
    /// In scene coordinates.
    pub at: DVec2,
    /// On the map, from the start.
    pub along_m: f64,
    /// NaN in a void and past the edge.
    pub height_m: f64,
}

impl Station {
    pub fn point(&self) -> DVec3 {
        self.at.extend(self.height_m)
    }
}

/// One at each point of a path, and one every `step_m` from its start.
pub fn stations(terrain: &Terrain, path: &[DVec2], step_m: f64, progress: &Progress) -> Result<Vec<Station>> {
    let count = path.windows(2).map(|ends| ends[0].distance(ends[1])).sum::<f64>() / step_m;
    if count > MOST_STATIONS {
        return Err(refusal(format!("the line is over a million steps of {step_m} m long; shorten it")));
    }
    progress.begin(count as usize + path.len());
    let (mut sounder, mut stations, mut start_m) = (terrain.sounder(), Vec::new(), 0.0);
    let mut add = |at: DVec2, along_m: f64| {
        stations.push(Station { at, along_m, height_m: sounder.height(at)? });
        progress.step()
    };
    add(path[0], 0.0)?;
    for ends in path.windows(2).filter(|ends| ends[0] != ends[1]) {
        let end_m = start_m + ends[0].distance(ends[1]);
        // A step that rounding alone keeps from a point of the path is that point.
        for step in (start_m / step_m + 1e-6) as u32 + 1..(end_m / step_m - 1e-6).ceil() as u32 {
            add(ends[0].move_towards(ends[1], f64::from(step) * step_m - start_m), f64::from(step) * step_m)?;
        }
        add(ends[1], end_m)?;
        start_m = end_m;
    }
    Ok(stations)
}

pub fn spot(study: Study) -> Result<Outcome> {
    let terrain = Terrain::new(study, study.bounds())?;
    let ground_m = terrain.sounder().height(study.item.points[0])?;
    let outcome = Outcome::of(&terrain).with("ground_m", "Ground", Quantity::Height, ground_m);
    Ok(match study.item.tool {
        Tool::Mast { height_m } => outcome.with("top_m", "Top", Quantity::Height, ground_m + height_m),
        _ => outcome,
    })
}

/// The figures are from every cell. `step_m` spaces the stations that are kept.
pub fn measure(study: Study, step_m: Option<f64>) -> Result<Outcome> {
    let (terrain, path) = (Terrain::new(study, study.bounds())?, &study.item.points);
    let section = stations(&terrain, path, terrain.net.cell_m(), study.progress)?;
    let [first, .., last] = section[..] else { return Err(refusal("the line has no length")) };
    let steps = || section.windows(2).map(|pair| pair[1].point() - pair[0].point());
    let (ground_m, rise_m) = (steps().map(DVec3::length).sum::<f64>(), last.height_m - first.height_m);
    // Over a void these are unknown, like the distance. `max` would pass over it.
    let unless_void = |value: f64| if ground_m.is_nan() { f64::NAN } else { value };
    let outcome = Outcome::of(&terrain).with("map_m", "Map distance", Quantity::Distance, last.along_m);
    let outcome = if study.item.tool == Tool::Distance {
        let mut sounder = terrain.sounder();
        let corners = path.iter().map(|&at| Ok(at.extend(sounder.height(at)?))).collect::<Result<Vec<_>>>()?;
        let bearing = if first.at == last.at { f64::NAN } else { study.site()?.bearing(first.at, last.at) };
        outcome
            .with(
                "slope_m",
                "Slope distance",
                Quantity::Distance,
                corners.windows(2).map(|it| it[0].distance(it[1])).sum(),
            )
            .with("ground_m", "Along the ground", Quantity::Distance, ground_m)
            .with("rise_m", "Rise", Quantity::Height, rise_m)
            .with("grade_pct", "Grade", Quantity::Percent, 100.0 * rise_m / last.along_m)
            .with("bearing", "Bearing, end to end", Quantity::Angle, bearing)
    } else {
        let extreme = |pick: fn(f64, f64) -> f64| section.iter().map(|it| it.height_m).fold(f64::NAN, pick);
        let climb_m = unless_void(steps().map(|step| step.z.max(0.0)).sum());
        outcome
            .with("ground_m", "Along the ground", Quantity::Distance, ground_m)
            .with("climb_m", "Climb", Quantity::Height, climb_m)
            .with("descent_m", "Descent", Quantity::Height, climb_m - rise_m)
            .with("lowest_m", "Lowest", Quantity::Height, unless_void(extreme(f64::min)))
            .with("highest_m", "Highest", Quantity::Height, unless_void(extreme(f64::max)))
    };
    let site = study.site()?;
    if study.item.tool == Tool::Profile && !study.bounds().overlaps(site.extent().grown(site.grid.cell_m)) {
        let middle = site.address(site.extent().center());
        return Err(refusal(format!("the line is off the ground, whose middle is {middle} in {}", site.coords.label)));
    }
    let section = step_m.map_or(Ok(section), |step_m| stations(&terrain, path, step_m, study.progress))?;
    Ok(Outcome { section, ..outcome.noting(ground_m.is_nan(), "the line crosses a void or the edge of the DEM") })
}

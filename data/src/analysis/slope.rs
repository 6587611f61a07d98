//! Slope and aspect, by Horn's differences over each sample's eight neighbours; and the heights themselves.

use glam::{IVec2, Vec2};

use super::net::{SIDE, neighbourhoods};
use super::terrain::Terrain;
use super::{Map, Outcome, Study};
use crate::Result;
use crate::scene::Measure;

/// The aspect of ground that faces no way.
pub const LEVEL: f32 = -1.0;
/// A step of height, over a cell, that makes a false slope of about a degree and a half.
const COARSE_ROUNDING: f64 = 0.05;

/// Degrees from the level, degrees clockwise from true north, or metres. A sample beside a void has no slope.
pub fn color(study: Study, measure: Measure) -> Result<Outcome> {
    let site = study.site()?.clone();
    let terrain = Terrain::new(study, site.extent())?.bounded()?;
    let (net, outcome) = (terrain.net, Outcome::of(&terrain));
    let (step_m, is_derived) = (site.height_step_m(), measure != Measure::Elevation);
    let rounding = format!("its heights are rounded to {} m, so gentle ground shows as steps", step_m as f32);
    let outcome = outcome.noting(is_derived && step_m / net.cell_m() > COARSE_ROUNDING, &rounding);
    let values = move |block: IVec2| {
        if measure == Measure::Elevation {
            return terrain.aproned(block, 0);
        }
        let heights = terrain.aproned(block, 1)?;
        let rises = neighbourhoods(&heights).map(|about| rise(about) / net.cell_m() as f32);
        if measure == Measure::Slope {
            return Ok(rises.map(|rise| rise.length().atan().to_degrees()).collect());
        }
        // North turns evenly across a block.
        let north_at = |by: IVec2| site.north_at(net.to_scene(((block + by) * SIDE).as_dvec2())) as f32;
        let north = north_at(IVec2::ZERO);
        let turn =
            Vec2::new(north_at(IVec2::X), north_at(IVec2::Y)).map(|it| (it - north + 180.0).rem_euclid(360.0) - 180.0);
        let aspect = |(index, rise): (i32, Vec2)| {
            let north = north + turn.dot(IVec2::new(index % SIDE, index / SIDE).as_vec2()) / SIDE as f32;
            if rise == Vec2::ZERO { LEVEL } else { ((-rise.x).atan2(-rise.y).to_degrees() - north).rem_euclid(360.0) }
        };
        Ok((0..).zip(rises).map(aspect).collect())
    };
    Ok(outcome.mapped(Map::new(net, values)))
}

/// Over one cell, to the east and to the north. Differences come first, so that high ground loses no digits.
fn rise(about: [[f32; 3]; 3]) -> Vec2 {
    let [[a, b, c], [d, _, f], [g, h, i]] = about.map(|row| row.map(|height| height - about[1][1]));
    Vec2::new((c - a) + 2.0 * (f - d) + (i - g), (a - g) + 2.0 * (b - h) + (c - i)) / 8.0
}

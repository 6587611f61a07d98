//! The water that stands at a level and is connected to a point, from side to side of the cells.
//!
//! It spreads a block at a time. Where it meets a void or the edge it may go on, so a second spread marks as
//! unknown all that it could reach that way.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::cells::{Cells, OUTSIDE, UNKNOWN};
use super::net::{Net, block_of, index_of};
use super::terrain::Terrain;
use super::{Map, Outcome, Study};
use crate::Result;
use crate::pyramid::Progress;
use crate::scene::Quantity;

const WET: u8 = 1;

struct Flood<'a> {
    terrain: &'a Terrain,
    level_m: f32,
    progress: &'a Progress,
    cells: Cells,
    /// The sum and the greatest of the depths.
    depths_m: f64,
    deepest_m: f32,
}

/// Its map is the depth of the water.
pub fn fill(study: Study, level_m: f64) -> Result<Outcome> {
    let (at, level_m) = (study.item.points[0], level_m as f32);
    let terrain = Terrain::new(study, study.site()?.extent())?.bounded()?.keeping();
    let (net, ground_m) = (terrain.net, study.footing(&terrain, at, "the point")?);
    study.progress.begin(net.blocks().len());
    let mut flood = Flood {
        terrain: &terrain,
        level_m,
        progress: study.progress,
        cells: Cells::default(),
        depths_m: 0.0,
        deepest_m: 0.0,
    };
    let leaks = flood.spread(vec![net.to_net(at).round().as_ivec2().clamp(net.first, net.last)], WET)?;
    let is_open = !leaks.is_empty();
    flood.spread(leaks, UNKNOWN)?;

    let Flood { cells, depths_m, deepest_m, .. } = flood;
    let (wet, outcome) = (cells.tally()[usize::from(WET)], Outcome::of(&terrain));
    let terrain = Terrain::new(study, study.site()?.extent())?;
    let depths = move |block: IVec2| {
        let depth = |(state, height): (u8, &f32)| match state {
            WET => level_m - height,
            OUTSIDE if !height.is_nan() => 0.0,
            _ => f32::NAN,
        };
        Ok(cells.block(block).into_iter().zip(terrain.block(block)?.iter()).map(depth).collect())
    };
    Ok(outcome
        .with("area_m2", if is_open { "Area, at least" } else { "Area" }, Quantity::Area, wet * net.cell_m2())
        .with(
            "volume_m3",
            if is_open { "Volume, at least" } else { "Volume" },
            Quantity::Volume,
            depths_m * net.cell_m2(),
        )
        .with("deepest_m", "Greatest depth", Quantity::Height, deepest_m.into())
        .with("ground_m", "Ground at the point", Quantity::Height, ground_m)
        .noting(wet == 0.0, "the point is above the level")
        .noting(is_open, "the water reaches a void or the edge; the low ground that it may reach from there is unknown")
        .mapped(Map::new(net, depths)))
}

impl Flood<'_> {
    /// Marks all that is connected to the seeds. Water stops at unknown ground, and gives the samples where it did.
    fn spread(&mut self, seeds: Vec<IVec2>, mark: u8) -> Result<Vec<IVec2>> {
        // A ring of samples stands for all that is past the edge.
        let net = Net { first: self.terrain.net.first - 1, last: self.terrain.net.last + 1, ..self.terrain.net };
        let (mut waiting, mut leaks) = (FxHashMap::<IVec2, Vec<IVec2>>::default(), Vec::new());
        seeds.into_iter().for_each(|seed| waiting.entry(block_of(seed)).or_default().push(seed));
        while let Some((block, mut open)) = waiting.extract_if(|_, _| true).next() {
            let mut states = self.cells.block(block);
            open.retain(|&at| states[index_of(at)] == OUTSIDE);
            if open.is_empty() {
                continue;
            }
            self.progress.check()?;
            self.progress.advance(states.iter().all(|&state| state == OUTSIDE).into());
            let heights = self.terrain.block(block)?;
            while let Some(at) = open.pop() {
                let (state, depth_m) = (&mut states[index_of(at)], self.level_m - heights[index_of(at)]);
                if *state != OUTSIDE || depth_m <= 0.0 {
                    continue;
                }
                if mark == WET && depth_m.is_nan() {
                    leaks.push(at);
                    continue;
                }
                *state = mark;
                if mark == WET {
                    (self.depths_m, self.deepest_m) = (self.depths_m + f64::from(depth_m), self.deepest_m.max(depth_m));
                }
                for next in [IVec2::Y, -IVec2::Y, IVec2::X, -IVec2::X].map(|step| at + step) {
                    match block_of(next) {
                        _ if !net.contains(next) => {}
                        same if same == block => open.extend((states[index_of(next)] == OUTSIDE).then_some(next)),
                        other => waiting.entry(other).or_default().push(next),
                    }
                }
            }
            self.cells.put(block, states);
        }
        Ok(leaks)
    }
}

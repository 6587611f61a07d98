//! A tile of lines and dots, simplified for its level.

use geo::{LineString, Simplify};
use glam::{DVec2, DVec3};
use rustc_hash::FxHashSet;

use super::Cut;
use super::marks::{Mark, Run};
use crate::Result;
use crate::scene::Altitude;
use crate::space::Rect;

/// How far a simplified line may stray, in its tile's cells.
const TOLERANCE: f64 = 0.4;
/// A line above the ground takes the ground's height this often, in cells.
const SEAT_SPACING: f64 = 2.0;
/// Of the dots in a square this many cells wide, one is kept.
const DOT_SPACING: f64 = 2.0;

/// This many lines across the place where they lie are never a crowd.
const FEW_LINES: f64 = 5.0;

#[derive(Default)]
pub struct Lines {
    pub segments: Vec<Segment>,
    /// How many lines a walk of one metre would cross, where they lie, beyond the few that are never a crowd.
    pub crowding: f64,
}

#[derive(Clone, Copy)]
pub struct Segment {
    /// In grid coordinates, clipped to the tile.
    pub ends: [DVec2; 2],
    /// True heights; NaN if it is draped.
    pub heights: [f32; 2],
    /// How far along its line each end is.
    pub along_m: [f32; 2],
    pub row: u32,
    pub color: Option<[u8; 3]>,
    pub is_dot: bool,
}

impl Lines {
    pub(super) fn cut(cut: &mut Cut, are_painted: bool, has_outlines: bool) -> Result<Self> {
        let tolerance = if cut.is_leaf { 0.0 } else { TOLERANCE * cut.cell_m };
        let (mut lines, mut dotted) = (Self::default(), FxHashSet::default());
        for mark in cut.catalog.runs.near(cut.area, tolerance) {
            let mark = mark?;
            match mark.shape.points[..] {
                [at] if cut.is_leaf || dotted.insert((at / (DOT_SPACING * cut.cell_m)).floor().as_i64vec3()) => {
                    lines.push(cut, &mark, [at; 2], [0.0; 2]);
                }
                [_] => {}
                _ if (are_painted && mark.altitude == Altitude::Draped) || (mark.shape.is_outline && !has_outlines) => {
                }
                _ => lines.add(cut, &mark, tolerance),
            }
        }
        lines.segments.shrink_to_fit();
        let length: f64 = lines.segments.iter().map(|it| it.ends[0].distance(it.ends[1])).sum();
        let span = Rect::around(lines.segments.iter().flat_map(|it| it.ends)).size().max_element().max(1e-9);
        lines.crowding = (length / span - FEW_LINES).max(0.0) / (span * cut.grid.cell_m);
        Ok(lines)
    }

    /// Whole runs are simplified before they are clipped, so neighbouring tiles agree.
    fn add(&mut self, cut: &mut Cut, mark: &Mark<Run>, tolerance: f64) {
        let points = &mark.shape.points;
        let step = |(along_m, last): &mut (f64, DVec3), &at: &DVec3| {
            *along_m += std::mem::replace(last, at).distance(at);
            Some(*along_m)
        };
        let along_m: Vec<_> = points.iter().scan((mark.shape.along_m, points[0]), step).collect();
        let mut kept = points.iter().map(|at| [at.x, at.y]).collect::<LineString>().simplify_idx(tolerance);
        if mark.altitude != Altitude::Draped {
            kept.extend(
                along_m
                    .iter()
                    .zip(points)
                    .map(|(&along, at)| [along, at.z])
                    .collect::<LineString>()
                    .simplify_idx(tolerance),
            );
            kept.sort_unstable();
            kept.dedup();
        }
        for pair in kept.windows(2) {
            let (from, to) = (points[pair[0]], points[pair[1]]);
            let Some([enter, leave]) = cut.area.clip_shares([from.truncate(), to.truncate()]) else { continue };
            let cells = from.truncate().distance(to.truncate()) * (leave - enter) / cut.cell_m;
            let steps = if mark.altitude == Altitude::AboveGround { (cells / SEAT_SPACING) as u32 + 1 } else { 1 };
            for index in 0..steps {
                let shares = [index, index + 1].map(|it| enter + (leave - enter) * f64::from(it) / f64::from(steps));
                let along_m = shares.map(|share| along_m[pair[0]] + share * (along_m[pair[1]] - along_m[pair[0]]));
                self.push(cut, mark, shares.map(|share| from.lerp(to, share)), along_m);
            }
        }
    }

    fn push(&mut self, cut: &mut Cut, mark: &Mark<Run>, ends: [DVec3; 2], along_m: [f64; 2]) {
        let heights = ends.map(|at| match mark.altitude {
            Altitude::Draped => Some(f64::NAN),
            Altitude::AboveGround => cut.seats.height(at.truncate()).map(|ground| ground + at.z),
            Altitude::Absolute => Some(at.z),
        });
        let [Some(first), Some(last)] = heights else { return };
        self.segments.push(Segment {
            ends: ends.map(|at| cut.grid.to_grid(at.truncate())),
            heights: [first as f32, last as f32],
            along_m: along_m.map(|it| it as f32),
            row: mark.row,
            color: mark.color,
            is_dot: mark.shape.points.len() == 1,
        });
    }
}

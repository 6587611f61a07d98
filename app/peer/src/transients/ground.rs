//! The lowest and highest ground in each of 16 by 16 cells of a site. An object's height is above the ground, so a
//! sender needs these to tell whether a receiver can see it.

use std::sync::Arc;

use escarp_core::{BLOCK_TIERS, Rect, Result, Task, TileKey};
use escarp_data::site::Site;
use escarp_engine::Session;
use escarp_tiles::{HeightBounds, Tile, TileSource};
use glam::{DVec2, IVec2};
use serde::{Deserialize, Serialize};

use super::is_moderate;

const SIDE: usize = 1 << BLOCK_TIERS;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct GroundHeights {
    /// The north-west corner of the first cell.
    corner: DVec2,
    cell_m: f64,
    low_m: f64,
    step_m: f64,
    /// Each cell's range, in steps above `low_m`. The rows go from north to south.
    cells: Vec<[u8; 2]>,
}

impl GroundHeights {
    /// `range_of` gives the range of a cell, or `None` if it has no ground.
    pub fn new(corner: DVec2, cell_m: f64, range_of: impl Fn(IVec2) -> Option<[f64; 2]>) -> Self {
        let side = SIDE as i32;
        let ranges: Vec<_> = (0..side * side).map(|index| range_of(IVec2::new(index % side, index / side))).collect();
        let heights = || ranges.iter().flatten().flatten().copied();
        let low_m = heights().reduce(f64::min).unwrap_or(0.0);
        let step_m = (heights().fold(low_m, f64::max) - low_m).max(1.0) / 255.0;
        let in_steps = |[low, high]: [f64; 2]| [((low - low_m) / step_m) as u8, ((high - low_m) / step_m).ceil() as u8];
        let cells = ranges.iter().map(|range| range.map_or([u8::MAX, 0], in_steps)).collect();
        Self { corner, cell_m, low_m, step_m, cells }
    }

    /// Blocks while the root tile is read. Its blocks have the ranges of the finest data.
    fn read(site: &Site) -> Result<Option<Self>> {
        let root = site.grid.root();
        let Tile::Heights(tile) = site.heights.load(root)? else { return Ok(None) };
        let first = TileKey::containing(root.level - BLOCK_TIERS, root.corner());
        let range_of = |cell: IVec2| {
            let bounds = Some(tile.surface.bounds(root, first.offset(cell))).filter(|bounds| !bounds.is_empty());
            bounds.map(|HeightBounds { low, high, .. }| [low.into(), high.into()])
        };
        Ok(Some(Self::new(site.grid.to_scene(root.corner()), first.span() * site.grid.cell_m, range_of)))
    }

    /// The lowest and highest ground in an area. Where there is none, those of the whole site.
    pub fn range_in(&self, area: Rect) -> [f64; 2] {
        let index = |offset_m: f64| ((offset_m / self.cell_m) as usize).min(SIDE - 1);
        let columns = index(area.min.x - self.corner.x)..=index(area.max.x - self.corner.x);
        let rows = index(self.corner.y - area.max.y)..=index(self.corner.y - area.min.y);
        let cells = rows.flat_map(|row| &self.cells[row * SIDE..][columns.clone()]);
        let [low, high] = cells.fold([u8::MAX, 0], |[low, high], cell| [low.min(cell[0]), high.max(cell[1])]);
        (if low <= high { [low, high] } else { [0, u8::MAX] }).map(|steps| self.low_m + f64::from(steps) * self.step_m)
    }

    pub fn is_valid(&self) -> bool {
        let Self { corner, cell_m, low_m, step_m, .. } = *self;
        [corner.x, corner.y, cell_m, low_m, step_m].into_iter().all(is_moderate)
            && cell_m > 0.0
            && step_m > 0.0
            && self.cells.len() == SIDE * SIDE
    }
}

/// Keeps the [`GroundHeights`] of a session's site, which it reads in the background.
#[derive(Default)]
pub(super) struct GroundReader {
    /// The terrain that was last read, and whether its tiles were final.
    source: Option<(escarp_core::PyramidId, bool)>,
    task: Option<Task<Option<GroundHeights>>>,
    heights: Option<GroundHeights>,
}

impl GroundReader {
    /// `None` until they have been read.
    pub fn poll(&mut self, session: &Session) -> Option<&GroundHeights> {
        if let Some(outcome) = Task::take_finished(&mut self.task) {
            self.heights = outcome.ok().flatten();
        }
        let site: Arc<Site> = session.site()?.clone();
        let source = Some((site.heights.id(), site.heights.is_final(site.grid.root())));
        if self.source != source {
            self.heights = None;
            if self.task.is_none() {
                self.source = source;
                let read =
                    move |progress: &_| site.read_height_range(progress).and_then(|_| GroundHeights::read(&site));
                self.task = Some(Task::spawn("reading the range of heights", session.wake_callback(), read));
            }
        }
        self.heights.as_ref()
    }
}

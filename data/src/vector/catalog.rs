//! A layer's marks, spooled by kind.

use geo::{Contains, Polygon};
use glam::DVec2;

use super::marks::{Area, Mark, Run, Solid, Tag};
use super::spool::Spool;
use super::{Fringe, Legend, Sign};
use crate::Result;
use crate::space::Rect;

pub struct Catalog {
    pub legend: Option<Legend>,
    /// What only reading every feature could show.
    pub warnings: Vec<String>,
    pub(super) fringe: Fringe,
    pub(super) runs: Spool<Mark<Run>>,
    pub(super) areas: Spool<Mark<Area>>,
    pub(super) tags: Spool<Mark<Tag>>,
    pub(super) solids: Spool<Mark<Solid>>,
}

impl Catalog {
    /// What is drawn in an area of the scene, if anything but objects and labels is.
    pub fn sign_in(&self, area: Rect) -> Option<Sign> {
        let [has_fills, has_runs] =
            [self.areas.sizes(area).next(), self.runs.sizes(area).next()].map(|it| it.is_some());
        let signs = [(has_fills, Sign::Fill), (self.has_lines_in(area), Sign::Line), (has_runs, Sign::Dot)];
        signs.into_iter().find(|(is_there, _)| *is_there).map(|(_, sign)| sign)
    }

    /// Whether any line or outline meets an area of the scene. A dot is spooled with no limit to its size.
    pub fn has_lines_in(&self, area: Rect) -> bool {
        self.runs.sizes(area).any(f64::is_finite)
    }

    /// The row of the topmost fill over a place in the scene.
    pub fn area_at(&self, at: DVec2) -> Result<Option<u32>> {
        let holds = |ring: &&Vec<DVec2>| {
            Polygon::new(ring.iter().map(DVec2::to_array).collect(), Vec::new()).contains(&geo::Point::new(at.x, at.y))
        };
        self.areas.near(Rect::around([at]), 0.0).try_fold(None, |found, mark| {
            mark.map(|mark| if mark.shape.rings.iter().filter(holds).count() % 2 == 1 { Some(mark.row) } else { found })
        })
    }
}

//! A layer's marks, spooled by kind.

use geo::{Contains, Polygon};
use glam::DVec2;

use super::marks::{Area, Mark, Run, Solid, Tag};
use super::spool::Spool;
use super::{Fringe, Legend};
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

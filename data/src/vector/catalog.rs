//! The spatial index of a layer's primitives, with one spool for each kind of primitive.

use geo::{Contains, Polygon};
use glam::DVec2;

use super::marks::{Area, Mark, Run, Solid, Tag};
use super::spool::Spool;
use super::{Fringe, Legend, Sign};
use crate::Result;
use crate::space::Rect;

/// All the primitives of one layer, which can be queried by area.
pub struct Catalog {
    /// The mapping from field values to colours, if the layer is coloured by a field.
    pub legend: Option<Legend>,
    /// Problems that were found while reading every feature.
    pub warnings: Vec<String>,
    pub(super) fringe: Fringe,
    pub(super) runs: Spool<Mark<Run>>,
    pub(super) areas: Spool<Mark<Area>>,
    pub(super) tags: Spool<Mark<Tag>>,
    pub(super) solids: Spool<Mark<Solid>>,
}

impl Catalog {
    /// The legend symbol for what the layer draws in an area of the scene. Fills take priority over lines, and lines
    /// over dots. `None` if the area has none of these.
    pub fn sign_in(&self, area: Rect) -> Option<Sign> {
        let has_fills = self.areas.sizes(area).next().is_some();
        let has_lines_or_dots = self.runs.sizes(area).next().is_some();
        let symbols = [(has_fills, Sign::Fill), (self.has_lines_in(area), Sign::Line), (has_lines_or_dots, Sign::Dot)];
        symbols.into_iter().find(|(is_present, _)| *is_present).map(|(_, symbol)| symbol)
    }

    /// Whether the envelope of any line or polygon outline intersects an area of the scene.
    pub fn has_lines_in(&self, area: Rect) -> bool {
        // Dots share this spool, and are stored with an infinite size.
        self.runs.sizes(area).any(f64::is_finite)
    }

    /// The row of the topmost filled polygon that contains a point in the scene.
    pub fn area_at(&self, point: DVec2) -> Result<Option<u32>> {
        let contains_point = |ring: &&Vec<DVec2>| {
            let polygon = Polygon::new(ring.iter().map(DVec2::to_array).collect(), Vec::new());
            polygon.contains(&geo::Point::new(point.x, point.y))
        };
        self.areas.near(Rect::around([point]), 0.0).try_fold(None, |topmost, primitive| {
            let primitive = primitive?;
            let is_inside = primitive.shape.rings.iter().filter(contains_point).count() % 2 == 1;
            Ok(if is_inside { Some(primitive.row) } else { topmost })
        })
    }
}

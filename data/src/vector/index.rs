//! The spatial index of a layer's primitives, with one `Spool` (a temporary file and an R-tree) for each kind.

use escarp_core::{Diagnostic, Rect, Result};
use escarp_tiles::{CullMargin, Pen};
use geo::{Contains, Polygon};
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::primitives::{FilledArea, LabelAnchor, Polyline, Primitive, Solid};
use super::spool::Spool;
use super::{Legend, LegendSymbol};

/// All the primitives of one layer, which can be queried by area.
pub struct PrimitiveIndex {
    /// The mapping from field values to colours, if the layer is coloured by a field.
    pub legend: Option<Legend>,
    /// Problems that were found while reading every feature.
    pub warnings: Vec<String>,
    /// The same problems, each with its code and the setting that would correct it.
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(super) cull_margin: CullMargin,
    /// The pens that the file gives single features, by row.
    pub(super) pens: FxHashMap<u32, Pen>,
    pub(super) polylines: Spool<Primitive<Polyline>>,
    pub(super) areas: Spool<Primitive<FilledArea>>,
    pub(super) labels: Spool<Primitive<LabelAnchor>>,
    pub(super) solids: Spool<Primitive<Solid>>,
}

impl PrimitiveIndex {
    /// The legend symbol for what the layer draws in an area of the scene. Fills take priority over lines, and lines
    /// over dots. `None` if the area has none of these.
    pub fn legend_symbol_in(&self, area: Rect) -> Option<LegendSymbol> {
        let has_fills = self.areas.sizes(area).next().is_some();
        let has_lines_or_dots = self.polylines.sizes(area).next().is_some();
        let symbols = [
            (has_fills, LegendSymbol::Fill),
            (self.has_lines_in(area), LegendSymbol::Line),
            (has_lines_or_dots, LegendSymbol::Dot),
        ];
        symbols.into_iter().find(|(is_present, _)| *is_present).map(|(_, symbol)| symbol)
    }

    /// Whether the envelope of any line or polygon outline intersects an area of the scene.
    pub fn has_lines_in(&self, area: Rect) -> bool {
        // Dots share this spool, and are stored with an infinite size.
        self.polylines.sizes(area).any(f64::is_finite)
    }

    /// The row of the topmost filled polygon that contains a point in the scene.
    pub fn polygon_row_at(&self, point: DVec2) -> Result<Option<u32>> {
        let contains_point = |ring: &&Vec<DVec2>| {
            let polygon = Polygon::new(ring.iter().map(DVec2::to_array).collect(), Vec::new());
            polygon.contains(&geo::Point::new(point.x, point.y))
        };
        self.areas.query(Rect::bounding([point])).try_fold(None, |topmost, primitive| {
            let primitive = primitive?;
            let is_inside = primitive.shape.rings.iter().filter(contains_point).count() % 2 == 1;
            Ok(if is_inside { Some(primitive.row) } else { topmost })
        })
    }
}

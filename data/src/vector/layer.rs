//! One layer's features with their rules, and the pyramids that its style calls for.

use std::sync::{Arc, OnceLock};

use geo::{Distance, Euclidean, LineString, Point};
use glam::DVec2;

use super::seats::Seats;
use super::{Catalog, Cut, Features, Kind, ModelSymbol, Rules, Solids, VectorPyramid, marking, solids};
use crate::Result;
use crate::pyramid::{Cache, HeightTile, Pyramid, PyramidId, TileSource};
use crate::scene::{Color, Layer, LayerId, Style};
use crate::source::Part;
use crate::space::{Grid, Rect};

/// The features of one layer, with the rules that they are read by.
pub struct Vectors {
    pub rules: Rules,
    pub(crate) id: PyramidId,
    pub(super) features: Features,
    pub(super) heights: Arc<Pyramid<HeightTile>>,
    pub(super) cache: Cache,
    catalog: OnceLock<Result<Catalog>>,
}

impl Vectors {
    pub(crate) fn new(features: Features, rules: Rules, heights: &Arc<Pyramid<HeightTile>>, cache: &Cache) -> Self {
        let id = PyramidId::of((&features.fingerprint, &rules, heights.id()));
        Self { rules, id, features, heights: heights.clone(), cache: cache.clone(), catalog: OnceLock::new() }
    }

    pub(super) fn grid(&self) -> Grid {
        self.heights.sources.grid
    }

    /// The first call reads the file, and any other waits for that.
    pub fn catalog(&self) -> Result<&Catalog> {
        self.catalog.get_or_init(|| marking::catalog(self)).as_ref().map_err(Clone::clone)
    }

    /// Of a feature's lines and rings, the one that passes nearest to a place in the scene.
    pub fn path_near(&self, row: u32, at: DVec2) -> Result<Option<Vec<DVec2>>> {
        let miss = |path: &Vec<DVec2>| {
            Euclidean.distance(&path.iter().map(DVec2::to_array).collect::<LineString>(), &Point::new(at.x, at.y))
        };
        let paths = self.features.paths(&self.rules.filter, row)?.into_iter();
        let sound = paths.filter(|path| path.len() > 1 && path.iter().all(|at| at.is_finite()));
        Ok(sound.min_by(|a, b| miss(a).total_cmp(&miss(b))))
    }

    /// The longest feature's lines, end to end as a track's segments are, or its outline. This reads them all.
    pub fn longest_path(&self) -> Result<Option<Vec<DVec2>>> {
        let mut longest = (0.0, None);
        self.features.for_each(&self.rules.filter, &[], |_, feature| {
            let lines = feature.parts.iter().filter_map(|part| match part {
                Part::Line(points) => Some(points),
                Part::Polygon(rings) => rings.first(),
                _ => None,
            });
            let path: Vec<_> = lines.flatten().map(|at| at.truncate()).filter(|at| at.is_finite()).collect();
            let length_m: f64 = path.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
            if length_m > longest.0 {
                longest = (length_m, Some(path));
            }
            Ok(())
        })?;
        Ok(longest.1)
    }

    /// Bounds all of them, in scene coordinates.
    pub fn footprint(&self) -> Rect {
        self.features.footprint
    }

    pub fn catalog_if_read(&self) -> Option<&Catalog> {
        self.catalog.get()?.as_ref().ok()
    }
}

/// A layer's features with the style that they were opened with.
#[derive(Clone)]
pub struct VectorLayer {
    pub id: LayerId,
    pub vectors: Arc<Vectors>,
    pub style: Style,
    pub color: Color,
    pub pyramids: Vec<Arc<VectorPyramid>>,
}

impl VectorLayer {
    /// `symbol` is the model that stands at its points, if one does.
    pub(crate) fn new(layer: &Layer, vectors: Arc<Vectors>, symbol: Option<ModelSymbol>) -> Self {
        let (style, rules) = (&layer.style, &vectors.rules);
        let lines = Kind::Lines {
            are_painted: style.width_m.is_some(),
            has_outlines: style.width_px != Some(0.0) && !style.water,
        };
        let labels =
            rules.label.map(|_| Kind::Labels { size_px: style.label_px.unwrap_or(Style::DEFAULT_LABEL_PX) as f32 });
        let solids = rules.may_stand.then_some(Kind::Solids { color: style.color, symbol });
        let pyramid = |kind| VectorPyramid::new(&vectors, kind);
        let pyramids = [Some(lines), labels, solids].into_iter().flatten().map(pyramid).collect();
        Self { id: layer.id, style: style.clone(), color: layer.line_color(), pyramids, vectors }
    }

    /// All of its objects that may reach into an area, in their own shapes and on the finest ground.
    pub(crate) fn solids_over(&self, area: Rect) -> Result<Option<Solids>> {
        let Some(Kind::Solids { color, symbol }) = self.pyramids.last().map(|it| &it.kind) else { return Ok(None) };
        let (catalog, heights) = (self.vectors.catalog()?, &self.vectors.heights);
        let area = area.grown(solids::overhang_m(catalog.fringe, symbol.as_ref()).into());
        let seats = Seats::new(heights, heights.coverage().finest());
        let mut cut = Cut { catalog, grid: self.vectors.grid(), area, cell_m: 0.0, is_leaf: true, seats };
        let (solids, _) = Solids::cut(&mut cut, *color, symbol.as_ref())?;
        cut.seats.finish().map(|()| Some(solids))
    }
}

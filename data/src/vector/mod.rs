//! Features on their way to the screen.
//!
//! A layer's [`Rules`] turn each feature into marks: runs of line, areas, labels and solids. One
//! pass spools those into a [`Catalog`], from which a pyramid for each kind cuts its tiles.

mod catalog;
mod features;
mod labels;
mod legend;
mod lettering;
mod lines;
mod marking;
mod marks;
mod paint;
mod rules;
mod seats;
mod sketch;
mod solids;
mod spool;

use std::sync::{Arc, OnceLock};

pub use catalog::Catalog;
pub(crate) use features::Features;
use geo::{Distance, Euclidean, LineString, Point};
use glam::DVec2;
pub use labels::Label;
pub use legend::{Legend, Sign};
pub(crate) use lettering::{Block, ink};
pub use lettering::{Sprite, load_fonts};
pub use lines::{Lines, Segment};
pub use paint::PaintPyramid;
pub(crate) use paint::Wash;
pub use rules::Rules;
use seats::Seats;
pub use sketch::{Sketch, Trace};
pub use solids::{ModelSymbol, Solids};

use crate::Result;
use crate::pyramid::{Cache, Coverage, HeightTile, Pyramid, PyramidId, Tile, TileSource};
use crate::scene::{Color, Layer, LayerId, Style};
use crate::source::Part;
use crate::space::{Grid, Rect, TileKey};

/// Tiles whose cells are this small hold every mark in full, and are the leaves.
const LEAF_CELL_M: f64 = 0.25;

/// The features of one layer, with the rules that they are read by.
pub struct Vectors {
    pub rules: Rules,
    pub(crate) id: PyramidId,
    features: Features,
    heights: Arc<Pyramid<HeightTile>>,
    cache: Cache,
    catalog: OnceLock<Result<Catalog>>,
}

impl Vectors {
    pub(crate) fn new(features: Features, rules: Rules, heights: &Arc<Pyramid<HeightTile>>, cache: &Cache) -> Self {
        let id = PyramidId::of((&features.fingerprint, &rules, heights.id()));
        Self { rules, id, features, heights: heights.clone(), cache: cache.clone(), catalog: OnceLock::new() }
    }

    fn grid(&self) -> Grid {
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
    pub(crate) fn new(layer: &Layer, vectors: Arc<Vectors>, symbol: Option<solids::ModelSymbol>) -> Self {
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

pub struct VectorPyramid {
    pub coverage: Coverage,
    pub kind: Kind,
    id: PyramidId,
    vectors: Arc<Vectors>,
}

impl VectorPyramid {
    fn new(vectors: &Arc<Vectors>, kind: Kind) -> Arc<Self> {
        let grid = vectors.grid();
        let coverage = Coverage { root: grid.root(), footprints: vec![(grid.rect(), grid.level_for(LEAF_CELL_M))] };
        Arc::new(Self { coverage, id: PyramidId::of((vectors.id, &kind)), kind, vectors: vectors.clone() })
    }
}

#[derive(Debug)]
pub enum Kind {
    Lines {
        /// Whether draped lines are left to the paint, as those with a width in metres are.
        are_painted: bool,
        has_outlines: bool,
    },
    Labels {
        size_px: f32,
    },
    Solids {
        color: Option<Color>,
        symbol: Option<solids::ModelSymbol>,
    },
}

/// A tile stands for all that is under it, until all of its children replace it.
pub struct VectorTile {
    pub content: Content,
    /// Which children hold anything. All are false if this tile is as good as they would be.
    pub children: [bool; 4],
    pub fringe: Fringe,
}

pub enum Content {
    Lines(Lines),
    Labels(Vec<Label>),
    Solids(Solids),
}

/// How far a layer's marks may lie from the ground of their tile.
#[derive(Clone, Copy, Debug)]
pub struct Fringe {
    /// The lowest and highest of the true heights that marks state; an empty range if none does.
    pub heights: [f32; 2],
    /// Above or below the ground.
    pub lift_m: f32,
    /// Past the tile's edge.
    pub overhang_m: f32,
}

/// One tile's share of a layer.
struct Cut<'a> {
    catalog: &'a Catalog,
    grid: Grid,
    /// In scene coordinates.
    area: Rect,
    cell_m: f64,
    is_leaf: bool,
    seats: Seats<'a>,
}

impl TileSource for VectorPyramid {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, key: TileKey) -> bool {
        self.vectors.heights.is_final(key)
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        let (catalog, grid) = (self.vectors.catalog()?, self.vectors.grid());
        let area = |key: TileKey| grid.rect_to_scene(key.rect());
        let (is_leaf, seats) = (self.coverage.depth(key) == 0, Seats::new(&self.vectors.heights, key.level));
        let mut cut = Cut { catalog, grid, area: area(key), cell_m: key.cell() * grid.cell_m, is_leaf, seats };
        let mut fringe = catalog.fringe;
        let (content, is_whole) = match &self.kind {
            Kind::Lines { are_painted, has_outlines } => {
                (Content::Lines(Lines::cut(&mut cut, *are_painted, *has_outlines)?), false)
            }
            Kind::Labels { size_px } => {
                labels::cut(&cut, *size_px).map(|(labels, is_whole)| (Content::Labels(labels), is_whole))?
            }
            Kind::Solids { color, symbol } => {
                let (solids, is_whole) = Solids::cut(&mut cut, *color, symbol.as_ref())?;
                fringe.overhang_m = solids::overhang_m(fringe, symbol.as_ref());
                (Content::Solids(solids), is_whole && self.vectors.heights.coverage().depth(key) == 0)
            }
        };
        let holds_any = |child: TileKey| match self.kind {
            Kind::Lines { .. } => catalog.runs.sizes(area(child)).next().is_some(),
            Kind::Labels { .. } => catalog.tags.sizes(area(child)).next().is_some(),
            Kind::Solids { .. } => catalog.solids.sizes(area(child)).next().is_some(),
        };
        let children = key.children().map(|child| !is_whole && self.coverage.has(child) && holds_any(child));
        cut.seats.finish().map(|()| Tile::Vector(VectorTile { content, children, fringe }))
    }
}

impl Cut<'_> {
    /// Whether a place belongs to this tile, and so to none of its neighbours.
    fn owns(&self, in_scene: DVec2) -> bool {
        self.area.contains(in_scene) && in_scene.x != self.area.max.x && in_scene.y != self.area.min.y
    }
}

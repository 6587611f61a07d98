//! A pyramid of one kind of a layer's marks. Each tile is cut from the catalog when it is asked for.

use std::sync::Arc;

use glam::DVec2;

use super::seats::Seats;
use super::{Catalog, Label, Lines, ModelSymbol, Solids, Vectors, labels, solids};
use crate::Result;
use crate::pyramid::{Coverage, PyramidId, Tile, TileSource};
use crate::scene::Color;
use crate::space::{Grid, Rect, TileKey};

/// Tiles whose cells are this small hold every mark in full, and are the leaves.
const LEAF_CELL_M: f64 = 0.25;

pub struct VectorPyramid {
    pub coverage: Coverage,
    pub kind: Kind,
    id: PyramidId,
    vectors: Arc<Vectors>,
}

impl VectorPyramid {
    pub(super) fn new(vectors: &Arc<Vectors>, kind: Kind) -> Arc<Self> {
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
        symbol: Option<ModelSymbol>,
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
pub(super) struct Cut<'a> {
    pub catalog: &'a Catalog,
    pub grid: Grid,
    /// In scene coordinates.
    pub area: Rect,
    pub cell_m: f64,
    pub is_leaf: bool,
    pub seats: Seats<'a>,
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
    pub fn owns(&self, in_scene: DVec2) -> bool {
        self.area.contains(in_scene) && in_scene.x != self.area.max.x && in_scene.y != self.area.min.y
    }
}

//! A pyramid of one kind of a layer's primitives. Each tile is built on demand by querying the primitive index.

use std::sync::Arc;

use escarp_core::{CacheKey, Grid, Progress, PyramidId, Rect, Result, TileKey};
use escarp_scene::Color;
use escarp_tiles::{Coverage, Tile, TileSet, TileSource, VectorPayload, VectorTile};
use glam::DVec2;

use super::generalization::Generalization;
use super::ground_sampler::TerrainSampler;
use super::keys::VectorPyramidKey;
use super::{ModelSymbol, PrimitiveIndex, StyledFeatures, labels, lines, solids};

/// Tiles with cells this small are the leaves. A leaf holds every primitive at full detail.
const LEAF_CELL_M: f64 = 0.25;

/// The tiles of one [`VectorKind`] for one layer.
pub struct VectorPyramid {
    pub coverage: Coverage,
    pub kind: VectorKind,
    id: PyramidId,
    vectors: Arc<StyledFeatures>,
}

impl VectorPyramid {
    pub(super) fn new(vectors: &Arc<StyledFeatures>, kind: VectorKind) -> Arc<Self> {
        let grid = vectors.grid();
        let coverage = Coverage { root: grid.root(), footprints: vec![(grid.rect(), grid.level_for(LEAF_CELL_M))] };
        Arc::new(Self { coverage, id: kind.key(vectors.id).cache_id(), kind, vectors: vectors.clone() })
    }

    pub(super) fn tile_set(self: &Arc<Self>) -> TileSet {
        TileSet::new(self.clone(), self.coverage.clone())
    }
}

/// What a [`VectorPyramid`] holds, with the style settings that affect its tiles.
#[derive(Debug)]
pub enum VectorKind {
    Lines {
        /// Whether draped lines are omitted because the paint pyramid draws them. True if the width is in metres.
        are_painted: bool,
        /// Whether polygon outlines are included.
        has_outlines: bool,
    },
    Labels {
        size_px: f32,
    },
    /// 3D objects: buildings, trees, models and polygons that are not draped.
    Solids {
        color: Option<Color>,
        symbol: Option<ModelSymbol>,
    },
}

impl VectorKind {
    fn key(&self, vectors: PyramidId) -> VectorPyramidKey {
        match self {
            &Self::Lines { are_painted, has_outlines } => {
                VectorPyramidKey::Lines { vectors, are_painted, has_outlines }
            }
            &Self::Labels { size_px } => VectorPyramidKey::Labels { vectors, size_px },
            Self::Solids { color, symbol } => VectorPyramidKey::Solids {
                vectors,
                color: color.map(|color| color.0),
                symbol: symbol.as_ref().map(|symbol| symbol.model.content_id),
            },
        }
    }
}

/// The area and resolution of a tile to build, with access to the layer's primitives and the terrain heights.
pub(super) struct TileQuery<'a> {
    pub index: &'a PrimitiveIndex,
    pub grid: Grid,
    /// The tile's bounds in scene coordinates.
    pub area: Rect,
    pub cell_m: f64,
    pub is_leaf: bool,
    pub terrain: TerrainSampler<'a>,
}

impl TileSource for VectorPyramid {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, key: TileKey) -> bool {
        self.vectors.heights.is_final(key)
    }

    fn pass_ids(&self) -> Vec<PyramidId> {
        vec![self.vectors.id]
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.load_with(key, &Progress::default())
    }

    fn load_with(&self, key: TileKey, caller: &Progress) -> Result<Tile> {
        self.load_with_coarsening(key, caller).map(|(tile, _)| tile)
    }

    fn load_with_coarsening(&self, key: TileKey, caller: &Progress) -> Result<(Tile, f64)> {
        let index = self.vectors.primitive_index_with(caller)?;
        let grid = self.vectors.grid();
        let area = |key: TileKey| grid.rect_to_scene(key.rect());
        let mut query = TileQuery {
            index,
            grid,
            area: area(key),
            cell_m: key.cell() * grid.cell_m,
            is_leaf: self.coverage.depth(key) == 0,
            terrain: TerrainSampler::new(&self.vectors.heights, key.level),
        };
        let mut margin = index.cull_margin;
        let mut coarsening = 1.0;
        let (content, has_full_detail) = match &self.kind {
            VectorKind::Lines { are_painted, has_outlines } => (
                VectorPayload::Lines(lines::build(&mut query, &self.vectors.features, *are_painted, *has_outlines)?),
                false,
            ),
            VectorKind::Labels { size_px } => {
                let (labels, has_all_labels) = labels::build(&query, *size_px)?;
                (VectorPayload::Labels(labels), has_all_labels)
            }
            VectorKind::Solids { color, symbol } => {
                let generalization = Generalization::for_tile(&query, symbol.as_ref())?;
                let (solids, skipped) = solids::build(&mut query, &generalization.solids, *color, symbol.as_ref());
                self.vectors.check_for_voids(&skipped)?;
                coarsening = generalization.coarsening;
                // One very wide object elsewhere in the layer must not make this tile seem near to the eye.
                let max_size_m = index.solids.sizes(query.area).fold(0.0, f64::max);
                margin.overhang_m = margin.overhang_m.min(max_size_m as f32);
                margin = solids::cull_margin(margin, symbol.as_ref());
                // If finer terrain exists, the children would place the same objects more accurately.
                (
                    VectorPayload::Solids(solids),
                    generalization.is_exact && self.vectors.heights.coverage().depth(key) == 0,
                )
            }
        };
        let has_content = |child: TileKey| match self.kind {
            VectorKind::Lines { .. } => index.polylines.sizes(area(child)).next().is_some(),
            VectorKind::Labels { .. } => index.labels.sizes(area(child)).next().is_some(),
            VectorKind::Solids { .. } => index.solids.sizes(area(child)).next().is_some(),
        };
        let children = key.children().map(|child| !has_full_detail && self.coverage.has(child) && has_content(child));
        query.terrain.finish().map(|()| (Tile::Vector(VectorTile { content, children, fringe: margin }), coarsening))
    }
}

impl TileQuery<'_> {
    /// Whether a point belongs to this tile. A point on a shared edge belongs to exactly one tile.
    pub fn owns(&self, in_scene: DVec2) -> bool {
        self.area.contains(in_scene) && in_scene.x != self.area.max.x && in_scene.y != self.area.min.y
    }
}

//! The terrain of a frame: its stitched blocks, and the tiles that texture them.

use escarp_core::{BLOCK_CELLS, BLOCK_TIERS, Grid, PyramidId, Rect, TileKey};
use escarp_tiles::{HeightBounds, PrefetchRings, SiteContent, TileId};
use glam::DVec2;

use crate::terrain::{BlockHeights, BlockSelection, MeshQuery, ResidentTerrain, TerrainMesh};

/// A block of 17x17 vertices that is drawn.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlannedBlock {
    pub key: TileKey,
    /// The height tile whose slope map shades the block.
    pub slope_map: TileId,
    pub imagery: Option<TileId>,
    /// The tile of the water mask.
    pub water: Option<TileId>,
    /// The tile of rasterised fills, wide lines and analysis results, which is drawn over the imagery.
    pub paint: Option<TileId>,
    /// For the north, east, south and west sides, log2 of the number of cells between the vertices that the neighbour
    /// has too. The vertices between those must be collapsed onto them, or the edge shows pinholes.
    pub edge_spacing_log2: [u8; 4],
    /// Whether only every second vertex is needed.
    pub is_half_resolution: bool,
    /// Whether part of the block is void (nodata). The slope map holds the mask.
    pub has_voids: bool,
    /// Whether the block's height tile is in a prefetch ring, which the debug overlay shows.
    pub is_prefetched: bool,
}

/// The terrain that a frame draws.
#[non_exhaustive]
pub struct TerrainPlan {
    pub grid: Grid,
    /// The site's bounds, in scene coordinates.
    pub extent: Rect,
    /// The pyramid of heights.
    pub pyramid: PyramidId,
    /// The finest level at which that pyramid has tiles.
    pub finest_level: i32,
    /// The step to which the DEM's heights are rounded.
    pub height_step_m: f64,
    /// The range of all heights. `None` until the root tile is resident.
    pub bounds: Option<HeightBounds>,
    /// How far the imagery is shifted, in cells of the base DEM.
    pub imagery_shift: DVec2,
    pub has_imagery: bool,
    pub has_water: bool,
    pub has_paint: bool,
    /// Nearest first.
    pub blocks: Vec<PlannedBlock>,
    pub(crate) selection: BlockSelection,
    pub(crate) mesh: TerrainMesh,
}

impl TerrainPlan {
    pub(crate) fn new(content: &SiteContent) -> Self {
        Self {
            grid: content.grid,
            extent: content.extent(),
            pyramid: content.heights.id(),
            finest_level: content.heights.coverage.finest(),
            height_step_m: content.height_step_m,
            bounds: None,
            imagery_shift: content.texel_shift,
            has_imagery: content.imagery.is_some(),
            has_water: content.water.is_some(),
            has_paint: content.paint.is_some(),
            blocks: Vec::new(),
            selection: BlockSelection::default(),
            mesh: TerrainMesh::default(),
        }
    }

    /// Updates the fields that describe the whole site, and keeps the blocks.
    pub(crate) fn set_site(&mut self, content: &SiteContent, terrain: &ResidentTerrain) {
        *self = Self {
            bounds: terrain.bounds(),
            blocks: std::mem::take(&mut self.blocks),
            selection: std::mem::take(&mut self.selection),
            mesh: std::mem::take(&mut self.mesh),
            ..Self::new(content)
        };
    }

    /// Replaces the blocks with those of the selection.
    pub(crate) fn list_blocks(&mut self, terrain: &ResidentTerrain, prefetch_rings: Option<&PrefetchRings>) {
        let draped_pyramids = terrain.draped_pyramids();
        let with_edges = self.selection.blocks().zip(&self.mesh.edge_spacing_log2);
        self.blocks.clear();
        self.blocks.extend(with_edges.map(|(block, &edge_spacing_log2)| {
            let [imagery, water, paint] =
                std::array::from_fn(|index| Some(draped_pyramids[index]?.id(block.draped_tiles[index]?)));
            PlannedBlock {
                key: block.key,
                slope_map: terrain.heights.id(block.height_tile),
                imagery,
                water,
                paint,
                edge_spacing_log2,
                is_half_resolution: block.is_half_resolution(),
                has_voids: block.bounds.has_voids(),
                is_prefetched: prefetch_rings.is_some_and(|rings| rings.contains(block.height_tile)),
            }
        }));
    }

    /// The unexaggerated vertex heights of each block, in the order of [`Self::blocks`]. Each cell is split into two
    /// triangles along its diagonal from north-west to south-east.
    pub fn block_heights(&self) -> &[BlockHeights] {
        &self.mesh.heights
    }

    /// The step of the vertex grid, in base cells. Every vertex lies on a whole multiple of it. Blocks that share a
    /// vertex therefore give it the same integer coordinates, and the same f32 once the camera's are subtracted.
    pub fn vertex_unit(&self) -> f64 {
        TileKey { level: self.grid.finest_level(), x: 0, y: 0 }.span() / BLOCK_CELLS as f64
    }

    /// Converts a pyramid level to the number n for which that level's cells are 2ⁿ steps of the vertex grid wide.
    /// Returns `None` if the cells are narrower than one step.
    pub fn vertex_grid_level(&self, level: i32) -> Option<u32> {
        (level - self.grid.finest_level() - BLOCK_TIERS).try_into().ok()
    }

    pub(crate) fn mesh_query<'a>(&'a self, terrain: &'a ResidentTerrain<'a>) -> MeshQuery<'a> {
        MeshQuery::new(terrain, &self.selection, &self.mesh)
    }
}

//! Builds the vertex heights of the drawn blocks: sampled from tiles, geomorphed, and stitched to their neighbours.
//!
//! Where two blocks meet, the coarser block owns the edge and the finer block copies its heights. The vertex shader
//! then collapses the finer block's extra edge vertices onto the owner's, because a T-junction leaves pinholes when
//! it is rasterised.

use std::cell::LazyCell;

use escarp_core::{BLOCK_CELLS, BLOCK_TIERS};
use escarp_tiles::HeightSamples;
use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::culled_edges::CulledBlocks;
use super::resident::ResidentTerrain;
use super::selection::{BlockSelection, SIDES, TerrainBlock};

/// The number of vertices along one side of a block.
pub const BLOCK_SAMPLES: usize = BLOCK_CELLS + 1;
const LAST: usize = BLOCK_CELLS;

/// The unexaggerated heights of a block's vertices, indexed by row and then by column.
pub type BlockHeights = [[f32; BLOCK_SAMPLES]; BLOCK_SAMPLES];

/// The stitched mesh. The public vectors have one entry for each node of [`BlockSelection::drawn`], in that order.
#[derive(Default)]
pub struct TerrainMesh {
    pub heights: Vec<BlockHeights>,
    /// For each side of a block, log2 of the edge owner's vertex spacing over this block's. Zero if it owns the edge.
    pub edge_spacing_log2: Vec<[u8; 4]>,
    /// The index of the entry for each node of the selection.
    entry_of_node: Vec<usize>,
    /// Scratch space: the height of each block corner, keyed by the bits of its grid coordinates.
    corner_heights: FxHashMap<[u64; 2], f32>,
    /// Scratch space: the drawn nodes in stitching order.
    coarsest_first: Vec<usize>,
}

impl TerrainMesh {
    pub fn build(&mut self, selection: &BlockSelection, terrain: &ResidentTerrain) {
        self.heights.clear();
        let culled = LazyCell::new(|| CulledBlocks::new(selection));
        self.heights.extend(selection.blocks().map(|block| {
            let samples = terrain.height_samples(block.height_tile).expect("selection takes only loaded tiles");
            let mut heights = block_heights(block, samples);
            if samples.coding_error_m() > 0.0 {
                culled.clamp_edges(block.key, &mut heights);
            }
            heights
        }));
        self.edge_spacing_log2.clear();
        self.edge_spacing_log2.resize(selection.drawn.len(), [0; 4]);
        self.entry_of_node.resize(selection.node_count(), 0);
        for (entry, &node) in selection.drawn.iter().enumerate() {
            self.entry_of_node[node] = entry;
        }
        self.stitch(selection);
    }

    pub fn heights_of(&self, node: usize) -> &BlockHeights {
        &self.heights[self.entry_of_node[node]]
    }

    /// Makes neighbouring blocks agree on their shared corners and edges. Coarser blocks are processed first.
    fn stitch(&mut self, selection: &BlockSelection) {
        // Of two blocks at the same level, the one with fewer vertices or the smaller morph factor counts as the coarser.
        let rank = |node: usize| {
            let block = selection.block(node);
            (-block.key.level, !block.is_half_resolution(), block.morph.to_bits(), block.key)
        };
        self.coarsest_first.clone_from(&selection.drawn);
        self.coarsest_first.sort_unstable_by_key(|&node| rank(node));
        self.corner_heights.clear();
        for &node in &self.coarsest_first {
            let key = selection.block(node).key;
            let entry = self.entry_of_node[node];
            // Blocks that touch only at a corner must have the same height there too.
            for (corner, (x, y)) in key.rect().corners().into_iter().zip([(0, 0), (LAST, 0), (LAST, LAST), (0, LAST)]) {
                let height = &mut self.heights[entry][y][x];
                *height = *self.corner_heights.entry(corner.to_array().map(f64::to_bits)).or_insert(*height);
            }
            for (side, outward) in SIDES.into_iter().enumerate() {
                let Some(owner) =
                    selection.drawn_containing(key.offset(outward)).filter(|&other| rank(other) < rank(node))
                else {
                    continue;
                };
                let level_difference = selection.block(owner).key.level - key.level;
                let spacing_ratio: usize = 1 << level_difference;
                let key_along_edge = if outward.x == 0 { key.x } else { key.y };
                // The position of this block's first vertex along the owner's edge, in this block's cells.
                let start = (key_along_edge & ((1 << level_difference) - 1)) as usize * BLOCK_CELLS;
                for index in 0..BLOCK_SAMPLES {
                    let owner_height = |owner_index: usize| {
                        let (x, y) = side_vertex(-outward, owner_index.min(LAST));
                        self.heights[self.entry_of_node[owner]][y][x]
                    };
                    let before = (start + index) >> level_difference;
                    let fraction = (index & (spacing_ratio - 1)) as f32 / spacing_ratio as f32;
                    let height = owner_height(before) + fraction * (owner_height(before + 1) - owner_height(before));
                    let (x, y) = side_vertex(outward, index);
                    self.heights[entry][y][x] = height;
                }
                self.edge_spacing_log2[entry][side] =
                    level_difference as u8 + u8::from(selection.block(owner).is_half_resolution());
            }
            if selection.block(node).is_half_resolution() {
                apply_morph(&mut self.heights[entry], 0.0);
            }
        }
    }
}

/// The column and row of the vertex at `index` along the side that faces `outward`.
pub(super) fn side_vertex(outward: IVec2, index: usize) -> (usize, usize) {
    let coordinate = |sign: i32| [0, index, LAST][(sign + 1) as usize];
    (coordinate(outward.x), coordinate(outward.y))
}

/// A block's geomorphed vertex heights before stitching, from the samples of its height tile.
pub(super) fn block_heights(block: &TerrainBlock, samples: &HeightSamples) -> BlockHeights {
    let corner = (block.key.corner() - block.height_tile.corner()) / block.height_tile.cell();
    // The vertex spacing, in tile cells, is 2 to this power. Vertices closer than the samples are interpolated.
    let spacing_log2 = block.key.level + BLOCK_TIERS - block.height_tile.level;
    let mut heights: BlockHeights = if spacing_log2 >= 0 {
        std::array::from_fn(|y| {
            let row = &samples.row(corner.y as usize + (y << spacing_log2))[corner.x as usize..];
            std::array::from_fn(|x| row[x << spacing_log2])
        })
    } else {
        let spacing = 2.0_f64.powi(spacing_log2);
        std::array::from_fn(|y| {
            std::array::from_fn(|x| samples.height(corner + DVec2::new(x as f64, y as f64) * spacing) as f32)
        })
    };
    if block.morph < 1.0 {
        apply_morph(&mut heights, block.morph);
    }
    heights
}

/// One of the heights of [`block_heights`]: that of the vertex at a position in grid coordinates.
pub(super) fn vertex_height(block: &TerrainBlock, samples: &HeightSamples, grid_pos: DVec2) -> f64 {
    let height = |grid_pos: DVec2| samples.height((grid_pos - block.height_tile.corner()) / block.height_tile.cell());
    if block.morph == 1.0 {
        return height(grid_pos);
    }
    let parent_cell = 2.0 * block.key.span() / BLOCK_CELLS as f64;
    let in_parent_cells = grid_pos / parent_cell;
    let on_parent =
        height(in_parent_cells.floor() * parent_cell).midpoint(height(in_parent_cells.ceil() * parent_cell));
    on_parent + f64::from(block.morph) * (height(grid_pos) - on_parent)
}

/// Blends the heights from the parent's shape, at `factor` 0, to the block's own shape, at 1. The parent has only the
/// even vertices, so on its mesh each other vertex is midway between two even vertices.
fn apply_morph(heights: &mut BlockHeights, factor: f32) {
    for y in 0..BLOCK_SAMPLES {
        let even_row_above = heights[y & !1];
        let even_row_below = heights[(y + 1) & !1];
        for (x, height) in heights[y].iter_mut().enumerate() {
            let on_parent = (even_row_above[x & !1] + even_row_below[(x + 1) & !1]) / 2.0;
            *height = on_parent + factor * (*height - on_parent);
        }
    }
}

/// The height of a block's triangles at a position given in the block's cells. Each cell is split into two triangles
/// along its diagonal from north-west to south-east.
pub(super) fn height_at(heights: &BlockHeights, position: DVec2) -> f64 {
    let x = (position.x as usize).min(LAST - 1);
    let y = (position.y as usize).min(LAST - 1);
    let u = position.x - x as f64;
    let v = position.y - y as f64;
    let north_west = f64::from(heights[y][x]);
    let north_east = f64::from(heights[y][x + 1]);
    let south_west = f64::from(heights[y + 1][x]);
    let south_east = f64::from(heights[y + 1][x + 1]);
    let twist = north_west - north_east - south_west + south_east;
    north_west + u * (north_east - north_west) + v * (south_west - north_west) + u.min(v) * twist
}

//! Stitches the vertex heights of the drawn blocks to those of their neighbours.
//!
//! Where two blocks meet, the coarser block owns the edge and the finer block copies its heights. The vertex shader
//! then collapses the finer block's extra edge vertices onto the owner's, because a T-junction leaves pinholes when
//! it is rasterised.

use std::cell::LazyCell;

use escarp_core::{BLOCK_CELLS, TileKey};
use glam::IVec2;
use rustc_hash::FxHashMap;

use super::block_heights::{BLOCK_SAMPLES, BlockHeights, LAST, apply_morph, side_vertex};
use super::culled_edges::CulledBlocks;
use super::resident::ResidentTerrain;
use super::selection::{BlockSelection, SIDES, TerrainBlock};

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
    /// Scratch space: the rank and the index of each entry, in stitching order.
    coarsest_first: Vec<(u64, usize)>,
    /// Scratch space: whether each entry has been stitched.
    is_stitched: Vec<bool>,
}

impl TerrainMesh {
    pub fn build(&mut self, selection: &BlockSelection, terrain: &ResidentTerrain) {
        // Stitching overwrites every entry.
        self.heights.resize(selection.drawn.len(), [[0.0; BLOCK_SAMPLES]; BLOCK_SAMPLES]);
        self.edge_spacing_log2.clear();
        self.edge_spacing_log2.resize(selection.drawn.len(), [0; 4]);
        self.entry_of_node.resize(selection.node_count(), 0);
        for (entry, &node) in selection.drawn.iter().enumerate() {
            self.entry_of_node[node] = entry;
        }
        self.stitch(selection, terrain);
    }

    pub fn heights_of(&self, node: usize) -> &BlockHeights {
        &self.heights[self.entry_of_node[node]]
    }

    /// Makes neighbouring blocks agree on their shared corners and edges. Coarser blocks are processed first.
    fn stitch(&mut self, selection: &BlockSelection, terrain: &ResidentTerrain) {
        let culled = LazyCell::new(|| CulledBlocks::new(selection));
        let key_of = |entry: usize| selection.block(selection.drawn[entry]).key;
        self.coarsest_first.clear();
        self.coarsest_first.extend(selection.blocks().map(stitching_rank).zip(0..));
        self.coarsest_first.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| key_of(a.1).cmp(&key_of(b.1))));
        self.corner_heights.clear();
        self.is_stitched.clear();
        self.is_stitched.resize(selection.drawn.len(), false);
        for &(_, entry) in &self.coarsest_first {
            let node = selection.drawn[entry];
            let TerrainBlock { key, height_tile, .. } = *selection.block(node);
            self.heights[entry] = *selection.unstitched_heights(node);
            if terrain.height_samples(height_tile).is_some_and(|samples| samples.coding_error_m() > 0.0) {
                culled.clamp_edges(key, &mut self.heights[entry]);
            }
            // Blocks that touch only at a corner must have the same height there too.
            for (corner, (x, y)) in key.rect().corners().into_iter().zip([(0, 0), (LAST, 0), (LAST, LAST), (0, LAST)]) {
                let height = &mut self.heights[entry][y][x];
                *height = *self.corner_heights.entry(corner.to_array().map(f64::to_bits)).or_insert(*height);
            }
            for (side, outward) in SIDES.into_iter().enumerate() {
                let neighbor = selection.drawn_neighbor(node, outward);
                let Some(owner_node) = neighbor.filter(|&other| self.is_stitched[self.entry_of_node[other]]) else {
                    continue;
                };
                let owner = selection.block(owner_node);
                let edge = edge_of_owner(key, outward, owner.key, self.heights_of(owner_node));
                let heights = &mut self.heights[entry];
                for (index, height) in edge.into_iter().enumerate() {
                    let (x, y) = side_vertex(outward, index);
                    heights[y][x] = height;
                }
                self.edge_spacing_log2[entry][side] =
                    (owner.key.level - key.level) as u8 + u8::from(owner.is_half_resolution());
            }
            if selection.block(node).is_half_resolution() {
                apply_morph(&mut self.heights[entry], 0.0);
            }
            self.is_stitched[entry] = true;
        }
    }
}

/// A number that is less for a coarser block. Of two blocks at the same level, the one with fewer vertices or the
/// smaller morph factor counts as the coarser.
fn stitching_rank(block: &TerrainBlock) -> u64 {
    let depth = (i32::from(i16::MAX) - block.key.level) as u64;
    depth << 33 | u64::from(!block.is_half_resolution()) << 32 | u64::from(block.morph.to_bits())
}

/// The heights that the owner of an edge gives to a block's vertices on the side that faces `outward`.
fn edge_of_owner(block: TileKey, outward: IVec2, owner: TileKey, heights: &BlockHeights) -> [f32; BLOCK_SAMPLES] {
    let owner_edge: [f32; BLOCK_SAMPLES] = std::array::from_fn(|index| {
        let (x, y) = side_vertex(-outward, index);
        heights[y][x]
    });
    let level_difference = owner.level - block.level;
    if level_difference == 0 {
        return owner_edge;
    }
    let spacing_ratio = 1 << level_difference;
    let key_along_edge = if outward.x == 0 { block.x } else { block.y };
    // The position of the block's first vertex along the owner's edge, in the block's cells.
    let start = (key_along_edge & (spacing_ratio - 1)) as usize * BLOCK_CELLS;
    std::array::from_fn(|index| {
        let before = (start + index) >> level_difference;
        let fraction = (index as i32 & (spacing_ratio - 1)) as f32 / spacing_ratio as f32;
        owner_edge[before] + fraction * (owner_edge[(before + 1).min(LAST)] - owner_edge[before])
    })
}

//! The heights of the drawn blocks: sampled, morphed, and stitched to their neighbours.
//!
//! Where two blocks meet, the coarser owns the edge and the finer copies it. The finer block's
//! spare edge vertices then collapse onto the owner's, because a vertex that merely lies on
//! another triangle's side leaves pinholes when it is rasterised.

use escarp_data::pyramid::Surface;
use escarp_data::space::{BLOCK_CELLS, BLOCK_TIERS};
use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::ground::Ground;
use super::selection::{Block, SIDES, Selection};

/// Vertices along a block's side.
pub const BLOCK_SAMPLES: usize = BLOCK_CELLS + 1;
const LAST: usize = BLOCK_CELLS;

pub type BlockHeights = [[f32; BLOCK_SAMPLES]; BLOCK_SAMPLES];

/// One entry for each of [`Selection::drawn`], in that order.
#[derive(Default)]
pub struct Mesh {
    pub heights: Vec<BlockHeights>,
    /// For each side, how many times the spacing of vertices doubles in its owner.
    pub steps: Vec<[u8; 4]>,
    /// For each node of the selection, its entry here.
    entries: Vec<usize>,
    corners: FxHashMap<[u64; 2], f32>,
    coarsest_first: Vec<usize>,
}

impl Mesh {
    pub fn build(&mut self, selection: &Selection, ground: &Ground) {
        self.heights.clear();
        self.heights.extend(
            selection
                .blocks()
                .map(|block| shape(block, ground.surface(block.heights).expect("selection takes only loaded tiles"))),
        );
        self.steps.clear();
        self.steps.resize(selection.drawn.len(), [0; 4]);
        self.entries.resize(selection.node_count(), 0);
        for (entry, &node) in selection.drawn.iter().enumerate() {
            self.entries[node] = entry;
        }
        self.stitch(selection);
    }

    pub fn heights_of(&self, node: usize) -> &BlockHeights {
        &self.heights[self.entries[node]]
    }

    fn stitch(&mut self, selection: &Selection) {
        // Of two blocks of a level, the one nearer its parent's shape counts as coarser.
        let rank = |node: usize| {
            let block = selection.block(node);
            (-block.key.level, block.morph.to_bits(), block.key)
        };
        self.coarsest_first.clone_from(&selection.drawn);
        self.coarsest_first.sort_unstable_by_key(|&node| rank(node));
        self.corners.clear();
        for &node in &self.coarsest_first {
            let (key, entry) = (selection.block(node).key, self.entries[node]);
            // Blocks that touch only at a corner must agree there too.
            for (corner, (x, y)) in key.rect().corners().into_iter().zip([(0, 0), (LAST, 0), (LAST, LAST), (0, LAST)]) {
                let height = &mut self.heights[entry][y][x];
                *height = *self.corners.entry(corner.to_array().map(f64::to_bits)).or_insert(*height);
            }
            for (side, outward) in SIDES.into_iter().enumerate() {
                let Some(owner) = selection.drawn_over(key.offset(outward)).filter(|&other| rank(other) < rank(node))
                else {
                    continue;
                };
                let step = selection.block(owner).key.level - key.level;
                let along = if outward.x == 0 { key.x } else { key.y };
                let first = (along & ((1 << step) - 1)) as usize * BLOCK_CELLS;
                for index in 0..BLOCK_SAMPLES {
                    let theirs = |index: usize| {
                        let (x, y) = on_side(-outward, index.min(LAST));
                        self.heights[self.entries[owner]][y][x]
                    };
                    let (before, share) =
                        ((first + index) >> step, (index & ((1 << step) - 1)) as f32 / (1 << step) as f32);
                    let height = theirs(before) + share * (theirs(before + 1) - theirs(before));
                    let (x, y) = on_side(outward, index);
                    self.heights[entry][y][x] = height;
                }
                self.steps[entry][side] = step as u8 + u8::from(selection.block(owner).is_halved());
            }
            if selection.block(node).is_halved() {
                morph(&mut self.heights[entry], 0.0);
            }
        }
    }
}

/// The column and row of a vertex on the side that faces `outward`.
pub(super) fn on_side(outward: IVec2, index: usize) -> (usize, usize) {
    let place = |sign: i32| [0, index, LAST][(sign + 1) as usize];
    (place(outward.x), place(outward.y))
}

pub(super) fn shape(block: &Block, surface: &Surface) -> BlockHeights {
    let corner = (block.key.corner() - block.heights.corner()) / block.heights.cell();
    let tier = block.key.level + BLOCK_TIERS - block.heights.level;
    let mut heights: BlockHeights = if tier >= 0 {
        std::array::from_fn(|y| {
            let row = &surface.row(corner.y as usize + (y << tier))[corner.x as usize..];
            std::array::from_fn(|x| row[x << tier])
        })
    } else {
        let step = 2.0_f64.powi(tier);
        std::array::from_fn(|y| {
            std::array::from_fn(|x| surface.height(corner + DVec2::new(x as f64, y as f64) * step) as f32)
        })
    };
    if block.morph < 1.0 {
        morph(&mut heights, block.morph);
    }
    heights
}

/// The parent has the even vertices. Each other one goes `share` of the way from midway between two of those.
fn morph(heights: &mut BlockHeights, share: f32) {
    for y in 0..BLOCK_SAMPLES {
        let (above, below) = (heights[y & !1], heights[(y + 1) & !1]);
        for (x, height) in heights[y].iter_mut().enumerate() {
            let on_parent = (above[x & !1] + below[(x + 1) & !1]) / 2.0;
            *height = on_parent + share * (*height - on_parent);
        }
    }
}

/// The height of a block's triangles at a place given in its cells.
pub(super) fn height_at(heights: &BlockHeights, at: DVec2) -> f64 {
    let (x, y) = ((at.x as usize).min(LAST - 1), (at.y as usize).min(LAST - 1));
    let (u, v) = (at.x - x as f64, at.y - y as f64);
    let [a, b, c, d] = [heights[y][x], heights[y][x + 1], heights[y + 1][x], heights[y + 1][x + 1]].map(f64::from);
    a + u * (b - a) + v * (c - a) + u.min(v) * (a - b - c + d)
}

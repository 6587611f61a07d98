//! The tiles that texture the terrain's blocks. Most blocks share theirs with their neighbours, so a packet of pixels
//! seldom reads more than one set.

use escarp_core::Rect;
use escarp_plan::PlannedBlock;
use escarp_tiles::TileId;
use glam::{DVec2, Vec2};
use rustc_hash::FxHashMap;

use crate::frame::CpuFrame;
use crate::simd::*;
use crate::textures::CpuTile;

/// A tile, and where it lies.
pub struct MappedTile<'a> {
    pub tile: &'a CpuTile,
    /// The tile's north-west corner, relative to the eye.
    corner: Vec2,
    pub cells_per_m: f32,
}

pub struct BlockTextures<'a> {
    pub slope_map: MappedTile<'a>,
    pub imagery: Option<MappedTile<'a>>,
    pub water: Option<MappedTile<'a>>,
    pub paint: Option<MappedTile<'a>>,
    /// The first block that has these textures. With the debug overlay, it is the only one.
    pub block: &'a PlannedBlock,
}

impl MappedTile<'_> {
    /// Converts a position relative to the eye to the tile's cells.
    #[inline(always)]
    pub fn position<S: Simd>(&self, xy: Vector<S, 2>) -> Vector<S, 2> {
        Vector([xy[0] - self.corner.x, self.corner.y - xy[1]]) * self.cells_per_m
    }

    /// `xy` is relative to the eye.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, frame: &CpuFrame<S>, xy: Vector<S, 2>, filter_width_m: Floats<S>) -> GridPosition<S> {
        CpuTile::locate(self.position(xy), filter_width_m * (self.cells_per_m * frame.uniforms.filter_scale))
    }

    #[simd]
    pub fn sample<S: Simd>(&self, frame: &CpuFrame<S>, xy: Vector<S, 2>, filter_width_m: Floats<S>) -> Vector<S, 4> {
        self.tile.read(&self.locate(frame, xy, filter_width_m))
    }
}

/// The different sets of textures, and the index of each block's set.
pub fn list_block_textures<'a, S: Simd>(frame: &CpuFrame<'a, S>) -> (Vec<BlockTextures<'a>>, Vec<u32>) {
    let plan = frame.plan;
    let grid = &plan.terrain.grid;
    let mapped = |id: Option<TileId>, shift: DVec2| {
        let id = id?;
        let corner = (grid.to_scene(id.key.corner() + shift) - plan.viewpoint.camera.eye.truncate()).as_vec2();
        let cells_per_m = (id.key.cell() * grid.cell_m).recip() as f32;
        Some(MappedTile { tile: frame.textures.tiles.get(&id)?, corner, cells_per_m })
    };
    let mut textures = Vec::new();
    let mut known = FxHashMap::default();
    let index_of = |block: &'a PlannedBlock| {
        // Most of a tile of water or paint is usually empty.
        let [water, paint] = [block.water, block.paint].map(|id| {
            id.filter(|id| {
                let [min, max] = [block.key.rect().min, block.key.rect().max]
                    .map(|corner| (corner - id.key.corner()) / id.key.cell());
                frame.textures.tiles.get(id).is_some_and(|tile| !tile.is_clear_in(Rect { min, max }))
            })
        });
        let key = (block.slope_map, block.imagery, water, paint, plan.shows_overlay.then_some(block.key));
        *known.entry(key).or_insert_with(|| {
            textures.push(BlockTextures {
                slope_map: mapped(Some(block.slope_map), DVec2::ZERO).expect("a block's height tile is resident"),
                imagery: mapped(block.imagery, plan.terrain.imagery_shift),
                water: mapped(water, DVec2::ZERO),
                paint: mapped(paint, DVec2::ZERO),
                block,
            });
            textures.len() as u32 - 1
        })
    };
    let indices = plan.terrain.blocks.iter().map(index_of).collect();
    (textures, indices)
}

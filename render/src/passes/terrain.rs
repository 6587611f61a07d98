//! Draws the terrain's blocks into the G-buffer, nearest first. Every block is an instance of one shared index list.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use escarp_data::paging::PrefetchRings;
use escarp_data::pyramid::{BORDER, TEXELS};
use escarp_data::space::{BLOCK_CELLS, BLOCK_TIERS, Grid, TileKey};
use glam::DVec2;
use wgpu::BufferUsages;

use super::pipeline::{G_BUFFER_TARGETS, PipelineDesc, Topology};
use super::{FrameRecorder, shaders};
use crate::device::GrowingBuffer;
use crate::terrain::{BLOCK_SAMPLES, BlockSelection, PyramidRef, ResidentTerrain, TerrainBlock, TerrainMesh};
use crate::{FrameRequest, Gpu, RenderTarget};

/// A software driver is given this many blocks in each submission.
const SOFTWARE_BATCH_BLOCKS: usize = 24;
/// The ranges of the index buffer for a full-resolution block and for a half-resolution block.
const INDEX_RANGES: [Range<u32>; 2] =
    [0..BLOCK_INDEX_COUNT, BLOCK_INDEX_COUNT..BLOCK_INDEX_COUNT + BLOCK_INDEX_COUNT / 4];
const BLOCK_INDEX_COUNT: u32 = 6 * (BLOCK_CELLS * BLOCK_CELLS) as u32;

/// The step of the vertex grid, in base cells. Every vertex lies on a whole multiple of it. Blocks that share a vertex
/// therefore give it the same integer coordinates, and the same f32 once the camera's coordinates are subtracted.
pub fn vertex_unit(grid: &Grid) -> f64 {
    TileKey { level: grid.finest_level(), x: 0, y: 0 }.span() / BLOCK_CELLS as f64
}

/// Converts a pyramid level to the shaders' level n, whose cells are 2ⁿ steps of the vertex grid wide. Returns `None`
/// if the level's cells are narrower than one step.
pub fn shader_level(grid: &Grid, level: i32) -> Option<u32> {
    (level - grid.finest_level() - BLOCK_TIERS).try_into().ok()
}

/// Mirrors `BlockInstance` in `shaders/terrain.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BlockInstance {
    placement: [i32; 4],
    neighbor_levels: [u8; 4],
    slope_map: [f32; 4],
    imagery: [f32; 4],
    water: [f32; 4],
    paint: [f32; 4],
    overlay: [i32; 2],
}

const PIPELINE: PipelineDesc = PipelineDesc {
    shader: shaders::TERRAIN,
    instance_attributes: &wgpu::vertex_attr_array![
        0 => Sint32x4, 1 => Uint8x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Sint32x2
    ],
    vertex_attributes: &[],
    topology: Topology::List,
    targets: G_BUFFER_TARGETS,
    depth_format: Some(RenderTarget::DEPTH_FORMAT),
};

/// Blocks with equal keys are drawn in one call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BlockDrawKey {
    batch: usize,
    has_voids: bool,
    is_half_resolution: bool,
}

pub struct TerrainPass {
    indices: wgpu::Buffer,
    instances: GrowingBuffer,
    heights: GrowingBuffer,
    /// Each instance's draw key, and its block's index in the selection and the mesh.
    draw_order: Vec<(BlockDrawKey, usize)>,
    /// The CPU copy of `instances`, kept to reuse its allocation.
    staging: Vec<BlockInstance>,
}

impl TerrainPass {
    pub fn new(gpu: &Gpu) -> Self {
        // Each cell is split along its north-west to south-east diagonal, as in the mesh on the CPU.
        let corners = [(0, 1), (1, 1), (0, 0), (0, 0), (1, 1), (1, 0)];
        let block_indices = |stride: usize| {
            let starts = (0..BLOCK_CELLS).step_by(stride);
            let origins = starts.clone().flat_map(move |y| starts.clone().map(move |x| y * BLOCK_SAMPLES + x));
            origins.flat_map(move |origin| corners.map(|(x, y)| (origin + (y * BLOCK_SAMPLES + x) * stride) as u16))
        };
        Self {
            indices: gpu.create_index_buffer(block_indices(1).chain(block_indices(2))),
            instances: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            heights: GrowingBuffer::new(gpu, BufferUsages::STORAGE),
            draw_order: Vec::new(),
            staging: Vec::new(),
        }
    }

    /// Uploads the selected blocks. `imagery_shift` moves the imagery, in base cells. `prefetch_rings` is used only by
    /// the debug overlay.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        terrain: &ResidentTerrain,
        imagery_shift: DVec2,
        selection: &BlockSelection,
        mesh: &TerrainMesh,
        prefetch_rings: Option<&PrefetchRings>,
    ) {
        let unit = vertex_unit(&terrain.grid);
        let instance = |&(_, index): &(BlockDrawKey, usize)| {
            let block = selection.block(selection.drawn[index]);
            let corner = (block.key.corner() / unit).as_ivec2();
            let step = (block.key.span() / BLOCK_CELLS as f64 / unit) as i32;
            BlockInstance {
                placement: [corner.x, corner.y, step, index as i32],
                neighbor_levels: mesh.edge_spacing_log2[index],
                slope_map: atlas_mapping(terrain, Some((terrain.heights, block.height_tile)), block.key, DVec2::ZERO),
                imagery: atlas_mapping(terrain, terrain.imagery.zip(block.draped_tiles[0]), block.key, imagery_shift),
                water: atlas_mapping(terrain, terrain.water.zip(block.draped_tiles[1]), block.key, DVec2::ZERO),
                paint: atlas_mapping(terrain, terrain.paint.zip(block.draped_tiles[2]), block.key, DVec2::ZERO),
                overlay: [
                    block.key.level,
                    prefetch_rings.is_some_and(|rings| rings.contains(block.height_tile)).into(),
                ],
            }
        };
        let batch_size = if gpu.is_software() { SOFTWARE_BATCH_BLOCKS } else { usize::MAX };
        let keyed = |(index, block): (usize, &TerrainBlock)| {
            let key = BlockDrawKey {
                batch: index / batch_size,
                has_voids: block.bounds.has_voids(),
                is_half_resolution: block.is_half_resolution(),
            };
            (key, index)
        };
        self.draw_order.clear();
        self.draw_order.extend(selection.blocks().enumerate().map(keyed));
        self.draw_order.sort_unstable();
        self.staging.clear();
        self.staging.extend(self.draw_order.iter().map(instance));
        self.instances.fill(gpu, &self.staging);
        self.heights.fill(gpu, mesh.heights.as_flattened());
    }

    /// Clears the G-buffer, and then draws the blocks.
    pub fn draw<'a>(&'a self, recorder: &mut FrameRecorder<'a>, request: &FrameRequest, target: &RenderTarget) {
        recorder.register_buffers([("heights", &self.heights.buffer)]);
        // A shader that can discard loses the early depth test, so only blocks with voids use such a shader.
        let pipelines = [false, true].map(|has_voids| {
            let overrides = [
                ("HAS_VOIDS", has_voids),
                ("HAS_IMAGERY", request.site.imagery.is_some()),
                ("HAS_MULTIPLE_TAPS", request.quality.taps > 1),
                ("HAS_WATER", request.site.water.is_some()),
                ("HAS_PAINT", request.site.paint.is_some()),
                ("SHOWS_OVERLAY", request.shows_overlay),
            ];
            recorder.bound_pipeline(&PIPELINE, &overrides)
        });
        let [Some(without_voids), Some(with_voids)] = pipelines else { return };
        let batches = self.draw_order.chunk_by(|(key, _), (next_key, _)| key.batch == next_key.batch);
        // With no blocks, an empty batch still clears the G-buffer.
        let empty_batch = self.draw_order.is_empty().then_some(&[][..]);
        let mut first_instance = 0;
        for batch in batches.chain(empty_batch) {
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer_pass(target, first_instance == 0);
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            for same_key in batch.chunk_by(|(key, _), (next_key, _)| key == next_key) {
                let (key, _) = same_key[0];
                let end_instance = first_instance + same_key.len() as u32;
                let pipeline = if key.has_voids { &with_voids } else { &without_voids };
                pipeline.bind(&mut pass);
                pass.draw_indexed(
                    INDEX_RANGES[usize::from(key.is_half_resolution)].clone(),
                    0,
                    first_instance..end_instance,
                );
                first_instance = end_instance;
            }
        }
    }
}

/// Maps a block onto a tile in the atlas. Returns the texture coordinates of the block's corner, their change across
/// one cell, and the tile's layer, which is -1 if the tile is not resident.
fn atlas_mapping(
    terrain: &ResidentTerrain,
    tile: Option<(PyramidRef, TileKey)>,
    block: TileKey,
    shift: DVec2,
) -> [f32; 4] {
    let mapping = |(tiles, tile): (PyramidRef, TileKey)| {
        let layer = terrain.pool.get(tiles.id(tile))?.atlas_layer()?;
        let corner = ((block.corner() - tile.corner() - shift) / tile.cell() + BORDER as f64) / TEXELS as f64;
        let step = block.span() / BLOCK_CELLS as f64 / tile.cell() / TEXELS as f64;
        Some([corner.x as f32, corner.y as f32, step as f32, layer as f32])
    };
    tile.and_then(mapping).unwrap_or([0.0, 0.0, 0.0, -1.0])
}

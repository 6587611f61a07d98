//! Draws the terrain's blocks into the G-buffer, nearest first. Every block is an instance of one shared index list.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use escarp_core::{BLOCK_CELLS, TileKey};
use escarp_plan::{BLOCK_SAMPLES, FramePlan, PlannedBlock, TerrainPlan};
use escarp_tiles::{BORDER, TEXELS, TileId};
use glam::DVec2;
use wgpu::BufferUsages;

use super::pipeline::{G_BUFFER_TARGETS, PipelineDesc, Topology};
use super::{FrameRecorder, shaders};
use crate::device::{Atlas, GrowingBuffer};
use crate::{Gpu, RenderTarget};

/// A software driver is given this many blocks in each submission.
const SOFTWARE_BATCH_BLOCKS: usize = 24;
/// The ranges of the index buffer for a full-resolution block and for a half-resolution block.
const INDEX_RANGES: [Range<u32>; 2] =
    [0..BLOCK_INDEX_COUNT, BLOCK_INDEX_COUNT..BLOCK_INDEX_COUNT + BLOCK_INDEX_COUNT / 4];
const BLOCK_INDEX_COUNT: u32 = 6 * (BLOCK_CELLS * BLOCK_CELLS) as u32;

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
    /// Each instance's draw key, and its block's index in the plan.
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

    /// Uploads the plan's blocks.
    pub fn prepare(&mut self, gpu: &Gpu, terrain: &TerrainPlan, atlas: &Atlas) {
        let unit = terrain.vertex_unit();
        let instance = |&(_, index): &(BlockDrawKey, usize)| {
            let block = &terrain.blocks[index];
            let corner = (block.key.corner() / unit).as_ivec2();
            let step = (block.key.span() / BLOCK_CELLS as f64 / unit) as i32;
            BlockInstance {
                placement: [corner.x, corner.y, step, index as i32],
                neighbor_levels: block.edge_spacing_log2,
                slope_map: atlas_mapping(atlas, Some(block.slope_map), block.key, DVec2::ZERO),
                imagery: atlas_mapping(atlas, block.imagery, block.key, terrain.imagery_shift),
                water: atlas_mapping(atlas, block.water, block.key, DVec2::ZERO),
                paint: atlas_mapping(atlas, block.paint, block.key, DVec2::ZERO),
                overlay: [block.key.level, block.is_prefetched.into()],
            }
        };
        let batch_size = if gpu.is_software() { SOFTWARE_BATCH_BLOCKS } else { usize::MAX };
        let keyed = |(index, block): (usize, &PlannedBlock)| {
            let key = BlockDrawKey {
                batch: index / batch_size,
                has_voids: block.has_voids,
                is_half_resolution: block.is_half_resolution,
            };
            (key, index)
        };
        self.draw_order.clear();
        self.draw_order.extend(terrain.blocks.iter().enumerate().map(keyed));
        self.draw_order.sort_unstable();
        self.staging.clear();
        self.staging.extend(self.draw_order.iter().map(instance));
        self.instances.fill(gpu, &self.staging);
        self.heights.fill(gpu, terrain.block_heights().as_flattened());
    }

    /// Clears the G-buffer, and then draws the blocks.
    pub fn draw<'a>(&'a self, recorder: &mut FrameRecorder<'a>, plan: &FramePlan, target: &RenderTarget) {
        recorder.register_buffers([("heights", &self.heights.buffer)]);
        // A shader that can discard loses the early depth test, so only blocks with voids use such a shader.
        let pipelines = [false, true].map(|has_voids| {
            let overrides = [
                ("HAS_VOIDS", has_voids),
                ("HAS_IMAGERY", plan.terrain.has_imagery),
                ("HAS_MULTIPLE_TAPS", plan.quality.taps > 1),
                ("HAS_WATER", plan.terrain.has_water),
                ("HAS_PAINT", plan.terrain.has_paint),
                ("SHOWS_OVERLAY", plan.shows_overlay),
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
fn atlas_mapping(atlas: &Atlas, tile: Option<TileId>, block: TileKey, shift: DVec2) -> [f32; 4] {
    let mapping = |id: TileId| {
        let layer = atlas.layer(id)?;
        let tile = id.key;
        let corner = ((block.corner() - tile.corner() - shift) / tile.cell() + BORDER as f64) / TEXELS as f64;
        let step = block.span() / BLOCK_CELLS as f64 / tile.cell() / TEXELS as f64;
        Some([corner.x as f32, corner.y as f32, step as f32, layer as f32])
    };
    tile.and_then(mapping).unwrap_or([0.0, 0.0, 0.0, -1.0])
}

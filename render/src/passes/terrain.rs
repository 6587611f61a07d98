//! Draws the blocks into the G-buffer: one shared strip of indices, instanced, nearest first.

use bytemuck::{Pod, Zeroable};
use escarp_data::paging::Windows;
use escarp_data::pyramid::{BORDER, TEXELS};
use escarp_data::space::{BLOCK_CELLS, BLOCK_TIERS, Grid, TileKey};
use glam::DVec2;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use super::pipeline::{G_BUFFER, Recipe};
use super::{Recorder, shaders};
use crate::device::GrowingBuffer;
use crate::terrain::{BLOCK_SAMPLES, Block, Ground, Mesh, Selection, Tiles};
use crate::{Canvas, Gpu, Shot};

/// The blocks that a software driver is given at a time.
const SOFTWARE_BATCH: u32 = 96;

/// Vertices lie on whole multiples of this many base cells. Blocks that share one therefore give
/// it the same integer, and the same f32 once the camera's is subtracted.
pub fn vertex_unit(grid: &Grid) -> f64 {
    TileKey { level: grid.finest_level(), x: 0, y: 0 }.span() / BLOCK_CELLS as f64
}

/// A level as the shaders count it: its cells are 2ⁿ vertex units wide. `None` if they are narrower than one.
pub fn lattice_level(grid: &Grid, level: i32) -> Option<u32> {
    (level - grid.finest_level() - BLOCK_TIERS).try_into().ok()
}

/// See `Block` in `shaders/terrain.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    lattice: [i32; 4],
    steps: [u8; 4],
    relief: [f32; 4],
    image: [f32; 4],
    water: [f32; 4],
    paint: [f32; 4],
    overlay: [i32; 2],
}

const RECIPE: Recipe = Recipe {
    shader: shaders::TERRAIN,
    instance: &wgpu::vertex_attr_array![
        0 => Sint32x4, 1 => Uint8x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Sint32x2
    ],
    vertex: &[],
    targets: G_BUFFER,
    depth: Some(Canvas::DEPTH),
};

pub struct TerrainPass {
    indices: wgpu::Buffer,
    instances: GrowingBuffer,
    heights: GrowingBuffer,
    solid_count: u32,
}

impl TerrainPass {
    pub fn new(gpu: &Gpu) -> Self {
        // Cells split from north-west to south-east, as on the CPU. The first index, given twice, turns them face up.
        let row = |y: usize| {
            let columns = (0..BLOCK_SAMPLES).flat_map(move |x| [y + 1, y].map(|y| (y * BLOCK_SAMPLES + x) as u16));
            columns.clone().take(1).chain(columns).chain([u16::MAX])
        };
        let indices: Vec<u16> = (0..BLOCK_CELLS).flat_map(row).collect();
        let contents = bytemuck::cast_slice(&indices);
        Self {
            indices: gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage: BufferUsages::INDEX,
            }),
            instances: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            heights: GrowingBuffer::new(gpu, BufferUsages::STORAGE),
            solid_count: 0,
        }
    }

    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        ground: &Ground,
        texel_shift: DVec2,
        selection: &Selection,
        mesh: &Mesh,
        windows: Option<&Windows>,
    ) {
        let unit = vertex_unit(&ground.grid);
        let instance = |(entry, block): (usize, &Block)| {
            let corner = (block.key.corner() / unit).as_ivec2();
            let step = (block.key.span() / BLOCK_CELLS as f64 / unit) as i32;
            Instance {
                lattice: [corner.x, corner.y, step, entry as i32],
                steps: mesh.steps[entry],
                relief: place_in_atlas(ground, Some((ground.heights, block.heights)), block.key, DVec2::ZERO),
                image: place_in_atlas(ground, ground.imagery.zip(block.draped[0]), block.key, texel_shift),
                water: place_in_atlas(ground, ground.water.zip(block.draped[1]), block.key, DVec2::ZERO),
                paint: place_in_atlas(ground, ground.paint.zip(block.draped[2]), block.key, DVec2::ZERO),
                overlay: [block.key.level, windows.is_some_and(|windows| windows.contains(block.heights)).into()],
            }
        };
        let with_voids =
            |voids: bool| selection.blocks().enumerate().filter(move |(_, block)| block.bounds.has_voids() == voids);
        let instances: Vec<_> = with_voids(false).chain(with_voids(true)).map(instance).collect();
        self.solid_count = with_voids(false).count() as u32;
        self.instances.fill(gpu, &instances);
        self.heights.fill(gpu, mesh.heights.as_flattened());
    }

    /// Clears the G-buffer first.
    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, shot: &Shot, canvas: &Canvas) {
        recorder.offer_buffers([("heights", &self.heights.buffer)]);
        // A shader that can discard loses the early depth test, so only blocks with voids use one.
        let [solid, masked] = [false, true].map(|is_masked| {
            let switches = [
                ("IS_MASKED", is_masked),
                ("HAS_WATER", shot.site.water.is_some()),
                ("HAS_PAINT", shot.site.paint.is_some()),
                ("SHOWS_OVERLAY", shot.shows_overlay),
            ];
            recorder.program(&RECIPE, &switches)
        });
        let count = self.instances.count;
        let batch = if recorder.gpu.is_software() { SOFTWARE_BATCH } else { count.max(1) };
        for first in (0..count.max(1)).step_by(batch as usize) {
            let end = count.min(first + batch);
            let first_masked = self.solid_count.clamp(first, end);
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer(canvas, first == 0);
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            for (program, instances) in [(&solid, first..first_masked), (&masked, first_masked..end)] {
                program.set(&mut pass);
                pass.draw_indexed(0..self.indices.size() as u32 / 2, 0, instances);
            }
        }
    }
}

/// The texture coordinates of a block's corner, their change across one cell, and the layer or -1.
fn place_in_atlas(ground: &Ground, tile: Option<(Tiles, TileKey)>, block: TileKey, shift: DVec2) -> [f32; 4] {
    let place = |(tiles, tile): (Tiles, TileKey)| {
        let layer = ground.pool.get(tiles.id(tile))?.layer()?;
        let corner = ((block.corner() - tile.corner() - shift) / tile.cell() + BORDER as f64) / TEXELS as f64;
        let step = block.span() / BLOCK_CELLS as f64 / tile.cell() / TEXELS as f64;
        Some([corner.x as f32, corner.y as f32, step as f32, layer as f32])
    };
    tile.and_then(place).unwrap_or([0.0, 0.0, 0.0, -1.0])
}

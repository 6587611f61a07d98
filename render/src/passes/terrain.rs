//! Draws the blocks into the G-buffer: one shared list of indices, instanced, nearest first.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use escarp_data::paging::Windows;
use escarp_data::pyramid::{BORDER, TEXELS};
use escarp_data::space::{BLOCK_CELLS, BLOCK_TIERS, Grid, TileKey};
use glam::DVec2;
use wgpu::BufferUsages;

use super::pipeline::{Faces, G_BUFFER, Recipe};
use super::{Recorder, shaders};
use crate::device::GrowingBuffer;
use crate::terrain::{BLOCK_SAMPLES, Block, Ground, Mesh, Selection, Tiles};
use crate::{Canvas, Gpu, Shot};

/// The blocks that a software driver is given at a time.
const SOFTWARE_BATCH: usize = 24;
/// Those of a whole block come first, and then those of a halved one.
const INDICES: [Range<u32>; 2] = [0..WHOLE, WHOLE..WHOLE + WHOLE / 4];
const WHOLE: u32 = 6 * (BLOCK_CELLS * BLOCK_CELLS) as u32;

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
    faces: Faces::List,
    targets: G_BUFFER,
    depth: Some(Canvas::DEPTH),
};

/// What the blocks of one draw share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    batch: usize,
    has_voids: bool,
    is_halved: bool,
}

pub struct TerrainPass {
    indices: wgpu::Buffer,
    instances: GrowingBuffer,
    heights: GrowingBuffer,
    /// Of each instance, with its entry in the mesh.
    kinds: Vec<(Kind, usize)>,
    listed: Vec<Instance>,
}

impl TerrainPass {
    pub fn new(gpu: &Gpu) -> Self {
        // Cells split from north-west to south-east, as on the CPU.
        let corners = [(0, 1), (1, 1), (0, 0), (0, 0), (1, 1), (1, 0)];
        let cells = |stride: usize| {
            let starts = (0..BLOCK_CELLS).step_by(stride);
            let firsts = starts.clone().flat_map(move |y| starts.clone().map(move |x| y * BLOCK_SAMPLES + x));
            firsts.flat_map(move |first| corners.map(|(x, y)| (first + (y * BLOCK_SAMPLES + x) * stride) as u16))
        };
        Self {
            indices: gpu.indices(cells(1).chain(cells(2))),
            instances: GrowingBuffer::new(gpu, BufferUsages::VERTEX),
            heights: GrowingBuffer::new(gpu, BufferUsages::STORAGE),
            kinds: Vec::new(),
            listed: Vec::new(),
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
        let instance = |&(_, entry): &(Kind, usize)| {
            let block = selection.block(selection.drawn[entry]);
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
        let batch = if gpu.is_software() { SOFTWARE_BATCH } else { usize::MAX };
        let kind = |(entry, it): (usize, &Block)| {
            (Kind { batch: entry / batch, has_voids: it.bounds.has_voids(), is_halved: it.is_halved() }, entry)
        };
        self.kinds.clear();
        self.kinds.extend(selection.blocks().enumerate().map(kind));
        self.kinds.sort_unstable();
        self.listed.clear();
        self.listed.extend(self.kinds.iter().map(instance));
        self.instances.fill(gpu, &self.listed);
        self.heights.fill(gpu, mesh.heights.as_flattened());
    }

    /// Clears the G-buffer first.
    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, shot: &Shot, canvas: &Canvas) {
        recorder.offer_buffers([("heights", &self.heights.buffer)]);
        // A shader that can discard loses the early depth test, so only blocks with voids use one.
        let programs = [false, true].map(|is_masked| {
            let switches = [
                ("IS_MASKED", is_masked),
                ("HAS_PHOTO", shot.site.imagery.is_some()),
                ("HAS_TAPS", shot.quality.taps > 1),
                ("HAS_WATER", shot.site.water.is_some()),
                ("HAS_PAINT", shot.site.paint.is_some()),
                ("SHOWS_OVERLAY", shot.shows_overlay),
            ];
            recorder.program(&RECIPE, &switches)
        });
        let [Some(solid), Some(masked)] = programs else { return };
        let mut first = 0;
        for batch in self.kinds.chunk_by(|a, b| a.0.batch == b.0.batch).chain(self.kinds.is_empty().then_some(&[][..]))
        {
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer(canvas, first == 0);
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            for alike in batch.chunk_by(|a, b| a.0 == b.0) {
                let (Kind { has_voids, is_halved, .. }, end) = (alike[0].0, first + alike.len() as u32);
                if has_voids { &masked } else { &solid }.set(&mut pass);
                pass.draw_indexed(INDICES[usize::from(is_halved)].clone(), 0, first..end);
                first = end;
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

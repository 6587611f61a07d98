//! The heightfield that rays are marched through: a second copy of the height tiles, and a page table that locates
//! them. `shaders/heightfield.wgsl` describes the layout.

use escarp_data::pyramid::{HeightSamples, TILE_SAMPLES};
use escarp_data::space::{TILE_CELLS, TileKey};
use glam::{DVec2, UVec2, UVec3};
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::{Gpu, view_of_first_layers};
use crate::light::RayTiles;
use crate::passes::shader_level;
use crate::residency::ResidentTile;
use crate::terrain::ResidentTerrain;

/// The page table wraps around after this many tiles, in x and in y.
pub const PAGE_TABLE_WIDTH: u32 = 32;
/// The maximum height that is stored for a square with no terrain.
pub const VOID_HEIGHT: f32 = -1e9;
/// The number of pyramid levels in the page table.
const PAGE_TABLE_LEVELS: u32 = 23;
/// A layer's width in texels: the tile's samples, and beside them the maximum heights.
const LAYER_WIDTH: usize = TILE_SAMPLES + TILE_CELLS / 2;

pub struct RayHeightfield {
    pub heights: TextureView,
    pub pages: TextureView,
    layers: Vec<HeightfieldLayer>,
    update_count: u64,
    /// The tiles that the heightfield should hold, by their index in the page table.
    admitted: FxHashMap<usize, TileKey>,
    /// A copy of the page table's entries that are not blank.
    written_pages: FxHashMap<usize, [u32; 4]>,
}

/// The state of a layer of the height texture that has been used.
#[derive(Default)]
struct HeightfieldLayer {
    /// The serial number of the tile that the layer holds.
    serial: u64,
    /// The number of the last update that needed the layer.
    last_needed: u64,
}

impl RayHeightfield {
    const LAYER_BYTES: usize = LAYER_WIDTH * TILE_SAMPLES * 4;

    pub fn new(gpu: &Gpu, budget_bytes: usize) -> Self {
        let count = ((budget_bytes / Self::LAYER_BYTES) as u32).min(gpu.device.limits().max_texture_array_layers);
        let size = UVec3::new(LAYER_WIDTH as u32, TILE_SAMPLES as u32, count);
        let table_size = UVec3::new(PAGE_TABLE_WIDTH, PAGE_TABLE_WIDTH * PAGE_TABLE_LEVELS, 1);
        Self {
            heights: view_of_first_layers(
                &gpu.create_texture("field", TextureFormat::R32Float, size, 1, TextureUsages::COPY_DST),
                1,
            ),
            pages: gpu.create_texture("pages", TextureFormat::Rgba32Uint, table_size, 1, TextureUsages::COPY_DST),
            layers: Vec::new(),
            update_count: 0,
            admitted: FxHashMap::default(),
            written_pages: FxHashMap::default(),
        }
    }

    /// Chooses the tiles that the heightfield will hold, and returns their number. If there is not room for all, the
    /// finest tiles are left out.
    pub fn admit(&mut self, terrain: &ResidentTerrain, ray_tiles: &RayTiles) -> usize {
        self.admitted.clear();
        let capacity = self.heights.texture().depth_or_array_layers() as usize;
        for &key in ray_tiles.tiles.keys().rev().take(capacity) {
            let slot = key.xy().as_uvec2() % PAGE_TABLE_WIDTH;
            let level = shader_level(&terrain.grid, key.level);
            let page = level.map(|level| (level * PAGE_TABLE_WIDTH + slot.y) * PAGE_TABLE_WIDTH + slot.x);
            self.admitted.extend(page.map(|page| (page as usize, key)));
        }
        self.admitted.len()
    }

    /// Updates the page table so that rays read exactly those admitted tiles that are loaded. At most `max_uploads`
    /// tiles are uploaded, besides the root. The others wait for a later frame.
    pub fn update(&mut self, gpu: &Gpu, terrain: &ResidentTerrain, ray_tiles: &RayTiles, mut max_uploads: usize) {
        self.update_count += 1;
        let loaded_tile = |(&page, &key)| match terrain.pool.get(terrain.heights.id(key))? {
            ResidentTile::Heights { samples, slope_map } => Some((page, key, samples, slope_map)),
            _ => None,
        };
        let admitted = std::mem::take(&mut self.admitted);
        let tiles = admitted.iter().filter_map(loaded_tile);
        for layer in &mut self.layers {
            if tiles.clone().any(|(.., slope_map)| slope_map.serial == layer.serial) {
                layer.last_needed = self.update_count;
            }
        }

        let write_page = |table: &TextureView, page: usize, entry: [u32; 4]| {
            gpu.write_texel(table, UVec2::new(page as u32 % PAGE_TABLE_WIDTH, page as u32 / PAGE_TABLE_WIDTH), entry);
        };
        let is_stale = |page: &usize, _: &mut _| admitted.get_key_value(page).and_then(loaded_tile).is_none();
        self.written_pages.extract_if(is_stale).for_each(|(page, _)| write_page(&self.pages, page, [0; 4]));
        for (page, key, samples, slope_map) in tiles {
            let existing_layer = self.layers.iter().position(|layer| layer.serial == slope_map.serial);
            if existing_layer.is_none() && key != terrain.grid.root() {
                let Some(uploads_left) = max_uploads.checked_sub(1) else {
                    if self.written_pages.remove(&page).is_some() {
                        write_page(&self.pages, page, [0; 4]);
                    }
                    continue;
                };
                max_uploads = uploads_left;
            }
            let layer = existing_layer.unwrap_or_else(|| self.upload(gpu, slope_map.serial, samples)) as u32;
            let imagery_tile =
                terrain.imagery.zip(terrain.imagery_tile_containing(key)).filter(|_| ray_tiles.tiles[&key]);
            let resident_imagery = imagery_tile
                .and_then(|(imagery, tile)| Some((terrain.pool.get(imagery.id(tile))?.atlas_layer()?, tile.level)));
            let (imagery_layer, imagery_level) = resident_imagery.unwrap_or((u32::MAX, key.level));
            let tag = key.xy().as_uvec2() / PAGE_TABLE_WIDTH + 1;
            let entry = [
                (tag.x & 0xffff) | tag.y << 16,
                layer | slope_map.layer << 16,
                imagery_layer,
                (imagery_level - key.level) as u32,
            ];
            if self.written_pages.insert(page, entry) != Some(entry) {
                write_page(&self.pages, page, entry);
            }
        }
        self.admitted = admitted;
    }

    /// Uploads a tile, and returns its layer. The least recently needed layer is reused in preference to a new layer,
    /// since a tile is quick to upload again.
    fn upload(&mut self, gpu: &Gpu, serial: u64, samples: &HeightSamples) -> usize {
        let unused = (0..self.layers.len()).filter(|&layer| self.layers[layer].last_needed < self.update_count);
        let layer = unused.min_by_key(|&layer| self.layers[layer].last_needed).unwrap_or(self.layers.len());
        if layer == self.layers.len() {
            self.layers.push(HeightfieldLayer::default());
            self.heights = view_of_first_layers(&self.heights, self.layers.len() as u32);
        }
        self.layers[layer] = HeightfieldLayer { serial, last_needed: self.update_count };
        gpu.write_texels(&self.heights, layer as u32, 0, with_max_heights(samples).as_flattened());
        layer
    }
}

/// The texels of one layer. To the right of the tile's samples are the maximum heights of its squares of 2x2 cells,
/// and below those the maximum heights of each larger size of square in turn.
fn with_max_heights(samples: &HeightSamples) -> Vec<[f32; LAYER_WIDTH]> {
    let mut rows = vec![[0.0; LAYER_WIDTH]; TILE_SAMPLES];
    rows.iter_mut().enumerate().for_each(|(y, row)| row[..TILE_SAMPLES].copy_from_slice(samples.row(y)));
    let has_voids = samples.tile_bounds().has_voids();
    for (x, y) in (0..TILE_CELLS / 2).flat_map(|y| (0..TILE_CELLS / 2).map(move |x| (x, y))) {
        let has_terrain =
            |cell: usize| samples.has_data(DVec2::new((2 * x + cell % 2) as f64, (2 * y + cell / 2) as f64));
        let heights = rows[2 * y..][..3].iter().flat_map(|row| &row[2 * x..][..3]);
        let max_height = heights.fold(VOID_HEIGHT, |max, &height| if height > max { height } else { max });
        rows[y][TILE_SAMPLES + x] = if !has_voids || (0..4).any(has_terrain) { max_height } else { VOID_HEIGHT };
    }
    let mut top = 0;
    let mut side = TILE_CELLS / 2;
    while side > 1 {
        for (x, y) in (0..side / 2).flat_map(|y| (0..side / 2).map(move |x| (x, y))) {
            let quarters = rows[top + 2 * y..][..2].iter().flat_map(|row| &row[TILE_SAMPLES + 2 * x..][..2]);
            rows[top + side + y][TILE_SAMPLES + x] = quarters.copied().fold(VOID_HEIGHT, f32::max);
        }
        top += side;
        side /= 2;
    }
    rows
}

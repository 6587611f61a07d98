//! The heights that rays are marched through. `shaders/field.wgsl` describes the layout.

use escarp_data::pyramid::{Surface, TILE_SAMPLES};
use escarp_data::space::{TILE_CELLS, TileKey};
use glam::{DVec2, UVec2, UVec3};
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::{Gpu, first_layers};
use crate::light::Reach;
use crate::passes::lattice_level;
use crate::residency::Resident;
use crate::terrain::Ground;

/// The table of pages wraps round after this many tiles.
pub const PAGES_ACROSS: u32 = 32;
/// The greatest height of a square with no ground.
pub const VOID_HEIGHT: f32 = -1e9;
const LEVELS: u32 = 23;
const WIDTH: usize = TILE_SAMPLES + TILE_CELLS / 2;

pub struct Field {
    pub heights: TextureView,
    pub pages: TextureView,
    layers: Vec<Layer>,
    updates: u64,
    /// The tiles that it is to hold, by their places in the table.
    admitted: FxHashMap<usize, TileKey>,
    /// The entries of the table that are not blank.
    written: FxHashMap<usize, [u32; 4]>,
}

/// A layer of the heights that has been used.
#[derive(Default)]
struct Layer {
    /// That of its tile.
    serial: u64,
    /// The last update that needed it.
    needed_in: u64,
}

impl Field {
    const LAYER_BYTES: usize = WIDTH * TILE_SAMPLES * 4;

    pub fn new(gpu: &Gpu, budget_bytes: usize) -> Self {
        let count = ((budget_bytes / Self::LAYER_BYTES) as u32).min(gpu.device.limits().max_texture_array_layers);
        let size = UVec3::new(WIDTH as u32, TILE_SAMPLES as u32, count);
        let table = UVec3::new(PAGES_ACROSS, PAGES_ACROSS * LEVELS, 1);
        Self {
            heights: first_layers(&gpu.texture("field", TextureFormat::R32Float, size, 1, TextureUsages::COPY_DST), 1),
            pages: gpu.texture("pages", TextureFormat::Rgba32Uint, table, 1, TextureUsages::COPY_DST),
            layers: Vec::new(),
            updates: 0,
            admitted: FxHashMap::default(),
            written: FxHashMap::default(),
        }
    }

    /// Chooses the tiles that it will hold, and counts them. The finest are left out if there is no room.
    pub fn admit(&mut self, ground: &Ground, reach: &Reach) -> usize {
        self.admitted.clear();
        for &key in reach.tiles.keys().rev().take(self.heights.texture().depth_or_array_layers() as usize) {
            let at = key.xy().as_uvec2() % PAGES_ACROSS;
            let page =
                lattice_level(&ground.grid, key.level).map(|level| (level * PAGES_ACROSS + at.y) * PAGES_ACROSS + at.x);
            self.admitted.extend(page.map(|page| (page as usize, key)));
        }
        self.admitted.len()
    }

    /// Makes the admitted tiles that are loaded, and no others, the ones that rays can read. Any past the
    /// `most_uploads` wait for a later frame.
    pub fn update(&mut self, gpu: &Gpu, ground: &Ground, reach: &Reach, mut most_uploads: usize) {
        self.updates += 1;
        let loaded = |(&page, &key)| match ground.pool.get(ground.heights.id(key))? {
            Resident::Heights { surface, relief } => Some((page, key, surface, relief)),
            _ => None,
        };
        let admitted = std::mem::take(&mut self.admitted);
        let tiles = admitted.iter().filter_map(loaded);
        for layer in self.layers.iter_mut().filter(|layer| tiles.clone().any(|(.., it)| it.serial == layer.serial)) {
            layer.needed_in = self.updates;
        }

        let write = |table: &TextureView, page: usize, entry: [u32; 4]| {
            gpu.write_texel(table, UVec2::new(page as u32 % PAGES_ACROSS, page as u32 / PAGES_ACROSS), entry);
        };
        let is_gone = |page: &usize, _: &mut _| admitted.get_key_value(page).and_then(loaded).is_none();
        self.written.extract_if(is_gone).for_each(|(page, _)| write(&self.pages, page, [0; 4]));
        for (page, key, surface, relief) in tiles {
            let held = self.layers.iter().position(|layer| layer.serial == relief.serial);
            if held.is_none() && key != ground.grid.root() {
                let Some(left) = most_uploads.checked_sub(1) else {
                    if self.written.remove(&page).is_some() {
                        write(&self.pages, page, [0; 4]);
                    }
                    continue;
                };
                most_uploads = left;
            }
            let layer = held.unwrap_or_else(|| self.upload(gpu, relief.serial, surface)) as u32;
            let image = ground.imagery.zip(ground.image_over(key)).filter(|_| reach.tiles[&key]);
            let image =
                image.and_then(|(tiles, image)| Some((ground.pool.get(tiles.id(image))?.layer()?, image.level)));
            let (image_layer, image_level) = image.unwrap_or((u32::MAX, key.level));
            let tag = key.xy().as_uvec2() / PAGES_ACROSS + 1;
            let entry = [
                (tag.x & 0xffff) | tag.y << 16,
                layer | relief.layer << 16,
                image_layer,
                (image_level - key.level) as u32,
            ];
            if self.written.insert(page, entry) != Some(entry) {
                write(&self.pages, page, entry);
            }
        }
        self.admitted = admitted;
    }

    /// Reuses a layer before it opens a new one, since a tile is quick to upload again.
    fn upload(&mut self, gpu: &Gpu, serial: u64, surface: &Surface) -> usize {
        let unused = (0..self.layers.len()).filter(|&layer| self.layers[layer].needed_in < self.updates);
        let layer = unused.min_by_key(|&layer| self.layers[layer].needed_in).unwrap_or(self.layers.len());
        if layer == self.layers.len() {
            self.layers.push(Layer::default());
            self.heights = first_layers(&self.heights, self.layers.len() as u32);
        }
        self.layers[layer] = Layer { serial, needed_in: self.updates };
        gpu.write_texels(&self.heights, layer as u32, 0, with_greatest_heights(surface).as_flattened());
        layer
    }
}

fn with_greatest_heights(surface: &Surface) -> Vec<[f32; WIDTH]> {
    let mut rows = vec![[0.0; WIDTH]; TILE_SAMPLES];
    rows.iter_mut().enumerate().for_each(|(y, row)| row[..TILE_SAMPLES].copy_from_slice(surface.row(y)));
    let has_voids = surface.whole_bounds().has_voids();
    for (x, y) in (0..TILE_CELLS / 2).flat_map(|y| (0..TILE_CELLS / 2).map(move |x| (x, y))) {
        let is_ground =
            |cell: usize| surface.is_ground(DVec2::new((2 * x + cell % 2) as f64, (2 * y + cell / 2) as f64));
        let samples = rows[2 * y..][..3].iter().flat_map(|row| &row[2 * x..][..3]);
        let greatest = samples.fold(VOID_HEIGHT, |held, &height| if height > held { height } else { held });
        rows[y][TILE_SAMPLES + x] = if !has_voids || (0..4).any(is_ground) { greatest } else { VOID_HEIGHT };
    }
    let (mut top, mut side) = (0, TILE_CELLS / 2);
    while side > 1 {
        for (x, y) in (0..side / 2).flat_map(|y| (0..side / 2).map(move |x| (x, y))) {
            let quarters = rows[top + 2 * y..][..2].iter().flat_map(|row| &row[TILE_SAMPLES + 2 * x..][..2]);
            rows[top + side + y][TILE_SAMPLES + x] = quarters.copied().fold(VOID_HEIGHT, f32::max);
        }
        (top, side) = (top + side, side / 2);
    }
    rows
}

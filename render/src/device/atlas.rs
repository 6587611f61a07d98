//! One texture array whose layers hold the texels of every resident tile, of any kind.

use std::collections::VecDeque;

use escarp_tiles::{MIP_COUNT, TEXELS, Texels, TileId};
use glam::UVec3;
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages};

use super::{Gpu, view_of_first_layers};

pub struct Atlas {
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    layers: FxHashMap<TileId, u32>,
    /// The layers of removed tiles. They are reused first, because a software driver commits memory only for the layers
    /// that have been written.
    free_layers: VecDeque<u32>,
}

impl Atlas {
    /// The largest budget for the tile pool, in bytes, at which the atlas can never run out of layers.
    pub fn max_budget_bytes(gpu: &Gpu) -> usize {
        gpu.device.limits().max_texture_array_layers as usize * Texels::MIPPED_BYTES
    }

    pub fn new(gpu: &Gpu, budget_bytes: usize) -> Self {
        let size = UVec3::new(TEXELS as u32, TEXELS as u32, (budget_bytes / Texels::MIPPED_BYTES) as u32);
        let view =
            gpu.create_texture("atlas", TextureFormat::Rgba8Unorm, size, MIP_COUNT as u32, TextureUsages::COPY_DST);
        Self {
            view: view_of_first_layers(&view, 1),
            sampler: gpu.create_trilinear_sampler(wgpu::AddressMode::ClampToEdge),
            layers: FxHashMap::default(),
            free_layers: VecDeque::new(),
        }
    }

    /// The layer that holds a tile's texels. `None` if the tile is not resident.
    pub fn layer(&self, id: TileId) -> Option<u32> {
        self.layers.get(&id).copied()
    }

    pub fn remove(&mut self, id: TileId) {
        self.free_layers.extend(self.layers.remove(&id));
    }

    /// Writes a tile's texels and their mips to a free layer, replacing any earlier version of the tile.
    pub fn upload(&mut self, gpu: &Gpu, id: TileId, texels: Texels) {
        self.remove(id);
        let layer = self.free_layers.pop_front().unwrap_or_else(|| {
            let new_layer = self.layers.len() as u32;
            self.view = view_of_first_layers(&self.view, new_layer + 1);
            new_layer
        });
        self.layers.insert(id, layer);
        let mips =
            std::iter::successors(Some(texels), |mip| (mip.side > TEXELS >> (MIP_COUNT - 1)).then(|| mip.next_mip()));
        (0..).zip(mips).for_each(|(level, mip)| gpu.write_texels(&self.view, layer, level, &mip.values));
    }
}

#[cfg(test)]
mod tests {
    use escarp_core::{PyramidId, TileKey};

    use super::*;

    #[test]
    fn the_layers_of_removed_and_replaced_tiles_are_reused() {
        let gpu = Gpu::headless().unwrap();
        let mut atlas = Atlas::new(&gpu, 3 * Texels::MIPPED_BYTES);
        let id = |x| TileId { pyramid: PyramidId(0), key: TileKey { level: 0, x, y: 0 } };
        for x in 0..10 {
            atlas.remove(id(x - 3));
            atlas.upload(&gpu, id(x), Texels::filled([0; 4]));
            atlas.upload(&gpu, id(x), Texels::filled([255; 4]));
        }
        assert_eq!([6, 7, 8, 9].map(|x| atlas.layer(id(x))), [None, Some(1), Some(2), Some(0)]);
        gpu.finish().unwrap();
    }
}

//! One texture array whose layers hold the texels of every resident tile, of any kind.

use escarp_data::pyramid::{MIP_COUNT, TEXELS, Texels};
use glam::UVec3;
use wgpu::{TextureFormat, TextureUsages};

use super::{Gpu, view_of_first_layers};
use crate::residency::{AtlasSlot, SlotAllocator};

pub struct Atlas {
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    slots: SlotAllocator,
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
            slots: SlotAllocator::default(),
        }
    }

    /// Writes a tile's texels and their mips to a free layer.
    pub fn upload(&mut self, gpu: &Gpu, texels: Texels) -> AtlasSlot {
        let slot = self.slots.allocate();
        self.view = view_of_first_layers(&self.view, self.slots.layer_count());
        let mips =
            std::iter::successors(Some(texels), |mip| (mip.side > TEXELS >> (MIP_COUNT - 1)).then(|| mip.next_mip()));
        (0..).zip(mips).for_each(|(level, mip)| gpu.write_texels(&self.view, slot.layer, level, &mip.values));
        slot
    }
}

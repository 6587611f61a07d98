//! One array texture whose layers hold the texels of every resident tile, relief and imagery alike.

use escarp_data::pyramid::{MIP_COUNT, TEXELS, Texels};

use super::Gpu;
use crate::residency::{Slot, Slots};

pub struct Atlas {
    /// Only the layers that have been used: binding a layer commits its memory.
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    slots: Slots,
}

impl Atlas {
    /// The most that a pool may hold if the atlas is never to run out of layers.
    pub fn greatest_budget(gpu: &Gpu) -> usize {
        gpu.device.limits().max_texture_array_layers as usize * Texels::MIPPED_BYTES
    }

    pub fn new(gpu: &Gpu, budget_bytes: usize) -> Self {
        let layers = (budget_bytes / Texels::MIPPED_BYTES) as u32;
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("tile atlas"),
            size: wgpu::Extent3d { width: TEXELS as u32, height: TEXELS as u32, depth_or_array_layers: layers },
            mip_level_count: MIP_COUNT as u32,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
        });
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        Self { view: first_layers(&texture, 1), sampler, slots: Slots::default() }
    }

    pub fn upload(&mut self, gpu: &Gpu, texels: Texels) -> Slot {
        let slot = self.slots.take();
        self.view = first_layers(self.view.texture(), self.slots.opened());
        let mips =
            std::iter::successors(Some(texels), |mip| (mip.side > TEXELS >> (MIP_COUNT - 1)).then(|| mip.halved()));
        for (mip_level, mip) in (0..).zip(mips) {
            let (side, origin) = (mip.side as u32, wgpu::Origin3d { x: 0, y: 0, z: slot.layer });
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo { mip_level, origin, ..self.view.texture().as_image_copy() },
                mip.values.as_flattened(),
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * side), rows_per_image: None },
                wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
            );
        }
        slot
    }
}

fn first_layers(texture: &wgpu::Texture, count: u32) -> wgpu::TextureView {
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension,
        array_layer_count: Some(count),
        ..Default::default()
    })
}

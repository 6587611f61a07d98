//! Creating and writing textures, and creating samplers.

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use glam::{UVec2, UVec3};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::Gpu;

/// Written texels stay in a staging buffer until the device has copied them. A software device keeps that buffer in the
/// process's memory, so its queue is flushed after this many bytes.
const MAX_STAGED_BYTES: usize = 2 << 20;

impl Gpu {
    /// Creates a texture that has `usage`, and that shaders can also read. `size.z` is the number of layers.
    pub(crate) fn create_texture(
        &self,
        label: &str,
        format: TextureFormat,
        size: UVec3,
        mip_level_count: u32,
        usage: TextureUsages,
    ) -> TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z },
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    /// Replaces one whole mip of one layer.
    pub(crate) fn write_texels<T: Pod>(&self, view: &TextureView, layer: u32, mip_level: u32, texels: &[T]) {
        let texture = view.texture();
        let size = (UVec2::new(texture.width(), texture.height()) >> mip_level).max(UVec2::ONE);
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo {
                mip_level,
                origin: wgpu::Origin3d { x: 0, y: 0, z: layer },
                ..texture.as_image_copy()
            },
            bytemuck::cast_slice(texels),
            wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(size.x * size_of::<T>() as u32),
                rows_per_image: None,
            },
            wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        );
        let written_before = self.texel_bytes_written.fetch_add(size_of_val(texels), Relaxed);
        if self.is_software() && written_before % MAX_STAGED_BYTES + size_of_val(texels) >= MAX_STAGED_BYTES {
            self.queue.submit([]);
            // A lost device is reported later, by the caller that waits for the frame.
            self.finish().ok();
        }
    }

    /// Creates and fills an RGBA texture array. Each layer is given as its mips, from the largest down to one texel.
    pub(crate) fn create_mipmapped_array(
        &self,
        label: &str,
        size: UVec3,
        layers: impl IntoIterator<Item = Vec<Vec<[u8; 4]>>>,
    ) -> TextureView {
        let view =
            self.create_texture(label, TextureFormat::Rgba8Unorm, size, size.x.ilog2() + 1, TextureUsages::COPY_DST);
        for (layer, mips) in (0..).zip(layers) {
            (0..).zip(mips).for_each(|(mip, texels)| self.write_texels(&view, layer, mip, &texels));
        }
        view
    }

    pub(crate) fn write_texel<T: Pod>(&self, view: &TextureView, UVec2 { x, y }: UVec2, texel: T) {
        let destination =
            wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..view.texture().as_image_copy() };
        self.queue.write_texture(destination, bytemuck::bytes_of(&texel), Default::default(), Default::default());
    }

    pub(crate) fn create_trilinear_sampler(&self, address_mode: wgpu::AddressMode) -> wgpu::Sampler {
        self.create_trilinear_sampler_for_axes([address_mode; 2])
    }

    pub(crate) fn create_trilinear_sampler_for_axes(&self, [u, v]: [wgpu::AddressMode; 2]) -> wgpu::Sampler {
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: u,
            address_mode_v: v,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        })
    }
}

/// A view of a texture array's first `count` layers. Binding a layer commits its memory, so views leave out the layers
/// that have never been used.
pub fn view_of_first_layers(view: &TextureView, count: u32) -> TextureView {
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    view.texture().create_view(&wgpu::TextureViewDescriptor {
        dimension,
        array_layer_count: Some(count.max(1)),
        ..Default::default()
    })
}

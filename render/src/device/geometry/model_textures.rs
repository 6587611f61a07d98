//! The textures of the meshes that have been drawn.

use std::sync::{Arc, Weak};

use escarp_tiles::TextureImage;
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::Gpu;

/// The uploaded textures, by serial number.
#[derive(Default)]
pub struct ModelTextures(FxHashMap<u64, (Weak<TextureImage>, TextureView)>);

impl ModelTextures {
    pub fn get(&self, serial: u64) -> Option<&TextureView> {
        self.0.get(&serial).map(|(_, view)| view)
    }

    /// Uploads an image, unless it is on the device already.
    pub fn upload(&mut self, gpu: &Gpu, image: &Arc<TextureImage>) {
        self.0.entry(image.serial).or_insert_with(|| {
            let size = image.size.extend(1);
            let mip_count = image.mips.len() as u32;
            let view = gpu.create_texture("model", TextureFormat::Rgba8Unorm, size, mip_count, TextureUsages::COPY_DST);
            (0..).zip(&image.mips).for_each(|(mip, texels)| gpu.write_texels(&view, 0, mip, texels));
            (Arc::downgrade(image), view)
        });
    }

    /// Frees the textures whose images have left main memory.
    pub fn free_evicted(&mut self) {
        self.0.retain(|_, (image, _)| image.strong_count() > 0);
    }
}

//! The texture array of the terrain's materials.

use escarp_plan::materials::{MippedLayer, TEXTURE_SIZE};
use glam::UVec3;

use super::{Gpu, view_of_first_layers};

pub struct DetailTextures {
    /// A neutral 1x1 placeholder until the planner has built the textures.
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
}

impl DetailTextures {
    pub fn new(gpu: &Gpu) -> Self {
        let neutral = gpu.create_mipmapped_array("detail textures", UVec3::ONE, [vec![vec![[128; 4]]]]);
        Self {
            view: view_of_first_layers(&neutral, 1),
            sampler: gpu.create_trilinear_sampler(wgpu::AddressMode::Repeat),
        }
    }

    pub fn upload(&mut self, gpu: &Gpu, layers: Vec<MippedLayer>) {
        let size = UVec3::new(TEXTURE_SIZE as u32, TEXTURE_SIZE as u32, layers.len() as u32);
        self.view = gpu.create_mipmapped_array("detail textures", size, layers);
    }
}

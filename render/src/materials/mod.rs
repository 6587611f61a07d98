//! The detail textures of the terrain's five materials. They are built on another thread when first requested.

mod generate;
mod texture;
mod tiling_grid;
pub mod trees;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use bytemuck::{Pod, Zeroable};
use escarp_data::paging::WakeCallback;
use escarp_data::{Error, Result};
use glam::{DVec3, UVec3, Vec3, Vec4};
pub use texture::MAX_DETAIL_SLOPE;
use texture::MaterialTexture;
pub use tiling_grid::TEXTURE_SIZE;

use crate::Gpu;
use crate::device::view_of_first_layers;

/// Each material's name and mean albedo. A later material covers an earlier one.
pub const MATERIALS: [(&str, Vec3); 5] = [
    ("grass", Vec3::new(0.125, 0.165, 0.055)),
    ("soil", Vec3::new(0.215, 0.170, 0.105)),
    ("scree", Vec3::new(0.290, 0.255, 0.215)),
    ("rock", Vec3::new(0.215, 0.180, 0.155)),
    ("snow", Vec3::new(0.760, 0.780, 0.810)),
];
const MATERIAL_COUNT: usize = MATERIALS.len();

/// The number of bands. A band is one of the scales at which the textures are tiled.
pub const BAND_COUNT: usize = 7;
/// The width of a tile in the finest band.
const NEAR_TILE_M: f64 = 2.0;
/// The ratio between the tile widths of successive bands. It is not a whole number, so two bands never repeat together.
pub const BAND_RATIO: f64 = 5.7;
/// The waves that warp a band repeat after this many tiles, so the eye's position can wrap around at that distance.
pub const BAND_PERIOD: f64 = 43.0;

/// Mirrors `MaterialUniforms` in `shaders/light.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialUniforms {
    albedos: [Vec4; MATERIAL_COUNT],
    blue_weights: [Vec4; 2 * MATERIAL_COUNT],
    bands: [Vec4; BAND_COUNT],
}

struct BuiltMaterials {
    uniforms: MaterialUniforms,
    /// The mips of each layer.
    layers: Vec<Vec<Vec<[u8; 4]>>>,
}

pub struct TerrainMaterials {
    /// The texture array. It is a 1x1 placeholder until the textures have been built.
    pub textures: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    uniforms: MaterialUniforms,
    /// The user's folder, if any, in the last request. The outer `None` means that there has been no request.
    requested_folder: Option<Option<PathBuf>>,
    build_thread: Option<JoinHandle<Result<BuiltMaterials>>>,
    wake: WakeCallback,
}

impl TerrainMaterials {
    pub fn new(gpu: &Gpu, wake: WakeCallback) -> Self {
        let blank = gpu.create_mipmapped_array("details", UVec3::ONE, [vec![vec![[128; 4]]]]);
        let uniforms =
            MaterialUniforms { albedos: MATERIALS.map(|(_, color)| color.extend(0.0)), ..Zeroable::zeroed() };
        let sampler = gpu.create_trilinear_sampler(wgpu::AddressMode::Repeat);
        Self {
            textures: view_of_first_layers(&blank, 1),
            sampler,
            uniforms,
            requested_folder: None,
            build_thread: None,
            wake,
        }
    }

    /// Starts building the textures for `folder`, unless they were the last requested or a build is in progress.
    pub fn request(&mut self, folder: &Option<PathBuf>) {
        if self.requested_folder.as_ref() != Some(folder) && self.build_thread.is_none() {
            self.requested_folder = Some(folder.clone());
            let folder = folder.clone();
            let wake = self.wake.clone();
            self.build_thread = Some(std::thread::spawn(move || {
                let built = build_materials(folder.as_deref());
                wake();
                built
            }));
        }
    }

    pub fn is_pending(&self) -> bool {
        self.build_thread.is_some()
    }

    /// Uploads the textures if their build has just ended, and returns its result. Otherwise returns `None`.
    pub fn receive(&mut self, gpu: &Gpu) -> Option<Result<()>> {
        let joined = self.build_thread.take_if(|thread| thread.is_finished())?.join();
        let built = joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Some(built.map(|BuiltMaterials { uniforms, layers }| {
            let size = UVec3::new(TEXTURE_SIZE as u32, TEXTURE_SIZE as u32, layers.len() as u32);
            self.textures = gpu.create_mipmapped_array("details", size, layers);
            self.uniforms = uniforms;
        }))
    }

    /// `eye` is in scene coordinates, with its height exaggerated.
    pub fn uniforms(&self, eye: DVec3) -> MaterialUniforms {
        let band = |index: usize| {
            let tile_m = NEAR_TILE_M * BAND_RATIO.powi(index as i32);
            (eye / tile_m).rem_euclid(DVec3::splat(BAND_PERIOD)).extend(tile_m).as_vec4()
        };
        MaterialUniforms { bands: std::array::from_fn(band), ..self.uniforms }
    }
}

impl Drop for TerrainMaterials {
    /// Joins the thread, because GDAL must not be in use on another thread when the process exits.
    fn drop(&mut self) {
        self.build_thread.take().map(JoinHandle::join);
    }
}

/// Builds a near and a far layer for each material, and one layer of noise. A file in `folder` replaces a near layer.
fn build_materials(folder: Option<&Path>) -> Result<BuiltMaterials> {
    let mut built = BuiltMaterials { uniforms: MaterialUniforms::zeroed(), layers: Vec::new() };
    let mut has_user_texture = false;
    for (index, ((name, albedo), [generate_near, generate_far])) in
        MATERIALS.into_iter().zip(generate::GENERATORS).enumerate()
    {
        let user_texture = folder.map(|folder| MaterialTexture::read(folder, name)).transpose()?.flatten();
        has_user_texture |= user_texture.is_some();
        built.uniforms.albedos[index] = user_texture.as_ref().map_or(albedo, MaterialTexture::mean_color).extend(0.0);
        let random = &mut fastrand::Rng::with_seed(index as u64);
        for texture in [user_texture.unwrap_or_else(|| generate_near(random)), generate_far(random)] {
            let (texels, blue_weights) = texture.packed();
            built.uniforms.blue_weights[built.layers.len()] = blue_weights.extend(0.0).extend(0.0);
            built.layers.push(encode_with_mips(texels));
        }
    }
    built.layers.push(encode_with_mips(generate::noise()));
    match folder.filter(|_| !has_user_texture) {
        Some(folder) => {
            let names = MATERIALS.map(|(name, _)| name).join(", ");
            Err(Error::materials(Error::file(folder, format!("it holds no PNG, JPEG or TIFF named {names}"))))
        }
        None => Ok(built),
    }
}

/// Builds every mip of a square texture, and converts its values from the range -1 to 1 into bytes.
fn encode_with_mips(texels: Vec<Vec4>) -> Vec<Vec<[u8; 4]>> {
    let halved = |mip: &Vec<Vec4>| {
        let side = mip.len().isqrt();
        let half = side / 2;
        let mean_of_four = |index: usize| {
            let first = index / half * 2 * side + index % half * 2;
            (mip[first] + mip[first + 1] + mip[first + side] + mip[first + side + 1]) / 4.0
        };
        (side > 1).then(|| (0..side * side / 4).map(mean_of_four).collect())
    };
    let to_bytes = |texel: Vec4| (texel * 127.0 + 128.5).to_array().map(|value| value as u8);
    std::iter::successors(Some(texels), halved).map(|mip| mip.into_iter().map(to_bytes).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_texture_has_a_neutral_mean_and_tiles_without_a_seam() {
        for mips in build_materials(None).unwrap().layers {
            assert!(mips[mips.len() - 1][0].iter().all(|mean| mean.abs_diff(128) <= 1), "{:?}", mips.last());
            let column_difference = |left: usize, right: usize| {
                mips[0].chunks(TEXTURE_SIZE).map(|row| u32::from(row[left][1].abs_diff(row[right][1]))).sum::<u32>()
            };
            let max_interior_difference = (1..TEXTURE_SIZE).map(|x| column_difference(x - 1, x)).max().unwrap();
            assert!(column_difference(TEXTURE_SIZE - 1, 0) <= max_interior_difference * 11 / 10);
        }
    }
}

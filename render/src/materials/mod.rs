//! The ground's five materials, as textures that are made on another thread when first wanted.

mod generate;
mod plane;
mod swatch;
pub mod trees;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use bytemuck::{Pod, Zeroable};
use escarp_data::paging::Wake;
use escarp_data::{Error, Result};
use glam::{DVec3, UVec3, Vec3, Vec4};
pub use plane::SIDE;
pub use swatch::STEEPEST_DETAIL;
use swatch::Swatch;

use crate::Gpu;
use crate::device::first_layers;

/// In the order in which they lie on one another, each with its mean albedo.
pub const MATERIALS: [(&str, Vec3); 5] = [
    ("grass", Vec3::new(0.125, 0.165, 0.055)),
    ("soil", Vec3::new(0.215, 0.170, 0.105)),
    ("scree", Vec3::new(0.290, 0.255, 0.215)),
    ("rock", Vec3::new(0.215, 0.180, 0.155)),
    ("snow", Vec3::new(0.760, 0.780, 0.810)),
];
const COUNT: usize = MATERIALS.len();

pub const BAND_COUNT: usize = 7;
/// The width of the finest band's tile.
const NEAR_TILE_M: f64 = 2.0;
/// Not a whole number, so that two bands never repeat together.
pub const BAND_RATIO: f64 = 5.7;
/// After this many tiles a band's waves repeat too, so the eye's place can wrap.
pub const BAND_PERIOD: f64 = 43.0;

/// See `Materials` in `shaders/light.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    colors: [Vec4; COUNT],
    blues: [Vec4; 2 * COUNT],
    bands: [Vec4; BAND_COUNT],
}

struct Made {
    uniforms: Uniforms,
    /// The mips of each layer.
    layers: Vec<Vec<Vec<[u8; 4]>>>,
}

pub struct Materials {
    /// Blank until they have been made.
    pub textures: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    uniforms: Uniforms,
    /// The user's folder, if any, of the textures that were last asked for.
    asked: Option<Option<PathBuf>>,
    making: Option<JoinHandle<Result<Made>>>,
    wake: Wake,
}

impl Materials {
    pub fn new(gpu: &Gpu, wake: Wake) -> Self {
        let blank = gpu.mipped_layers("details", UVec3::ONE, [vec![vec![[128; 4]]]]);
        let uniforms = Uniforms { colors: MATERIALS.map(|(_, color)| color.extend(0.0)), ..Zeroable::zeroed() };
        let sampler = gpu.trilinear(wgpu::AddressMode::Repeat);
        Self { textures: first_layers(&blank, 1), sampler, uniforms, asked: None, making: None, wake }
    }

    pub fn request(&mut self, folder: &Option<PathBuf>) {
        if self.asked.as_ref() != Some(folder) && self.making.is_none() {
            self.asked = Some(folder.clone());
            let (folder, wake) = (folder.clone(), self.wake.clone());
            self.making = Some(std::thread::spawn(move || {
                let made = make(folder.as_deref());
                wake();
                made
            }));
        }
    }

    pub fn is_pending(&self) -> bool {
        self.making.is_some()
    }

    /// Uploads the textures if they have just been made.
    pub fn receive(&mut self, gpu: &Gpu) -> Option<Result<()>> {
        let made = self.making.take_if(|making| making.is_finished())?.join();
        Some(made.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|Made { uniforms, layers }| {
            let size = UVec3::new(SIDE as u32, SIDE as u32, layers.len() as u32);
            self.textures = gpu.mipped_layers("details", size, layers);
            self.uniforms = uniforms;
        }))
    }

    /// `eye` is in scene coordinates, with its height exaggerated.
    pub fn uniforms(&self, eye: DVec3) -> Uniforms {
        let band = |index: usize| {
            let tile_m = NEAR_TILE_M * BAND_RATIO.powi(index as i32);
            (eye / tile_m).rem_euclid(DVec3::splat(BAND_PERIOD)).extend(tile_m).as_vec4()
        };
        Uniforms { bands: std::array::from_fn(band), ..self.uniforms }
    }
}

impl Drop for Materials {
    /// GDAL must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.making.take().map(JoinHandle::join);
    }
}

fn make(folder: Option<&Path>) -> Result<Made> {
    let mut made = Made { uniforms: Uniforms::zeroed(), layers: Vec::new() };
    let mut has_own = false;
    for (index, ((name, color), [near, far])) in MATERIALS.into_iter().zip(generate::RECIPES).enumerate() {
        let own = folder.map(|folder| Swatch::read(folder, name)).transpose()?.flatten();
        has_own |= own.is_some();
        made.uniforms.colors[index] = own.as_ref().map_or(color, Swatch::mean).extend(0.0);
        let random = &mut fastrand::Rng::with_seed(index as u64);
        for swatch in [own.unwrap_or_else(|| near(random)), far(random)] {
            let (texels, blue) = swatch.packed();
            made.uniforms.blues[made.layers.len()] = blue.extend(0.0).extend(0.0);
            made.layers.push(with_mips(texels));
        }
    }
    made.layers.push(with_mips(generate::noise()));
    match folder.filter(|_| !has_own) {
        Some(folder) => {
            let names = MATERIALS.map(|(name, _)| name).join(", ");
            Err(Error::materials(Error::file(folder, format!("it holds no PNG, JPEG or TIFF named {names}"))))
        }
        None => Ok(made),
    }
}

/// Values from -1 to 1 as bytes, at every size.
fn with_mips(texels: Vec<Vec4>) -> Vec<Vec<[u8; 4]>> {
    let halved = |mip: &Vec<Vec4>| {
        let side = mip.len().isqrt();
        let mean = |at: usize| (mip[at] + mip[at + 1] + mip[at + side] + mip[at + side + 1]) / 4.0;
        (side > 1)
            .then(|| (0..side * side / 4).map(|at| mean(at / (side / 2) * 2 * side + at % (side / 2) * 2)).collect())
    };
    let bytes =
        |mip: Vec<Vec4>| mip.into_iter().map(|texel| (texel * 127.0 + 128.5).to_array().map(|it| it as u8)).collect();
    std::iter::successors(Some(texels), halved).map(bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_texture_averages_to_no_change_and_tiles_with_no_seam() {
        for mips in make(None).unwrap().layers {
            assert!(mips[mips.len() - 1][0].iter().all(|mean| mean.abs_diff(128) <= 1), "{:?}", mips.last());
            let step = |a: usize, b: usize| {
                mips[0].chunks(SIDE).map(|row| u32::from(row[a][1].abs_diff(row[b][1]))).sum::<u32>()
            };
            assert!(step(SIDE - 1, 0) <= (1..SIDE).map(|x| step(x - 1, x)).max().unwrap() * 11 / 10);
        }
    }
}

//! What the renderer draws into: the picture, and the G-buffer behind it.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::Gpu;
use super::readback::Readback;
use crate::Error;

pub struct Canvas {
    pub size: UVec2,
    /// sRGB values. Ten bits keep the average of many samples within an eight-bit step.
    pub picture: TextureView,
    pub(crate) depth: TextureView,
    /// sRGB, and the share of it that is a photograph.
    pub(crate) color: TextureView,
    /// The packed normal, and the object's id.
    pub(crate) surface: TextureView,
    /// Lines, premultiplied.
    pub(crate) ink: TextureView,
    /// How fully each pixel's line covers it.
    pub(crate) ink_coverage: TextureView,
}

impl Canvas {
    pub(crate) const PICTURE: TextureFormat = TextureFormat::Rgb10a2Unorm;
    pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
    pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
    pub(crate) const SURFACE: TextureFormat = TextureFormat::Rg32Uint;
    pub(crate) const INK_COVERAGE: TextureFormat = TextureFormat::Depth16Unorm;

    /// Object ids. The sky has none.
    pub(crate) const GROUND_ID: u32 = 1;
    pub(crate) const WALL_ID: u32 = 2;

    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let target = |label, format| {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some(label),
                size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        Self {
            size,
            picture: target("picture", Self::PICTURE),
            depth: target("depth", Self::DEPTH),
            color: target("color", Self::COLOR),
            surface: target("surface", Self::SURFACE),
            ink: target("ink", Self::COLOR),
            ink_coverage: target("ink coverage", Self::INK_COVERAGE),
        }
    }

    /// Copies the picture as it is now. Calling the result, on any thread, waits for its rows of sRGB.
    pub fn read_picture(&self, gpu: &Gpu) -> impl FnOnce() -> Result<Vec<[u8; 3]>, Error> + Send + use<> {
        let unpack = |word: u32| [0, 10, 20].map(|shift| ((((word >> shift) & 1023) * 255 + 511) / 1023) as u8);
        let words = Readback::start(gpu, self.picture.texture());
        move || Ok(words.wait()?.into_iter().map(unpack).collect())
    }

    /// Waits for the device, and gives the depth of the ground at each pixel; zero where there is none.
    pub fn read_ground_depths(&self, gpu: &Gpu) -> Result<Vec<f32>, Error> {
        let surfaces = Readback::<[u32; 2]>::start(gpu, self.surface.texture()).wait()?;
        let depths = Readback::<f32>::start(gpu, self.depth.texture()).wait()?.into_iter().zip(surfaces);
        Ok(depths.map(|(depth, [_, id])| if id == Self::GROUND_ID { depth } else { 0.0 }).collect())
    }
}

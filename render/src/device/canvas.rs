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
    /// If the picture is smaller than the screen: the labels alone, premultiplied, at the screen's size.
    pub label_sheet: Option<TextureView>,
    pub(crate) depth: TextureView,
    /// Premultiplied sRGB.
    pub(crate) color: TextureView,
    /// The packed normal, and the kind of surface with its data.
    pub(crate) surface: TextureView,
    /// Lines, premultiplied.
    pub(crate) ink: TextureView,
    /// How fully each pixel's line covers it.
    pub(crate) ink_coverage: TextureView,
    shadows: TextureView,
    /// At half the size.
    ambient: TextureView,
}

impl Canvas {
    pub(crate) const PICTURE: TextureFormat = TextureFormat::Rgb10a2Unorm;
    pub(crate) const CLEAR_PICTURE: TextureFormat = TextureFormat::Rgba16Float;
    /// The one that a software driver copies to a window fastest.
    pub(crate) const REDUCED_PICTURE: TextureFormat = TextureFormat::Bgra8Unorm;
    pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
    pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
    pub(crate) const SURFACE: TextureFormat = TextureFormat::Rg32Uint;
    pub(crate) const INK_COVERAGE: TextureFormat = TextureFormat::Depth16Unorm;

    /// Kinds of surface. The sky is none.
    pub(crate) const GROUND: u32 = 1;
    pub(crate) const WALL: u32 = 2;
    pub(crate) const OBJECT: u32 = 3;
    pub(crate) const FOLIAGE: u32 = 4;

    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        Self::of(gpu, size, Self::PICTURE)
    }

    /// One whose pixels each span `pixel_size` of the screen's. If that is more than one, it takes a single sample.
    pub fn reduced(gpu: &Gpu, size: UVec2, pixel_size: u32) -> Self {
        if pixel_size == 1 {
            return Self::new(gpu, size);
        }
        let sheet =
            gpu.texture("labels", Self::COLOR, (size * pixel_size).extend(1), 1, TextureUsages::RENDER_ATTACHMENT);
        Self { label_sheet: Some(sheet), ..Self::of(gpu, size, Self::REDUCED_PICTURE) }
    }

    /// One on which the sky is left transparent.
    pub(crate) fn clear(gpu: &Gpu, size: UVec2) -> Self {
        Self::of(gpu, size, Self::CLEAR_PICTURE)
    }

    pub(crate) fn is_clear(&self) -> bool {
        self.picture.texture().format() == Self::CLEAR_PICTURE
    }

    fn of(gpu: &Gpu, size: UVec2, picture: TextureFormat) -> Self {
        let drawn = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let target = |label, format| gpu.texture(label, format, size.extend(1), 1, drawn);
        let computed =
            |label, format, size: UVec2| gpu.texture(label, format, size.extend(1), 1, TextureUsages::STORAGE_BINDING);
        Self {
            size,
            picture: target("picture", picture),
            label_sheet: None,
            depth: target("depth", Self::DEPTH),
            color: target("color", Self::COLOR),
            surface: target("surface", Self::SURFACE),
            ink: target("ink", Self::COLOR),
            ink_coverage: target("ink coverage", Self::INK_COVERAGE),
            shadows: computed("shadows", TextureFormat::R32Uint, size),
            ambient: computed("ambient", TextureFormat::Rgba32Uint, (size + 1) / 2),
        }
    }

    /// By the names that the shaders know them by.
    pub(crate) fn named_views(&self) -> [(&'static str, &TextureView); 8] {
        [
            ("depths", &self.depth),
            ("colors", &self.color),
            ("surfaces", &self.surface),
            ("inks", &self.ink),
            ("shadows", &self.shadows),
            ("shadows_out", &self.shadows),
            ("ambients", &self.ambient),
            ("ambient_out", &self.ambient),
        ]
    }

    /// Copies the picture as it is now. Calling the result, on any thread, waits for its rows of sRGB.
    pub fn read_picture(&self, gpu: &Gpu) -> impl FnOnce() -> Result<Vec<[u8; 3]>, Error> + Send + use<> {
        let is_reduced = self.picture.texture().format() == Self::REDUCED_PICTURE;
        let (shifts, most) = if is_reduced { ([16, 8, 0], 255) } else { ([0, 10, 20], 1023) };
        let unpack = move |word: u32| shifts.map(|shift| ((((word >> shift) & most) * 255 + most / 2) / most) as u8);
        let words = Readback::start(gpu, self.picture.texture());
        move || Ok(words.wait()?.into_iter().map(unpack).collect())
    }

    /// Waits for the device, and gives rows of premultiplied sRGB.
    pub(crate) fn read_colors(&self, gpu: &Gpu) -> Result<Vec<[u8; 4]>, Error> {
        if !self.is_clear() {
            let opaque = |[red, green, blue]: [u8; 3]| [red, green, blue, 255];
            return Ok(self.read_picture(gpu)()?.into_iter().map(opaque).collect());
        }
        let unpack = |texel: [u16; 4]| texel.map(|bits| (half::f16::from_bits(bits).to_f32() * 255.0 + 0.5) as u8);
        Ok(Readback::start(gpu, self.picture.texture()).wait()?.into_iter().map(unpack).collect())
    }

    /// Waits for the device, and gives the depth of the ground at each pixel: negated where an object is
    /// drawn, and zero where neither is.
    pub fn read_depths(&self, gpu: &Gpu) -> Result<Vec<f32>, Error> {
        let surfaces = Readback::<[u32; 2]>::start(gpu, self.surface.texture()).wait()?;
        let depths = Readback::<f32>::start(gpu, self.depth.texture()).wait()?.into_iter().zip(surfaces);
        let signed = |(depth, [_, kind]): (f32, [u32; 2])| match kind & 255 {
            Self::GROUND => depth,
            Self::OBJECT | Self::FOLIAGE => -depth,
            _ => 0.0,
        };
        Ok(depths.map(signed).collect())
    }
}

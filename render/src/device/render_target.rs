//! The textures that a frame is drawn into, and reading them back.

use std::sync::{Arc, Mutex, PoisonError};

use escarp_plan::{DepthRange, PendingPixels, RenderError};
use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::Gpu;
use super::readback::Readback;

/// The final image, with the G-buffer and the other textures that are used to draw it. Clones share them.
#[derive(Clone)]
pub struct RenderTarget {
    /// The size of the image, in pixels.
    pub size: UVec2,
    /// The final image, in sRGB. It normally has ten bits per channel, which keep the mean of many samples accurate to
    /// an eight-bit step.
    pub picture: TextureView,
    /// A separate texture for the labels, premultiplied, at the screen's resolution. Only a downscaled target has one.
    pub label_sheet: Option<TextureView>,
    pub(crate) depth: TextureView,
    /// The G-buffer's colour, in premultiplied sRGB.
    pub(crate) color: TextureView,
    /// The G-buffer's packed normal, and the kind of surface with its data.
    pub(crate) surface: TextureView,
    /// Lines and labels, premultiplied.
    pub(crate) annotations: TextureView,
    /// The line pass's depth buffer, which holds how fully a line covers each pixel.
    pub(crate) line_coverage: TextureView,
    shadows: TextureView,
    /// The ambient light, at half the resolution.
    ambient: TextureView,
    /// How to decode `depth`, if the last frame was orthographic.
    depth_range: Arc<Mutex<Option<DepthRange>>>,
}

impl RenderTarget {
    pub(crate) const IMAGE_FORMAT: TextureFormat = TextureFormat::Rgb10a2Unorm;
    pub(crate) const TRANSPARENT_IMAGE_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
    /// The format of a downscaled image. A software driver copies this format to a window fastest.
    pub(crate) const DOWNSCALED_IMAGE_FORMAT: TextureFormat = TextureFormat::Bgra8Unorm;
    pub(crate) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
    pub(crate) const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
    pub(crate) const SURFACE_FORMAT: TextureFormat = TextureFormat::Rg32Uint;
    pub(crate) const LINE_COVERAGE_FORMAT: TextureFormat = TextureFormat::Depth16Unorm;

    // The kinds of surface in the G-buffer. The sky is zero.
    pub(crate) const SURFACE_TERRAIN: u32 = 1;
    pub(crate) const SURFACE_SKIRT: u32 = 2;
    pub(crate) const SURFACE_OBJECT: u32 = 3;
    pub(crate) const SURFACE_FOLIAGE: u32 = 4;

    /// Creates a target at the screen's resolution, with an opaque sky.
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        Self::with_format(gpu, size, Self::IMAGE_FORMAT)
    }

    /// Creates a target whose pixels are each `pixel_size` screen pixels wide. If that is more than one, the target
    /// takes only one sample per pixel.
    pub fn reduced(gpu: &Gpu, size: UVec2, pixel_size: u32) -> Self {
        if pixel_size == 1 {
            return Self::new(gpu, size);
        }
        let label_sheet = gpu.create_texture(
            "labels",
            Self::COLOR_FORMAT,
            (size * pixel_size).extend(1),
            1,
            TextureUsages::RENDER_ATTACHMENT,
        );
        Self { label_sheet: Some(label_sheet), ..Self::with_format(gpu, size, Self::DOWNSCALED_IMAGE_FORMAT) }
    }

    /// Creates a target in which the sky is transparent.
    pub(crate) fn with_transparent_sky(gpu: &Gpu, size: UVec2) -> Self {
        Self::with_format(gpu, size, Self::TRANSPARENT_IMAGE_FORMAT)
    }

    pub(crate) fn has_transparent_sky(&self) -> bool {
        self.picture.texture().format() == Self::TRANSPARENT_IMAGE_FORMAT
    }

    fn with_format(gpu: &Gpu, size: UVec2, image_format: TextureFormat) -> Self {
        let attachment_usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let attachment = |label, format| gpu.create_texture(label, format, size.extend(1), 1, attachment_usage);
        let storage = |label, format, size: UVec2| {
            gpu.create_texture(label, format, size.extend(1), 1, TextureUsages::STORAGE_BINDING)
        };
        Self {
            size,
            picture: attachment("image", image_format),
            label_sheet: None,
            depth: attachment("depth", Self::DEPTH_FORMAT),
            color: attachment("color", Self::COLOR_FORMAT),
            surface: attachment("surface", Self::SURFACE_FORMAT),
            annotations: attachment("annotations", Self::COLOR_FORMAT),
            line_coverage: attachment("line coverage", Self::LINE_COVERAGE_FORMAT),
            shadows: storage("shadows", TextureFormat::R32Uint, size),
            ambient: storage("ambient", TextureFormat::Rgba32Uint, (size + 1) / 2),
            depth_range: Arc::default(),
        }
    }

    /// Records how a frame that is about to fill the depth buffer encodes its depths.
    pub(crate) fn set_depth_range(&self, range: Option<DepthRange>) {
        *self.depth_range.lock().unwrap_or_else(PoisonError::into_inner) = range;
    }

    /// The textures that shaders read or write, each with its name in WGSL.
    pub(crate) fn named_views(&self) -> [(&'static str, &TextureView); 8] {
        [
            ("depths", &self.depth),
            ("colors", &self.color),
            ("surfaces", &self.surface),
            ("annotations", &self.annotations),
            ("shadows", &self.shadows),
            ("shadows_out", &self.shadows),
            ("ambient_light", &self.ambient),
            ("ambient_out", &self.ambient),
        ]
    }

    /// Starts a copy of the current image. The returned function, which may be called on any thread, waits for the
    /// copy and returns its sRGB pixels row by row.
    pub fn read_image(&self, gpu: &Gpu) -> impl FnOnce() -> Result<Vec<[u8; 3]>, RenderError> + Send + use<> {
        let read_rgba = self.read_rgba(gpu);
        move || Ok(read_rgba()?.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect())
    }

    /// Like [`Self::read_image`], but the pixels are premultiplied and have alpha.
    pub(crate) fn read_rgba(&self, gpu: &Gpu) -> PendingPixels {
        if self.has_transparent_sky() {
            let unpack = |texel: [u16; 4]| texel.map(|bits| (half::f16::from_bits(bits).to_f32() * 255.0 + 0.5) as u8);
            let readback = Readback::start(gpu, self.picture.texture());
            return Box::new(move || Ok(readback.wait()?.into_iter().map(unpack).collect()));
        }
        let is_reduced = self.picture.texture().format() == Self::DOWNSCALED_IMAGE_FORMAT;
        let shifts = if is_reduced { [16, 8, 0] } else { [0, 10, 20] };
        let channel_max = if is_reduced { 255 } else { 1023 };
        let to_byte = move |channel: u32| ((channel * 255 + channel_max / 2) / channel_max) as u8;
        let unpack = move |word: u32| {
            let [red, green, blue] = shifts.map(|shift| to_byte((word >> shift) & channel_max));
            [red, green, blue, 255]
        };
        let readback = Readback::start(gpu, self.picture.texture());
        Box::new(move || Ok(readback.wait()?.into_iter().map(unpack).collect()))
    }

    /// Waits for the device, and returns each pixel's depth. It is positive for terrain, negated for an object, and
    /// zero for anything else.
    pub fn read_depths(&self, gpu: &Gpu) -> Result<Vec<f32>, RenderError> {
        let surfaces = Readback::<[u32; 2]>::start(gpu, self.surface.texture()).wait()?;
        let signed = |(depth, [_, kind]): (f32, [u32; 2])| match kind & 255 {
            Self::SURFACE_TERRAIN => depth,
            Self::SURFACE_OBJECT | Self::SURFACE_FOLIAGE => -depth,
            _ => 0.0,
        };
        Ok(self.read_depth_buffer(gpu)?.into_iter().zip(surfaces).map(signed).collect())
    }

    /// Waits for the device, and returns each pixel's depth, whatever its kind of surface. The sky is zero.
    pub(crate) fn read_depth_buffer(&self, gpu: &Gpu) -> Result<Vec<f32>, RenderError> {
        let depths = Readback::<f32>::start(gpu, self.depth.texture()).wait()?;
        let Some(range) = *self.depth_range.lock().unwrap_or_else(PoisonError::into_inner) else { return Ok(depths) };
        Ok(depths.into_iter().map(|depth| range.to_readback(depth)).collect())
    }
}

//! Packs a picture as PNG or as JPEG.

use std::io::Cursor;

use glam::UVec2;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ExtendedColorType, ImageEncoder, ImageFormat, ImageReader, Limits};
use jpeg_encoder::{ColorType, SamplingFactor};
use serde::{Deserialize, Serialize};

const JPEG_QUALITY: u8 = 88;
/// A picture is packed as PNG unless that is this many times larger than JPEG. So flat colours stay exact.
const MIN_JPEG_GAIN: usize = 2;
/// The largest side of any texture.
const MAX_SIDE: u32 = 2048;

#[derive(Serialize, Deserialize)]
pub struct PackedImage {
    is_jpeg: bool,
    file: Vec<u8>,
}

impl PackedImage {
    /// `texels` are rows of sRGB with alpha. JPEG has no alpha.
    pub fn new(size: UVec2, texels: &[[u8; 4]], may_be_jpeg: bool) -> Self {
        let rgb: Vec<_> = texels.iter().flat_map(|texel| &texel[..3]).copied().collect();
        let is_opaque = texels.iter().all(|texel| texel[3] == u8::MAX);
        let (bytes, color_type) = if is_opaque {
            (&rgb[..], ExtendedColorType::Rgb8)
        } else {
            (texels.as_flattened(), ExtendedColorType::Rgba8)
        };
        let mut png = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Default, FilterType::Adaptive);
        encoder.write_image(bytes, size.x, size.y, color_type).expect("the texels fill the size");
        if may_be_jpeg {
            let mut jpeg = Vec::new();
            let mut encoder = jpeg_encoder::Encoder::new(&mut jpeg, JPEG_QUALITY);
            // Chroma subsampling would mix the colours of neighbouring parts of an atlas.
            encoder.set_sampling_factor(SamplingFactor::F_1_1);
            encoder.encode(&rgb, size.x as u16, size.y as u16, ColorType::Rgb).expect("the texels fill the size");
            if MIN_JPEG_GAIN * jpeg.len() < png.len() {
                return Self { is_jpeg: true, file: jpeg };
            }
        }
        Self { is_jpeg: false, file: png }
    }

    pub fn is_lossless(&self) -> bool {
        !self.is_jpeg
    }

    pub fn unpack(&self) -> Option<DynamicImage> {
        let format = if self.is_jpeg { ImageFormat::Jpeg } else { ImageFormat::Png };
        let mut limits = Limits::default();
        limits.max_image_width = Some(MAX_SIDE);
        limits.max_image_height = Some(MAX_SIDE);
        let mut reader = ImageReader::with_format(Cursor::new(&self.file), format);
        reader.limits(limits);
        reader.decode().ok()
    }
}

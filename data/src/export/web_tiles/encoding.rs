//! Compresses a web tile's pixels as a PNG or a JPEG.

use escarp_core::{Error, Result};
use jpeg_encoder::{ColorType, Encoder};

use super::mercator::WEB_TILE_PIXELS;

const JPEG_QUALITY: u8 = 85;
const ENCODING_FAILED: Error = Error::Bug("compressing a web tile");

/// `color` says whether each pixel of `channels` is RGB or RGBA. The file names no colour space, so that a browser
/// leaves the values as they are.
pub(super) fn encode_png(channels: &[u8], color: png::ColorType) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WEB_TILE_PIXELS as u32, WEB_TILE_PIXELS as u32);
    encoder.set_color(color);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Paeth);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(channels)).map_err(|_| ENCODING_FAILED)?;
    Ok(bytes)
}

pub(super) fn encode_jpeg(colors: &[[u8; 4]]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let side = WEB_TILE_PIXELS as u16;
    Encoder::new(&mut bytes, JPEG_QUALITY)
        .encode(colors.as_flattened(), side, side, ColorType::Rgba)
        .map_err(|_| ENCODING_FAILED)?;
    Ok(bytes)
}

/// The media type of what one of the functions above returned.
pub(super) fn media_type(bytes: &[u8]) -> &'static str {
    if bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" }
}

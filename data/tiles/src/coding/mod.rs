//! Codes a tile as quality layers. Any prefix of the layers decodes, and the last layer makes the tile exact.
//!
//! The first layers hold bit planes of a wavelet transform, which give the best picture for their size. The later ones
//! narrow each value directly, which bounds the greatest error. `docs/tile-coding.md` gives the method.

mod bit_models;
mod bit_planes;
mod exact_texels;
mod flags;
mod heights;
mod image;
mod mask;
mod packing;
mod plane_contexts;
mod range_coder;
#[cfg(test)]
mod tests;
mod wavelet;

pub use heights::{decode_heights, decode_samples, encode_heights, encode_samples};
pub use image::{decode_image, encode_image};
pub use packing::{pack_heights, pack_image, unpack_heights, unpack_image};
use range_coder::BitCoder;

/// The first layer begins with this. Raise it when the same tile starts to be coded as other bytes, so that caches and
/// servers do not mix the two.
pub const CODING_VERSION: u32 = 3;
/// The first layer has at least this many bytes of bit planes, or all of them. Fewer would not be worth showing.
const FIRST_LAYER_BYTES: usize = 600;

/// How far a tile is from the exact one, once a layer and those before it are decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CodingError {
    /// The greatest error of any value: in metres for heights, and in steps of a byte for colours.
    pub max: f32,
    /// The root mean square error of the texels (the colours or the slope map), in steps of a byte.
    pub texel_rms: f32,
}

impl CodingError {
    /// The tolerance that only an exact tile meets.
    pub const EXACT: Self = Self { max: 0.0, texel_rms: 0.0 };
    /// The tolerance that a tile's first layer meets.
    pub const ANY: Self = Self { max: f32::INFINITY, texel_rms: f32::INFINITY };

    pub fn is_within(self, tolerance: Self) -> bool {
        self.max <= tolerance.max && self.texel_rms <= tolerance.texel_rms
    }
}

/// One quality layer of a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct QualityLayer {
    pub bytes: Vec<u8>,
    pub error: CodingError,
}

/// What the coder must know about a height tile besides its contents.
#[derive(Clone, Copy)]
pub struct HeightTileFacts<'a> {
    /// The distance between the tile's samples.
    pub cell_m: f64,
    /// Whether the tile was read from the DEM, and not merged from finer tiles.
    pub is_leaf: bool,
    /// The step to which the DEM's heights are rounded, or zero.
    pub height_step_m: f64,
    /// Whether each sample is a void. Empty if none is, or if [`decode_samples`] will not be used.
    pub voids: &'a [bool],
}

/// `None` if the decoder reads another version.
fn code_version(coder: &mut impl BitCoder) -> Option<()> {
    (coder.choice(256, CODING_VERSION) == CODING_VERSION).then_some(())
}

/// The nearest whole number from 0 to `max`.
#[inline(always)]
fn rounded_byte(value: f32, max: u8) -> u8 {
    let above_zero = if value > 0.0 { value } else { 0.0 };
    let clamped = if above_zero < f32::from(max) { above_zero } else { f32::from(max) };
    // Adding 2²³ leaves the rounded value in the float's low bits, which avoids the range checks of a cast.
    (clamped + 8_388_608.0).to_bits() as u8
}

//! The pixels of a window, and how a colour is blended over them.

use std::ops::Range;

use epaint::Color32;
use glam::UVec2;

use crate::PixelRect;

/// The bits of every other channel of a pixel. Two channels can then be multiplied at once, each in 16 bits.
const ALTERNATE_CHANNELS: u32 = 0x00ff_00ff;

/// A buffer that the window will show.
pub struct WindowCanvas<'a> {
    /// `0x00RRGGBB`, row by row from the top.
    pub pixels: &'a mut [u32],
    pub size: UVec2,
    /// How many frames ago this buffer was last painted and shown. 0 if its content is unknown.
    pub age: u8,
}

impl WindowCanvas<'_> {
    /// The pixels in `columns` of one row. They must be within the canvas.
    pub(crate) fn span(&mut self, row: i32, columns: Range<i32>) -> &mut [u32] {
        &mut self.pixels[row as usize * self.size.x as usize + columns.start as usize..][..columns.len()]
    }

    pub(crate) fn fill(&mut self, rect: PixelRect, color: Color32) {
        rect.rows().for_each(|row| self.span(row, rect.columns()).fill(to_pixel(color.to_array())));
    }
}

/// The pixel that has these red, green and blue values. Alpha is dropped.
pub(crate) fn to_pixel(rgba: [u8; 4]) -> u32 {
    let bits = u32::from_le_bytes(rgba);
    (bits & 0xff) << 16 | bits & 0xff00 | (bits >> 16) & 0xff
}

/// The product of two colours.
pub(crate) fn multiply(first: [u8; 4], second: [u8; 4]) -> [u8; 4] {
    std::array::from_fn(|channel| ((u16::from(first[channel]) * u16::from(second[channel]) + 127) / 255) as u8)
}

/// Blends a premultiplied colour over a pixel. A colour that exceeds its alpha adds light, up to white.
pub(crate) fn blend(pixel: u32, rgba: [u8; 4]) -> u32 {
    let (source, transparency) = (to_pixel(rgba), u32::from(255 - rgba[3]));
    let blend_pair = |below: u32, above: u32| {
        // This divides by 255 and rounds (Blinn, "Three Wrongs Make a Right").
        let product = (below & ALTERNATE_CHANNELS) * transparency + 0x0080_0080;
        let kept = (product + ((product >> 8) & ALTERNATE_CHANNELS)) >> 8 & ALTERNATE_CHANNELS;
        let sum = kept + (above & ALTERNATE_CHANNELS);
        let overflow = sum & 0x0100_0100;
        (sum | (overflow - (overflow >> 8))) & ALTERNATE_CHANNELS
    };
    blend_pair(pixel, source) | blend_pair(pixel >> 8, source >> 8) << 8
}

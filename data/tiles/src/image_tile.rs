//! A tile of colours that is draped over the terrain, and how two colours are composited.

use crate::Texels;

/// A tile of sRGB texels with premultiplied alpha.
pub struct ImageTile(pub Texels);

/// Composites two premultiplied colours with the Porter-Duff "over" operator.
#[inline]
pub fn blend_over(top: [u8; 4], below: [u8; 4]) -> [u8; 4] {
    let transparency = u32::from(u8::MAX - top[3]);
    std::array::from_fn(|channel| {
        top[channel].saturating_add(((u32::from(below[channel]) * transparency + 127) / 255) as u8)
    })
}

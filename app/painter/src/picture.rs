//! [`Picture`]: an opaque image that is already at the screen's resolution, and is copied row by row.

use glam::{IVec2, UVec2};
use twox_hash::XxHash3_64;

use crate::canvas::to_pixel;
use crate::{PixelRect, WindowCanvas};

/// An image that is shown in the place of an egui paint callback, and is cropped to the callback's rectangle.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    /// sRGB, row by row from the top. Alpha is ignored.
    pub pixels: &'a [[u8; 4]],
    pub size: UVec2,
    /// The number of pixels from the start of one row to the start of the next.
    pub stride: usize,
    /// Identifies the pixels, which are not compared: it must change whenever they do.
    pub revision: u64,
    /// Where the top left pixel goes. That may be outside the window.
    pub corner: IVec2,
    pub channels: PictureChannels,
}

/// The colour channels that a picture replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureChannels {
    All,
    /// For the right eye of an anaglyph, over the left.
    GreenAndBlue,
}

impl Picture<'_> {
    pub(crate) fn bounds(&self) -> PixelRect {
        PixelRect::new(self.corner, self.size)
    }

    pub(crate) fn hash(&self, seed: u64) -> u64 {
        let values = [self.revision as i64, self.corner.x.into(), self.corner.y.into(), self.channels as i64];
        XxHash3_64::oneshot_with_seed(seed, bytemuck::bytes_of(&values))
    }

    /// Paints the part that is in `rect`, which must be within both the picture and the canvas.
    pub(crate) fn paint(&self, rect: PixelRect, canvas: &mut WindowCanvas) {
        for row in rect.rows() {
            let start = (rect.min.with_y(row) - self.corner).as_usizevec2();
            let pairs =
                canvas.span(row, rect.columns()).iter_mut().zip(&self.pixels[start.y * self.stride + start.x..]);
            match self.channels {
                PictureChannels::All => pairs.for_each(|(pixel, &rgba)| *pixel = to_pixel(rgba)),
                PictureChannels::GreenAndBlue => {
                    pairs.for_each(|(pixel, &rgba)| *pixel = *pixel & 0xff_0000 | to_pixel(rgba) & 0xffff)
                }
            }
        }
    }
}

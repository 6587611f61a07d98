//! The render targets of a live view. The targets of each downscale factor are kept, because the governor often
//! returns to a factor that it has used before.

use escarp_data::space::Rect;
use escarp_render::{Canvas, Gpu, Piece, Viewpoint};

use super::tradeoff::LARGEST_PIXEL;

/// The render target of one eye. A flat view has one eye, and a stereo view has two.
pub struct Eye {
    pub canvas: Canvas,
    /// The region of the target that is displayed.
    pub piece: Piece,
    /// The downscale factor: the width of one of the target's pixels, in screen pixels.
    pub pixel_size: u32,
    /// The rectangles of the target's label sheet that contain labels.
    pub labels: Vec<Rect>,
}

#[derive(Default)]
pub struct Eyes {
    /// For each downscale factor, starting at 1: a single target, or the left and right targets.
    sets: [Vec<Eye>; LARGEST_PIXEL as usize],
    /// The index of the set that is displayed.
    shown: usize,
}

impl Eyes {
    /// The targets to display. Empty until the first frame is drawn.
    pub fn shown(&self) -> &[Eye] {
        &self.sets[self.shown]
    }

    /// Chooses the targets of this downscale factor for display.
    pub fn show(&mut self, pixel_size: u32) {
        self.shown = pixel_size as usize - 1;
    }

    /// One target for each viewpoint, at this downscale factor. The targets are recreated if their sizes or regions
    /// do not match the viewpoints.
    pub fn fitted(&mut self, gpu: &Gpu, viewpoints: &[Viewpoint], pixel_size: u32) -> &mut [Eye] {
        let set = &mut self.sets[pixel_size as usize - 1];
        let existing = set.iter().map(|eye| (eye.canvas.size, eye.piece));
        let required = viewpoints.iter().map(|viewpoint| (viewpoint.size, viewpoint.piece));
        if !existing.eq(required) {
            set.clear();
            set.extend(viewpoints.iter().map(|viewpoint| Eye {
                canvas: Canvas::reduced(gpu, viewpoint.size, pixel_size),
                piece: viewpoint.piece,
                pixel_size,
                labels: Vec::new(),
            }));
        }
        set
    }
}

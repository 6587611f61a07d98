//! The canvases of a live view. Each size is kept, since the governor comes back to it.

use escarp_data::space::Rect;
use escarp_render::{Canvas, Gpu, Piece, Viewpoint};

use super::tradeoff::LARGEST_PIXEL;

pub struct Eye {
    pub canvas: Canvas,
    /// The part of the canvas that is shown.
    pub piece: Piece,
    pub pixel_size: u32,
    /// The parts of the canvas's label sheet that are in use.
    pub labels: Vec<Rect>,
}

/// For each size of pixel: the one eye's, or the left's and the right's.
#[derive(Default)]
pub struct Eyes {
    sets: [Vec<Eye>; LARGEST_PIXEL as usize],
    shown: usize,
}

impl Eyes {
    /// None until something has been drawn.
    pub fn shown(&self) -> &[Eye] {
        &self.sets[self.shown]
    }

    pub fn show(&mut self, pixel_size: u32) {
        self.shown = pixel_size as usize - 1;
    }

    pub fn fitted(&mut self, gpu: &Gpu, viewpoints: &[Viewpoint], pixel_size: u32) -> &mut [Eye] {
        let set = &mut self.sets[pixel_size as usize - 1];
        if !set.iter().map(|eye| (eye.canvas.size, eye.piece)).eq(viewpoints.iter().map(|it| (it.size, it.piece))) {
            set.clear();
            set.extend(viewpoints.iter().map(|it| Eye {
                canvas: Canvas::reduced(gpu, it.size, pixel_size),
                piece: it.piece,
                pixel_size,
                labels: Vec::new(),
            }));
        }
        set
    }
}

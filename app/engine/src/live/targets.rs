//! The render targets of a live view. The targets of each downscale factor are kept, because the governor often
//! returns to a factor that it has used before.

use escarp_data::space::Rect;
use escarp_render::{Gpu, PixelRegion, RenderTarget, Viewpoint};

use super::tradeoff::MAX_PIXEL_SIZE;

/// The render target of one eye. A flat view has one eye, and a stereo view has two.
pub struct EyeTarget {
    pub target: RenderTarget,
    /// The region of the target that is displayed.
    pub region: PixelRegion,
    /// The downscale factor: the width of one of the target's pixels, in screen pixels.
    pub pixel_size: u32,
    /// The rectangles of the target's label sheet that contain labels.
    pub label_rects: Vec<Rect>,
}

#[derive(Default)]
pub struct TargetCache {
    /// For each downscale factor, starting at 1: a single target, or the left and right targets.
    sets: [Vec<EyeTarget>; MAX_PIXEL_SIZE as usize],
    /// The index of the set that is displayed.
    shown: usize,
}

impl TargetCache {
    /// The targets to display. Empty until the first frame is drawn.
    pub fn shown(&self) -> &[EyeTarget] {
        &self.sets[self.shown]
    }

    /// Chooses the targets of this downscale factor for display.
    pub fn show(&mut self, pixel_size: u32) {
        self.shown = pixel_size as usize - 1;
    }

    /// One target for each viewpoint, at this downscale factor. The targets are recreated if their sizes or regions
    /// do not match the viewpoints.
    pub fn get_or_create(&mut self, gpu: &Gpu, viewpoints: &[Viewpoint], pixel_size: u32) -> &mut [EyeTarget] {
        let set = &mut self.sets[pixel_size as usize - 1];
        let existing = set.iter().map(|eye| (eye.target.size, eye.region));
        let required = viewpoints.iter().map(|viewpoint| (viewpoint.size, viewpoint.piece));
        if !existing.eq(required) {
            set.clear();
            set.extend(viewpoints.iter().map(|viewpoint| EyeTarget {
                target: RenderTarget::reduced(gpu, viewpoint.size, pixel_size),
                region: viewpoint.piece,
                pixel_size,
                label_rects: Vec::new(),
            }));
        }
        set
    }
}

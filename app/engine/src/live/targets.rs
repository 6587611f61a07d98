//! The render targets of a live view. The targets of each downscale factor are kept, because the governor often
//! returns to a factor that it has used before.

use escarp_core::Rect;
use escarp_plan::{Backend, PixelRegion, TargetId, TargetKind, Viewpoint};
use glam::UVec2;

use super::tradeoff::MAX_PIXEL_SIZE;

/// The render target of one eye. A flat view has one eye, and a stereo view has two.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EyeTarget {
    /// The backend's target. It can be destroyed by the next frame.
    pub target: TargetId,
    /// The size of the target, in its own pixels.
    pub size: UVec2,
    /// The region of the target that is displayed.
    pub region: PixelRegion,
    /// The downscale factor: the width of one of the target's pixels, in screen pixels.
    pub pixel_size: u32,
    /// The rectangles of the last frame's labels, in screen pixels from the corner of the region.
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
    pub fn get_or_create(
        &mut self,
        backend: &mut impl Backend,
        viewpoints: &[Viewpoint],
        pixel_size: u32,
    ) -> &mut [EyeTarget] {
        let set = &mut self.sets[pixel_size as usize - 1];
        let existing = set.iter().map(|eye| (eye.size, eye.region));
        let required = viewpoints.iter().map(|viewpoint| (viewpoint.size, viewpoint.piece));
        if !existing.eq(required) {
            set.drain(..).for_each(|eye| backend.destroy_target(eye.target));
            set.extend(viewpoints.iter().map(|viewpoint| EyeTarget {
                target: backend.create_target(viewpoint.size, TargetKind::for_pixel_size(pixel_size)),
                size: viewpoint.size,
                region: viewpoint.piece,
                pixel_size,
                label_rects: Vec::new(),
            }));
        }
        set
    }
}

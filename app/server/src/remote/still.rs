//! The size of the picture at rest, and the patches that it is drawn and sent in. A patch is small enough that neither
//! drawing nor sending it keeps a moving picture waiting for long.

use escarp_plan::{PixelRegion, Viewpoint};
use glam::{IVec2, UVec2};

use super::link::LinkBudget;
use super::messages::ViewRequest;

/// A screen with smaller pixels than this looks no better for more of them.
pub const MAX_PIXEL_RATIO: f64 = 2.0;
/// No picture has a longer side, which every device can draw.
const MAX_SIDE_PX: f64 = 4096.0;
/// About what a patch costs on the link.
const BYTES_PER_PX: f64 = 0.2;
/// A patch is as large as the link carries in this time.
const PATCH_SECS: f64 = 0.15;
const MIN_PATCH_SIDE_PX: f64 = 192.0;
/// Light is blended, and wide lines are tested for depth, across this many pixels.
const OVERLAP_PX: i32 = 16;

/// What a picture at rest may cost.
#[derive(Clone, Copy)]
pub struct StillLimits {
    pub pixels: f64,
    pub patch_side_px: f64,
    /// The time on the link, beyond which the picture has only one pixel for each CSS pixel.
    pub link_secs: f64,
}

impl StillLimits {
    pub fn for_sharp(is_software: bool) -> Self {
        Self { pixels: if is_software { 1.1e6 } else { 8.3e6 }, link_secs: 1.5, ..Self::for_final(is_software) }
    }

    pub fn for_final(is_software: bool) -> Self {
        let (pixels, patch_side_px) = if is_software { (2.1e6, 384.0) } else { (8.3e6, 1024.0) };
        Self { pixels, patch_side_px, link_secs: 10.0 }
    }
}

/// The scale at which an image of `size` CSS pixels has at most `pixels` pixels, and fits on any device.
pub fn scale_to_fit(size: UVec2, pixels: f64) -> f64 {
    (pixels / size.as_dvec2().element_product()).sqrt().min(MAX_SIDE_PX / f64::from(size.max_element()))
}

/// The number of pixels for each CSS pixel of a picture at rest.
pub fn still_scale(view: &ViewRequest, limits: StillLimits, budget: LinkBudget) -> f64 {
    let by_link = scale_to_fit(view.size, budget.bytes_per_sec * limits.link_secs / BYTES_PER_PX).max(1.0);
    view.pixel_ratio.min(MAX_PIXEL_RATIO).min(by_link).min(scale_to_fit(view.size, limits.pixels))
}

/// Patches that cover an image of `size` pixels. The one nearest the centre is last.
pub fn patches(size: UVec2, limits: StillLimits, budget: LinkBudget) -> Vec<PixelRegion> {
    let side_px =
        (budget.bytes_per_sec * PATCH_SECS / BYTES_PER_PX).sqrt().clamp(MIN_PATCH_SIDE_PX, limits.patch_side_px);
    let counts = (size.as_dvec2() / side_px).ceil().as_uvec2();
    let patch = |index: UVec2| {
        let corner = index * size / counts;
        PixelRegion { corner: corner.as_ivec2(), size: (index + 1) * size / counts - corner }
    };
    let mut patches: Vec<_> = (0..counts.y).flat_map(|y| (0..counts.x).map(move |x| patch(UVec2::new(x, y)))).collect();
    patches.sort_by_key(|patch| -(2 * patch.corner + patch.size.as_ivec2() - size.as_ivec2()).length_squared());
    patches
}

/// The viewpoint that draws a patch and its overlap.
pub fn around_patch(mut viewpoint: Viewpoint, patch: PixelRegion) -> Viewpoint {
    // With an even corner, ambient light is computed at the same pixels as in the whole image.
    let corner = (patch.corner - OVERLAP_PX).max(IVec2::ZERO) & !1;
    let end = (patch.corner + patch.size.as_ivec2() + OVERLAP_PX).min(viewpoint.size.as_ivec2());
    viewpoint.piece = PixelRegion { corner, size: (end - corner).as_uvec2() };
    viewpoint
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(bytes_per_sec: f64) -> LinkBudget {
        LinkBudget { bytes_per_sec, moving_px: 0.0 }
    }

    #[test]
    fn patches_cover_each_pixel_once_and_the_centre_comes_first() {
        for size in [UVec2::new(780, 1688), UVec2::new(1, 1), UVec2::new(4096, 3)] {
            let patches = patches(size, StillLimits::for_final(true), link(250e3));
            let area: u32 = patches.iter().map(|patch| patch.size.element_product()).sum();
            let overlap = |a: &PixelRegion, b: &PixelRegion| a != b && a.rect().grown(-0.1).overlaps(b.rect());
            assert_eq!(area, size.element_product());
            assert!(!patches.iter().any(|a| patches.iter().any(|b| overlap(a, b))));
            assert!(patches.last().unwrap().rect().grown(1.0).contains(size.as_dvec2() / 2.0));
        }
    }

    #[test]
    fn the_size_at_rest_follows_the_screen_the_link_and_the_device() {
        let scale = |size: [u32; 2], pixel_ratio, bytes_per_sec, is_software| {
            let view = ViewRequest { size: size.into(), pixel_ratio, ..ViewRequest::default() };
            still_scale(&view, StillLimits::for_final(is_software), link(bytes_per_sec))
        };
        assert_eq!([scale([390, 844], 3.0, 1e7, true), scale([1280, 800], 1.0, 1e7, true)], [2.0, 1.0]);
        assert_eq!(scale([390, 844], 3.0, 5e3, true), 1.0);
        assert!(scale([2560, 1440], 1.0, 1e7, true) < 0.8 && scale([2560, 1440], 1.0, 1e7, false) == 1.0);
        assert_eq!(scale([16_384, 1], 2.0, 1e7, false), 0.25);
    }
}

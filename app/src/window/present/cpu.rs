//! Shows the CPU renderer's images. A shape only names an image, and the painter copies the renderer's own pixels.

use std::sync::Arc;

use eframe::egui::{PaintCallback, Shape};
use escarp_painter::{Picture, PictureChannels};
use escarp_plan::TargetId;
use glam::IVec2;

use super::{EyeChannels, EyePlacement};
use crate::renderer::AnyBackend;

/// The content of a paint callback.
struct PictureReference {
    target: TargetId,
    corner_px: IVec2,
    channels: PictureChannels,
}

pub(super) fn shape(&EyePlacement { eye, rect, corner_px, channels }: &EyePlacement) -> Shape {
    let channels = match channels {
        EyeChannels::All | EyeChannels::AnaglyphLeft => PictureChannels::All,
        EyeChannels::AnaglyphRight => PictureChannels::GreenAndBlue,
    };
    let callback = Arc::new(PictureReference { target: eye.target, corner_px, channels });
    Shape::Callback(PaintCallback { rect, callback })
}

/// The image that a callback names. It is at the screen's resolution, and has its labels.
pub fn picture_of<'a>(callback: &PaintCallback, backend: &'a AnyBackend) -> Option<Picture<'a>> {
    let AnyBackend::Cpu(renderer) = backend else { return None };
    let &PictureReference { target, corner_px, channels } = callback.callback.downcast_ref()?;
    let image = renderer.screen_image(target)?;
    let (pixels, size, stride, revision) = (image.pixels, image.size, image.stride, image.revision);
    Some(Picture { pixels, size, stride, revision, corner: corner_px, channels })
}

//! The labels of a frame, positioned on the screen.

use std::sync::Arc;

use escarp_core::{Rect, RelativePos};
use escarp_tiles::Sprite;
use glam::DVec2;

use crate::{FrameRequest, LabelLayout};

/// A label that overlaps the drawn region.
#[derive(Clone)]
#[non_exhaustive]
pub struct PlannedLabel {
    /// In screen pixels from the corner of the drawn region. A downscaled frame's labels keep the screen's resolution.
    pub rect: Rect,
    pub sprite: Arc<Sprite>,
    /// The point that the label belongs to. Its distance decides how much fog hides the label.
    pub anchor: RelativePos,
    pub opacity: f32,
}

impl PlannedLabel {
    /// The labels of `layout` that the request's region shows.
    pub(crate) fn visible_in_region(layout: &LabelLayout, request: &FrameRequest) -> impl Iterator<Item = Self> {
        let viewpoint = &request.viewpoint;
        let pixel_size = f64::from(request.quality.pixel_size);
        let target_rect = Rect { min: DVec2::ZERO, max: viewpoint.piece.size.as_dvec2() * pixel_size };
        layout.0.iter().filter_map(move |label| {
            let size = label.sprite.size.as_dvec2();
            let corner = label.top_left(request, size / pixel_size)?;
            // Rounding the corner to a whole pixel keeps the text sharp.
            let min = ((corner - viewpoint.piece.rect().min) * pixel_size + 0.5).floor();
            let rect = Rect { min, max: min + size };
            target_rect.overlaps(rect).then(|| Self {
                rect,
                sprite: label.sprite.clone(),
                anchor: RelativePos(viewpoint.to_relative(label.anchor)),
                opacity: label.opacity,
            })
        })
    }
}

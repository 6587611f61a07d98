//! [`PixelRect`]: a rectangle of whole pixels.

use std::ops::Range;

use glam::{IVec2, UVec2, Vec2};

/// A rectangle of pixels, counted from the window's top left corner. It includes `min` and excludes `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelRect {
    pub min: IVec2,
    pub max: IVec2,
}

impl PixelRect {
    pub(crate) fn new(corner: IVec2, size: UVec2) -> Self {
        Self { min: corner, max: corner.saturating_add_unsigned(size) }
    }

    /// Rounds each edge to the nearest pixel, as egui's other painters do with a clip rectangle.
    pub(crate) fn from_points(rect: epaint::Rect, pixels_per_point: f32) -> Self {
        let [min, max] =
            [rect.min, rect.max].map(|pos| (Vec2::new(pos.x, pos.y) * pixels_per_point).round().as_ivec2());
        Self { min, max }
    }

    /// `None` if the two share no pixel.
    pub(crate) fn intersection(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmplt(max).all().then_some(Self { min, max })
    }

    /// The parts of this rectangle that are outside `hole`.
    pub(crate) fn without(self, hole: Self) -> Vec<Self> {
        let Some(hole) = self.intersection(hole) else { return vec![self] };
        let parts = [
            Self { min: self.min, max: self.max.with_y(hole.min.y) },
            Self { min: self.min.with_y(hole.min.y), max: hole.max.with_x(hole.min.x) },
            Self { min: hole.min.with_x(hole.max.x), max: self.max.with_y(hole.max.y) },
            Self { min: self.min.with_y(hole.max.y), max: self.max },
        ];
        parts.into_iter().filter_map(|part| part.intersection(self)).collect()
    }

    pub(crate) fn columns(self) -> Range<i32> {
        self.min.x..self.max.x
    }

    pub(crate) fn rows(self) -> Range<i32> {
        self.min.y..self.max.y
    }
}

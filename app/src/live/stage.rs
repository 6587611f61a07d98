//! The stages by which a live view goes from a moving frame to the finished picture.

use escarp_data::scene::View;
use escarp_render::{Quality, Spared, Task};

use super::tradeoff::error_px;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    Moving,
    /// The quickest picture that has all of the screen's pixels.
    Sharp,
    /// One sample at full quality is shown while the surfels settle, and they have had this many frames.
    Settling(u32),
    /// With this many samples drawn.
    Full(u32),
}

impl Stage {
    pub const FINISHED: Self = Self::Full(Quality::FULL_SAMPLES);

    pub fn next(self, is_natural: bool) -> Self {
        match self {
            Self::Moving => self,
            Self::Sharp if is_natural => Self::Settling(0),
            Self::Settling(frame) if frame < Quality::SETTLING_FRAMES => Self::Settling(frame + 1),
            Self::Sharp | Self::Settling(_) => Self::Full(0),
            Self::Full(sample) => Self::Full(sample + 1),
        }
    }

    /// No stage is worse in any way than the `moving` frames before it.
    pub fn quality(self, view: &View, moving: Quality) -> Quality {
        match self {
            Self::Moving => moving,
            Self::Sharp => Quality {
                error_px: error_px(&moving).min(view.error_px.max(6.0)),
                pixel_size: 1,
                light_stride: (moving.light_stride * moving.pixel_size).min(2),
                spared: Spared { object_halvings: 0, crowded_lines: 0, ..moving.spared },
                ..moving
            },
            Self::Settling(_) | Self::Full(_) => Quality::full(view),
        }
    }

    pub fn task(self) -> Task {
        match self {
            Self::Moving | Self::Sharp | Self::Settling(0) => Task::Sample(0),
            Self::Settling(_) => Task::Settle,
            Self::Full(sample) => Task::Sample(sample),
        }
    }
}

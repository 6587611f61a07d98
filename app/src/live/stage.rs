//! The stages of progressive refinement, from a moving frame to the finished image.

use escarp_data::scene::View;
use escarp_render::{Quality, Spared, Task};

use super::tradeoff::error_px;

/// The stage that a live view is working on. Later stages compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    /// Frames at the quality that the governor chooses.
    Moving,
    /// The fastest frame that has the screen's full resolution.
    Sharp,
    /// One full-quality sample is displayed while the surfels converge. The number counts their frames so far.
    Settling(u32),
    /// Full-quality samples are accumulated. The number counts the samples drawn so far.
    Full(u32),
}

impl Stage {
    pub const FINISHED: Self = Self::Full(Quality::FULL_SAMPLES);

    /// The stage after this one. `Moving` does not advance here: the live view leaves it when it comes to rest.
    pub fn next(self, is_natural: bool) -> Self {
        match self {
            Self::Moving => self,
            Self::Sharp if is_natural => Self::Settling(0),
            Self::Settling(frame) if frame < Quality::SETTLING_FRAMES => Self::Settling(frame + 1),
            Self::Sharp | Self::Settling(_) => Self::Full(0),
            Self::Full(sample) => Self::Full(sample + 1),
        }
    }

    /// The quality of this stage. It is never lower, in any respect, than the quality of the `moving` frames.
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

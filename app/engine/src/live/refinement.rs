//! The stages of progressive refinement, from a moving frame to the finished image.

use escarp_plan::{FrameStep, Quality, QualityCuts};

use super::tradeoff::screen_error_px;

/// The stage that a live view is working on. Later stages compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Refinement {
    /// Frames at the quality that the governor chooses.
    Moving,
    /// The fastest frame that has the screen's full resolution.
    Sharp,
    /// One full-quality sample is displayed while the surfels converge. The number counts their frames so far.
    Converging(u32),
    /// Full-quality samples are accumulated. The number counts the samples drawn so far.
    Accumulating(u32),
}

impl Refinement {
    pub const FINISHED: Self = Self::Accumulating(Quality::FULL_SAMPLES);

    /// The stage after this one. `Moving` does not advance here: the live view leaves it when it comes to rest.
    pub fn next(self, needs_convergence: bool) -> Self {
        match self {
            Self::Moving => self,
            Self::Sharp if needs_convergence => Self::Converging(0),
            Self::Converging(frame) if frame < Quality::CONVERGENCE_FRAMES => Self::Converging(frame + 1),
            Self::Sharp | Self::Converging(_) => Self::Accumulating(0),
            Self::Accumulating(sample) => Self::Accumulating(sample + 1),
        }
    }

    /// The quality of this stage. It is never lower, in any respect, than the quality of the `moving` frames.
    /// `error_px` is the mesh error of the finished image.
    pub fn quality(self, error_px: f64, moving: Quality) -> Quality {
        match self {
            Self::Moving => moving,
            Self::Sharp => Quality {
                error_px: screen_error_px(&moving).min(error_px.max(6.0)),
                pixel_size: 1,
                light_stride: (moving.light_stride * moving.pixel_size).min(2),
                spared: QualityCuts { object_halvings: 0, crowded_lines: 0, ..moving.spared },
                ..moving
            },
            Self::Converging(_) | Self::Accumulating(_) => Quality::highest(error_px),
        }
    }

    pub fn frame_step(self) -> FrameStep {
        match self {
            Self::Moving | Self::Sharp | Self::Converging(0) => FrameStep::Sample(0),
            Self::Converging(_) => FrameStep::Settle,
            Self::Accumulating(sample) => FrameStep::Sample(sample),
        }
    }
}

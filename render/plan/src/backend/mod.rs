//! The interface between the planner and a graphics backend.

mod limits;
mod tile_updates;

use std::collections::BTreeMap;
use std::time::Duration;

use glam::{DVec2, UVec2};
pub use limits::{BackendLimits, MemoryBudget};
pub use tile_updates::{AddedTile, TileUpdates};

use crate::{FramePlan, RenderError};

/// The duration of every run of each pass, by the pass's name.
pub type PassTimes = BTreeMap<&'static str, Vec<Duration>>;

/// A copy of an image that is in progress. Calling it, on any thread, waits for the copy and returns premultiplied sRGB
/// pixels, row by row from the top.
pub type PendingPixels = Box<dyn FnOnce() -> Result<Vec<[u8; 4]>, RenderError> + Send>;

/// Draws [`FramePlan`]s into targets that it owns. It sees nothing of a site but the plans and the [`TileUpdates`].
///
/// A method that takes a [`TargetId`] may panic if the target was destroyed, or belongs to another backend.
pub trait Backend: Send + 'static {
    /// The name of the device, for people to read.
    fn name(&self) -> &str;

    /// Whether the CPU draws the frames, so that drawing competes with loading and with the window.
    fn is_software(&self) -> bool;

    /// How much the backend can hold. The limits never change.
    fn limits(&self) -> BackendLimits;

    /// Forgets the evicted tiles, and then stores the added ones.
    fn update_tiles(&mut self, updates: TileUpdates);

    /// Creates a target of `size` pixels. It exists until it is destroyed, or until the backend is dropped.
    fn create_target(&mut self, size: UVec2, kind: TargetKind) -> TargetId;

    fn destroy_target(&mut self, target: TargetId);

    /// Starts a frame, abandoning any frame that [`Self::proceed`] has not completed. The target must have the size of
    /// the plan's region.
    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome;

    /// Works on the current frame for about `budget`, or to its end if there is no budget. Returns true once the whole
    /// frame is submitted. If the frame is timed, the duration of each finished pass is appended to `times`.
    fn proceed(&mut self, budget: Option<Duration>, times: Option<&mut PassTimes>) -> bool;

    /// Blocks until all the work that [`Self::proceed`] has started is done.
    fn finish(&mut self) -> Result<(), RenderError>;

    /// Whether a pipeline is being compiled on another thread.
    fn is_compiling(&self) -> bool {
        false
    }

    /// Blocks until [`Self::is_compiling`] is false.
    fn wait_until_compiled(&mut self) {}

    /// Discards the indirect light that earlier frames accumulated, so that the next frame does not depend on them.
    fn discard_surfels(&mut self);

    /// Starts a copy of a target's image. Alpha is 255 unless the target is a [`TargetKind::TransparentSky`].
    fn read_pixels(&self, target: TargetId) -> PendingPixels;

    /// Waits for the last frame, and returns each pixel's depth, row by row from the top. A depth is positive for
    /// terrain, negated for an object, and zero for anything else. [`crate::Viewpoint::unproject`] decodes it.
    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError>;

    /// Like [`Self::read_depths`], but no depth is negated, and the skirts have theirs too. Only the sky is zero.
    fn read_depth_buffer(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(self.read_depths(target)?.into_iter().map(f32::abs).collect())
    }
}

/// Identifies one of a backend's targets: an image, with whatever the backend needs to draw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId(pub u64);

/// What a target is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// An image at full resolution, into which many samples can be averaged.
    Opaque,
    /// Like `Opaque`, but the sky is left transparent.
    TransparentSky,
    /// An image of one sample, whose pixels are each `pixel_size` screen pixels wide. Its labels are drawn
    /// separately, at the screen's resolution.
    Downscaled { pixel_size: u32 },
}

impl TargetKind {
    /// The kind of target for a live view's frame at this [`crate::Quality::pixel_size`].
    pub fn for_pixel_size(pixel_size: u32) -> Self {
        if pixel_size > 1 { Self::Downscaled { pixel_size } } else { Self::Opaque }
    }
}

/// How a backend is to draw a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrameOptions {
    pub step: FrameStep,
    pub submit_mode: SubmitMode,
    /// Whether each pass is to be timed, which makes the frame slower.
    pub is_timed: bool,
}

impl FrameOptions {
    pub fn new(step: FrameStep, submit_mode: SubmitMode, is_timed: bool) -> Self {
        Self { step, submit_mode, is_timed }
    }
}

/// The work that one frame does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameStep {
    /// Draws the sample with this index. Sample 0 goes through the pixel centres and replaces the image. Each later
    /// sample is jittered and averaged into the image.
    Sample(u32),
    /// Fills the G-buffer and spawns surfels (discs that accumulate ambient light) on it. The image does not change.
    Spread,
    /// Runs one more surfel update on the existing G-buffer. The image does not change.
    Settle,
}

impl FrameStep {
    /// The index of the sample that the step draws. `None` if the step leaves the image unchanged.
    pub fn sample(self) -> Option<u32> {
        if let Self::Sample(sample) = self { Some(sample) } else { None }
    }

    /// The step's offset from the pixel centres, in pixels. Roberts's R2 sequence covers a pixel evenly for any number
    /// of samples.
    pub fn jitter(self) -> DVec2 {
        const PLASTIC: f64 = 1.324_717_957_244_746;
        let increment = DVec2::new(1.0 / PLASTIC, 1.0 / (PLASTIC * PLASTIC));
        (increment * f64::from(self.sample().unwrap_or(0)) + 0.5).fract() - 0.5
    }
}

/// How a frame's commands are submitted to the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SubmitMode {
    /// A pass is split only where it could run for so long that the system resets the driver.
    AtOnce,
    /// On a software driver, slow passes are split into slices so short that a window can handle input between them.
    /// On a GPU this is the same as `AtOnce`.
    InSlices,
}

/// The result of [`Backend::begin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BeginOutcome {
    Begun,
    /// The frame has begun, but some of its objects or lines did not fit on the device and will be missing.
    BegunWithoutObjects,
    /// No frame has begun, because a pipeline is being compiled. The backend calls its `Wake` callback when that ends.
    Compiling,
}

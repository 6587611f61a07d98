//! The steps that draw one frame of one screen. Each returns soon, so that a newer frame can take its place.
//!
//! A final frame takes the steps of [`escarp_plan::TiledRender`], which is why it equals an export.

use std::time::{Duration, Instant};

use escarp_plan::{
    FrameRenderer, FrameRequest, FrameStep, PixelRegion, Quality, SubmitMode, TargetId, TargetKind, Viewpoint,
};
use escarp_tiles::SiteContent;
use glam::{IVec2, UVec2};

use super::{WallFrame, WallScene, WallStage};

/// How long a sharp frame waits for its tiles. It is drawn again when the rest have arrived.
const MAX_SHARP_WAIT: Duration = Duration::from_millis(700);

/// A frame, and what one screen draws it from.
pub(super) struct FrameInputs {
    pub frame: WallFrame,
    pub scene: WallScene,
    /// The scene's content without its label tiles, which a screen does not need.
    content: SiteContent,
    /// At full resolution, with the screen's region.
    pub viewpoint: Viewpoint,
    pub was_prepared: bool,
}

impl FrameInputs {
    pub fn new(frame: WallFrame, scene: WallScene, wall_size: UVec2, region: PixelRegion) -> Self {
        let mut content = SiteContent::clone(&scene.content);
        content.vectors.iter_mut().for_each(|layer| layer.labels = None);
        let viewpoint = frame.camera.viewpoint(&scene.view, wall_size).with_region(region);
        Self { was_prepared: content.is_prepared(), frame, scene, content, viewpoint }
    }

    /// The screen's region at full resolution, with no overlap.
    pub fn screen_request(&self) -> FrameRequest<'_> {
        let quality = self.frame.quality(self.scene.machine.error_px);
        let mut request =
            FrameRequest::new(&self.content, &self.scene.document, &self.scene.view, self.viewpoint, quality);
        request.prefers_exact_tiles = self.frame.stage == WallStage::Final;
        request
    }

    /// What the screen draws: its region and an overlap, cut from the whole wall's picture at the frame's resolution.
    pub fn drawn_request(&self) -> FrameRequest<'_> {
        let mut request = self.screen_request();
        let Quality { pixel_size, light_stride, .. } = request.quality;
        let whole = self.viewpoint.downscaled(pixel_size);
        let PixelRegion { corner, size } = self.viewpoint.piece;
        let overlap = UVec2::splat(request.region_overlap_px());
        // Light is then computed at the same pixels as on the next screen.
        let alignment = 2 * light_stride;
        let start = (corner.as_uvec2() / pixel_size).saturating_sub(overlap) / alignment * alignment;
        let end = ((corner.as_uvec2() + size).map(|side| side.div_ceil(pixel_size)) + overlap).min(whole.size);
        request.viewpoint = whole.with_region(PixelRegion { corner: start.as_ivec2(), size: end - start });
        request.quality.rays_per_tile = 0;
        request
    }

    /// Where the screen's top left corner is in the drawn region, in screen pixels.
    pub fn screen_corner(&self) -> IVec2 {
        let request = self.drawn_request();
        self.viewpoint.piece.corner - request.viewpoint.piece.corner * request.quality.pixel_size as i32
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DrawingStep {
    /// Waits for the tiles of the preview with this index.
    LoadPreview(usize),
    /// Updates the surfels on that preview. The number counts the updates so far.
    Converge(usize, u32),
    LoadRegion,
    Sample(u32),
    Done,
}

/// A frame that a screen has begun.
pub(super) struct Drawing {
    pub inputs: FrameInputs,
    pub step: DrawingStep,
    pub begun_at: Instant,
    /// Whether the planner's selection is that of this step, from the tiles that are now resident.
    pub is_selected: bool,
    /// Whether the backend has recorded the step's passes, and submitted only some of them.
    is_recorded: bool,
    preview_target: Option<TargetId>,
}

impl Drawing {
    pub fn new(inputs: FrameInputs, renderer: &FrameRenderer) -> Self {
        let needs_surfels =
            inputs.frame.stage == WallStage::Final && renderer.needs_convergence(inputs.screen_request().document);
        let step = if needs_surfels { DrawingStep::LoadPreview(0) } else { DrawingStep::LoadRegion };
        Self { inputs, step, begun_at: Instant::now(), is_selected: false, is_recorded: false, preview_target: None }
    }

    /// False while the frame is drawn from a selection that a new tile would make invalid.
    pub fn can_take_tiles(&self) -> bool {
        !matches!(self.step, DrawingStep::Converge(..) | DrawingStep::Sample(_))
    }

    /// Selects for the current step, unless that has been done.
    pub fn select(&mut self, renderer: &mut FrameRenderer) {
        if !std::mem::replace(&mut self.is_selected, true) {
            renderer.select(&self.request());
        }
    }

    fn request(&self) -> FrameRequest<'_> {
        match self.step {
            DrawingStep::LoadPreview(index) | DrawingStep::Converge(index, _) => {
                self.inputs.screen_request().previews()[index]
            }
            _ => self.inputs.drawn_request(),
        }
    }

    /// Works for about `budget`, or with `None` to the frame's end. Returns false if the frame now waits for a tile or
    /// for a pipeline.
    pub fn work(&mut self, renderer: &mut FrameRenderer, target: TargetId, budget: Option<Duration>) -> bool {
        let start = Instant::now();
        while self.step != DrawingStep::Done && budget.is_none_or(|budget| start.elapsed() < budget) {
            self.select(renderer);
            let time_left = budget.map(|budget| budget.saturating_sub(start.elapsed()));
            let Some(next) = self.try_step(renderer, target, time_left) else { return self.is_recorded };
            self.step = next;
        }
        true
    }

    /// Returns the next step once the current one is complete.
    fn try_step(
        &mut self,
        renderer: &mut FrameRenderer,
        target: TargetId,
        budget: Option<Duration>,
    ) -> Option<DrawingStep> {
        let stats = renderer.stats();
        match self.step {
            DrawingStep::LoadPreview(index)
                if stats.refused_tiles > 0 && index + 1 < self.request().previews().len() =>
            {
                self.is_selected = false;
                Some(DrawingStep::LoadPreview(index + 1))
            }
            DrawingStep::LoadPreview(index) => (stats.missing_tiles == 0).then(|| {
                renderer.backend.discard_surfels();
                self.preview_target =
                    Some(renderer.backend.create_target(self.request().viewpoint.size, TargetKind::Opaque));
                DrawingStep::Converge(index, 0)
            }),
            DrawingStep::Converge(index, count) => {
                let step = if count == 0 { FrameStep::Spread } else { FrameStep::Settle };
                self.submit(renderer, self.preview_target?, step, budget)?;
                if count < Quality::CONVERGENCE_FRAMES {
                    return Some(DrawingStep::Converge(index, count + 1));
                }
                self.release(renderer);
                self.is_selected = false;
                Some(DrawingStep::LoadRegion)
            }
            DrawingStep::LoadRegion => {
                let may_lack_tiles = match self.inputs.frame.stage {
                    WallStage::Moving => true,
                    WallStage::Sharp => self.begun_at.elapsed() > MAX_SHARP_WAIT,
                    WallStage::Final => false,
                };
                (may_lack_tiles || stats.missing_tiles == 0).then_some(DrawingStep::Sample(0))
            }
            DrawingStep::Sample(sample) => {
                self.submit(renderer, target, FrameStep::Sample(sample), budget)?;
                let is_last = sample + 1 >= self.request().quality.samples;
                Some(if is_last { DrawingStep::Done } else { DrawingStep::Sample(sample + 1) })
            }
            DrawingStep::Done => None,
        }
    }

    /// `None` until the device has done the whole step.
    fn submit(
        &mut self,
        renderer: &mut FrameRenderer,
        target: TargetId,
        step: FrameStep,
        budget: Option<Duration>,
    ) -> Option<()> {
        let mode = if budget.is_some() { SubmitMode::InSlices } else { SubmitMode::AtOnce };
        if !self.is_recorded && !renderer.begin(&self.request(), target, step, mode) {
            return None;
        }
        self.is_recorded = !renderer.proceed(budget);
        // The owner of the device learns from it whether it has been lost.
        (!self.is_recorded).then(|| _ = renderer.backend.finish())
    }

    /// Destroys the target that only this frame uses.
    pub fn release(&mut self, renderer: &mut FrameRenderer) {
        self.preview_target.take().into_iter().for_each(|target| renderer.backend.destroy_target(target));
    }
}

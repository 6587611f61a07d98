//! The pictures of a camera at rest, a patch at a time: first sharp, and then with bounced light and many samples.

use escarp_plan::light::screen_tile_px;
use escarp_plan::{FrameStep, Quality, RenderError, TargetId, TargetKind};

use super::{StepResult, ViewStage, VisitorView, WantedView};
use crate::remote::link::LinkBudget;
use crate::remote::picture::{DrawnPicture, DrawnPixels, PictureKind};
use crate::remote::shared_renderer::{PictureSpec, SharedRenderer, draw_once, read_back};
use crate::remote::still::{StillLimits, around_patch, patches, scale_to_fit, still_scale};

impl VisitorView {
    pub(super) fn prepare_sharp(
        &mut self,
        wanted: &WantedView,
        shared_renderer: &mut SharedRenderer,
        budget: LinkBudget,
    ) -> StepResult {
        let limits = StillLimits::for_sharp(shared_renderer.renderer.backend.is_software());
        self.still_scale = still_scale(&wanted.request, limits, budget);
        let spec = wanted.sharp_spec(self.still_scale);
        if !shared_renderer.select(&spec) {
            return self.wait_for_tiles(shared_renderer);
        }
        self.unsent_labels = Some(shared_renderer.place_labels(&spec, wanted.screen, &mut self.label_layout));
        self.patches = patches(spec.viewpoint.size, limits, budget);
        self.stage = ViewStage::Sharp;
        Ok(None)
    }

    pub(super) fn draw_sharp_patch(&mut self, wanted: &WantedView, shared_renderer: &mut SharedRenderer) -> StepResult {
        let spec = self.for_next_patch(wanted.sharp_spec(self.still_scale));
        if !shared_renderer.select(&spec) {
            return self.wait_for_tiles(shared_renderer);
        }
        let mut picture = self.take_patch(PictureKind::Sharp, draw_once(&mut shared_renderer.renderer, &spec)?);
        picture.facts.labels = self.unsent_labels.take();
        picture.facts.ground = picture.facts.labels.is_some().then(|| shared_renderer.ground_around(&spec));
        self.stage = if self.patches.is_empty() { ViewStage::Unprepared } else { ViewStage::Sharp };
        Ok(Some(picture))
    }

    /// The surfels converge on a small picture of the whole view, as they do for an export.
    pub(super) fn converge_light(
        &mut self,
        wanted: &WantedView,
        shared_renderer: &mut SharedRenderer,
        budget: LinkBudget,
        update: u32,
    ) -> StepResult {
        let limits = StillLimits::for_final(shared_renderer.renderer.backend.is_software());
        if update > Quality::CONVERGENCE_FRAMES || !shared_renderer.renderer.needs_convergence(&wanted.scene.document) {
            self.release_target(shared_renderer);
            self.still_scale = still_scale(&wanted.request, limits, budget);
            self.patches = patches(wanted.sharp_spec(self.still_scale).viewpoint.size, limits, budget);
            self.stage = ViewStage::Final(0);
            return Ok(None);
        }
        let whole = wanted.sharp_spec(scale_to_fit(wanted.request.size, limits.pixels).min(1.0));
        let pixel_size = screen_tile_px(whole.viewpoint.size) / 4;
        let spec = PictureSpec {
            viewpoint: whole.viewpoint.downscaled(pixel_size),
            scale: whole.scale / f64::from(pixel_size),
            quality: Quality { pixel_size, samples: 1, ..Quality::highest(0.5) },
            ..whole
        };
        if !shared_renderer.select(&spec) {
            return self.wait_for_tiles(shared_renderer);
        }
        if update == 0 {
            shared_renderer.renderer.backend.discard_surfels();
        }
        self.draw_in_kept_target(
            shared_renderer,
            &spec,
            if update == 0 { FrameStep::Spread } else { FrameStep::Settle },
        )?;
        self.stage = ViewStage::Converging(update + 1);
        Ok(None)
    }

    pub(super) fn draw_final_sample(
        &mut self,
        wanted: &WantedView,
        shared_renderer: &mut SharedRenderer,
        sample: u32,
    ) -> StepResult {
        // Small pixels need fewer samples, and may have a larger error.
        let error_px = wanted.scene.served.input.machine.error_px * self.still_scale.max(1.0);
        let samples = if self.still_scale < 1.5 { Quality::FULL_SAMPLES } else { Quality::FULL_SAMPLES / 2 };
        let quality = Quality { samples, rays_per_tile: 0, ..Quality::highest(error_px) };
        let spec = self.for_next_patch(PictureSpec { quality, ..wanted.sharp_spec(self.still_scale) });
        if !shared_renderer.select(&spec) {
            return self.wait_for_tiles(shared_renderer);
        }
        let target = self.draw_in_kept_target(shared_renderer, &spec, FrameStep::Sample(sample))?;
        if sample + 1 < samples {
            self.stage = ViewStage::Final(sample + 1);
            return Ok(None);
        }
        let picture = self.take_patch(PictureKind::Final, read_back(&shared_renderer.renderer, &spec, target)?);
        self.release_target(shared_renderer);
        self.stage = if self.patches.is_empty() { ViewStage::Finished } else { ViewStage::Final(0) };
        Ok(Some(picture))
    }

    fn draw_in_kept_target(
        &mut self,
        shared_renderer: &mut SharedRenderer,
        spec: &PictureSpec,
        step: FrameStep,
    ) -> Result<TargetId, RenderError> {
        let renderer = &mut shared_renderer.renderer;
        let size = spec.viewpoint.piece.size;
        let target = *self.target.get_or_insert_with(|| renderer.backend.create_target(size, TargetKind::Opaque));
        spec.with_request(|request| renderer.draw(request, target, step));
        renderer.backend.finish().map(|()| target)
    }

    fn for_next_patch<'a>(&self, whole: PictureSpec<'a>) -> PictureSpec<'a> {
        let patch = self.patches.last().copied().unwrap_or(whole.viewpoint.piece);
        PictureSpec { viewpoint: around_patch(whole.viewpoint, patch), ..whole }
    }

    fn take_patch(&mut self, kind: PictureKind, pixels: DrawnPixels) -> DrawnPicture {
        let mut picture = self.wanted.picture(kind, pixels);
        picture.kept = self.patches.pop().unwrap_or(picture.kept);
        picture.facts.remaining = self.patches.len();
        picture
    }
}

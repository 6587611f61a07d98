//! The pictures of a camera at rest, a patch at a time: first sharp, and then with bounced light and many samples.

use escarp_plan::light::screen_tile_px;
use escarp_plan::{FrameStep, Quality, RenderError, TargetId, TargetKind};
use escarp_scene::Preset;

use super::{StepResult, ViewStage, VisitorView, WantedView};
use crate::remote::link::LinkBudget;
use crate::remote::painter::{Painter, Shot, draw_once, read_back};
use crate::remote::picture::{DrawnPicture, DrawnPixels, PictureKind};
use crate::remote::still::{StillLimits, around_patch, patches, scale_to_fit, still_scale};

impl VisitorView {
    pub(super) fn prepare_sharp(
        &mut self,
        wanted: &WantedView,
        painter: &mut Painter,
        budget: LinkBudget,
    ) -> StepResult {
        let limits = StillLimits::for_sharp(painter.renderer.backend.is_software());
        self.still_scale = still_scale(&wanted.request, limits, budget);
        let shot = wanted.sharp_shot(self.still_scale);
        if !painter.select(&shot) {
            return self.wait_for_tiles(painter);
        }
        self.unsent_labels = Some(painter.place_labels(&shot, wanted.screen, &mut self.label_layout));
        self.patches = patches(shot.viewpoint.size, limits, budget);
        self.stage = ViewStage::Sharp;
        Ok(None)
    }

    pub(super) fn draw_sharp_patch(&mut self, wanted: &WantedView, painter: &mut Painter) -> StepResult {
        let shot = self.for_next_patch(wanted.sharp_shot(self.still_scale));
        if !painter.select(&shot) {
            return self.wait_for_tiles(painter);
        }
        let mut picture = self.take_patch(PictureKind::Sharp, draw_once(&mut painter.renderer, &shot)?);
        picture.facts.labels = self.unsent_labels.take();
        picture.facts.ground = picture.facts.labels.is_some().then(|| painter.ground_around(&shot));
        self.stage = if self.patches.is_empty() { ViewStage::Unprepared } else { ViewStage::Sharp };
        Ok(Some(picture))
    }

    /// The surfels converge on a small picture of the whole view, as they do for an export.
    pub(super) fn converge_light(
        &mut self,
        wanted: &WantedView,
        painter: &mut Painter,
        budget: LinkBudget,
        update: u32,
    ) -> StepResult {
        let limits = StillLimits::for_final(painter.renderer.backend.is_software());
        if update > Quality::CONVERGENCE_FRAMES || wanted.scene.document.look.preset != Preset::Natural {
            self.release_target(painter);
            self.still_scale = still_scale(&wanted.request, limits, budget);
            self.patches = patches(wanted.sharp_shot(self.still_scale).viewpoint.size, limits, budget);
            self.stage = ViewStage::Final(0);
            return Ok(None);
        }
        let whole = wanted.sharp_shot(scale_to_fit(wanted.request.size, limits.pixels).min(1.0));
        let pixel_size = screen_tile_px(whole.viewpoint.size) / 4;
        let shot = Shot {
            viewpoint: whole.viewpoint.downscaled(pixel_size),
            scale: whole.scale / f64::from(pixel_size),
            quality: Quality { pixel_size, samples: 1, ..Quality::highest(0.5) },
            ..whole
        };
        if !painter.select(&shot) {
            return self.wait_for_tiles(painter);
        }
        if update == 0 {
            painter.renderer.backend.discard_surfels();
        }
        self.draw_in_kept_target(painter, &shot, if update == 0 { FrameStep::Spread } else { FrameStep::Settle })?;
        self.stage = ViewStage::Converging(update + 1);
        Ok(None)
    }

    pub(super) fn draw_final_sample(&mut self, wanted: &WantedView, painter: &mut Painter, sample: u32) -> StepResult {
        // Small pixels need fewer samples, and may have a larger error.
        let error_px = wanted.scene.served.input.machine.error_px * self.still_scale.max(1.0);
        let samples = if self.still_scale < 1.5 { Quality::FULL_SAMPLES } else { Quality::FULL_SAMPLES / 2 };
        let quality = Quality { samples, rays_per_tile: 0, ..Quality::highest(error_px) };
        let shot = self.for_next_patch(Shot { quality, ..wanted.sharp_shot(self.still_scale) });
        if !painter.select(&shot) {
            return self.wait_for_tiles(painter);
        }
        let target = self.draw_in_kept_target(painter, &shot, FrameStep::Sample(sample))?;
        if sample + 1 < samples {
            self.stage = ViewStage::Final(sample + 1);
            return Ok(None);
        }
        let picture = self.take_patch(PictureKind::Final, read_back(&painter.renderer, &shot, target)?);
        self.release_target(painter);
        self.stage = if self.patches.is_empty() { ViewStage::Finished } else { ViewStage::Final(0) };
        Ok(Some(picture))
    }

    fn draw_in_kept_target(
        &mut self,
        painter: &mut Painter,
        shot: &Shot,
        step: FrameStep,
    ) -> Result<TargetId, RenderError> {
        let renderer = &mut painter.renderer;
        let size = shot.viewpoint.piece.size;
        let target = *self.target.get_or_insert_with(|| renderer.backend.create_target(size, TargetKind::Opaque));
        shot.with_request(|request| renderer.draw(request, target, step));
        renderer.backend.finish().map(|()| target)
    }

    fn for_next_patch<'a>(&self, whole: Shot<'a>) -> Shot<'a> {
        let patch = self.patches.last().copied().unwrap_or(whole.viewpoint.piece);
        Shot { viewpoint: around_patch(whole.viewpoint, patch), ..whole }
    }

    fn take_patch(&mut self, kind: PictureKind, pixels: DrawnPixels) -> DrawnPicture {
        let mut picture = self.wanted.picture(kind, pixels);
        picture.kept = self.patches.pop().unwrap_or(picture.kept);
        picture.facts.remaining = self.patches.len();
        picture
    }
}

//! The pictures of a moving camera. Each is as large as the governor and the link allow.

use std::time::{Duration, Instant};

use escarp_engine::live::screen_error_px;
use escarp_plan::{Quality, QualityCuts};

use super::{StepResult, ViewStage, VisitorView, WantedView};
use crate::remote::link::LinkBudget;
use crate::remote::picture::PictureKind;
use crate::remote::shared_renderer::{PictureSpec, SharedRenderer, draw_once};
use crate::remote::still::{MAX_PIXEL_RATIO, scale_to_fit};

/// A moving picture, and one of the surroundings, is this many times as wide as the screen.
const MOVING_WIDENING: f64 = 1.2;
const SURROUNDINGS_WIDENING: f64 = 3.0;
const SURROUNDINGS_PX: f64 = 80e3;
const MAX_MOVING_PX: f64 = 1.5e6;
const MIN_MOVING_PX: f64 = 12e3;
/// On a software driver, all moving visitors should get a picture within this time. The page warps in between.
const SOFTWARE_ROUND_MS: f64 = 110.0;
/// The longest wait for tiles before the first picture of a view at rest, and before each later one.
const FIRST_TILE_WAIT: Duration = Duration::from_millis(150);
const LATER_TILE_WAIT: Duration = Duration::from_millis(600);

impl VisitorView {
    pub(super) fn draw_moving(
        &mut self,
        wanted: &WantedView,
        shared_renderer: &mut SharedRenderer,
        budget: LinkBudget,
        moving_count: usize,
    ) -> StepResult {
        let SharedRenderer { renderer, tiles } = shared_renderer;
        let is_software = renderer.backend.is_software();
        let mut machine = wanted.scene.served.input.machine;
        machine.frame_ms =
            if is_software { SOFTWARE_ROUND_MS } else { machine.frame_ms.max(16.0) } / moving_count.max(1) as f64;
        let scale_for = |pixels: f64| scale_to_fit(wanted.request.size, pixels) / MOVING_WIDENING;
        let best_px = MAX_MOVING_PX / if is_software { (moving_count.max(1) as f64).sqrt() } else { 1.0 };
        let best_scale = wanted.request.pixel_ratio.min(MAX_PIXEL_RATIO).min(scale_for(best_px));
        let best = PictureSpec::new(&wanted.scene, wanted.screen, MOVING_WIDENING, best_scale, self.moving_quality);
        let is_patient = match self.stage {
            ViewStage::Moving => !self.is_moving() && self.waiting_since.elapsed() < FIRST_TILE_WAIT,
            _ => self.waiting_since.elapsed() < LATER_TILE_WAIT || tiles.count == self.arrivals_drawn,
        };
        let drawn = best.with_request(|request| {
            self.governed.draw(renderer, request, machine, |renderer, chosen| {
                let scale =
                    (best_scale / f64::from(chosen.pixel_size)).min(scale_for(budget.moving_px.max(MIN_MOVING_PX)));
                let error_px = (screen_error_px(&chosen) * scale / best_scale).max(machine.error_px);
                let spared = QualityCuts { surfels: true, ..chosen.spared };
                let quality = Quality { pixel_size: 1, error_px, spared, ..chosen };
                let spec = PictureSpec::new(&wanted.scene, wanted.screen, MOVING_WIDENING, scale, quality);
                let has_tiles = tiles.select(renderer, &spec);
                let is_drawn = has_tiles || (!is_patient && renderer.stats().blocks > 0);
                is_drawn.then(|| (spec, has_tiles, draw_once(renderer, &spec)))
            })
        });
        let Some((spec, has_tiles, pixels)) = drawn else { return self.wait_for_tiles(shared_renderer) };
        self.stage = if has_tiles { ViewStage::Surroundings } else { ViewStage::Loading };
        self.waiting_since = Instant::now();
        self.arrivals_drawn = shared_renderer.tiles.count;
        self.moving_quality = spec.quality;
        self.pictures_since_surroundings += 1;
        let mut picture = wanted.picture(PictureKind::Moving, pixels?);
        picture.facts.labels = Some(shared_renderer.place_labels(&spec, wanted.screen, &mut self.label_layout));
        picture.facts.ground = Some(shared_renderer.ground_around(&spec));
        Ok(Some(picture))
    }

    pub(super) fn draw_surroundings(
        &mut self,
        wanted: &WantedView,
        shared_renderer: &mut SharedRenderer,
        budget: LinkBudget,
    ) -> StepResult {
        let pixels = budget.moving_px.clamp(MIN_MOVING_PX, SURROUNDINGS_PX);
        let scale = scale_to_fit(wanted.request.size, pixels).min(1.0) / SURROUNDINGS_WIDENING;
        let spec = PictureSpec::new(&wanted.scene, wanted.screen, SURROUNDINGS_WIDENING, scale, self.moving_quality);
        let has_tiles = shared_renderer.select(&spec);
        if self.stage == ViewStage::Surroundings {
            if !has_tiles && self.waiting_since.elapsed() < FIRST_TILE_WAIT {
                return self.wait_for_tiles(shared_renderer);
            }
            self.stage = ViewStage::Labels;
        }
        self.pictures_since_surroundings = 0;
        Ok(Some(wanted.picture(PictureKind::Surroundings, draw_once(&mut shared_renderer.renderer, &spec)?)))
    }
}

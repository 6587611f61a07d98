//! The [`WallView`]: it draws a screen's frames into a second target, while the first is shown.

use std::time::{Duration, Instant};

use escarp_core::{Error, Wake};
use escarp_data::source::RETRY_COOLDOWN;
use escarp_plan::{Backend, FrameRenderer, FrameRequest, PixelRegion, Quality, TargetId, TargetKind, Viewpoint};
use glam::{IVec2, UVec2};

use super::drawing::{Drawing, DrawingStep, FrameInputs};
use super::labels::LabelSprites;
use super::{WallCamera, WallFrame, WallScene, WallScreen, WallStage};
use crate::live::{EyeTarget, GovernedFrames};

/// How long a sharp or final frame is worked on before control returns.
const REFINEMENT_BUDGET: Duration = Duration::from_millis(50);
/// The greatest number of tiles that are uploaded between two moving frames.
const MAX_MOVING_UPLOADS: usize = 6;
/// While tiles arrive, they are selected again when half of them are there, or after this long.
const RESELECT_INTERVAL: Duration = Duration::from_millis(200);

/// A finished picture of one screen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScreenPicture {
    /// The number of the frame.
    pub number: u64,
    /// The stage of the frame.
    pub stage: WallStage,
    /// The target, which is a little larger than the screen.
    pub image: EyeTarget,
    /// Where the screen's top left corner is in the target, in screen pixels.
    pub screen_corner: IVec2,
}

/// Draws one screen's part of a wall's frames. For each frame call [`Self::begin`], then [`Self::work`] until it is
/// [ready](Self::ready_number), and then [`Self::swap`] when every screen is.
pub struct WallView<B: Backend> {
    /// The planner, and the backend that owns the targets.
    pub renderer: FrameRenderer<B>,
    screen: WallScreen,
    governor: GovernedFrames,
    sprites: LabelSprites,
    /// The last frame that was begun. It is kept when it is done, so that its missing tiles go on loading.
    drawing: Option<Drawing>,
    /// The picture that is being drawn, or that waits for the swap.
    back: Option<ScreenPicture>,
    front: Option<ScreenPicture>,
    /// Whether `back` is of `drawing`, and not the picture that the last swap replaced.
    is_back_current: bool,
    /// The number of tiles that have arrived since the last selection, and when that was.
    arrived: (usize, Instant),
    has_new_tiles: bool,
    /// When a tile last failed to load, until it is tried again.
    failed_at: Option<Instant>,
}

impl<B: Backend> WallView<B> {
    /// `wake` is called from another thread when a tile has loaded. The caller should then call [`Self::work`].
    pub fn new(backend: B, screen: WallScreen, wake: Wake) -> Self {
        Self {
            renderer: FrameRenderer::new(backend, wake),
            screen,
            governor: GovernedFrames::default(),
            sprites: LabelSprites::default(),
            drawing: None,
            back: None,
            front: None,
            is_back_current: false,
            arrived: (0, Instant::now()),
            has_new_tiles: false,
            failed_at: None,
        }
    }

    /// The picture to show.
    pub fn picture(&self) -> Option<&ScreenPicture> {
        self.front.as_ref()
    }

    /// The last frame that was begun, with the scene that it is drawn from.
    pub fn begun(&self) -> Option<(&WallFrame, &WallScene)> {
        self.drawing.as_ref().map(|drawing| (&drawing.inputs.frame, &drawing.inputs.scene))
    }

    /// The viewpoint of the last frame that was begun: the whole wall's, with this screen's region.
    pub fn viewpoint(&self) -> Option<Viewpoint> {
        self.drawing.as_ref().map(|drawing| drawing.inputs.viewpoint)
    }

    /// The number of the frame that is drawn, and waits for [`Self::swap`].
    pub fn ready_number(&self) -> Option<u64> {
        let is_ready = |drawing: &&Drawing| drawing.step == DrawingStep::Done && self.is_back_current;
        self.drawing.as_ref().filter(is_ready).map(|drawing| drawing.inputs.frame.number)
    }

    /// Whether the last frame needs tiles that have not arrived, or that are still provisional.
    pub fn lacks_tiles(&self) -> bool {
        self.renderer.stats().missing_tiles > 0
            || self.drawing.as_ref().is_none_or(|drawing| !drawing.inputs.was_prepared)
    }

    /// Whether the last frame would look better if it were drawn again.
    pub fn has_new_tiles(&self) -> bool {
        let is_newly_prepared = |inputs: &FrameInputs| !inputs.was_prepared && inputs.scene.content.is_prepared();
        self.has_new_tiles || self.drawing.as_ref().is_some_and(|drawing| is_newly_prepared(&drawing.inputs))
    }

    /// The quality at which this screen could draw a moving frame in the machine's target time.
    pub fn affordable_quality(&self, scene: &WallScene, camera: &WallCamera, size: UVec2) -> Quality {
        let viewpoint =
            camera.viewpoint(&scene.view, self.screen.wall_size(size)).with_region(self.screen.region(size));
        let quality = Quality::highest(scene.machine.error_px);
        let request = FrameRequest::new(&scene.content, &scene.document, &scene.view, viewpoint, quality);
        self.governor.quality(&self.renderer, &request, scene.machine)
    }

    /// Starts a frame for a screen of `size` pixels, and abandons any other that has not been swapped.
    pub fn begin(&mut self, frame: WallFrame, scene: WallScene, size: UVec2) {
        self.drawing.take().into_iter().for_each(|mut drawing| drawing.release(&mut self.renderer));
        let inputs = FrameInputs::new(frame, scene, self.screen.wall_size(size), self.screen.region(size));
        let labels = self.sprites.layout(&inputs.frame.labels, &inputs.viewpoint, inputs.scene.content.pixel_scale);
        self.renderer.planner.set_labels(&labels);
        let request = inputs.drawn_request();
        let (size, pixel_size) = (request.viewpoint.piece.size, request.quality.pixel_size);
        let backend = &mut self.renderer.backend;
        let mut old = self.back.take().map(|old| old.image);
        let unsuitable = old.take_if(|old| (old.size, old.pixel_size) != (size, pixel_size));
        unsuitable.into_iter().for_each(|old| backend.destroy_target(old.target));
        let image = old.unwrap_or_else(|| EyeTarget {
            target: backend.create_target(size, TargetKind::for_pixel_size(pixel_size)),
            size,
            region: PixelRegion { corner: IVec2::ZERO, size },
            pixel_size,
            label_rects: Vec::new(),
        });
        let WallFrame { number, stage, .. } = inputs.frame;
        self.back = Some(ScreenPicture { number, stage, image, screen_corner: inputs.screen_corner() });
        self.is_back_current = true;
        self.has_new_tiles = false;
        self.drawing = Some(Drawing::new(inputs, &self.renderer));
    }

    /// Takes the tiles that have loaded, and works on the frame for a short time. Returns whether there is more to do
    /// at once, and adds the errors of tiles that failed to `failures`.
    pub fn work(&mut self, failures: &mut Vec<Error>) -> bool {
        self.take_tiles(failures);
        let (Some(drawing), Some(back)) = (&mut self.drawing, &mut self.back) else { return false };
        let awaits_tiles = self.arrived.0 > 0 && drawing.is_selected && drawing.inputs.frame.stage == WallStage::Final;
        if drawing.step == DrawingStep::Done || awaits_tiles {
            return false;
        }
        if std::mem::take(&mut self.arrived.0) > 0 {
            drawing.is_selected = false;
        }
        let can_go_on = match drawing.inputs.frame.stage {
            WallStage::Moving => draw_timed(drawing, &mut self.governor, &mut self.renderer, back.image.target),
            _ => drawing.work(&mut self.renderer, back.image.target, Some(REFINEMENT_BUDGET)),
        };
        if drawing.step == DrawingStep::Done {
            back.image.label_rects = self.renderer.planner.label_rects().collect();
        }
        can_go_on
    }

    /// Makes the frame that is ready the picture to show.
    pub fn swap(&mut self) {
        if self.ready_number().is_some() {
            std::mem::swap(&mut self.front, &mut self.back);
            self.is_back_current = false;
        }
    }

    fn take_tiles(&mut self, failures: &mut Vec<Error>) {
        let Some(drawing) = self.drawing.as_mut().filter(|drawing| drawing.can_take_tiles()) else { return };
        let is_moving = drawing.inputs.frame.stage == WallStage::Moving;
        let received =
            self.renderer.receive_up_to(if is_moving { MAX_MOVING_UPLOADS } else { usize::MAX }, Duration::ZERO);
        let mut count = received.total();
        self.has_new_tiles |= drawing.step == DrawingStep::Done && received.count > 0;
        if !received.failures.is_empty() {
            self.failed_at = Some(Instant::now());
        } else if self.failed_at.take_if(|failed_at| failed_at.elapsed() > RETRY_COOLDOWN).is_some() {
            count += usize::from(self.renderer.planner.retry_failed_tiles());
        }
        failures.extend(received.failures.into_iter().filter(|error| !matches!(error, Error::Cancelled)));
        self.arrived.0 += count;
        // Selection takes CPU time from the loader threads, so it is not repeated for each tile.
        let has_half = 2 * self.arrived.0 >= self.renderer.stats().missing_tiles;
        let is_due = self.arrived.0 > 0 && (has_half || self.arrived.1.elapsed() > RESELECT_INTERVAL);
        if is_due && drawing.is_selected {
            self.arrived = (0, Instant::now());
            drawing.is_selected = false;
            drawing.select(&mut self.renderer);
        }
    }
}

/// Draws a whole moving frame, and lets the governor learn from its time. Returns false if a pipeline is not ready.
fn draw_timed(
    drawing: &mut Drawing,
    governor: &mut GovernedFrames,
    renderer: &mut FrameRenderer,
    target: TargetId,
) -> bool {
    let (scene, viewpoint) = (drawing.inputs.scene.clone(), drawing.inputs.viewpoint);
    let quality = drawing.inputs.screen_request().quality;
    let request = FrameRequest::new(&scene.content, &scene.document, &scene.view, viewpoint, quality);
    let draw = |renderer: &mut FrameRenderer, _| drawing.work(renderer, target, None).then_some(());
    governor.draw_at(quality, renderer, &request, scene.machine, draw).is_some()
}

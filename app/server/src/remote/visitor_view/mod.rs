//! The stages through which one visitor's view is drawn. Each call of [`VisitorView::step`] does one short piece of
//! work, and holds on to nothing of the renderer but a target, so that other visitors' steps can come between.
//!
//! The device has one pool of surfels, for bounced light. So only the last two stages use it, and only one visitor at
//! a time is in them.

mod moving;
mod resting;

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_engine::live::GovernedFrames;
use escarp_plan::{LabelLayout, PixelRegion, Quality, QualityCuts, RenderError, TargetId, Viewpoint};

use super::camera::PageCamera;
use super::link::LinkBudget;
use super::messages::ViewRequest;
use super::picture::{DrawnPicture, DrawnPixels, PageLabel, PictureFacts, PictureKind};
use super::scene_summary::opening_camera;
use super::shared_renderer::{PictureSpec, SharedRenderer};
use super::turns::Urgency;
use super::visible_scene::VisibleScene;

/// While the camera moves, the surroundings are drawn again after this many moving pictures.
const PICTURES_PER_SURROUNDINGS: u32 = 15;
/// The pause between looks at tiles or pyramids that are slow to come.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ViewStage {
    Moving,
    /// The moving picture lacked tiles, and is drawn again as they come.
    Loading,
    Surroundings,
    /// Loads the tiles of the whole view at rest, and places its labels.
    Labels,
    Sharp,
    /// Waits for the pyramids to be built.
    Unprepared,
    /// The number counts the updates of the surfels so far.
    Converging(u32),
    /// The number counts the samples of the current patch so far.
    Final(u32),
    Finished,
}

/// What a visitor asks to see.
#[derive(Clone)]
pub struct WantedView {
    pub scene: Arc<VisibleScene>,
    pub request: ViewRequest,
    camera: PageCamera,
    /// In CSS pixels.
    pub screen: Viewpoint,
}

impl WantedView {
    pub fn new(scene: Arc<VisibleScene>, request: ViewRequest) -> Self {
        let camera = request.camera.unwrap_or_else(|| opening_camera(&scene, request.size));
        Self { screen: camera.viewpoint(&scene.view, request.size), scene, request, camera }
    }

    /// The whole view with one sample, and no surfels.
    pub fn sharp_spec(&self, scale: f64) -> PictureSpec<'_> {
        let best = Quality::highest(self.scene.served.input.machine.error_px);
        let spared = QualityCuts { surfels: true, ..QualityCuts::default() };
        let quality = Quality { error_px: best.error_px.max(3.0), samples: 1, light_stride: 2, spared, ..best };
        PictureSpec::new(&self.scene, self.screen, 1.0, scale, quality)
    }

    fn picture(&self, kind: PictureKind, pixels: DrawnPixels) -> DrawnPicture {
        let facts = PictureFacts {
            kind,
            view: self.request.serial,
            content: self.scene.number,
            remaining: 0,
            camera: self.camera,
            labels: None,
            ground: None,
        };
        DrawnPicture { facts, kept: pixels.viewpoint.piece, pixels }
    }
}

pub struct VisitorView {
    wanted: WantedView,
    stage: ViewStage,
    /// When the view changed, or its last moving picture was drawn.
    waiting_since: Instant,
    /// The count of tile arrivals at that time.
    arrivals_drawn: usize,
    /// The next step does not run before this.
    pub due_at: Instant,
    governed: GovernedFrames,
    /// The quality of the last moving picture, whose pipelines are compiled.
    moving_quality: Quality,
    pictures_since_surroundings: u32,
    label_layout: LabelLayout,
    /// The labels that go with the next patch.
    unsent_labels: Option<Vec<PageLabel>>,
    still_scale: f64,
    /// The patches that are left, last first.
    patches: Vec<PixelRegion>,
    /// The target that the last two stages keep between steps.
    target: Option<TargetId>,
}

type StepResult = Result<Option<DrawnPicture>, RenderError>;

impl VisitorView {
    pub fn new(wanted: WantedView) -> Self {
        Self {
            moving_quality: wanted.sharp_spec(1.0).quality,
            wanted,
            stage: ViewStage::Moving,
            waiting_since: Instant::now(),
            arrivals_drawn: 0,
            due_at: Instant::now(),
            governed: GovernedFrames::default(),
            pictures_since_surroundings: 0,
            label_layout: LabelLayout::default(),
            unsent_labels: None,
            still_scale: 1.0,
            patches: Vec::new(),
            target: None,
        }
    }

    /// Starts again, unless the view has only begun or ceased to move.
    pub fn show(&mut self, wanted: WantedView) {
        let key = |view: &WantedView| (view.request.serial, view.scene.number, view.screen);
        if key(&wanted) != key(&self.wanted) {
            self.stage = ViewStage::Moving;
            self.waiting_since = Instant::now();
            self.due_at = Instant::now();
        }
        // Another visitor may take the surfels while this one is moving.
        if wanted.request.is_moving && self.holds_surfels() {
            self.stage = ViewStage::Converging(0);
        }
        self.wanted = wanted;
    }

    pub fn is_moving(&self) -> bool {
        self.wanted.request.is_moving
    }

    pub fn holds_surfels(&self) -> bool {
        self.stage > ViewStage::Converging(0) && self.stage < ViewStage::Finished
    }

    /// `None` if there is nothing to do until something changes.
    pub fn urgency(&self, are_surfels_held: bool) -> Option<Urgency> {
        match self.stage {
            ViewStage::Moving => Some(Urgency::Moving),
            ViewStage::Finished => None,
            ViewStage::Converging(0) if are_surfels_held => None,
            _ => (!self.is_moving()).then_some(Urgency::Refining),
        }
    }

    pub fn release_target(&mut self, shared_renderer: &mut SharedRenderer) {
        self.target.take().into_iter().for_each(|target| shared_renderer.renderer.backend.destroy_target(target));
    }

    /// `moving_count` is the number of visitors whose cameras are moving.
    pub fn step(
        &mut self,
        shared_renderer: &mut SharedRenderer,
        budget: LinkBudget,
        moving_count: usize,
    ) -> StepResult {
        let wanted = self.wanted.clone();
        if self.stage <= ViewStage::Converging(0) {
            self.release_target(shared_renderer);
        }
        match self.stage {
            ViewStage::Moving if self.is_moving() && self.pictures_since_surroundings >= PICTURES_PER_SURROUNDINGS => {
                self.draw_surroundings(&wanted, shared_renderer, budget)
            }
            ViewStage::Moving | ViewStage::Loading => self.draw_moving(&wanted, shared_renderer, budget, moving_count),
            ViewStage::Surroundings => self.draw_surroundings(&wanted, shared_renderer, budget),
            ViewStage::Labels => self.prepare_sharp(&wanted, shared_renderer, budget),
            ViewStage::Sharp => self.draw_sharp_patch(&wanted, shared_renderer),
            ViewStage::Unprepared => self.wait_for_pyramids(),
            ViewStage::Converging(update) => self.converge_light(&wanted, shared_renderer, budget, update),
            ViewStage::Final(sample) => self.draw_final_sample(&wanted, shared_renderer, sample),
            ViewStage::Finished => Ok(None),
        }
    }

    fn wait_for_tiles(&mut self, shared_renderer: &mut SharedRenderer) -> StepResult {
        if !shared_renderer.tiles.wait(&mut shared_renderer.renderer) {
            self.due_at = Instant::now() + POLL_INTERVAL;
        }
        Ok(None)
    }

    fn wait_for_pyramids(&mut self) -> StepResult {
        if self.wanted.scene.content.is_prepared() {
            self.stage = ViewStage::Converging(0);
        } else {
            self.due_at = Instant::now() + POLL_INTERVAL;
        }
        Ok(None)
    }
}

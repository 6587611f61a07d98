//! The inputs of a live view's image, and how a change in them restarts its refinement.

use std::sync::Arc;
use std::time::Instant;

use escarp_plan::{Backend, FrameRequest, Quality, Viewpoint};
use escarp_scene::{Document, MachineSettings, ViewState};
use escarp_tiles::{SiteContent, TileSet};
use glam::DVec3;

use super::tradeoff::Workload;
use super::{LiveView, MovingFrame, Refinement, RefinementProgress};
use crate::export::ImageLayout;

/// The inputs of the current image. They are compared with each new frame's inputs to detect a change.
pub(super) struct ViewInputs {
    pub content: Arc<SiteContent>,
    pub document: Arc<Document>,
    pub view: ViewState,
    pub machine: MachineSettings,
    pub viewpoint: Viewpoint,
    pub shows_overlay: bool,
    pub layout: ImageLayout,
    /// Whether the site has finished building its pyramids.
    pub is_prepared: bool,
    /// The eye's velocity since the previous inputs, in metres per second. [`LiveView::update_inputs`] sets it.
    pub velocity: DVec3,
    /// The quality of the moving frame for these inputs. [`LiveView::update_inputs`] sets it.
    pub moving_quality: Quality,
}

impl ViewInputs {
    /// Whether these inputs have this document and view.
    pub fn has_scene(&self, document: &Arc<Document>, view: &ViewState) -> bool {
        self.view == *view && (Arc::ptr_eq(&self.document, document) || self.document == *document)
    }

    /// Whether both would give the same finished image.
    fn matches(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.content, &other.content)
            && self.viewpoint == other.viewpoint
            && self.machine == other.machine
            && self.shows_overlay == other.shows_overlay
            && self.layout == other.layout
            && self.has_scene(&other.document, &other.view)
    }
}

impl<B: Backend> LiveView<B> {
    /// Stores the new inputs, and restarts refinement as far back as needed: from the start if the inputs changed, or
    /// from the first full-quality stage if only tiles arrived. Returns true if the inputs changed.
    pub(super) fn update_inputs(&mut self, mut inputs: ViewInputs, has_new_tiles: bool) -> bool {
        if let Some(current) = self.inputs.as_mut().filter(|current| current.matches(&inputs)) {
            let was_prepared = std::mem::replace(&mut current.is_prepared, inputs.is_prepared);
            if has_new_tiles || was_prepared != inputs.is_prepared {
                let first_full_quality = Refinement::Sharp.next(self.renderer.needs_convergence(&inputs.document));
                if self.refinement > first_full_quality {
                    self.refinement = first_full_quality;
                    self.progress.eye = 0;
                }
                self.selected = None;
                self.progress.has_begun = false;
                self.moving_frame = self.moving_frame.map(|frame| MovingFrame { is_stale: true, ..frame });
            }
            return false;
        }
        // If only the draped tiles change, the previous image stays on screen while the new tiles load.
        let imagery_id = |inputs: &ViewInputs| inputs.content.imagery.as_ref().map(TileSet::id);
        let paint_id = |inputs: &ViewInputs| inputs.content.paint.as_ref().map(TileSet::id);
        let has_same_view = |previous: &&ViewInputs| {
            previous.viewpoint == inputs.viewpoint && previous.content.heights.id() == inputs.content.heights.id()
        };
        self.held_since = self.inputs.as_ref().filter(has_same_view).and_then(|previous| {
            let has_new_paint = paint_id(previous) != paint_id(&inputs);
            // Each new blend of imagery starts the wait again, so that dragging an opacity never shows bare terrain.
            let has_new_imagery = imagery_id(previous) != imagery_id(&inputs);
            has_new_imagery.then(Instant::now).or(self.held_since).or(has_new_paint.then(Instant::now))
        });
        let moved = self.drawn_viewpoint().map_or(DVec3::ZERO, |drawn| inputs.viewpoint.camera.eye - drawn.camera.eye);
        inputs.velocity = moved / self.changed_at.elapsed().as_secs_f64().max(1e-3);
        inputs.moving_quality = self.governor.quality(&self.workload(&inputs, None));
        self.inputs = Some(inputs);
        self.refinement = Refinement::Moving;
        self.changed_at = Instant::now();
        self.selected = None;
        self.progress = RefinementProgress::default();
        self.moving_frame = None;
        true
    }

    /// Describes the view for the governor. `drawn_quality` is the quality at which the renderer's statistics were
    /// measured. Without it, the triangle count is zero.
    pub(super) fn workload(&self, inputs: &ViewInputs, drawn_quality: Option<Quality>) -> Workload {
        let ViewInputs { content, document, view, viewpoint, .. } = inputs;
        let request = FrameRequest::new(content, document, view, *viewpoint, inputs.moving_quality);
        Workload::new(&self.renderer, &request, inputs.machine, drawn_quality)
    }
}

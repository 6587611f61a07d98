//! The planner's output: everything that a backend needs to draw one frame, apart from the tiles' texels.

mod labels;
mod light;
mod objects;
mod terrain;

use std::sync::atomic::{AtomicU64, Ordering};

use escarp_scene::{DebugView, Preset};
use glam::DVec3;
pub use labels::PlannedLabel;
pub use light::{LightKey, LightPlan, ObjectsKey, SurfelInputs};
pub use objects::{ObjectBatch, ObjectInstance, ObjectPlan, ObjectShading, affine_rows};
pub use terrain::{PlannedBlock, TerrainPlan};

use crate::light::RayTile;
use crate::terrain::{ResidentTerrain, SkirtQuad};
use crate::vectors::{Stroke, StrokeOwners};
use crate::{DepthRange, FrameRequest, Quality, Viewpoint};

/// One frame as plain data. It names tiles by id, and borrows nothing from the site or from a backend.
/// The planner refills the same plan for each frame, so that its buffers are reused.
#[non_exhaustive]
pub struct FramePlan {
    /// Identifies the geometry: the blocks, skirts, strokes, labels, objects and ray tiles. While this number stays the
    /// same, a backend can reuse what it has uploaded of them. No two plans share a revision.
    pub revision: u64,
    pub viewpoint: Viewpoint,
    /// The range of the linear depths of an orthographic view. `None` in a perspective view.
    pub depth_range: Option<DepthRange>,
    pub quality: Quality,
    /// Whether the frame belongs to a live view whose camera is moving. A backend may then postpone slow uploads.
    pub is_moving: bool,
    /// Whether to show the debug overlay: the wireframe, the tile levels and the prefetch rings.
    pub shows_overlay: bool,
    pub debug_view: DebugView,
    pub preset: Preset,
    pub light: LightPlan,
    pub terrain: TerrainPlan,
    pub skirts: Vec<SkirtQuad>,
    /// Lines and dots, bottom first.
    pub strokes: Vec<Stroke>,
    pub(crate) stroke_owners: StrokeOwners,
    pub labels: Vec<PlannedLabel>,
    pub objects: ObjectPlan,
    /// The height tiles that shadow, bounce and reflection rays may read, coarsest first. Some may not be resident yet.
    pub ray_tiles: Vec<RayTile>,
}

impl FramePlan {
    /// Whether the look is the `natural` preset, which is the only one with shadows, surfels and a physical sky.
    pub fn is_natural(&self) -> bool {
        self.preset == Preset::Natural
    }

    /// A plan with nothing to draw.
    pub(crate) fn new(request: &FrameRequest) -> Self {
        Self {
            revision: next_revision(),
            viewpoint: request.viewpoint,
            depth_range: None,
            quality: request.quality,
            is_moving: false,
            shows_overlay: false,
            debug_view: DebugView::Off,
            preset: request.document.look.preset,
            light: LightPlan::default(),
            terrain: TerrainPlan::new(request.content),
            skirts: Vec::new(),
            strokes: Vec::new(),
            stroke_owners: StrokeOwners::default(),
            labels: Vec::new(),
            objects: ObjectPlan::default(),
            ray_tiles: Vec::new(),
        }
    }

    /// Copies the request's viewpoint and settings.
    pub(crate) fn set_view(&mut self, request: &FrameRequest, terrain: &ResidentTerrain) {
        self.viewpoint = request.viewpoint;
        self.depth_range = terrain.depth_range(&request.viewpoint);
        self.quality = request.quality;
        self.is_moving = request.velocity.is_some_and(|velocity| velocity != DVec3::ZERO);
        self.shows_overlay = request.shows_overlay;
        self.debug_view = request.view.debug_view;
        self.preset = request.document.look.preset;
    }

    pub(crate) fn advance_revision(&mut self) {
        self.revision = next_revision();
    }
}

fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

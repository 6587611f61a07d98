//! A numbered frame of a wall: all that its screens must have in common to draw one picture.

use std::sync::Arc;

use escarp_plan::{Quality, QualityCuts, Viewpoint};
use escarp_scene::{CameraPose, Document, Lens, MachineSettings, ViewState};
use escarp_tiles::SiteContent;
use glam::UVec2;

use super::WallLabel;
use crate::live::{MAX_PIXEL_SIZE, Refinement, screen_error_px};

/// How far a frame refines the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WallStage {
    /// Drawn at once, from the tiles that are loaded, at a quality that the slowest screen can keep up.
    Moving,
    /// The quickest frame that has the screens' full resolution.
    Sharp,
    /// The picture that an export would give.
    Final,
}

/// The view that a wall shows. The lens spans the whole wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WallCamera {
    /// The eye and its direction.
    pub pose: CameraPose,
    /// The projection.
    pub lens: Lens,
    /// The factor by which heights are scaled.
    pub exaggeration: f64,
}

/// What every screen of a wall is to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct WallFrame {
    /// Rises with each frame.
    pub number: u64,
    /// How far the frame refines the picture.
    pub stage: WallStage,
    /// The view.
    pub camera: WallCamera,
    /// The quality of the wall's moving frames. A sharp frame derives its own from this.
    pub moving_quality: Quality,
    /// The labels of the whole wall.
    pub labels: Arc<[WallLabel]>,
}

/// One screen's copy of the scene, as it was at one moment.
#[derive(Clone)]
pub struct WallScene {
    /// What can be drawn.
    pub content: Arc<SiteContent>,
    /// The effective document.
    pub document: Arc<Document>,
    /// Only the settings that a [`WallCamera`] lacks are read.
    pub view: ViewState,
    /// This machine's settings.
    pub machine: MachineSettings,
}

impl WallScene {
    /// Whether both have the same content and the same document.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.content, &other.content)
            && (Arc::ptr_eq(&self.document, &other.document) || self.document == other.document)
    }
}

impl WallCamera {
    /// `None` if the view has no pose yet.
    pub fn of(view: &ViewState) -> Option<Self> {
        Some(Self { pose: view.pose?, lens: view.lens, exaggeration: view.exaggeration })
    }

    /// The viewpoint of a whole wall of `wall_size` pixels. `view` gives the curvature.
    pub fn viewpoint(&self, view: &ViewState, wall_size: UVec2) -> Viewpoint {
        let mut view = view.clone();
        view.lens = self.lens;
        view.exaggeration = self.exaggeration;
        Viewpoint::from_pose(self.pose, &view, wall_size)
    }
}

impl WallFrame {
    /// `error_px` is the mesh error of the finished picture.
    pub(super) fn quality(&self, error_px: f64) -> Quality {
        // Surfels that followed one screen's region would differ from those of the next screen.
        let spared = QualityCuts { surfels: true, ..self.moving_quality.spared };
        let moving = Quality { spared, ..self.moving_quality };
        match self.stage {
            WallStage::Moving => moving,
            WallStage::Sharp => Refinement::Sharp.quality(error_px, moving),
            WallStage::Final => Quality::highest(error_px),
        }
    }
}

/// The best moving quality that is no better than either of these in any respect.
pub fn coarsest_quality(a: Quality, b: Quality) -> Quality {
    let pixel_size = a.pixel_size.max(b.pixel_size);
    Quality {
        pixel_size,
        error_px: screen_error_px(&a).max(screen_error_px(&b)) / f64::from(pixel_size),
        taps: a.taps.min(b.taps),
        light_stride: a.light_stride.max(b.light_stride),
        spared: QualityCuts {
            surfels: a.spared.surfels || b.spared.surfels,
            detail_textures: a.spared.detail_textures || b.spared.detail_textures,
            object_shadows: a.spared.object_shadows || b.spared.object_shadows,
            object_halvings: a.spared.object_halvings.max(b.spared.object_halvings),
            crowded_lines: a.spared.crowded_lines.max(b.spared.crowded_lines),
        },
        ..a
    }
}

/// Whether a governor could have chosen this quality. Check one that comes from another machine before drawing with it.
pub fn is_moving_quality(quality: &Quality) -> bool {
    // Dividing an error by the pixel size and multiplying it again may round it.
    let errors_px = MachineSettings::ERROR_PX.start() * 0.99..=MachineSettings::ERROR_PX.end() * 1.01;
    (1..=MAX_PIXEL_SIZE).contains(&quality.pixel_size)
        && errors_px.contains(&screen_error_px(quality))
        && quality.samples == 1
        && (1..=8).contains(&quality.taps)
        && [1, 2, 4].contains(&quality.light_stride)
        && quality.spared.object_halvings <= 2
        && quality.spared.crowded_lines <= 3
}

//! The part of a view that navigation changes.

use escarp_plan::Viewpoint;
use escarp_scene::{CameraPose, Lens, ViewState};

/// The camera's pose, and the zoom of an orthographic view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraState {
    /// The camera's position and orientation.
    pub pose: CameraPose,
    /// The distance that an orthographic image covers from top to bottom. `None` in a perspective view.
    pub orthographic_height_m: Option<f64>,
}

impl CameraState {
    /// The state of a camera at `pose` that has this lens.
    pub fn new(pose: CameraPose, lens: &Lens) -> Self {
        Self { pose, orthographic_height_m: lens.orthographic_height_m.filter(|_| lens.orthographic) }
    }

    /// Sets the view's pose, and its orthographic height if this state has one.
    pub fn apply_to(self, view: &mut ViewState) {
        view.pose = Some(self.pose);
        let Some(height_m) = self.orthographic_height_m else { return };
        // Converting a height to a viewpoint and back rounds it. That must not count as a change, or a camera at rest
        // would be redrawn in every frame.
        if view.lens.orthographic_height_m.is_none_or(|old_m| (height_m / old_m - 1.0).abs() > 1e-12) {
            let (min_m, max_m) = Lens::ORTHOGRAPHIC_HEIGHT_M.into_inner();
            view.lens.orthographic_height_m = Some(height_m.clamp(min_m, max_m));
        }
    }
}

impl From<Viewpoint> for CameraState {
    fn from(viewpoint: Viewpoint) -> Self {
        Self { pose: viewpoint.pose(), orthographic_height_m: viewpoint.orthographic_height_m() }
    }
}

impl From<CameraPose> for CameraState {
    fn from(pose: CameraPose) -> Self {
        Self { pose, orthographic_height_m: None }
    }
}

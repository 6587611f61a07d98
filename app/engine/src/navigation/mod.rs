//! Camera navigation. Each movement is a function from one [`Viewpoint`] to the next, and needs no window.
//!
//! Every movement keeps the camera's roll. In an orthographic view, zooming changes the height that the image covers,
//! and the eye stays near the ground at the image's centre. [`CameraState`] stores a movement's result in the view.
//!
//! ```
//! use escarp_core::ScenePos;
//! use escarp_engine::navigation::{CameraState, zoom};
//! use escarp_plan::Viewpoint;
//! use escarp_scene::{CameraPose, ViewState};
//! use glam::{DVec3, UVec2};
//!
//! let mut view = ViewState::default();
//! let pose = CameraPose { eye: DVec3::Z * 1000.0, pitch: -90.0, ..CameraPose::default() };
//! let viewpoint = Viewpoint::from_pose(pose, &view, UVec2::new(800, 600));
//! CameraState::from(zoom(viewpoint, ScenePos(DVec3::ZERO), 0.5, 1e6)).apply_to(&mut view);
//! assert_eq!(view.pose.map(|pose| pose.eye.z), Some(500.0));
//! ```

mod camera_state;
mod first_person;
mod flight;
mod framing;
mod orbit;
#[cfg(test)]
mod tests;

pub use camera_state::CameraState;
use escarp_core::{Rect, ScenePos};
use escarp_plan::Viewpoint;
use escarp_scene::Camera;
pub use first_person::{EYE_HEIGHT_M, MoveInput, fly, look, stand, walk};
pub use flight::Flight;
pub use framing::{at_same_scale, look_at, move_anchor, overview, overview_from, unit_grid};
use glam::DVec2;
pub use orbit::{PanDrag, pivot_in_sky, rotate, zoom};

/// The minimum height of an orbiting or flying camera above the terrain, after exaggeration.
const MIN_CLEARANCE_M: f64 = 1.5;
/// A perspective camera looks at most this many degrees up or down.
const MAX_PITCH: f64 = 89.9;
/// A lens whose focal length is more than this many image heights has nearly parallel rays.
const PARALLEL_FOCAL_RATIO: f64 = 500.0;

/// A function from a position to the unexaggerated terrain height, or `None` if there is none.
pub trait HeightQuery: Fn(ScenePos<DVec2>) -> Option<f64> {}

impl<F: Fn(ScenePos<DVec2>) -> Option<f64>> HeightQuery for F {}

/// Raises the camera, if necessary, to just above the terrain. An orthographic view is left alone, because it also
/// draws what is behind its eye.
pub fn keep_above_terrain(viewpoint: Viewpoint, terrain_height: &impl HeightQuery) -> Viewpoint {
    if viewpoint.is_orthographic() {
        return viewpoint;
    }
    let eye = viewpoint.camera.eye;
    let min_clearance = MIN_CLEARANCE_M / viewpoint.exaggeration;
    let min_z = terrain_height(ScenePos(eye).xy()).map_or(eye.z, |height| height + min_clearance);
    viewpoint.with_camera(Camera { eye: eye.with_z(eye.z.max(min_z)), ..viewpoint.camera })
}

/// The distance from the eye to the terrain below it, or to the nearest edge of the site if the eye is outside. Over
/// a void, the height at the centre of the site is used. For an orthographic view, it is the height of the image.
pub fn clearance_m(viewpoint: &Viewpoint, site_extent: Rect, terrain_height: &impl HeightQuery) -> f64 {
    viewpoint.orthographic_height_m().unwrap_or_else(|| {
        let nearest = site_extent.nearest(viewpoint.camera.eye.truncate());
        let height = [nearest, site_extent.center()].map(ScenePos).into_iter().find_map(terrain_height).unwrap_or(0.0);
        viewpoint.to_relative(nearest.extend(height)).length()
    })
}

/// Whether the view looks straight down with parallel or nearly parallel rays, as a map does.
pub fn is_top_down(viewpoint: &Viewpoint) -> bool {
    let has_long_lens = viewpoint.focal_px > PARALLEL_FOCAL_RATIO * f64::from(viewpoint.size.y);
    viewpoint.camera.pitch == -90.0 && (viewpoint.is_orthographic() || has_long_lens)
}

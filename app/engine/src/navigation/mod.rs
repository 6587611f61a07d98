//! Camera navigation. Each movement is a function from one viewpoint to the next, and needs no window.

mod first_person;
mod flight;
mod framing;
mod orbit;

use escarp_data::scene::Camera;
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
pub use first_person::{EYE_HEIGHT_M, MoveInput, fly, look, stand, walk};
pub use flight::Flight;
pub use framing::{at_same_scale, overview, overview_from, unit_grid};
use glam::DVec2;
pub use orbit::{Grab, rotate, zoom};

/// The minimum height of an orbiting or flying camera above the terrain, after exaggeration.
const MIN_CLEARANCE_M: f64 = 1.5;
const MAX_PITCH: f64 = 89.9;

/// A function from a position in scene coordinates to the unexaggerated terrain height, or `None` if there is none.
pub trait HeightQuery: Fn(DVec2) -> Option<f64> {}

impl<F: Fn(DVec2) -> Option<f64>> HeightQuery for F {}

/// Raises the camera, if necessary, to at least [`MIN_CLEARANCE_M`] above the terrain.
pub fn keep_above_terrain(viewpoint: Viewpoint, terrain_height: &impl HeightQuery) -> Viewpoint {
    let eye = viewpoint.camera.eye;
    let min_clearance = MIN_CLEARANCE_M / viewpoint.exaggeration;
    let min_z = terrain_height(eye.truncate()).map_or(eye.z, |height| height + min_clearance);
    viewpoint.with_camera(Camera { eye: eye.with_z(eye.z.max(min_z)), ..viewpoint.camera })
}

/// The distance from the eye to the terrain below it, or to the nearest edge of the site if the eye is outside. Over
/// a void, the height at the centre of the site is used.
pub fn clearance_m(viewpoint: &Viewpoint, site_extent: Rect, terrain_height: &impl HeightQuery) -> f64 {
    let nearest = site_extent.nearest(viewpoint.camera.eye.truncate());
    let height = terrain_height(nearest).or_else(|| terrain_height(site_extent.center())).unwrap_or(0.0);
    viewpoint.to_relative(nearest.extend(height)).length()
}

#[cfg(test)]
mod tests;

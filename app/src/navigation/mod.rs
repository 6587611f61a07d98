//! The ways to move the camera. Each takes a viewpoint and gives the next, with no window in sight.

mod first_person;
mod flight;
mod framing;
mod orbit;

use escarp_data::scene::Camera;
use escarp_data::space::Rect;
use escarp_render::Viewpoint;
pub use first_person::{EYE_HEIGHT_M, Stride, fly, look, stand, walk};
pub use flight::Flight;
pub use framing::{at_same_scale, overview, overview_from, probes};
use glam::DVec2;
pub use orbit::{Grab, rotate, zoom};

/// The nearest that an orbiting or flying camera comes to the ground, as it is drawn.
const LEAST_CLEARANCE_M: f64 = 1.5;
const STEEPEST_PITCH: f64 = 89.9;

/// The true height of the ground at a place in the scene, if there is ground there.
pub trait Heights: Fn(DVec2) -> Option<f64> {}

impl<F: Fn(DVec2) -> Option<f64>> Heights for F {}

pub fn above_ground(viewpoint: Viewpoint, ground: &impl Heights) -> Viewpoint {
    let eye = viewpoint.camera.eye;
    let least = ground(eye.truncate()).map_or(eye.z, |height| height + LEAST_CLEARANCE_M / viewpoint.exaggeration);
    viewpoint.with_camera(Camera { eye: eye.with_z(eye.z.max(least)), ..viewpoint.camera })
}

/// From the eye to the ground below it, or to the nearest edge. A void is as high as the middle of the site.
pub fn clearance_m(viewpoint: &Viewpoint, site: Rect, ground: &impl Heights) -> f64 {
    let nearest = site.nearest(viewpoint.camera.eye.truncate());
    viewpoint.relative(nearest.extend(ground(nearest).or_else(|| ground(site.center())).unwrap_or(0.0))).length()
}

#[cfg(test)]
mod tests;

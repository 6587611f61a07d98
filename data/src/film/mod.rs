//! Camera animation: interpolates the keyframes of a [`CameraPath`](escarp_scene::CameraPath), and generates
//! common kinds of path.

mod generate;
mod route;
mod spline;
#[cfg(test)]
mod tests;

pub use generate::{find_line, fixed_camera, follow_line, line_of_layer, orbit_around, tour_views};
pub use route::{FilmPose, Route};

#[cfg(not(without_compat))]
pub use crate::compat::film::*;

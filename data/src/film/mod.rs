//! Camera animation: interpolates the keyframes of a [`Film`](crate::scene::Film), and generates common kinds of film.

mod generate;
mod route;
mod spline;
#[cfg(test)]
mod tests;

pub use generate::{find_line, fixed_camera, follow_line, orbit, tour};
pub use route::{Pose, Route};

//! Moving the camera through a scene's [`Film`](crate::scene::Film), and the ready-made ways to lay one out.

mod curve;
mod plans;
mod route;
#[cfg(test)]
mod tests;

pub use plans::{follow, hold, line_named, orbit, tour};
pub use route::{Pose, Route};

//! Camera animation: interpolates the keyframes of a [`Film`](crate::scene::Film), and generates common kinds of film.

mod curve;
mod plans;
mod route;
#[cfg(test)]
mod tests;

pub use plans::{follow, hold, line_named, orbit, tour};
pub use route::{Pose, Route};

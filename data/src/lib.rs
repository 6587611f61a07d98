//! Everything Escarp knows about a place, with no window and no graphics device.
//!
//! Data flows one way. A [`scene::Scene`] names files; each opens as a [`source`]; a
//! [`site::Site`] places the sources in one [`space`] and cuts them into a [`pyramid`] of tiles;
//! features become [`vector`] tiles and [`objects`]; [`paging`] keeps the tiles that a view wants in memory.

pub mod demo;
mod error;
pub mod objects;
pub mod paging;
pub mod pyramid;
pub mod scene;
pub mod site;
pub mod source;
pub mod space;
pub mod vector;

pub use error::{Error, Result};

/// How many threads share a job that should use every core.
fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

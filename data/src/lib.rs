//! Everything Escarp knows about a place, with no window and no graphics device.
//!
//! Data flows one way. A [`scene::Scene`] names files; each opens as a [`source`]; a
//! [`site::Site`] places the sources in one [`space`] and cuts them into a [`pyramid`] of tiles;
//! features become [`vector`] tiles and [`objects`]; [`paging`] keeps the tiles that a view wants in memory.
//! [`analysis`] measures the terrain from the sources themselves. [`film`] moves the camera, and [`export`] writes
//! pictures and models.

pub mod analysis;
pub mod demo;
mod error;
pub mod export;
pub mod film;
pub mod objects;
pub mod paging;
pub mod pyramid;
pub mod scene;
pub mod site;
pub mod source;
pub mod space;
mod threads;
pub mod vector;

pub use error::{Error, Result};
pub use threads::give_way_to_frames;
use threads::{core_count, in_parallel};

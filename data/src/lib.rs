//! Escarp's geospatial data: reading, tiling, analysis and export. Needs no window and no graphics device.
//!
//! Data flows in one direction:
//!
//! 1. A [`scene::Scene`] lists the files and their settings.
//! 2. Each file is opened as a [`source`].
//! 3. A [`site::Site`] projects the sources into one coordinate [`space`], and cuts rasters into a [`pyramid`] of
//!    tiles. Features become [`vector`] tiles and 3D [`objects`].
//! 4. [`paging`] keeps the tiles that a view needs in memory.
//!
//! [`analysis`] measures the terrain directly from the sources. [`film`] animates the camera, and [`export`] writes
//! images and 3D models.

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
pub use threads::lower_thread_priority;
use threads::{core_count, parallel_map};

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
mod cache;
#[deprecated(note = "kept for programs that were written against release 0.1")]
mod compat;
pub mod demo;
mod driver;
pub mod export;
pub mod film;
pub mod objects;
pub mod paging;
pub mod pyramid;
pub mod scene;
pub mod site;
pub mod source;
pub mod space;
pub mod vector;

use escarp_core::core_count;
pub use escarp_core::{Error, Result, lower_thread_priority};

/// TEMPORARY: use rayon.
#[deprecated]
fn parallel_map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    use rayon::prelude::*;
    escarp_core::run_pass({
        let work = &work;
        move || items.par_iter().with_max_len(1).map(work).collect()
    })
}

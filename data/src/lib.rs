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
pub mod vector;

pub use error::{Error, Result};

/// How many threads share a job that should use every core.
fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Maps on all cores, and keeps the order.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(core_count()).max(1));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| share.iter().map(&work).collect::<Vec<_>>())).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

//! A site made from formulas and a backend that draws nothing, so that tests need no files and no device.

mod backend;
mod rasterizer;
mod site;

pub use backend::{FakeBackend, pixel_color};
pub use rasterizer::{TerrainHit, rasterize_terrain};
pub use site::{FakeSite, GRID, height_m};

//! The render and compute passes. They run in this order: terrain, skirts, objects, surfels, lines, labels, shadows,
//! ambient light and shading.

mod daylight;
mod globals;
mod labels;
mod lines;
mod objects;
pub mod picture;
mod pipeline;
mod recorder;
mod shaders;
mod steps;
mod surfels;
mod terrain;
mod walls;

pub use daylight::DaylightUniforms;
pub use globals::Globals;
pub use labels::LabelPass;
pub use lines::LinePass;
pub use objects::ObjectPass;
pub use pipeline::Pipelines;
pub use recorder::{Pace, Recorder};
pub use steps::{PassTimes, Steps};
pub use surfels::{Surfels, tile_px};
pub use terrain::{TerrainPass, lattice_level};
pub use walls::draw_walls;

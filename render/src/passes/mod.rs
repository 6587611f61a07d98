//! The render and compute passes. They run in this order: terrain, skirts, objects, surfels, lines, labels, shadows,
//! ambient light and shading.

mod daylight;
mod globals;
mod labels;
mod lines;
mod objects;
mod pipeline;
mod recorder;
mod shaders;
pub mod shading;
mod skirts;
mod submissions;
mod surfels;
mod terrain;

pub use daylight::LightResources;
pub use globals::Globals;
pub use labels::LabelPass;
pub use lines::LinePass;
pub use objects::ObjectPass;
pub use pipeline::PipelineCache;
pub use recorder::{FrameRecorder, SubmitMode};
pub use skirts::draw_skirts;
pub use submissions::{PassTimes, SubmissionQueue};
pub use surfels::{Surfels, screen_tile_px};
pub use terrain::{TerrainPass, shader_level};

//! The render and compute passes. They run in this order: terrain, skirts, objects, surfels, lines, labels, shadows,
//! ambient light and shading.

mod globals;
mod labels;
mod light;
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

pub use globals::GlobalsBuffer;
pub use labels::LabelPass;
pub use light::LightResources;
pub use lines::LinePass;
pub use objects::ObjectPass;
pub use pipeline::PipelineCache;
pub use recorder::FrameRecorder;
pub use skirts::draw_skirts;
pub use submissions::SubmissionQueue;
pub use surfels::Surfels;
pub use terrain::TerrainPass;

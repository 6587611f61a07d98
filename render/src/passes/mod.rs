//! The render passes, one file each, in the order in which they run: terrain, walls, lines, lighting.

mod globals;
mod lighting;
mod lines;
mod pipeline;
mod shaders;
mod terrain;
mod walls;

pub use globals::Globals;
pub use lighting::LightingPass;
pub use lines::LinePass;
pub use terrain::TerrainPass;
pub use walls::WallPass;

//! Draws the terrain, the skirts and the objects into the G-buffer of one band of rows.
//!
//! Each kind of geometry is first *binned*: every piece is listed under the bands that it reaches. A band then draws its
//! own list, so no two cores write the same pixels.

mod band;
mod clipping;
mod object_surface;
mod objects;
mod skirts;
mod terrain;
mod terrain_textures;
#[cfg(test)]
mod tests;
mod trees;
mod triangles;

pub use band::{BAND_ROWS, BandArea, BandLists, GBufferBand, SurfaceId};
pub use objects::BinnedObjects;
pub use skirts::draw_skirts;
pub use terrain::BinnedTerrain;
pub use terrain_textures::{BlockTextures, MappedTile};
pub use trees::BinnedTrees;
pub use triangles::{Faces, rasterize};

//! Writers for exported files: images with their map decorations, 3D models, and tiles for web maps.

mod decorations;
mod embedded_view;
mod glb;
mod image_writer;
mod jpeg;
mod legend;
mod merged_objects;
mod overlay_box;
mod stl;
mod web_tiles;
pub(crate) mod xmp;

pub use decorations::{DecorationData, Decorations, ScaleBar};
pub use embedded_view::EmbeddedView;
pub use glb::{TerrainTexture, write_glb};
pub use image_writer::{Format, ImageGeoreference, ImageWriter};
pub use legend::{LegendEntry, legend_entries};
pub use merged_objects::MergedObjects;
pub use overlay_box::OverlayBox;
pub use stl::{StlOptions, write_stl};
pub use web_tiles::{WEB_TILE_PIXELS, WebTileImage, WebTileKind, WebTileSet, WebTiles, XyzTile};

#[cfg(not(without_compat))]
pub use crate::compat::export::*;

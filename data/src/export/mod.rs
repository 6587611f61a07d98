//! Writers for exported files: images with their map decorations, and 3D models.

mod decorations;
mod embedded_view;
mod glb;
mod image_writer;
mod jpeg;
mod legend;
mod merged_objects;
mod overlay_box;
mod stl;
pub(crate) mod xmp;

pub use decorations::{DecorationData, Decorations, ScaleBar};
pub use embedded_view::EmbeddedView;
pub use glb::{TerrainTexture, write_glb};
pub use image_writer::{Format, ImageGeoreference, ImageWriter};
pub use legend::{LegendEntry, legend_entries};
pub use merged_objects::MergedObjects;
pub use overlay_box::OverlayBox;
pub use stl::{StlOptions, write_stl};

#[cfg(not(without_compat))]
pub use crate::compat::export::*;

//! The compact forms in which features and pictures are served, and the compressed columns that they and models
//! are written in.
//!
//! What is unpacked may come from any server, so each reader checks sizes before it allocates, and gives `None` for
//! bytes that no writer would have made. docs/protocol.md describes the formats.

mod columns;
mod coordinates;
mod features;
mod image;
mod part_file;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use columns::{ColumnReader, ColumnWriter};
pub(crate) use features::{Decimals, FeaturePacker, estimated_bytes, unpack_features};
pub(crate) use image::PackedImage;
pub(crate) use part_file::PartFile;

/// Raise this when the same table or model starts to be packed as other bytes, so that servers do not mix the two.
pub(crate) const PACKING_VERSION: u32 = 1;

//! Selects the lines, labels and objects that a view shows.

mod cull;
mod draping;
mod fleets;
mod label_layout;
mod labels;
mod line_path;
mod line_style;
mod objects;
mod served_models;
mod strokes;

pub(crate) use cull::CullContext;
use escarp_core::LayerId;
use escarp_scene::ItemId;
pub use label_layout::LabelLayout;
pub(crate) use labels::LabelPlacer;
pub use line_style::Stroke;
pub(crate) use line_style::max_stroke_width_px;
pub use objects::PlacedGroup;
pub(crate) use objects::{DrawInstance, ObjectSelection};
pub(crate) use strokes::{StrokeBuilder, StrokeOwners};

/// The feature, model or item that picking found under a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PickTarget {
    /// A vector feature. `row` is its index among the features that pass the layer's filter.
    Feature { layer: LayerId, row: u32 },
    /// One placed copy of a model. `copy` is its index among the layer's copies.
    Model { layer: LayerId, copy: usize },
    /// An item of the scene, such as a measurement.
    Item(ItemId),
}

//! Selects the lines, labels and objects that a view shows. All of this runs on the CPU.

mod cover;
mod labels;
mod lettering;
mod objects;
mod pen;
mod strokes;

pub(crate) use cover::Sight;
use escarp_data::scene::{ItemId, LayerId};
pub(crate) use labels::Labels;
pub use lettering::Lettering;
pub(crate) use objects::{Drawn, Objects};
pub(crate) use pen::{Stroke, widest_stroke_px};
pub(crate) use strokes::Strokes;

/// The feature, model or item that picking found under a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    /// A vector feature. `row` is its index among the features that pass the layer's filter.
    Feature { layer: LayerId, row: u32 },
    /// One placed copy of a model. `copy` is its index among the layer's copies.
    Model { layer: LayerId, copy: usize },
    /// An item of the scene, such as a measurement.
    Item(ItemId),
}

//! Which lines, labels and objects a view shows, worked out with no graphics device.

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

/// What lies under a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    /// By its place among the features that pass the layer's filter.
    Feature {
        layer: LayerId,
        row: u32,
    },
    /// One copy of a model.
    Model {
        layer: LayerId,
        copy: usize,
    },
    Item(ItemId),
}

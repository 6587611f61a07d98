//! The lines and labels of scene items. These are few and change often, so they are drawn directly, without tiles.

use escarp_scene::ItemId;

use super::{Label, Segment};

/// The lines and labels that are drawn for scene items.
#[derive(Clone, Default)]
pub struct ItemOverlay {
    /// The lines of the items.
    pub traces: Vec<OverlayLine>,
    pub labels: Vec<Label>,
}

/// Line segments of one scene item that share a width and a dash length.
#[derive(Clone)]
pub struct OverlayLine {
    pub item: ItemId,
    /// Every segment has its `color` set.
    pub segments: Vec<Segment>,
    /// Whether the segments' heights are relative to the terrain.
    pub is_seated: bool,
    pub width_px: f64,
    pub dash_px: f64,
}

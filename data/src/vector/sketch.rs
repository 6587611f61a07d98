//! Lines and labels that are few and change often, so they are drawn whole and never cut into tiles.

use super::{Label, Segment};
use crate::scene::ItemId;

#[derive(Clone, Default)]
pub struct Sketch {
    pub traces: Vec<Trace>,
    pub labels: Vec<Label>,
}

#[derive(Clone)]
pub struct Trace {
    pub item: ItemId,
    /// Each has a colour.
    pub segments: Vec<Segment>,
    /// Whether their heights count from the ground.
    pub is_seated: bool,
    pub width_px: f64,
    pub dash_px: f64,
}

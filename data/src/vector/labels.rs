//! Builds a tile of labels. The tile is divided into squares, and the highest-ranked label in each is rasterised.
//!
//! The best label of a square is also the best of the child square that contains it, so zooming in only adds labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::primitives::{LabelAnchor, Primitive};
use super::{Sprite, TileQuery};
use crate::Result;
use crate::scene::Altitude;

const SQUARES_ACROSS: f64 = 8.0;

/// A rasterised label and its anchor.
#[derive(Clone)]
pub struct Label {
    /// The anchor's position in scene coordinates.
    pub at: DVec3,
    /// Whether the anchor's height is relative to the terrain.
    pub is_seated: bool,
    /// Whether the text is drawn above the anchor rather than centred on it.
    pub is_raised: bool,
    /// The label's priority. When two labels collide, the label with the higher rank is shown.
    pub rank: f32,
    /// The row of the source feature.
    pub row: u32,
    pub sprite: Arc<Sprite>,
}

/// Builds the labels of a tile. The flag is true if no label in the tile's area was omitted.
pub(super) fn build(query: &TileQuery, size_px: f32) -> Result<(Vec<Label>, bool)> {
    let mut best_by_square = BTreeMap::<_, Primitive<LabelAnchor>>::new();
    let mut count = 0;
    for anchor in query.index.labels.query(query.area, 0.0) {
        let anchor = anchor?;
        let position = anchor.shape.position.truncate();
        if !query.owns(position) {
            continue;
        }
        count += 1;
        let square = ((position - query.area.min) / query.area.size() * SQUARES_ACROSS).as_ivec2().to_array();
        if best_by_square.get(&square).is_none_or(|best| best.shape.rank < anchor.shape.rank) {
            best_by_square.insert(square, anchor);
        }
    }
    let rasterize = |anchor: Primitive<LabelAnchor>| Label {
        at: anchor.shape.position,
        is_seated: anchor.altitude != Altitude::Absolute,
        is_raised: anchor.shape.is_raised,
        rank: anchor.shape.rank,
        row: anchor.row,
        sprite: Arc::new(Sprite::new(&anchor.shape.text, size_px)),
    };
    let has_all_labels = best_by_square.len() == count;
    Ok((best_by_square.into_values().map(rasterize).collect(), has_all_labels))
}

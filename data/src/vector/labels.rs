//! Builds a tile of labels. The tile is divided into squares, and the highest-ranked label in each is rasterised.
//!
//! The best label of a square is also the best of the child square that contains it, so zooming in only adds labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use escarp_core::Result;
use escarp_scene::Altitude;
use escarp_tiles::{Label, Sprite};

use super::TileQuery;
use super::primitives::{LabelAnchor, Primitive};

const SQUARES_ACROSS: f64 = 8.0;

/// Builds the labels of a tile. The flag is true if no label in the tile's area was omitted.
pub(super) fn build(query: &TileQuery, size_px: f32) -> Result<(Vec<Label>, bool)> {
    let mut best_by_square = BTreeMap::<_, Primitive<LabelAnchor>>::new();
    let mut count = 0;
    for anchor in query.index.labels.query(query.area) {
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

//! A tile of labels: the highest in rank of each of its squares, lettered.
//!
//! A label that leads a square also leads its quarter of it, so coming nearer only ever adds labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::marks::{Mark, Tag};
use super::{Cut, Sprite};
use crate::Result;
use crate::scene::Altitude;

const SQUARES_ACROSS: f64 = 8.0;

#[derive(Clone)]
pub struct Label {
    /// In scene coordinates.
    pub at: DVec3,
    /// Whether its height counts from the ground.
    pub is_seated: bool,
    /// Whether it stands over its place, and not on it.
    pub is_raised: bool,
    pub rank: f32,
    pub row: u32,
    pub sprite: Arc<Sprite>,
}

/// Also says whether these are all that there are.
pub(super) fn cut(cut: &Cut, size_px: f32) -> Result<(Vec<Label>, bool)> {
    let (mut leaders, mut count) = (BTreeMap::<_, Mark<Tag>>::new(), 0);
    for mark in cut.catalog.tags.near(cut.area, 0.0) {
        let mark = mark?;
        let at = mark.shape.at.truncate();
        let square = ((at - cut.area.min) / cut.area.size() * SQUARES_ACROSS).as_ivec2().to_array();
        count += usize::from(cut.owns(at));
        if cut.owns(at) && leaders.get(&square).is_none_or(|leader| leader.shape.rank < mark.shape.rank) {
            leaders.insert(square, mark);
        }
    }
    let label = |Mark { row, altitude, shape: Tag { at, text, rank, is_raised }, .. }| {
        let sprite = Arc::new(Sprite::of(&text, size_px));
        Label { at, is_seated: altitude != Altitude::Absolute, is_raised, rank, row, sprite }
    };
    let is_whole = leaders.len() == count;
    Ok((leaders.into_values().map(label).collect(), is_whole))
}

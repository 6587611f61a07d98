//! The result of label placement. Labels are anchored in scene coordinates, so nearby views can reuse a layout.

use std::sync::Arc;

use escarp_core::{LayerId, ScenePos};
use escarp_tiles::Sprite;
use glam::{DVec2, DVec3};

use crate::FrameRequest;

/// The gap between a raised label's bottom edge and its anchor, in style pixels.
const RAISED_GAP_PX: f64 = 5.0;

/// Identifies a label across frames: its layer (`None` for an item's label), its feature's row, and the bits of its
/// anchor's x and y.
pub(super) type LabelKey = (Option<LayerId>, u32, [u64; 2]);

#[derive(Clone)]
pub(crate) struct PlacedLabel {
    /// The anchor, in scene coordinates.
    pub anchor: DVec3,
    /// Whether the label is drawn above its anchor, and not centred on it.
    pub is_raised: bool,
    pub sprite: Arc<Sprite>,
    pub opacity: f32,
    pub(super) key: LabelKey,
}

/// The labels that were placed for one view.
#[derive(Clone, Default)]
pub struct LabelLayout(pub(crate) Vec<PlacedLabel>);

impl LabelLayout {
    /// A layout that was made elsewhere, from what [`Self::labels`] gave there.
    pub fn from_labels(labels: impl IntoIterator<Item = (ScenePos, Arc<Sprite>, bool)>) -> Self {
        let place = |(row, (ScenePos(anchor), sprite, is_raised)): (u32, (ScenePos, _, _))| {
            let key = (None, row, [anchor.x, anchor.y].map(f64::to_bits));
            PlacedLabel { anchor, is_raised, sprite, opacity: 1.0, key }
        };
        Self((0..).zip(labels).map(place).collect())
    }

    /// Each label's anchor and sprite, and whether it is drawn above its anchor and not centred on it.
    pub fn labels(&self) -> impl Iterator<Item = (ScenePos, &Sprite, bool)> {
        self.0.iter().map(|label| (ScenePos(label.anchor), &*label.sprite, label.is_raised))
    }

    /// Interpolates from this layout, at `fraction` 0, to `next`, at 1. Labels that are only in this layout fade out,
    /// and labels that are only in `next` fade in.
    pub fn interpolate(&self, next: &Self, fraction: f64) -> Self {
        let fraction = fraction as f32;
        let existing = self.0.iter().map(|label| match next.find(label.key) {
            Some(next_label) => {
                PlacedLabel { anchor: label.anchor.lerp(next_label.anchor, fraction.into()), ..label.clone() }
            }
            None => PlacedLabel { opacity: 1.0 - fraction, ..label.clone() },
        });
        let added = next.0.iter().filter(|label| self.find(label.key).is_none());
        Self(existing.chain(added.map(|label| PlacedLabel { opacity: fraction, ..label.clone() })).collect())
    }

    pub(super) fn find(&self, key: LabelKey) -> Option<&PlacedLabel> {
        self.0.iter().find(|label| label.key == key)
    }
}

impl PlacedLabel {
    /// The label's top left corner, given its `size`, both in rendered pixels. `None` if the anchor is behind the eye.
    pub fn top_left(&self, request: &FrameRequest, size: DVec2) -> Option<DVec2> {
        let above_px = if self.is_raised { size.y + RAISED_GAP_PX * request.px_per_style_px() } else { size.y / 2.0 };
        Some(request.viewpoint.pixel_of(ScenePos(self.anchor))? - DVec2::new(size.x / 2.0, above_px))
    }
}

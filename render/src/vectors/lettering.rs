//! The result of label placement. Labels are anchored in scene coordinates, so a layout also serves nearby views.

use std::sync::Arc;

use escarp_data::scene::LayerId;
use escarp_data::vector::Sprite;
use glam::{DVec2, DVec3};

use crate::Shot;
use crate::viewpoint::NEAR_M;

/// The gap between a raised label's bottom edge and its anchor, in style pixels.
const RAISE_PX: f64 = 5.0;

/// Identifies a label across frames: its layer (`None` for an item's label), its feature's row, and the bits of its
/// anchor's x and y.
pub(super) type Identity = (Option<LayerId>, u32, [u64; 2]);

#[derive(Clone)]
pub(crate) struct Placed {
    /// The anchor, in scene coordinates.
    pub at: DVec3,
    /// Whether the label is drawn above its anchor, and not centred on it.
    pub is_raised: bool,
    pub sprite: Arc<Sprite>,
    pub opacity: f32,
    pub(super) identity: Identity,
}

/// The labels that were placed for one view.
#[derive(Clone, Default)]
pub struct Lettering(pub(crate) Vec<Placed>);

impl Lettering {
    /// Interpolates from this layout, at `fraction` 0, to `next`, at 1. Labels that are only in this layout fade out,
    /// and labels that are only in `next` fade in.
    pub fn toward(&self, next: &Self, fraction: f64) -> Self {
        let fraction = fraction as f32;
        let existing = self.0.iter().map(|label| match next.find(label.identity) {
            Some(next_label) => Placed { at: label.at.lerp(next_label.at, fraction.into()), ..label.clone() },
            None => Placed { opacity: 1.0 - fraction, ..label.clone() },
        });
        let added = next.0.iter().filter(|label| self.find(label.identity).is_none());
        Self(existing.chain(added.map(|label| Placed { opacity: fraction, ..label.clone() })).collect())
    }

    pub(super) fn find(&self, key: Identity) -> Option<&Placed> {
        self.0.iter().find(|label| label.identity == key)
    }
}

impl Placed {
    /// The label's top left corner, given its `size`, both in rendered pixels. `None` if the anchor is behind the eye.
    pub fn corner(&self, request: &Shot, size: DVec2) -> Option<DVec2> {
        let view_pos = request.viewpoint.in_view(request.viewpoint.relative(self.at));
        let above_px = if self.is_raised { size.y + RAISE_PX * request.style_px() } else { size.y / 2.0 };
        (view_pos.z > NEAR_M).then(|| request.viewpoint.pixel(view_pos) - DVec2::new(size.x / 2.0, above_px))
    }
}

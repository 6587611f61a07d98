//! The labels that were chosen for a view. They keep to their places in any view near it.

use std::sync::Arc;

use escarp_data::scene::LayerId;
use escarp_data::vector::Sprite;
use glam::{DVec2, DVec3};

use crate::Shot;
use crate::viewpoint::NEAR_M;

/// A raised label's foot is this far above its place, in a style's pixels.
const RAISE_PX: f64 = 5.0;

/// Its layer, which an item's label lacks, its row and its place.
pub(super) type Identity = (Option<LayerId>, u32, [u64; 2]);

#[derive(Clone)]
pub(crate) struct Placed {
    /// In scene coordinates.
    pub at: DVec3,
    pub is_raised: bool,
    pub sprite: Arc<Sprite>,
    pub opacity: f32,
    pub(super) identity: Identity,
}

#[derive(Clone, Default)]
pub struct Lettering(pub(crate) Vec<Placed>);

impl Lettering {
    /// Part of the way to another: labels that it lacks fade out, and those that it adds fade in.
    pub fn toward(&self, next: &Self, share: f64) -> Self {
        let share = share as f32;
        let early = self.0.iter().map(|label| match next.find(label.identity) {
            Some(later) => Placed { at: label.at.lerp(later.at, share.into()), ..label.clone() },
            None => Placed { opacity: 1.0 - share, ..label.clone() },
        });
        let late = next.0.iter().filter(|label| self.find(label.identity).is_none());
        Self(early.chain(late.map(|label| Placed { opacity: share, ..label.clone() })).collect())
    }

    pub(super) fn find(&self, identity: Identity) -> Option<&Placed> {
        self.0.iter().find(|label| label.identity == identity)
    }
}

impl Placed {
    /// The top left of it in the picture's pixels, when it is of this size in them. `None` behind the eye.
    pub fn corner(&self, shot: &Shot, size: DVec2) -> Option<DVec2> {
        let in_view = shot.viewpoint.in_view(shot.viewpoint.relative(self.at));
        let above = if self.is_raised { size.y + RAISE_PX * shot.style_px() } else { size.y / 2.0 };
        (in_view.z > NEAR_M).then(|| shot.viewpoint.pixel(in_view) - DVec2::new(size.x / 2.0, above))
    }
}

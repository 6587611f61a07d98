//! Placing labels: in order of rank, each where it collides with none before it and can be seen.
//!
//! One that is shown keeps its turn, and is given more leeway than one that is not, so none flickers.

use std::sync::Arc;

use escarp_data::pyramid::TileId;
use escarp_data::scene::LayerId;
use escarp_data::space::Rect;
use escarp_data::vector::{Content, Kind, Label, Sprite};
use glam::{DVec2, DVec3};
use rustc_hash::FxHashSet;

use super::{Objects, Sight};
use crate::Shot;
use crate::terrain::Drape;
use crate::viewpoint::NEAR_M;

/// The largest that a label tile's cell may look.
const CELL_PX: f64 = 2.5;
/// For a label that is not shown, and for one that is: the gap that it needs about it, and how far
/// above its place the eye must be able to see.
const GAP_PX: [f64; 2] = [7.0, 0.0];
const PEEK_PX: [f64; 2] = [3.0, 7.0];
/// A raised label's foot is this far above its place.
const RAISE_PX: f64 = 5.0;
/// The nearest that one feature's label is repeated.
const REPEAT_PX: f64 = 380.0;

/// An item's label has no layer.
type Identity = (Option<LayerId>, u32, [u64; 2]);

pub struct Placed {
    /// In the screen's pixels, from the middle of the picture.
    pub rect: Rect,
    pub sprite: Arc<Sprite>,
    pub relative: DVec3,
    identity: Identity,
}

#[derive(Default)]
pub struct Labels {
    tiles: Vec<(TileId, LayerId)>,
    pub placed: Vec<Placed>,
}

impl Labels {
    /// Chooses the tiles of each layer, top layer first.
    pub fn select(&mut self, shot: &Shot, sight: &mut Sight) {
        self.tiles.clear();
        for layer in shot.site.vectors.iter().rev() {
            for pyramid in layer.pyramids.iter().filter(|pyramid| matches!(pyramid.kind, Kind::Labels { .. })) {
                let tiles = sight.cover(pyramid, CELL_PX / f64::from(shot.quality.pixel_size), 0.0);
                self.tiles.extend(tiles.into_iter().map(|tile| (tile, layer.id)));
            }
        }
    }

    /// The shot must be of a whole picture.
    pub fn place(&mut self, shot: &Shot, drape: &mut Drape, objects: &Objects) {
        let shown: FxHashSet<_> = self.placed.drain(..).map(|placed| placed.identity).collect();
        let ground = drape.ground;
        let sketched = shot.site.sketch.labels.iter().filter_map(|label| project(label, None, shot, drape));
        let mut candidates: Vec<_> = sketched.map(|placed| (false, 0, 0.0, placed)).collect();
        for (order, tiles) in (1..).zip(self.tiles.chunk_by(|a, b| a.1 == b.1)) {
            for &(tile, layer) in tiles {
                let Some(Content::Labels(labels)) = ground.vector(tile).map(|tile| &tile.content) else { continue };
                let placed =
                    labels.iter().filter_map(|label| Some((label.rank, project(label, Some(layer), shot, drape)?)));
                candidates
                    .extend(placed.map(|(rank, placed)| (!shown.contains(&placed.identity), order, rank, placed)));
            }
        }
        let distance = |placed: &Placed| placed.relative.length_squared();
        candidates.sort_by(|a, b| {
            (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)).then(distance(&a.3).total_cmp(&distance(&b.3)))
        });

        let viewpoint = &shot.viewpoint;
        for (is_new, _, _, label) in candidates {
            let crowds = |other: &Placed| {
                let is_repeat = (other.identity.0, other.identity.1) == (label.identity.0, label.identity.1)
                    && other.rect.center().distance(label.rect.center()) < REPEAT_PX * if is_new { 1.0 } else { 0.7 };
                is_repeat || other.rect.overlaps(label.rect.grown(GAP_PX[usize::from(!is_new)]))
            };
            let px_m = label.relative.length() / viewpoint.focal_px / f64::from(shot.quality.pixel_size);
            let peek = label.relative + DVec3::Z * PEEK_PX[usize::from(!is_new)] * px_m;
            let is_behind_object = || objects.hit(viewpoint, peek, |_| true).is_some_and(|(share, _)| share < 0.95);
            if !self.placed.iter().any(crowds) && !drape.hides(viewpoint, peek) && !is_behind_object() {
                self.placed.push(label);
            }
        }
    }
}

fn project(label: &Label, layer: Option<LayerId>, shot: &Shot, drape: &mut Drape) -> Option<Placed> {
    let (viewpoint, pixel_size) = (&shot.viewpoint, f64::from(shot.quality.pixel_size));
    let seat = if label.is_seated { drape.height(shot.site.grid.to_grid(label.at.truncate()))? } else { 0.0 };
    let relative = viewpoint.relative(label.at + DVec3::Z * seat);
    let in_view = Some(viewpoint.in_view(relative)).filter(|in_view| in_view.z > NEAR_M)?;
    let (half, size) = (viewpoint.size.as_dvec2() / 2.0 * pixel_size, label.sprite.size.as_dvec2());
    let at = viewpoint.pixel(in_view) * pixel_size - half;
    let min = at
        - DVec2::new(
            size.x / 2.0,
            if label.is_raised { size.y + RAISE_PX * shot.site.pixel_scale } else { size.y / 2.0 },
        );
    let identity = (layer, label.row, [label.at.x, label.at.y].map(f64::to_bits));
    let is_whole = min.cmpge(-half).all() && (min + size).cmple(half).all();
    is_whole.then(|| Placed { rect: Rect { min, max: min + size }, sprite: label.sprite.clone(), relative, identity })
}

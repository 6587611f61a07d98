//! Placing labels: in order of rank, each where it collides with none before it and can be seen.
//!
//! One that is shown keeps its turn, and is given more leeway than one that is not, so none flickers.
//! Sizes are in a style's pixels, so that a poster has the same labels as a small picture of it.

use std::cmp::Ordering;
use std::sync::Arc;

use escarp_data::pyramid::TileId;
use escarp_data::scene::LayerId;
use escarp_data::space::Rect;
use escarp_data::vector::{Content, Kind, Label};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::lettering::{Lettering, Placed};
use super::{Objects, Sight};
use crate::Shot;
use crate::terrain::Drape;

/// The largest that a label tile's cell may look.
const CELL_PX: f64 = 2.5;
/// For a label that is not shown, and for one that is: the gap that it needs about it, and how far
/// above its place the eye must be able to see.
const GAP_PX: [f64; 2] = [7.0, 0.0];
const PEEK_PX: [f64; 2] = [3.0, 7.0];
/// The nearest that one feature's label is repeated.
const REPEAT_PX: f64 = 380.0;

#[derive(Default)]
pub struct Labels {
    tiles: Vec<(TileId, LayerId)>,
    pub placed: Lettering,
}

struct Candidate {
    label: Placed,
    rect: Rect,
    relative: DVec3,
    rank: f32,
    /// Zero for an item's label, and then by layer from the top.
    order: usize,
    /// Whether it must wait for those that are shown already. An item's never does.
    is_new: bool,
}

impl Candidate {
    fn turn_against(&self, other: &Self) -> Ordering {
        let by_layer = (self.is_new, self.order).cmp(&(other.is_new, other.order));
        let by_distance = || self.relative.length_squared().total_cmp(&other.relative.length_squared());
        by_layer.then(other.rank.total_cmp(&self.rank)).then_with(by_distance)
    }
}

impl Labels {
    /// Chooses the tiles of each layer, top layer first.
    pub fn select(&mut self, shot: &Shot, sight: &mut Sight) {
        self.tiles.clear();
        for layer in shot.site.vectors.iter().rev() {
            for pyramid in layer.pyramids.iter().filter(|pyramid| matches!(pyramid.kind, Kind::Labels { .. })) {
                let tiles = sight.cover(pyramid, CELL_PX * shot.style_px(), 0.0);
                self.tiles.extend(tiles.into_iter().map(|tile| (tile, layer.id)));
            }
        }
    }

    /// The shot must be of a whole picture.
    pub fn place(&mut self, shot: &Shot, drape: &mut Drape, objects: &Objects) {
        let shown: FxHashMap<_, _> = self.placed.0.drain(..).map(|label| (label.identity, label.sprite)).collect();
        let ground = drape.ground;
        let sketched = shot.site.sketch.labels.iter().filter_map(|label| project(label, None, shot, drape));
        let mut candidates: Vec<_> = sketched.map(|it| Candidate { rank: 0.0, ..it }).collect();
        for (order, tiles) in (1..).zip(self.tiles.chunk_by(|a, b| a.1 == b.1)) {
            for &(tile, layer) in tiles {
                let Some(Content::Labels(labels)) = ground.vector(tile).map(|tile| &tile.content) else { continue };
                let seen = labels.iter().filter_map(|label| project(label, Some(layer), shot, drape));
                candidates.extend(seen.map(|it| Candidate {
                    order,
                    is_new: !shown.contains_key(&it.label.identity),
                    ..it
                }));
            }
        }
        candidates.sort_by(Candidate::turn_against);

        let (viewpoint, mut chosen) = (&shot.viewpoint, Vec::new());
        for it in candidates {
            let is_new = it.is_new;
            let feature = |of: &Candidate| (of.label.identity.0, of.label.identity.1);
            let crowds = |other: &Candidate| {
                let is_repeat = feature(other) == feature(&it)
                    && other.rect.center().distance(it.rect.center()) < REPEAT_PX * if is_new { 1.0 } else { 0.7 };
                is_repeat || other.rect.overlaps(it.rect.grown(GAP_PX[usize::from(!is_new)]))
            };
            let px_m = it.relative.length() / viewpoint.focal_px * shot.style_px();
            let peek = it.relative + DVec3::Z * PEEK_PX[usize::from(!is_new)] * px_m;
            let is_behind_object = || objects.hit(viewpoint, peek, |_| true).is_some_and(|(share, _)| share < 0.95);
            if !chosen.iter().any(crowds) && !drape.hides(viewpoint, peek) && !is_behind_object() {
                chosen.push(it);
            }
        }
        let scale = shot.site.pixel_scale as f32;
        self.placed.0.extend(chosen.into_iter().map(|Candidate { label, .. }| {
            let mut sprites = [&label.sprite].into_iter().chain(shown.get(&label.identity));
            let known = sprites.find(|it| it.is_scaled(&label.sprite, scale)).cloned();
            Placed { sprite: known.unwrap_or_else(|| Arc::new(label.sprite.scaled(scale))), ..label }
        }));
    }
}

fn project(label: &Label, layer: Option<LayerId>, shot: &Shot, drape: &mut Drape) -> Option<Candidate> {
    let foot = shot.site.grid.to_grid(label.at.truncate());
    // One that stands high may show though its foot does not.
    let unseen = (label.at.z > 0.0).then(|| drape.ground.height(foot)).flatten();
    let seat = if label.is_seated { drape.height(foot).or(unseen)? } else { 0.0 };
    let identity = (layer, label.row, [label.at.x, label.at.y].map(f64::to_bits));
    let (at, sprite, size) = (label.at + DVec3::Z * seat, label.sprite.clone(), label.sprite.size.as_dvec2());
    let placed = Placed { at, is_raised: label.is_raised, sprite, opacity: 1.0, identity };
    let min = placed.corner(shot, size * shot.style_px())? / shot.style_px();
    let is_whole =
        min.min_element() >= 0.0 && (min + size).cmple(shot.viewpoint.size.as_dvec2() / shot.style_px()).all();
    is_whole.then(|| Candidate {
        label: placed,
        rect: Rect { min, max: min + size },
        relative: shot.viewpoint.relative(at),
        rank: label.rank,
        order: 0,
        is_new: false,
    })
}

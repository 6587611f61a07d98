//! Lines and dots as strokes on the screen.
//!
//! The line pass gives them their width in pixels, so it is the same across a slope, along it, and from tile to tile.

use escarp_data::pyramid::TileId;
use escarp_data::scene::LayerId;
use escarp_data::vector::{Content, Kind, Segment};
use glam::{DVec2, Vec2, Vec4};

use super::pen::{Pen, Stroke};
use super::{Sight, Thing};
use crate::Shot;
use crate::terrain::Drape;
use crate::viewpoint::NEAR_M;

/// The largest that a line tile's cell may look.
const CELL_PX: f64 = 1.5;

#[derive(Default)]
pub struct Strokes {
    tiles: Vec<(TileId, LayerId, Pen)>,
    pub strokes: Vec<Stroke>,
    /// What each stroke is of.
    owners: Vec<Thing>,
}

impl Strokes {
    /// Chooses the tiles of each layer, bottom layer first.
    pub fn select(&mut self, shot: &Shot, sight: &mut Sight) {
        self.tiles.clear();
        for layer in &shot.site.vectors {
            for pyramid in layer.pyramids.iter().filter(|pyramid| matches!(pyramid.kind, Kind::Lines { .. })) {
                let pen = Pen::of(layer, shot);
                self.tiles.extend(
                    sight.cover(pyramid, CELL_PX * pen.roughness, 0.0).into_iter().map(|tile| (tile, layer.id, pen)),
                );
            }
        }
    }

    pub fn build(&mut self, drape: &mut Drape, shot: &Shot) {
        self.strokes.clear();
        self.owners.clear();
        let (ground, viewpoint) = (drape.ground, &shot.viewpoint);
        let lines_of =
            |tile| if let Content::Lines(lines) = &ground.vector(tile)?.content { Some(lines) } else { None };
        // A poster's tiles are too small to hold a crowd, so it asks those that a screen would show.
        let coarser = shot.style_px().log2().round().max(0.0) as i32;
        for (tile, layer, pen) in &self.tiles {
            let Some(lines) = lines_of(*tile) else { continue };
            let wider = (0..=coarser)
                .rev()
                .find_map(|up| lines_of(TileId { key: tile.key.ancestor(tile.key.level + up), ..*tile }));
            let crowding = wider.unwrap_or(lines).crowding;
            let node = drape.selection.node_over(tile.key);
            for segment in &lines.segments {
                pen.draw(segment, crowding, node, drape, viewpoint, &mut self.strokes);
                self.owners.resize(self.strokes.len(), Thing::Feature { layer: *layer, row: segment.row });
            }
        }
        for trace in &shot.site.sketch.traces {
            let pen = Pen::of_trace(trace, shot);
            for segment in &trace.segments {
                if let Some(segment) = on_ground(*segment, trace.is_seated, drape) {
                    pen.draw(&segment, 0.0, drape.selection.root(), drape, viewpoint, &mut self.strokes);
                }
            }
            self.owners.resize(self.strokes.len(), Thing::Item(trace.item));
        }
    }

    /// The topmost stroke within `leeway_px` of a pixel, of those no farther along the view's axis than `farthest_m`.
    pub fn pick(&self, pixel: DVec2, leeway_px: f32, farthest_m: f64) -> Option<Thing> {
        let is_hit = |(stroke, _): &(&Stroke, _)| {
            let [from, to] = stroke.ends.map(Vec4::from);
            let (start, along) = (from.truncate().truncate(), (to - from).truncate().truncate());
            let share = ((pixel.as_vec2() - start).dot(along) / along.length_squared().max(1e-9)).clamp(0.0, 1.0);
            let nearest = from.lerp(to, share);
            Vec2::new(nearest.x, nearest.y).distance(pixel.as_vec2()) < stroke.width_px / 2.0 + leeway_px
                && NEAR_M / f64::from(nearest.z) < farthest_m
        };
        self.strokes.iter().zip(&self.owners).rfind(is_hit).map(|(_, &thing)| thing)
    }
}

/// A sketch's segment as a tile would hold it: clipped if it is draped, and with true heights if it is not.
fn on_ground(mut segment: Segment, is_seated: bool, drape: &mut Drape) -> Option<Segment> {
    if segment.heights[0].is_nan() {
        segment.ends = drape.ground.grid.rect().clip(segment.ends)?;
    } else if is_seated {
        for (height, at) in segment.heights.iter_mut().zip(segment.ends) {
            *height += drape.height(at).or_else(|| drape.ground.height(at))? as f32;
        }
    }
    Some(segment)
}

//! Line layers as strokes on the screen.
//!
//! Segments are laid on the drawn mesh and projected here, in f64. The line pass then gives them
//! their width in pixels, so it is the same across a slope, along it, and from tile to tile.

use bytemuck::{Pod, Zeroable};
use escarp_data::space::{Rect, TileKey};
use glam::{DVec2, DVec3};

use super::drape::{Drape, is_ground};
use super::ground::{Ground, Tiles};
use super::selection::Selection;
use super::wanted::Wanted;
use crate::residency::Resident;
use crate::viewpoint::{NEAR_M, Viewpoint};

/// The largest that a line tile's cell may look.
const CELL_PX: f64 = 1.5;
/// How far a stroke may cut a corner of the mesh.
const SHORTCUT_PX: f64 = 0.3;
/// Lines thin and then fade to keep their ink under this share of the picture about them.
const MOST_INK: f64 = 0.14;
/// This many lines across a tile are never a crowd.
const FEW_LINES: f64 = 2.5;
/// Far ground is rarely seen flatter than this sine, because hills face the viewer.
const FLATTEST: f64 = 0.08;

#[derive(Clone, Copy)]
pub struct Pen {
    pub color: [u8; 3],
    pub width_px: f64,
    /// The width that crowded lines may thin to.
    pub least_width_px: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stroke {
    /// Each end's pixel in the piece, and its depth.
    ends: [[f32; 3]; 2],
    width_px: f32,
    color: [u8; 4],
}

/// A square of one layer, and the loaded tile that it is drawn from.
struct Square {
    key: TileKey,
    tile: escarp_data::pyramid::TileId,
    pen: Pen,
}

#[derive(Default)]
pub struct Strokes {
    squares: Vec<Square>,
    pub strokes: Vec<Stroke>,
}

impl Strokes {
    /// Chooses the tiles of each layer, bottom layer first.
    pub fn select<'a>(
        &mut self,
        layers: impl Iterator<Item = (Tiles<'a>, Pen)>,
        ground: &Ground,
        selection: &Selection,
        viewpoint: &Viewpoint,
        wanted: &mut Wanted,
    ) {
        self.squares.clear();
        for (tiles, pen) in layers {
            wanted.pin(&tiles, tiles.coverage.root);
            let mut open = vec![(tiles.coverage.root, None)];
            while let Some((key, coarser)) = open.pop() {
                let Some(node) = selection.node_over(key) else { continue };
                let bounds = selection.block(node).bounds;
                let distance =
                    viewpoint.extent(ground.grid.rect_to_scene(key.rect()), bounds.low, bounds.high).distance();
                let cell_px = key.cell() * ground.grid.cell_m * viewpoint.focal_px / distance;
                wanted.add(&tiles, key, cell_px);
                let loaded = ground.pool.get(tiles.id(key)).map(|_| tiles.id(key));
                if loaded.is_some() && cell_px > CELL_PX && tiles.coverage.depth(key) > 0 {
                    open.extend(tiles.coverage.children(key).map(|child| (child, loaded)));
                } else if let Some(tile) = loaded.or(coarser) {
                    self.squares.push(Square { key, tile, pen });
                }
            }
        }
    }

    pub fn build(&mut self, drape: &mut Drape, viewpoint: &Viewpoint) {
        self.strokes.clear();
        let ground = drape.ground;
        let relative = |point: DVec3| viewpoint.relative(ground.grid.to_scene(point.truncate()).extend(point.z));
        for Square { key, tile, pen } in &self.squares {
            let (Some(Resident::Lines(lines)), Some(node)) = (ground.pool.get(*tile), drape.selection.node_over(*key))
            else {
                continue;
            };
            let lines_per_m = (lines.crossings - FEW_LINES).max(0.0) / (tile.key.span() * ground.grid.cell_m);
            let screen = viewpoint.piece.rect().grown(pen.width_px);
            let clipped = |&segment| if tile.key == *key { Some(segment) } else { key.rect().clip(segment) };
            for segment in lines.segments.iter().filter_map(clipped) {
                drape.lay(node, segment, &mut |block, points| {
                    let leeway_m = SHORTCUT_PX * block.distance / viewpoint.focal_px / viewpoint.exaggeration;
                    let is_solid = |a: DVec3, b: DVec3| is_ground(ground, block, a.midpoint(b).truncate());
                    for run in points.chunk_by(|&a, &b| is_solid(a, b)) {
                        straighten(run, leeway_m, |from, to| {
                            let ends = [relative(from), relative(to)];
                            self.strokes.extend(stroke(ends, pen, lines_per_m, viewpoint, screen));
                        });
                    }
                });
            }
        }
    }
}

/// Joins up points that are in line on the map, as far as their heights stay within `leeway_m`.
fn straighten(points: &[DVec3], leeway_m: f64, mut emit: impl FnMut(DVec3, DVec3)) {
    let (mut start, mut last) = (points[0], points[0]);
    // The slopes from `start` that pass close enough to every point so far.
    let mut allowed = f64::NEG_INFINITY..=f64::INFINITY;
    for &point in &points[1..] {
        let slope = |start: DVec3, lift: f64| {
            (point.z + lift - start.z) / point.truncate().distance(start.truncate()).max(1e-12)
        };
        if !allowed.contains(&slope(start, 0.0)) {
            emit(start, last);
            (start, allowed) = (last, f64::NEG_INFINITY..=f64::INFINITY);
        }
        allowed = allowed.start().max(slope(start, -leeway_m))..=allowed.end().min(slope(start, leeway_m));
        last = point;
    }
    if start != last {
        emit(start, last);
    }
}

fn stroke(ends: [DVec3; 2], pen: &Pen, lines_per_m: f64, viewpoint: &Viewpoint, screen: Rect) -> Option<Stroke> {
    let [a, b] = ends.map(|end| viewpoint.in_view(end));
    if a.z.max(b.z) <= NEAR_M {
        return None;
    }
    let in_front = |end: DVec3| if end.z < NEAR_M { a.lerp(b, (NEAR_M - a.z) / (b.z - a.z)) } else { end };
    let [a, b] = [a, b].map(in_front).map(|end| viewpoint.pixel(end).extend(NEAR_M / end.z));
    let along = (b - a).truncate();
    // Depth is linear on the screen.
    let depth =
        |pixel: DVec2| a.z + (b.z - a.z) * (pixel - a.truncate()).dot(along) / along.length_squared().max(1e-12);
    let on_screen = screen.clip([a.truncate(), b.truncate()])?;

    let middle = ends[0].midpoint(ends[1]);
    let distance = middle.length();
    let lines_per_px = lines_per_m * distance / viewpoint.focal_px / (middle.z.abs() / distance).max(FLATTEST);
    let room_px = MOST_INK / lines_per_px;
    let width_px = room_px.clamp(pen.least_width_px, pen.width_px);
    let [red, green, blue] = pen.color;
    Some(Stroke {
        ends: on_screen.map(|pixel| (pixel - viewpoint.piece.rect().min).extend(depth(pixel)).as_vec3().to_array()),
        width_px: width_px as f32,
        color: [red, green, blue, (room_px / width_px * 255.0) as u8],
    })
    .filter(|stroke| stroke.color[3] > 2)
}

//! The tiles that a view's rays read, in view or not.
//!
//! A ray starts at a level fixed by the distance from the eye, and moves up a level each time that it
//! has come [`RAY_REACH`] cells. So each level is needed a few cells beyond the ground in view, the
//! root reaches every ridge, and light does not depend on what else is loaded.

use std::collections::BTreeMap;

use escarp_data::space::{Rect, TileKey};
use glam::DVec2;

use crate::Shot;
use crate::passes::tile_px;
use crate::vectors::Sight;

pub const RAY_REACH: f64 = 48.0;
/// The largest that a cell looks where a shadow ray starts, and along a ray mirrored in water.
pub const SHADOW_CELL_PX: f64 = 2.9;
pub const MIRROR_CELL_PX: f64 = 5.0;
/// The fewest cells across a surfel's tile where its rays start.
pub const CELLS_PER_TILE: f64 = 2.5;

#[derive(Default)]
pub struct Reach {
    /// Each tile of heights, and whether rays read its colour too.
    pub tiles: BTreeMap<TileKey, bool>,
}

/// The part of each tile that rays start from, and the largest that a base cell looks there.
type Starts = BTreeMap<TileKey, (Rect, f64)>;

impl Reach {
    pub fn of(shot: &Shot, mut sight: Sight) -> Self {
        let (mut reach, view, quality) = (Self::default(), &mut sight, shot.quality);
        // Grid rows run south.
        let sunward = shot.toward_sun().truncate().normalize_or_zero() * DVec2::new(RAY_REACH, -RAY_REACH);
        let sunward = Rect::around([DVec2::ZERO, sunward]).grown(2.0);
        reach.spread(view, view.drawn(SHADOW_CELL_PX * f64::from(quality.light_stride)), sunward, false);
        if shot.moves_surfels() {
            let tile_px = f64::from(tile_px(shot.viewpoint.size * quality.pixel_size)) / f64::from(quality.pixel_size);
            // A bounced ray goes any way, and a shadow ray on from where it lands.
            reach.spread(view, view.drawn(tile_px / CELLS_PER_TILE), sunward.grown(RAY_REACH), true);
        }
        if shot.has_water() {
            reach.spread(view, view.mirrored(shot.scene.look.water_level_m), sunward, true);
        }
        reach
    }

    /// `margin` is how far beyond its start a ray reads each level, in that level's cells.
    fn spread(&mut self, view: &mut Sight, mut starts: Starts, margin: Rect, has_color: bool) {
        let ground = view.ground;
        // Keys sort by level, finest first.
        while let Some((key, (area, px_per_cell))) = starts.pop_first() {
            let corners = [area.min + margin.min * key.cell(), area.max + margin.max * key.cell() - 1e-6];
            let [first, last] = corners.map(|corner| TileKey::containing(key.level, corner));
            let near = (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| TileKey { x, y, ..key }));
            for near in near.filter(|&near| ground.heights.coverage.has(near)) {
                *self.tiles.entry(near).or_default() |= has_color;
                let cell_px = near.cell() * px_per_cell / 2.0;
                view.wanted.add(&ground.heights, near, cell_px);
                if let Some((imagery, image)) = ground.imagery.zip(ground.image_over(near)).filter(|_| has_color) {
                    view.wanted.add(&imagery, image, cell_px);
                }
            }
            if key.level < ground.grid.root().level {
                include(&mut starts, key.parent(), area, px_per_cell);
            }
        }
    }
}

impl Sight<'_> {
    /// The drawn ground, by the tiles whose cells look no larger than `cell_px` there.
    fn drawn(&self, cell_px: f64) -> Starts {
        let (grid, mut starts) = (self.ground.grid, Starts::new());
        for block in self.selection.blocks() {
            let px_per_cell = grid.cell_m * self.viewpoint.focal_px / block.distance;
            let level = ((cell_px / px_per_cell).log2().floor() as i32).clamp(block.key.level, grid.root().level);
            include(&mut starts, block.key.ancestor(level), block.key.rect(), px_per_cell);
        }
        starts
    }

    /// Whatever water at any height of the site could mirror into view.
    fn mirrored(&self, water_level: Option<f64>) -> Starts {
        let (Self { ground, viewpoint, .. }, mut starts) = (self, Starts::new());
        let Some(bounds) = ground.bounds() else { return starts };
        let highest = bounds.high.max(water_level.unwrap_or(f64::MIN) as f32);
        // Ripples scatter the rays a little.
        let frustum = viewpoint.frustum(viewpoint.focal_px / 20.0);
        let mut open = vec![ground.grid.root()];
        while let Some(key) = open.pop() {
            let extent = viewpoint.extent(ground.grid.rect_to_scene(key.rect()), 2.0 * bounds.low - highest, highest);
            if frustum.meets(&extent) {
                let px_per_cell = ground.grid.cell_m * viewpoint.focal_px / extent.distance();
                starts.insert(key, (key.rect(), px_per_cell));
                open.extend(
                    ground.heights.coverage.children(key).filter(|_| key.cell() * px_per_cell > MIRROR_CELL_PX),
                );
            }
        }
        starts
    }
}

fn include(starts: &mut Starts, key: TileKey, area: Rect, px_per_cell: f64) {
    let held = starts.entry(key).or_insert((area, px_per_cell));
    *held = (held.0.union(area), held.1.max(px_per_cell));
}

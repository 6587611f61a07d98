//! A polygon that was drawn: its area, its share of each cell, and its fill.

use geo::{Area, Polygon, Validation};
use glam::DVec2;
use tiny_skia::{FillRule, Mask, PathBuilder, Transform};

use super::key::premultiplied;
use super::refusal;
use crate::Result;
use crate::pyramid::Lattice;
use crate::space::{Grid, Rect, TileKey};
use crate::vector::{FILL_CELL_M, Wash};

#[derive(Clone, Debug)]
pub struct Outline {
    grid: Grid,
    /// In grid coordinates.
    ring: Vec<DVec2>,
}

#[derive(Debug)]
pub struct Fill {
    pub outline: Outline,
    pub color: [u8; 3],
    pub opacity: f64,
}

impl Outline {
    pub fn new(grid: Grid, in_scene: &[DVec2]) -> Self {
        Self { grid, ring: in_scene.iter().map(|&at| grid.to_grid(at)).collect() }
    }

    fn sides(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.ring.iter().zip(self.ring.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
    }

    pub fn perimeter_m(&self) -> f64 {
        self.sides().map(|[from, to]| from.distance(to)).sum::<f64>() * self.grid.cell_m
    }

    pub fn area_m2(&self) -> Result<f64> {
        let polygon = Polygon::new(self.ring.iter().map(DVec2::to_array).collect(), Vec::new());
        let area_m2 = polygon.unsigned_area() * self.grid.cell_m.powi(2);
        let is_sound = polygon.is_valid() && area_m2 > 0.0;
        is_sound.then_some(area_m2).ok_or_else(|| refusal("the outline crosses itself or has no inside; move a corner"))
    }

    /// Whether all of it is over the grid's cells.
    pub fn is_on_grid(&self) -> bool {
        self.ring.iter().all(|&at| self.grid.rect().grown(0.5).contains(at))
    }

    /// How much of the square about each point is inside, in 255ths. It is clipped in f64, and then filled in f32.
    pub fn shares(&self, lattice: Lattice) -> Vec<u8> {
        let (mut path, side) = (PathBuilder::new(), lattice.side as u32);
        for (index, at) in lattice.rect().grown(lattice.step).clip_ring(&self.ring).into_iter().enumerate() {
            let [x, y] = ((at - lattice.first) / lattice.step + 0.5).as_vec2().to_array();
            if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        let mut mask = Mask::new(side, side).expect("a lattice has a size");
        path.finish().iter().for_each(|path| mask.fill_path(path, FillRule::EvenOdd, true, Transform::identity()));
        mask.data().to_vec()
    }
}

impl Wash for Fill {
    fn footprint(&self) -> (Rect, i32) {
        let Outline { grid, ring } = &self.outline;
        (Rect::around(ring.iter().copied()).intersection(grid.rect()), grid.level_for(FILL_CELL_M))
    }

    fn paint(&self, _: TileKey, texels: Lattice) -> Result<(Vec<[u8; 4]>, bool)> {
        let color = |share: u8| premultiplied(self.color, self.opacity * f64::from(share) / 255.0);
        let has_edges = self.outline.sides().any(|side| texels.rect().clip(side).is_some());
        Ok((self.outline.shares(texels).into_iter().map(color).collect(), has_edges))
    }
}

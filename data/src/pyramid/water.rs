//! Polygon layers that are water, as tiles that hold each texel's share of it.

use std::sync::Arc;

use glam::DVec2;

use super::texels::{BORDER, TEXELS, Texels};
use super::{Coverage, ImageTile, LinePyramid, PyramidId, Tile, TileSource};
use crate::Result;
use crate::space::{Grid, Rect, TileKey};

/// The shore is drawn where the share is a half, which places it to about a tenth of this.
const LEAF_CELL_M: f64 = 2.0;
/// Scan lines in a row of texels.
const SCANS: usize = 4;

pub struct WaterPyramid {
    pub coverage: Coverage,
    id: PyramidId,
    shores: Vec<Arc<LinePyramid>>,
}

impl WaterPyramid {
    pub(crate) fn new(shores: Vec<Arc<LinePyramid>>, grid: Grid) -> Self {
        let footprints = shores.iter().map(|shore| (shore.footprint(), grid.level_for(LEAF_CELL_M))).collect();
        let id = PyramidId::of(("water", shores.iter().map(|shore| shore.id()).collect::<Vec<_>>()));
        Self { coverage: Coverage { root: grid.root(), footprints }, id, shores }
    }

    fn tile(&self, key: TileKey) -> Result<Texels> {
        let area = key.rect().grown(BORDER as f64 * key.cell());
        // A texel's winding number is the sum of the crossings to its west, however far off.
        let westward = Rect { min: area.min.with_x(f64::MIN), ..area };
        let mut crossings = vec![[0.0; TEXELS + 2]; TEXELS * SCANS];
        let to_scans = |point: DVec2| (point - area.min) / key.cell() * DVec2::new(1.0, SCANS as f64);
        for shore in &self.shores {
            shore.spool()?.for_each_run(westward, 0.0, |run| {
                run.windows(2).for_each(|ends| cross(&mut crossings, to_scans(ends[0]), to_scans(ends[1])));
            })?;
        }
        let mut values = Vec::with_capacity(TEXELS * TEXELS);
        for scans in crossings.chunks_exact(SCANS) {
            let mut windings = [0.0_f32; SCANS];
            values.extend((0..TEXELS).map(|x| {
                windings.iter_mut().zip(scans).for_each(|(winding, scan)| *winding += scan[x]);
                let share = windings.iter().map(|winding| winding.abs().min(1.0)).sum::<f32>() / SCANS as f32;
                [(share * 255.0 + 0.5) as u8; 4]
            }));
        }
        Ok(Texels::new(values))
    }
}

/// Adds an edge to each scan line that it crosses, shared between the two texels about the crossing.
fn cross(scans: &mut [[f32; TEXELS + 2]], from: DVec2, to: DVec2) {
    let row = |y: f64| ((y - 0.5).ceil().max(0.0) as usize).min(scans.len());
    let (rows, sign) = (row(from.y.min(to.y))..row(from.y.max(to.y)), (to.y - from.y).signum() as f32);
    for y in rows {
        let x = (from.x + (y as f64 + 0.5 - from.y) / (to.y - from.y) * (to.x - from.x)).clamp(0.0, TEXELS as f64);
        scans[y][x as usize] += sign * (1.0 - x.fract() as f32);
        scans[y][x as usize + 1] += sign * x.fract() as f32;
    }
}

impl TileSource for WaterPyramid {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.tile(key).map(|texels| Tile::Image(ImageTile(texels)))
    }
}

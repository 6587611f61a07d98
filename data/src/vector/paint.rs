//! Fills, and lines with a width on the ground, painted into tiles that drape like imagery.
//!
//! A tile with no edge in it is a leaf, so the pyramid is deep only along edges.

use std::sync::Arc;

use glam::DVec2;
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::marks::{Area, Mark, Run};
use super::{VectorLayer, Vectors};
use crate::Result;
use crate::pyramid::{BORDER, Coverage, ImageTile, Lattice, PyramidId, TEXELS, Texels, Tile, TileSource, over};
use crate::scene::Altitude;
use crate::space::{Grid, Rect, TileKey};

/// A shore is drawn where the share of water is a half, which places it to about a tenth of this.
const SHORE_CELL_M: f64 = 1.0;
/// A fill's edge lies under its outline.
pub const FILL_CELL_M: f64 = 0.125;
const BAND_CELL_M: f64 = 0.015;
/// The length of a dash, and of the gap after it, in widths of the line.
const DASH: f64 = 3.0;

pub struct PaintPyramid {
    pub coverage: Coverage,
    id: PyramidId,
    grid: Grid,
    /// These lie under the coats.
    washes: Vec<Box<dyn Wash>>,
    coats: Vec<(Arc<Vectors>, Coat)>,
}

/// Paint that comes from no layer. Its `Debug` text changes whenever its tiles would.
pub(crate) trait Wash: std::fmt::Debug + Send + Sync {
    /// Its bounds in grid coordinates, and the level that holds all of its detail.
    fn footprint(&self) -> (Rect, i32);

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    /// Premultiplied colours at the middles of a tile's texels, and whether finer tiles could show more.
    fn paint(&self, key: TileKey, texels: Lattice) -> Result<(Vec<[u8; 4]>, bool)>;
}

/// One layer's paint.
#[derive(Debug)]
struct Coat {
    color: [u8; 3],
    fill_color: Option<[u8; 3]>,
    opacity: f64,
    fill_share: f64,
    width_m: Option<f64>,
    is_dashed: bool,
    leaf_cell_m: f64,
}

impl PaintPyramid {
    /// Of the layers that are water, or else of those that are not. `None` if they paint nothing.
    pub(crate) fn new(layers: &[VectorLayer], washes: Vec<Box<dyn Wash>>, is_water: bool, grid: Grid) -> Option<Self> {
        let coat = |layer: &VectorLayer| {
            let style = &layer.style;
            let coat = Coat {
                color: layer.color.0,
                fill_color: style.fill_color.map(|it| it.0),
                opacity: if is_water { 1.0 } else { style.opacity.unwrap_or(1.0) },
                fill_share: if is_water { 1.0 } else { style.fill_share() },
                width_m: style.width_m,
                is_dashed: style.dash_px.is_some_and(|dash| dash > 0.0),
                leaf_cell_m: if is_water { SHORE_CELL_M } else { style.width_m.map_or(FILL_CELL_M, |_| BAND_CELL_M) },
            };
            ((layer.vectors.rules.may_fill && coat.fill_share > 0.0) || coat.width_m.is_some())
                .then(|| (layer.vectors.clone(), coat))
        };
        let coats: Vec<_> = layers.iter().filter(|layer| layer.style.water == is_water).filter_map(coat).collect();
        let footprint = |(vectors, coat): &(Arc<Vectors>, Coat)| {
            let in_scene = vectors.footprint().grown(coat.width_m.unwrap_or(0.0) + grid.cell_m);
            (grid.rect_to_grid(in_scene).intersection(grid.rect()), grid.level_for(coat.leaf_cell_m))
        };
        let footprints = washes.iter().map(|wash| wash.footprint()).chain(coats.iter().map(footprint)).collect();
        let coverage = Coverage { root: grid.root(), footprints };
        let id = PyramidId::of((coats.iter().map(|(vectors, coat)| (vectors.id, coat)).collect::<Vec<_>>(), &washes));
        (!coverage.footprints.is_empty()).then_some(Self { coverage, id, grid, washes, coats })
    }
}

impl TileSource for PaintPyramid {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, key: TileKey) -> bool {
        self.washes.iter().all(|wash| wash.is_final(key))
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        let mut sheet = Sheet {
            pixels: Pixmap::new(TEXELS as u32, TEXELS as u32).expect("a tile has a size"),
            area: self.grid.rect_to_scene(key.rect().grown(BORDER as f64 * key.cell())),
            texel_m: key.cell() * self.grid.cell_m,
            has_edges: false,
        };
        let texels = Lattice::of_texels(key);
        for wash in self.washes.iter().filter(|wash| wash.footprint().0.overlaps(texels.rect())) {
            let (colors, has_edges) = wash.paint(key, texels)?;
            let below = sheet.pixels.data_mut().as_chunks_mut().0.iter_mut();
            below.zip(colors).for_each(|(below, color)| *below = over(color, *below));
            sheet.has_edges |= has_edges;
        }
        for (vectors, coat) in &self.coats {
            let (catalog, least_m) = (vectors.catalog()?, sheet.texel_m / 4.0);
            sheet.has_edges |= catalog.areas.sizes(sheet.area).any(|size_m| size_m < least_m);
            catalog.areas.near(sheet.area, least_m).try_for_each(|mark| mark.map(|mark| sheet.fill(&mark, coat)))?;
            if let Some(width_m) = coat.width_m {
                catalog
                    .runs
                    .near(sheet.area.grown(width_m), 0.0)
                    .try_for_each(|mark| mark.map(|mark| sheet.band(&mark, coat, width_m)))?;
            }
        }
        let texels = Texels::new(sheet.pixels.data().as_chunks().0.to_vec());
        Ok(Tile::Image { tile: ImageTile(texels), is_even: !sheet.has_edges })
    }
}

/// Shapes are clipped in f64 before they are painted in f32.
struct Sheet {
    pixels: Pixmap,
    /// In scene coordinates.
    area: Rect,
    texel_m: f64,
    has_edges: bool,
}

impl Sheet {
    fn trace(&self, path: &mut PathBuilder, points: impl IntoIterator<Item = DVec2>) {
        for (index, at) in points.into_iter().enumerate() {
            let [x, y] =
                (DVec2::new(at.x - self.area.min.x, self.area.max.y - at.y) / self.texel_m).as_vec2().to_array();
            if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
    }

    fn fill(&mut self, mark: &Mark<Area>, coat: &Coat) {
        let mut path = PathBuilder::new();
        for ring in &mark.shape.rings {
            let mut sides = ring.iter().zip(ring.iter().cycle().skip(1));
            self.has_edges = self.has_edges || sides.any(|(&from, &to)| self.area.clip([from, to]).is_some());
            self.trace(&mut path, self.area.grown(self.texel_m).clip_ring(ring));
            path.close();
        }
        let share = coat.opacity * if mark.shape.is_hatch { 1.0 } else { coat.fill_share };
        let paint = paint(mark.color.or(coat.fill_color).unwrap_or(coat.color), share);
        path.finish()
            .into_iter()
            .for_each(|path| self.pixels.fill_path(&path, &paint, FillRule::EvenOdd, Transform::identity(), None));
    }

    fn band(&mut self, mark: &Mark<Run>, coat: &Coat, width_m: f64) {
        let (mut path, mut along_m, dash_m) = (PathBuilder::new(), mark.shape.along_m, DASH * width_m);
        let is_dashed = coat.is_dashed && dash_m > self.texel_m;
        for ends in mark.shape.points.windows(2).filter(|_| mark.altitude == Altitude::Draped) {
            let [from, to] = [ends[0].truncate(), ends[1].truncate()];
            let length_m = from.distance(to);
            if let Some(shares) = self.area.grown(width_m / 2.0 + self.texel_m).clip_shares([from, to]) {
                let [enter, leave] = shares.map(|share| along_m + share * length_m);
                let dashes =
                    ((enter / dash_m / 2.0) as i64..=(leave / dash_m / 2.0) as i64).map(|it| 2.0 * it as f64 * dash_m);
                let spans: Vec<_> = if is_dashed {
                    dashes.map(|it| [it.max(enter), (it + dash_m).min(leave)]).collect()
                } else {
                    vec![[enter, leave]]
                };
                for span in spans.into_iter().filter(|[start, end]| start < end) {
                    self.trace(&mut path, span.map(|at_m| from.move_towards(to, at_m - along_m)));
                }
                self.has_edges = true;
            }
            along_m += length_m;
        }
        let line_cap = if is_dashed { LineCap::Butt } else { LineCap::Round };
        let pen = Stroke {
            width: (width_m / self.texel_m) as f32,
            line_cap,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        let paint = paint(mark.color.unwrap_or(coat.color), coat.opacity);
        path.finish()
            .into_iter()
            .for_each(|path| self.pixels.stroke_path(&path, &paint, &pen, Transform::identity(), None));
    }
}

fn paint([red, green, blue]: [u8; 3], share: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (share * 255.0 + 0.5) as u8);
    paint
}

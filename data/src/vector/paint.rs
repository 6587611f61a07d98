//! Rasterises polygon fills, lines with a width in metres, and overlays into tiles that are draped like imagery.
//!
//! A tile that contains no edge is uniform and needs no children, so the pyramid is deep only along edges.

use std::sync::Arc;

use escarp_core::{CacheKey, Grid, Progress, PyramidId, Rect, Result, TileKey};
use escarp_scene::Altitude;
use escarp_tiles::{BORDER, Coverage, ImageTile, TEXELS, Texels, Tile, TileSet, TileSource, blend_over};
use glam::DVec2;
use serde::Serialize;
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::keys::PaintPyramidKey;
use super::primitives::{FilledArea, Polyline, Primitive};
use super::spool::ThinnedRecord;
use super::{StyledFeatures, VectorLayer};
use crate::pyramid::PointGrid;

/// The finest texel size for water. The shoreline is drawn where the water coverage is one half, which locates the
/// shoreline to about a tenth of a texel.
const SHORE_CELL_M: f64 = 1.0;
/// The finest texel size for fills. It can be coarser than for lines, because the outline hides a fill's edge.
pub const FILL_CELL_M: f64 = 0.125;
/// The finest texel size for lines with a width in metres.
const STROKE_CELL_M: f64 = 0.015;
/// Areas smaller than this many texels are thinned.
const MIN_AREA_TEXELS: f64 = 0.5;
/// The length of a dash, and of the gap after it, as a multiple of the line's width.
const DASH_LENGTH_WIDTHS: f64 = 3.0;

/// A pyramid of image tiles that are rasterised on demand from vector layers and overlays.
pub struct PaintPyramid {
    pub coverage: Coverage,
    id: PyramidId,
    grid: Grid,
    /// The overlays, which are painted first and so appear under the layers.
    overlays: Vec<Box<dyn OverlayPainter>>,
    layers: Vec<(Arc<StyledFeatures>, PaintStyle)>,
}

/// Paints draped content that does not come from a vector layer, such as an analysis result.
pub(crate) trait OverlayPainter: Send + Sync {
    /// An id that changes whenever the painted tiles would change.
    fn id(&self) -> PyramidId;

    /// The overlay's bounds in grid coordinates, and the level that shows its full detail.
    fn footprint(&self) -> (Rect, i32);

    /// Whether painting this tile now gives the final result rather than a provisional result.
    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    /// Returns the premultiplied colours at a tile's texel centres, and whether finer tiles could show more detail.
    fn paint(&self, key: TileKey, texels: PointGrid) -> Result<(Vec<[u8; 4]>, bool)>;
}

/// The style with which one layer is painted.
#[derive(Serialize)]
pub(super) struct PaintStyle {
    color: [u8; 3],
    fill_color: Option<[u8; 3]>,
    opacity: f64,
    /// The opacity of fills, which is multiplied by `opacity`.
    fill_opacity: f64,
    width_m: Option<f64>,
    is_dashed: bool,
    leaf_cell_m: f64,
}

impl PaintPyramid {
    /// Builds the pyramid for the water layers if `is_water`, or else for all other layers. `None` if there is nothing
    /// to paint.
    pub(crate) fn new(
        layers: &[VectorLayer],
        overlays: Vec<Box<dyn OverlayPainter>>,
        is_water: bool,
        grid: Grid,
    ) -> Option<Self> {
        let with_paint = |layer: &VectorLayer| {
            let style = &layer.style;
            let paint = PaintStyle {
                color: layer.color.0,
                fill_color: style.fill_color.map(|color| color.0),
                opacity: if is_water { 1.0 } else { style.opacity.unwrap_or(1.0) },
                fill_opacity: if is_water { 1.0 } else { style.fill_opacity_or_default() },
                width_m: style.width_m,
                is_dashed: style.dash_px.is_some_and(|dash| dash > 0.0),
                leaf_cell_m: if is_water { SHORE_CELL_M } else { style.width_m.map_or(FILL_CELL_M, |_| STROKE_CELL_M) },
            };
            let has_fills = layer.vectors.rules.may_have_fills && paint.fill_opacity > 0.0;
            (has_fills || paint.width_m.is_some()).then(|| (layer.vectors.clone(), paint))
        };
        let painted: Vec<_> =
            layers.iter().filter(|layer| layer.style.water == is_water).filter_map(with_paint).collect();
        let layer_footprint = |(vectors, paint): &(Arc<StyledFeatures>, PaintStyle)| {
            let in_scene = vectors.footprint().grown(paint.width_m.unwrap_or(0.0) + grid.cell_m);
            (grid.rect_to_grid(in_scene).intersection(grid.rect()), grid.level_for(paint.leaf_cell_m))
        };
        let overlay_footprints = overlays.iter().map(|overlay| overlay.footprint());
        let footprints = overlay_footprints.chain(painted.iter().map(layer_footprint)).collect();
        let coverage = Coverage { root: grid.root(), footprints };
        let key = PaintPyramidKey {
            grid,
            overlays: overlays.iter().map(|overlay| overlay.id()).collect(),
            layers: painted.iter().map(|(vectors, paint)| (vectors.id, paint)).collect(),
        };
        let id = key.cache_id();
        (!coverage.footprints.is_empty()).then_some(Self { coverage, id, grid, overlays, layers: painted })
    }

    pub(crate) fn tile_set(self: &Arc<Self>) -> TileSet {
        TileSet::new(self.clone(), self.coverage.clone())
    }
}

impl TileSource for PaintPyramid {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn is_final(&self, key: TileKey) -> bool {
        self.overlays.iter().all(|overlay| overlay.is_final(key))
    }

    fn pass_ids(&self) -> Vec<PyramidId> {
        self.layers.iter().map(|(vectors, _)| vectors.id).collect()
    }

    fn load(&self, key: TileKey) -> Result<Tile> {
        self.load_with(key, &Progress::default())
    }

    fn load_with(&self, key: TileKey, caller: &Progress) -> Result<Tile> {
        let mut painter = TilePainter {
            pixels: Pixmap::new(TEXELS as u32, TEXELS as u32).expect("a tile has a size"),
            area: self.grid.rect_to_scene(key.rect().grown(BORDER as f64 * key.cell())),
            texel_m: key.cell() * self.grid.cell_m,
            needs_finer_tiles: false,
        };
        let texel_centers = PointGrid::texel_centers(key);
        for overlay in self.overlays.iter().filter(|overlay| overlay.footprint().0.overlaps(texel_centers.rect())) {
            let (colors, has_edges) = overlay.paint(key, texel_centers)?;
            let pixels = painter.pixels.data_mut().as_chunks_mut().0.iter_mut();
            pixels.zip(colors).for_each(|(pixel, color)| *pixel = blend_over(color, *pixel));
            painter.needs_finer_tiles |= has_edges;
        }
        for (vectors, style) in &self.layers {
            let index = vectors.primitive_index_with(caller)?;
            let min_size_m = MIN_AREA_TEXELS * painter.texel_m;
            // Areas that are thinned out of this tile will appear in finer tiles.
            painter.needs_finer_tiles |= index.areas.sizes(painter.area).any(|size_m| size_m < min_size_m);
            for thinned in index.areas.query_thinned(painter.area, min_size_m) {
                let ThinnedRecord { record: mut area, scale, .. } = thinned?;
                area.shape.widen(scale);
                painter.fill(&area, style);
            }
            if let Some(width_m) = style.width_m {
                for polyline in index.polylines.query(painter.area.grown(width_m)) {
                    painter.stroke(&polyline?, style, width_m);
                }
            }
        }
        let texels = Texels::new(painter.pixels.data().as_chunks().0.to_vec());
        Ok(Tile::Image { tile: ImageTile(texels), is_even: !painter.needs_finer_tiles })
    }
}

/// Rasterises shapes into one tile. Shapes are clipped in f64 first, because the rasteriser has only f32 precision.
struct TilePainter {
    pixels: Pixmap,
    /// The bounds of the tile and its border, in scene coordinates.
    area: Rect,
    texel_m: f64,
    /// Whether finer tiles could show more detail.
    needs_finer_tiles: bool,
}

impl TilePainter {
    /// Appends a subpath to `path`, converting the points from scene coordinates to texels.
    fn add_subpath(&self, path: &mut PathBuilder, points: impl IntoIterator<Item = DVec2>) {
        for (index, point) in points.into_iter().enumerate() {
            let from_top_left = DVec2::new(point.x - self.area.min.x, self.area.max.y - point.y);
            let [x, y] = (from_top_left / self.texel_m).as_vec2().to_array();
            if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
    }

    fn fill(&mut self, polygon: &Primitive<FilledArea>, style: &PaintStyle) {
        let mut path = PathBuilder::new();
        for ring in &polygon.shape.rings {
            let mut sides = ring.iter().zip(ring.iter().cycle().skip(1));
            self.needs_finer_tiles =
                self.needs_finer_tiles || sides.any(|(&from, &to)| self.area.clip([from, to]).is_some());
            self.add_subpath(&mut path, self.area.grown(self.texel_m).clip_ring(ring));
            path.close();
        }
        let opacity = style.opacity * polygon.shape.opacity.map_or(style.fill_opacity, f64::from);
        let paint = solid_paint(polygon.color.or(style.fill_color).unwrap_or(style.color), opacity);
        if let Some(path) = path.finish() {
            self.pixels.fill_path(&path, &paint, FillRule::EvenOdd, Transform::identity(), None);
        }
    }

    /// Strokes a polyline with a width in metres. A polyline that is not draped paints nothing.
    fn stroke(&mut self, polyline: &Primitive<Polyline>, style: &PaintStyle, width_m: f64) {
        let mut path = PathBuilder::new();
        let mut along_m = polyline.shape.along_m;
        let dash_m = DASH_LENGTH_WIDTHS * width_m;
        let is_dashed = style.is_dashed && dash_m > self.texel_m;
        for ends in polyline.shape.points.windows(2).filter(|_| polyline.altitude == Altitude::Draped) {
            let from = ends[0].truncate();
            let to = ends[1].truncate();
            let length_m = from.distance(to);
            if let Some(fractions) = self.area.grown(width_m / 2.0 + self.texel_m).clip_fractions([from, to]) {
                // Distances are measured along the whole line, so that dashes continue across segments and tiles.
                let [enter_m, leave_m] = fractions.map(|fraction| along_m + fraction * length_m);
                let spans: Vec<_> = if is_dashed {
                    let dash_indices = (enter_m / dash_m / 2.0) as i64..=(leave_m / dash_m / 2.0) as i64;
                    let dash_starts = dash_indices.map(|index| 2.0 * index as f64 * dash_m);
                    dash_starts.map(|start_m| [start_m.max(enter_m), (start_m + dash_m).min(leave_m)]).collect()
                } else {
                    vec![[enter_m, leave_m]]
                };
                for span in spans.into_iter().filter(|[start, end]| start < end) {
                    self.add_subpath(&mut path, span.map(|distance_m| from.move_towards(to, distance_m - along_m)));
                }
                self.needs_finer_tiles = true;
            }
            along_m += length_m;
        }
        let line_cap = if is_dashed { LineCap::Butt } else { LineCap::Round };
        let stroke = Stroke {
            width: (width_m / self.texel_m) as f32,
            line_cap,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        let paint = solid_paint(polyline.color.unwrap_or(style.color), style.opacity);
        if let Some(path) = path.finish() {
            self.pixels.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
        }
    }
}

fn solid_paint([red, green, blue]: [u8; 3], opacity: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0 + 0.5) as u8);
    paint
}

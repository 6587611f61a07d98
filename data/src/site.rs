//! A scene with its files open: the sources in one frame, cut into pyramids.

use std::sync::Arc;

use glam::DVec2;

use crate::pyramid::{Bounds, Cache, HeightTile, ImageTile, LinePyramid, Pyramid, TileSource, WaterPyramid};
use crate::scene::{Layer, LayerId, Role, Scene};
use crate::source::{Placed, Raster, Source};
use crate::space::{Frame, Grid, MapCoords, Rect, WIDEST_SCENE_M};
use crate::{Error, Result};

/// Each layer's file, opened or refused, and the site that the visible ones make.
#[derive(Default)]
pub struct Opened {
    pub layers: Vec<OpenLayer>,
    /// `None` while there is no elevation.
    pub site: Option<Arc<Site>>,
}

pub struct OpenLayer {
    /// As it was when it was opened.
    pub layer: Layer,
    pub source: Result<Source>,
    /// The file's own warnings, and those about its place in the site.
    pub warnings: Vec<String>,
}

pub struct Site {
    pub frame: Frame,
    pub grid: Grid,
    /// To and from the base DEM's own CRS.
    pub coords: MapCoords,
    pub heights: Arc<Pyramid<HeightTile>>,
    pub imagery: Option<Arc<Pyramid<ImageTile>>>,
    pub water: Option<Arc<WaterPyramid>>,
    /// The ground's outer edge in grid coordinates, with the ground to the right of each segment
    /// as seen from above.
    pub edge: Vec<[DVec2; 2]>,
    /// Hidden layers too: showing one costs nothing.
    pub lines: Vec<(LayerId, Arc<LinePyramid>)>,
}

impl Opened {
    /// Opens the scene's layers. A file that fails leaves the others as they would be without it.
    /// Whatever has not changed since `earlier` is shared with it.
    pub fn new(scene: &Scene, cache: &Cache, earlier: &Self) -> Self {
        let open = |layer: &Layer| {
            let same = earlier.layers.iter().find(|open| open.layer.reads_like(layer) && open.source.is_ok());
            let source = same.map_or_else(|| Source::open(layer), |open| open.source.clone());
            let warnings = source.as_ref().map(|source| source.findings().warnings.clone()).unwrap_or_default();
            OpenLayer { layer: layer.clone(), source, warnings }
        };
        let mut layers: Vec<_> = scene.layers.iter().map(open).collect();
        let site = Site::assemble(&mut layers, scene.frame.as_ref(), cache, earlier.site.as_deref());
        Self { layers, site: site.map(Arc::new) }
    }

    /// Whether opening `scene` would give this again.
    pub fn is_current(&self, scene: &Scene) -> bool {
        let is_same = |(open, layer): (&OpenLayer, &Layer)| {
            let is_composited = layer.water || matches!(open.source, Ok(Source::Raster(_)));
            open.layer.reads_like(layer) && (!is_composited || open.layer.visible == layer.visible)
        };
        self.layers.len() == scene.layers.len() && self.layers.iter().zip(&scene.layers).all(is_same)
    }

    pub fn layer(&self, id: LayerId) -> Option<&OpenLayer> {
        self.layers.iter().find(|open| open.layer.id == id)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.layers.iter().filter_map(|open| open.source.as_ref().err())
    }
}

impl OpenLayer {
    pub fn role(&self) -> Option<Role> {
        self.source.as_ref().ok().map(Source::role)
    }

    fn raster(&self, role: Role) -> Option<Arc<Raster>> {
        match &self.source {
            Ok(Source::Raster(raster)) if self.layer.visible && raster.role() == role => Some(raster.clone()),
            _ => None,
        }
    }

    /// Gives the value, or marks the layer as refused.
    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.source = Err(error)).ok()
    }

    fn warn_off_ground(&mut self) {
        let key = self.layer.key();
        self.warnings
            .push(format!("it lies outside the elevation, so nothing of it shows; if it should not, set {key}.crs"));
    }
}

impl Site {
    fn assemble(
        layers: &mut [OpenLayer],
        frame: Option<&Frame>,
        cache: &Cache,
        earlier: Option<&Self>,
    ) -> Option<Self> {
        let frame = frame.cloned().or_else(|| base_frame(layers))?;
        let dems = place_dems(layers, &frame);
        let extent = dems.iter().map(|(_, extent)| *extent).reduce(Rect::union)?;
        let grid = Grid::covering(&frame, extent);

        let (mut pictures, mut lines, mut shores) = (Vec::new(), Vec::new(), Vec::new());
        let drape = |raster| Placed::draped(raster, &frame, extent.grown(frame.cell_m / 2.0));
        for open in layers {
            if let Some(placed) = open.raster(Role::Imagery).and_then(|raster| open.attempt(drape(raster))) {
                match placed.footprint(extent) {
                    footprint if footprint.overlaps(extent) => pictures.push((Arc::new(placed), footprint)),
                    _ => open.warn_off_ground(),
                }
            } else if let Ok(Source::Shapes(shapes)) = open.source.clone()
                && let Some(pyramid) = open.attempt(LinePyramid::new(shapes, &frame, grid, cache))
            {
                if !pyramid.touches_ground() {
                    open.warn_off_ground();
                }
                let known = earlier.iter().flat_map(|site| &site.lines).map(|(_, known)| known);
                if !open.layer.water {
                    lines.push((open.layer.id, shared(pyramid, known)));
                } else if open.layer.visible && pyramid.touches_ground() {
                    shores.push(shared(pyramid, known));
                }
            }
        }
        let edge = outer_edge(&dems, &grid);
        let heights = shared(Pyramid::new(&frame, grid, dems, cache), earlier.map(|site| &site.heights));
        let imagery = (!pictures.is_empty()).then(|| {
            shared(Pyramid::new(&frame, grid, pictures, cache), earlier.and_then(|site| site.imagery.as_ref()))
        });
        let water = (!shores.is_empty())
            .then(|| shared(WaterPyramid::new(shores, grid), earlier.and_then(|site| site.water.as_ref())));
        let coords = MapCoords::new(&frame, &frame.map_crs).ok()?;
        Some(Self { frame, grid, coords, heights, imagery, water, edge, lines })
    }

    /// The bounds of the ground, in scene coordinates.
    pub fn extent(&self) -> Rect {
        self.grid.rect_to_scene(self.grid.rect())
    }

    pub fn pyramids(&self) -> Vec<Arc<dyn TileSource>> {
        let mut all: Vec<Arc<dyn TileSource>> = vec![self.heights.clone()];
        all.extend(self.imagery.iter().map(|imagery| imagery.clone() as _));
        all.extend(self.water.iter().map(|water| water.clone() as _));
        all.extend(self.lines.iter().map(|(_, lines)| lines.clone() as _));
        all
    }

    /// The coarsest step that any DEM's heights are rounded to.
    pub fn height_step_m(&self) -> f64 {
        self.heights.sources.placed.iter().map(|dem| dem.raster.height_step_m()).fold(0.0, f64::max)
    }

    /// The height from the finest DEM that has one there. This reads the files.
    pub fn probe(&self, in_scene: DVec2) -> Result<Option<f64>> {
        self.heights.sources.placed.iter().rev().find_map(|dem| dem.height(in_scene).transpose()).transpose()
    }

    /// The bounds of all the ground. This reads the files, sparsely if the pass has yet to run.
    pub fn survey(&self) -> Result<Bounds> {
        let whole = || Ok(self.heights.tile(self.grid.root())?.surface.whole_bounds());
        let mut bounds: Bounds = whole()?;
        if bounds.is_empty() {
            // A sparse read can miss a small island.
            bounds = self.heights.prepare().and_then(|()| whole())?;
        }
        let void =
            || Error::file(&self.heights.sources.placed[0].raster.path, "every cell is a void; check its nodata value");
        if bounds.is_empty() { Err(void()) } else { Ok(bounds) }
    }

    /// Runs the passes that have not run before.
    pub fn prepare(&self) -> Result<()> {
        self.heights.prepare()?;
        self.imagery.iter().try_for_each(|imagery| imagery.prepare())
    }

    /// How far [`Self::prepare`] has come, from 0 to 1; `None` when nothing is left to do.
    pub fn preparation(&self) -> Option<f32> {
        let heights = (self.heights.is_prepared(), self.heights.progress.share());
        let imagery = self.imagery.iter().map(|imagery| (imagery.is_prepared(), imagery.progress.share()));
        let passes: Vec<_> = imagery.chain([heights]).collect();
        let sum: f32 = passes.iter().map(|&(is_done, share)| if is_done { 1.0 } else { share }).sum();
        passes.iter().any(|(is_done, _)| !is_done).then(|| sum / passes.len() as f32)
    }

    /// Stops the passes for good, but for those of pyramids that `successor` shares.
    pub fn cancel_preparation(&self, successor: Option<&Self>) {
        let is_dropped = |id| successor.is_none_or(|site| site.pyramids().iter().all(|kept| kept.id() != id));
        if is_dropped(self.heights.id()) {
            self.heights.progress.cancel();
        }
        self.imagery.iter().filter(|imagery| is_dropped(imagery.id())).for_each(|imagery| imagery.progress.cancel());
    }
}

fn shared<'a, P: TileSource + 'a>(pyramid: P, known: impl IntoIterator<Item = &'a Arc<P>>) -> Arc<P> {
    known.into_iter().find(|known| known.id() == pyramid.id()).cloned().unwrap_or_else(|| Arc::new(pyramid))
}

/// The frame of the widest DEM; of two as wide, the finer; of two alike, the first by path. A bare
/// heightmap comes last.
fn base_frame(layers: &mut [OpenLayer]) -> Option<Frame> {
    let candidate = |open: &mut OpenLayer| {
        let raster = open.raster(Role::Elevation)?;
        let frame = open.attempt(Frame::of(&raster))?;
        let extent = open.attempt(Placed::new(raster.clone(), &frame))?.extent().grown(frame.cell_m / 2.0);
        let narrowness = -extent.size().max_element().round() as i64;
        Some(((raster.is_bare, narrowness, frame.cell_m.to_bits(), raster.path.clone()), frame))
    };
    layers.iter_mut().filter_map(candidate).min_by(|a, b| a.0.cmp(&b.0)).map(|(_, frame)| frame)
}

/// The DEMs with their extents, the finest last. Among equals the layer order holds.
fn place_dems(layers: &mut [OpenLayer], frame: &Frame) -> Vec<(Arc<Placed>, Rect)> {
    let place = |raster: Arc<Raster>| {
        let placed = Placed::new(raster, frame)?;
        let reach = placed.extent().union(Rect::around([frame.sample.into()]));
        if !placed.outline.iter().all(|point| point.is_finite()) || reach.size().max_element() > WIDEST_SCENE_M {
            let limit_km = WIDEST_SCENE_M / 1000.0;
            let cause = format!("it would make the scene more than {limit_km} km wide; open it in a scene of its own");
            return Err(Error::file(&placed.raster.path, cause));
        }
        let extent = placed.extent();
        Ok((Arc::new(placed), extent))
    };
    let mut dems: Vec<_> =
        layers.iter_mut().filter_map(|open| open.attempt(place(open.raster(Role::Elevation)?))).collect();
    dems.sort_by_cached_key(|(placed, extent)| -(placed.cell_m(extent.center()).log2() * 16.0).round() as i64);
    dems
}

/// The DEMs' outlines, less the parts where another DEM carries on.
fn outer_edge(dems: &[(Arc<Placed>, Rect)], grid: &Grid) -> Vec<[DVec2; 2]> {
    let mut edge = Vec::new();
    for (dem, extent) in dems {
        for ends in dem.outline.windows(2) {
            let is_clockwise = (ends[1] - ends[0]).perp_dot(extent.center() - ends[0]) < 0.0;
            let [from, to] = if is_clockwise { [ends[0], ends[1]] } else { [ends[1], ends[0]] };
            let beyond = from.midpoint(to) + (to - from).normalize().perp() * grid.cell_m;
            let carries_on = |(other, extent): &(Arc<Placed>, Rect)| {
                let is_near = !Arc::ptr_eq(other, dem) && extent.grown(grid.cell_m).contains(beyond);
                is_near && other.raster.pixel_rect().contains(other.to_pixel(beyond))
            };
            if !dems.iter().any(carries_on) {
                edge.push([grid.to_grid(from), grid.to_grid(to)]);
            }
        }
    }
    edge
}

//! A scene with its files open: the sources in one frame, cut into pyramids.

mod dems;
mod furnish;
mod models;
mod opened;

use std::sync::Arc;

use dems::{base_frame, outer_edge, place_dems};
use glam::DVec2;
pub use models::SitedModel;
pub use opened::{OpenLayer, Opened};

use crate::pyramid::{Bounds, Cache, HeightTile, ImageTile, Pyramid, TileSource};
use crate::scene::{LayerId, Role};
use crate::source::Placed;
use crate::space::{Frame, Grid, MapCoords, Rect};
use crate::vector::{PaintPyramid, VectorLayer};
use crate::{Error, Result};

pub struct Site {
    pub frame: Frame,
    pub grid: Grid,
    /// To and from the base DEM's own CRS.
    pub coords: MapCoords,
    pub heights: Arc<Pyramid<HeightTile>>,
    pub imagery: Option<Arc<Pyramid<ImageTile>>>,
    pub water: Option<Arc<PaintPyramid>>,
    pub paint: Option<Arc<PaintPyramid>>,
    /// The ground's outer edge in grid coordinates, with the ground to the right of each segment
    /// as seen from above.
    pub edge: Vec<[DVec2; 2]>,
    /// The visible ones, bottom first. A drawing's linework is among the vectors.
    pub vectors: Vec<VectorLayer>,
    pub models: Vec<SitedModel>,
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

        let mut pictures = Vec::new();
        let drape = |raster| Placed::draped(raster, &frame, extent.grown(frame.cell_m / 2.0));
        for open in &mut *layers {
            if let Some(placed) = open.raster(Role::Imagery).and_then(|raster| open.attempt(drape(raster))) {
                match placed.footprint(extent) {
                    footprint if footprint.overlaps(extent) => pictures.push((Arc::new(placed), footprint)),
                    _ => open.warn_off_ground(),
                }
            }
        }
        let edge = outer_edge(&dems, &grid);
        let heights = shared(Pyramid::new(&frame, grid, dems, cache), earlier.map(|site| &site.heights));
        let imagery = (!pictures.is_empty()).then(|| {
            shared(Pyramid::new(&frame, grid, pictures, cache), earlier.and_then(|site| site.imagery.as_ref()))
        });
        let coords = MapCoords::new(&frame, &frame.map_crs).ok()?;
        let (vectors, models) = (Vec::new(), Vec::new());
        let mut site = Self { frame, grid, coords, heights, imagery, water: None, paint: None, edge, vectors, models };
        for open in layers.iter_mut().filter(|open| open.layer.visible) {
            let furnished = site.furnish(open, cache, earlier);
            open.attempt(furnished);
        }
        [site.paint, site.water] =
            [false, true].map(|is_water| PaintPyramid::new(site.vectors.iter(), is_water, grid).map(Arc::new));
        Some(site)
    }

    /// The bounds of the ground, in scene coordinates.
    pub fn extent(&self) -> Rect {
        self.grid.rect_to_scene(self.grid.rect())
    }

    pub fn raster_pyramids(&self) -> Vec<Arc<dyn TileSource>> {
        let imagery = self.imagery.iter().map(|imagery| imagery.clone() as _);
        [self.heights.clone() as _].into_iter().chain(imagery).collect()
    }

    pub fn pyramids(&self) -> Vec<Arc<dyn TileSource>> {
        let mut all = self.raster_pyramids();
        all.extend(self.water.iter().chain(&self.paint).map(|paint| paint.clone() as _));
        all.extend(self.vectors.iter().flat_map(|layer| &layer.pyramids).map(|pyramid| pyramid.clone() as _));
        all
    }

    pub fn vector_layer(&self, id: LayerId) -> Option<&VectorLayer> {
        self.vectors.iter().find(|layer| layer.id == id)
    }

    pub fn model(&self, id: LayerId) -> Option<&SitedModel> {
        self.models.iter().find(|model| model.layer == id)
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

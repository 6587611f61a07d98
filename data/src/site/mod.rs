//! A scene with its files open: the sources in one frame, cut into pyramids.

mod dems;
mod flat;
mod furnish;
mod guesses;
mod locate;
mod misses;
mod models;
mod opened;
mod pictures;
mod readings;
mod roles;
mod thumbnail;

use std::sync::{Arc, OnceLock};

use dems::{base_frame, outer_edge, place_dems};
use glam::DVec2;
pub use models::SitedModel;
pub use opened::{Aside, OpenLayer, Opened};

use crate::pyramid::{Bounds, Cache, HeightTile, ImageTile, Pyramid, TileSource};
use crate::scene::{LayerId, Role};
use crate::space::{Frame, Grid, MapCoords, Rect, TileKey, WIDEST_SCENE_M};
use crate::vector::{PaintPyramid, Sketch, VectorLayer};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Site {
    pub frame: Frame,
    pub grid: Grid,
    pub heights_are: Heights,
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
    /// The lines and labels of the scene's items, once it has been [dressed](crate::analysis::dress) in them.
    pub sketch: Sketch,
    /// How many pixels of the picture one of a style's pixels spans.
    pub pixel_scale: f64,
    degrees: Arc<OnceLock<Option<MapCoords>>>,
}

/// What a site's heights are worth.
#[derive(Clone, Copy, PartialEq)]
pub enum Heights {
    Measured,
    /// They are those of a bare heightmap whose scale has not been set.
    Uncalibrated,
    /// There is no DEM, and the ground is flat.
    Absent,
}

impl Site {
    fn assemble(
        layers: &mut [OpenLayer],
        frame: Option<&Frame>,
        cache: &Cache,
        earlier: Option<&Self>,
    ) -> Option<Self> {
        let mut frame = base_frame(layers, frame);
        let mut dems = frame.as_ref().map(|frame| place_dems(layers, frame)).unwrap_or_default();
        let is_unscaled = |open: &OpenLayer| {
            let is_bare = open.shown(Role::Elevation).is_some_and(|it| it.main().is_bare);
            is_bare && (open.layer.cell_size_m.is_none() || open.layer.height_scale.is_none())
        };
        let mut heights_are = if layers.iter().any(is_unscaled) { Heights::Uncalibrated } else { Heights::Measured };
        let mut pictures = Vec::new();
        if dems.is_empty() {
            let (flat_frame, [ground, color]) = flat::ground(layers)?;
            (frame, dems, pictures, heights_are) = (Some(flat_frame), vec![ground], vec![color], Heights::Absent);
        }
        let (frame, extent) = (frame?, dems.iter().map(|dem| dem.footprint).reduce(Rect::union)?);
        let grid = Grid::covering(&frame, extent);
        let half_pixel_m = frame.cell_m / 2.0 * dems[0].placed.raster.subdivision();
        let outer = extent.grown(if heights_are == Heights::Absent { 0.0 } else { half_pixel_m });
        pictures.extend(pictures::place_pictures(layers, &dems, &frame, extent, outer));
        let edge = outer_edge(&dems, &grid);
        let heights = shared(Pyramid::new(&frame, grid, dems, cache), earlier.map(|site| &site.heights));
        let imagery = (!pictures.is_empty()).then(|| {
            shared(Pyramid::new(&frame, grid, pictures, cache), earlier.and_then(|site| site.imagery.as_ref()))
        });
        let coords = MapCoords::new(&frame, &frame.map_crs).ok()?;
        let (vectors, models) = (Vec::new(), Vec::new());
        let mut site = Self {
            frame,
            grid,
            heights_are,
            coords,
            heights,
            imagery,
            water: None,
            paint: None,
            edge,
            vectors,
            models,
            sketch: Sketch::default(),
            pixel_scale: 1.0,
            degrees: Arc::default(),
        };
        for open in layers.iter_mut().filter(|open| open.is_shown()) {
            let furnished = site.furnish(open, cache, earlier);
            open.attempt(furnished);
        }
        [site.paint, site.water] =
            [false, true].map(|is_water| PaintPyramid::new(&site.vectors, Vec::new(), is_water, grid).map(Arc::new));
        Some(site)
    }

    /// What the user should know of the whole, and not of one layer.
    pub fn caveat(&self) -> Option<String> {
        let width_km = WIDEST_SCENE_M / 1000.0;
        match self.heights_are {
            Heights::Absent => Some("there is no elevation, so the ground is flat; add a DEM to see its relief".into()),
            _ if self.frame.is_true_to_scale => None,
            _ => {
                Some(format!("the ground is over {width_km} km wide, so it is a flat map whose distances are not true"))
            }
        }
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
        self.heights.sources.laid.iter().map(|dem| dem.placed.raster.height_step_m).fold(0.0, f64::max)
    }

    /// The height from the finest DEM that has one there. This reads the files.
    pub fn probe(&self, in_scene: DVec2) -> Result<Option<f64>> {
        Ok(self.sounding(in_scene)?.map(|(height_m, _)| height_m))
    }

    /// The same, with whether it is made up to fill a void.
    pub fn sounding(&self, in_scene: DVec2) -> Result<Option<(f64, bool)>> {
        for dem in self.heights.sources.laid.iter().rev() {
            if let Some(height_m) = dem.placed.height(in_scene)? {
                return Ok(Some((height_m, false)));
            }
            let is_within = dem.placed.raster.pixel_rect().contains(dem.placed.to_pixel(in_scene));
            let fills = dem.fillers.iter().filter(|_| is_within).find_map(|it| it.height(in_scene).transpose());
            if fills.transpose()?.is_some() {
                // A filler is bent to meet the void's rim as tiles are cut.
                let (at, coverage) = (self.grid.to_grid(in_scene), self.heights.coverage());
                let leaf = coverage.at_or_above(TileKey::containing(coverage.finest(), at)).unwrap_or(coverage.root);
                return Ok(Some((self.heights.tile(leaf)?.surface.height((at - leaf.corner()) / leaf.cell()), true)));
            }
        }
        Ok(None)
    }

    /// The bounds of all the ground. This reads the files, sparsely if the pass has yet to run.
    pub fn survey(&self) -> Result<Bounds> {
        let whole = || Ok(self.heights.tile(self.grid.root())?.surface.whole_bounds());
        let mut bounds: Bounds = whole()?;
        if bounds.is_empty() {
            // A sparse read can miss a small island.
            bounds = self.heights.prepare().and_then(|()| whole())?;
        }
        let void = || {
            Error::file(
                &self.heights.sources.laid[0].placed.raster.path,
                "every cell is a void; check its nodata value",
            )
        };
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

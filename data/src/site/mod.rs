//! Opens a scene's layers and assembles them into a [`Site`]: all the sources in one local frame, tiled into pyramids.

mod dem_frame;
mod dems;
mod extent_warnings;
mod flat;
mod guesses;
mod imagery;
mod loaded_layers;
mod locate;
mod models;
mod place_layer;
mod roles;
mod source_cache;
mod thumbnail;

use std::sync::{Arc, OnceLock};

use dems::{base_frame, outer_edge, place_dems};
use glam::DVec2;
pub use loaded_layers::{LoadedLayers, OpenLayer, SkipReason};
pub use models::PlacedModel;

use crate::pyramid::{Cache, HeightBounds, HeightTile, ImageTile, Pyramid, TileSource};
use crate::scene::{LayerId, Role};
use crate::space::{Grid, LocalFrame, MAX_TRUE_SCALE_WIDTH_M, MapTransform, Rect, TileKey};
use crate::vector::{ItemOverlay, PaintPyramid, VectorLayer};
use crate::{Error, Result};

/// The data of a scene's visible layers, ready to draw and analyse.
#[derive(Clone)]
pub struct Site {
    pub frame: LocalFrame,
    pub grid: Grid,
    /// Whether the heights are true elevations.
    pub heights_are: ElevationStatus,
    /// Converts between scene coordinates and the base DEM's own CRS.
    pub coords: MapTransform,
    pub heights: Arc<Pyramid<HeightTile>>,
    pub imagery: Option<Arc<Pyramid<ImageTile>>>,
    /// The vector layers that are styled as water, rasterised into tiles.
    pub water: Option<Arc<PaintPyramid>>,
    /// The other fills, wide lines and analysis rasters, rasterised into tiles that are draped over the imagery.
    pub paint: Option<Arc<PaintPyramid>>,
    /// The terrain's outer boundary in grid coordinates. Seen from above, the terrain is to the right of each segment.
    pub edge: Vec<[DVec2; 2]>,
    /// The visible vector layers, bottom first. They include the linework of CAD drawings.
    pub vectors: Vec<VectorLayer>,
    /// The visible 3D models and CAD drawings.
    pub models: Vec<PlacedModel>,
    /// The lines and labels of the scene's items. Empty until `analysis::overlay_items` adds them.
    pub sketch: ItemOverlay,
    /// The number of image pixels for each pixel of a style.
    pub pixel_scale: f64,
    /// The conversion to longitude and latitude, created on first use.
    geographic_coords: Arc<OnceLock<Option<MapTransform>>>,
}

/// Whether a site's heights are true elevations.
#[derive(Clone, Copy, PartialEq)]
pub enum ElevationStatus {
    /// The heights come from DEMs with a known scale.
    Measured,
    /// The heights come from a heightmap with no georeferencing, whose cell size or height scale has not been set.
    Uncalibrated,
    /// There is no DEM, and the terrain is flat.
    Absent,
}

impl Site {
    /// Builds the site, and records each layer's errors and warnings in that layer. Pyramids that have not changed are
    /// shared with `previous`. `None` if there is nothing to show.
    fn assemble(
        layers: &mut [OpenLayer],
        current_frame: Option<&LocalFrame>,
        cache: &Cache,
        previous: Option<&Self>,
    ) -> Option<Self> {
        let mut frame = base_frame(layers, current_frame);
        let mut dems = frame.as_ref().map(|frame| place_dems(layers, frame)).unwrap_or_default();
        let is_unscaled = |open: &OpenLayer| {
            let is_heightmap = open.shown_mosaic(Role::Elevation).is_some_and(|mosaic| mosaic.main().is_bare);
            is_heightmap && (open.layer.cell_size_m.is_none() || open.layer.height_scale.is_none())
        };
        let mut heights_are =
            if layers.iter().any(is_unscaled) { ElevationStatus::Uncalibrated } else { ElevationStatus::Measured };
        let mut images = Vec::new();
        if dems.is_empty() {
            let (flat_frame, [flat_dem, flat_color]) = flat::terrain_under(layers)?;
            frame = Some(flat_frame);
            dems = vec![flat_dem];
            images = vec![flat_color];
            heights_are = ElevationStatus::Absent;
        }
        let frame = frame?;
        let extent = dems.iter().map(|dem| dem.footprint).reduce(Rect::union)?;
        let grid = Grid::covering(&frame, extent);
        let half_pixel_m = frame.cell_m / 2.0 * dems[0].placed.raster.cells_per_pixel();
        let outer_extent = extent.grown(if heights_are == ElevationStatus::Absent { 0.0 } else { half_pixel_m });
        images.extend(imagery::place_imagery(layers, &dems, &frame, extent, outer_extent));
        let edge = outer_edge(&dems, &grid);
        let heights = reuse_if_same(Pyramid::new(&frame, grid, dems, cache), previous.map(|site| &site.heights));
        let imagery = (!images.is_empty()).then(|| {
            reuse_if_same(Pyramid::new(&frame, grid, images, cache), previous.and_then(|site| site.imagery.as_ref()))
        });
        let coords = MapTransform::new(&frame, &frame.map_crs).ok()?;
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
            vectors: Vec::new(),
            models: Vec::new(),
            sketch: ItemOverlay::default(),
            pixel_scale: 1.0,
            geographic_coords: Arc::default(),
        };
        for open in layers.iter_mut().filter(|open| open.is_shown()) {
            let result = site.place_layer(open, cache, previous);
            open.ok_or_record_error(result);
        }
        let paint_pyramid = |is_water| PaintPyramid::new(&site.vectors, Vec::new(), is_water, grid).map(Arc::new);
        site.paint = paint_pyramid(false);
        site.water = paint_pyramid(true);
        Some(site)
    }

    /// A warning for the user that concerns the whole site rather than one layer.
    pub fn caveat(&self) -> Option<String> {
        let width_km = MAX_TRUE_SCALE_WIDTH_M / 1000.0;
        match self.heights_are {
            ElevationStatus::Absent => {
                Some("there is no elevation, so the ground is flat; add a DEM to see its relief".into())
            }
            _ if self.frame.is_true_to_scale => None,
            _ => {
                Some(format!("the ground is over {width_km} km wide, so it is a flat map whose distances are not true"))
            }
        }
    }

    /// The bounds of the terrain, in scene coordinates.
    pub fn extent(&self) -> Rect {
        self.grid.rect_to_scene(self.grid.rect())
    }

    /// The height pyramid, and the imagery pyramid if there is one.
    pub fn raster_pyramids(&self) -> Vec<Arc<dyn TileSource>> {
        let imagery = self.imagery.iter().map(|imagery| imagery.clone() as _);
        [self.heights.clone() as _].into_iter().chain(imagery).collect()
    }

    /// Every pyramid of the site: raster, paint and vector.
    pub fn pyramids(&self) -> Vec<Arc<dyn TileSource>> {
        let mut all = self.raster_pyramids();
        all.extend(self.water.iter().chain(&self.paint).map(|paint| paint.clone() as _));
        all.extend(self.vectors.iter().flat_map(|layer| &layer.pyramids).map(|pyramid| pyramid.clone() as _));
        all
    }

    pub fn vector_layer(&self, id: LayerId) -> Option<&VectorLayer> {
        self.vectors.iter().find(|layer| layer.id == id)
    }

    pub fn model(&self, id: LayerId) -> Option<&PlacedModel> {
        self.models.iter().find(|model| model.layer == id)
    }

    /// The coarsest step that any DEM's heights are rounded to.
    pub fn height_step_m(&self) -> f64 {
        self.heights.sources.laid.iter().map(|dem| dem.placed.raster.height_step_m).fold(0.0, f64::max)
    }

    /// The height at a point, from the finest DEM that has data there. This reads the files.
    pub fn probe(&self, in_scene: DVec2) -> Result<Option<f64>> {
        Ok(self.sample_height(in_scene)?.map(|(height_m, _)| height_m))
    }

    /// Like [`Self::probe`], but also returns whether the height comes from void filling.
    pub fn sample_height(&self, in_scene: DVec2) -> Result<Option<(f64, bool)>> {
        for dem in self.heights.sources.laid.iter().rev() {
            if let Some(height_m) = dem.placed.height(in_scene)? {
                return Ok(Some((height_m, false)));
            }
            let is_within = dem.placed.raster.pixel_rect().contains(dem.placed.to_pixel(in_scene));
            let mut fillers = dem.fillers.iter().filter(|_| is_within);
            let fill_height = fillers.find_map(|filler| filler.height(in_scene).transpose());
            if fill_height.transpose()?.is_some() {
                // The fill is adjusted to meet the void's boundary when tiles are made, so read the height from a tile.
                let in_grid = self.grid.to_grid(in_scene);
                let coverage = self.heights.coverage();
                let leaf = coverage
                    .nearest_existing_tile(TileKey::containing(coverage.finest(), in_grid))
                    .unwrap_or(coverage.root);
                let in_tile = (in_grid - leaf.corner()) / leaf.cell();
                return Ok(Some((self.heights.tile(leaf)?.surface.height(in_tile), true)));
            }
        }
        Ok(None)
    }

    /// The height range of the whole terrain. This reads the files: only sparsely, if the pyramid is not built yet.
    pub fn height_range(&self) -> Result<HeightBounds> {
        let root_bounds = || Ok(self.heights.tile(self.grid.root())?.surface.tile_bounds());
        let mut bounds: HeightBounds = root_bounds()?;
        if bounds.is_empty() {
            // A sparse read can miss a small island.
            bounds = self.heights.prepare().and_then(|()| root_bounds())?;
        }
        let all_void_error = || {
            Error::file(
                &self.heights.sources.laid[0].placed.raster.path,
                "every cell is a void; check its nodata value",
            )
        };
        if bounds.is_empty() { Err(all_void_error()) } else { Ok(bounds) }
    }

    /// Builds the height and imagery pyramids, unless they are already built.
    pub fn prepare(&self) -> Result<()> {
        self.heights.prepare()?;
        self.imagery.iter().try_for_each(|imagery| imagery.prepare())
    }

    /// The progress of [`Self::prepare`], from 0 to 1. `None` when nothing is left to do.
    pub fn preparation_progress(&self) -> Option<f32> {
        let heights = (self.heights.is_prepared(), self.heights.progress.fraction_done());
        let imagery = self.imagery.iter().map(|imagery| (imagery.is_prepared(), imagery.progress.fraction_done()));
        let builds: Vec<_> = imagery.chain([heights]).collect();
        let sum: f32 = builds.iter().map(|&(is_done, fraction)| if is_done { 1.0 } else { fraction }).sum();
        builds.iter().any(|(is_done, _)| !is_done).then(|| sum / builds.len() as f32)
    }

    /// Permanently cancels the pyramid builds, except those of pyramids that `successor` shares.
    pub fn cancel_preparation(&self, successor: Option<&Self>) {
        let is_dropped = |id| successor.is_none_or(|site| site.pyramids().iter().all(|kept| kept.id() != id));
        if is_dropped(self.heights.id()) {
            self.heights.progress.cancel();
        }
        self.imagery.iter().filter(|imagery| is_dropped(imagery.id())).for_each(|imagery| imagery.progress.cancel());
    }
}

/// Returns the pyramid in `previous` that has the same id, so that its state is kept, or else the new `pyramid`.
fn reuse_if_same<'a, P: TileSource + 'a>(pyramid: P, previous: impl IntoIterator<Item = &'a Arc<P>>) -> Arc<P> {
    previous.into_iter().find(|existing| existing.id() == pyramid.id()).cloned().unwrap_or_else(|| Arc::new(pyramid))
}

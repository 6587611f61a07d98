//! Shares DEMs and imagery.
//!
//! The terrain and each imagery layer are shared as the tiles that are drawn. A DEM's own samples are shared too, so that
//! a client's analyses are exact. Where one DEM is on the scene's grid, as is usual, the terrain's tiles serve for both.

use std::sync::Arc;

use SetContents::{Relayed, Samples, Tiles};
use escarp_core::{CacheKey, Progress, Rect, Result, TileKey};
use escarp_tiles::coding::{CODING_VERSION, QualityLayer, encode_image, encode_samples};
use escarp_tiles::{Coverage, HeightTile, ImageTile, TILE_SAMPLES, TileSource};
use glam::DVec2;
use serde::Serialize;

use super::encoder::{ContentEncoder, RelayedTiles, tiles_of};
use super::scene::SceneBuilder;
use crate::pyramid::{Pyramid, PyramidInput, RasterTile};
use crate::site::ElevationStatus;
use crate::source::served::{
    LayerDescription, MosaicDescription, RasterDescription, SetDescription, SetId, TerrainDescription,
    TilesDescription, sample_coverage,
};
use crate::source::{Mosaic, Raster, Sampling};

/// A DEM is on the scene's grid if its corners are within this many pixels of the grid's.
const ALIGNMENT_TOLERANCE_PX: f64 = 1e-6;

#[derive(Clone, Copy, Serialize)]
enum SetContents {
    /// The tiles of a pyramid.
    Tiles,
    /// The samples of a DEM.
    Samples,
    /// The pieces of a set that another server made.
    Relayed,
}

#[derive(Serialize)]
struct RasterSetKey {
    /// The id of the pyramid, the DEM or the set.
    source: SetId,
    contents: SetContents,
    max_error: Option<f32>,
    coding_version: u32,
}

impl CacheKey for RasterSetKey {
    const KIND: &'static str = "shared raster";
    const VERSION: u32 = 1;
}

impl SceneBuilder<'_> {
    pub fn describe_terrain(&mut self) -> Option<TerrainDescription> {
        let heights = &self.site.heights;
        (self.site.heights_are != ElevationStatus::Absent).then(|| TerrainDescription {
            tiles: self.describe_tiles(heights, self.max_height_error_m(), TerrainEncoder(heights.clone())),
            inputs: heights.sources.laid.iter().map(PyramidInput::served_ids).collect(),
        })
    }

    pub fn describe_elevation(&mut self, mosaic: &Mosaic) -> LayerDescription {
        let rasters = mosaic.rasters.iter().map(|raster| self.describe_dem(raster)).collect();
        LayerDescription::Elevation(MosaicDescription { rasters, stretch: None })
    }

    pub fn describe_imagery(&mut self, mosaic: &Mosaic) -> LayerDescription {
        let pyramid = self.site.imagery.as_ref().and_then(|imagery| imagery.layer_of(mosaic)).map(Arc::new);
        let describe = |raster: &Arc<Raster>| {
            let mut description = describe_raster(raster);
            let mut inputs = pyramid.iter().flat_map(|pyramid| &pyramid.sources.laid);
            if let Some(input) =
                inputs.find(|input| raster.is_bare && input.placed.raster.content_id == raster.content_id)
            {
                description.bare_map_from_pixel = Some(input.placed.map_from_pixel());
            }
            description
        };
        let mosaic = MosaicDescription {
            rasters: mosaic.rasters.iter().map(describe).collect(),
            stretch: mosaic.traits.stretch,
        };
        let max_error = self.publishing.and_then(|options| options.max_color_error).map(f32::from);
        let tiles = pyramid.map(|pyramid| self.describe_tiles(&pyramid, max_error, ImageryEncoder(pyramid.clone())));
        LayerDescription::Imagery { mosaic, tiles }
    }

    fn describe_dem(&mut self, dem: &Arc<Raster>) -> RasterDescription {
        let samples = if self.terrain_has_samples_of(dem) {
            self.describe_terrain().map(|terrain| SetDescription { id: terrain.tiles.set, root: self.site.grid.root() })
        } else {
            Some(self.add_samples(dem))
        };
        let filled = dem.filled_if_computed().map(|filled| Box::new(self.describe_dem(filled)));
        let earlier_error_m = dem.served.as_ref().and_then(|origin| origin.max_error_m);
        let added_error_m = self.publishing.and_then(|options| options.max_height_error_m);
        // A relayed piece states its errors against the original, so they do not add up.
        let max_error_m = earlier_error_m.into_iter().chain(added_error_m).reduce(f64::max);
        RasterDescription { samples, max_error_m, filled, ..describe_raster(dem) }
    }

    /// Whether the terrain is this DEM alone, with a sample on each of its pixels.
    fn terrain_has_samples_of(&self, dem: &Raster) -> bool {
        let [input] = &self.site.heights.sources.laid[..] else { return false };
        let grid = self.site.grid;
        let is_on_pixel = |in_grid: DVec2| {
            input.placed.to_pixel(grid.to_scene(in_grid)).abs_diff_eq(in_grid + 0.5, ALIGNMENT_TOLERANCE_PX)
        };
        input.placed.raster.content_id == dem.content_id
            && input.fillers.is_empty()
            && dem.crs == self.site.frame.crs
            && dem.size.as_dvec2() == grid.size + 1.0
            && grid.rect().corners().into_iter().all(is_on_pixel)
    }

    fn add_samples(&mut self, dem: &Arc<Raster>) -> SetDescription {
        let coverage = sample_coverage(dem.size);
        let max_error = self.max_height_error_m();
        match dem.served.as_ref().and_then(|origin| origin.samples.as_ref()).map(|samples| samples.set.clone()) {
            Some(set) => self.add_raster_set(
                set.description.id,
                Relayed,
                max_error,
                coverage.root,
                RelayedTiles { set, coverage },
            ),
            None => {
                let root = coverage.root;
                self.add_raster_set(
                    dem.served_id(),
                    Samples,
                    max_error,
                    root,
                    SampleEncoder { dem: dem.clone(), coverage },
                )
            }
        }
    }

    fn describe_tiles<T: RasterTile>(
        &mut self,
        pyramid: &Pyramid<T>,
        max_error: Option<f32>,
        encoder: impl ContentEncoder + 'static,
    ) -> TilesDescription {
        let coverage = pyramid.coverage().clone();
        let (root, footprints) = (coverage.root, coverage.footprints.clone());
        let set = match pyramid.served_layers().next().map(|served| served.set.clone()) {
            Some(set) => {
                self.add_raster_set(set.description.id, Relayed, max_error, root, RelayedTiles { set, coverage })
            }
            None => self.add_raster_set(pyramid.id().into(), Tiles, max_error, root, encoder),
        };
        let texel_shift = pyramid.sources.texel_shift.into();
        TilesDescription { set: set.id, grid: self.site.grid, place: self.site.frame.place, footprints, texel_shift }
    }

    /// Adds a set whose pieces end with the first layer that is within `max_error`.
    fn add_raster_set(
        &mut self,
        source: SetId,
        contents: SetContents,
        max_error: Option<f32>,
        root: TileKey,
        encoder: impl ContentEncoder + 'static,
    ) -> SetDescription {
        let id = match (contents, max_error) {
            (Relayed, None) => source,
            _ => RasterSetKey { source, contents, max_error, coding_version: CODING_VERSION }.cache_id().into(),
        };
        self.add_set(SetDescription { id, root }, ShortenedPieces { encoder, max_error })
    }

    fn max_height_error_m(&self) -> Option<f32> {
        self.publishing?.max_height_error_m.map(|error_m| error_m as f32)
    }
}

fn describe_raster(raster: &Raster) -> RasterDescription {
    RasterDescription {
        id: raster.served_id(),
        crs: raster.crs.clone(),
        map_from_pixel: raster.map_from_pixel,
        size: raster.size,
        bare_map_from_pixel: raster.is_bare.then_some(raster.map_from_pixel),
        height_step_m: raster.height_step_m,
        samples: None,
        max_error_m: None,
        filled: None,
    }
}

struct ShortenedPieces<E> {
    encoder: E,
    max_error: Option<f32>,
}

impl<E: ContentEncoder> ContentEncoder for ShortenedPieces<E> {
    fn keys(&self, progress: &Progress) -> Result<Vec<TileKey>> {
        self.encoder.keys(progress)
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        Ok(self.encoder.encode(key, progress)?.map(|mut layers| {
            let last = self.max_error.and_then(|max| layers.iter().position(|layer| layer.error.max <= max));
            layers.truncate(last.map_or(layers.len(), |last| last + 1));
            layers
        }))
    }
}

/// Waits until a pyramid's tile is final. Returns false if there is no such tile.
fn prepare_tile<T: RasterTile>(pyramid: &Pyramid<T>, key: TileKey, progress: &Progress) -> Result<bool> {
    let exists = pyramid.coverage().has(key);
    if exists && !pyramid.is_final(key) {
        pyramid.prepare_with(progress)?;
    }
    Ok(exists)
}

struct TerrainEncoder(Arc<Pyramid<HeightTile>>);

impl ContentEncoder for TerrainEncoder {
    fn keys(&self, progress: &Progress) -> Result<Vec<TileKey>> {
        self.0.prepare_with(progress).map(|()| tiles_of(self.0.coverage()))
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        prepare_tile(&self.0, key, progress)?.then(|| self.0.encode(key)).transpose()
    }
}

struct ImageryEncoder(Arc<Pyramid<ImageTile>>);

impl ContentEncoder for ImageryEncoder {
    fn keys(&self, progress: &Progress) -> Result<Vec<TileKey>> {
        self.0.prepare_with(progress).map(|()| tiles_of(self.0.coverage()))
    }

    fn encode(&self, key: TileKey, progress: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        prepare_tile(&self.0, key, progress)?.then(|| Ok(encode_image(&self.0.tile(key)?))).transpose()
    }
}

/// Cuts a DEM into tiles of its own pixels.
struct SampleEncoder {
    dem: Arc<Raster>,
    coverage: Coverage,
}

impl ContentEncoder for SampleEncoder {
    fn keys(&self, _: &Progress) -> Result<Vec<TileKey>> {
        Ok(tiles_of(&self.coverage))
    }

    fn encode(&self, key: TileKey, _: &Progress) -> Result<Option<Vec<QualityLayer>>> {
        if !self.coverage.has(key) {
            return Ok(None);
        }
        let pixels = Rect { min: key.corner(), max: key.rect().max + 1.0 };
        let patch = self.dem.read_heights(pixels, Sampling { step: key.cell(), is_provisional: false })?;
        let sample = |index: usize| {
            let in_tile = DVec2::new((index % TILE_SAMPLES) as f64, (index / TILE_SAMPLES) as f64);
            let pixel = key.corner() + in_tile * key.cell() + 0.5;
            let patch = patch.as_ref().filter(|_| self.dem.pixel_rect().contains(pixel));
            patch.map_or(f32::NAN, |patch| patch.at(patch.to_patch_coords(pixel).round().as_ivec2()))
        };
        Ok(Some(encode_samples(&(0..TILE_SAMPLES * TILE_SAMPLES).map(sample).collect::<Vec<_>>())))
    }
}

//! Blends the imagery layers into one pyramid, a tile at a time, as the tiles are loaded.
//!
//! Each layer is stored on its own and at full opacity. So a change of opacity, order or visibility runs no build pass.
//!
//! A layer's stored tiles are aligned with its own pixels, and the blend with those of the finest layer (see
//! [`Sources::texel_shift`](super::Sources::texel_shift)). A tile that is not stored is read from the layer's files
//! directly at the blend's texels, so it is resampled only once.

use std::sync::Arc;

use escarp_core::{Grid, Result, TileKey};
use escarp_tiles::coding::{CodingError, decode_image};
use escarp_tiles::{ImageTile, TEXELS, Texels, TileSource, blend_over};
use glam::{DVec2, Vec4};

use super::imagery::{read_image, with_opacity};
use super::point_grid::PointGrid;
use super::raster::{Pyramid, PyramidLayer, RasterTile};
use super::sources::PyramidInput;
use super::stored_pyramid::StoredPyramid;
use crate::cache::Cache;
use crate::source::served::ServedTiles;
use crate::space::LocalFrame;

/// A stored tile that is within this many texels of the blend's texels is used as it is, because resampling would blur
/// the tile visibly. Tiles two or more levels above a layer's leaves are always this close.
const MAX_OFFSET_TEXELS: f64 = 0.25;

/// Imagery that is stored as one pyramid: the rasters of one layer, bottom first.
pub struct ImageryLayer {
    pub inputs: Vec<PyramidInput>,
    /// Applied when the layers are blended, after the inputs have been composited.
    pub opacity: f64,
}

impl Pyramid<ImageTile> {
    /// The pyramid that blends `layers`, of which the bottom one is first. `None` if they have no inputs.
    /// Whatever has not changed is shared with `previous`, including a build pass that is under way.
    pub(crate) fn blend(
        frame: &LocalFrame,
        grid: Grid,
        layers: Vec<ImageryLayer>,
        cache: &Cache,
        previous: Option<&Arc<Self>>,
    ) -> Option<Arc<Self>> {
        let mut opened: Vec<PyramidLayer<ImageTile>> = Vec::new();
        for layer in layers.into_iter().filter(|layer| !layer.inputs.is_empty()) {
            let previous_layers = previous.into_iter().flat_map(|pyramid| &pyramid.layers);
            let existing = previous_layers.chain(&opened).map(|existing| &existing.stored);
            let stored = StoredPyramid::reuse_or_open(frame, grid, layer.inputs, cache, existing);
            opened.push(PyramidLayer::new(stored, layer.opacity));
        }
        if opened.is_empty() {
            return None;
        }
        let pyramid = Self::from_layers(grid, opened, blend_tile);
        Some(previous.filter(|previous| previous.id() == pyramid.id()).cloned().unwrap_or_else(|| Arc::new(pyramid)))
    }
}

fn blend_tile(pyramid: &Pyramid<ImageTile>, key: TileKey, tolerance: CodingError) -> Result<ImageTile> {
    let texel_shift = pyramid.sources.texel_shift;
    let texel_bounds = texel_centers(key, texel_shift).rect();
    let shows_in_tile = |layer: &&PyramidLayer<ImageTile>| {
        let footprints = &layer.stored.sources.coverage.footprints;
        layer.opacity > 0.0 && footprints.iter().any(|(footprint, _)| footprint.overlaps(texel_bounds))
    };
    // The layers are loaded from the top down, so that those under an opaque tile are never read.
    let mut top_first: Vec<ImageTile> = Vec::new();
    for layer in pyramid.layers.iter().rev().filter(shows_in_tile) {
        if top_first.last().is_some_and(|above| above.0.values.iter().all(|color| color[3] == u8::MAX)) {
            break;
        }
        let mut tile = match &layer.stored.served {
            Some(served) => served_tile(served, key, texel_shift, tolerance)?,
            None => layer_tile(&layer.stored, key, texel_shift)?,
        };
        if layer.opacity < 1.0 {
            tile.0.values.iter_mut().for_each(|color| *color = with_opacity(*color, layer.opacity as f32));
        }
        top_first.push(tile);
    }
    let blended = top_first.into_iter().rev().reduce(|mut below, top| {
        below.0.values.iter_mut().zip(top.0.values).for_each(|(below, top)| *below = blend_over(top, *below));
        below
    });
    Ok(blended.unwrap_or_else(ImageTile::blank))
}

/// One layer's colours for a tile whose texels are offset by `texel_shift`. The tile may be finer than the layer.
fn layer_tile(layer: &StoredPyramid<ImageTile>, key: TileKey, texel_shift: DVec2) -> Result<ImageTile> {
    let coverage = &layer.sources.coverage;
    // Below the layer's leaves this is a leaf, which is stored only if its file is slow to read.
    let nearest_key = coverage.finest_level(key).and_then(|_| coverage.nearest_existing_tile(key));
    let Some((stored_key, stored)) = nearest_key.and_then(|key| Some((key, layer.cached_tile(key)?))) else {
        let read = || read_image(&layer.sources, key, texel_shift);
        return layer.compute_tile(key, read, |child| layer_tile(layer, child, texel_shift));
    };
    Ok(aligned(stored, texel_centers(stored_key, layer.sources.texel_shift), texel_centers(key, texel_shift)))
}

/// Like [`layer_tile`], for a layer whose tiles are served.
fn served_tile(tiles: &ServedTiles, key: TileKey, texel_shift: DVec2, tolerance: CodingError) -> Result<ImageTile> {
    let Some(served_key) = tiles.tile_for(key) else { return Ok(ImageTile::blank()) };
    let tile = tiles.set.decode(served_key, tolerance, decode_image)?;
    Ok(aligned(tile, texel_centers(served_key, tiles.texel_shift), texel_centers(key, texel_shift)))
}

/// A tile whose texels are centred on the points of `from`, resampled unless those are close to the points of `to`.
fn aligned(tile: ImageTile, from: PointGrid, to: PointGrid) -> ImageTile {
    let is_close = from.step == to.step && from.origin.abs_diff_eq(to.origin, MAX_OFFSET_TEXELS * to.step);
    if is_close { tile } else { ImageTile(resample(&tile.0, from, to)) }
}

fn texel_centers(key: TileKey, texel_shift: DVec2) -> PointGrid {
    let centers = PointGrid::texel_centers(key);
    PointGrid { origin: centers.origin + texel_shift, ..centers }
}

/// Interpolates texels that are centred on the points of `from` at the points of `to`. Edge texels are repeated.
fn resample(texels: &Texels, from: PointGrid, to: PointGrid) -> Texels {
    // For each column and each row: the texel before the point, and the weight of the texel after it.
    let [columns, rows] = [0, 1].map(|axis| -> [(usize, f32); TEXELS] {
        std::array::from_fn(|index| {
            let position = ((to.point(index, index) - from.origin)[axis] / from.step).clamp(0.0, (TEXELS - 1) as f64);
            let before = (position as usize).min(TEXELS - 2);
            (before, (position - before as f64) as f32)
        })
    });
    let color_at = |x: usize, y: usize| Vec4::from(texels.values[y * TEXELS + x].map(f32::from));
    let mut values = Vec::with_capacity(TEXELS * TEXELS);
    for (y, lower_weight) in rows {
        values.extend(columns.iter().map(|&(x, right_weight)| {
            let [upper, lower] = [y, y + 1].map(|y| color_at(x, y).lerp(color_at(x + 1, y), right_weight));
            (upper.lerp(lower, lower_weight) + 0.5).to_array().map(|channel| channel as u8)
        }));
    }
    Texels::new(values)
}

//! The layers of a height tile.
//!
//! A layer is its greatest error as a little-endian f32, and then a list of [steps](steps::HeightStep), each of which
//! improves one part of the tile. The encoder chooses the steps, and where each layer ends.

mod block_bounds;
mod encoder;
mod errors;
mod header;
mod interval_contexts;
mod intervals;
mod lattice;
mod outliers;
mod preparation;
mod shading_surface;
mod steps;
#[cfg(test)]
mod tests;

pub use encoder::{encode_heights, encode_samples};
use header::{HeightHeader, SampleKind};
pub use lattice::{float_of_rank, float_rank};
pub use shading_surface::bordered;
use steps::{HeightInput, HeightStep, PartialHeights};

use super::range_coder::RangeDecoder;
use crate::heights::BORDERED_SAMPLES;
use crate::{BORDER, HeightTile, TILE_SAMPLES, Texels};

/// Most steps work on the *bordered grid*: the tile's samples, and those that the slope map's border needs.
const SIDE: usize = BORDERED_SAMPLES;

/// The index in the bordered grid of each of the tile's rows.
fn row_starts() -> impl Iterator<Item = usize> {
    (BORDER..BORDER + TILE_SAMPLES).map(|y| y * SIDE + BORDER)
}

/// The index in the bordered grid of the sample that has `index` in the tile.
fn bordered_index(index: usize) -> usize {
    (index / TILE_SAMPLES + BORDER) * SIDE + index % TILE_SAMPLES + BORDER
}

/// `None` if there is no layer, or if a layer is damaged.
pub fn decode_heights(layers: &[&[u8]]) -> Option<HeightTile> {
    let (mut partial, error_m) = decode(layers)?;
    let heights = partial.heights();
    let (bounds, slopes) = match partial.exact_rest.take() {
        Some(exact) => exact,
        None => (partial.header.tile.as_ref()?.bounds.around(&heights, error_m), partial.slopes()?),
    };
    let mut tile = HeightTile::assemble(heights, bounds, Texels::new(slopes));
    tile.surface.coding_error_m = error_m;
    Some(tile)
}

/// The heights in the layers of [`encode_samples`] or [`encode_heights`], with NaN in voids.
pub fn decode_samples(layers: &[&[u8]]) -> Option<Vec<f32>> {
    let (partial, _) = decode(layers)?;
    let mut heights = partial.heights();
    SampleKind::restore(&partial.header.sample_kinds, &mut heights);
    Some(heights)
}

/// Also returns the greatest error that the last of the layers states.
fn decode(layers: &[&[u8]]) -> Option<(PartialHeights, f32)> {
    let mut decoded: Option<PartialHeights> = None;
    let mut error_m = 0.0;
    let no_input = HeightInput::default();
    for layer in layers {
        let (error_bytes, rest) = layer.split_first_chunk()?;
        error_m = Some(f32::from_le_bytes(*error_bytes)).filter(|error| (0.0..=f32::MAX).contains(error))?;
        let mut coder = RangeDecoder::new(rest);
        let partial = match &mut decoded {
            Some(partial) => partial,
            None => decoded.insert(PartialHeights::new(HeightHeader::default().code(&mut coder)?)),
        };
        // Each step can be taken only so many times, so this loop ends.
        while partial.code_step(&mut coder, HeightStep::EndOfLayer, &no_input)? != HeightStep::EndOfLayer {}
        coder.is_at_end().then_some(())?;
    }
    Some((decoded?, error_m))
}

//! Codes a tile as quality layers. Any prefix of the layers decodes, and the last layer makes the tile exact.

use crate::{HeightTile, ImageTile, TEXELS, TILE_SAMPLES, Texels};

/// Raise this when the same tile starts to be coded as other bytes, so that caches and servers do not mix the two.
pub const CODING_VERSION: u32 = 1;

/// How far a tile is from the exact one, once a layer and those before it are decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CodingError {
    /// The greatest error of any value: in metres for heights, and in steps of a byte for colours.
    pub max: f32,
    /// The root mean square error of the texels (the colours or the slope map), in steps of a byte.
    pub texel_rms: f32,
}

/// One quality layer of a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct QualityLayer {
    pub bytes: Vec<u8>,
    pub error: CodingError,
}

/// What the coder must know about a height tile besides its contents.
#[derive(Clone, Copy)]
pub struct HeightTileFacts<'a> {
    /// The distance between the tile's samples.
    pub cell_m: f64,
    /// Whether the tile was read from the DEM, and not merged from finer tiles.
    pub is_leaf: bool,
    /// The step to which the DEM's heights are rounded, or zero.
    pub height_step_m: f64,
    /// Whether each sample is a void. Empty if none is, or if [`decode_samples`] will not be used.
    pub voids: &'a [bool],
}

pub fn encode_heights(tile: &HeightTile, facts: HeightTileFacts) -> Vec<QualityLayer> {
    let rows = (0..TILE_SAMPLES).flat_map(|y| tile.surface.row(y)).enumerate();
    let samples: Vec<_> =
        rows.map(|(index, &height)| if facts.voids.get(index) == Some(&true) { f32::NAN } else { height }).collect();
    exact_layer([bytemuck::cast_slice(&samples), &tile.encode()[..]].concat())
}

/// `None` if there is no layer, or if a layer is damaged.
pub fn decode_heights(layers: &[&[u8]]) -> Option<HeightTile> {
    HeightTile::decode(layers.first()?.get(TILE_SAMPLES * TILE_SAMPLES * 4..)?)
}

/// Codes [`TILE_SAMPLES`] rows of as many heights, with NaN in voids, and no slope map or bounds.
pub fn encode_samples(samples: &[f32]) -> Vec<QualityLayer> {
    exact_layer(bytemuck::cast_slice(samples).to_vec())
}

/// The heights in the layers of [`encode_samples`] or [`encode_heights`], with NaN in voids.
pub fn decode_samples(layers: &[&[u8]]) -> Option<Vec<f32>> {
    Some(bytemuck::pod_collect_to_vec(layers.first()?.get(..TILE_SAMPLES * TILE_SAMPLES * 4)?))
}

pub fn encode_image(tile: &ImageTile) -> Vec<QualityLayer> {
    exact_layer(tile.0.values.as_flattened().to_vec())
}

/// `None` if there is no layer, or if a layer is damaged.
pub fn decode_image(layers: &[&[u8]]) -> Option<ImageTile> {
    let texels = layers.first()?.as_chunks().0;
    (texels.len() == TEXELS * TEXELS).then(|| ImageTile(Texels::new(texels.to_vec())))
}

fn exact_layer(bytes: Vec<u8>) -> Vec<QualityLayer> {
    vec![QualityLayer { bytes, error: CodingError::default() }]
}

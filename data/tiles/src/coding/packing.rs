//! Rearranges a tile's bytes, exactly and quickly, so that a general compressor does well on them. The tile cache uses
//! this, because coding quality layers takes several times as long as reading the tile did.
//!
//! Each value becomes its difference from a prediction, and the bytes of the differences are put in separate planes.
//! The prediction of a slope map is the one that the tile's own heights give, so a leaf's takes almost no room.

use multiversion::multiversion;

use super::heights::{bordered, float_of_rank, float_rank};
use crate::heights::{BoundsTree, slope_map};
use crate::{HeightTile, ImageTile, TEXELS, TILE_SAMPLES, Texels};

/// Heights are padded to this too.
const PLANE_BYTES: usize = TEXELS * TEXELS;
/// Adding this to a difference makes each of its bytes a digit from -128 to 127, so that small ones have the same
/// high bytes whatever their sign.
const DIGIT_OFFSET: u32 = 0x8080_8080;

/// The result is in this machine's byte order. `cell_m` is the distance between the tile's samples.
pub fn pack_heights(tile: &HeightTile, cell_m: f32) -> Vec<u8> {
    let texels = &tile.relief.values;
    let derived = slope_map(&bordered(&tile.surface.heights), None, cell_m).values;
    let is_derived = [0, 1, 2, 3].map(|channel| {
        let tried = (TEXELS..texels.len()).step_by(101);
        let distance = |index: usize, other: [u8; 4]| u32::from(texels[index][channel].abs_diff(other[channel]));
        let from_derived: u32 = tried.clone().map(|index| distance(index, derived[index])).sum();
        if from_derived < tried.map(|index| distance(index, texels[index - TEXELS])).sum() { u8::MAX } else { 0 }
    });
    let mut bytes = Vec::with_capacity(9 * PLANE_BYTES);
    append_planes(&height_differences(&tile.surface.heights), &mut bytes);
    append_planes(&texel_differences(texels, derived, is_derived), &mut bytes);
    bytes.extend(is_derived.into_iter().chain(cell_m.to_ne_bytes()));
    bytes.extend_from_slice(bytemuck::bytes_of(&*tile.surface.bounds));
    bytes
}

/// The inverse of [`pack_heights`]. `None` if `bytes` has the wrong length.
pub fn unpack_heights(bytes: &[u8]) -> Option<HeightTile> {
    let (height_planes, rest) = bytes.split_at_checked(4 * PLANE_BYTES)?;
    let (texel_planes, rest) = rest.split_at_checked(4 * PLANE_BYTES)?;
    let (is_derived, rest) = rest.split_first_chunk()?;
    let (cell_m, bounds) = rest.split_first_chunk()?;
    let bounds: BoundsTree = bytemuck::try_pod_read_unaligned(bounds).ok()?;
    let heights = restored_heights(&joined_planes(height_planes));
    let derived = slope_map(&bordered(&heights), None, f32::from_ne_bytes(*cell_m)).values;
    let texels = restored_texels(&joined_planes(texel_planes), derived, *is_derived);
    Some(HeightTile::assemble(heights, Box::new(bounds), Texels::new(texels)))
}

pub fn pack_image(tile: &ImageTile) -> Vec<u8> {
    let mut differences = texel_differences(&tile.0.values, vec![[0; 4]; PLANE_BYTES], [0; 4]);
    subtract_from_green(&mut differences);
    let mut bytes = Vec::with_capacity(4 * PLANE_BYTES);
    append_planes(&differences, &mut bytes);
    bytes
}

/// The inverse of [`pack_image`]. `None` if `bytes` has the wrong length.
pub fn unpack_image(bytes: &[u8]) -> Option<ImageTile> {
    let mut differences = (bytes.len() == 4 * PLANE_BYTES).then(|| joined_planes(bytes))?;
    subtract_from_green(&mut differences);
    Some(ImageTile(Texels::new(restored_texels(&differences, vec![[0; 4]; PLANE_BYTES], [0; 4]))))
}

/// Replaces red and blue by green less each of them. Doing so twice restores them.
#[multiversion(targets("x86_64+avx2"))]
fn subtract_from_green(texels: &mut [[u8; 4]]) {
    for texel in texels {
        let word = u32::from_le_bytes(*texel);
        let red = (word >> 8).wrapping_sub(word) & 0xff;
        let blue = (word >> 8).wrapping_sub(word >> 16) & 0xff;
        *texel = (word & 0xff00_ff00 | red | blue << 16).to_le_bytes();
    }
}

/// How far each height is from the plane through those to its west, north and north-west, counted in floats.
#[multiversion(targets("x86_64+avx2"))]
fn height_differences(heights: &[f32]) -> Vec<[u8; 4]> {
    let mut differences = vec![[0; 4]; PLANE_BYTES];
    let mut north = &[0.0; TILE_SAMPLES];
    for (row, differences) in heights.as_chunks().0.iter().zip(differences.as_chunks_mut::<TILE_SAMPLES>().0) {
        let mut rises = [0; TILE_SAMPLES + 1];
        for x in 0..TILE_SAMPLES {
            rises[x + 1] = float_rank(row[x]).wrapping_sub(float_rank(north[x])) as u32;
        }
        for x in 0..TILE_SAMPLES {
            differences[x] =
                (rises[x + 1].wrapping_sub(rises[x]).wrapping_add(DIGIT_OFFSET) ^ DIGIT_OFFSET).to_le_bytes();
        }
        north = row;
    }
    differences
}

#[multiversion(targets("x86_64+avx2"))]
fn restored_heights(differences: &[[u8; 4]]) -> Vec<f32> {
    let mut heights = Vec::with_capacity(TILE_SAMPLES * TILE_SAMPLES);
    let mut row = [0.0; TILE_SAMPLES];
    for differences in &differences.as_chunks::<TILE_SAMPLES>().0[..TILE_SAMPLES] {
        let mut rises = [0; TILE_SAMPLES];
        let mut rise = 0_u32;
        for x in 0..TILE_SAMPLES {
            rise = rise.wrapping_add((u32::from_le_bytes(differences[x]) ^ DIGIT_OFFSET).wrapping_sub(DIGIT_OFFSET));
            rises[x] = rise;
        }
        for x in 0..TILE_SAMPLES {
            row[x] = float_of_rank(float_rank(row[x]).wrapping_add_unsigned(rises[x]));
        }
        heights.extend_from_slice(&row);
    }
    heights
}

/// Each byte less that of `derived` in the channels where `is_derived` is 255, and less that to its north in the others.
#[multiversion(targets("x86_64+avx2"))]
fn texel_differences(texels: &[[u8; 4]], mut derived: Vec<[u8; 4]>, is_derived: [u8; 4]) -> Vec<[u8; 4]> {
    let mut north = &[[0; 4]; TEXELS];
    for (row, differences) in texels.as_chunks::<TEXELS>().0.iter().zip(derived.as_chunks_mut().0) {
        predict_row(differences, north, is_derived);
        for (difference, value) in differences.as_flattened_mut().iter_mut().zip(row.as_flattened()) {
            *difference = value.wrapping_sub(*difference);
        }
        north = row;
    }
    derived
}

#[multiversion(targets("x86_64+avx2"))]
fn restored_texels(differences: &[[u8; 4]], mut derived: Vec<[u8; 4]>, is_derived: [u8; 4]) -> Vec<[u8; 4]> {
    let mut north = &[[0; 4]; TEXELS];
    for (differences, row) in differences.as_chunks::<TEXELS>().0.iter().zip(derived.as_chunks_mut().0) {
        predict_row(row, north, is_derived);
        for (value, difference) in row.as_flattened_mut().iter_mut().zip(differences.as_flattened()) {
            *value = value.wrapping_add(*difference);
        }
        north = row;
    }
    derived
}

#[inline(always)]
fn predict_row(derived: &mut [[u8; 4]; TEXELS], north: &[[u8; 4]; TEXELS], is_derived: [u8; 4]) {
    let mask = u32::from_ne_bytes(is_derived);
    for (texel, north) in derived.iter_mut().zip(north) {
        *texel = (u32::from_ne_bytes(*texel) & mask | u32::from_ne_bytes(*north) & !mask).to_ne_bytes();
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn append_planes(values: &[[u8; 4]], bytes: &mut Vec<u8>) {
    for shift in [0, 8, 16, 24] {
        let start = bytes.len();
        bytes.resize(start + values.len(), 0);
        for (byte, value) in bytes[start..].iter_mut().zip(values) {
            *byte = (u32::from_le_bytes(*value) >> shift) as u8;
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn joined_planes(bytes: &[u8]) -> Vec<[u8; 4]> {
    let planes = &bytes.as_chunks::<PLANE_BYTES>().0[..4];
    let mut values = vec![[0; 4]; PLANE_BYTES];
    for (index, value) in values[..PLANE_BYTES].iter_mut().enumerate() {
        *value = [planes[0][index], planes[1][index], planes[2][index], planes[3][index]];
    }
    values
}

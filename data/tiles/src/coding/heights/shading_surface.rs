//! Finds the surface that the wavelet codes: one that is near the tile's heights, and whose slopes are those of its
//! slope map. One number for each sample then gives the heights, both slopes and the convexity.
//!
//! For most leaves that is the heights themselves. The slope map of a merged tile is smoother than its samples, and so
//! is that of a DEM whose terraces were filtered. The surface's border is always rebuilt from the slope map's border.

use multiversion::multiversion;

use super::header::SampleKind;
use super::{SIDE, row_starts};
use crate::heights::NODATA_TEXEL;
use crate::{BORDER, SLOPE_SOFTNESS, TEXELS, TILE_SAMPLES, TerraceFilter};

/// The fraction of the way to its best height that a sample moves in a round. Above a half, the rounds could diverge.
const RATE: f32 = 0.45;
/// The fraction of its last move that a sample repeats, which spreads a change further in as many rounds.
const MOMENTUM: f32 = 0.4;
/// The fraction of the way back to its true height that a sample moves in a round.
const PULL: f32 = 0.01;
/// Keeps a sample still if the slopes around it say little, as on a cliff or beside a void.
const LEAST_WEIGHT: f32 = 0.1;

/// Puts the tile's samples in the bordered grid, and repeats those at its edges.
pub fn bordered(samples: &[f32]) -> Vec<f32> {
    let mut surface = Vec::with_capacity(SIDE * SIDE);
    for y in 0..SIDE {
        let row = &samples[y.saturating_sub(BORDER).min(TILE_SAMPLES - 1) * TILE_SAMPLES..][..TILE_SAMPLES];
        surface.extend([row[0]; BORDER]);
        surface.extend_from_slice(row);
        surface.extend([row[TILE_SAMPLES - 1]; BORDER]);
    }
    surface
}

/// Filters the bordered grid as the tile's leaf was filtered. The heights beyond it are guessed by turning those within
/// it about its edge, so the result is exact only where the filter reads the tile's own samples.
pub fn without_terraces(heights: &[f32], sample_kinds: &[u8], filter: TerraceFilter) -> Vec<f32> {
    let mut heights = heights.to_vec();
    for (start, kinds) in row_starts().zip(sample_kinds.chunks_exact(TILE_SAMPLES)) {
        SampleKind::restore(kinds, &mut heights[start..]);
    }
    let margin = filter.radius();
    let side = SIDE + 2 * margin;
    let mut padded = vec![0.0; side * side];
    let extend = |values: &mut [f32], first: usize, stride: usize| {
        let last = first + (SIDE - 1) * stride;
        for offset in (1..=margin).map(|distance| distance * stride) {
            values[first - offset] = 2.0 * values[first] - values[first + offset];
            values[last + offset] = 2.0 * values[last] - values[last - offset];
        }
    };
    let starts = || (margin..margin + SIDE).map(|y| y * side + margin);
    for (start, row) in starts().zip(heights.chunks_exact(SIDE)) {
        padded[start..][..SIDE].copy_from_slice(row);
        extend(&mut padded, start, 1);
    }
    (0..side).for_each(|x| extend(&mut padded, margin * side + x, side));
    let smoothed = filter.smoothed(&padded, side);
    starts().map(|start| &smoothed[start..][..SIDE]).collect::<Vec<_>>().concat()
}

/// The slope that a byte of the slope map stands for.
fn slope_of(byte: u8) -> f32 {
    let encoded = (f32::from(byte) - 128.0) / 127.0;
    SLOPE_SOFTNESS * encoded / (1.0 - encoded.abs()).max(0.02)
}

/// The square of how much a byte of the slope map changes with its slope, relative to one of level ground.
pub fn slope_weight(byte: u8) -> f32 {
    let gentleness = 1.0 - f32::from(byte.abs_diff(128)) / 128.0;
    (gentleness * gentleness) * (gentleness * gentleness)
}

/// Sets the border, from the inside out. A cell's two slopes give the rise along each of its diagonals. `cell` is the
/// size of a cell in the unit of `surface`.
pub fn rebuild_border(surface: &mut [f32], slopes: &[[u8; 4]], cell: f32) {
    for first in (0..BORDER).rev() {
        let last = SIDE - 1 - first;
        let inside = first + 1..last;
        let ring = (first..=last).flat_map(|along| [(along, first), (along, last), (first, along), (last, along)]);
        for (x, y) in ring {
            let mut sum = 0.0;
            let mut count = 0.0;
            for (other_x, other_y) in [(-1, -1), (1, -1), (-1, 1), (1, 1)]
                .map(|(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)))
            {
                if inside.contains(&other_x) && inside.contains(&other_y) {
                    let texel = slopes[y.min(other_y) * TEXELS + x.min(other_x)];
                    let rise = slope_of(texel[0]) * (x as f32 - other_x as f32)
                        - slope_of(texel[1]) * (y as f32 - other_y as f32);
                    if texel != NODATA_TEXEL {
                        sum += surface[other_y * SIDE + other_x] + rise * cell;
                        count += 1.0;
                    }
                }
            }
            let nearest = surface[y.clamp(first + 1, last - 1) * SIDE + x.clamp(first + 1, last - 1)];
            surface[y * SIDE + x] = if count > 0.0 { sum / count } else { nearest };
        }
    }
}

/// Moves the surface so that its slopes come nearer to `slopes`, by some rounds of weighted least squares.
#[multiversion(targets("x86_64+avx2"))]
pub fn fit_to_slopes(surface: &mut [f32], slopes: &[[u8; 4]], cell: f32, rounds: usize) {
    // The cells are laid out like the samples, each at its south-east corner, so that one loop serves all rows.
    let cell_count = SIDE * (SIDE + 1) + 1;
    let table: [_; 256] = std::array::from_fn(|byte| [2.0 * cell * slope_of(byte as u8), slope_weight(byte as u8)]);
    let [mut east_rises, mut north_rises, mut east_weights, mut north_weights] =
        std::array::from_fn(|_| vec![0.0; cell_count]);
    for (y, row) in slopes.chunks_exact(TEXELS).enumerate() {
        for (index, texel) in ((y + 1) * SIDE + 1..).zip(row).filter(|(_, texel)| texel[2] == u8::MAX) {
            [east_rises[index], east_weights[index]] = table[usize::from(texel[0])];
            [north_rises[index], north_weights[index]] = table[usize::from(texel[1])];
        }
    }
    let count = SIDE * SIDE;
    let around = |values: &[f32], index: usize| {
        [values[index], values[index + 1], values[index + SIDE], values[index + SIDE + 1]]
    };
    let rates: Vec<f32> = (0..count)
        .map(|index| {
            RATE / (around(&east_weights, index).iter().sum::<f32>()
                + around(&north_weights, index).iter().sum::<f32>()
                + LEAST_WEIGHT)
        })
        .collect();
    let heights = surface.to_vec();
    let mut moves = vec![0.0; count];
    let mut falling = vec![0.0; cell_count];
    let mut rising = vec![0.0; cell_count];
    for _ in 0..rounds {
        let inner = count - SIDE - 1;
        let from = |start: usize| &surface[start..][..inner];
        let [a, b, c, d] = [from(0), from(1), from(SIDE), from(SIDE + 1)];
        let [east_rises, north_rises, east_weights, north_weights] = [
            &east_rises[SIDE + 1..][..inner],
            &north_rises[SIDE + 1..][..inner],
            &east_weights[SIDE + 1..][..inner],
            &north_weights[SIDE + 1..][..inner],
        ];
        for (index, (falling, rising)) in
            falling[SIDE + 1..][..inner].iter_mut().zip(&mut rising[SIDE + 1..][..inner]).enumerate()
        {
            let east = (east_rises[index] - (b[index] - a[index] + d[index] - c[index])) * east_weights[index];
            let north = (north_rises[index] - (a[index] - c[index] + b[index] - d[index])) * north_weights[index];
            *falling = east - north;
            *rising = east + north;
        }
        let [north_west, north_east, south_west, south_east] =
            [&falling[..count], &rising[1..][..count], &rising[SIDE..][..count], &falling[SIDE + 1..][..count]];
        let [surface, moves] = [&mut surface[..count], &mut moves[..count]];
        let [rates, heights] = [&rates[..count], &heights[..count]];
        for index in 0..count {
            let push = north_west[index] - south_east[index] + south_west[index] - north_east[index];
            moves[index] = MOMENTUM * moves[index] + rates[index] * push + PULL * (heights[index] - surface[index]);
            surface[index] += moves[index];
        }
    }
}

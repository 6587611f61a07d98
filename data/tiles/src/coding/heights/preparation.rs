//! What the encoder works out about a height tile before it codes anything: the lattice, the surface and its step, and
//! which samples need no coding.

use multiversion::multiversion;

use super::block_bounds::{RoundedBounds, finite_bounds};
use super::errors::slope_rms;
use super::header::{HeightHeader, HeightTileHeader, UNIT_CONVEXITY_SCALE};
use super::intervals::{SampleRole, TOP_WIDTH_LEVEL, is_round_width_level, width_of_level};
use super::lattice::{HeightLattice, MAX_INDEX};
use super::shading_surface::{bordered, fit_to_slopes, rebuild_border, slope_weight};
use super::steps::HeightInput;
use super::{SIDE, bordered_index};
use crate::coding::{HeightTileFacts, bit_planes};
use crate::heights::slope_map;
use crate::{BORDER, HeightTile, SLOPE_SOFTNESS, TEXELS, TILE_SAMPLES, TerraceFilter};

/// A bit plane is dense once this fraction of the coefficients are not zero.
const DENSE_FRACTION: f32 = 0.16;
/// The step of the surface's last plane, over the width of the first intervals.
const STEP_PER_WIDTH: f32 = 1.1;
/// A fitted surface misses the slope map by some RMS error, however finely it is coded. Its last plane's step changes
/// the slopes by this many times as much, since finer planes would gain little.
const STEP_PER_MISFIT: f32 = 2.5;
const LEAST_MISFIT: f32 = 1.5;
const FITTING_ROUNDS: usize = 4;
/// A run of equal heights along a row counts as flat ground from this length. Rounded heights often have short runs.
const FLAT_RUN: usize = 8;
const FLAT_RUN_IF_ROUNDED: usize = 96;

/// Where a tile's slope map comes from, once the surface has been sent.
#[derive(Clone, Copy, PartialEq)]
pub enum SlopeSource {
    /// There are only samples.
    Nothing,
    Heights,
    FilteredHeights,
    /// The surface and a correction, since the tile's heights do not give the slope map.
    Correction,
}

pub struct PreparedHeights<'a> {
    pub header: HeightHeader,
    pub input: HeightInput<'a>,
    pub slope_source: SlopeSource,
    /// Whether the heights are on the lattice, so that its narrowest ranges are exact.
    pub is_rounded: bool,
}

/// `heights` are all finite.
pub fn prepare<'a>(
    heights: &'a [f32],
    sample_kinds: Vec<u8>,
    tile: Option<(&'a HeightTile, HeightTileFacts)>,
) -> PreparedHeights<'a> {
    let (lattice, is_rounded) = HeightLattice::fitting(heights, tile.map_or(0.0, |(_, facts)| facts.height_step_m));
    let mut header = HeightHeader { lattice, sample_kinds, ..HeightHeader::default() };
    let mut input = HeightInput { heights, ..HeightInput::default() };
    let mut surface = bordered(&indices(heights, lattice));
    let mut slope_source = SlopeSource::Nothing;
    if let Some((tile, facts)) = tile {
        input.slopes = &tile.relief.values;
        let bounds = input.bounds.insert(finite_bounds(*tile.surface.bounds));
        let cell_m = (facts.cell_m as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
        let tile_header = header.tile.insert(HeightTileHeader {
            cell_m,
            terrace_step_m: if facts.is_leaf { facts.height_step_m as f32 } else { 0.0 },
            convexity_scale: UNIT_CONVEXITY_SCALE,
            coverage: input.slopes.iter().map(|texel| texel[2]).collect(),
            bounds: RoundedBounds::new(bounds, heights, cell_m),
        });
        let cell = tile_header.cell_steps(lattice);
        rebuild_border(&mut surface, input.slopes, cell);
        slope_source = if tile_header.terrace_filter().radius() > 0 {
            SlopeSource::FilteredHeights
        } else if slope_rms(&slope_map(&surface, None, cell).values, input.slopes) < 0.5 {
            SlopeSource::Heights
        } else {
            SlopeSource::Correction
        };
    }
    input.indices = whole_indices(&surface);
    input.roles = roles(heights, &header, is_rounded, slope_source == SlopeSource::Heights);

    let mut fitted_step = None;
    if let (Some(tile), Some((_, facts))) =
        (header.tile.as_mut().filter(|_| slope_source != SlopeSource::Heights), tile)
    {
        let cell = tile.cell_steps(lattice);
        // Terraces are many cells wide, and each round reaches only a cell or two further.
        let rounds = FITTING_ROUNDS + TerraceFilter::new(facts.height_step_m, facts.cell_m).radius() / 2;
        fit_to_slopes(&mut surface, input.slopes, cell, rounds);
        let derived = slope_map(&surface, None, cell).values;
        tile.convexity_scale = convexity_scale(&derived, input.slopes);
        let misfit = slope_rms(&derived, input.slopes);
        fitted_step = Some(STEP_PER_MISFIT * misfit.max(LEAST_MISFIT) * cell / slope_sensitivity(input.slopes));
    }
    let coefficients = bit_planes::coefficients(surface, SIDE);
    let width_level = first_width_level(&coefficients);
    input.width_levels = [width_level; 2];
    header.surface_step = fitted_step.unwrap_or(STEP_PER_WIDTH * width_of_level(width_level) as f32).clamp(0.01, 1e8);
    input.surface = bit_planes::quantized(&coefficients, header.surface_step);
    header.surface_planes = bit_planes::plane_count(&input.surface);
    PreparedHeights { header, input, slope_source, is_rounded }
}

#[multiversion(targets("x86_64+avx2"))]
fn indices(heights: &[f32], lattice: HeightLattice) -> Vec<f32> {
    let mut indices = vec![0.0; heights.len()];
    for (index, &height) in indices.iter_mut().zip(heights) {
        *index = lattice.index(height) as f32;
    }
    indices
}

#[multiversion(targets("x86_64+avx2"))]
fn whole_indices(surface: &[f32]) -> Vec<i32> {
    let limit = 2.0 * MAX_INDEX as f32;
    surface.iter().map(|index| index.clamp(-limit, limit).round_ties_even() as i32).collect()
}

/// The width of the first intervals. Once a bit plane is dense, what is left is like noise. Intervals code that in as
/// few bits as more planes would, and leave less than half the greatest error.
fn first_width_level(coefficients: &[f32]) -> u32 {
    let sizes: Vec<_> = coefficients.iter().step_by(7).map(|value| value.abs()).collect();
    let is_sparse = |width_level: &u32| {
        let step = STEP_PER_WIDTH * width_of_level(*width_level) as f32;
        (sizes.iter().filter(|&&size| size >= step).count() as f32) < DENSE_FRACTION * sizes.len() as f32
    };
    (0..TOP_WIDTH_LEVEL)
        .filter(|&width_level| is_round_width_level(width_level))
        .find(is_sparse)
        .unwrap_or(TOP_WIDTH_LEVEL)
}

/// `codes_ring` is whether to code the first ring of the border too, so that it gets as precise as the tile.
fn roles(heights: &[f32], header: &HeightHeader, is_rounded: bool, codes_ring: bool) -> Vec<u8> {
    let mut roles = vec![SampleRole::Skipped as u8; SIDE * SIDE];
    let min_run = if is_rounded { FLAT_RUN_IF_ROUNDED } else { FLAT_RUN };
    for (y, row) in heights.chunks_exact(TILE_SAMPLES).enumerate() {
        let mut x = 0;
        for run in row.chunk_by(|a, b| a.to_bits() == b.to_bits()) {
            for _ in run {
                let index = y * TILE_SAMPLES + x;
                let is_uncovered =
                    header.tile.as_ref().is_some_and(|tile| tile.coverage[(y + BORDER) * TEXELS + x + BORDER] == 0);
                let may_copy = run.len() >= min_run || is_uncovered || header.sample_kinds[index] != 0;
                let equals = |other: usize| heights[other].to_bits() == heights[index].to_bits();
                roles[bordered_index(index)] = if may_copy && x > 0 && equals(index - 1) {
                    SampleRole::CopiesWest as u8
                } else if may_copy && y > 0 && equals(index - TILE_SAMPLES) {
                    SampleRole::CopiesNorth as u8
                } else {
                    SampleRole::Coded as u8
                };
                x += 1;
            }
        }
    }
    for along in (BORDER..BORDER + TILE_SAMPLES).filter(|_| codes_ring) {
        for (edge, outside) in [(BORDER, BORDER - 1), (SIDE - 1 - BORDER, SIDE - BORDER)] {
            roles[outside * SIDE + along] = u8::from(roles[edge * SIDE + along] == SampleRole::Coded as u8);
            roles[along * SIDE + outside] = u8::from(roles[along * SIDE + edge] == SampleRole::Coded as u8);
        }
    }
    roles
}

/// The RMS change of the slope map's bytes when the slopes change by one.
fn slope_sensitivity(slopes: &[[u8; 4]]) -> f32 {
    let bytes = slopes.iter().step_by(7).filter(|texel| texel[2] > 0).flat_map(|texel| [texel[0], texel[1]]);
    let squares = bytes.map(slope_weight);
    let (sum, count) = squares.fold((1.0, 1.0), |(sum, count), square| (sum + square, count + 1.0));
    127.0 / SLOPE_SOFTNESS * (sum / count).sqrt()
}

/// The least squares fit for [`HeightTileHeader::convexity_scale`].
fn convexity_scale(derived: &[[u8; 4]], slopes: &[[u8; 4]]) -> u8 {
    let pairs = derived.iter().zip(slopes).step_by(7).filter(|(_, texel)| texel[2] == u8::MAX);
    let convexities = pairs.map(|(derived, texel)| [derived, texel].map(|texel| i64::from(texel[3]) - 128));
    let (product, square) = convexities.fold((0, 1), |(product, square), [a, b]| (product + a * b, square + a * a));
    let unit = i64::from(UNIT_CONVEXITY_SCALE);
    ((unit * product + square / 2) / square).clamp(0, unit) as u8
}

//! Reads a DEM one column or row at a time, keeping only one strip of blocks in memory.
//!
//! A sweep advances *along* one axis (0 is x, 1 is y), and each of its scan lines runs *across* it, on the other axis.

use std::ops::Range;

use escarp_core::{Progress, Result};
use glam::IVec2;

use super::buildings::target_base_m;
use super::dem_reader::DemReader;
use super::sample_grid::BLOCK_SIDE;

/// The heights of part of one column or row.
#[derive(Clone, Copy)]
pub struct ScanLine<'a> {
    /// The line's sample coordinate on the sweep axis.
    pub along: i32,
    /// The coordinate of the line's first sample on the other axis.
    pub first: i32,
    pub heights: &'a [f32],
    /// The heights without buildings, if the reader [has them](DemReader::ground).
    pub ground: Option<&'a [f32]>,
}

impl ScanLine<'_> {
    /// How far the surface at a sample is above the height that a target stands on. It is zero except under buildings,
    /// when heights are measured from the ground.
    pub fn cover_m(&self, index: usize) -> f32 {
        let surface_m = f64::from(self.heights[index]);
        self.ground.map_or(0.0, |ground| (surface_m - target_base_m(surface_m, ground[index].into())) as f32)
    }

    /// The sample coordinates of the line's sample at `across`, in a sweep along `axis`.
    pub fn sample_at(&self, axis: usize, across: i32) -> IVec2 {
        sample_coords(axis, self.along, across)
    }
}

fn sample_coords(axis: usize, along: i32, across: i32) -> IVec2 {
    if axis == 0 { IVec2::new(along, across) } else { IVec2::new(across, along) }
}

/// Interpolates `values` linearly at the fractional indices `first`, `first + step` and so on, without end.
///
/// Next to a void or an end of the slice, the result is the nearest sample, which is NaN outside the slice. The index
/// advances in fixed point, because converting a float to an index would take most of the time.
#[inline]
pub fn interpolate_along(values: &[f32], first: f64, step: f64) -> impl Iterator<Item = f32> {
    const FRACTION_BITS: u32 = 30;
    const ONE: i64 = 1 << FRACTION_BITS;
    let mut next_position = (first * ONE as f64) as i64;
    let step = (step * ONE as f64) as i64;
    std::iter::repeat_with(move || {
        let position = next_position;
        next_position += step;
        let value_at = |position: i64| values.get((position >> FRACTION_BITS) as usize).copied().unwrap_or(f32::NAN);
        let before = value_at(position);
        let after = value_at(position + ONE);
        let fraction = (position & (ONE - 1)) as i32 as f32 / ONE as f32;
        let interpolated = before + (after - before) * fraction;
        if interpolated.is_nan() { value_at(position + ONE / 2) } else { interpolated }
    })
}

/// Visits the scan lines at `line_positions` on `axis`, in that order.
///
/// `span` gives the first and last coordinate to read across each line. Samples outside the sample grid are left out.
/// Each line counts as one step of `progress`.
pub fn sweep(
    dem: &DemReader,
    axis: usize,
    line_positions: &[i32],
    span: impl Fn(i32) -> [f64; 2],
    progress: &Progress,
    mut visit: impl FnMut(ScanLine),
) -> Result<()> {
    let sample_grid = dem.sample_grid;
    let side = BLOCK_SIDE as usize;
    let mut strip = Vec::new();
    let mut ground_strip = Vec::new();
    let clipped_span = |along: i32| {
        let [first, last] = span(along);
        let first = (first.floor() as i32).max(sample_grid.first[1 - axis]);
        let last = (last.ceil() as i32).min(sample_grid.last[1 - axis]);
        (first, last)
    };
    for strip_positions in line_positions.chunk_by(|a, b| a / BLOCK_SIDE == b / BLOCK_SIDE) {
        let lines = strip_positions.iter().map(|&along| (along, clipped_span(along)));
        let lines: Vec<_> = lines.filter(|(_, (first, last))| first <= last).collect();
        progress.advance(strip_positions.len());
        let strip_span = lines.iter().map(|&(_, span)| span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let Some(blocks) = strip_span.map(|(first, last)| first / BLOCK_SIDE..last / BLOCK_SIDE + 1) else { continue };
        let origin = blocks.start * BLOCK_SIDE;
        let width = blocks.len() * side;
        let block_along = strip_positions[0] / BLOCK_SIDE;
        read_strip(dem, axis, block_along, blocks.clone(), progress, &mut strip)?;
        if let Some(ground) = dem.ground() {
            read_strip(ground, axis, block_along, blocks, progress, &mut ground_strip)?;
        }
        for (along, (first, last)) in lines {
            let line_start = (along % BLOCK_SIDE) as usize * width;
            let samples = line_start + (first - origin) as usize..=line_start + (last - origin) as usize;
            visit(ScanLine { along, first, heights: &strip[samples.clone()], ground: ground_strip.get(samples) });
        }
    }
    Ok(())
}

/// Fills `strip` with a row or a column of blocks, one scan line after another.
fn read_strip(
    dem: &DemReader,
    axis: usize,
    block_along: i32,
    blocks_across: Range<i32>,
    progress: &Progress,
    strip: &mut Vec<f32>,
) -> Result<()> {
    let side = BLOCK_SIDE as usize;
    let width = blocks_across.len() * side;
    strip.resize(width * side, f32::NAN);
    for (block_index, across) in blocks_across.enumerate() {
        progress.check()?;
        let block = dem.block(sample_coords(axis, block_along, across))?;
        for (line_index, line) in strip.chunks_exact_mut(width).enumerate() {
            let part = &mut line[block_index * side..][..side];
            match axis {
                0 => part.iter_mut().zip(block.chunks_exact(side)).for_each(|(height, row)| *height = row[line_index]),
                _ => part.copy_from_slice(&block[line_index * side..][..side]),
            }
        }
    }
    Ok(())
}

//! Passing over a terrain one column or row at a time, with only a strip of blocks in memory.

use glam::IVec2;

use super::net::SIDE;
use super::terrain::Terrain;
use crate::Result;
use crate::pyramid::Progress;

/// Part of one column or row.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Its place on the axis of the sweep.
    pub along: i32,
    /// The place of its first sample on the other axis.
    pub first: i32,
    pub heights: &'a [f32],
}

impl Line<'_> {
    /// The net coordinates of one of its samples, in a sweep along `axis`.
    pub fn sample(&self, axis: usize, across: i32) -> IVec2 {
        on(axis, self.along, across)
    }
}

fn on(axis: usize, along: i32, across: i32) -> IVec2 {
    if axis == 0 { IVec2::new(along, across) } else { IVec2::new(across, along) }
}

/// The values at evenly spaced places along a line, interpolated. Beside a void or past an end, each is the nearer
/// sample's. Places are stepped in fixed point, since turning a float into an index would take most of the time.
#[inline]
pub fn between(values: &[f32], first: f64, step: f64) -> impl Iterator<Item = f32> {
    const BITS: u32 = 30;
    const ONE: i64 = 1 << BITS;
    let [mut next, step] = [first, step].map(|it| (it * ONE as f64) as i64);
    std::iter::repeat_with(move || {
        let place = next;
        next += step;
        let at = |place: i64| values.get((place >> BITS) as usize).copied().unwrap_or(f32::NAN);
        let (before, after) = (at(place), at(place + ONE));
        let found = before + (after - before) * ((place & (ONE - 1)) as i32 as f32 / ONE as f32);
        if found.is_nan() { at(place + ONE / 2) } else { found }
    })
}

/// Visits the lines at `stops` on an axis, in that order. `span` gives the first and last place that is wanted of
/// each, and what lies off the net is left out. Each line is a step of `progress`.
pub fn sweep(
    terrain: &Terrain,
    axis: usize,
    stops: &[i32],
    span: impl Fn(i32) -> [f64; 2],
    progress: &Progress,
    mut visit: impl FnMut(Line),
) -> Result<()> {
    let (net, side, mut strip) = (terrain.net, SIDE as usize, Vec::new());
    let span = |along: i32| {
        let [first, last] = span(along);
        ((first.floor() as i32).max(net.first[1 - axis]), (last.ceil() as i32).min(net.last[1 - axis]))
    };
    for run in stops.chunk_by(|a, b| a / SIDE == b / SIDE) {
        let lines: Vec<_> = run.iter().map(|&along| (along, span(along))).filter(|(_, (a, b))| a <= b).collect();
        progress.advance(run.len());
        let ends = lines.iter().map(|&(_, span)| span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let Some(blocks) = ends.map(|(first, last)| first / SIDE..last / SIDE + 1) else { continue };
        let (origin, width) = (blocks.start * SIDE, blocks.len() * side);
        strip.resize(width * side, f32::NAN);
        for (count, across) in blocks.enumerate() {
            progress.check()?;
            let block = terrain.block(on(axis, run[0] / SIDE, across))?;
            for (line, into) in strip.chunks_exact_mut(width).enumerate() {
                let into = &mut into[count * side..][..side];
                match axis {
                    0 => into.iter_mut().zip(block.chunks_exact(side)).for_each(|(into, row)| *into = row[line]),
                    _ => into.copy_from_slice(&block[line * side..][..side]),
                }
            }
        }
        for (along, (first, last)) in lines {
            let line = &strip[(along % SIDE) as usize * width..];
            visit(Line { along, first, heights: &line[(first - origin) as usize..=(last - origin) as usize] });
        }
    }
    Ok(())
}

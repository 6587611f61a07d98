//! A sparse grid of one-byte counts, one for each sample. A block whose counts are all equal is stored as one byte.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::sample_grid::{BLOCK_SAMPLES, BLOCK_SIDE, block_of, index_in_block};

/// Marks a sample outside the analysed area.
pub const OUTSIDE: u8 = 255;
/// Marks a sample whose count is unknown because of a void or the edge of the DEM.
pub const UNKNOWN: u8 = 254;

/// The counts of each block. A block that is missing is all `OUTSIDE`.
#[derive(Default)]
pub struct CountGrid(FxHashMap<IVec2, Vec<u8>>);

impl CountGrid {
    /// A copy of a block's counts, row by row.
    pub fn block(&self, block: IVec2) -> Vec<u8> {
        let mut counts = self.0.get(&block).cloned().unwrap_or_default();
        expand_block(&mut counts);
        counts
    }

    pub fn set_block(&mut self, block: IVec2, mut counts: Vec<u8>) {
        compact_block(&mut counts);
        self.0.insert(block, counts);
    }

    /// Sets a run of samples that begins at `first` and goes along an axis.
    pub fn set_run(&mut self, mut first: IVec2, axis: usize, mut counts: &[u8]) {
        while !counts.is_empty() {
            let left_in_block = (BLOCK_SIDE - (first[axis] & (BLOCK_SIDE - 1))) as usize;
            let (part, rest) = counts.split_at(left_in_block.min(counts.len()));
            let block = self.0.entry(block_of(first)).or_default();
            expand_block(block);
            let target = &mut block[index_in_block(first)..];
            match axis {
                0 => target[..part.len()].copy_from_slice(part),
                _ => target.chunks_mut(BLOCK_SIDE as usize).zip(part).for_each(|(row, count)| row[0] = *count),
            }
            first[axis] += left_in_block as i32;
            counts = rest;
        }
    }

    /// Adds the counts of `other`. Zero plus `UNKNOWN` is `UNKNOWN`, but a count of one or more stays known.
    pub fn add(&mut self, other: Self) {
        for (block, mut counts) in other.0 {
            if let Some(mut existing) = self.0.remove(&block) {
                expand_block(&mut existing);
                expand_block(&mut counts);
                counts.iter_mut().zip(existing).for_each(|(count, existing)| *count = add_counts(*count, existing));
            }
            self.set_block(block, counts);
        }
    }

    /// The number of samples that have each count.
    pub fn histogram(&self) -> [f64; 256] {
        let mut histogram = [0_usize; 256];
        for counts in self.0.values() {
            let samples_per_byte = BLOCK_SAMPLES / counts.len();
            for run in counts.chunk_by(|a, b| a == b) {
                histogram[usize::from(run[0])] += samples_per_byte * run.len();
            }
        }
        histogram.map(|count| count as f64)
    }
}

fn add_counts(a: u8, b: u8) -> u8 {
    match (a.min(b), a.max(b)) {
        (0, UNKNOWN) => UNKNOWN,
        (count, UNKNOWN | OUTSIDE) => count,
        (a, b) => a + b,
    }
}

/// Expands an empty or one-byte block to one byte for each sample.
fn expand_block(counts: &mut Vec<u8>) {
    counts.resize(BLOCK_SAMPLES, counts.first().copied().unwrap_or(OUTSIDE));
}

/// Shrinks a block to one byte if all its counts are equal.
fn compact_block(counts: &mut Vec<u8>) {
    if counts[1..] == counts[..counts.len() - 1] {
        *counts = vec![counts[0]];
    }
}

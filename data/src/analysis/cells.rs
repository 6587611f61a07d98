//! A small count for each sample of a net. A block that is the same all over takes one byte.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::net::{BLOCK_SAMPLES, SIDE, block_of, index_of};

/// Nothing was asked of the sample.
pub const OUTSIDE: u8 = 255;
pub const UNKNOWN: u8 = 254;

#[derive(Default)]
pub struct Cells(FxHashMap<IVec2, Vec<u8>>);

impl Cells {
    pub fn block(&self, block: IVec2) -> Vec<u8> {
        let mut counts = self.0.get(&block).cloned().unwrap_or_default();
        widen(&mut counts);
        counts
    }

    pub fn put(&mut self, block: IVec2, mut counts: Vec<u8>) {
        narrow(&mut counts);
        self.0.insert(block, counts);
    }

    /// Sets a run of samples that begins at `first` and goes along an axis.
    pub fn lay(&mut self, mut first: IVec2, axis: usize, mut counts: &[u8]) {
        while !counts.is_empty() {
            let room = (SIDE - (first[axis] & (SIDE - 1))) as usize;
            let (part, rest) = counts.split_at(room.min(counts.len()));
            let block = self.0.entry(block_of(first)).or_default();
            widen(block);
            let into = &mut block[index_of(first)..];
            match axis {
                0 => into[..part.len()].copy_from_slice(part),
                _ => into.chunks_mut(SIDE as usize).zip(part).for_each(|(row, count)| row[0] = *count),
            }
            (first[axis], counts) = (first[axis] + room as i32, rest);
        }
    }

    /// A count that is known to be at least one stays known.
    pub fn add(&mut self, other: Self) {
        for (block, mut counts) in other.0 {
            if let Some(mut known) = self.0.remove(&block) {
                [&mut known, &mut counts].into_iter().for_each(widen);
                counts.iter_mut().zip(known).for_each(|(count, known)| *count = sum(*count, known));
            }
            self.put(block, counts);
        }
    }

    /// How many samples have each count.
    pub fn tally(&self) -> [f64; 256] {
        let mut tally = [0_usize; 256];
        for counts in self.0.values() {
            let each = BLOCK_SAMPLES / counts.len();
            counts.chunk_by(|a, b| a == b).for_each(|run| tally[usize::from(run[0])] += each * run.len());
        }
        tally.map(|count| count as f64)
    }
}

fn sum(a: u8, b: u8) -> u8 {
    match (a.min(b), a.max(b)) {
        (0, UNKNOWN) => UNKNOWN,
        (count, UNKNOWN | OUTSIDE) => count,
        (a, b) => a + b,
    }
}

fn widen(counts: &mut Vec<u8>) {
    counts.resize(BLOCK_SAMPLES, counts.first().copied().unwrap_or(OUTSIDE));
}

fn narrow(counts: &mut Vec<u8>) {
    if counts[1..] == counts[..counts.len() - 1] {
        *counts = vec![counts[0]];
    }
}

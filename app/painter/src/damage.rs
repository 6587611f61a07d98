//! Finds the parts of a window that differ between frames.
//!
//! The window is a grid of cells. Each cell has one hash of everything that is painted in it, in order. So nothing has
//! to be matched with its counterpart in another frame.

use std::ops::Range;

use glam::{IVec2, UVec2};

use crate::PixelRect;

/// The side of a cell, in pixels.
const CELL_PX: u32 = 32;
/// An odd number with no pattern in its bits: 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of each cell of one frame.
pub struct CellHashes {
    /// The window's size in pixels.
    pub size: UVec2,
    columns: usize,
    hashes: Vec<u64>,
}

impl CellHashes {
    /// `seed` is the hash of what all the cells share.
    pub fn new(size: UVec2, seed: u64) -> Self {
        let [columns, rows] = size.to_array().map(|side| side.div_ceil(CELL_PX) as usize);
        Self { size, columns, hashes: vec![seed; columns * rows] }
    }

    /// Records that something with this hash is painted in `bounds`, which must be within the window.
    pub fn add(&mut self, bounds: PixelRect, hash: u64) {
        let [first, last] = [bounds.min, bounds.max - 1].map(|pixel| (pixel.as_uvec2() / CELL_PX).as_usizevec2());
        for row in first.y..=last.y {
            for cell in &mut self.hashes[row * self.columns..][first.x..=last.x] {
                *cell = (cell.rotate_left(29) ^ hash).wrapping_mul(HASH_MULTIPLIER);
            }
        }
    }

    /// Rectangles that cover each cell that differs from any of `others`. They do not overlap.
    pub fn differences(&self, others: &[&Self]) -> Vec<PixelRect> {
        let differs = |index: usize| others.iter().any(|other| other.hashes[index] != self.hashes[index]);
        let changes: Vec<_> = (0..self.hashes.len()).map(differs).collect();
        let mut rects: Vec<PixelRect> = Vec::new();
        for (row, changes) in changes.chunks(self.columns.max(1)).enumerate() {
            let mut column = 0;
            for run in changes.chunk_by(bool::eq) {
                if run[0] {
                    let rect = self.rect_of_cells(row, column..column + run.len());
                    let continues = |above: &PixelRect| above.max.y == rect.min.y && above.columns() == rect.columns();
                    match rects.iter().rposition(continues) {
                        Some(above) => rects[above].max = rect.max,
                        None => rects.push(rect),
                    }
                }
                column += run.len();
            }
        }
        rects
    }

    fn rect_of_cells(&self, row: usize, columns: Range<usize>) -> PixelRect {
        let corner = |x: usize, y: usize| (IVec2::new(x as i32, y as i32) * CELL_PX as i32).min(self.size.as_ivec2());
        PixelRect { min: corner(columns.start, row), max: corner(columns.end, row + 1) }
    }
}

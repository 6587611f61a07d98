//! A tile's square of four-byte texels, with a border so that filtering has no seams.

use multiversion::multiversion;

use crate::space::TILE_CELLS;

/// Texels beyond each edge of the tile; the smallest mip keeps one of them.
pub const BORDER: usize = 1 << (MIP_COUNT - 1);
pub const MIP_COUNT: usize = 3;
/// Texels along a side, border included.
pub const TEXELS: usize = TILE_CELLS + 2 * BORDER;

#[derive(Clone, PartialEq)]
pub struct Texels {
    pub side: usize,
    pub values: Vec<[u8; 4]>,
}

impl Texels {
    /// The size on the graphics device, with mips.
    pub const MIPPED_BYTES: usize = TEXELS * TEXELS * 4 * 21 / 16;

    pub(crate) fn new(values: Vec<[u8; 4]>) -> Self {
        Self { side: TEXELS, values }
    }

    pub(super) fn filled(value: [u8; 4]) -> Self {
        Self::new(vec![value; TEXELS * TEXELS])
    }

    /// The next mip: the mean of each two by two.
    pub fn halved(&self) -> Self {
        let mut values = vec![[0; 4]; self.values.len() / 4];
        for (into, rows) in values.chunks_exact_mut(self.side / 2).zip(self.values.chunks_exact(2 * self.side)) {
            halve(rows, into);
        }
        Self { side: self.side / 2, values }
    }

    /// Makes one quadrant equal to a child's first mip, so that a change of level cannot be seen.
    /// The child's border is too narrow to fill the parent's, so its outer texels repeat.
    pub(super) fn absorb(&mut self, quadrant: usize, child: &Self) {
        const HALF: usize = TEXELS / 2;
        const GAP: usize = BORDER / 2;
        let (is_east, is_south) = (quadrant % 2 == 1, quadrant / 2 == 1);
        for y in 0..HALF {
            let source = if is_south { (y + GAP).min(HALF - 1) } else { y.saturating_sub(GAP) };
            let into = &mut self.values[(y + usize::from(is_south) * HALF) * TEXELS + usize::from(is_east) * HALF..];
            let mut half = [[0; 4]; GAP + HALF + GAP];
            halve(&child.values[2 * source * TEXELS..][..2 * TEXELS], &mut half[GAP..][..HALF]);
            let (first, last) = (half[GAP], half[GAP + HALF - 1]);
            half[..GAP].fill(first);
            half[GAP + HALF..].fill(last);
            into[..HALF].copy_from_slice(&half[usize::from(is_east) * 2 * GAP..][..HALF]);
        }
    }
}

/// Makes one row of two.
#[multiversion(targets("x86_64+avx2"))]
fn halve(rows: &[[u8; 4]], into: &mut [[u8; 4]]) {
    let (upper, lower) = rows.as_chunks::<2>().0.split_at(into.len());
    for (texel, (&[a, b], &[c, d])) in into.iter_mut().zip(upper.iter().zip(lower)) {
        *texel = mean([a, b, c, d]);
    }
}

/// Works on two channels at a time, each in its own half of a word.
#[inline(always)]
fn mean(texels: [[u8; 4]; 4]) -> [u8; 4] {
    const EVEN: u32 = 0x00ff_00ff;
    let words = texels.map(u32::from_le_bytes);
    let lanes = |shift: u32| ((words.iter().map(|word| (word >> shift) & EVEN).sum::<u32>() + 0x0002_0002) >> 2) & EVEN;
    (lanes(0) | (lanes(8) << 8)).to_le_bytes()
}

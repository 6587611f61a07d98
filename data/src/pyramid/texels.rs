//! A tile's square of four-byte texels, with a border so that filtering has no seams.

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
        let mut values = Vec::with_capacity(self.values.len() / 4);
        for rows in self.values.chunks_exact(2 * self.side) {
            let (upper, lower) = rows.split_at(self.side);
            let pairs = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            values.extend(pairs.map(|(&[a, b], &[c, d])| mean([a, b, c, d])));
        }
        Self { side: self.side / 2, values }
    }

    /// Makes one quadrant equal to a child's first mip, so that a change of level cannot be seen.
    /// The child's border is too narrow to fill the parent's, so its outer texels repeat.
    pub(super) fn absorb(&mut self, quadrant: usize, child: &Self) {
        let half = child.halved();
        let (left, top) = (quadrant % 2 * TEXELS / 2, quadrant / 2 * TEXELS / 2);
        let source = |index: usize, start: usize| {
            let shift = BORDER / 2 + if start == 0 { 0 } else { TILE_CELLS / 2 };
            index.saturating_sub(shift).min(half.side - 1)
        };
        for y in top..top + TEXELS / 2 {
            let from = &half.values[source(y, top) * half.side..][..half.side];
            let into = &mut self.values[y * TEXELS + left..][..TEXELS / 2];
            (left..).zip(into).for_each(|(x, texel)| *texel = from[source(x, left)]);
        }
    }
}

/// Works on two channels at a time, each in its own half of a word.
fn mean(texels: [[u8; 4]; 4]) -> [u8; 4] {
    const EVEN: u32 = 0x00ff_00ff;
    let words = texels.map(u32::from_le_bytes);
    let lanes = |shift: u32| ((words.iter().map(|word| (word >> shift) & EVEN).sum::<u32>() + 0x0002_0002) >> 2) & EVEN;
    (lanes(0) | (lanes(8) << 8)).to_le_bytes()
}

//! A set of a row's columns, which lets a loop visit only those with no branch for each column.

/// One bit for each of `64 * WORDS` columns.
#[derive(Clone, Copy)]
pub struct FlagSet<const WORDS: usize>(pub [u64; WORDS]);

impl<const WORDS: usize> FlagSet<WORDS> {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == [0; WORDS]
    }

    #[inline(always)]
    pub fn contains(&self, column: usize) -> bool {
        (self.0[column / 64] >> (column % 64)) & 1 == 1
    }

    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (index, mut word) in self.0.into_iter().enumerate() {
            while word != 0 {
                visit(64 * index + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    /// The columns whose flag is 1. The others are 0, and their number is a multiple of 32.
    #[inline(always)]
    pub fn new(flags: &[u8]) -> Self {
        let mut words = [0; WORDS];
        for (index, flags) in flags.as_chunks::<32>().0.iter().enumerate() {
            let mut half = 0;
            for (byte, &flags) in flags.as_chunks().0.iter().enumerate() {
                // The multiplication gathers the lowest bit of each of eight bytes in the highest byte.
                half |= (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * byte);
            }
            words[index / 2] |= half << (32 * (index % 2));
        }
        Self(words)
    }
}

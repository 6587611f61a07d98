//! The contexts of the bits of a [bit plane](super::bit_planes).
//!
//! A bit's probability depends on the sizes of the coefficients around it, and of its parent at the next coarser level.
//! Those of its own row count only as the planes before left them. A whole row's contexts can therefore be computed
//! with vector instructions, and its bits then decoded with no branch.

use multiversion::multiversion;

use super::bit_models::class_of;
use super::flags::FlagSet;

/// Rows are padded to whole vectors of this many bytes.
pub const VECTOR: usize = 32;
/// Room for the widest band's row, in whole vectors.
pub const MAX_ROW: usize = 5 * VECTOR;
/// A larger coefficient counts as this size in a context, so that the weighted sum of its neighbours fits a byte.
pub const MAX_SIZE: u8 = 15;
/// That sum is put in a class by how many of these it reaches.
const CLASS_LIMITS: [u8; 11] = [2, 3, 4, 6, 8, 11, 15, 20, 27, 38, 60];
pub const CLASSES: u8 = CLASS_LIMITS.len() as u8 + 1;
/// The context of a coefficient that is zero so far, like nearly all of its neighbours.
const QUIET: u8 = 0;

/// Gives each coefficient of a row the size of its parent.
#[inline(never)]
pub fn repeat_each(values: &[u8], repeated: &mut [u8; MAX_ROW]) {
    for (pair, &value) in repeated.as_chunks_mut().0.iter_mut().zip(values) {
        *pair = (u16::from(value) * 0x0101).to_ne_bytes();
    }
}

/// Sets the context of each bit of a row, and returns the columns that are not quiet. `sizes` begins at the north-west
/// neighbour of the row's first coefficient.
///
/// A coefficient that is zero so far gets its neighbours' class. One that has had only its leading bit gets that class
/// plus [`CLASSES`], and the others share the next context.
#[multiversion(targets("x86_64+avx2"))]
pub fn row_contexts(
    contexts: &mut [u8; MAX_ROW],
    sizes: &[u8],
    side: usize,
    parents: &[u8; MAX_ROW],
    width: usize,
    direction: usize,
) -> FlagSet<3> {
    // Coefficients are most alike along the edges that their band responds to, so those neighbours count twice.
    let [row_mask, column_mask] = [[0, u8::MAX], [u8::MAX, 0], [0, 0]][direction];
    let mut are_busy = [0; MAX_ROW];
    for first in (0..width).step_by(VECTOR) {
        let around = &sizes[first..][..2 * side + 2 + VECTOR];
        let north = &around[..VECTOR + 2];
        let own = &around[side..][..VECTOR + 2];
        let south = &around[2 * side..][..VECTOR + 2];
        let parents = &parents[first..][..VECTOR];
        let contexts = &mut contexts[first..][..VECTOR];
        let are_busy = &mut are_busy[first..][..VECTOR];
        for x in 0..VECTOR {
            let in_row = own[x] + own[x + 2];
            let in_column = north[x + 1] + south[x + 1];
            let diagonal = north[x] + north[x + 2] + south[x] + south[x + 2];
            let sum =
                2 * (in_row + in_column + (in_row & row_mask) + (in_column & column_mask)) + diagonal + parents[x];
            let class = class_of(sum, CLASS_LIMITS);
            contexts[x] = ((own[x + 1] / 2).min(2) * CLASSES + class).min(2 * CLASSES);
            are_busy[x] = u8::from(contexts[x] != QUIET);
        }
    }
    FlagSet::new(&are_busy[..width.next_multiple_of(VECTOR)])
}

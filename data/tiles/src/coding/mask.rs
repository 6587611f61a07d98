//! Codes exactly a square of bytes that are mostly equal to their neighbours, such as coverage, alpha or voids.

use super::bit_models::{BitModel, NumberModel};
use super::range_coder::BitCoder;

/// One bit tells whether this many values are the same as those to their north.
const RUN: usize = 16;

/// Codes `side` rows of `side` values, and returns them.
pub fn code_mask<C: BitCoder>(coder: &mut C, side: usize, input: &[u8]) -> Vec<u8> {
    let mut row_repeats = [BitModel::NEW; 2];
    let mut run_repeats = [BitModel::NEW; 4];
    let mut equals_north = [BitModel::NEW; 16];
    let mut equals_west = [BitModel::NEW; 16];
    let mut differences = NumberModel::NEW;
    // An imagined row before the first has the value of the north-west corner.
    let mut north = vec![coder.choice(256, C::input(input, 0).into()) as u8; side];
    let mut values = Vec::with_capacity(side * side);
    let mut has_row_repeated = true;
    for start in (0..side).map(|y| y * side) {
        let repeats = C::IS_ENCODER && input[start..][..side] == north;
        has_row_repeated = coder.bit(&mut row_repeats[usize::from(has_row_repeated)], repeats);
        values.extend_from_slice(&north);
        if has_row_repeated {
            continue;
        }
        let row = &mut values[start..];
        for run in (0..side).step_by(RUN).map(|first| first..side.min(first + RUN)) {
            let before = run.start.saturating_sub(1);
            let is_even = north[before..side.min(run.end + 1)].iter().all(|&value| value == north[before]);
            let context = usize::from(is_even) + 2 * usize::from(row[before] == north[before]);
            if coder.bit(&mut run_repeats[context], C::IS_ENCODER && input[start..][run.clone()] == north[run.clone()])
            {
                continue;
            }
            for x in run {
                let value = C::input(input, start + x);
                let west = row[x.saturating_sub(1)];
                let around =
                    [west, north[x.saturating_sub(1)], north[(x + 1).min(side - 1)], north[(x + 2).min(side - 1)]];
                let context = around.iter().fold(0, |context, &other| 2 * context + usize::from(other == north[x]));
                row[x] = if coder.bit(&mut equals_north[context], value == north[x]) {
                    north[x]
                } else if west != north[x] && coder.bit(&mut equals_west[context], value == west) {
                    west
                } else {
                    west.wrapping_add(coder.signed(&mut differences, (value.wrapping_sub(west) as i8).into()) as u8)
                };
            }
        }
        north.copy_from_slice(row);
    }
    values
}

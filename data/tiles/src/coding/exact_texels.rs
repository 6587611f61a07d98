//! Codes the small differences that are left between nearly exact texels and the true ones.

use super::bit_models::{BitCounts, BitModel, NumberModel, class_of};
use super::range_coder::BitCoder;
use crate::TEXELS;

/// One bit tells whether this many texels are exact, if those to their north were.
const RUN: usize = 12;
/// The differences that are known near a texel are summed, and put in a class by how many of these the sum reaches.
const CLASS_LIMITS: [u8; 9] = [1, 2, 4, 6, 9, 13, 20, 32, 64];
/// Differences up to this size are coded as the three bits of one symbol. The eighth symbol stands for any other.
const SMALL: i32 = 3;

/// Makes `channels` of `texels` equal to those of `input`.
pub fn code_exact_texels<C: BitCoder>(coder: &mut C, texels: &mut [[u8; 4]], channels: [usize; 3], input: &[[u8; 4]]) {
    let mut differences = vec![0; TEXELS * TEXELS];
    for channel in channels {
        differences = code_channel(coder, texels, channel, &differences, input);
    }
}

/// Returns the differences, which are context for the next channel, as `previous` is for this one.
#[inline(never)]
fn code_channel<C: BitCoder>(
    coder: &mut C,
    texels: &mut [[u8; 4]],
    channel: usize,
    previous: &[i8],
    input: &[[u8; 4]],
) -> Vec<i8> {
    let difference = |(true_texel, texel): (&[u8; 4], &[u8; 4])| true_texel[channel].wrapping_sub(texel[channel]) as i8;
    let mut differences: Vec<_> = input.iter().zip(&*texels).map(difference).collect();
    differences.resize(TEXELS * TEXELS, 0);
    if coder.flag(differences.iter().all(|&difference| difference == 0)) {
        return differences;
    }
    let mut run_is_exact = BitModel::NEW;
    let mut symbols = [BitCounts::NEW; 8];
    let mut large = NumberModel::NEW;
    let mut north_sizes = [[0; TEXELS + 2]; 2];
    for (row, previous) in differences.as_chunks_mut::<TEXELS>().0.iter_mut().zip(previous.as_chunks::<TEXELS>().0) {
        let [north, far_north] = &north_sizes;
        let contexts: [u8; TEXELS] = std::array::from_fn(|x| {
            let sum = north[x] + 2 * north[x + 1] + north[x + 2] + far_north[x] + far_north[x + 1] + far_north[x + 2];
            5 * class_of(sum, CLASS_LIMITS) + (previous[x].clamp(-2, 2) + 2) as u8
        });
        for (run, contexts) in row.as_chunks_mut::<RUN>().0.iter_mut().zip(contexts.as_chunks::<RUN>().0) {
            if *contexts == [2; RUN] && coder.bit(&mut run_is_exact, *run == [0; RUN]) {
                continue;
            }
            for (difference, &context) in run.iter_mut().zip(contexts) {
                *difference = code_difference(coder, &mut symbols, context, &mut large, *difference);
            }
        }
        north_sizes[1] = north_sizes[0];
        north_sizes[0][1..]
            .iter_mut()
            .zip(&*row)
            .for_each(|(size, difference)| *size = difference.unsigned_abs().min(32));
        symbols.iter_mut().for_each(BitCounts::next_row);
    }
    for (texel, &difference) in texels.iter_mut().zip(&differences) {
        texel[channel] = texel[channel].wrapping_add_signed(difference);
    }
    differences
}

#[inline(always)]
fn code_difference<C: BitCoder>(
    coder: &mut C,
    tree: &mut [BitCounts<64>; 8],
    context: u8,
    large: &mut NumberModel,
    difference: i8,
) -> i8 {
    let difference = i32::from(difference);
    let symbol = ((difference + SMALL) as u32).min(7);
    let mut node = 1;
    for shift in [2, 1, 0] {
        node = 2 * node + usize::from(coder.counted_bit(&mut tree[node], context, (symbol >> shift) & 1 == 1));
    }
    if node < 15 {
        return (node as i32 - 8 - SMALL) as i8;
    }
    let excess = coder.unsigned(large, difference.abs().wrapping_sub(SMALL + 1) as u32) as i32;
    let size = excess.wrapping_add(SMALL + 1) as i8;
    if coder.flag(difference < 0) { size.wrapping_neg() } else { size }
}

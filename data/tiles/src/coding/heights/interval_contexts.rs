//! The contexts of the bits that narrow a sample's [interval](super::intervals), computed for a row at a time.

use multiversion::multiversion;

use super::SIDE;
use super::lattice::MAX_INDEX;
use crate::coding::bit_models::class_of;
use crate::coding::flags::FlagSet;

pub const ROUGHNESS_CLASSES: usize = 8;
/// Room for a row of the bordered grid, in whole vectors.
pub const ROW: usize = SIDE.next_multiple_of(32);

/// Rounds a value of less than 2²² to a whole number, with vector instructions.
#[inline(always)]
pub fn rounded(value: f32) -> i32 {
    const BIAS: f32 = 12_582_912.0;
    (value.clamp(-MAX_INDEX as f32, MAX_INDEX as f32) + BIAS).to_bits() as i32 - BIAS.to_bits() as i32
}

/// How much the surface bends near each sample, as a class. Samples are further from a rough surface than a smooth one.
#[multiversion(targets("x86_64+avx2"))]
pub fn roughness(surface: &[f32], width: i32) -> Vec<u8> {
    const CLASS_LIMITS: [i16; ROUGHNESS_CLASSES - 1] = [12, 24, 44, 80, 140, 240, 400];
    let inner = SIDE * (SIDE - 2);
    let from = |start: usize| &surface[start..][..inner];
    let [north, west, own, east, south] = [from(0), from(SIDE - 1), from(SIDE), from(SIDE + 1), from(2 * SIDE)];
    let scale = 32.0 / width as f32;
    // The margin lets the sums below run past the first and last rows.
    let mut bends = vec![0; SIDE * (SIDE + 2) + 2];
    for (index, bend) in bends[2 * SIDE + 1..][..inner].iter_mut().enumerate() {
        let twice = own[index] + own[index];
        let size = (west[index] + east[index] - twice).abs() + (north[index] + south[index] - twice).abs();
        *bend = rounded(size * scale).min(100) as i16;
    }
    let mut columns = vec![0; SIDE * SIDE + 2];
    for (column, (north, (own, south))) in
        columns.iter_mut().zip(bends.iter().zip(bends[SIDE..].iter().zip(&bends[2 * SIDE..])))
    {
        *column = north + own + south;
    }
    let mut classes = vec![0; SIDE * SIDE];
    for (class, [west, own, east]) in classes.iter_mut().zip(columns.array_windows()) {
        *class = class_of(west + own + east, CLASS_LIMITS);
    }
    classes
}

/// The contexts for whether each sample is outside its first range, given which of those to its north were.
#[multiversion(targets("x86_64+avx2"))]
pub fn first_contexts(roughness: &[u8], north: &[i8; ROW + 2], far_north: &[i8; ROW + 2]) -> [u8; ROW] {
    let mut contexts = [0; ROW];
    for (x, &roughness) in roughness[..SIDE].iter().enumerate() {
        let outside = (north[x] & 1) + (north[x + 1] & 1) + (north[x + 2] & 1) + (far_north[x + 1] & 1);
        contexts[x] = roughness + 8 * outside as u8;
    }
    contexts
}

/// The contexts for ranges of one step, which are not centred on the surface. Such heights form terraces, so a sample
/// is likely to equal those to its north. `lows` holds the true row to the north, and then this row's guesses.
#[multiversion(targets("x86_64+avx2"))]
pub fn whole_step_contexts(surface: &[f32], roughness: &[u8], lows: &[i32]) -> [u8; ROW] {
    let (north, guesses) = lows[..2 * SIDE].split_at(SIDE);
    let surface = &surface[..SIDE];
    let roughness = &roughness[..SIDE];
    let mut contexts = [0; ROW];
    for x in 1..SIDE - 1 {
        let guess = guesses[x];
        let off_center = rounded((surface[x] - guess as f32).abs() * 15.9 - 0.49) as u8 % 8;
        let differing =
            3 * u8::from(north[x] != guess) + u8::from(north[x - 1] != guess) + u8::from(north[x + 1] != guess);
        contexts[x] = off_center + 8 * differing + 48 * roughness[x].saturating_sub(3);
    }
    contexts
}

/// The context of each split, from how far the cut is from the surface, and whether the range is wide enough to split.
#[multiversion(targets("x86_64+avx2"))]
pub fn split_contexts(
    surface: &[f32],
    roughness: &[u8],
    lows: &[i32],
    widths: &[i32],
    cut: i32,
    spread: i32,
) -> ([u8; ROW], FlagSet<5>) {
    // The halves of a range that is far narrower than the first are equally likely.
    let is_informative = u8::from(cut > spread / 16);
    let scale = 5.0 / spread as f32;
    let mut contexts = [0; ROW];
    let mut are_wide = [0; ROW];
    let surface = &surface[..SIDE];
    let roughness = &roughness[..SIDE];
    let [lows, widths] = [&lows[..SIDE], &widths[..SIDE]];
    for x in 0..SIDE {
        let offset = rounded(((lows[x] + cut) as f32 - 0.5 - surface[x]) * scale).clamp(-4, 4);
        contexts[x] = is_informative * (roughness[x] + 8 * (offset + 4) as u8);
        are_wide[x] = u8::from(widths[x] > cut);
    }
    (contexts, FlagSet::new(&are_wide))
}

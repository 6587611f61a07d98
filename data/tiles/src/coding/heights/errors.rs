//! Measures how far a partly decoded height tile is from the true one.

use multiversion::multiversion;

use crate::{BORDER, TEXELS};

/// How far each true height is above the decoded one, and the greatest of those distances, rounded up. A NaN in
/// `heights` has no error.
#[multiversion(targets("x86_64+avx2"))]
pub fn height_errors(decoded: &[f32], heights: &[f32]) -> (Vec<f32>, f32) {
    let mut errors = vec![0.0; heights.len()];
    let mut max_bits = 0;
    for (error, (decoded, height)) in errors.iter_mut().zip(decoded.iter().zip(heights)) {
        *error = if height.is_nan() { 0.0 } else { height - decoded };
        max_bits = max_bits.max(error.abs().to_bits());
    }
    // The subtraction may have rounded down.
    (errors, if max_bits == 0 { 0.0 } else { f32::from_bits(max_bits).next_up().min(f32::MAX) })
}

/// The RMS error of the slopes that have data, in the tile and in the one ring of the border that filtering shows.
#[multiversion(targets("x86_64+avx2"))]
pub fn slope_rms(texels: &[[u8; 4]], slopes: &[[u8; 4]]) -> f32 {
    let shown = BORDER - 1..TEXELS - BORDER + 1;
    let mut squares = 0_u64;
    let mut count = 0_u64;
    for start in shown.clone().map(|y| y * TEXELS) {
        let mut row_squares = 0;
        let mut row_count = 0;
        for (texel, true_texel) in texels[start..][shown.clone()].iter().zip(&slopes[start..][shown.clone()]) {
            let [word, true_word] = [texel, true_texel].map(|texel| i32::from_le_bytes(*texel));
            let has_data = i32::from(true_word & 0xff_0000 != 0);
            let error = |shift: u32| ((word >> shift) & 0xff) - ((true_word >> shift) & 0xff);
            row_squares += has_data * (error(0) * error(0) + error(8) * error(8));
            row_count += 2 * has_data;
        }
        squares += row_squares as u64;
        count += row_count as u64;
    }
    (squares as f32 / count.max(1) as f32).sqrt()
}

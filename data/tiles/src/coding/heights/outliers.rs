//! Corrections to the few samples that are furthest from the wavelet surface.
//!
//! They bring a layer's greatest error down to a round figure. They hold until the surface or the corrections change,
//! and the slope map ignores them.

use super::lattice::{MAX_INDEX, ROUNDING_ALLOWANCE, power_of_ten_from};
use crate::TILE_SAMPLES;
use crate::coding::bit_models::NumberModel;
use crate::coding::range_coder::BitCoder;

/// Keeps a decoder's work small. An encoder that needs more corrections ends no layer.
const MAX_OUTLIERS: usize = 4096;

#[derive(Clone, Default)]
pub struct Outliers {
    /// The unit of the corrections, in steps of the lattice. No sample is left further off than this.
    tolerance: f32,
    /// Each sample's index in the tile, and its correction.
    corrections: Vec<(u32, i32)>,
}

impl Outliers {
    /// The corrections that reach the lowest round figure with at most `budget` of them, or else that reach `limit_m`.
    /// `errors_m` holds how far each true height is above the decoded one.
    pub fn choose(errors_m: &[f32], max_m: f32, limit_m: f32, budget: usize, step_m: f64) -> Self {
        let count_above = |error_m: f32| errors_m.iter().filter(|error| error.abs() > error_m).count();
        let decade = power_of_ten_from(max_m.into()) / 10.0;
        let figures = [5.0, 2.0, 1.0, 0.5, 0.2, 0.1].map(|figure| (figure * decade * ROUNDING_ALLOWANCE) as f32);
        let affordable = figures.into_iter().take_while(|&figure| count_above(figure) <= budget).last();
        let tolerance_m = affordable.unwrap_or(max_m).min(limit_m);
        let tolerance = (f64::from(tolerance_m) / step_m) as f32;
        let mut corrections = Vec::new();
        for (row, errors) in errors_m.chunks(TILE_SAMPLES).enumerate() {
            if errors.iter().fold(false, |any, error| any | (error.abs() > tolerance_m)) {
                let outliers = (row * TILE_SAMPLES..).zip(errors).filter(|(_, error)| error.abs() > tolerance_m);
                corrections.extend(outliers.map(|(index, error)| (index as u32, (error / tolerance_m) as i32)));
            }
        }
        let is_valid = corrections.len() <= MAX_OUTLIERS && tolerance < MAX_INDEX as f32;
        if is_valid { Self { tolerance, corrections } } else { Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.corrections.is_empty()
    }

    pub fn code<C: BitCoder>(&self, coder: &mut C) -> Option<Self> {
        let tolerance = coder.float(self.tolerance).filter(|tolerance| (0.0..MAX_INDEX as f32).contains(tolerance))?;
        let [mut gaps, mut sizes] = [NumberModel::NEW; 2];
        let mut index = 0_u32;
        let corrections = (0..coder.up_to(MAX_OUTLIERS as u32, self.corrections.len() as u32)).map(|position| {
            let (true_index, size) = C::input(&self.corrections, position as usize);
            index = index.saturating_add(coder.unsigned(&mut gaps, true_index.wrapping_sub(index)));
            ((index as usize) < TILE_SAMPLES * TILE_SAMPLES).then(|| (index, coder.signed(&mut sizes, size)))
        });
        Some(Self { tolerance, corrections: corrections.collect::<Option<_>>()? })
    }

    /// Each sample's index in the tile, and its correction in steps of the lattice.
    pub fn corrections(&self) -> impl Iterator<Item = (usize, f32)> {
        self.corrections.iter().map(|&(index, size)| (index as usize, size as f32 * self.tolerance))
    }
}

//! Takes the terraces out of the shading of a DEM whose heights are rounded to whole steps.
//!
//! The heights are split into octaves by ever wider blurs (the à trous wavelet transform). From
//! each octave as much is removed as rounding could have put there, so real relief, which is
//! larger, keeps its shape. Only slopes are made from the result; the mesh stays on the data.

/// The slope of a ripple that can no longer be seen, even under a low sun.
const UNSEEN_SLOPE: f32 = 0.012;
/// The most that rounding adds to one octave, in steps.
const RIPPLE: f32 = 0.4;
const MOST_OCTAVES: usize = 5;

#[derive(Clone, Copy)]
pub struct Terraces {
    step_m: f32,
    octaves: usize,
}

impl Terraces {
    pub fn new(step_m: f64, cell_m: f64) -> Self {
        let is_seen = |octave: &usize| (step_m / cell_m) as f32 / (1 << octave) as f32 > UNSEEN_SLOPE;
        Self { step_m: step_m as f32, octaves: (0..MOST_OCTAVES).take_while(is_seen).count() }
    }

    /// How many samples about a place its smoothed height depends on.
    pub fn reach(self) -> usize {
        (1 << self.octaves) - 1
    }

    /// Smooths a square of heights. Voids, which are NaN, stay voids and do not spread.
    pub fn smoothed(self, heights: &[f32], side: usize) -> Vec<f32> {
        let (mut smooth, mut blurred) = (heights.to_vec(), heights.to_vec());
        let ripple = RIPPLE * self.step_m;
        for gap in (0..self.octaves).map(|octave| 1 << octave) {
            // A row's ends blur into the next row, but no further than `reach`, which is cut off.
            let wider = blur(&blur(&blurred, gap), gap * side);
            for (height, (fine, coarse)) in smooth.iter_mut().zip(blurred.iter().zip(&wider)) {
                *height -= (fine - coarse).clamp(-ripple, ripple);
            }
            blurred = wider;
        }
        smooth
    }
}

fn blur(values: &[f32], gap: usize) -> Vec<f32> {
    let mut blurred = values.to_vec();
    for (value, (before, after)) in blurred[gap..].iter_mut().zip(values.iter().zip(&values[2 * gap..])) {
        let bend = (before - *value) + (after - *value);
        *value += if bend.is_nan() { 0.0 } else { bend / 4.0 };
    }
    blurred
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIDE: usize = 120;

    /// The slopes along the middle of a row, in 2 m cells.
    fn slopes(height: impl Fn(f32) -> f32) -> Vec<f32> {
        let rounded: Vec<_> = (0..SIDE * SIDE).map(|at| height((at % SIDE) as f32 * 2.0).round()).collect();
        let smooth = Terraces::new(1.0, 2.0).smoothed(&rounded, SIDE);
        smooth[60 * SIDE..][31..SIDE - 31].windows(2).map(|pair| (pair[1] - pair[0]) / 2.0).collect()
    }

    #[test]
    fn an_even_slope_comes_back_even() {
        for grade in [0.02, 0.07, 0.3] {
            assert!(slopes(|x| grade * x).iter().all(|slope| (slope - grade).abs() < 0.004), "{grade}");
        }
    }

    #[test]
    fn a_cliff_stays_steep() {
        assert!(slopes(|x| if x > 121.0 { 20.0 } else { 0.0 }).iter().any(|&slope| slope > 7.5));
    }
}

//! Removes terracing from the shading of a DEM whose heights are quantized, for example to whole metres.
//!
//! The heights are split into octaves by blurs of increasing width (the à trous wavelet transform). Each octave is
//! reduced by at most the amount that rounding could have added, so real relief, which is larger, keeps its shape.
//! Only the slope map uses the result. The mesh keeps the original heights.
//!
//! A decoder of [quality layers](crate::coding) runs this filter too, so a change to its results changes their format.

/// Terracing with a slope below this is invisible even under a low sun, and is not filtered.
const MIN_VISIBLE_SLOPE: f32 = 0.012;
/// The greatest amplitude that rounding adds to one octave, as a fraction of the height step.
const MAX_ROUNDING_AMPLITUDE: f32 = 0.4;
const MAX_OCTAVES: usize = 5;

#[derive(Clone, Copy)]
pub struct TerraceFilter {
    step_m: f32,
    octaves: usize,
}

impl TerraceFilter {
    /// `step_m` is the step to which the heights are rounded. A step of zero gives a filter that changes nothing.
    pub fn new(step_m: f64, cell_m: f64) -> Self {
        let is_visible = |octave: &usize| (step_m / cell_m) as f32 / (1 << octave) as f32 > MIN_VISIBLE_SLOPE;
        Self { step_m: step_m as f32, octaves: (0..MAX_OCTAVES).take_while(is_visible).count() }
    }

    /// The filter's radius in samples. A smoothed height depends only on the samples within this distance.
    pub fn radius(self) -> usize {
        (1 << self.octaves) - 1
    }

    /// Smooths a square of heights. Voids, which are NaN, stay voids and do not spread.
    pub fn smoothed(self, heights: &[f32], side: usize) -> Vec<f32> {
        let mut smooth = heights.to_vec();
        let mut blurred = heights.to_vec();
        let max_change_m = MAX_ROUNDING_AMPLITUDE * self.step_m;
        for stride in (0..self.octaves).map(|octave| 1 << octave) {
            // The end of a row blurs into the next row, but only within the filter's radius, which the caller crops.
            let wider = blur(&blur(&blurred, stride), stride * side);
            for (height, (fine, coarse)) in smooth.iter_mut().zip(blurred.iter().zip(&wider)) {
                *height -= (fine - coarse).clamp(-max_change_m, max_change_m);
            }
            blurred = wider;
        }
        smooth
    }
}

/// Applies the kernel [1, 2, 1] / 4 with taps `stride` apart. A value is unchanged if any tap is NaN.
fn blur(values: &[f32], stride: usize) -> Vec<f32> {
    let mut blurred = values.to_vec();
    for (value, (before, after)) in blurred[stride..].iter_mut().zip(values.iter().zip(&values[2 * stride..])) {
        let second_difference = (before - *value) + (after - *value);
        *value += if second_difference.is_nan() { 0.0 } else { second_difference / 4.0 };
    }
    blurred
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIDE: usize = 120;

    /// Rounds a profile to whole metres on 2 m cells, filters it, and returns the slopes along the middle of a row.
    fn slopes(height: impl Fn(f32) -> f32) -> Vec<f32> {
        let rounded: Vec<_> = (0..SIDE * SIDE).map(|index| height((index % SIDE) as f32 * 2.0).round()).collect();
        let smooth = TerraceFilter::new(1.0, 2.0).smoothed(&rounded, SIDE);
        smooth[60 * SIDE..][31..SIDE - 31].windows(2).map(|pair| (pair[1] - pair[0]) / 2.0).collect()
    }

    #[test]
    fn a_constant_slope_is_recovered_from_rounded_heights() {
        for grade in [0.02, 0.07, 0.3] {
            assert!(slopes(|x| grade * x).iter().all(|slope| (slope - grade).abs() < 0.004), "{grade}");
        }
    }

    #[test]
    fn a_cliff_stays_steep() {
        assert!(slopes(|x| if x > 121.0 { 20.0 } else { 0.0 }).iter().any(|&slope| slope > 7.5));
    }
}

use fearless_simd::{Level, dispatch};
use glam::UVec2;

use super::*;

/// The greatest error of a function of lanes over a range, in the unit that `scale` gives for each exact value.
macro_rules! worst_error {
    ($function:ident, $low:expr, $high:expr, $scale:expr) => {
        dispatch!(Level::new(), simd => {
            let inputs = (0..4000).map(|step| $low + ($high - $low) * step as f32 / 3999.0);
            let error = |x: f32| {
                let exact = f64::from(x).$function();
                (f64::from(splat(simd, x).$function()[0]) - exact).abs() / $scale(exact)
            };
            inputs.map(error).fold(0.0, f64::max)
        })
    };
}

#[test]
fn the_approximations_are_within_their_stated_errors() {
    assert!(worst_error!(exp2, -30.0, 30.0, |exact| exact) < 1e-5);
    assert!(worst_error!(log2, 0.001, 20.0, |_| 1.0) < 4e-5);
    assert!(worst_error!(sin, -20.0, 20.0, |_| 1.0) < 2e-5);
    assert!(worst_error!(asin, 0.0, 1.0, |_| 1.0) < 1e-4);
}

#[test]
fn a_table_is_interpolated_between_its_values_and_clamped_beyond_them() {
    let table: Vec<f32> = (0..12_u8).map(|index| f32::from(index % 4 + 10 * (index / 4))).collect();
    dispatch!(Level::new(), simd => {
        // The second step keeps every lane in one cell, which is read in another way.
        for step in [0.4, 0.01] {
            let x = lane_indices(simd) * step - 0.1;
            let position = GridPosition::clamped(Vector([x, splat(simd, 1.25)]), UVec2::new(4, 3));
            let error = position.sample_floats(&table) - (x.max(0.0).min(3.0) + 12.5);
            assert!(error.abs().reduce_max() < 1e-5);
        }
    });
}

#[test]
fn an_index_beyond_a_table_reads_its_last_value() {
    dispatch!(Level::new(), simd => {
        let indices = Words::from_fn(simd, |lane| [1, 3, u32::MAX, 1 << 31][lane % 4]);
        assert_eq!(gather(&[5_u32, 6, 7], indices).as_slice()[..4], [6, 7, 7, 7]);
    });
}

#[test]
fn half_resolution_gives_each_pixel_the_value_of_its_own_square() {
    dispatch!(Level::new(), simd => {
        let packets = [0.0, 100.0, 200.0, 300.0].map(|first| lane_indices(simd) + first);
        let row = [200.0, 200.0, 202.0, 202.0, 204.0, 204.0, 206.0, 206.0];
        assert_eq!(fill_squares(&square_corners(packets), 2).as_slice(), [row, row].as_flattened());
    });
}

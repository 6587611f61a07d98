//! Colours and texture positions that vary linearly over a triangle.
//!
//! A pixel's value does not depend on where its row is clipped, so a partial repaint equals a whole one.

use glam::{DVec2, DVec4, I64Vec2, IVec2, Vec4};

/// Texture positions keep this many more bits, so that their error stays small along a row of any length.
const EXTRA_BITS: u32 = 24;

/// The change of four values from one pixel to the next, and their value at the centre of the window's first pixel.
struct PixelGradient {
    at_origin: DVec4,
    per_column: DVec4,
    per_row: DVec4,
}

impl PixelGradient {
    fn new(corners: [DVec2; 3], values: [DVec4; 3]) -> Self {
        let (first, second) = (corners[1] - corners[0], corners[2] - corners[0]);
        let [first_weights, second_weights] =
            [-second.perp(), first.perp()].map(|normal| normal / first.perp_dot(second));
        let (first_change, second_change) = (values[1] - values[0], values[2] - values[0]);
        let per_column = first_change * first_weights.x + second_change * second_weights.x;
        let per_row = first_change * first_weights.y + second_change * second_weights.y;
        let to_origin = 0.5 - corners[0];
        Self { at_origin: values[0] + per_column * to_origin.x + per_row * to_origin.y, per_column, per_row }
    }

    fn at(&self, pixel: IVec2) -> DVec4 {
        self.at_origin + self.per_row * f64::from(pixel.y) + self.per_column * f64::from(pixel.x)
    }
}

pub struct ColorGradient(PixelGradient);

impl ColorGradient {
    pub fn new(corners: [DVec2; 3], colors: [[u8; 4]; 3]) -> Self {
        Self(PixelGradient::new(corners, colors.map(|rgba| rgba.map(f64::from).into())))
    }

    pub fn at(&self, pixel: IVec2) -> [u8; 4] {
        let rgba = self.0.at(pixel).as_vec4().clamp(Vec4::ZERO, Vec4::splat(255.0));
        // Adding 2^23 rounds to a whole number and leaves it in the lowest bits, which is quicker than four casts.
        (rgba + 8_388_608.0).to_array().map(|value| value.to_bits() as u8)
    }
}

/// A position in a texture, in fixed point, because converting each pixel's position would cost more than sampling.
pub struct TexelGradient {
    at_origin: I64Vec2,
    per_column: I64Vec2,
    per_row: I64Vec2,
    /// The longest distance between the positions of two neighbouring pixels.
    pub longest_step: f64,
}

impl TexelGradient {
    pub fn new(corners: [DVec2; 3], positions: [DVec2; 3]) -> Self {
        let gradient = PixelGradient::new(corners, positions.map(|position| position.extend(0.0).extend(0.0)));
        let to_fixed = |value: DVec4| (DVec2::new(value.x, value.y) * f64::from(1 << EXTRA_BITS)).as_i64vec2();
        Self {
            // The half makes `at` round to the nearest.
            at_origin: to_fixed(gradient.at_origin + 0.5),
            per_column: to_fixed(gradient.per_column),
            per_row: to_fixed(gradient.per_row),
            longest_step: gradient.per_column.length().max(gradient.per_row.length()),
        }
    }

    pub fn at(&self, pixel: IVec2) -> IVec2 {
        let times = |step: I64Vec2, count: i32| step.wrapping_mul(I64Vec2::splat(count.into()));
        let fixed =
            self.at_origin.wrapping_add(times(self.per_row, pixel.y)).wrapping_add(times(self.per_column, pixel.x));
        (fixed >> EXTRA_BITS).as_ivec2()
    }
}

//! A rectangle of a raster's pixels in memory, and interpolation between them.

use glam::{DVec2, IVec2, UVec2, Vec2, Vec4};

use crate::driver::PixelWindow;

/// The values that were read from a window, possibly at a reduced resolution.
pub struct Patch<T> {
    /// The values in row-major order.
    pub values: Vec<T>,
    pub size: UVec2,
    /// The part of the raster that the values cover.
    pub window: PixelWindow,
}

impl<T: Copy> Patch<T> {
    /// Converts the raster's pixel coordinates to patch coordinates, in which the samples are at whole numbers.
    pub fn to_patch_coords(&self, pixel: DVec2) -> DVec2 {
        (pixel - self.window.corner.as_dvec2()) * (self.size.as_dvec2() / self.window.size.as_dvec2()) - 0.5
    }

    /// The value at an index, which is clamped to the edge of the patch.
    pub fn at(&self, index: IVec2) -> T {
        let index = index.max(IVec2::ZERO).min(self.size.as_ivec2() - 1);
        self.values[index.y as usize * self.size.x as usize + index.x as usize]
    }

    /// The four values around a point in patch coordinates, each with its bilinear weight.
    fn bilinear_samples(&self, point: DVec2) -> [(T, f32); 4] {
        let (cell, fraction) = floor_and_fraction(point);
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| {
            let weight = (Vec2::new(1.0 - x as f32, 1.0 - y as f32) - fraction).abs();
            (self.at(cell + IVec2::new(x, y)), weight.x * weight.y)
        })
    }
}

/// Splits a point into its floor and its fractional part.
fn floor_and_fraction(point: DVec2) -> (IVec2, Vec2) {
    // Without SSE4, truncation is much faster than `floor`. They agree for positive numbers, so a bias is added first.
    const BIAS: i32 = 1 << 16;
    let cell = (point + f64::from(BIAS)).as_ivec2() - BIAS;
    (cell, (point - cell.as_dvec2()).as_vec2())
}

impl Patch<f32> {
    /// The value at an index. Outside the patch, it is extrapolated so that the slope at the edge continues.
    fn extrapolated(&self, index: IVec2) -> f32 {
        let edge = index.max(IVec2::ZERO).min(self.size.as_ivec2() - 1);
        2.0 * self.at(edge) - self.at(2 * edge - index)
    }

    /// Interpolates at a point in patch coordinates.
    ///
    /// Returns NaN if the nearest sample is a void. Otherwise voids are left out, and the weights are normalised.
    pub fn bilinear(&self, point: DVec2) -> f64 {
        if self.at(floor_and_fraction(point + 0.5).0).is_nan() {
            return f64::NAN;
        }
        let valid = self.bilinear_samples(point).into_iter().filter(|(height, _)| !height.is_nan());
        let sums: DVec2 = valid.map(|(height, weight)| DVec2::new(height.into(), 1.0) * f64::from(weight)).sum();
        sums.x / sums.y
    }

    /// Whether all samples that [`Self::bilinear`] would blend are valid. Leaving out a void flattens the slope.
    pub fn has_all_neighbours(&self, point: DVec2) -> bool {
        self.bilinear_samples(point).into_iter().all(|(height, weight)| !height.is_nan() || weight < 1e-6)
    }
}

/// The type of a decoded pixel: a height in metres, or a colour.
pub trait Sample: Copy + Send + Sync + 'static {
    /// The value of a pixel that has no data.
    const NODATA: Self;

    /// Whether this pixel has no data.
    fn is_nodata(&self) -> bool;

    /// Interpolates at a point in patch coordinates.
    fn interpolate(patch: &Patch<Self>, point: DVec2) -> Self;
}

impl Sample for f32 {
    const NODATA: Self = f32::NAN;

    fn is_nodata(&self) -> bool {
        self.is_nan()
    }

    /// Uses Catmull-Rom, because bilinear resampling leaves a moiré grid in the shading. Next to a void, uses bilinear.
    fn interpolate(patch: &Patch<Self>, point: DVec2) -> Self {
        let weights = |t: f32| {
            let cubic = Vec4::new(-0.5, 1.5, -1.5, 0.5) * t + Vec4::new(1.0, -2.5, 2.0, -0.5);
            (cubic * t + Vec4::new(-0.5, 0.0, 0.5, 0.0)) * t + Vec4::Y
        };
        let (cell, fraction) = floor_and_fraction(point);
        let is_interior = cell.cmpge(IVec2::ONE).all() && (cell + 2).cmplt(patch.size.as_ivec2()).all();
        let rows: [Vec4; 4] = if is_interior {
            let width = patch.size.x as usize;
            let first = (cell.y as usize - 1) * width + cell.x as usize - 1;
            std::array::from_fn(|row| Vec4::from_slice(&patch.values[first + row * width..]))
        } else {
            [-1, 0, 1, 2].map(|y| [-1, 0, 1, 2].map(|x| patch.extrapolated(cell + IVec2::new(x, y))).into())
        };
        // Summing differences from a base height keeps flat terrain exactly flat.
        let base = rows[1].y;
        let row_weights = weights(fraction.y);
        let column_sums: Vec4 = (0..4).map(|row| (rows[row] - base) * row_weights[row]).sum();
        let height = base + column_sums.dot(weights(fraction.x));
        if height.is_nan() { patch.bilinear(point) as f32 } else { height }
    }
}

/// sRGB with premultiplied alpha.
impl Sample for [u8; 4] {
    const NODATA: Self = [0; 4];

    fn is_nodata(&self) -> bool {
        self[3] == 0
    }

    fn interpolate(patch: &Patch<Self>, point: DVec2) -> Self {
        let weighted = patch.bilinear_samples(point).map(|(color, weight)| Vec4::from(color.map(f32::from)) * weight);
        (weighted.iter().sum::<Vec4>() + 0.5).to_array().map(|channel| channel as u8)
    }
}

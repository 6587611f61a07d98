//! A rectangle of a raster's pixels in memory, and values between them.

use gdal::raster::{GdalType, RasterBand};
use glam::{DVec2, IVec2, UVec2, Vec2, Vec4};

/// A rectangle of a raster, in whole pixels.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub corner: UVec2,
    pub size: UVec2,
}

impl Window {
    /// Small windows spread evenly over a band, `across` by `across` of them.
    pub fn spots(band: &RasterBand, across: u32, side: u32) -> impl Iterator<Item = Self> + use<> {
        let whole = UVec2::new(band.x_size() as u32, band.y_size() as u32);
        let size = (whole / across).clamp(UVec2::ONE, UVec2::splat(side));
        let corner = move |spot| (whole - size) * (2 * UVec2::new(spot % across, spot / across) + 1) / (2 * across);
        (0..across * across).map(move |spot| Self { corner: corner(spot), size })
    }

    /// The pixel coordinates at which `size` values of this window lie, row by row.
    pub fn centres(self, size: UVec2) -> impl Iterator<Item = DVec2> {
        let step = self.size.as_dvec2() / size.as_dvec2();
        let places = (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)));
        places.map(move |at| self.corner.as_dvec2() + (at.as_dvec2() + 0.5) * step)
    }

    /// Reads this window of one band as `size` values, skipping pixels if that is fewer.
    pub fn read<T: GdalType + Copy>(self, band: &RasterBand, size: UVec2) -> gdal::errors::Result<Vec<T>> {
        let pair = |v: UVec2| (v.x as usize, v.y as usize);
        let corner = (self.corner.x as isize, self.corner.y as isize);
        Ok(band.read_as(corner, pair(self.size), pair(size), None)?.into_shape_and_vec().1)
    }
}

pub struct Patch<T> {
    pub values: Vec<T>,
    pub size: UVec2,
    /// The part of the raster that the values stand for.
    pub window: Window,
}

impl<T: Copy> Patch<T> {
    /// Converts the raster's pixel coordinates to ones in which the values lie on whole numbers.
    pub fn locate(&self, pixel: DVec2) -> DVec2 {
        (pixel - self.window.corner.as_dvec2()) * (self.size.as_dvec2() / self.window.size.as_dvec2()) - 0.5
    }

    /// The edge repeats outward.
    pub fn at(&self, index: IVec2) -> T {
        let index = index.max(IVec2::ZERO).min(self.size.as_ivec2() - 1);
        self.values[index.y as usize * self.size.x as usize + index.x as usize]
    }

    /// The four values about a located point, each with its bilinear weight.
    fn corners(&self, point: DVec2) -> [(T, f32); 4] {
        let (cell, within) = split(point);
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| {
            let weight = (Vec2::new(1.0 - x as f32, 1.0 - y as f32) - within).abs();
            (self.at(cell + IVec2::new(x, y)), weight.x * weight.y)
        })
    }
}

impl<T: Sample> Patch<T> {
    /// The same window as more values.
    pub fn enlarged(&self, size: UVec2) -> Vec<T> {
        self.window.centres(size).map(|pixel| T::interpolate(self, self.locate(pixel))).collect()
    }
}

fn split(point: DVec2) -> (IVec2, Vec2) {
    // Truncation is much quicker than `floor` without SSE4, and agrees with it above zero.
    const LIFT: i32 = 1 << 16;
    let cell = (point + f64::from(LIFT)).as_ivec2() - LIFT;
    (cell, (point - cell.as_dvec2()).as_vec2())
}

impl Patch<f32> {
    /// Past the edge, the slope at the edge goes on.
    fn continued(&self, index: IVec2) -> f32 {
        let edge = index.max(IVec2::ZERO).min(self.size.as_ivec2() - 1);
        2.0 * self.at(edge) - self.at(2 * edge - index)
    }

    /// NaN in a void's cell; beside one, the valid neighbours share its weight.
    pub fn bilinear(&self, point: DVec2) -> f64 {
        if self.at(split(point + 0.5).0).is_nan() {
            return f64::NAN;
        }
        let valid = self.corners(point).into_iter().filter(|(height, _)| !height.is_nan());
        let sums: DVec2 = valid.map(|(height, weight)| DVec2::new(height.into(), 1.0) * f64::from(weight)).sum();
        sums.x / sums.y
    }

    /// Whether [`Self::bilinear`] has all of the samples that it would blend, and so holds none level.
    pub fn surrounds(&self, point: DVec2) -> bool {
        self.corners(point).into_iter().all(|(height, weight)| !height.is_nan() || weight < 1e-6)
    }
}

/// What a raster's pixels become: heights in metres, or colours.
pub trait Sample: Copy + Send + Sync + 'static {
    const NOTHING: Self;

    fn is_nothing(&self) -> bool;

    fn interpolate(patch: &Patch<Self>, point: DVec2) -> Self;
}

impl Sample for f32 {
    const NOTHING: Self = f32::NAN;

    fn is_nothing(&self) -> bool {
        self.is_nan()
    }

    /// Catmull-Rom, because bilinear resampling prints a moiré grid on the shading.
    fn interpolate(patch: &Patch<Self>, point: DVec2) -> Self {
        let weights = |t: f32| {
            let cubic = Vec4::new(-0.5, 1.5, -1.5, 0.5) * t + Vec4::new(1.0, -2.5, 2.0, -0.5);
            (cubic * t + Vec4::new(-0.5, 0.0, 0.5, 0.0)) * t + Vec4::Y
        };
        let (cell, within) = split(point);
        let is_interior = cell.cmpge(IVec2::ONE).all() && (cell + 2).cmplt(patch.size.as_ivec2()).all();
        let rows: [Vec4; 4] = if is_interior {
            let width = patch.size.x as usize;
            let first = (cell.y as usize - 1) * width + cell.x as usize - 1;
            std::array::from_fn(|row| Vec4::from_slice(&patch.values[first + row * width..]))
        } else {
            [-1, 0, 1, 2].map(|y| [-1, 0, 1, 2].map(|x| patch.continued(cell + IVec2::new(x, y))).into())
        };
        // Summing differences keeps level ground exactly level.
        let (base, down) = (rows[1].y, weights(within.y));
        let column_sums: Vec4 = (0..4).map(|row| (rows[row] - base) * down[row]).sum();
        let height = base + column_sums.dot(weights(within.x));
        if height.is_nan() { patch.bilinear(point) as f32 } else { height }
    }
}

/// sRGB with premultiplied alpha.
impl Sample for [u8; 4] {
    const NOTHING: Self = [0; 4];

    fn is_nothing(&self) -> bool {
        self[3] == 0
    }

    fn interpolate(patch: &Patch<Self>, point: DVec2) -> Self {
        let weighted = patch.corners(point).map(|(color, weight)| Vec4::from(color.map(f32::from)) * weight);
        (weighted.iter().sum::<Vec4>() + 0.5).to_array().map(|channel| channel as u8)
    }
}

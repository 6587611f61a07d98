//! Ground made up for a DEM's voids, and a picture that shows where it is.

use std::sync::Arc;

use gdal::DriverManager;
use gdal::raster::Buffer;
use geo::{ConvexHull, MultiPoint};
use glam::{DAffine2, DVec2, UVec2};

use super::patch::Window;
use super::{Content, Pixels, Raster, Sampling};
use crate::source::driver;
use crate::space::Rect;
use crate::{Error, Result};

/// A larger DEM is interpolated at this many samples a side, and the rims of its voids are met when tiles are cut.
const FILLED_SIDE: f64 = 2048.0;
/// Violet, which no ground is, at 40% and premultiplied.
const MARK: [u8; 4] = [68, 24, 96, 102];

impl Raster {
    /// This DEM with no voids inside its convex hull. The first call makes it.
    pub(crate) fn interpolated(&self) -> Result<Arc<Self>> {
        self.interpolated.get_or_init(|| self.interpolate().map(Arc::new)).clone()
    }

    fn interpolate(&self) -> Result<Self> {
        let step = (f64::from(self.size.max_element()) / FILLED_SIDE).max(1.0);
        let known = self.heights(self.pixel_rect(), Sampling { step, is_stand_in: false })?;
        let known = known.ok_or_else(|| Error::file(&self.path, "only elevation has voids to fill"))?;
        let mut heights = filled(&known.values, known.size).map_err(|cause| Error::file(&self.path, cause))?;
        let width = known.size.x as usize;
        for (row, span) in heights.chunks_exact_mut(width).zip(hull_spans(&known.values, width)) {
            (0..).zip(row).filter(|(x, _)| !span.contains(&f64::from(*x))).for_each(|(_, it)| *it = f32::NAN);
        }
        let map_from_pixel = self.map_from_pixel * DAffine2::from_scale(self.size.as_dvec2() / known.size.as_dvec2());
        let (origin, content) =
            (format!("filled {}", self.fingerprint), Content::Heights(Pixels::held(heights, known.size)));
        Ok(Self::new(&self.path, self.crs.clone(), map_from_pixel, known.size, &origin, content))
    }

    /// A tint over this DEM's voids; with `interpolated`, over those that it fills.
    pub(crate) fn void_marks(self: &Arc<Self>, interpolated: Option<Arc<Self>>) -> Self {
        let (dem, origin) = (self.clone(), format!("voids {} {}", self.fingerprint, interpolated.is_some()));
        let read = move |window: Window, size: UVec2| {
            let Content::Heights(heights) = &dem.content else {
                return Ok(vec![[0; 4]; size.element_product() as usize]);
            };
            let scale = interpolated.as_ref().map_or(DVec2::ONE, |it| it.size.as_dvec2() / dem.size.as_dvec2());
            let near = Rect::around([window.corner, window.corner + window.size].map(|it| it.as_dvec2() * scale));
            let fill = interpolated.as_ref().map(|it| it.heights(near, Sampling::EVERY_PIXEL)).transpose()?.flatten();
            let is_filled = |pixel: DVec2| {
                fill.as_ref().is_none_or(|it| !it.at(it.locate(pixel * scale).round().as_ivec2()).is_nan())
            };
            let marked =
                |(height, pixel): (f32, DVec2)| if height.is_nan() && is_filled(pixel) { MARK } else { [0; 4] };
            Ok((heights.read)(window, size)?.into_iter().zip(window.centres(size)).map(marked).collect())
        };
        let content = Content::Colors(Pixels::new(read));
        let marks = Self::new(&self.path, self.crs.clone(), self.map_from_pixel, self.size, &origin, content);
        Self { layout: self.layout, ..marks }
    }
}

/// By inverse distance from each void's rim, and then smoothed.
fn filled(heights: &[f32], size: UVec2) -> Result<Vec<f32>, String> {
    const SMOOTHINGS: i32 = 24;
    let size = (size.x as usize, size.y as usize);
    let fill = || -> gdal::errors::Result<_> {
        let dataset =
            DriverManager::get_driver_by_name("MEM")?.create_with_band_type::<f32, _>("", size.0, size.1, 2)?;
        let (mut band, mut mask) = (dataset.rasterband(1)?, dataset.rasterband(2)?);
        let each = |value: fn(f32) -> f32| Buffer::new(size, heights.iter().copied().map(value).collect());
        band.write((0, 0), size, &mut each(|it| if it.is_nan() { 0.0 } else { it }))?;
        mask.write((0, 0), size, &mut each(|it| if it.is_nan() { 0.0 } else { 255.0 }))?;
        let outcome = driver::fill_nodata(&band, &mask, SMOOTHINGS);
        Ok(outcome.and(Ok(band.read_band_as::<f32>()?.into_shape_and_vec().1)))
    };
    fill().map_err(|error| driver::explain(&error))?
}

/// The columns of each row that lie within the convex hull of the known heights.
fn hull_spans(heights: &[f32], width: usize) -> impl Iterator<Item = std::ops::RangeInclusive<f64>> {
    let ends = heights.chunks_exact(width).enumerate().flat_map(|(y, row)| {
        let ends = [row.iter().position(|it| !it.is_nan()), row.iter().rposition(|it| !it.is_nan())];
        ends.into_iter().flatten().map(move |x| (x as f64, y as f64))
    });
    let hull = ends.collect::<MultiPoint>().convex_hull();
    (0..).map(move |y| {
        let crossing = |side: geo::Line| {
            let share = if side.dy() == 0.0 && side.start.y == f64::from(y) {
                0.0
            } else {
                (f64::from(y) - side.start.y) / side.dy()
            };
            (0.0..=1.0).contains(&share).then(|| side.start.x + share * side.dx())
        };
        let (low, high) = hull
            .exterior()
            .lines()
            .filter_map(crossing)
            .fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        low - 0.5..=high + 0.5
    })
}

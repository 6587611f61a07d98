//! Samples a few of a layer's pixels, to choose its defaults and to detect undeclared nodata values.

use gdal::Dataset;
use glam::UVec2;

use crate::driver::PixelWindow;

/// A band with at most this many pixels is sampled completely.
const MAX_FULLY_SAMPLED_PIXELS: u64 = 1 << 18;
/// Values that are commonly used as nodata.
const COMMON_NODATA_VALUES: [f32; 13] =
    [-9999.0, -32768.0, -32767.0, -99999.0, -999_999.0, -1e6, -8888.0, -999.0, 9999.0, 32767.0, 65535.0, 99999.0, 1e6];
/// No real height differs this much from every other height near it.
const OUTLIER_GAP_M: f64 = 500.0;

/// A value that is probably nodata, although the file does not declare it as nodata.
#[derive(Clone, Debug, PartialEq)]
pub struct NodataHint {
    /// The raw value, before any scale or offset.
    pub value: f64,
    /// The explanation for the user.
    pub why: String,
}

/// Samples some of a layer's files. Read errors are ignored here, and are reported when tiles are read.
pub struct SampleStats {
    pub datasets: Vec<Dataset>,
    /// Whether the files are remote. Only the coarsest overview of a remote file is read.
    pub is_remote: bool,
}

impl SampleStats {
    /// The raw values of the sampled pixels in one band. The same pixels are sampled in every band.
    pub fn values(&self, band: usize) -> Vec<f32> {
        let sample = |dataset: &Dataset| {
            let mut band = dataset.rasterband(band).ok()?;
            let coarsest_overview = (band.overview_count().ok()? as usize).checked_sub(1);
            if let Some(overview) = coarsest_overview.filter(|_| self.is_remote) {
                band = band.overview(overview).ok()?;
            }
            let size = UVec2::new(band.x_size() as u32, band.y_size() as u32);
            let windows: Vec<_> = match size.as_u64vec2().element_product() {
                ..=MAX_FULLY_SAMPLED_PIXELS => vec![PixelWindow { corner: UVec2::ZERO, size }],
                _ => PixelWindow::spread_over(&band, 4, 64).collect(),
            };
            let reads = windows.into_iter().flat_map(|window| window.read_numbers(&band, window.size));
            Some(reads.flatten().collect::<Vec<_>>())
        };
        self.datasets.iter().filter_map(sample).flatten().collect()
    }

    /// The largest fraction of any one file's corners that contain only `value` in all of `bands`.
    ///
    /// The two bottom corners of a JPEG or PNG file are left out, because the whole file must be decoded to read them.
    pub fn corner_fraction(&self, value: f32, bands: &[usize]) -> f32 {
        let fraction_in = |dataset: &Dataset| {
            let (width, height) = dataset.raster_size();
            let raster_size = UVec2::new(width as u32, height as u32);
            let size = raster_size.min(UVec2::splat(3));
            let has_only_value = |corner: &&UVec2| {
                let window = PixelWindow { corner: (raster_size - size) * **corner, size };
                let read = |band| dataset.rasterband(band).and_then(|band| window.read_numbers(&band, size));
                bands.iter().all(|&band| read(band).is_ok_and(|pixels| pixels.iter().all(|pixel| *pixel == value)))
            };
            let corners = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];
            let count = if ["JPEG", "PNG"].contains(&dataset.driver().short_name().as_str()) { 2 } else { 4 };
            corners[..count].iter().filter(has_only_value).count() as f32 / count as f32
        };
        self.datasets.iter().filter(|_| !self.is_remote).map(fraction_in).fold(0.0, f32::max)
    }
}

/// The minimum or the maximum of some raw DEM values, if it looks like a nodata value.
///
/// `scale_m` is the height of one raw unit.
pub fn detect_nodata(raw_values: &[f32], scale_m: f64) -> Option<f32> {
    // This runs on every read, so a fast test without branches comes first.
    let has_candidate = raw_values.iter().fold(false, |any, &value| any | (value.abs() >= 8888.0) | (value == -999.0));
    if !has_candidate {
        return None;
    }
    let looks_like_nodata = |&value: &f32| {
        let height_m = f64::from(value) * scale_m;
        let is_common = COMMON_NODATA_VALUES.contains(&value);
        let gaps = raw_values.iter().map(|other| (other - value).abs()).filter(|gap| *gap > 0.0);
        let is_isolated = || gaps.reduce(f32::min).is_some_and(|gap| f64::from(gap) * scale_m.abs() > OUTLIER_GAP_M);
        (is_common && !(-3000.0..9000.0).contains(&height_m))
            || ((is_common || height_m.abs() > 12_000.0) && is_isolated())
    };
    let mut extremes = [f32::min, f32::max].into_iter().filter_map(|select| raw_values.iter().copied().reduce(select));
    extremes.find(looks_like_nodata)
}

pub fn is_common_nodata(value: f64) -> bool {
    COMMON_NODATA_VALUES.contains(&(value as f32))
}

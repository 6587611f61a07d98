//! A quick look at a few of a layer's pixels, from which its defaults are chosen.

use gdal::Dataset;
use glam::UVec2;

use super::patch::Window;

/// A band with no more pixels than this is looked at whole.
const WHOLE: u64 = 1 << 18;
/// Numbers that often stand for no data.
const VOID_MARKS: [f32; 13] =
    [-9999.0, -32768.0, -32767.0, -99999.0, -999_999.0, -1e6, -8888.0, -999.0, 9999.0, 32767.0, 65535.0, 99999.0, 1e6];
/// No true height lies this far from all of those around it.
const ISOLATED_M: f64 = 500.0;

/// A value that probably marks where there is no data, though the file does not say so.
#[derive(Clone, Debug, PartialEq)]
pub struct VoidHint {
    pub value: f64,
    pub why: String,
}

/// Files that cannot be read give no values here, and are reported when their tiles are.
pub struct Survey {
    pub datasets: Vec<Dataset>,
    /// If so, only its coarsest overview is read.
    pub is_remote: bool,
}

impl Survey {
    /// The same pixels for any band.
    pub fn values(&self, band: usize) -> Vec<f32> {
        let of = |dataset: &Dataset| {
            let mut band = dataset.rasterband(band).ok()?;
            if let Some(last) = (band.overview_count().ok()? as usize).checked_sub(1).filter(|_| self.is_remote) {
                band = band.overview(last).ok()?;
            }
            let size = UVec2::new(band.x_size() as u32, band.y_size() as u32);
            let spots: Vec<_> = match size.as_u64vec2().element_product() {
                ..=WHOLE => vec![Window { corner: UVec2::ZERO, size }],
                _ => Window::spots(&band, 4, 64).collect(),
            };
            Some(spots.into_iter().flat_map(|spot| spot.read::<f32>(&band, spot.size)).flatten().collect::<Vec<_>>())
        };
        self.datasets.iter().filter_map(of).flatten().collect()
    }

    /// The greatest share of any file's corners that hold nothing but `value`, in all of some bands. The
    /// lower two of a JPEG or a PNG are left out, since it must be decoded to its end to reach them.
    pub fn corners_of(&self, value: f32, bands: &[usize]) -> f32 {
        let count = |dataset: &Dataset| {
            let (width, height) = dataset.raster_size();
            let whole = UVec2::new(width as u32, height as u32);
            let size = whole.min(UVec2::splat(3));
            let holds = |corner: &&UVec2| {
                let window = Window { corner: (whole - size) * **corner, size };
                let read = |band| dataset.rasterband(band).and_then(|band| window.read::<f32>(&band, size));
                bands.iter().all(|&band| read(band).is_ok_and(|values| values.iter().all(|it| *it == value)))
            };
            let corners = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];
            let count = if ["JPEG", "PNG"].contains(&dataset.driver().short_name().as_str()) { 2 } else { 4 };
            corners[..count].iter().filter(holds).count() as f32 / count as f32
        };
        self.datasets.iter().filter(|_| !self.is_remote).map(count).fold(0.0, f32::max)
    }
}

/// The lowest or the highest of some of a DEM's own numbers, if it looks like the mark of a void. `scale_m` is
/// the height of one.
pub fn void_mark(numbers: &[f32], scale_m: f64) -> Option<f32> {
    if !numbers.iter().fold(false, |any, &number| any | (number.abs() >= 8888.0) | (number == -999.0)) {
        return None;
    }
    let is_mark = |&number: &f32| {
        let (height_m, is_usual) = (f64::from(number) * scale_m, VOID_MARKS.contains(&number));
        let gaps = numbers.iter().map(|other| (other - number).abs()).filter(|gap| *gap > 0.0);
        let is_isolated = || gaps.reduce(f32::min).is_some_and(|gap| f64::from(gap) * scale_m.abs() > ISOLATED_M);
        (is_usual && !(-3000.0..9000.0).contains(&height_m))
            || ((is_usual || height_m.abs() > 12_000.0) && is_isolated())
    };
    [f32::min, f32::max].into_iter().filter_map(|extreme| numbers.iter().copied().reduce(extreme)).find(is_mark)
}

pub fn is_void_mark(number: f64) -> bool {
    VOID_MARKS.contains(&(number as f32))
}

//! How a band's numbers become heights in metres.

use std::sync::OnceLock;

use gdal::Dataset;
use gdal::errors::Result;
use gdal::raster::ColorInterpretation::AlphaBand;
use gdal::raster::GdalDataType;
use glam::UVec2;

use super::patch::Window;
use super::sheet::{Sheet, has_mask};
use super::survey::{is_void_mark, void_mark};
use crate::scene::{Layer, Unit};
use crate::source::Findings;
use crate::source::vertical::Vertical;

/// No ground is this high or deep, so such a value marks a void even if the tag rounds it.
const ABSURD_M: f32 = 1e9;

#[derive(Clone, Debug)]
pub struct HeightCoding {
    pub band: usize,
    pub scale_m: f64,
    offset_m: f64,
    /// NaN where there are fewer.
    pub nodata: [f32; 2],
    has_mask: bool,
    /// GDAL makes a mask of one only if it is of unsigned numbers, and there is no nodata value.
    alpha_band: Option<usize>,
    pub band_type: GdalDataType,
    pub states_unit: bool,
}

impl HeightCoding {
    pub fn of(sheet: &Sheet, layer: &Layer, findings: &mut Findings) -> Result<Self> {
        let index = layer.bands.as_ref().map_or(1, |bands| bands[0]);
        let band = sheet.dataset.rasterband(index)?;
        if sheet.dataset.raster_count() > 1 {
            findings.notes.push(format!("heights are in band {index} of {}", sheet.dataset.raster_count()));
        }
        let unit_m = Vertical::of(&sheet.place.reference).unit_m(&band.unit(), layer, findings);
        // A value that is set replaces the tag, unless the tag could be nothing but a void.
        let is_kept = |&tag: &f64| layer.nodata.is_none_or(|set| is_void_mark(tag) && set != tag && !set.is_nan());
        let tag = band.no_data_value().filter(is_kept);
        let nodata = [layer.nodata, tag].map(|value| value.map_or(f32::NAN, |it| it as f32));
        let alpha_band = sheet.band_named(AlphaBand).filter(|&alpha| alpha != index && layer.alpha != Some(false));
        let has_mask = has_mask(&band)?;
        let marks = nodata.iter().filter(|it| !it.is_nan()).map(|it| format!("{it:?}"));
        let marks: Vec<_> = marks.chain((has_mask || alpha_band.is_some()).then(|| "its mask".into())).collect();
        findings.notes.push(match marks.len() {
            0 => "no number marks a void".into(),
            _ => format!("voids are marked by {}", marks.join(" and ")),
        });
        let scale = layer.height_scale.or(band.scale()).unwrap_or(1.0);
        let offset = layer.height_offset.or(band.offset()).unwrap_or(0.0);
        if (scale, offset) != (1.0, 0.0) {
            findings.notes.push(format!("a height is its number times {scale}, plus {offset}"));
        }
        Ok(Self {
            band: index,
            scale_m: scale * unit_m,
            offset_m: offset * unit_m,
            nodata,
            has_mask,
            alpha_band,
            band_type: band.band_type(),
            states_unit: Unit::named(&band.unit()).is_some() || sheet.place.reference.is_compound(),
        })
    }

    /// Makes the band's own numbers NaN where they are voids.
    pub fn clear_voids(&self, numbers: &mut [f32]) {
        let [one, other] = self.nodata;
        for it in numbers {
            *it = if (*it == one) | (*it == other) | (it.abs() > ABSURD_M) { f32::NAN } else { *it };
        }
    }

    /// Voids are NaN. A number that looks like the mark of one goes into `suspect`.
    pub fn read(&self, dataset: &Dataset, window: Window, size: UVec2, suspect: &OnceLock<f32>) -> Result<Vec<f32>> {
        let band = dataset.rasterband(self.band)?;
        let mut heights: Vec<f32> = window.read(&band, size)?;
        self.clear_voids(&mut heights);
        let masks = [self.has_mask.then(|| band.open_mask_band()), self.alpha_band.map(|it| dataset.rasterband(it))];
        for mask in masks.into_iter().flatten() {
            let mask: Vec<u8> = window.read(&mask?, size)?;
            heights.iter_mut().zip(mask).filter(|(_, mask)| *mask == 0).for_each(|(height, _)| *height = f32::NAN);
        }
        if let Some(mark) = void_mark(&heights, self.scale_m) {
            suspect.get_or_init(|| mark);
        }
        if (self.scale_m, self.offset_m) != (1.0, 0.0) {
            heights.iter_mut().for_each(|raw| *raw = (f64::from(*raw) * self.scale_m + self.offset_m) as f32);
        }
        Ok(heights)
    }
}

/// A whole-metre DEM is often saved again as floats.
pub fn are_whole(numbers: &[f32]) -> bool {
    numbers.iter().all(|it| it.is_nan() || it.fract() == 0.0)
        && numbers.windows(2).any(|pair| (pair[0] - pair[1]).abs() == 1.0)
}

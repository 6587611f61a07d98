//! How a band's numbers become heights in metres.

use std::sync::OnceLock;

use gdal::Dataset;
use gdal::errors::Result;
use gdal::spatial_ref::SpatialRef;
use glam::UVec2;

use super::Sheet;
use super::patch::Window;
use super::survey::{is_void_mark, void_mark};
use crate::scene::{Layer, Unit};
use crate::source::Findings;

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
    pub is_whole: bool,
    pub states_unit: bool,
}

impl HeightCoding {
    pub fn of(sheet: &Sheet, layer: &Layer, findings: &mut Findings) -> Result<Self> {
        let index = layer.bands.as_ref().map_or(1, |bands| bands[0]);
        let band = sheet.dataset.rasterband(index)?;
        if sheet.dataset.raster_count() > 1 {
            findings.notes.push(format!("heights are in band {index} of {}", sheet.dataset.raster_count()));
        }
        let unit_m = unit_in_metres(&band.unit(), &sheet.place.reference, layer, findings);
        // A value that is set replaces the tag, unless the tag could be nothing but a void.
        let tag = band.no_data_value().filter(|&tag| layer.nodata.is_none_or(|set| is_void_mark(tag) && set != tag));
        let nodata = [layer.nodata, tag].map(|value| value.map_or(f32::NAN, |it| it as f32));
        let has_mask = band.mask_flags()?.is_per_dataset();
        let marks = nodata.iter().filter(|it| !it.is_nan()).map(|it| format!("{it:?}"));
        let marks: Vec<_> = marks.chain(has_mask.then(|| "its mask".into())).collect();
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
            is_whole: band.band_type().is_integer(),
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
        if self.has_mask {
            let mask: Vec<u8> = window.read(&band.open_mask_band()?, size)?;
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

fn unit_in_metres(of_band: &str, reference: &SpatialRef, layer: &Layer, findings: &mut Findings) -> f64 {
    let way_out = format!("if not, set {}.height_unit", layer.key());
    let of_vertical_crs = || reference.get_attr_value("VERT_CS|UNIT", 1).ok()??.parse().ok();
    let (unit_m, why) = if let Some(unit) = layer.height_unit {
        (unit.metres(), "as set")
    } else if let Some(unit) = Unit::named(of_band) {
        (unit.metres(), "as the band states")
    } else if let Some(unit_m) = of_vertical_crs() {
        (unit_m, "as the vertical CRS states")
    } else if reference.is_projected() && reference.linear_units() != 1.0 {
        let name = reference.linear_units_name().unwrap_or_default();
        findings.warnings.push(format!("heights have no unit, so the map's was taken ({name}); {way_out}"));
        (reference.linear_units(), "like the map's coordinates")
    } else {
        if !of_band.is_empty() {
            findings.warnings.push(format!("the unit \"{of_band}\" was taken to mean metres; {way_out}"));
        }
        (1.0, "as the file states no other unit")
    };
    findings.notes.push(match unit_m {
        1.0 => format!("heights are in metres, {why}"),
        _ => format!("heights are in units of {unit_m:.7} m, {why}"),
    });
    unit_m
}

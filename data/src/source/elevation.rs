//! How a band's numbers become heights in metres.

use gdal::Dataset;
use gdal::errors::Result;
use gdal::raster::RasterBand;
use gdal::spatial_ref::SpatialRef;
use glam::UVec2;

use super::Findings;
use super::patch::Window;
use crate::scene::{Layer, Unit};

/// No ground is this high or deep, so such a value marks a void even if the tag rounds it.
const ABSURD_M: f32 = 1e9;

#[derive(Clone, Debug)]
pub struct HeightCoding {
    scale_m: f64,
    offset_m: f64,
    nodata: Option<f32>,
    has_mask: bool,
    /// What the heights are rounded to; zero if they are not.
    pub step_m: f64,
}

impl HeightCoding {
    pub fn of(dataset: &Dataset, reference: &SpatialRef, layer: &Layer, findings: &mut Findings) -> Result<Self> {
        let band = dataset.rasterband(1)?;
        let unit_m = unit_in_metres(&band.unit(), reference, layer, findings);
        let nodata = layer.nodata.or(band.no_data_value());
        findings.notes.extend(nodata.map(|value| format!("{:?} marks a void", value as f32)));
        let scale_m = layer.height_scale.or(band.scale()).unwrap_or(1.0) * unit_m;
        Ok(Self {
            scale_m,
            step_m: if holds_whole_numbers(&band) { scale_m.abs() } else { 0.0 },
            offset_m: band.offset().unwrap_or(0.0) * unit_m,
            nodata: nodata.map(|value| value as f32),
            has_mask: band.mask_flags()?.is_per_dataset(),
        })
    }

    /// Voids are NaN.
    pub fn read(&self, dataset: &Dataset, window: Window, size: UVec2) -> Result<Vec<f32>> {
        let band = dataset.rasterband(1)?;
        let mut heights: Vec<f32> = window.read(&band, size)?;
        let nodata = self.nodata.unwrap_or(f32::NAN);
        for height in &mut heights {
            *height = if *height == nodata || height.abs() > ABSURD_M { f32::NAN } else { *height };
        }
        if (self.scale_m, self.offset_m) != (1.0, 0.0) {
            heights.iter_mut().for_each(|raw| *raw = (f64::from(*raw) * self.scale_m + self.offset_m) as f32);
        }
        if self.has_mask {
            let mask: Vec<u8> = window.read(&band.open_mask_band()?, size)?;
            heights.iter_mut().zip(mask).filter(|(_, mask)| *mask == 0).for_each(|(height, _)| *height = f32::NAN);
        }
        Ok(heights)
    }
}

/// By its type, or else by a sample: a whole-metre DEM is often saved again as floats.
fn holds_whole_numbers(band: &RasterBand) -> bool {
    band.band_type().is_integer() || {
        // A file that cannot be read is reported when its tiles are.
        let mut values: Vec<f32> =
            Window::spots(band, 3, 24).flat_map(|spot| spot.read(band, spot.size)).flatten().collect();
        values.retain(|value| value.is_finite());
        values.iter().all(|value| value.fract() == 0.0)
            && values.windows(2).any(|pair| (pair[0] - pair[1]).abs() == 1.0)
    }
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

//! How a raster's bands become colours.

use gdal::Dataset;
use gdal::errors::Result;
use gdal::raster::{ColorInterpretation, GdalDataType};
use glam::UVec2;

use super::patch::Window;
use super::{Findings, driver};
use crate::scene::Layer;

#[derive(Clone, Debug)]
pub struct ColorCoding {
    /// The bands that hold red, green and blue; all the same for grey or a palette.
    bands: [usize; 3],
    tones: Tones,
    alpha: Alpha,
    /// A pixel is empty where all three bands hold this.
    nodata: Option<f32>,
}

#[derive(Clone, Debug)]
enum Tones {
    Bytes,
    Palette(Vec<[u8; 4]>),
    Stretch { black: f32, white: f32 },
}

#[derive(Clone, Copy, Debug)]
enum Alpha {
    Opaque,
    /// GDAL's mask, which is the alpha band if there is one.
    Mask,
}

impl ColorCoding {
    pub fn of(dataset: &Dataset, layer: &Layer, findings: &mut Findings) -> Result<Self> {
        let first = dataset.rasterband(1)?;
        let count = dataset.raster_count();
        let named = |wanted: ColorInterpretation| {
            (1..=count).find(|&index| dataset.rasterband(index).is_ok_and(|band| band.color_interpretation() == wanted))
        };
        let by_name = [ColorInterpretation::RedBand, ColorInterpretation::GreenBand, ColorInterpretation::BlueBand];
        let bands = match by_name.map(named) {
            [Some(red), Some(green), Some(blue)] => [red, green, blue],
            _ if count >= 3 => [1, 2, 3],
            _ => [1; 3],
        };
        let nodata = layer.nodata.or(first.no_data_value()).map(|value| value as f32);
        let tones = if let Some(table) = first.color_table() {
            let entry = |index| table.entry_as_rgb(index).map_or([0; 4], |c| [c.r, c.g, c.b, c.a].map(|v| v as u8));
            Tones::Palette((0..table.entry_count()).map(entry).collect())
        } else if first.band_type() == GdalDataType::UInt8 {
            Tones::Bytes
        } else {
            let (black, white) = tonal_range(dataset, bands, nodata)?;
            findings.notes.push(format!("values are stretched from {black} (black) to {white} (white)"));
            Tones::Stretch { black, white }
        };
        let alpha = if first.mask_flags()?.is_per_dataset() { Alpha::Mask } else { Alpha::Opaque };
        Ok(Self { bands, tones, alpha, nodata })
    }

    /// sRGB with premultiplied alpha.
    pub fn read(&self, dataset: &Dataset, window: Window, size: UVec2) -> Result<Vec<[u8; 4]>> {
        let band = |channel: usize| window.read::<f32>(&dataset.rasterband(self.bands[channel])?, size);
        let is_empty = |values: [f32; 3]| values.iter().all(|&value| value.is_nan() || Some(value) == self.nodata);
        let mut colors = match &self.tones {
            Tones::Bytes => {
                let mut colors = driver::read_interleaved(dataset, &self.bands, window, size)?;
                if self.nodata.is_some() {
                    let empty = colors.iter_mut().filter(|[r, g, b, _]| is_empty([*r, *g, *b].map(f32::from)));
                    empty.for_each(|color| *color = [0; 4]);
                }
                colors
            }
            Tones::Palette(palette) => {
                let entry = |index: f32| palette.get(index as usize).filter(|_| !is_empty([index; 3]));
                band(0)?.into_iter().map(|index| entry(index).map_or([0; 4], |&c| faded(c, c[3]))).collect()
            }
            Tones::Stretch { black, white } => {
                let tone = |value: f32| ((value - black) / (white - black) * 255.0 + 0.5) as u8;
                let color = |((r, g), b)| if is_empty([r, g, b]) { [0; 4] } else { [tone(r), tone(g), tone(b), 255] };
                band(0)?.into_iter().zip(band(1)?).zip(band(2)?).map(color).collect()
            }
        };
        if let Alpha::Mask = self.alpha {
            let mask: Vec<u8> = window.read(&dataset.rasterband(1)?.open_mask_band()?, size)?;
            colors.iter_mut().zip(mask).for_each(|(color, alpha)| *color = faded(*color, alpha.min(color[3])));
        }
        Ok(colors)
    }
}

fn faded([r, g, b, _]: [u8; 4], alpha: u8) -> [u8; 4] {
    [r, g, b, 255].map(|channel| ((u32::from(channel) * u32::from(alpha) + 127) / 255) as u8)
}

/// The 2nd and 98th percentiles of a sparse sample, shared by the bands so that hues are kept.
fn tonal_range(dataset: &Dataset, bands: [usize; 3], nodata: Option<f32>) -> Result<(f32, f32)> {
    let mut values = Vec::new();
    for spot in Window::spots(&dataset.rasterband(1)?, 6, 64) {
        for band in bands {
            values.extend(spot.read::<f32>(&dataset.rasterband(band)?, spot.size)?);
        }
    }
    values.retain(|&value| value.is_finite() && Some(value) != nodata);
    values.sort_unstable_by(f32::total_cmp);
    let percentile = |share: usize| values.get(values.len() * share / 100).copied().unwrap_or(0.0);
    let (black, white) = (percentile(2), percentile(98));
    Ok(if black < white { (black, white) } else { (black - 1.0, white + 1.0) })
}

//! How a raster's bands become colours.

use gdal::Dataset;
use gdal::errors::Result;
use gdal::raster::ColorInterpretation::{AlphaBand, BlueBand, GreenBand, RedBand};
use glam::UVec2;

use super::patch::Window;
use super::sheet::{Sheet, has_mask};
use super::survey::Survey;
use crate::scene::{Layer, Palette};
use crate::source::{Findings, driver, has_extension};

/// Of a true alpha band's pixels, at least this share are clear or opaque.
const LEAST_EXTREME_SHARE: f64 = 0.25;

#[derive(Clone, Debug)]
pub struct ColorCoding {
    /// The bands that hold red, green and blue; all the same for grey, a ramp or a palette.
    pub bands: [usize; 3],
    tones: Tones,
    alpha: Alpha,
    /// A pixel is empty where all three bands hold this.
    nodata: Option<f32>,
}

#[derive(Clone, Debug)]
enum Tones {
    Bytes,
    Palette(Vec<[u8; 4]>),
    Stretch([f32; 2]),
    Ramp([f32; 2], Palette),
}

#[derive(Clone, Copy, Debug)]
enum Alpha {
    Opaque,
    Mask,
    Band { index: usize, opaque: f32 },
}

impl ColorCoding {
    /// The choices that all sheets of a layer share, made from the first.
    pub fn of(sheet: &Sheet, layer: &Layer, survey: &Survey, findings: &mut Findings) -> Result<Self> {
        let count = sheet.dataset.raster_count();
        let (bands, why) = match (layer.bands.as_deref(), [RedBand, GreenBand, BlueBand].map(|it| sheet.band_named(it)))
        {
            (Some(&[red, green, blue]), _) if layer.ramp.is_none() => ([red, green, blue], "as set"),
            (Some(&[only, ..]), _) => ([only; 3], "as set"),
            _ if count < 3 || layer.ramp.is_some() => ([1; 3], "as it is the first"),
            (_, [Some(red), Some(green), Some(blue)]) => ([red, green, blue], "as the file names them"),
            _ => ([1, 2, 3], "as the file names none"),
        };
        findings.notes.extend((count > 1).then(|| match bands {
            [red, green, blue] if bands != [red; 3] => {
                format!("red, green and blue are bands {red}, {green} and {blue} of {count}, {why}")
            }
            [only, ..] => format!("band {only} of {count} is shown, {why}"),
        }));
        let alpha = alpha_band(sheet, layer, survey, findings).filter(|(index, _)| !bands.contains(index));
        let alpha = alpha.map_or(Alpha::Opaque, |(index, opaque)| Alpha::Band { index, opaque });
        let mut coding = Self { bands, tones: Tones::Bytes, alpha, nodata: None }.for_sheet(sheet, layer)?;
        findings.notes.extend(coding.nodata.map(|value| format!("pixels of {value:?} are clear")));
        let is_as_stored = sheet.has_palette || (sheet.bits == 8 && layer.stretch.is_none());
        if !is_as_stored || layer.ramp.is_some() {
            let [low, high] = layer.stretch.map_or_else(|| coding.tonal_range(survey), |it| it.map(|it| it as f32));
            let why = if layer.stretch.is_some() { "as set" } else { "their 2nd and 98th percentiles" };
            if layer.ramp != Some(Palette::Categories) {
                findings.notes.push(format!("values are stretched from {low} to {high}, {why}"));
            }
            coding.tones = layer.ramp.map_or(Tones::Stretch([low, high]), |ramp| Tones::Ramp([low, high], ramp));
        }
        Ok(coding)
    }

    /// The same, with one sheet's own palette, mask and nodata value.
    pub fn for_sheet(&self, sheet: &Sheet, layer: &Layer) -> Result<Self> {
        let band = sheet.dataset.rasterband(self.bands[0])?;
        let mut coding = Self { nodata: layer.nodata.or(band.no_data_value()).map(|it| it as f32), ..self.clone() };
        if let Some(table) = band.color_table().filter(|_| layer.ramp.is_none()) {
            let entry = |index| table.entry_as_rgb(index).map_or([0; 4], |c| [c.r, c.g, c.b, c.a].map(|v| v as u8));
            coding.tones = Tones::Palette((0..table.entry_count()).map(entry).collect());
        }
        if !matches!(self.alpha, Alpha::Band { .. }) {
            coding.alpha = if has_mask(&band)? { Alpha::Mask } else { Alpha::Opaque };
        }
        Ok(coding)
    }

    /// The values that are darkest and lightest, if they are stretched.
    pub fn stretch(&self) -> Option<[f32; 2]> {
        if let Tones::Stretch(range) | Tones::Ramp(range, _) = self.tones { Some(range) } else { None }
    }

    /// Whether nothing in the file could say that a pixel is empty.
    pub fn is_solid(&self) -> bool {
        self.nodata.is_none() && matches!((self.alpha, &self.tones), (Alpha::Opaque, Tones::Bytes | Tones::Stretch(_)))
    }

    /// sRGB with premultiplied alpha.
    pub fn read(&self, dataset: &Dataset, window: Window, size: UVec2) -> Result<Vec<[u8; 4]>> {
        let band = |index: usize| window.read::<f32>(&dataset.rasterband(index)?, size);
        let [red, green, blue] = self.bands;
        let one_band = |color: &dyn Fn(f32) -> [u8; 4]| -> Result<Vec<_>> {
            Ok(band(red)?.into_iter().map(|it| if self.is_empty([it; 3]) { [0; 4] } else { color(it) }).collect())
        };
        let tone = |value: f32, [black, white]: [f32; 2]| ((value - black) / (white - black) * 255.0 + 0.5) as u8;
        let mut colors = match &self.tones {
            Tones::Bytes => {
                let mut colors = driver::read_interleaved(dataset, &self.bands, window, size)?;
                if self.nodata.is_some() {
                    let empty = colors.iter_mut().filter(|[r, g, b, _]| self.is_empty([*r, *g, *b].map(f32::from)));
                    empty.for_each(|color| *color = [0; 4]);
                }
                colors
            }
            Tones::Palette(palette) => one_band(&|it| palette.get(it as usize).map_or([0; 4], |&c| faded(c, c[3])))?,
            Tones::Ramp(_, Palette::Categories) => one_band(&|it| opaque(Palette::category(it.abs() as usize)))?,
            &Tones::Ramp(range, palette) => {
                let steps: [_; 256] = std::array::from_fn(|step| opaque(palette.at(step as f64 / 255.0)));
                one_band(&|it| steps[usize::from(tone(it, range))])?
            }
            &Tones::Stretch(range) => {
                let color = |((r, g), b)| match self.is_empty([r, g, b]) {
                    true => [0; 4],
                    false => opaque([r, g, b].map(|it| tone(it, range))),
                };
                band(red)?.into_iter().zip(band(green)?).zip(band(blue)?).map(color).collect()
            }
        };
        let alphas = match self.alpha {
            Alpha::Opaque => Vec::new(),
            Alpha::Mask => window.read(&dataset.rasterband(red)?.open_mask_band()?, size)?,
            Alpha::Band { index, opaque } => band(index)?.into_iter().map(|it| tone(it, [0.0, opaque])).collect(),
        };
        colors.iter_mut().zip(alphas).for_each(|(color, alpha)| *color = faded(*color, alpha.min(color[3])));
        Ok(colors)
    }

    /// The lowest float counts too, under whatever tag.
    fn is_empty(&self, values: [f32; 3]) -> bool {
        values.iter().all(|&value| value.is_nan() || value.abs() > 1e30 || Some(value) == self.nodata)
    }

    /// The 2nd and 98th percentiles, shared by the bands so that hues are kept.
    fn tonal_range(&self, survey: &Survey) -> [f32; 2] {
        let alphas = if let Alpha::Band { index, .. } = self.alpha { survey.values(index) } else { Vec::new() };
        let shown = |band| {
            let values = survey.values(band).into_iter().enumerate();
            values.filter(|&(at, it)| !self.is_empty([it; 3]) && alphas.get(at) != Some(&0.0)).map(|(_, it)| it)
        };
        let mut values: Vec<_> = self.bands.into_iter().flat_map(shown).collect();
        values.sort_unstable_by(f32::total_cmp);
        let [black, white] = [2, 98].map(|share| values.get(values.len() * share / 100).copied().unwrap_or(0.0));
        if black < white { [black, white] } else { [black - 1.0, white + 1.0] }
    }
}

/// Its number and its opaque value. Programs often call any fourth band alpha, though it holds infrared.
fn alpha_band(sheet: &Sheet, layer: &Layer, survey: &Survey, findings: &mut Findings) -> Option<(usize, f32)> {
    let last = (layer.alpha == Some(true)).then(|| sheet.dataset.raster_count());
    let index = sheet.band_named(AlphaBand).or(last).filter(|_| layer.alpha != Some(false))?;
    let values = survey.values(index);
    let most = values.iter().copied().fold(0.0, f32::max);
    let extreme_count = values.iter().filter(|&&it| it == 0.0 || it == most).count();
    let is_graded = (extreme_count as f64) < LEAST_EXTREME_SHARE * values.len() as f64;
    if is_graded && index == 4 && layer.alpha.is_none() && !has_extension(&sheet.path, &["png", "webp"]) {
        let key = layer.key();
        findings.warnings.push(format!(
            "band 4 is called alpha but varies like infrared, so it is ignored; if it is opacity, set {key}.alpha=true"
        ));
        return None;
    }
    findings.notes.push(format!("band {index} is its opacity"));
    Some((index, if sheet.bits == 8 || most == 0.0 { 255.0 } else { most }))
}

fn opaque([red, green, blue]: [u8; 3]) -> [u8; 4] {
    [red, green, blue, u8::MAX]
}

fn faded([r, g, b, _]: [u8; 4], alpha: u8) -> [u8; 4] {
    [r, g, b, 255].map(|channel| ((u32::from(channel) * u32::from(alpha) + 127) / 255) as u8)
}

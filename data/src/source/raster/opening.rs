//! Opening a layer's sheets, and choosing how they are read.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gdal::Metadata;

use super::colors::ColorCoding;
use super::elevation::{HeightCoding, are_whole};
use super::joining::{Joined, Outline, join};
use super::mosaic::{Mosaic, Traits};
use super::reading::{Decode, Files, Part};
use super::survey::{Survey, VoidHint, void_mark};
use super::{Claim, Content, Layout, Pixels, Position, Raster, SKETCH_SIDE, Sample, Sheet, open_dataset, unpack};
use crate::pyramid::{Cache, PyramidId};
use crate::scene::{Layer, Role};
use crate::source::{Findings, Stamps, driver, remote};
use crate::space::Crs;
use crate::{Error, Result, in_parallel};

/// How many tiles are looked at to choose a layer's defaults.
const SURVEYED: usize = 6;

/// A sheet with its file closed.
struct Closed<T> {
    part: Arc<Part<T>>,
    outline: Outline,
    layout: Layout,
    findings: Findings,
    stamps: Stamps,
    fingerprint: String,
}

pub struct Opening<'a> {
    layer: &'a Layer,
    cache: &'a Cache,
    paths: Vec<PathBuf>,
    first: Sheet,
    /// The CRS of the first tile that states one, for those that do not.
    usual_crs: Option<String>,
    survey: Survey,
    files: Arc<Files>,
    suspect: Arc<OnceLock<f32>>,
    height_step_m: f64,
    traits: Traits,
    findings: Findings,
}

impl<'a> Opening<'a> {
    pub fn new(layer: &'a Layer, cache: &'a Cache) -> Result<Self> {
        let mut paths: Vec<_> = layer.parts.iter().map(|part| layer.path.join(part)).collect();
        paths.extend(layer.parts.is_empty().then(|| layer.path.clone()));
        let stated = |path: &PathBuf| {
            let sheet = Sheet::open(path, layer).ok().filter(|it| it.place.position == Position::Known)?;
            sheet.place.reference.to_wkt().ok()
        };
        let usual_crs = (paths.len() > 1).then(|| paths.iter().find_map(stated)).flatten();
        let first = open_tile(&paths[0], layer, &usual_crs)?;
        let band_count = first.dataset.raster_count();
        let is_choice =
            |bands: &Vec<usize>| [1, 3].contains(&bands.len()) && bands.iter().all(|it| (1..=band_count).contains(it));
        if !layer.bands.as_ref().is_none_or(is_choice) {
            let cause = format!("{}.bands takes one or three numbers from 1 to {band_count}", layer.key());
            return Err(Error::file(&layer.path, cause));
        }
        let mut survey = Survey { datasets: Vec::new(), is_remote: remote::is_url(&layer.path) };
        for path in paths.iter().step_by(paths.len().div_ceil(SURVEYED)).filter(|path| !remote::is_web_map(path)) {
            let other = (*path != first.path).then(|| Sheet::open(path, layer)).transpose()?;
            let sheet = other.as_ref().unwrap_or(&first);
            survey.datasets.extend(open_dataset(&unpack::tiled_copy(sheet, cache)?.unwrap_or(sheet.address.clone())));
        }
        let host = remote::host(&layer.path).filter(|_| survey.is_remote).map(str::to_owned);
        let attribution = first.dataset.metadata_item("TIFFTAG_COPYRIGHT", "").or(host);
        Ok(Self {
            traits: Traits { band_count, attribution, ..Traits::default() },
            files: Files::new(&layer.path),
            suspect: Arc::default(),
            height_step_m: 0.0,
            findings: Findings::default(),
            layer,
            cache,
            paths,
            first,
            usual_crs,
            survey,
        })
    }

    pub fn finish(mut self) -> Result<Mosaic> {
        let (role, why) = self.first.role(self.layer);
        self.findings.notes.push(format!("{role}, because {why}"));
        match role {
            Role::Elevation => self.heights(),
            Role::Imagery => self.colors(),
            Role::Vector | Role::Model => Err(Error::file(&self.layer.path, format!("a raster cannot be a {role}"))),
        }
    }

    fn heights(mut self) -> Result<Mosaic> {
        let layer = self.layer;
        let coding = HeightCoding::of(&self.first, layer, &mut self.findings).map_err(|it| fault(&self.first, &it))?;
        let mut numbers = self.survey.values(coding.band);
        coding.clear_voids(&mut numbers);
        void_mark(&numbers, coding.scale_m).map(|mark| self.suspect.set(mark));
        let has_ground = numbers.iter().any(|it| it.abs() > 0.0);
        if has_ground && !coding.nodata.contains(&0.0) && self.survey.corners_of(0.0, &[coding.band]) > 0.0 {
            let why = "a corner is all zeros, which may be the sea or a collar with no data".into();
            self.traits.collar = Some(VoidHint { value: 0.0, why });
        }
        if coding.band_type.is_integer() || are_whole(&numbers) {
            self.height_step_m = coding.scale_m.abs();
        }
        self.traits.bands = vec![coding.band];
        if !coding.states_unit && layer.role.is_none() && layer.height_unit.is_none() {
            self.traits.claim = Claim::of(&self.first, coding.band_type, &numbers);
        }
        if self.first.place.position == Position::Bare && (layer.cell_size_m.is_none() || layer.height_scale.is_none())
        {
            let key = layer.key();
            self.findings.warnings.push(format!(
                "it has no scale, so it is uncalibrated until you set {key}.cell_size_m and {key}.height_scale"
            ));
        }
        let suspect = self.suspect.clone();
        self.assemble(Content::Heights, |sheet, findings| {
            let (coding, suspect) = (HeightCoding::of(sheet, layer, findings)?, suspect.clone());
            Ok((
                format!("{coding:?}"),
                Box::new(move |dataset, window, size| coding.read(dataset, window, size, &suspect)),
            ))
        })
    }

    fn colors(mut self) -> Result<Mosaic> {
        let layer = self.layer;
        let shared = ColorCoding::of(&self.first, layer, &self.survey, &mut self.findings);
        let shared = shared.map_err(|error| fault(&self.first, &error))?;
        let collars = [(0.0, "black", 0.5), (255.0, "white", 0.75)].into_iter().filter(|_| shared.is_solid());
        let collar = { collars }.find(|&(value, _, least)| self.survey.corners_of(value, &shared.bands) >= least);
        self.traits.collar = collar.map(|(value, name, _)| VoidHint {
            value: value.into(),
            why: format!("its corners are pure {name}, which may be a collar with no data"),
        });
        (self.traits.bands, self.traits.stretch) = (shared.bands.to_vec(), shared.stretch());
        self.assemble(Content::Colors, |sheet, _| {
            let coding = shared.for_sheet(sheet, layer)?;
            Ok((format!("{coding:?}"), Box::new(move |dataset, window, size| coding.read(dataset, window, size))))
        })
    }

    /// `coding` gives a sheet's decoder, and text that describes it.
    fn assemble<T: Sample>(
        mut self,
        content: fn(Pixels<T>) -> Content,
        coding: impl Fn(&Sheet, &mut Findings) -> gdal::errors::Result<(String, Decode<T>)> + Sync,
    ) -> Result<Mosaic> {
        let (layer, cache, files, position) = (self.layer, self.cache, &self.files, self.first.place.position);
        let close = |mut sheet: Sheet| -> Result<Closed<T>> {
            let mut findings = std::mem::take(&mut sheet.findings);
            let (coding, decode) = coding(&sheet, &mut findings).map_err(|error| fault(&sheet, &error))?;
            let copy = unpack::tiled_copy(&sheet, cache)?;
            let copied = copy.as_deref().map(open_dataset).transpose().map_err(Error::cache)?;
            let mut layout = sheet.layout(copied.as_ref().unwrap_or(&sheet.dataset));
            layout.sketch_side = layout.sketch_side.or(copy.is_some().then_some(SKETCH_SIDE));
            let stamps = Stamps::of(sheet.files());
            let Sheet { path, address, dataset, size, place, .. } = sheet;
            let crs = Crs::of(&place.reference).map_err(|error| Error::file(&path, error))?;
            // The stamps name a file however its path was typed, but not a URL or a member of a zip file.
            let name = if path.is_file() { None } else { Some(&address) };
            let fingerprint = format!("{stamps:?} {name:?} {:?} {coding}", layer.variable);
            let address = copy.unwrap_or(address);
            files.keep(&address, copied.unwrap_or(dataset));
            Ok(Closed {
                part: Arc::new(Part { path, address, has_overviews: layout.sketch_side.is_none(), decode }),
                outline: Outline {
                    crs,
                    is_geographic: place.reference.is_geographic(),
                    map_from_pixel: place.map_from_pixel,
                    size,
                },
                layout,
                findings,
                stamps,
                fingerprint,
            })
        };
        let others = in_parallel(&self.paths[1..], |path| close(open_tile(path, layer, &self.usual_crs)?));
        let sheets = [close(self.first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?;

        let (mut outlines, mut kept, mut stamps) = (Vec::new(), Vec::new(), Stamps::default());
        for sheet in sheets {
            self.findings.merge(sheet.findings);
            stamps.extend(sheet.stamps);
            outlines.push(sheet.outline);
            kept.push((sheet.part, sheet.layout, sheet.fingerprint));
        }
        self.findings.notes.extend((kept.len() > 1).then(|| format!("it is a mosaic of {} tiles", kept.len())));
        let raster = |joined: Joined| {
            let sheets = joined.windows.iter().map(|&(index, window)| (window, &kept[index]));
            let origin = format!("{:?}", sheets.clone().map(|(window, it)| (window, &it.2)).collect::<Vec<_>>());
            let parts: Vec<_> = sheets.clone().map(|(window, it)| (window, it.0.clone())).collect();
            let layout = sheets.map(|(_, it)| it.1).reduce(Layout::beside).unwrap_or_default();
            let files = self.files.clone();
            let pixels = Pixels::new(move |window, size| files.read(&parts, window, size));
            let origin = format!("{:?}", PyramidId::of(origin));
            Arc::new(Raster {
                is_bare: position == Position::Bare,
                height_step_m: self.height_step_m,
                suspect: self.suspect.clone(),
                layout,
                ..Raster::new(&layer.path, joined.crs, joined.map_from_pixel, joined.size, &origin, content(pixels))
            })
        };
        let rasters = join(&outlines).into_iter().map(raster).collect();
        Ok(Mosaic { rasters, position, traits: self.traits, findings: self.findings, stamps })
    }
}

fn open_tile(path: &Path, layer: &Layer, usual_crs: &Option<String>) -> Result<Sheet> {
    let mut sheet = Sheet::open(path, layer)?;
    if sheet.place.position == Position::Unstated && usual_crs.is_some() {
        sheet = Sheet::open(path, &Layer { crs: usual_crs.clone(), ..layer.clone() })?;
        sheet.findings.warnings.push("some of its tiles state no coordinate system, so the others' was taken".into());
    }
    Ok(sheet)
}

fn fault(sheet: &Sheet, error: &gdal::errors::GdalError) -> Error {
    Error::file(&sheet.path, driver::explain(error))
}

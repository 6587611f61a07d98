//! Builds a layer's mosaic: opens its files, chooses how to decode their pixels, and joins them into rasters.
//!
//! The role and the colour settings are chosen from the first file and from a sample of pixels.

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

/// The largest number of files that are sampled to choose a layer's defaults.
const SURVEYED: usize = 6;

/// What the mosaic needs from one file, without its GDAL dataset.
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
    /// The CRS, as WKT, of the first file that has one. Files without a CRS use it.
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
        let stated_crs = |path: &PathBuf| {
            let file = Sheet::open(path, layer).ok().filter(|file| file.place.position == Position::Known)?;
            file.place.reference.to_wkt().ok()
        };
        let fallback_crs = (paths.len() > 1).then(|| paths.iter().find_map(stated_crs)).flatten();
        let first = open_tile(&paths[0], layer, &fallback_crs)?;
        let band_count = first.dataset.raster_count();
        let are_valid_bands = |bands: &Vec<usize>| {
            [1, 3].contains(&bands.len()) && bands.iter().all(|band| (1..=band_count).contains(band))
        };
        if !layer.bands.as_ref().is_none_or(are_valid_bands) {
            let cause = format!("{}.bands takes one or three numbers from 1 to {band_count}", layer.key());
            return Err(Error::file(&layer.path, cause));
        }
        let mut stats = Survey { datasets: Vec::new(), is_remote: remote::is_url(&layer.path) };
        for path in paths.iter().step_by(paths.len().div_ceil(SURVEYED)).filter(|path| !remote::is_web_map(path)) {
            let other = (*path != first.path).then(|| Sheet::open(path, layer)).transpose()?;
            let file = other.as_ref().unwrap_or(&first);
            let gdal_path = unpack::tiled_copy(file, cache)?.unwrap_or(file.address.clone());
            stats.datasets.extend(open_dataset(&gdal_path));
        }
        let host = remote::host(&layer.path).filter(|_| stats.is_remote).map(str::to_owned);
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
            usual_crs: fallback_crs,
            survey: stats,
        })
    }

    pub fn finish(mut self) -> Result<Mosaic> {
        let (role, reason) = self.first.role(self.layer);
        self.findings.notes.push(format!("{role}, because {reason}"));
        match role {
            Role::Elevation => self.heights(),
            Role::Imagery => self.colors(),
            Role::Vector | Role::Model => Err(Error::file(&self.layer.path, format!("a raster cannot be a {role}"))),
        }
    }

    fn heights(mut self) -> Result<Mosaic> {
        let layer = self.layer;
        let coding =
            HeightCoding::of(&self.first, layer, &mut self.findings).map_err(|error| fault(&self.first, &error))?;
        let mut raw_values = self.survey.values(coding.band);
        coding.clear_voids(&mut raw_values);
        void_mark(&raw_values, coding.scale_m).map(|nodata| self.suspect.set(nodata));
        let has_nonzero_values = raw_values.iter().any(|value| value.abs() > 0.0);
        if has_nonzero_values && !coding.nodata.contains(&0.0) && self.survey.corners_of(0.0, &[coding.band]) > 0.0 {
            let why = "a corner is all zeros, which may be the sea or a collar with no data".into();
            self.traits.collar = Some(VoidHint { value: 0.0, why });
        }
        if coding.band_type.is_integer() || are_whole(&raw_values) {
            self.height_step_m = coding.scale_m.abs();
        }
        self.traits.bands = vec![coding.band];
        if !coding.states_unit && layer.role.is_none() && layer.height_unit.is_none() {
            self.traits.claim = Claim::of(&self.first, coding.band_type, &raw_values);
        }
        if self.first.place.position == Position::Bare && (layer.cell_size_m.is_none() || layer.height_scale.is_none())
        {
            let key = layer.key();
            self.findings.warnings.push(format!(
                "it has no scale, so it is uncalibrated until you set {key}.cell_size_m and {key}.height_scale"
            ));
        }
        let suspected_nodata = self.suspect.clone();
        self.assemble(Content::Heights, |file, report| {
            let coding = HeightCoding::of(file, layer, report)?;
            let suspected_nodata = suspected_nodata.clone();
            Ok((
                format!("{coding:?}"),
                Box::new(move |dataset, window, size| coding.read(dataset, window, size, &suspected_nodata)),
            ))
        })
    }

    fn colors(mut self) -> Result<Mosaic> {
        let layer = self.layer;
        let shared = ColorCoding::of(&self.first, layer, &self.survey, &mut self.findings);
        let shared = shared.map_err(|error| fault(&self.first, &error))?;
        // Each entry is a pixel value, its name, and the smallest fraction of a file's corners that must have it.
        let mut collar_colors = [(0.0, "black", 0.5), (255.0, "white", 0.75)].into_iter().filter(|_| shared.is_solid());
        let collar = collar_colors
            .find(|&(value, _, min_fraction)| self.survey.corners_of(value, &shared.bands) >= min_fraction);
        self.traits.collar = collar.map(|(value, name, _)| VoidHint {
            value: value.into(),
            why: format!("its corners are pure {name}, which may be a collar with no data"),
        });
        self.traits.bands = shared.bands.to_vec();
        self.traits.stretch = shared.stretch();
        self.assemble(Content::Colors, |file, _| {
            let coding = shared.for_sheet(file, layer)?;
            Ok((format!("{coding:?}"), Box::new(move |dataset, window, size| coding.read(dataset, window, size))))
        })
    }

    /// Opens all the files and joins them into rasters.
    ///
    /// `make_decoder` returns a description of a file's decoder, for the fingerprint, and the decoder itself.
    fn assemble<T: Sample>(
        mut self,
        wrap_reader: fn(Pixels<T>) -> Content,
        make_decoder: impl Fn(&Sheet, &mut Findings) -> gdal::errors::Result<(String, Decode<T>)> + Sync,
    ) -> Result<Mosaic> {
        let layer = self.layer;
        let cache = self.cache;
        let pool = &self.files;
        let position = self.first.place.position;
        let prepare = |mut file: Sheet| -> Result<Closed<T>> {
            let mut report = std::mem::take(&mut file.findings);
            let (decoder_id, decode) = make_decoder(&file, &mut report).map_err(|error| fault(&file, &error))?;
            let copy_path = unpack::tiled_copy(&file, cache)?;
            let copy_dataset = copy_path.as_deref().map(open_dataset).transpose().map_err(Error::cache)?;
            let mut layout = file.layout(copy_dataset.as_ref().unwrap_or(&file.dataset));
            // A tiled copy has no overviews, even if the original file has them.
            layout.sketch_side = layout.sketch_side.or(copy_path.is_some().then_some(SKETCH_SIDE));
            let versions = Stamps::of(file.files());
            let Sheet { path, address: gdal_path, dataset, size, place: georeference, .. } = file;
            let crs = Crs::of(&georeference.reference).map_err(|error| Error::file(&path, error))?;
            // The versions identify a local file by its canonical path. They do not identify a URL or a member of
            // a zip file, so in those cases the fingerprint includes the GDAL path.
            let name = if path.is_file() { None } else { Some(&gdal_path) };
            let fingerprint = format!("{versions:?} {name:?} {:?} {decoder_id}", layer.variable);
            let gdal_path = copy_path.unwrap_or(gdal_path);
            pool.keep(&gdal_path, copy_dataset.unwrap_or(dataset));
            Ok(Closed {
                part: Arc::new(Part { path, address: gdal_path, has_overviews: layout.sketch_side.is_none(), decode }),
                outline: Outline {
                    crs,
                    is_geographic: georeference.reference.is_geographic(),
                    map_from_pixel: georeference.map_from_pixel,
                    size,
                },
                layout,
                findings: report,
                stamps: versions,
                fingerprint,
            })
        };
        let others = in_parallel(&self.paths[1..], |path| prepare(open_tile(path, layer, &self.usual_crs)?));
        let files = [prepare(self.first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?;

        let mut grids = Vec::new();
        let mut members = Vec::new();
        let mut versions = Stamps::default();
        for file in files {
            self.findings.merge(file.findings);
            versions.extend(file.stamps);
            grids.push(file.outline);
            members.push((file.part, file.layout, file.fingerprint));
        }
        self.findings.notes.extend((members.len() > 1).then(|| format!("it is a mosaic of {} tiles", members.len())));
        let make_raster = |joined: Joined| {
            let files = joined.windows.iter().map(|&(index, window)| (window, &members[index]));
            let fingerprints: Vec<_> =
                files.clone().map(|(window, (_, _, fingerprint))| (window, fingerprint)).collect();
            let readers: Vec<_> = files.clone().map(|(window, (reader, _, _))| (window, reader.clone())).collect();
            let layout = files.map(|(_, (_, layout, _))| *layout).reduce(Layout::beside).unwrap_or_default();
            let pool = self.files.clone();
            let content = wrap_reader(Pixels::new(move |window, size| pool.read(&readers, window, size)));
            let content_id = format!("{:?}", PyramidId::of(format!("{fingerprints:?}")));
            Arc::new(Raster {
                is_bare: position == Position::Bare,
                height_step_m: self.height_step_m,
                suspect: self.suspect.clone(),
                layout,
                ..Raster::new(&layer.path, joined.crs, joined.map_from_pixel, joined.size, &content_id, content)
            })
        };
        let rasters = join(&grids).into_iter().map(make_raster).collect();
        Ok(Mosaic { rasters, position, traits: self.traits, findings: self.findings, stamps: versions })
    }
}

/// Opens one file of a mosaic. A file that has coordinates but no CRS gets `fallback_crs`.
fn open_tile(path: &Path, layer: &Layer, fallback_crs: &Option<String>) -> Result<Sheet> {
    let mut file = Sheet::open(path, layer)?;
    if file.place.position == Position::Unstated && fallback_crs.is_some() {
        file = Sheet::open(path, &Layer { crs: fallback_crs.clone(), ..layer.clone() })?;
        file.findings.warnings.push("some of its tiles state no coordinate system, so the others' was taken".into());
    }
    Ok(file)
}

fn fault(file: &Sheet, error: &gdal::errors::GdalError) -> Error {
    Error::file(&file.path, driver::explain(error))
}

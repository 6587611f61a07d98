//! Builds a layer's mosaic: opens its files, chooses how to decode their pixels, and joins them into rasters.
//!
//! The role and the colour settings are chosen from the first file and from a sample of pixels.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use escarp_core::location;
use gdal::Metadata;

use super::colors::ColorEncoding;
use super::dataset_pool::{DatasetPool, DecodeFn, RasterFileReader};
use super::elevation::{HeightEncoding, are_whole_numbers};
use super::joining::{FileGrid, JoinedGrid, join_grids};
use super::mosaic::{Mosaic, MosaicProperties};
use super::sample_stats::{NodataHint, SampleStats, detect_nodata};
use super::{
    DemLikelihood, GeorefStatus, PREVIEW_SIDE, PixelReader, Raster, RasterContent, RasterFile, Sample, StorageLayout,
    open_dataset, retile,
};
use crate::pyramid::{Cache, PyramidId};
use crate::scene::{Layer, Role};
use crate::source::{FileVersions, OpenReport, driver};
use crate::space::Crs;
use crate::{Error, Result, parallel_map};

/// The largest number of files that are sampled to choose a layer's defaults.
const MAX_SAMPLED_FILES: usize = 6;

/// What the mosaic needs from one file, without its GDAL dataset.
struct PreparedFile<T> {
    reader: Arc<RasterFileReader<T>>,
    grid: FileGrid,
    layout: StorageLayout,
    report: OpenReport,
    versions: FileVersions,
    fingerprint: String,
}

pub struct MosaicBuilder<'a> {
    layer: &'a Layer,
    cache: &'a Cache,
    paths: Vec<PathBuf>,
    first: RasterFile,
    /// The CRS, as WKT, of the first file that has one. Files without a CRS use it.
    fallback_crs: Option<String>,
    stats: SampleStats,
    pool: Arc<DatasetPool>,
    suspected_nodata: Arc<OnceLock<f32>>,
    height_step_m: f64,
    properties: MosaicProperties,
    report: OpenReport,
}

impl<'a> MosaicBuilder<'a> {
    pub fn new(layer: &'a Layer, cache: &'a Cache) -> Result<Self> {
        let mut paths: Vec<_> = layer.parts.iter().map(|part| layer.path.join(part)).collect();
        paths.extend(layer.parts.is_empty().then(|| layer.path.clone()));
        let stated_crs = |path: &PathBuf| {
            let file =
                RasterFile::open(path, layer).ok().filter(|file| file.georeference.status == GeorefStatus::Known)?;
            file.georeference.spatial_ref.to_wkt().ok()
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
        let mut stats = SampleStats { datasets: Vec::new(), is_remote: location::is_url(&layer.path) };
        for path in
            paths.iter().step_by(paths.len().div_ceil(MAX_SAMPLED_FILES)).filter(|path| !location::is_web_map(path))
        {
            let other = (*path != first.path).then(|| RasterFile::open(path, layer)).transpose()?;
            let file = other.as_ref().unwrap_or(&first);
            let gdal_path = retile::tiled_copy(file, cache)?.unwrap_or(file.gdal_path.clone());
            stats.datasets.extend(open_dataset(&gdal_path));
        }
        let host = location::host(&layer.path).filter(|_| stats.is_remote);
        let attribution = first.dataset.metadata_item("TIFFTAG_COPYRIGHT", "").or(host);
        Ok(Self {
            properties: MosaicProperties { band_count, attribution, ..MosaicProperties::default() },
            pool: DatasetPool::new(&layer.path),
            suspected_nodata: Arc::default(),
            height_step_m: 0.0,
            report: OpenReport::default(),
            layer,
            cache,
            paths,
            first,
            fallback_crs,
            stats,
        })
    }

    pub fn build(mut self) -> Result<Mosaic> {
        let (role, reason) = self.first.role(self.layer);
        self.report.notes.push(format!("{role}, because {reason}"));
        match role {
            Role::Elevation => self.build_elevation(),
            Role::Imagery => self.build_imagery(),
            Role::Vector | Role::Model => Err(Error::file(&self.layer.path, format!("a raster cannot be a {role}"))),
        }
    }

    fn build_elevation(mut self) -> Result<Mosaic> {
        let layer = self.layer;
        let coding = HeightEncoding::detect(&self.first, layer, &mut self.report)
            .map_err(|error| file_error(&self.first, &error))?;
        let mut raw_values = self.stats.values(coding.band);
        coding.nodata_to_nan(&mut raw_values);
        detect_nodata(&raw_values, coding.scale_m).map(|nodata| self.suspected_nodata.set(nodata));
        let has_nonzero_values = raw_values.iter().any(|value| value.abs() > 0.0);
        if has_nonzero_values && !coding.nodata.contains(&0.0) && self.stats.corner_fraction(0.0, &[coding.band]) > 0.0
        {
            let why = "a corner is all zeros, which may be the sea or a collar with no data".into();
            self.properties.collar = Some(NodataHint { value: 0.0, why });
        }
        if coding.band_type.is_integer() || are_whole_numbers(&raw_values) {
            self.height_step_m = coding.scale_m.abs();
        }
        self.properties.bands = vec![coding.band];
        if !coding.has_unit && layer.role.is_none() && layer.height_unit.is_none() {
            self.properties.dem_likelihood = DemLikelihood::estimate(&self.first, coding.band_type, &raw_values);
        }
        if self.first.georeference.status == GeorefStatus::Bare
            && (layer.cell_size_m.is_none() || layer.height_scale.is_none())
        {
            let key = layer.key();
            self.report.warnings.push(format!(
                "it has no scale, so it is uncalibrated until you set {key}.cell_size_m and {key}.height_scale"
            ));
        }
        let suspected_nodata = self.suspected_nodata.clone();
        self.assemble(RasterContent::Heights, |file, report| {
            let coding = HeightEncoding::detect(file, layer, report)?;
            let suspected_nodata = suspected_nodata.clone();
            Ok((
                format!("{coding:?}"),
                Box::new(move |dataset, window, size| coding.read(dataset, window, size, &suspected_nodata)),
            ))
        })
    }

    fn build_imagery(mut self) -> Result<Mosaic> {
        let layer = self.layer;
        let shared = ColorEncoding::detect(&self.first, layer, &self.stats, &mut self.report);
        let shared = shared.map_err(|error| file_error(&self.first, &error))?;
        // Each entry is a pixel value, its name, and the smallest fraction of a file's corners that must have it.
        let mut collar_colors =
            [(0.0, "black", 0.5), (255.0, "white", 0.75)].into_iter().filter(|_| shared.is_plain_opaque());
        let collar = collar_colors
            .find(|&(value, _, min_fraction)| self.stats.corner_fraction(value, &shared.bands) >= min_fraction);
        self.properties.collar = collar.map(|(value, name, _)| NodataHint {
            value: value.into(),
            why: format!("its corners are pure {name}, which may be a collar with no data"),
        });
        self.properties.bands = shared.bands.to_vec();
        self.properties.stretch = shared.stretch();
        self.assemble(RasterContent::Colors, |file, _| {
            let coding = shared.for_file(file, layer)?;
            Ok((format!("{coding:?}"), Box::new(move |dataset, window, size| coding.read(dataset, window, size))))
        })
    }

    /// Opens all the files and joins them into rasters.
    ///
    /// `make_decoder` returns a description of a file's decoder, for the fingerprint, and the decoder itself.
    fn assemble<T: Sample>(
        mut self,
        wrap_reader: fn(PixelReader<T>) -> RasterContent,
        make_decoder: impl Fn(&RasterFile, &mut OpenReport) -> gdal::errors::Result<(String, DecodeFn<T>)> + Sync,
    ) -> Result<Mosaic> {
        let layer = self.layer;
        let cache = self.cache;
        let pool = &self.pool;
        let position = self.first.georeference.status;
        let prepare = |mut file: RasterFile| -> Result<PreparedFile<T>> {
            let mut report = std::mem::take(&mut file.report);
            let (decoder_id, decode) = make_decoder(&file, &mut report).map_err(|error| file_error(&file, &error))?;
            let copy_path = retile::tiled_copy(&file, cache)?;
            let copy_dataset = copy_path.as_deref().map(open_dataset).transpose().map_err(Error::cache)?;
            let mut layout = file.storage_layout(copy_dataset.as_ref().unwrap_or(&file.dataset));
            // A tiled copy has no overviews, even if the original file has them.
            layout.preview_side = layout.preview_side.or(copy_path.is_some().then_some(PREVIEW_SIDE));
            let versions = FileVersions::record(file.files());
            let RasterFile { path, gdal_path, dataset, size, georeference, .. } = file;
            let crs = Crs::from_spatial_ref(&georeference.spatial_ref).map_err(|error| Error::file(&path, error))?;
            // The versions identify a local file by its canonical path. They do not identify a URL or a member of
            // a zip file, so in those cases the fingerprint includes the GDAL path.
            let name = if path.is_file() { None } else { Some(&gdal_path) };
            let fingerprint = format!("{versions:?} {name:?} {:?} {decoder_id}", layer.variable);
            let gdal_path = copy_path.unwrap_or(gdal_path);
            pool.put(&gdal_path, copy_dataset.unwrap_or(dataset));
            Ok(PreparedFile {
                reader: Arc::new(RasterFileReader {
                    path,
                    gdal_path,
                    has_overviews: layout.preview_side.is_none(),
                    decode,
                }),
                grid: FileGrid {
                    crs,
                    is_geographic: georeference.spatial_ref.is_geographic(),
                    map_from_pixel: georeference.map_from_pixel,
                    size,
                },
                layout,
                report,
                versions,
                fingerprint,
            })
        };
        let others = parallel_map(&self.paths[1..], |path| prepare(open_tile(path, layer, &self.fallback_crs)?));
        let files = [prepare(self.first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?;

        let mut grids = Vec::new();
        let mut members = Vec::new();
        let mut versions = FileVersions::default();
        for file in files {
            self.report.merge(file.report);
            versions.extend(file.versions);
            grids.push(file.grid);
            members.push((file.reader, file.layout, file.fingerprint));
        }
        self.report.notes.extend((members.len() > 1).then(|| format!("it is a mosaic of {} tiles", members.len())));
        let make_raster = |joined: JoinedGrid| {
            let files = joined.windows.iter().map(|&(index, window)| (window, &members[index]));
            let fingerprints: Vec<_> =
                files.clone().map(|(window, (_, _, fingerprint))| (window, fingerprint)).collect();
            let readers: Vec<_> = files.clone().map(|(window, (reader, _, _))| (window, reader.clone())).collect();
            let layout = files.map(|(_, (_, layout, _))| *layout).reduce(StorageLayout::combine).unwrap_or_default();
            let pool = self.pool.clone();
            let content = wrap_reader(PixelReader::new(move |window, size| pool.read(&readers, window, size)));
            let content_id = format!("{:?}", PyramidId::from_hash(format!("{fingerprints:?}")));
            Arc::new(Raster {
                is_bare: position == GeorefStatus::Bare,
                height_step_m: self.height_step_m,
                suspected_nodata: self.suspected_nodata.clone(),
                layout,
                ..Raster::new(&layer.path, joined.crs, joined.map_from_pixel, joined.size, &content_id, content)
            })
        };
        let rasters = join_grids(&grids).into_iter().map(make_raster).collect();
        Ok(Mosaic { rasters, position, traits: self.properties, findings: self.report, stamps: versions })
    }
}

/// Opens one file of a mosaic. A file that has coordinates but no CRS gets `fallback_crs`.
fn open_tile(path: &Path, layer: &Layer, fallback_crs: &Option<String>) -> Result<RasterFile> {
    let mut file = RasterFile::open(path, layer)?;
    if file.georeference.status == GeorefStatus::Unstated && fallback_crs.is_some() {
        file = RasterFile::open(path, &Layer { crs: fallback_crs.clone(), ..layer.clone() })?;
        file.report.warnings.push("some of its tiles state no coordinate system, so the others' was taken".into());
    }
    Ok(file)
}

fn file_error(file: &RasterFile, error: &gdal::errors::GdalError) -> Error {
    Error::file(&file.path, driver::error_message(error))
}

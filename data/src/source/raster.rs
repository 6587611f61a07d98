//! A raster that any thread can read windows of.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gdal::errors::GdalError;
use gdal::raster::ColorInterpretation;
use gdal::{Dataset, DatasetOptions, GdalOpenFlags, Metadata};
use glam::{DAffine2, DVec2, UVec2};
use parking_lot::Mutex;

use super::colors::ColorCoding;
use super::elevation::HeightCoding;
use super::georeference::Georeference;
use super::patch::{Patch, Sample, Window};
use super::{Findings, driver, stamp};
use crate::scene::{Layer, Role};
use crate::space::{Crs, Rect};
use crate::{Error, Result};

/// Samples along the longer side of a sketch.
const SKETCH_SIDE: u32 = 1024;
/// The same where each sample costs the decompression of a block.
const COSTLY_SKETCH_SIDE: u32 = 24;
/// Blocks wider than this make a tile cost far more than its own pixels.
const WIDEST_HANDY_BLOCK: usize = 2048;

pub struct Raster {
    pub path: PathBuf,
    pub size: UVec2,
    pub crs: Crs,
    /// Pixel coordinates run from the outer corner of the first pixel.
    pub map_from_pixel: DAffine2,
    /// Whether the file says nothing of where it lies, as a heightmap or its picture may.
    pub is_bare: bool,
    pub findings: Findings,
    /// If the file is stored in strips so wide that it is best read in whole rows, a row's size.
    pub(crate) strip_row_bytes: Option<usize>,
    /// Text that changes whenever the values that are read would.
    pub(crate) fingerprint: String,
    content: Content,
    has_overviews: bool,
    sketch_side: u32,
    /// A dataset serves one thread at a time, so each reader takes its own.
    idle: Mutex<Vec<Dataset>>,
}

enum Content {
    Heights(HeightCoding, Sketch<f32>),
    Colors(ColorCoding, Sketch<[u8; 4]>),
}

/// A sparse read of the whole file, which stands in for the overviews that it lacks.
type Sketch<T> = OnceLock<Result<Arc<Patch<T>>>>;

impl Raster {
    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let dataset = open_dataset(path)?;
        let fail = |error: GdalError| Error::file(path, driver::explain(&error));
        if dataset.raster_count() == 0 {
            return Err(Error::file(path, "it holds no single raster; export the one you need as a GeoTIFF"));
        }
        let (width, height) = dataset.raster_size();
        let Georeference { map_from_pixel, reference, is_bare } = Georeference::of(&dataset, layer)?;
        let crs = Crs::of(&reference).map_err(|error| Error::file(path, error))?;

        let mut findings = Findings::default();
        let (role, why) = role_of(&dataset, layer).map_err(fail)?;
        findings.notes.push(format!("{role}, because {why}"));
        if is_bare && role == Role::Elevation && layer.cell_size_m.is_none() {
            let key = layer.key();
            findings.warnings.push(format!(
                "it has no scale, so cells were taken to be 1 m; set {key}.cell_size_m and {key}.height_scale"
            ));
        }
        let content = match role {
            Role::Elevation if width.min(height) < 2 => {
                return Err(Error::file(path, "a DEM needs at least two rows and two columns"));
            }
            Role::Elevation => Content::Heights(
                HeightCoding::of(&dataset, &reference, layer, &mut findings).map_err(fail)?,
                OnceLock::new(),
            ),
            Role::Imagery => {
                Content::Colors(ColorCoding::of(&dataset, layer, &mut findings).map_err(fail)?, OnceLock::new())
            }
            Role::Vector | Role::Model => return Err(Error::file(path, format!("a raster cannot be a {role}"))),
        };
        let coding = match &content {
            Content::Heights(coding, _) => format!("{coding:?}"),
            Content::Colors(coding, _) => format!("{coding:?}"),
        };
        let stamps: Vec<_> = driver::files_of(&dataset).iter().map(|file| stamp(file)).collect();

        let band = dataset.rasterband(1).map_err(fail)?;
        let has_overviews = band.overview_count().map_err(fail)? > 0;
        let (block_width, block_height) = band.block_size();
        let pixel_bytes = dataset.raster_count() * usize::from(band.band_type().bytes());
        let is_compressed = dataset.metadata_item("COMPRESSION", "IMAGE_STRUCTURE").is_some();
        let is_costly = is_compressed && !has_overviews && block_height > 16 && width * height > 4096 * 4096;
        if block_width > WIDEST_HANDY_BLOCK {
            driver::make_room_for_strips();
        }
        Ok(Self {
            path: path.clone(),
            size: UVec2::new(width as u32, height as u32),
            fingerprint: format!("{stamps:?} {crs:?} {map_from_pixel:?} {coding}"),
            crs,
            map_from_pixel,
            is_bare,
            findings,
            strip_row_bytes: (block_width > WIDEST_HANDY_BLOCK).then_some(width * pixel_bytes),
            content,
            has_overviews,
            sketch_side: if is_costly { COSTLY_SKETCH_SIDE } else { SKETCH_SIDE },
            idle: Mutex::new(vec![dataset]),
        })
    }

    pub fn role(&self) -> Role {
        match self.content {
            Content::Heights(..) => Role::Elevation,
            Content::Colors(..) => Role::Imagery,
        }
    }

    /// What a DEM's heights are rounded to; zero if they are not.
    pub fn height_step_m(&self) -> f64 {
        if let Content::Heights(coding, _) = &self.content { coding.step_m } else { 0.0 }
    }

    /// The outer edge, in pixel coordinates.
    pub fn pixel_rect(&self) -> Rect {
        Rect { min: DVec2::ZERO, max: self.size.as_dvec2() }
    }

    /// The rectangle through the outermost samples, in pixel coordinates.
    pub fn sample_rect(&self) -> Rect {
        self.pixel_rect().grown(-0.5)
    }

    /// Heights about `pixels`, at least one in every `step`. Imagery has none.
    pub(crate) fn heights(&self, pixels: Rect, step: f64) -> Result<Option<Arc<Patch<f32>>>> {
        let Content::Heights(coding, sketch) = &self.content else { return Ok(None) };
        self.patch(pixels, step, sketch, |dataset, window, size| coding.read(dataset, window, size))
    }

    /// Colours about `pixels`, at least one in every `step`. A DEM has none.
    pub(crate) fn colors(&self, pixels: Rect, step: f64) -> Result<Option<Arc<Patch<[u8; 4]>>>> {
        let Content::Colors(coding, sketch) = &self.content else { return Ok(None) };
        self.patch(pixels, step, sketch, |dataset, window, size| coding.read(dataset, window, size))
    }

    fn patch<T: Sample>(
        &self,
        pixels: Rect,
        step: f64,
        sketch: &Sketch<T>,
        decode: impl Fn(&Dataset, Window, UVec2) -> Result<Vec<T>, GdalError>,
    ) -> Result<Option<Arc<Patch<T>>>> {
        let read = |dataset: &Dataset, window: Window, step: f64| {
            let size = (window.size.as_dvec2() / step).ceil().as_uvec2();
            let values = decode(dataset, window, size).map_err(|error| {
                let cause = driver::explain(&error);
                Error::file(&self.path, format!("the file is damaged or cut short; fetch it again ({cause})"))
            })?;
            Ok(Arc::new(Patch { values, size, window }))
        };
        if !pixels.overlaps(self.pixel_rect()) {
            return Ok(None);
        }
        if step > 1.0 && !self.has_overviews {
            let step = (f64::from(self.size.max_element()) / f64::from(self.sketch_side)).max(1.0);
            let whole = Window { corner: UVec2::ZERO, size: self.size };
            let read_sparsely = || read(&driver::bypassing_block_cache(|| open_dataset(&self.path))?, whole, step);
            return sketch.get_or_init(read_sparsely).clone().map(Some);
        }
        let pixels = pixels.intersection(self.pixel_rect());
        let corner = pixels.min.floor().as_uvec2();
        let idle = self.idle.lock().pop();
        let dataset = idle.map_or_else(|| open_dataset(&self.path), Ok)?;
        let patch = read(&dataset, Window { corner, size: pixels.max.ceil().as_uvec2() - corner }, step)?;
        self.idle.lock().push(dataset);
        Ok(Some(patch))
    }
}

pub(super) fn open_dataset(path: &Path) -> Result<Dataset> {
    driver::initialise();
    let open_flags = GdalOpenFlags::GDAL_OF_RASTER | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR;
    Dataset::open_ex(path, DatasetOptions { open_flags, ..Default::default() }).map_err(|error| {
        let cause = driver::explain(&error);
        Error::file(path, format!("it is not a raster, a vector file or a model that can be read ({cause})"))
    })
}

fn role_of(dataset: &Dataset, layer: &Layer) -> Result<(Role, &'static str), GdalError> {
    let is_color = |band: &gdal::raster::RasterBand| band.color_interpretation() != ColorInterpretation::AlphaBand;
    let band_count = dataset.rasterbands().flatten().filter(is_color).count();
    Ok(match layer.role {
        Some(role) => (role, "that role was set"),
        None if dataset.rasterband(1)?.color_table().is_some() => (Role::Imagery, "it has a palette"),
        None if band_count > 1 => (Role::Imagery, "it has several bands"),
        None => (Role::Elevation, "it has one band and no palette"),
    })
}

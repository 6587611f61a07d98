//! One raster file, with its header read.

use std::path::{Path, PathBuf};

use gdal::raster::{ColorInterpretation, RasterBand};
use gdal::{Dataset, DatasetOptions, GdalOpenFlags, Metadata};
use glam::UVec2;

use super::georeference::{Georeference, geotransform};
use super::{Layout, SKETCH_SIDE};
use crate::scene::{Layer, Role};
use crate::source::remote::{self, Link};
use crate::source::{Findings, archive, driver};
use crate::{Error, Result};

/// Pixels along a side of a file or a mosaic on this machine.
pub const LONGEST_SIDE: u32 = 2_000_000;
/// The side of a sketch where each sample costs the decompression of a block.
const COSTLY_SKETCH_SIDE: u32 = 24;
/// Blocks wider than this make a tile cost far more than its own pixels.
const WIDEST_HANDY_BLOCK: usize = 2048;
/// A remote file with no overviews must be fetched whole for its first picture, so it may be only this wide.
const WIDEST_PLAIN_REMOTE: u32 = 2048;
const HEIGHT_VARIABLES: [&str; 9] = ["elevation", "elev", "height", "z", "dem", "dtm", "topo", "orog", "altitude"];

pub struct Sheet {
    pub path: PathBuf,
    /// What GDAL opens to read its pixels.
    pub address: PathBuf,
    pub dataset: Dataset,
    pub size: UVec2,
    pub place: Georeference,
    pub has_palette: bool,
    /// Of a value of the first band.
    pub bits: u8,
    pub findings: Findings,
}

impl Sheet {
    /// Errors name `path`, which for a mosaic is not the layer's.
    pub fn open(path: &Path, layer: &Layer) -> Result<Self> {
        let fail = |cause: String| Error::file(path, cause);
        let unreadable =
            |cause| fail(format!("it is not a raster, a vector file or a model that can be read ({cause})"));
        let open = |address: &Path| match Link::to(path) {
            Some(link) => link.with_retries(|| open_dataset(address)),
            None => open_dataset(address).map_err(unreadable),
        };
        let mut findings = Findings::default();
        let mut address =
            if remote::is_web_map(path) { remote::web_map_address(layer) } else { archive::address(path) };
        let mut dataset = open(&address)?;
        if dataset.raster_count() == 0 {
            address = variable(&dataset, path, layer, &mut findings)?;
            dataset = open(&address)?;
        }
        let band = dataset.rasterband(1).map_err(|error| fail(driver::explain(&error)))?;
        let (has_palette, bits) = (band.color_table().is_some(), band.band_type().bits());
        if geotransform(&dataset).is_none() && !dataset.gcps().is_empty() {
            let flags = match dataset.raster_count() {
                _ if has_palette => "-tps -r near -dstalpha",
                1 => "-tps -r cubic -ot Float32 -dstnodata nan",
                _ => "-tps -r cubic -dstalpha",
            };
            let unfit = |cause| fail(format!("its control points do not place it ({cause}); give it a world file"));
            address = driver::warped(&dataset, flags).map_err(unfit)?.into();
            dataset = open(&address)?;
            findings.notes.push("it is bent through its control points, by a thin-plate spline".into());
        }
        let (width, height) = dataset.raster_size();
        let size = UVec2::new(width as u32, height as u32);
        if size.max_element() > LONGEST_SIDE && !remote::is_url(path) {
            return Err(fail(format!("it is {width} x {height} pixels, and the limit is {LONGEST_SIDE} a side")));
        }
        let place = Georeference::of(&dataset, layer).map_err(fail)?;
        let sheet = Self { path: path.to_owned(), address, dataset, size, place, has_palette, bits, findings };
        if remote::is_url(path) && !sheet.has_overviews() && size.max_element() > WIDEST_PLAIN_REMOTE {
            return Err(fail("it has no overviews, so it is not cloud-optimised; download it, and open that".into()));
        }
        Ok(sheet)
    }

    /// The rasters in a file that may hold any number of them.
    pub fn names_in(path: &Path) -> Vec<String> {
        let Ok(dataset) = open_dataset(&archive::address(path)) else { return Vec::new() };
        match dataset.raster_count() {
            0 => variables(&dataset).into_iter().map(|(name, _)| name).collect(),
            _ => vec![dataset.metadata_item("IDENTIFIER", "").unwrap_or("raster".into())],
        }
    }

    /// All that it reads, side files and a virtual raster's parts included.
    pub fn files(&self) -> Vec<PathBuf> {
        let listed = (!remote::is_url(&self.path)).then(|| driver::files_of(&self.dataset));
        [self.path.clone()].into_iter().chain(listed.iter().flatten().map(|it| archive::path_at(it))).collect()
    }

    /// With the reason for it.
    pub fn role(&self, layer: &Layer) -> (Role, &'static str) {
        let bands = self.dataset.rasterbands().flatten();
        let band_count = bands.filter(|band| band.color_interpretation() != ColorInterpretation::AlphaBand).count();
        match layer.role {
            Some(role) => (role, "that role was set"),
            None if layer.ramp.is_some() => (Role::Imagery, "a ramp was set"),
            None if self.has_palette => (Role::Imagery, "it has a palette"),
            None if band_count == 2 && self.bits >= 32 => (Role::Elevation, "it has two bands of measurements"),
            None if band_count > 1 => (Role::Imagery, "it has several bands"),
            None => (Role::Elevation, "it has one band and no palette"),
        }
    }

    pub fn band_named(&self, wanted: ColorInterpretation) -> Option<usize> {
        self.dataset.rasterbands().flatten().position(|band| band.color_interpretation() == wanted).map(|at| at + 1)
    }

    fn has_overviews(&self) -> bool {
        self.dataset.rasterband(1).and_then(|band| band.overview_count()).is_ok_and(|count| count > 0)
    }

    /// `pixels` is the dataset that they are read from.
    pub(crate) fn layout(&self, pixels: &Dataset) -> Layout {
        let (block_width, block_height) = pixels.rasterband(1).map_or((1, 1), |band| band.block_size());
        let is_compressed = pixels.metadata_item("COMPRESSION", "IMAGE_STRUCTURE").is_some();
        let is_costly = is_compressed && block_height > 16 && self.size.as_dvec2().element_product() > 4096.0 * 4096.0;
        let row_bytes = self.size.x as usize * pixels.raster_count() * usize::from(self.bits / 8);
        if block_width > WIDEST_HANDY_BLOCK {
            driver::make_room_for_strips();
        }
        Layout {
            strip_row_bytes: (block_width > WIDEST_HANDY_BLOCK).then_some(row_bytes),
            is_remote: remote::is_url(&self.path),
            sketch_side: (!self.has_overviews()).then_some(if is_costly { COSTLY_SKETCH_SIDE } else { SKETCH_SIDE }),
        }
    }
}

/// Whether its file has a mask that all bands share, and that is not one of them.
pub fn has_mask(band: &RasterBand) -> gdal::errors::Result<bool> {
    band.mask_flags().map(|flags| flags.is_per_dataset() && !flags.is_alpha())
}

/// Fails with GDAL's words.
pub fn open_dataset(address: &Path) -> Result<Dataset, String> {
    driver::initialise();
    let open_flags = GdalOpenFlags::GDAL_OF_RASTER | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR;
    let open = || Dataset::open_ex(address, DatasetOptions { open_flags, ..Default::default() });
    // A server is asked for no side files. In a folder of tiles, asking for each is quicker than a listing.
    let is_remote = ["/vsicurl", "/vsis3"].iter().any(|prefix| address.starts_with(prefix));
    let (key, value) =
        if is_remote { ("GDAL_DISABLE_READDIR_ON_OPEN", "EMPTY_DIR") } else { ("GDAL_READDIR_LIMIT_ON_OPEN", "100") };
    driver::with_option(key, value, open).map_err(|error| driver::explain(&error))
}

/// The names and addresses of the rasters in a file that holds several, as netCDF may.
fn variables(dataset: &Dataset) -> Vec<(String, PathBuf)> {
    let variable = |item: &String| {
        let (_, address) = item.split_once("_NAME=")?;
        let name = match address.split_once("LAYERS=") {
            Some((_, rest)) => rest.split('&').next(),
            None => address.rsplit([':', '/']).next(),
        };
        Some((name?.into(), address.into()))
    };
    dataset.metadata_domain("SUBDATASETS").unwrap_or_default().iter().filter_map(variable).collect()
}

/// The address of the one to read.
fn variable(dataset: &Dataset, path: &Path, layer: &Layer, findings: &mut Findings) -> Result<PathBuf> {
    let (names, addresses): (Vec<_>, Vec<_>) = variables(dataset).into_iter().unzip();
    let all = names.join(", ");
    if remote::is_web_map(path) {
        return Err(Error::file(path, format!("add &LAYERS= to the URL, with one of: {all}")));
    }
    let is_of_heights = |name: &String| HEIGHT_VARIABLES.contains(&name.to_lowercase().as_str());
    let chosen = match &layer.variable {
        Some(set) => names.iter().position(|name| name == set),
        None => names.iter().position(is_of_heights).or((names.len() == 1).then_some(0)),
    };
    let Some(chosen) = chosen else {
        return Err(match names.len() {
            0 => Error::file(path, "it holds no raster"),
            _ => Error::unsettled(
                path,
                format!("it holds several rasters; set {}.variable to one of: {all}", layer.key()),
            ),
        });
    };
    findings.notes.push(format!("{} is read, of its variables {all}", names[chosen]));
    Ok(addresses[chosen].clone())
}

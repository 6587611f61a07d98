//! Opens and creates datasets by the exact bytes of their paths.
//!
//! Use these for any path that a user can choose. The `gdal` crate's own functions replace the bytes that are not
//! UTF-8, and so name another file.

use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};
use std::ptr::null;

use escarp_core::path_text;
use gdal::cpl::CslStringList;
use gdal::errors::{GdalError, Result};
use gdal::raster::{GdalDataType, RasterCreationOptions};
use gdal::{Dataset, DatasetOptions, DriverManager};

use super::initialise;
use super::vrt_sources::check_vrt_sources;

/// Like [`Dataset::open_ex`]. While the network is blocked, it refuses a VRT that refers to a server.
pub fn open_dataset(path: &Path, options: DatasetOptions) -> Result<Dataset> {
    initialise();
    check_vrt_sources(path)?;
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    let to_list = |items: &[&str]| {
        let mut list = CslStringList::new();
        items.iter().try_for_each(|item| list.add_string(item)).map(|()| list)
    };
    let drivers = options.allowed_drivers.map(to_list).transpose()?;
    let open_options = options.open_options.map(to_list).transpose()?;
    let siblings = options.sibling_files.map(to_list).transpose()?;
    let pointer = |list: &Option<CslStringList>| list.as_ref().map_or(null(), |list| list.as_ptr().cast_const().cast());
    let flags = options.open_flags.bits();
    // SAFETY: the path is a C string, each list is null or ends in null, and the caller owns the handle it is given.
    unsafe {
        let handle =
            gdal_sys::GDALOpenEx(path.as_ptr(), flags, pointer(&drivers), pointer(&open_options), pointer(&siblings));
        own_or_last_error(handle, "GDALOpenEx")
    }
}

/// The path with which GDAL opens each of a dataset's subdatasets.
pub fn subdataset_paths(dataset: &Dataset) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    // SAFETY: the handle is valid. GDAL returns null or a list of C strings that ends in null, which is copied at once.
    unsafe {
        let mut item = gdal_sys::GDALGetMetadata(dataset.c_dataset(), c"SUBDATASETS".as_ptr());
        while !item.is_null() && !(*item).is_null() {
            let mut key_and_value = CStr::from_ptr(*item).to_bytes().splitn(2, |&byte| byte == b'=');
            if key_and_value.next().is_some_and(|key| key.ends_with(b"_NAME")) {
                paths.extend(key_and_value.next().and_then(|value| path_text::from_bytes(value.into())));
            }
            item = item.add(1);
        }
    }
    paths
}

/// Creates a GeoTIFF with this many columns, rows and bands.
pub fn create_tiff(
    path: &Path,
    shape: [usize; 3],
    data_type: GdalDataType,
    options: &RasterCreationOptions,
) -> Result<Dataset> {
    create("GTiff", path, shape, data_type, options)
}

/// Creates a shapefile that has no layer yet.
pub fn create_shapefile(path: &Path) -> Result<Dataset> {
    create("ESRI Shapefile", path, [0; 3], GdalDataType::Unknown, &RasterCreationOptions::new())
}

fn create(
    driver_name: &str,
    path: &Path,
    shape: [usize; 3],
    data_type: GdalDataType,
    options: &RasterCreationOptions,
) -> Result<Dataset> {
    initialise();
    let driver = DriverManager::get_driver_by_name(driver_name)?;
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    let [columns, rows, bands] = shape.map(i32::try_from);
    // SAFETY: the driver's handle is valid, the path is a C string, the options are null or end in null, and the caller
    // owns the handle it is given.
    unsafe {
        let data_type = data_type as gdal_sys::GDALDataType::Type;
        let handle = gdal_sys::GDALCreate(
            driver.c_driver(),
            path.as_ptr(),
            columns?,
            rows?,
            bands?,
            data_type,
            options.as_ptr(),
        );
        own_or_last_error(handle, "GDALCreate")
    }
}

/// # Safety
///
/// `handle` must be null, or a dataset that nothing else owns.
unsafe fn own_or_last_error(handle: gdal_sys::GDALDatasetH, method_name: &'static str) -> Result<Dataset> {
    // SAFETY: the caller vouches for the handle. The message is a C string, which is copied before it is reset.
    unsafe {
        if handle.is_null() {
            let msg = CStr::from_ptr(gdal_sys::CPLGetLastErrorMsg()).to_string_lossy().into_owned();
            gdal_sys::CPLErrorReset();
            return Err(GdalError::NullPointer { method_name, msg });
        }
        Ok(Dataset::from_c_dataset(handle))
    }
}

//! Asks the installed GDAL which formats it reads.

use std::ffi::CString;
use std::path::Path;
use std::ptr::null;
use std::sync::LazyLock;

use gdal::{Driver, DriverManager, GdalOpenFlags, Metadata};

use super::{initialise, with_option};

/// The file name extensions that GDAL's drivers declare, in lower case.
pub fn gdal_extensions() -> &'static [String] {
    static EXTENSIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
        initialise();
        let readers = DriverManager::all().filter(|driver| has_capability(driver, "DCAP_OPEN"));
        let lists: Vec<_> = readers.filter_map(|driver| driver.metadata_item("DMD_EXTENSIONS", "")).collect();
        lists.iter().flat_map(|list| list.split_whitespace()).map(str::to_lowercase).collect()
    });
    &EXTENSIONS
}

/// The raster driver that recognises a file by its name or its first bytes.
pub fn identify_raster(gdal_path: &Path) -> Option<Driver> {
    identify(gdal_path, GdalOpenFlags::GDAL_OF_RASTER)
}

/// The vector driver that recognises a file by its name or its first bytes.
pub fn identify_vector(gdal_path: &Path) -> Option<Driver> {
    identify(gdal_path, GdalOpenFlags::GDAL_OF_VECTOR)
}

/// Whether a file's driver cannot read through GDAL's virtual file systems, such as `/vsizip/`.
pub fn needs_real_file(gdal_path: &Path) -> bool {
    let driver = identify(gdal_path, GdalOpenFlags::GDAL_OF_RASTER | GdalOpenFlags::GDAL_OF_VECTOR);
    // The netCDF driver can do so only with a feature of Linux that is often switched off.
    driver.is_some_and(|driver| !has_capability(&driver, "DCAP_VIRTUALIO") || driver.short_name() == "netCDF")
}

pub fn reads_rasters(driver: &Driver) -> bool {
    has_capability(driver, "DCAP_RASTER")
}

fn has_capability(driver: &Driver, name: &str) -> bool {
    driver.metadata_item(name, "").is_some()
}

fn identify(gdal_path: &Path, kinds: GdalOpenFlags) -> Option<Driver> {
    initialise();
    // Counting the drivers registers them.
    DriverManager::count();
    let gdal_path = CString::new(gdal_path.as_os_str().as_encoded_bytes()).ok()?;
    // SAFETY: the path is a C string, and GDAL accepts null for both lists. A driver lives until the program ends.
    with_option("GDAL_DISABLE_READDIR_ON_OPEN", "TRUE", || unsafe {
        let handle = gdal_sys::GDALIdentifyDriverEx(gdal_path.as_ptr(), kinds.bits(), null(), null());
        (!handle.is_null()).then(|| Driver::from_c_driver(handle))
    })
}

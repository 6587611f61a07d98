//! GDAL's process-wide configuration, its errors, and safe wrappers for the few calls that the `gdal` crate lacks.

mod bands;
mod bundled;
mod contours;
mod datasets;
mod error;
mod formats;
mod http;
mod images;
mod network;
mod rasters;
mod vrt_sources;
mod window;

use std::ffi::CStr;
use std::sync::Once;

pub use bands::{SampleType, has_color_interpretation, set_unit, stored_nodata};
pub use bundled::data_folder as bundled_data_folder;
pub use contours::trace_contours;
pub use datasets::{create_shapefile, create_tiff, open_dataset, subdataset_paths};
pub use error::DriverError;
use escarp_tiles::BLOCK_CACHE_BYTES;
pub use formats::{gdal_extensions, identify_raster, identify_vector, needs_real_file, reads_rasters};
use gdal::vector::{Feature, LayerAccess, OwnedLayer};
pub use http::{HttpResponse, fetch, fetch_all};
pub use images::decode_rgba;
pub use network::allow_network;
pub use rasters::{
    create_tiled_like, file_list, fill_nodata, fit_control_points, open_raster, read_interleaved, set_xmp,
    tiff_strip_offset, warped_vrt, write_rows,
};
pub use window::PixelWindow;

/// The size of GDAL's block cache until a file with wide strips is opened.
pub const TILED_CACHE_BYTES: usize = 16 << 20;

/// Configures GDAL, registers its drivers, and blocks its network access. Only the first call has an effect.
pub fn initialise() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // GDAL must not print errors. They are returned as values, and reported with the name of the file.
        gdal::config::set_error_handler(|_, _, _| {});
        if let Some(folder) = bundled::data_folder() {
            bundled::use_data_folder(&folder).expect("a path holds no NUL");
        }
        let options = [
            ("GDAL_CACHEMAX", (TILED_CACHE_BYTES >> 20).to_string()),
            ("GTIFF_REPORT_COMPD_CS", "YES".into()),
            // GDAL must not write next to the user's files, as it would to save the index of a gzip file.
            ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO".into()),
            // Without this option, a truncated JPEG is padded with grey.
            ("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE".into()),
            // A KML ground overlay is opened as imagery, and must not also be a polygon.
            ("LIBKML_READ_GROUND_OVERLAY", "NO".into()),
            // A table with coordinate columns is listed even in a database that could have geometries.
            ("SQLITE_LIST_ALL_TABLES", "YES".into()),
            // A spreadsheet's cells are read as text, in which Escarp finds the header as it does in a CSV file.
            ("OGR_XLSX_HEADERS", "DISABLE".into()),
            ("OGR_XLSX_FIELD_TYPES", "STRING".into()),
            ("OGR_XLS_HEADERS", "DISABLE".into()),
            ("OGR_XLS_FIELD_TYPES", "STRING".into()),
            ("OGR_ODS_HEADERS", "DISABLE".into()),
            ("OGR_ODS_FIELD_TYPES", "STRING".into()),
        ];
        for (key, value) in options {
            gdal::config::set_config_option(key, &value).expect("the options hold no NUL");
        }
        // SAFETY: the function only sets a flag, which makes OGR convert curves to line strings.
        unsafe { gdal_sys::OGRSetNonLinearGeometriesEnabledFlag(0) };
        network::block_network();
    });
}

/// Enlarges GDAL's block cache to the full budget, which files in wide strips need.
pub fn enlarge_block_cache() {
    // SAFETY: the function only sets a limit, under GDAL's own lock.
    unsafe { gdal_sys::GDALSetCacheMax64(BLOCK_CACHE_BYTES as i64) };
}

/// Calls `open` with direct I/O enabled, so that an uncompressed TIFF is read without the block cache.
///
/// This makes subsampled reads several times faster, and full-resolution reads slower.
pub fn with_direct_io<T>(open: impl FnOnce() -> T) -> T {
    with_option("GTIFF_DIRECT_IO", "YES", open)
}

/// Sets a GDAL configuration option for this thread while `work` runs.
pub fn with_option<T>(key: &str, value: &str, work: impl FnOnce() -> T) -> T {
    gdal::config::set_thread_local_config_option(key, value).expect("the option holds no NUL");
    let result = work();
    gdal::config::clear_thread_local_config_option(key).expect("the option holds no NUL");
    result
}

/// Runs `call`. Fails with GDAL's last error message if `call` returns false, or if GDAL reports a failure during it.
pub fn call_checked(call: impl FnOnce() -> bool) -> Result<(), DriverError> {
    // SAFETY: the function takes no arguments, and accesses only this thread's last error.
    unsafe { gdal_sys::CPLErrorReset() };
    let has_succeeded = call();
    // SAFETY: as above.
    let class = unsafe { gdal_sys::CPLGetLastErrorType() };
    // SAFETY: the message is a C string that stays valid until this thread's next error.
    let message = unsafe { CStr::from_ptr(gdal_sys::CPLGetLastErrorMsg()) };
    if has_succeeded && class < gdal_sys::CPLErr::CE_Failure {
        Ok(())
    } else {
        Err(DriverError::from_message(message.to_string_lossy().into_owned()))
    }
}

/// Whether the CRS's authority puts the latitude or the northing before the other axis.
pub fn has_northing_first(spatial_ref: &gdal::spatial_ref::SpatialRef) -> bool {
    // SAFETY: the handle is valid.
    unsafe {
        let handle = spatial_ref.to_c_hsrs();
        gdal_sys::OSREPSGTreatsAsLatLong(handle) != 0 || gdal_sys::OSREPSGTreatsAsNorthingEasting(handle) != 0
    }
}

/// The first colour in a feature's OGR style string, such as `PEN(c:#ff0000)`.
pub fn style_color(feature: &Feature) -> Option<[u8; 3]> {
    // SAFETY: the handle is valid. The text is null, or a C string that lives as long as the feature.
    let style =
        unsafe { gdal_sys::OGR_F_GetStyleString(feature.c_feature()).as_ref().map(|text| CStr::from_ptr(text)) };
    let (_, after_hash) = style?.to_str().ok()?.split_once("c:#")?;
    let [_, red, green, blue] = u32::from_str_radix(after_hash.get(..6)?, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

/// Reads features in sequence. The `gdal` crate's iterator cannot seek, and treats an error as the end of the layer.
pub struct FeatureCursor {
    layer: OwnedLayer,
    is_past_the_end: bool,
}

impl FeatureCursor {
    /// Starts at the feature with index `first_index`.
    pub fn new(mut layer: OwnedLayer, first_index: usize) -> Self {
        layer.reset_feature_reading();
        // SAFETY: the handle is valid.
        let is_past_the_end =
            first_index > 0 && unsafe { gdal_sys::OGR_L_SetNextByIndex(layer.c_layer(), first_index as i64) } != 0;
        Self { layer, is_past_the_end }
    }

    /// Reads and converts the next feature. An error may come with a feature that lacks its geometry or attributes.
    pub fn next<T>(&mut self, convert: impl FnOnce(&Feature) -> T) -> (Option<T>, Result<(), DriverError>) {
        let mut feature = None;
        let outcome = call_checked(|| {
            // SAFETY: the layer's handle is valid, and the caller owns the feature that OGR returns.
            feature = unsafe {
                let handle = gdal_sys::OGR_L_GetNextFeature(self.layer.c_layer());
                (!handle.is_null()).then(|| Feature::from_c_feature(self.layer.defn(), handle))
            };
            true
        });
        (feature.as_ref().filter(|_| !self.is_past_the_end).map(convert), outcome)
    }
}

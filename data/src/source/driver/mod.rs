//! GDAL's process-wide settings, and the few calls that its safe wrapper lacks.

mod carried;
mod contours;
mod libraries;
mod rasters;

use std::ffi::CStr;
use std::sync::Once;

pub use contours::trace_contours;
use gdal::errors::GdalError;
use gdal::vector::{Feature, LayerAccess, OwnedLayer};
pub use libraries::Libraries;
pub use rasters::{
    create_like, files_of, fill_nodata, fit_control_points, read_interleaved, set_xmp, warped, write_rows,
};

/// GDAL's share of the memory budget. It takes all of that only for files in wide strips.
pub const BLOCK_CACHE_BYTES: usize = 48 << 20;
pub const TILED_CACHE_BYTES: usize = 16 << 20;

/// GDAL has no switch for the network, and a file can refer to a URL. A proxy of a kind that does not
/// exist fails every request before a name is looked up.
pub const PROXY_KEYS: [&str; 2] = ["GDAL_HTTP_PROXY", "GDAL_HTTPS_PROXY"];
const NO_NETWORK: &str = "no-network://escarp";

pub fn initialise() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Errors come back as values, and are reported with the name of their file.
        gdal::config::set_error_handler(|_, _, _| {});
        if let Some(folder) = carried::folder() {
            carried::adopt(&folder).expect("a path holds no NUL");
        }
        let options = [
            ("GDAL_CACHEMAX", (TILED_CACHE_BYTES >> 20).to_string()),
            ("GTIFF_REPORT_COMPD_CS", "YES".into()),
            // Nothing is written beside a user's file, such as the index of a gzipped one.
            ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO".into()),
            // A JPEG that is cut short is otherwise padded with grey.
            ("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE".into()),
        ];
        for (key, value) in options.into_iter().chain(PROXY_KEYS.map(|key| (key, NO_NETWORK.into()))) {
            gdal::config::set_config_option(key, &value).expect("the options hold no NUL");
        }
        // SAFETY: it only sets a flag, which has arcs handed over as lines.
        unsafe { gdal_sys::OGRSetNonLinearGeometriesEnabledFlag(0) };
    });
}

pub fn make_room_for_strips() {
    // SAFETY: it only sets a limit, under GDAL's own lock.
    unsafe { gdal_sys::GDALSetCacheMax64(BLOCK_CACHE_BYTES as i64) };
}

/// An uncompressed TIFF that `open` opens is read in place, which makes a sparse read several
/// times quicker and a dense one slower.
pub fn bypassing_block_cache<T>(open: impl FnOnce() -> T) -> T {
    with_option("GTIFF_DIRECT_IO", "YES", open)
}

/// Sets an option for this thread, while `work` runs.
pub fn with_option<T>(key: &str, value: &str, work: impl FnOnce() -> T) -> T {
    gdal::config::set_thread_local_config_option(key, value).expect("the option holds no NUL");
    let done = work();
    gdal::config::clear_thread_local_config_option(key).expect("the option holds no NUL");
    done
}

/// Fails with GDAL's words if `succeeds` does not, or if GDAL reports a failure meanwhile.
pub fn checked(succeeds: impl FnOnce() -> bool) -> Result<(), String> {
    // SAFETY: it takes no argument, and touches only this thread's last error.
    unsafe { gdal_sys::CPLErrorReset() };
    let has_succeeded = succeeds();
    // SAFETY: as above. The message is a C string that lasts until this thread's next error.
    let (class, message) = unsafe { (gdal_sys::CPLGetLastErrorType(), CStr::from_ptr(gdal_sys::CPLGetLastErrorMsg())) };
    if has_succeeded && class < gdal_sys::CPLErr::CE_Failure {
        Ok(())
    } else {
        Err(message.to_string_lossy().into_owned())
    }
}

/// Reads features in turn. The wrapper's iterator cannot seek, and takes a fault for the end.
pub struct Cursor {
    layer: OwnedLayer,
    is_past_the_end: bool,
}

impl Cursor {
    pub fn new(mut layer: OwnedLayer, first: usize) -> Self {
        layer.reset_feature_reading();
        // SAFETY: the handle is live.
        let is_past_the_end =
            first > 0 && unsafe { gdal_sys::OGR_L_SetNextByIndex(layer.c_layer(), first as i64) } != 0;
        Self { layer, is_past_the_end }
    }

    /// With a fault, there may still be a feature that lacks its shape or its values.
    pub fn next<T>(&mut self, convert: impl FnOnce(&Feature) -> T) -> (Option<T>, Result<(), String>) {
        let mut feature = None;
        let outcome = checked(|| {
            // SAFETY: the handle is live, and a feature that is not null is ours to own.
            feature = unsafe {
                let found = gdal_sys::OGR_L_GetNextFeature(self.layer.c_layer());
                (!found.is_null()).then(|| Feature::from_c_feature(self.layer.defn(), found))
            };
            true
        });
        (feature.as_ref().filter(|_| !self.is_past_the_end).map(convert), outcome)
    }
}

/// GDAL's own words, without the wrapper's.
pub fn explain(error: &GdalError) -> String {
    match error {
        _ if error.to_string().contains(NO_NETWORK) => {
            "it refers to a URL, and only those that you give are fetched".into()
        }
        GdalError::CplError { msg, .. } | GdalError::NullPointer { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

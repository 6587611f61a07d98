//! GDAL's process-wide settings, and the few calls that its safe wrapper lacks.

use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::Once;

use gdal::Dataset;
use gdal::errors::GdalError;
use gdal::vector::{Feature, LayerAccess, OwnedLayer};
use glam::UVec2;

use super::patch::Window;

/// GDAL's share of the memory budget. It takes all of that only for files in wide strips.
pub const BLOCK_CACHE_BYTES: usize = 48 << 20;
const TILED_CACHE_BYTES: usize = 16 << 20;

pub fn initialise() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Errors come back as values, and are reported with the name of their file.
        gdal::config::set_error_handler(|_, _, _| {});
        let options = [
            ("GDAL_CACHEMAX", (TILED_CACHE_BYTES >> 20).to_string()),
            ("GTIFF_REPORT_COMPD_CS", "YES".into()),
            // A JPEG that is cut short is otherwise padded with grey.
            ("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE".into()),
        ];
        for (key, value) in options {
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
    with_option("GTIFF_DIRECT_IO", open)
}

/// Switches an option on for this thread, while `work` runs.
pub fn with_option<T>(key: &str, work: impl FnOnce() -> T) -> T {
    gdal::config::set_thread_local_config_option(key, "YES").expect("the option holds no NUL");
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

    pub fn next<T>(&mut self, convert: impl FnOnce(&Feature) -> T) -> Result<Option<T>, String> {
        let mut feature = None;
        checked(|| {
            // SAFETY: the handle is live, and a feature that is not null is ours to own.
            feature = unsafe {
                let found = gdal_sys::OGR_L_GetNextFeature(self.layer.c_layer());
                (!found.is_null()).then(|| Feature::from_c_feature(self.layer.defn(), found))
            };
            true
        })?;
        Ok(feature.as_ref().filter(|_| !self.is_past_the_end).map(convert))
    }
}

/// GDAL's own words, without the wrapper's.
pub fn explain(error: &GdalError) -> String {
    match error {
        GdalError::CplError { msg, .. } | GdalError::NullPointer { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

/// Every file that the dataset reads, side files and a mosaic's parts included.
pub fn files_of(dataset: &Dataset) -> Vec<PathBuf> {
    let mut files = Vec::new();
    // SAFETY: the handle is live. GDAL returns null or a null-terminated list of C strings, which
    // are copied before the list is freed.
    unsafe {
        let list = gdal_sys::GDALGetFileList(dataset.c_dataset());
        while !list.is_null() && !(*list.add(files.len())).is_null() {
            files.push(CStr::from_ptr(*list.add(files.len())).to_string_lossy().into_owned().into());
        }
        gdal_sys::CSLDestroy(list);
    }
    files
}

/// Reads up to four bands in one go, so that a file that interleaves them is decoded once.
/// Channels with no band stay at 255.
pub fn read_interleaved(
    dataset: &Dataset,
    bands: &[usize],
    window: Window,
    size: UVec2,
) -> Result<Vec<[u8; 4]>, GdalError> {
    let mut bands: Vec<i32> = bands.iter().take(4).map(|&band| band as i32).collect();
    let mut pixels = vec![[u8::MAX; 4]; size.x as usize * size.y as usize];
    // SAFETY: the handle is live, and `pixels` has four bytes for each pixel of `size`, which is
    // what the spacings describe. GDAL checks the window and the band numbers.
    let (class, message) = unsafe {
        let class = gdal_sys::GDALDatasetRasterIO(
            dataset.c_dataset(),
            gdal_sys::GDALRWFlag::GF_Read,
            window.corner.x as i32,
            window.corner.y as i32,
            window.size.x as i32,
            window.size.y as i32,
            pixels.as_mut_ptr().cast(),
            size.x as i32,
            size.y as i32,
            gdal_sys::GDALDataType::GDT_Byte,
            bands.len() as i32,
            bands.as_mut_ptr(),
            4,
            4 * size.x as i32,
            1,
        );
        (class, CStr::from_ptr(gdal_sys::CPLGetLastErrorMsg()))
    };
    match class {
        gdal_sys::CPLErr::CE_None => Ok(pixels),
        _ => Err(GdalError::CplError { class, number: 0, msg: message.to_string_lossy().into_owned() }),
    }
}

//! Calls GDAL's contour generator, which the `gdal` crate does not wrap.

use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use escarp_core::Progress;
use gdal::Dataset;
use gdal::cpl::CslStringList;
use gdal::vector::{Layer, LayerAccess, LayerOptions, OGRFieldType, OGRwkbGeometryType};

use super::{DriverError, call_checked, create_shapefile, open_dataset};

const PROGRESS_STEPS: usize = 1000;

/// Generates contours from the rasters at `dem_paths`. Writes a shapefile of lines whose only field is `level`.
pub fn trace_contours(
    dem_paths: &[PathBuf],
    output_path: &Path,
    interval: f64,
    progress: &Progress,
) -> Result<(), DriverError> {
    let mut file = create_shapefile(output_path)?;
    let layer = file.create_layer(LayerOptions { ty: OGRwkbGeometryType::wkbLineString, ..Default::default() })?;
    layer.create_defn_fields(&[("level", OGRFieldType::OFTReal)])?;
    dem_paths
        .iter()
        .try_for_each(|dem_path| add_contours(&open_dataset(dem_path, Default::default())?, &layer, interval, progress))
}

fn add_contours(raster: &Dataset, layer: &Layer, interval: f64, progress: &Progress) -> Result<(), DriverError> {
    let mut options = CslStringList::new();
    let band = raster.rasterband(1)?;
    options.set_name_value("LEVEL_INTERVAL", &interval.to_string())?;
    options.set_name_value("ELEV_FIELD", "0")?;
    band.no_data_value().iter().try_for_each(|nodata| options.set_name_value("NODATA", &nodata.to_string()))?;
    progress.begin(PROGRESS_STEPS);
    // SAFETY: the handles and the options are valid. GDAL uses the pointer to `progress` only during the call.
    call_checked(|| unsafe {
        let band = band.c_rasterband();
        let layer = layer.c_layer();
        let progress = std::ptr::from_ref(progress);
        gdal_sys::GDALContourGenerateEx(
            band,
            layer,
            options.as_ptr(),
            Some(report_progress),
            progress.cast_mut().cast(),
        ) == gdal_sys::CPLErr::CE_None
    })
}

/// GDAL's progress callback. Returns zero to cancel the operation.
unsafe extern "C" fn report_progress(fraction_done: f64, _: *const c_char, progress: *mut c_void) -> c_int {
    // SAFETY: the pointer is the `&Progress` that `add_contours` passed to GDAL.
    let progress = unsafe { &*progress.cast::<Progress>() };
    progress.advance(((fraction_done - f64::from(progress.fraction_done())) * PROGRESS_STEPS as f64) as usize);
    progress.check().is_ok().into()
}

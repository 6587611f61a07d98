//! GDAL's contour tracer, which its safe wrapper lacks.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use gdal::cpl::CslStringList;
use gdal::vector::{LayerAccess, LayerOptions, OGRFieldType, OGRwkbGeometryType};
use gdal::{Dataset, DriverManager};

use super::{checked, explain};
use crate::pyramid::Progress;

const STEPS: usize = 1000;

/// From a raster of heights to a shapefile of lines, whose one field is the level.
pub fn trace_contours(heights: &Path, lines: &Path, interval: f64, progress: &Progress) -> Result<(), String> {
    let trace = || {
        let (raster, mut options) = (Dataset::open(heights)?, CslStringList::new());
        let mut file = DriverManager::get_driver_by_name("ESRI Shapefile")?.create_vector_only(lines)?;
        let layer = file.create_layer(LayerOptions { ty: OGRwkbGeometryType::wkbLineString, ..Default::default() })?;
        layer.create_defn_fields(&[("level", OGRFieldType::OFTReal)])?;
        let band = raster.rasterband(1)?;
        options.set_name_value("LEVEL_INTERVAL", &interval.to_string())?;
        options.set_name_value("ELEV_FIELD", "0")?;
        band.no_data_value().iter().try_for_each(|nodata| options.set_name_value("NODATA", &nodata.to_string()))?;
        progress.begin(STEPS);
        // SAFETY: the handles and the options are live, and `progress` outlives the call that alone uses it.
        Ok(checked(|| unsafe {
            let (band, layer, progress) = (band.c_rasterband(), layer.c_layer(), std::ptr::from_ref(progress));
            gdal_sys::GDALContourGenerateEx(band, layer, options.as_ptr(), Some(report), progress.cast_mut().cast())
                == gdal_sys::CPLErr::CE_None
        }))
    };
    trace().map_err(|error| explain(&error))?
}

/// Tells GDAL whether to go on.
unsafe extern "C" fn report(share: f64, _: *const c_char, progress: *mut c_void) -> c_int {
    // SAFETY: it is the `Progress` that `trace_contours` lent.
    let progress = unsafe { &*progress.cast::<Progress>() };
    progress.advance(((share - f64::from(progress.share())) * STEPS as f64) as usize);
    progress.check().is_ok().into()
}

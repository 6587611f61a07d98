//! The calls on rasters that GDAL's safe wrapper lacks.

use std::ffi::{CStr, CString};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use gdal::cpl::CslStringList;
use gdal::errors::GdalError;
use gdal::raster::RasterBand;
use gdal::{Dataset, Driver, Metadata};
use gdal_sys::CPLErr::CE_None;
use glam::UVec2;

use super::{checked, explain};
use crate::source::raster::Window;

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

/// A geotransform that passes within a quarter of a pixel of every control point, if there is one.
pub fn fit_control_points(dataset: &Dataset) -> Option<[f64; 6]> {
    let (handle, mut fit) = (dataset.c_dataset(), [0.0; 6]);
    // SAFETY: the handle is live, GDAL counts its own points, and `fit` has room for the six numbers.
    let fits = unsafe {
        let count = gdal_sys::GDALGetGCPCount(handle);
        count > 0 && gdal_sys::GDALGCPsToGeoTransform(count, gdal_sys::GDALGetGCPs(handle), fit.as_mut_ptr(), 0) != 0
    };
    fits.then_some(fit)
}

/// The description of a virtual raster that warps a dataset, by `gdalwarp`'s flags.
pub fn warped(dataset: &Dataset, flags: &str) -> Result<String, String> {
    let mut words = CslStringList::new();
    flags.split(' ').chain(["-of", "VRT"]).try_for_each(|word| words.add_string(word)).map_err(|it| explain(&it))?;
    let mut description = None;
    checked(|| {
        // SAFETY: the handles are live or checked for null, the options are freed once, and the result is ours to own.
        let result = unsafe {
            let options = gdal_sys::GDALWarpAppOptionsNew(words.as_ptr(), null_mut());
            let result = gdal_sys::GDALWarp(c"".as_ptr(), null_mut(), 1, &mut dataset.c_dataset(), options, null_mut());
            gdal_sys::GDALWarpAppOptionsFree(options);
            (!result.is_null()).then(|| Dataset::from_c_dataset(result))
        };
        description = result.and_then(|result| result.metadata_domain("xml:VRT")?.pop());
        description.is_some()
    })?;
    Ok(description.unwrap_or_default())
}

/// Interpolates `band` wherever `mask` is zero.
pub fn fill_nodata(band: &RasterBand, mask: &RasterBand, smoothings: i32) -> Result<(), String> {
    let mut options = [c"TEMP_FILE_DRIVER=MEM".as_ptr().cast_mut(), null_mut()];
    // SAFETY: the handles are live, and GDAL only reads the options, which end in null.
    checked(|| unsafe {
        let (band, mask) = (band.c_rasterband(), mask.c_rasterband());
        gdal_sys::GDALFillNodata(band, mask, 0.0, 0, smoothings, options.as_mut_ptr(), None, null_mut()) == CE_None
    })
}

/// A tiled file of the same size, bands and type.
pub fn create_like(tiff: &Driver, model: &Dataset, path: &Path) -> Result<Dataset, String> {
    let path = CString::new(path.as_os_str().as_encoded_bytes()).map_err(|error| error.to_string())?;
    let options = [c"TILED=YES", c"BIGTIFF=YES", c"INTERLEAVE=BAND", c"SPARSE_OK=YES"].map(CStr::as_ptr);
    let mut options: Vec<_> = options.into_iter().map(<*const _>::cast_mut).chain([null_mut()]).collect();
    let ((width, height), count, mut created) = (model.raster_size(), model.raster_count() as i32, null_mut());
    // SAFETY: the handles are live, the strings are C strings, and the options end in null.
    checked(|| unsafe {
        let kind = gdal_sys::GDALGetRasterDataType(gdal_sys::GDALGetRasterBand(model.c_dataset(), 1));
        let (width, height) = (width as i32, height as i32);
        created =
            gdal_sys::GDALCreate(tiff.c_driver(), path.as_ptr(), width, height, count, kind, options.as_mut_ptr() as _);
        !created.is_null()
    })?;
    // SAFETY: it is not null, and is ours to own.
    Ok(unsafe { Dataset::from_c_dataset(created) })
}

/// The wrapper sets only metadata that is keys and values.
pub fn set_xmp(dataset: &Dataset, packet: &str) -> Result<(), String> {
    let packet = CString::new(packet).map_err(|error| error.to_string())?;
    let mut list = [packet.as_ptr().cast_mut(), null_mut()];
    // SAFETY: the handle is live, and GDAL copies the list, which ends in null.
    checked(|| unsafe {
        gdal_sys::GDALSetMetadata(dataset.c_dataset(), list.as_mut_ptr() as _, c"xml:XMP".as_ptr()) == CE_None
    })
}

/// Writes whole rows of some bands, whose values are interleaved and of the file's own type.
pub fn write_rows(
    into: &Dataset,
    bands: Range<usize>,
    rows: Range<usize>,
    bytes: &[u8],
    row_bytes: usize,
) -> Result<(), String> {
    let mut bands: Vec<_> = bands.map(|band| band as i32).collect();
    let kind = into.rasterband(1).map_err(|error| explain(&error))?.band_type();
    let (width, height, value_bytes) = (into.raster_size().0, rows.len(), usize::from(kind.bytes()));
    assert!(width * bands.len() * value_bytes <= row_bytes && height * row_bytes <= bytes.len());
    // SAFETY: the handle is live, GDAL only reads `bytes`, and the assertion shows that they hold all it reads.
    checked(|| unsafe {
        let (width, height, count) = (width as i32, height as i32, bands.len() as i32);
        let (data, value_bytes) = (bytes.as_ptr().cast_mut().cast(), value_bytes as i32);
        gdal_sys::GDALDatasetRasterIO(
            into.c_dataset(),
            gdal_sys::GDALRWFlag::GF_Write,
            0,
            rows.start as i32,
            width,
            height,
            data,
            width,
            height,
            kind as gdal_sys::GDALDataType::Type,
            count,
            bands.as_mut_ptr(),
            count * value_bytes,
            row_bytes as i32,
            value_bytes,
        ) == CE_None
    })
}

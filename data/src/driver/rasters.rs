//! Safe wrappers for the raster calls that the `gdal` crate lacks.

use std::ffi::{CStr, CString};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use gdal::cpl::CslStringList;
use gdal::errors::GdalError;
use gdal::raster::RasterBand;
use gdal::{Dataset, DatasetOptions, Driver, GdalOpenFlags, Metadata};
use gdal_sys::CPLErr::CE_None;
use glam::UVec2;

use super::{DriverError, PixelWindow, SampleType, call_checked, with_option};

/// Opens a raster dataset for reading.
pub fn open_raster(gdal_path: &Path) -> Result<Dataset, DriverError> {
    let open = || {
        let open_flags = GdalOpenFlags::GDAL_OF_RASTER | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR;
        super::open_dataset(gdal_path, DatasetOptions { open_flags, ..Default::default() })
    };
    // Sidecar files are never requested from a server. In a large local folder, looking for each sidecar file by
    // name is faster than listing the folder.
    let is_remote = ["/vsicurl", "/vsis3"].iter().any(|prefix| gdal_path.starts_with(prefix));
    let (key, value) =
        if is_remote { ("GDAL_DISABLE_READDIR_ON_OPEN", "EMPTY_DIR") } else { ("GDAL_READDIR_LIMIT_ON_OPEN", "100") };
    let dataset = with_option(key, value, open)?;
    // GDAL splits a TIFF that is one tall strip into rows, and cannot read them if a sparse file leaves out the strip.
    if !is_remote && may_have_split_a_missing_strip(&dataset) {
        return Ok(with_option("GDAL_ENABLE_TIFF_SPLIT", "NO", || with_option(key, value, open))?);
    }
    Ok(dataset)
}

fn may_have_split_a_missing_strip(dataset: &Dataset) -> bool {
    let lacks_first_row = |band: RasterBand| band.block_size().1 == 1 && tiff_strip_offset(&band, 0).is_none();
    dataset.driver().short_name() == "GTiff" && dataset.rasterbands().flatten().any(lacks_first_row)
}

/// The position of a strip in its TIFF file, in bytes. `None` if the file is sparse and leaves out that strip.
pub fn tiff_strip_offset(band: &RasterBand, index: usize) -> Option<u64> {
    band.metadata_item(&format!("BLOCK_OFFSET_0_{index}"), "TIFF")?.parse().ok()
}

/// Every file that the dataset reads, including sidecar files and the sources of a VRT.
pub fn file_list(dataset: &Dataset) -> Vec<PathBuf> {
    let mut files = Vec::new();
    // SAFETY: the handle is valid. GDAL returns null or a null-terminated list of C strings, which
    // are copied before the list is freed.
    unsafe {
        let list = gdal_sys::GDALGetFileList(dataset.c_dataset());
        while !list.is_null() && !(*list.add(files.len())).is_null() {
            let name = CStr::from_ptr(*list.add(files.len()));
            files.push(escarp_core::path_text::from_bytes(name.to_bytes().into()).unwrap_or_default());
        }
        gdal_sys::CSLDestroy(list);
    }
    files
}

/// Reads up to four bands in one call, so that a pixel-interleaved file is decoded only once.
///
/// The window is resampled to `size`. Channels that have no band are 255.
pub fn read_interleaved(
    dataset: &Dataset,
    bands: &[usize],
    window: PixelWindow,
    size: UVec2,
) -> Result<Vec<[u8; 4]>, GdalError> {
    let mut bands: Vec<i32> = bands.iter().take(4).map(|&band| band as i32).collect();
    let mut pixels = vec![[u8::MAX; 4]; size.x as usize * size.y as usize];
    // SAFETY: the handle is valid, and `pixels` has four bytes for each pixel of `size`, which matches the
    // spacing arguments. GDAL checks the window and the band numbers.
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

/// A geotransform that fits every ground control point to within a quarter of a pixel, if one exists.
pub fn fit_control_points(dataset: &Dataset) -> Option<[f64; 6]> {
    let handle = dataset.c_dataset();
    let mut transform = [0.0; 6];
    // SAFETY: the handle is valid, the points and their count come from GDAL, and `transform` has six elements.
    let fits = unsafe {
        let count = gdal_sys::GDALGetGCPCount(handle);
        count > 0
            && gdal_sys::GDALGCPsToGeoTransform(count, gdal_sys::GDALGetGCPs(handle), transform.as_mut_ptr(), 0) != 0
    };
    fits.then_some(transform)
}

/// The XML of a VRT that warps a dataset. `flags` are `gdalwarp` arguments, separated by spaces.
pub fn warped_vrt(dataset: &Dataset, flags: &str) -> Result<String, DriverError> {
    let mut arguments = CslStringList::new();
    for argument in flags.split(' ').chain(["-of", "VRT"]) {
        arguments.add_string(argument)?;
    }
    let mut xml = None;
    call_checked(|| {
        // SAFETY: the handles are valid or checked for null, the options are freed once, and the caller of
        // `GDALWarp` owns its result.
        let result = unsafe {
            let options = gdal_sys::GDALWarpAppOptionsNew(arguments.as_ptr(), null_mut());
            let result = gdal_sys::GDALWarp(c"".as_ptr(), null_mut(), 1, &mut dataset.c_dataset(), options, null_mut());
            gdal_sys::GDALWarpAppOptionsFree(options);
            (!result.is_null()).then(|| Dataset::from_c_dataset(result))
        };
        xml = result.and_then(|result| result.metadata_domain("xml:VRT")?.pop());
        xml.is_some()
    })?;
    Ok(xml.unwrap_or_default())
}

/// Interpolates `band` wherever `mask` is zero.
pub fn fill_nodata(band: &RasterBand, mask: &RasterBand, smoothing_passes: i32) -> Result<(), DriverError> {
    let mut options = [c"TEMP_FILE_DRIVER=MEM".as_ptr().cast_mut(), null_mut()];
    // SAFETY: the handles are valid, and GDAL only reads the options, which end in null.
    call_checked(|| unsafe {
        let band = band.c_rasterband();
        let mask = mask.c_rasterband();
        gdal_sys::GDALFillNodata(band, mask, 0.0, 0, smoothing_passes, options.as_mut_ptr(), None, null_mut())
            == CE_None
    })
}

/// Creates a tiled TIFF with the same size, band count, data type and nodata value as `template`.
///
/// Tiles that have only nodata take no space in it.
pub fn create_tiled_like(tiff: &Driver, template: &Dataset, path: &Path) -> Result<Dataset, DriverError> {
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    let first_band = template.rasterband(1)?;
    let sample_type = SampleType::of(&first_band);
    let options = [c"TILED=YES", c"BIGTIFF=YES", c"INTERLEAVE=BAND", c"SPARSE_OK=YES"].into_iter();
    let options = options.chain(sample_type.is_marked_signed().then_some(c"PIXELTYPE=SIGNEDBYTE"));
    let mut options: Vec<_> = options.map(|option| option.as_ptr().cast_mut()).chain([null_mut()]).collect();
    let (width, height) = template.raster_size();
    let band_count = template.raster_count() as i32;
    let mut created = null_mut();
    // SAFETY: the handles are valid, the strings are C strings, and the options end in null.
    call_checked(|| unsafe {
        created = gdal_sys::GDALCreate(
            tiff.c_driver(),
            path.as_ptr(),
            width as i32,
            height as i32,
            band_count,
            sample_type.code(),
            options.as_mut_ptr() as _,
        );
        !created.is_null()
    })?;
    // SAFETY: the handle is not null, and the caller of `GDALCreate` owns it.
    let created = unsafe { Dataset::from_c_dataset(created) };
    if let Some(nodata) = first_band.no_data_value().filter(|_| !sample_type.is_marked_signed()) {
        created.rasterband(1)?.set_no_data_value(Some(nodata))?;
    }
    Ok(created)
}

/// Sets the XMP metadata. The `gdal` crate can set only metadata that consists of keys and values.
pub fn set_xmp(dataset: &Dataset, packet: &str) -> Result<(), DriverError> {
    let packet = CString::new(packet)?;
    let mut list = [packet.as_ptr().cast_mut(), null_mut()];
    // SAFETY: the handle is valid, and GDAL copies the list, which ends in null.
    call_checked(|| unsafe {
        gdal_sys::GDALSetMetadata(dataset.c_dataset(), list.as_mut_ptr() as _, c"xml:XMP".as_ptr()) == CE_None
    })
}

/// Writes whole rows of some bands. The values in `bytes` are pixel-interleaved and have the dataset's data type.
pub fn write_rows(
    dataset: &Dataset,
    bands: Range<usize>,
    rows: Range<usize>,
    bytes: &[u8],
    row_bytes: usize,
) -> Result<(), DriverError> {
    let mut bands: Vec<_> = bands.map(|band| band as i32).collect();
    let sample_type = SampleType::of(&dataset.rasterband(1)?);
    let width = dataset.raster_size().0;
    let height = rows.len();
    let value_bytes = sample_type.bytes();
    assert!(width * bands.len() * value_bytes <= row_bytes && height * row_bytes <= bytes.len());
    // SAFETY: the handle is valid, GDAL only reads `bytes`, and the assertion shows that `bytes` is long enough.
    call_checked(|| unsafe {
        let width = width as i32;
        let height = height as i32;
        let band_count = bands.len() as i32;
        let value_bytes = value_bytes as i32;
        let data = bytes.as_ptr().cast_mut().cast();
        gdal_sys::GDALDatasetRasterIO(
            dataset.c_dataset(),
            gdal_sys::GDALRWFlag::GF_Write,
            0,
            rows.start as i32,
            width,
            height,
            data,
            width,
            height,
            sample_type.code(),
            band_count,
            bands.as_mut_ptr(),
            band_count * value_bytes,
            row_bytes as i32,
            value_bytes,
        ) == CE_None
    })
}

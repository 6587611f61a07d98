//! The data type and the colour interpretation of a raster band.
//!
//! These are asked of GDAL directly. The `gdal` crate does not know the values that newer versions of GDAL have added:
//! it gives Float16 a size of zero, and it panics on a band that is tagged as infrared.

use gdal::Metadata;
use gdal::raster::{ColorInterpretation, RasterBand};

/// The data type of a band's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SampleType {
    pub bits: u8,
    pub is_float: bool,
    pub is_signed: bool,
    pub is_complex: bool,
    code: gdal_sys::GDALDataType::Type,
}

impl SampleType {
    pub fn of(band: &RasterBand) -> Self {
        // SAFETY: the handle is valid, and the other functions take only the type's code.
        unsafe {
            let code = gdal_sys::GDALGetRasterDataType(band.c_rasterband());
            let is_byte = code == gdal_sys::GDALDataType::GDT_Byte;
            // Before version 3.7, GDAL has no Int8 type, and marks a Byte band as signed in its metadata.
            let is_marked_signed =
                || band.metadata_item("PIXELTYPE", "IMAGE_STRUCTURE").is_some_and(|mark| mark == "SIGNEDBYTE");
            Self {
                bits: gdal_sys::GDALGetDataTypeSizeBits(code) as u8,
                is_float: gdal_sys::GDALDataTypeIsFloating(code) != 0,
                is_signed: gdal_sys::GDALDataTypeIsSigned(code) != 0 || (is_byte && is_marked_signed()),
                is_complex: gdal_sys::GDALDataTypeIsComplex(code) != 0,
                code,
            }
        }
    }

    pub fn bytes(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// Whether the values are from 0 to 255.
    pub fn is_unsigned_byte(self) -> bool {
        self.bits == 8 && !self.is_signed
    }

    /// Whether the values are signed bytes that GDAL reads as unsigned.
    pub(super) fn is_marked_signed(self) -> bool {
        self.is_signed && self.code == gdal_sys::GDALDataType::GDT_Byte
    }

    /// GDAL's code for this type.
    pub(super) fn code(self) -> gdal_sys::GDALDataType::Type {
        self.code
    }

    /// One value of this type, in native byte order.
    pub fn to_bytes(self, value: f64) -> Vec<u8> {
        let value = if self.is_marked_signed() { value.rem_euclid(256.0) } else { value };
        // GDAL writes whole values, which must be aligned. The largest type has 16 bytes.
        let mut buffer = [0_u64; 2];
        // SAFETY: one Float64 is read, and one value is written to a buffer that holds any type.
        unsafe {
            let from = std::ptr::from_ref(&value).cast();
            let float64 = gdal_sys::GDALDataType::GDT_Float64;
            gdal_sys::GDALCopyWords(from, float64, 0, buffer.as_mut_ptr().cast(), self.code, 0, 1);
        }
        bytemuck::bytes_of(&buffer)[..self.bytes()].to_vec()
    }
}

pub fn has_color_interpretation(band: &RasterBand, wanted: &ColorInterpretation) -> bool {
    // SAFETY: the handle is valid.
    unsafe { gdal_sys::GDALGetRasterColorInterpretation(band.c_rasterband()) == wanted.c_int() }
}

/// The band's nodata value as its pixels hold it. For example, 16-bit floats hold -9999 as -10000.
pub fn stored_nodata(band: &RasterBand) -> Option<f64> {
    let nodata = band.no_data_value()?;
    let sample_type = SampleType::of(band);
    // Before version 3.11, GDAL presents 16-bit floats as Float32, and gives their real size in the metadata.
    let has_16_bits =
        sample_type.bits == 16 || band.metadata_item("NBITS", "IMAGE_STRUCTURE").is_some_and(|bits| bits == "16");
    Some(if sample_type.is_float && has_16_bits { half::f16::from_f64(nodata).into() } else { nodata })
}

/// Sets the name of the unit of a band's values.
pub fn set_unit(band: &RasterBand, name: &str) -> gdal::errors::Result<()> {
    let name = std::ffi::CString::new(name)?;
    // SAFETY: the handle is valid, and GDAL copies the C string.
    unsafe { gdal_sys::GDALSetRasterUnitType(band.c_rasterband(), name.as_ptr()) };
    Ok(())
}

//! Estimates how likely a single-band raster is to be a DEM, from its file name, data type and values.
//!
//! When two single-band rasters cover the same area and their values differ greatly, the likelier one is the DEM.

use super::RasterFile;
use crate::driver::SampleType;

/// Words in a file name that suggest heights.
const HEIGHT_WORDS: [&str; 14] = [
    "dem",
    "dtm",
    "dsm",
    "dgm",
    "mnt",
    "srtm",
    "hgt",
    "elev",
    "elevation",
    "height",
    "heights",
    "terrain",
    "bathy",
    "bathymetry",
];
/// Words in a file name that suggest something other than terrain heights.
const NON_HEIGHT_WORDS: [&str; 22] = [
    "slope",
    "aspect",
    "hillshade",
    "shade",
    "curvature",
    "roughness",
    "tpi",
    "tri",
    "twi",
    "ndvi",
    "ndwi",
    "num",
    "msk",
    "mask",
    "qa",
    "pan",
    "ortho",
    "photo",
    "intensity",
    "landcover",
    "chm",
    "ndsm",
];

/// The evidence that a band contains heights, ordered from the least likely to the most likely.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DemLikelihood {
    /// The file name suggests another quantity, such as slope.
    NamedAsOtherData,
    /// Floats between -1 and 1, like a vegetation index.
    Ratios,
    /// 8-bit values, like a greyscale image.
    Bytes,
    /// Unsigned 16-bit integers, like a sensor's counts.
    Unsigned16,
    /// Floats between -1 and 360, like slope and aspect.
    Angles,
    /// Signed 16-bit integers.
    Signed16,
    /// Any other values.
    Measurements,
    /// The file name suggests heights.
    NamedAsHeights,
    /// A height unit, a vertical CRS or the user declares that the band contains heights.
    #[default]
    Declared,
}

impl DemLikelihood {
    /// Rates a band that is not declared to contain heights. `raw_values` is a sample of its values.
    pub fn estimate(file: &RasterFile, band_type: SampleType, raw_values: &[f32]) -> Self {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let from_word = |word| {
            let as_heights = HEIGHT_WORDS.contains(&word).then_some(Self::NamedAsHeights);
            as_heights.or(NON_HEIGHT_WORDS.contains(&word).then_some(Self::NamedAsOtherData))
        };
        let are_up_to = |max: f32| raw_values.iter().all(|value| value.is_nan() || (-1.0..=max).contains(value));
        // The last recognised word decides: `dem_slope` is a slope raster, but `north_slope_dem` is a DEM.
        let from_name = name.rsplit(|character: char| !character.is_alphabetic()).find_map(from_word);
        from_name.unwrap_or_else(|| match band_type.bits {
            8 => Self::Bytes,
            _ if band_type.is_float && are_up_to(1.0) => Self::Ratios,
            _ if band_type.is_float && are_up_to(360.0) => Self::Angles,
            16 if band_type.is_signed => Self::Signed16,
            16 => Self::Unsigned16,
            _ => Self::Measurements,
        })
    }
}

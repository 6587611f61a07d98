//! How good a lone band's claim to hold heights is, for when another on the same ground disagrees with it.

use gdal::raster::GdalDataType;

use super::Sheet;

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
const OTHER_WORDS: [&str; 22] = [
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

/// The weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    NamedOtherwise,
    /// Between -1 and 1, like an index.
    Ratios,
    Bytes,
    /// As a sensor's counts are.
    Unsigned,
    /// Between -1 and 360, like slopes and bearings.
    Angles,
    Signed,
    Measurements,
    NamedHeights,
    /// By a unit, a vertical CRS or the user.
    #[default]
    Stated,
}

impl Claim {
    /// Of a band that states nothing. `numbers` are some of its own.
    pub fn of(sheet: &Sheet, band_type: GdalDataType, numbers: &[f32]) -> Self {
        let name = sheet.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let by_word = |word| {
            let of_heights = HEIGHT_WORDS.contains(&word).then_some(Self::NamedHeights);
            of_heights.or(OTHER_WORDS.contains(&word).then_some(Self::NamedOtherwise))
        };
        let are_within = |most: f32| numbers.iter().all(|it| it.is_nan() || (-1.0..=most).contains(it));
        // The last word that tells is the noun: `dem_slope`, but `north_slope_dem`.
        name.rsplit(|it: char| !it.is_alphabetic()).find_map(by_word).unwrap_or_else(|| match band_type.bits() {
            8 => Self::Bytes,
            _ if band_type.is_floating() && are_within(1.0) => Self::Ratios,
            _ if band_type.is_floating() && are_within(360.0) => Self::Angles,
            16 if band_type.is_signed() => Self::Signed,
            16 => Self::Unsigned,
            _ => Self::Measurements,
        })
    }
}

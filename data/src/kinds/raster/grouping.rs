//! Groups a folder's rasters into mosaics. The tiles of a mosaic have the same format and cover different areas.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use escarp_core::Rect;

use crate::source::{GeorefStatus, RasterFile};
use crate::space::Crs;

/// Two rasters cover the same area, and are not adjacent tiles, if they overlap by this fraction of the smaller raster.
const SAME_AREA_OVERLAP: f64 = 0.8;

/// A raster file that may be a tile of a mosaic.
pub struct MosaicCandidate {
    path: PathBuf,
    /// The other files that GDAL reads for this raster: sidecar files and the sources of a VRT.
    pub other_files: Vec<PathBuf>,
    /// `None` if the raster is not georeferenced.
    format: Option<MosaicFormat>,
    crs: Option<Crs>,
    extent: Rect,
}

/// The properties that all tiles of a mosaic share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MosaicFormat {
    band_count: usize,
    has_palette: bool,
    is_8_bit: bool,
    /// The pixel height on a logarithmic scale. One step is a change of about 19%.
    log_pixel_height: i32,
}

impl MosaicCandidate {
    pub fn from_file(file: &RasterFile) -> Self {
        let georeference = &file.georeference;
        let format = MosaicFormat {
            band_count: file.dataset.raster_count(),
            has_palette: file.has_palette,
            is_8_bit: file.sample_type.bits == 8,
            log_pixel_height: (georeference.map_from_pixel.y_axis.length().log2() * 4.0).round() as i32,
        };
        Self {
            path: file.path.clone(),
            other_files: file.files().into_iter().filter(|path| *path != file.path).collect(),
            format: (georeference.status != GeorefStatus::Bare).then_some(format),
            crs: Crs::from_spatial_ref(&georeference.spatial_ref).ok(),
            extent: georeference.extent(file.size),
        }
    }

    fn covers_same_area(&self, other: &Self) -> bool {
        let smaller_area = self.extent.area().min(other.extent.area());
        self.extent.intersection(other.extent).area() > SAME_AREA_OVERLAP * smaller_area && self.crs == other.crs
    }
}

/// Returns the paths of each mosaic. A file that belongs to no mosaic is a group by itself.
pub fn group_into_mosaics(candidates: Vec<MosaicCandidate>) -> Vec<Vec<PathBuf>> {
    let mut groups = Vec::new();
    for same_format in group_by(&candidates, |candidate| candidate.format) {
        // Where two files cover the same area, the words that differ in their paths (such as `dtm` and `dsm`) name
        // different products. Each product is a separate mosaic.
        let product_words: BTreeSet<_> =
            same_area_pairs(&same_format).flat_map(|[a, b]| &path_words(&a.path) ^ &path_words(&b.path)).collect();
        for product in group_by(same_format, |candidate| &path_words(&candidate.path) & &product_words) {
            let paths = product.iter().map(|candidate| candidate.path.clone());
            if product[0].format.is_none() || same_area_pairs(&product).next().is_some() {
                groups.extend(paths.map(|path| vec![path]));
            } else {
                groups.push(paths.collect());
            }
        }
    }
    groups
}

fn group_by<'a, K: Ord>(
    candidates: impl IntoIterator<Item = &'a MosaicCandidate>,
    key: impl Fn(&MosaicCandidate) -> K,
) -> Vec<Vec<&'a MosaicCandidate>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for candidate in candidates {
        groups.entry(key(candidate)).or_default().push(candidate);
    }
    groups.into_values().collect()
}

/// The pairs of candidates that cover the same area.
fn same_area_pairs<'a>(candidates: &'a [&'a MosaicCandidate]) -> impl Iterator<Item = [&'a MosaicCandidate; 2]> {
    let pairs = candidates.iter().enumerate().flat_map(|(index, &a)| candidates[..index].iter().map(move |&b| [a, b]));
    pairs.filter(|[a, b]| a.covers_same_area(b))
}

/// Splits a path into its sequences of letters and its sequences of digits, in lower case.
fn path_words(path: &Path) -> BTreeSet<String> {
    let text = path.to_string_lossy().to_lowercase();
    let sequences = |belongs: fn(char) -> bool| text.split(move |character| !belongs(character)).map(str::to_owned);
    sequences(char::is_alphabetic).chain(sequences(char::is_numeric)).collect()
}

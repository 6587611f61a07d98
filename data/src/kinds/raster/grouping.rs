//! Groups a folder's rasters into mosaics. The tiles of a mosaic have the same format and cover different areas.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use escarp_core::Rect;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use crate::source::{GeorefStatus, RasterFile};
use crate::space::Crs;

/// Two rasters cover the same area, and are not adjacent tiles, if they overlap by this fraction of the smaller raster.
const SAME_AREA_OVERLAP: f64 = 0.8;
/// A file is compared with at most this many others that cover its area, so that the cost grows only with their number.
const MAX_NEIGHBOURS: usize = 64;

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
    let (bare, placed): (Vec<_>, Vec<_>) = candidates.iter().partition(|candidate| candidate.format.is_none());
    let mut groups: Vec<_> = bare.iter().map(|candidate| vec![candidate.path.clone()]).collect();
    let mut pending = group_by(placed, |candidate| candidate.format);
    while let Some(same_format) = pending.pop() {
        // A file that was merged from the tiles beside it is not one of them.
        let index = ExtentIndex::new(&same_format);
        let (merged, tiles): (Vec<_>, Vec<_>) = same_format.iter().partition(|candidate| index.is_merged(candidate));
        if !merged.is_empty() {
            pending.push(merged);
        }
        for product in split_into_products(tiles) {
            let paths = product.iter().map(|candidate| candidate.path.clone());
            let index = ExtentIndex::new(&product);
            if product.iter().any(|candidate| index.same_area(candidate).next().is_some()) {
                groups.extend(paths.map(|path| vec![path]));
            } else {
                groups.push(paths.collect());
            }
        }
    }
    groups
}

/// Where two files cover the same area, the words that differ in their paths (such as `dtm` and `dsm`) name different
/// products. Each product is a separate mosaic.
fn split_into_products(tiles: Vec<&MosaicCandidate>) -> Vec<Vec<&MosaicCandidate>> {
    let index = ExtentIndex::new(&tiles);
    // A word names a product only if most of the files that have it cover another. A tile's row number does not.
    let mut covering_majority: BTreeMap<String, isize> = BTreeMap::new();
    for tile in &tiles {
        let vote = if index.same_area(tile).next().is_some() { 1 } else { -1 };
        path_words(&tile.path).into_iter().for_each(|word| *covering_majority.entry(word).or_default() += vote);
    }
    let mut product_words = BTreeSet::new();
    for tile in &tiles {
        let words = path_words(&tile.path);
        for other in index.same_area(tile) {
            let differing = (&words ^ &path_words(&other.path)).into_iter().filter(|word| covering_majority[word] > 0);
            let (numbers, names): (Vec<_>, Vec<_>) = differing.partition(|word| word.starts_with(char::is_numeric));
            product_words.extend(if names.is_empty() { numbers } else { names });
        }
    }
    group_by(tiles, |tile| &path_words(&tile.path) & &product_words)
}

/// Finds candidates by their extents.
struct ExtentIndex<'a>(RTree<GeomWithData<Rectangle<[f64; 2]>, &'a MosaicCandidate>>);

impl<'a> ExtentIndex<'a> {
    fn new(candidates: &[&'a MosaicCandidate]) -> Self {
        let entry = |&candidate: &&'a MosaicCandidate| {
            GeomWithData::new(
                Rectangle::from_corners(candidate.extent.min.into(), candidate.extent.max.into()),
                candidate,
            )
        };
        Self(RTree::bulk_load(
            candidates.iter().filter(|candidate| candidate.extent.area().is_finite()).map(entry).collect(),
        ))
    }

    /// The other candidates that cover the same area as this one, or lie within it, or hold it.
    fn same_area(&self, candidate: &MosaicCandidate) -> impl Iterator<Item = &'a MosaicCandidate> {
        let envelope = AABB::from_corners(candidate.extent.min.into(), candidate.extent.max.into());
        let nearby = self.0.locate_in_envelope_intersecting(envelope).map(|entry| entry.data);
        nearby.filter(|other| other.path != candidate.path && other.covers_same_area(candidate)).take(MAX_NEIGHBOURS)
    }

    /// Whether a file covers several smaller ones that lie side by side.
    fn is_merged(&self, candidate: &MosaicCandidate) -> bool {
        let is_smaller = |other: &&MosaicCandidate| other.extent.area() < 0.99 * candidate.extent.area();
        let covered: Vec<_> = self.same_area(candidate).filter(is_smaller).collect();
        covered.iter().any(|other| !other.covers_same_area(covered[0]))
    }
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

/// Splits a path into its sequences of letters and its sequences of digits, in lower case.
fn path_words(path: &Path) -> BTreeSet<String> {
    let text = path.to_string_lossy().to_lowercase();
    let sequences = |belongs: fn(char) -> bool| text.split(move |character| !belongs(character)).map(str::to_owned);
    sequences(char::is_alphabetic).chain(sequences(char::is_numeric)).collect()
}

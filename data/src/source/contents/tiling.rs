//! Which of a folder's rasters are tiles of one mosaic: those of one kind that lie side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::source::raster::Sheet;
use crate::space::{Crs, Rect};

/// Two rasters that share this much of the smaller are versions of one place, and not neighbours.
const SAME_PLACE: f64 = 0.8;

pub struct Candidate {
    path: PathBuf,
    /// Those that it reads, beside itself.
    pub other_files: Vec<PathBuf>,
    /// `None` for one that does not say where it lies.
    kind: Option<Kind>,
    crs: Option<Crs>,
    extent: Rect,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    band_count: usize,
    has_palette: bool,
    is_of_bytes: bool,
    /// In steps of about a fifth.
    row_height: i32,
}

impl Candidate {
    pub fn of(sheet: &Sheet) -> Self {
        let place = &sheet.place;
        let kind = Kind {
            band_count: sheet.dataset.raster_count(),
            has_palette: sheet.has_palette,
            is_of_bytes: sheet.bits == 8,
            row_height: (place.map_from_pixel.y_axis.length().log2() * 4.0).round() as i32,
        };
        Self {
            path: sheet.path.clone(),
            other_files: sheet.files().into_iter().filter(|file| *file != sheet.path).collect(),
            kind: (place.position != crate::source::Position::Bare).then_some(kind),
            crs: Crs::of(&place.reference).ok(),
            extent: place.extent(sheet.size),
        }
    }

    fn repeats(&self, other: &Self) -> bool {
        let smaller = self.extent.area().min(other.extent.area());
        self.extent.intersection(other.extent).area() > SAME_PLACE * smaller && self.crs == other.crs
    }
}

/// Every file, in groups.
pub fn mosaics(candidates: Vec<Candidate>) -> Vec<Vec<PathBuf>> {
    let mut groups = Vec::new();
    for alike in grouped(&candidates, |it| it.kind) {
        // What sets two versions of a place apart, such as `dtm` and `dsm`, sets their mosaics apart too.
        let telling: BTreeSet<_> = repeats(&alike).flat_map(|[a, b]| &words(&a.path) ^ &words(&b.path)).collect();
        for version in grouped(alike, |it| &words(&it.path) & &telling) {
            let paths = version.iter().map(|it| it.path.clone());
            if version[0].kind.is_none() || repeats(&version).next().is_some() {
                groups.extend(paths.map(|path| vec![path]));
            } else {
                groups.push(paths.collect());
            }
        }
    }
    groups
}

fn grouped<'a, K: Ord>(
    all: impl IntoIterator<Item = &'a Candidate>,
    key: impl Fn(&Candidate) -> K,
) -> Vec<Vec<&'a Candidate>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    all.into_iter().for_each(|it| groups.entry(key(it)).or_default().push(it));
    groups.into_values().collect()
}

fn repeats<'a>(all: &'a [&'a Candidate]) -> impl Iterator<Item = [&'a Candidate; 2]> {
    let pairs = all.iter().enumerate().flat_map(|(index, &one)| all[..index].iter().map(move |&other| [one, other]));
    pairs.filter(|[one, other]| one.repeats(other))
}

/// The runs of letters and the runs of digits.
fn words(path: &Path) -> BTreeSet<String> {
    let text = path.to_string_lossy().to_lowercase();
    let runs = |is_in: fn(char) -> bool| text.split(move |it| !is_in(it)).map(str::to_owned);
    runs(char::is_alphabetic).chain(runs(char::is_numeric)).collect()
}

//! Reads the triangulated surfaces (TINs) of a LandXML file, with its units and its CRS.

mod parser;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use escarp_core::{Progress, Rect, Result};
use escarp_scene::Unit;
use glam::DVec3;
use parking_lot::Mutex;
pub use parser::is_landxml;

use super::FileVersions;

const MIN_CELLS_PER_FACE: f64 = 4.0;
const MIN_CELLS_PER_SIDE: f64 = 768.0;

/// The files that layers have open. A file is read once, however many of its surfaces are layers.
static OPEN_FILES: Mutex<Vec<Weak<LandXml>>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct LandXml {
    /// The surfaces that have a visible face. Their names are unique.
    pub surfaces: Vec<Surface>,
    /// The name of the unit of coordinates.
    pub linear_unit: Option<String>,
    /// The name of the unit of heights, if the file gives them their own.
    pub elevation_unit: Option<String>,
    /// What the file states about its CRS, as EPSG codes or WKT, with the most reliable first.
    pub crs_definitions: Vec<String>,
    /// The cell size that shows the detail of the surfaces, in the unit of coordinates. They all share it, since of two
    /// DEMs the finer is shown, and the order of the layers should decide between existing and proposed ground.
    pub cell_size: f64,
    pub versions: FileVersions,
    /// How many of each other thing the file holds, such as alignments, by the singular name of the thing.
    other_contents: BTreeMap<&'static str, usize>,
    path: PathBuf,
}

/// A TIN, in the file's units.
#[derive(Default)]
pub struct Surface {
    pub name: String,
    /// Easting, northing and height.
    points: Vec<DVec3>,
    /// The visible faces, as indices into `points`.
    faces: Vec<[u32; 3]>,
    pub hidden_face_count: usize,
    /// The number of faces that were skipped because they do not name three readable points.
    pub damaged_face_count: usize,
}

impl LandXml {
    /// Reads a file, unless another layer has this version of it open.
    pub fn open(path: &Path, progress: &Progress) -> Result<Arc<Self>> {
        let versions = FileVersions::record([path]);
        let is_same = |file: &Arc<Self>| file.path == path && file.versions == versions;
        if let Some(file) = OPEN_FILES.lock().iter().filter_map(Weak::upgrade).find(is_same) {
            return Ok(file);
        }
        let file = parser::read(path, progress)?;
        let cell_size = file.surfaces.iter().filter_map(Surface::cell_size).fold(f64::INFINITY, f64::min);
        let file = Arc::new(Self { cell_size, versions, path: path.to_owned(), ..file });
        let mut open_files = OPEN_FILES.lock();
        open_files.retain(|file| file.strong_count() > 0);
        open_files.push(Arc::downgrade(&file));
        Ok(file)
    }

    /// Lists what the file holds besides TINs, such as "2 alignments, 1 parcel". `None` if there is nothing else.
    pub fn other_contents(&self) -> Option<String> {
        let describe = |(name, &count): (&&str, &usize)| match count {
            1 => format!("1 {name}"),
            _ => format!("{count} {name}s"),
        };
        let counts: Vec<_> = self.other_contents.iter().map(describe).collect();
        (!counts.is_empty()).then(|| counts.join(", "))
    }
}

impl Surface {
    /// The corners of each visible face.
    pub fn faces(&self) -> impl ExactSizeIterator<Item = [DVec3; 3]> {
        self.faces.iter().map(|face| face.map(|index| self.points[index as usize]))
    }

    /// A round cell size at which nine faces in ten are several cells wide, and the outline is smooth.
    /// `None` if no face has an area in plan.
    fn cell_size(&self) -> Option<f64> {
        let width = |face: [DVec3; 3]| {
            let [a, b, c] = face.map(DVec3::truncate);
            (b - a).perp_dot(c - a).abs() / a.distance(b).max(b.distance(c)).max(c.distance(a))
        };
        let mut widths: Vec<_> = self.faces().map(width).filter(|&width| width > 0.0).collect();
        let first_decile = widths.len().checked_sub(1)? / 10;
        let narrow_width = *widths.select_nth_unstable_by(first_decile, f64::total_cmp).1;
        let size = (narrow_width / MIN_CELLS_PER_FACE).min(self.extent().size().max_element() / MIN_CELLS_PER_SIDE);
        let power_of_ten = 10_f64.powf(size.log10().floor());
        [5.0, 2.0].into_iter().map(|digit| digit * power_of_ten).find(|&round| round <= size).or(Some(power_of_ten))
    }

    /// The bounds of the visible faces.
    pub fn extent(&self) -> Rect {
        Rect::bounding(self.faces().flatten().map(DVec3::truncate))
    }
}

/// The length of a unit that the LandXML schema names.
pub fn unit_length_m(name: &str) -> Option<f64> {
    match name.to_lowercase().as_str() {
        "ussurveyfoot" => Some(Unit::SurveyFoot.metres()),
        "mile" | "miles" => Some(1609.344),
        name => Unit::from_name(name).map(Unit::metres),
    }
}

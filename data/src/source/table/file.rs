//! Finding and opening the tables of a vector file, as users really save one.

use std::path::{Path, PathBuf};

use gdal::vector::LayerAccess;
use gdal::{Dataset, DatasetOptions, GdalOpenFlags};
use tempfile::TempDir;

use crate::source::{VECTOR_EXTENSIONS, driver, has_extension};
use crate::{Error, Result};

const CSV_OPTIONS: [&str; 7] = [
    "X_POSSIBLE_NAMES=x,lon,lng,long,longitude,east,easting,point_x,x_coord,xcoord",
    "Y_POSSIBLE_NAMES=y,lat,latitude,north,northing,point_y,y_coord,ycoord",
    "Z_POSSIBLE_NAMES=z",
    "GEOM_POSSIBLE_NAMES=wkt,geometry,geom",
    "AUTODETECT_TYPE=YES",
    "AUTODETECT_SIZE_LIMIT=0",
    // Filters compare numbers, but a code like 007 is shown as it was written.
    "KEEP_SOURCE_COLUMNS=YES",
];

/// Where GDAL finds one table.
pub struct Address {
    pub name: String,
    file: PathBuf,
    index: usize,
    /// Holds a mended copy, if the user's file cannot be read as it is.
    _copy: Option<TempDir>,
}

impl Address {
    /// The tables that have shapes. Of several, those that are empty are left out.
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for mut file in members(path)? {
            let copy = with_index(&mut file).map_err(|error| Error::file(path, error))?;
            let dataset = open(&file, path)?;
            let is_wanted = |(_, layer): &(usize, gdal::vector::Layer)| {
                let repeats_a_line = has_extension(&file, &["gpx"]) && layer.name().ends_with("_points");
                layer.defn().geom_fields().next().is_some() && !repeats_a_line
            };
            let mut layers: Vec<_> = dataset.layers().enumerate().filter(is_wanted).collect();
            if layers.len() > 1 {
                layers.retain_mut(|(_, layer)| {
                    layer.features().any(|it| it.geometry().is_some_and(|it| it.has_gdal_ptr() && !it.is_empty()))
                });
            }
            let mut copy = copy;
            for (index, layer) in layers {
                let mut names =
                    (1..).map(|count| if count == 1 { layer.name() } else { format!("{} {count}", layer.name()) });
                let name = names.find(|name| found.iter().all(|other: &Self| other.name != *name)).unwrap_or_default();
                found.push(Self { name, file: file.clone(), index, _copy: copy.take() });
            }
        }
        Ok(found)
    }

    /// `path` is the file as the user knows it.
    pub fn open(&self, path: &Path) -> Result<gdal::vector::OwnedLayer> {
        open(&self.file, path)?.into_layer(self.index).map_err(|error| Error::file(path, driver::explain(&error)))
    }

    pub fn is_a(&self, extensions: &[&str]) -> bool {
        has_extension(&self.file, extensions)
    }
}

/// The file itself, or the vector files in a zip.
fn members(path: &Path) -> Result<Vec<PathBuf>> {
    if !has_extension(path, &["zip"]) {
        return Ok(vec![path.to_owned()]);
    }
    driver::initialise();
    let archive = PathBuf::from(format!("/vsizip/{{{}}}", path.display()));
    let mut names = gdal::vsi::read_dir(&archive, true)
        .map_err(|_| Error::file(path, "it is not a whole zip file; fetch it again"))?;
    // macOS adds a file of its own, whose name begins with a dot, for each real one.
    let is_hidden = |name: &Path| name.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    names.retain(|name| {
        has_extension(name, &VECTOR_EXTENSIONS) && !has_extension(name, &["zip", "json"]) && !is_hidden(name)
    });
    names.sort();
    Ok(names.into_iter().map(|name| archive.join(name)).collect())
}

/// GDAL can rebuild a missing .shx, but writes it beside the .shp; so it is given a copy.
fn with_index(file: &mut PathBuf) -> std::io::Result<Option<TempDir>> {
    let is_indexed = ["shx", "SHX"].iter().any(|extension| file.with_extension(extension).exists());
    if !has_extension(file, &["shp"]) || !file.exists() || is_indexed {
        return Ok(None);
    }
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(file.file_name().unwrap_or_default());
    std::fs::copy(&file, &copy)?;
    for side in ["dbf", "DBF", "prj", "PRJ", "cpg", "CPG"].into_iter().filter(|it| file.with_extension(it).exists()) {
        std::fs::copy(file.with_extension(side), copy.with_extension(side))?;
    }
    // A failure shows again, with its cause, when the copy is opened.
    driver::with_option("SHAPE_RESTORE_SHX", || drop(open(&copy, file)));
    *file = copy;
    Ok(Some(folder))
}

fn open(file: &Path, path: &Path) -> Result<Dataset> {
    driver::initialise();
    let open_flags = GdalOpenFlags::GDAL_OF_VECTOR | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR;
    let open_options = has_extension(file, &["csv", "tsv"]).then_some(&CSV_OPTIONS[..]);
    Dataset::open_ex(file, DatasetOptions { open_flags, open_options, ..Default::default() }).map_err(|error| {
        let cause = driver::explain(&error);
        Error::file(path, format!("it is not a whole vector file; fetch or export it again ({cause})"))
    })
}

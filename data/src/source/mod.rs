//! Users' files, opened and understood: what each holds, where it lies, and how to read it.

mod colors;
pub(crate) mod driver;
mod elevation;
mod feature;
mod georeference;
mod model;
mod patch;
mod placed;
mod raster;
mod swatch;
mod table;

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

pub use driver::BLOCK_CACHE_BYTES;
pub(crate) use feature::number;
pub use feature::{Feature, Part};
pub use model::{CadLayer, Model};
pub(crate) use patch::{Patch, Sample};
pub use placed::Placed;
pub use raster::Raster;
pub use swatch::{find_swatch, read_swatch};
pub use table::{Field, Table};

use crate::scene::{Edit, Layer, Role, Scene};
use crate::site::Opened;
use crate::space::Crs;
use crate::{Error, Result};

pub const VECTOR_EXTENSIONS: [&str; 11] =
    ["shp", "gpkg", "geojson", "json", "kml", "kmz", "gpx", "csv", "tsv", "fgb", "zip"];
pub const MODEL_EXTENSIONS: [&str; 5] = ["dxf", "dwg", "glb", "gltf", "obj"];

#[derive(Clone)]
pub enum Source {
    Raster(Arc<Raster>),
    Table(Arc<Table>),
    Model(Arc<Model>),
}

/// What was worked out about a file, for the user to check.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// What was decided, and why.
    pub notes: Vec<String>,
    /// What had to be guessed, and how to correct it.
    pub warnings: Vec<String>,
}

impl Source {
    /// Reads a model whole; of any other file, little more than its header.
    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let metadata = std::fs::metadata(path).map_err(|error| Error::file(path, error))?;
        if metadata.is_file() && metadata.len() == 0 {
            return Err(Error::file(path, "the file is empty; download or export it again"));
        }
        let raster = || Raster::open(layer).map(|raster| Self::Raster(Arc::new(raster)));
        let table = || Table::open(layer).map(|table| Self::Table(Arc::new(table)));
        let source = match layer.role {
            _ if has_extension(path, &MODEL_EXTENSIONS) => Self::Model(Arc::new(Model::open(layer)?)),
            Some(Role::Elevation | Role::Imagery) => raster()?,
            Some(Role::Vector) => table()?,
            // A GeoPackage may hold tiles and no features.
            _ if has_extension(path, &["gpkg"]) => table().or_else(|fault| raster().map_err(|_| fault))?,
            _ if has_extension(path, &VECTOR_EXTENSIONS) => table()?,
            _ => raster()?,
        };
        match layer.role.filter(|&role| role != source.role()) {
            Some(role) => Err(Error::file(path, format!("its role is {}, and cannot be {role}", source.role()))),
            None => Ok(source),
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Raster(raster) => raster.role(),
            Self::Table(_) => Role::Vector,
            Self::Model(_) => Role::Model,
        }
    }

    /// A table or a model may state none.
    pub fn crs(&self) -> Option<&Crs> {
        match self {
            Self::Raster(raster) => Some(&raster.crs),
            Self::Table(table) => table.crs.as_ref(),
            Self::Model(model) => model.crs.as_ref(),
        }
    }

    pub fn findings(&self) -> &Findings {
        match self {
            Self::Raster(raster) => &raster.findings,
            Self::Table(table) => &table.findings,
            Self::Model(model) => &model.findings,
        }
    }
}

/// The edits that give a layer to each table, of files that hold several. This reads those
/// that are not open already.
pub fn splits(scene: &Scene, earlier: &Opened) -> Vec<Edit> {
    let may_split = |layer: &&Layer| {
        layer.table.is_none()
            && earlier.layer(layer.id).is_none_or(|open| open.layer.path != layer.path)
            && has_extension(&layer.path, &["gpkg", "kml", "kmz", "gpx", "zip"])
    };
    // A file that fails is reported when it is opened.
    let tables = |layer: &Layer| Table::names_in(&layer.path).ok().filter(|names| names.len() > 1);
    scene.layers.iter().filter(may_split).filter_map(|layer| Some(Edit::SplitLayer(layer.id, tables(layer)?))).collect()
}

pub(crate) fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension().is_some_and(|found| any_of.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// Text that changes whenever the file does.
fn stamp(path: &Path) -> String {
    let version = std::fs::metadata(path).map(|file| (file.len(), file.modified().unwrap_or(SystemTime::UNIX_EPOCH)));
    format!("{:?} {:?}", std::fs::canonicalize(path).ok(), version.ok())
}

//! Users' files, opened and understood: what each holds, where it lies, and how to read it.

mod archive;
mod contents;
pub(crate) mod driver;
mod feature;
mod model;
mod raster;
mod remote;
mod stamps;
mod swatch;
mod table;
mod vertical;

use std::path::Path;
use std::sync::Arc;

pub use contents::layers_in;
pub(crate) use driver::TILED_CACHE_BYTES;
pub use driver::{BLOCK_CACHE_BYTES, Libraries};
pub(crate) use feature::number;
pub use feature::{Feature, Part};
pub use model::{CadLayer, Model};
pub(crate) use raster::{Claim, Patch, Sample, Sampling, Window};
pub use raster::{Mosaic, Placed, Position, Raster, VoidHint};
pub(crate) use remote::host;
pub use remote::{RESPITE, is_url, is_web_map};
pub use stamps::Stamps;
pub use swatch::{find_swatch, read_swatch};
pub(crate) use table::coordinate;
pub use table::{Field, Table};

use crate::pyramid::Cache;
use crate::scene::{Layer, Role};
use crate::space::{Crs, Rect};
use crate::{Error, Result};

pub const RASTER_EXTENSIONS: [&str; 19] = [
    "tif", "tiff", "vrt", "img", "asc", "hgt", "dem", "bil", "flt", "grd", "nc", "dt0", "dt1", "dt2", "xyz", "jp2",
    "png", "jpg", "jpeg",
];
pub const VECTOR_EXTENSIONS: [&str; 12] =
    ["shp", "gpkg", "geojson", "json", "kml", "kmz", "gpx", "csv", "tsv", "fgb", "gml", "gdb"];
pub const MODEL_EXTENSIONS: [&str; 5] = ["dxf", "dwg", "glb", "gltf", "obj"];

#[derive(Clone)]
pub enum Source {
    Raster(Arc<Mosaic>),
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

impl Findings {
    /// Adds those that are new.
    pub(crate) fn merge(&mut self, other: Self) {
        for (known, found) in [(&mut self.notes, other.notes), (&mut self.warnings, other.warnings)] {
            for text in found {
                if !known.contains(&text) {
                    known.push(text);
                }
            }
        }
    }
}

impl Source {
    /// Reads a model whole; of most other files, little more than the header.
    pub fn open(layer: &Layer, cache: &Cache) -> Result<Self> {
        let path = &layer.path;
        contents::check(layer)?;
        let raster = || Mosaic::open(layer, cache).map(|mosaic| Self::Raster(Arc::new(mosaic)));
        let table = || Table::open(layer).map(|table| Self::Table(Arc::new(table)));
        let source = match layer.role {
            _ if !layer.parts.is_empty() || layer.variable.is_some() || is_web_map(path) => raster()?,
            _ if has_extension(path, &MODEL_EXTENSIONS) => Self::Model(Arc::new(Model::open(layer)?)),
            Some(Role::Vector) => table()?,
            // A GeoPackage may hold tiles and no features, and text may be a grid.
            _ if has_extension(path, &["gpkg", "txt"]) => table().or_else(|fault| raster().map_err(|_| fault))?,
            _ if has_extension(path, &VECTOR_EXTENSIONS) => table()?,
            _ => raster()?,
        };
        match (layer.role, source) {
            (Some(Role::Elevation), Self::Table(it)) => Ok(Self::Raster(Arc::new(Mosaic::of_table(&it, layer)?))),
            (Some(Role::Elevation), Self::Model(it)) => Ok(Self::Raster(Arc::new(Mosaic::of_model(&it, layer)?))),
            (Some(role), source) if role != source.role() => {
                Err(Error::file(path, format!("its role is {}, and cannot be {role}", source.role())))
            }
            (_, source) => Ok(source),
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Raster(mosaic) => mosaic.main().role(),
            Self::Table(_) => Role::Vector,
            Self::Model(_) => Role::Model,
        }
    }

    /// `None` if the file states none, and none was set.
    pub fn crs(&self) -> Option<&Crs> {
        match self {
            Self::Raster(mosaic) => (mosaic.position == Position::Known).then(|| &mosaic.main().crs),
            Self::Table(table) => table.crs.as_ref(),
            Self::Model(model) => model.crs.as_ref(),
        }
    }

    /// The bounds in the file's own coordinates, or those that a drawing's GEODATA gives.
    pub fn extent(&self) -> Rect {
        match self {
            Self::Raster(mosaic) => mosaic.extent(),
            Self::Table(table) => table.extent,
            Self::Model(model) => {
                let map_from_model = model.map_from_model.unwrap_or_default();
                Rect::around(model.bounds().corners().map(|at| map_from_model.transform_point3(at).truncate()))
            }
        }
    }

    pub fn findings(&self) -> &Findings {
        match self {
            Self::Raster(mosaic) => &mosaic.findings,
            Self::Table(table) => &table.findings,
            Self::Model(model) => &model.findings,
        }
    }

    pub fn stamps(&self) -> &Stamps {
        match self {
            Self::Raster(mosaic) => &mosaic.stamps,
            Self::Table(table) => &table.stamps,
            Self::Model(model) => &model.stamps,
        }
    }
}

pub fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    let found = without_query(path).extension();
    found.is_some_and(|found| any_of.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

pub(crate) fn without_query(path: &Path) -> &Path {
    path.to_str().filter(|_| is_url(path)).and_then(|url| url.split_once('?')).map_or(path, |(file, _)| file.as_ref())
}

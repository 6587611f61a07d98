//! Users' files, opened and understood: what each holds, where it lies, and how to read it.

mod colors;
pub(crate) mod driver;
mod elevation;
mod georeference;
mod patch;
mod placed;
mod raster;
mod shapes;
mod swatch;

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

pub use driver::BLOCK_CACHE_BYTES;
pub(crate) use patch::{Patch, Sample};
pub use placed::Placed;
pub use raster::Raster;
pub use shapes::Shapes;
pub use swatch::{find_swatch, read_swatch};

use crate::scene::{Layer, Role};
use crate::space::Crs;
use crate::{Error, Result};

#[derive(Clone)]
pub enum Source {
    Raster(Arc<Raster>),
    Shapes(Arc<Shapes>),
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
    /// Reads the file's header, and no more.
    pub fn open(layer: &Layer) -> Result<Self> {
        let path = &layer.path;
        let metadata = std::fs::metadata(path).map_err(|error| Error::file(path, error))?;
        if metadata.is_file() && metadata.len() == 0 {
            return Err(Error::file(path, "the file is empty; download or export it again"));
        }
        let is_shapefile = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("shp"));
        match (is_shapefile, layer.role) {
            (false, _) if layer.water => Err(Error::file(path, "only a layer of polygons can be water")),
            (true, None | Some(Role::Vector)) => Ok(Self::Shapes(Arc::new(Shapes::open(layer)?))),
            (true, Some(role)) => Err(Error::file(path, format!("a shapefile cannot be {role}"))),
            (false, _) => Ok(Self::Raster(Arc::new(Raster::open(layer)?))),
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Raster(raster) => raster.role(),
            Self::Shapes(_) => Role::Vector,
        }
    }

    /// A shapefile may state none.
    pub fn crs(&self) -> Option<&Crs> {
        match self {
            Self::Raster(raster) => Some(&raster.crs),
            Self::Shapes(shapes) => shapes.crs.as_ref(),
        }
    }

    pub fn findings(&self) -> &Findings {
        match self {
            Self::Raster(raster) => &raster.findings,
            Self::Shapes(shapes) => &shapes.findings,
        }
    }
}

/// Text that changes whenever the file does.
fn stamp(path: &Path) -> String {
    let version = std::fs::metadata(path).map(|file| (file.len(), file.modified().unwrap_or(SystemTime::UNIX_EPOCH)));
    format!("{:?} {:?}", std::fs::canonicalize(path).ok(), version.ok())
}

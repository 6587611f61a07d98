//! What can go wrong, in words that name the file, the cause and the way out.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("cannot set {key}: {cause}")]
    Setting { key: String, cause: String },
    #[error("{0}")]
    Crs(String),
    #[error("cannot write the tile cache: {0}; free some space or set ESCARP_CACHE_DIR")]
    Cache(String),
    #[error("there is no ground to draw on; add an elevation file, such as a GeoTIFF DEM")]
    NoElevation,
    #[error("{0} (in look.materials)")]
    Materials(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn cache(cause: impl Display) -> Self {
        Self::Cache(cause.to_string())
    }

    pub fn materials(cause: impl Display) -> Self {
        Self::Materials(cause.to_string())
    }

    /// The layer's file that is at fault, if one is.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            _ => None,
        }
    }
}

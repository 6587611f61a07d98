//! What can go wrong, in words that name the file, the cause and the way out.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// A setting of the file's layer would let it open.
    #[error("{}: {cause}", path.display())]
    Unsettled { path: PathBuf, cause: String },
    #[error("{}: it cannot be fetched ({cause}); check the URL and the connection", path.display())]
    Offline { path: PathBuf, cause: String },
    #[error("cannot set {key}: {cause}")]
    Setting { key: String, cause: String },
    #[error("{0}")]
    Crs(String),
    #[error("cannot write the tile cache: {0}; free some space or set ESCARP_CACHE_DIR")]
    Cache(String),
    #[error("there is no elevation; add an elevation file, such as a GeoTIFF DEM")]
    NoElevation,
    /// An item cannot be worked out as it stands.
    #[error("{0}")]
    Analysis(String),
    #[error("{0} (in look.materials)")]
    Materials(String),
    #[error("Escarp failed while {0}, which is a fault in it; please report it")]
    Bug(&'static str),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn unsettled(path: &Path, cause: impl Display) -> Self {
        Self::Unsettled { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn damaged(path: &Path, cause: impl Display) -> Self {
        Self::file(path, format!("the file is damaged or cut short; fetch it again ({cause})"))
    }

    /// It names the file alone, which may be in a scratch folder.
    pub(crate) fn unwritten(path: &Path, cause: impl Display) -> Self {
        Self::file(path.file_name().map_or(path, Path::new), format!("it cannot be written ({cause})"))
    }

    /// A fault of a tile, as one of the mosaic in this folder.
    pub(crate) fn within(self, folder: &Path) -> Self {
        let tile = self.path().and_then(|path| path.strip_prefix(folder).ok()).filter(|it| it.file_name().is_some());
        match (&self, tile) {
            (Self::File { cause, .. }, Some(tile)) => Self::file(folder, format!("{}: {cause}", tile.display())),
            _ => self,
        }
    }

    /// A panic would otherwise leave those who wait for `work` waiting for ever.
    pub fn catching<T>(doing: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(Err(Self::Bug(doing)))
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
            Self::File { path, .. } | Self::Unsettled { path, .. } | Self::Offline { path, .. } => Some(path),
            _ => None,
        }
    }
}

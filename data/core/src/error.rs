//! The error type of Escarp's libraries. A message names the file, the cause and, where possible, the remedy.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A file cannot be read or written, or its contents are invalid.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// A file cannot be opened with its layer's current settings, but the user can fix that by changing a setting.
    #[error("{}: {cause}", path.display())]
    Unsettled { path: PathBuf, cause: String },
    /// A remote source cannot be reached.
    #[error("{}: {}", path.display(), offline_message(path, cause))]
    Offline { path: PathBuf, cause: String },
    /// A setting or a command-line flag has an unknown key or an invalid value.
    #[error("cannot set {key}: {cause}")]
    Setting { key: String, cause: String },
    /// A CRS is invalid, or there is no transform between two CRSs.
    #[error("{0}")]
    Crs(String),
    /// The tile cache cannot be written.
    #[error("cannot write the tile cache: {0}; free some space or set ESCARP_CACHE_DIR")]
    Cache(String),
    #[error("there is no elevation; add an elevation file, such as a GeoTIFF DEM")]
    NoElevation,
    /// An analysis or a film cannot be computed from its current inputs.
    #[error("{0}")]
    Analysis(String),
    /// The terrain materials that `look.materials` names cannot be loaded.
    #[error("{0} (in look.materials)")]
    Materials(String),
    /// An internal failure, such as a caught panic. The text says what Escarp was doing.
    #[error("Escarp failed while {0}, which is a fault in it; please report it")]
    Bug(&'static str),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Creates an [`Error::File`].
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    /// Creates an [`Error::Unsettled`].
    pub fn needs_setting(path: &Path, cause: impl Display) -> Self {
        Self::Unsettled { path: path.to_owned(), cause: cause.to_string() }
    }

    /// An error about a file whose contents cannot be decoded.
    pub fn damaged(path: &Path, cause: impl Display) -> Self {
        Self::file(path, format!("the file is damaged or cut short; fetch it again ({cause})"))
    }

    /// A write error. If the disk has no room, that is given in place of `cause`, so call this before removing what
    /// has been written.
    pub fn write_failed(path: &Path, cause: impl Display) -> Self {
        let lack_of_space = path.parent().and_then(crate::disk::lack_of_space);
        Self::file(path, format!("it cannot be written: {}", lack_of_space.map_or(cause.to_string(), str::to_owned)))
    }

    /// Turns an error about one file in a mosaic's `folder` into an error about the mosaic, which names that file in
    /// its cause. Other errors are returned unchanged.
    pub fn for_mosaic(self, folder: &Path) -> Self {
        let relative_path = self.path().and_then(|path| path.strip_prefix(folder).ok());
        let tile = relative_path.filter(|path| path.file_name().is_some());
        match (&self, tile) {
            (Self::File { cause, .. }, Some(tile)) => Self::file(folder, format!("{}: {cause}", tile.display())),
            _ => self,
        }
    }

    /// Runs `work`, and turns a panic into [`Error::Bug`], so that threads that wait for the result do not hang.
    /// `activity` completes the sentence "Escarp failed while ...".
    pub fn catch_panic<T>(activity: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(Err(Self::Bug(activity)))
    }

    /// Creates an [`Error::Cache`].
    pub fn cache(cause: impl Display) -> Self {
        Self::Cache(cause.to_string())
    }

    /// Creates an [`Error::Materials`].
    pub fn materials(cause: impl Display) -> Self {
        Self::Materials(cause.to_string())
    }

    /// The path or URL that the error is about, if there is one.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } | Self::Unsettled { path, .. } | Self::Offline { path, .. } => Some(path),
            _ => None,
        }
    }
}

pub(crate) fn offline_message(path: &Path, cause: &str) -> String {
    if crate::location::is_peer_location(path) {
        return format!("another person's layer cannot be fetched now: {cause}");
    }
    format!("it cannot be fetched ({cause}); check the URL and the connection")
}

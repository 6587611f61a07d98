//! The items of `escarp_data` in release 0.1.

use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use escarp_data::{Error, Result, give_way_to_frames};

const _: fn(PathBuf, String) -> Error = |path, cause| Error::File { path, cause };
const _: fn(PathBuf, String) -> Error = |path, cause| Error::Unsettled { path, cause };
const _: fn(PathBuf, String) -> Error = |path, cause| Error::Offline { path, cause };
const _: fn(String, String) -> Error = |key, cause| Error::Setting { key, cause };
const _: fn(String) -> Error = Error::Crs;
const _: fn(String) -> Error = Error::Cache;
const _: fn(String) -> Error = Error::Analysis;
const _: fn(String) -> Error = Error::Materials;
const _: fn(&'static str) -> Error = Error::Bug;
variants!(Error: File { .. }, Unsettled { .. }, Offline { .. }, Setting { .. }, Crs(..), Cache(..), NoElevation, Analysis(..), Materials(..), Bug(..), Cancelled);
fn error_file(path: &Path, cause: impl Display) -> Error {
    Error::file(path, cause)
}
fn error_catching<T>(doing: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    Error::catching(doing, work)
}
fn error_materials(cause: impl Display) -> Error {
    Error::materials(cause)
}
const _: fn(&Error) -> Option<&Path> = Error::path;
implements!(Error: Clone, Debug, Display, std::error::Error, PartialEq, Send, Sync);

const _: fn(Result<()>) -> std::result::Result<(), Error> = |value| value;

const _: fn() = give_way_to_frames;

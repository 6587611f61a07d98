//! Records where this process has unpacked each archive, so that any reader can find a file by the user's own path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::RwLock;

/// The unpacked copy of each archive or file, by the user's path.
static COPIES: RwLock<BTreeMap<PathBuf, PathBuf>> = RwLock::new(BTreeMap::new());
/// The user's path of each copy.
static ORIGINALS: RwLock<BTreeMap<PathBuf, PathBuf>> = RwLock::new(BTreeMap::new());

/// From now on, `original` is read from `copy`.
pub fn record(original: &Path, copy: &Path) {
    COPIES.write().insert(original.to_owned(), copy.to_owned());
    record_sidecar(original, copy);
}

/// Records a copy that is read only as the sidecar of another copy.
pub fn record_sidecar(original: &Path, copy: &Path) {
    ORIGINALS.write().insert(copy.to_owned(), original.to_owned());
}

/// Where a file is read from: its place in an unpacked copy, or else the path itself.
pub fn to_copy(path: &Path) -> PathBuf {
    replace_longest_prefix(path, &COPIES.read())
}

/// The inverse of [`to_copy`].
pub fn to_original(path: &Path) -> PathBuf {
    replace_longest_prefix(path, &ORIGINALS.read())
}

fn replace_longest_prefix(path: &Path, replacements: &BTreeMap<PathBuf, PathBuf>) -> PathBuf {
    let replace = |prefix| Some(replacements.get(prefix)?.iter().chain(path.strip_prefix(prefix).ok()?).collect());
    path.ancestors().find_map(replace).unwrap_or_else(|| path.to_owned())
}

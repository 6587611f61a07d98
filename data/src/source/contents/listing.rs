//! The files in a folder or a zip file, and in those within it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::source::{archive, has_extension};
use crate::{Error, Result};

const MOST_FILES: usize = 100_000;
/// A zip file can hold itself.
const MOST_NESTED_ARCHIVES: usize = 2;

pub fn is_container(path: &Path) -> bool {
    archive::is_archive(path) || (path.is_dir() && !has_extension(path, &["gdb"]))
}

/// In order. Datasets that are folders themselves appear once.
pub fn files_in(container: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut open, mut seen) = (Vec::new(), vec![container.to_owned()], 0);
    while let Some(next) = open.pop() {
        let found = match entries(&next) {
            Ok(found) => found,
            Err(cause) if next == container => return Err(Error::file(container, cause)),
            Err(_) => {
                files.push(next);
                continue;
            }
        };
        seen += found.len();
        if seen > MOST_FILES {
            let cause = format!("it holds more than {MOST_FILES} files, which is the limit; open a part of it");
            return Err(Error::file(container, cause));
        }
        for path in found.into_iter().filter(|path| !path.strip_prefix(&next).unwrap_or(path).iter().any(is_hidden)) {
            let depth = path.ancestors().filter(|it| archive::is_archive(it)).count();
            let may_enter = is_container(&path) && depth <= MOST_NESTED_ARCHIVES;
            if may_enter { &mut open } else { &mut files }.push(path);
        }
    }
    let mut files: Vec<_> = files.iter().filter_map(|path| dataset_of(path)).map(Path::to_owned).collect();
    files.sort();
    files.dedup();
    Ok(files)
}

fn entries(container: &Path) -> Result<Vec<PathBuf>, String> {
    if archive::is_archive(container) {
        return archive::members(container);
    }
    let paths = std::fs::read_dir(container).map_err(|error| error.to_string())?.flatten().map(|entry| entry.path());
    // A link to a folder may lead in a circle.
    Ok(paths.filter(|path| !(path.is_symlink() && path.is_dir())).collect())
}

/// macOS adds a file of its own, whose name begins with a dot, for each real one.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// A file geodatabase is opened by its folder, and an ArcInfo grid by its header.
fn dataset_of(path: &Path) -> Option<&Path> {
    let is_header = path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("hdr"));
    let geodatabase = path.ancestors().find(|it| has_extension(it, &["gdb"]));
    geodatabase.or((is_header || !has_extension(path, &["adf"])).then_some(path))
}

//! Tells which files of a list belong to another in it, as when all the files of a shapefile are opened.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use escarp_core::location::{has_format, without_gzip};

use crate::source::archive::{MAPINFO_EXTENSIONS, SIDECAR_EXTENSIONS};

pub struct Sidecars {
    /// The paths, without extensions, of the files that are not sidecars themselves.
    main_stems: HashSet<PathBuf>,
    /// The same for MapInfo tables, whose parts have extensions that other formats use too.
    mapinfo_stems: HashSet<PathBuf>,
}

impl Sidecars {
    pub fn among(paths: &[PathBuf]) -> Self {
        let stems = |is_wanted: fn(&Path) -> bool| {
            paths.iter().filter(|path| is_wanted(path)).map(|path| without_gzip(path).with_extension("")).collect()
        };
        Self {
            main_stems: stems(|path| !has_format(path, &SIDECAR_EXTENSIONS)),
            mapinfo_stems: stems(|path| has_format(path, &["tab"])),
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        // A sidecar's name may keep the main file's extension, as in `dem.tif.aux.xml`.
        let shorter = |path: &PathBuf| path.extension().map(|_| path.with_extension(""));
        let mut stems = std::iter::successors(shorter(&without_gzip(path).into()), shorter);
        match has_format(path, &MAPINFO_EXTENSIONS) {
            true => stems.any(|stem| self.mapinfo_stems.contains(&stem)),
            false => has_format(path, &SIDECAR_EXTENSIONS) && stems.any(|stem| self.main_stems.contains(&stem)),
        }
    }
}

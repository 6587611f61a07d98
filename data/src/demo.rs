//! The demo project, whose files are embedded in the binary: a DEM of Colorado's Elk Mountains, with a fictional trail,
//! lake, forest and hut.

use std::io::Write;
use std::path::{Path, PathBuf};

use escarp_core::{Error, Progress, Result};
use escarp_scene::{Assignment, Author, Document, Project};

use crate::cache::Cache;
#[cfg(not(without_compat))]
pub use crate::compat::demo::*;
use crate::kinds::{discover_layers, kind_fields};

/// The attribution of the demo's DEM.
pub const CREDIT: &str = "Elevation: USGS 3DEP. The trail, lake, forest and hut are made up.";
/// The subfolder of the cache into which the demo is unpacked.
const FOLDER: &str = "demo";

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../demo/", $name)).as_slice())),*] };
}

const FILES: [(&str, &[u8]); 8] = embedded![
    "elk-mountains.tif",
    "illustrative-trail.shp",
    "illustrative-trail.shx",
    "illustrative-trail.prj",
    "illustrative-lake.geojson",
    "illustrative-forest.csv",
    "illustrative-hut.dxf",
    "summits.geojson"
];

const SETTINGS: [&str; 6] = [
    "layers.illustrative-forest.crs=EPSG:4326",
    "layers.illustrative-lake.water=true",
    "layers.illustrative-forest.symbol=conifer",
    "layers.illustrative-hut.placements=[{at=[-107.05935,38.9460],heading=75}]",
    "layers.summits.color=#ffffff",
    "layers.illustrative-trail.color=#ff6a2b",
];

/// Writes the demo's files into the cache, so that they open like any other data. Returns the path of each layer.
pub fn unpack(cache: &Cache) -> Result<Vec<PathBuf>> {
    let folder = cache.writable_folder().map_err(Error::cache)?.join(FOLDER);
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(&folder)?;
        for (name, bytes) in FILES {
            // Identical files are not rewritten: a new modification time would invalidate their cached tiles.
            if !std::fs::read(folder.join(name)).is_ok_and(|existing| existing == bytes) {
                let mut file = tempfile::NamedTempFile::new_in(&folder)?;
                file.write_all(bytes)?;
                file.persist(folder.join(name))?;
            }
        }
        Ok(())
    };
    write().map_err(Error::cache)?;
    let layers = FILES.iter().filter(|(name, _)| !name.ends_with(".prj") && !name.ends_with(".shx"));
    Ok(layers.map(|(name, _)| folder.join(name)).collect())
}

/// Unpacks the demo again if the document uses demo files that are missing. That happens when a project was saved from
/// the demo and the cache was then cleared.
pub(crate) fn unpack_if_missing(document: &Document, cache: &Cache) {
    let is_demo_file = |path: &Path| FILES.iter().any(|(name, _)| path.ends_with(Path::new(FOLDER).join(name)));
    if document.layers.iter().any(|layer| is_demo_file(&layer.path) && !layer.path.exists()) {
        // An error can be ignored here, because the layers will report their missing files.
        unpack(cache).ok();
    }
}

/// Unpacks the demo, and returns its project with the layers styled.
pub fn project(cache: &Cache) -> Result<Project> {
    let mut project = Project::default();
    let layers = discover_layers(&unpack(cache)?, cache, &Progress::default())?;
    project.document.draft(Author::LOCAL).add_layers(layers);
    let credit = format!("layers.elk-mountains.attribution={CREDIT}");
    for setting in SETTINGS.into_iter().chain([&*credit]) {
        setting.parse::<Assignment>().expect("each is a key and a value").apply(&mut project, kind_fields)?;
    }
    Ok(project)
}

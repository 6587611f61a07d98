//! The demo that ships inside the binary: Colorado's Elk Mountains, with a trail, a lake, a forest and a hut
//! that are made up.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::pyramid::Cache;
use crate::scene::{Edit, Scene, Setting};
use crate::{Error, Result};

pub const CREDIT: &str = "Elevation: USGS 3DEP. The trail, lake, forest and hut are made up.";
/// Within the cache.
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

/// Unpacks the demo into the cache, so that it opens like any user's data, and lists its layers.
pub fn unpack(cache: &Cache) -> Result<Vec<PathBuf>> {
    let folder = cache.workable().map_err(Error::cache)?.join(FOLDER);
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(&folder)?;
        for (name, bytes) in FILES {
            // An untouched file keeps its time stamp, and with it its cached tiles.
            if !std::fs::read(folder.join(name)).is_ok_and(|found| found == bytes) {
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

/// A project that was saved from the demo outlasts the cache.
pub(crate) fn restore(scene: &Scene, cache: &Cache) {
    let is_ours = |path: &Path| FILES.iter().any(|(name, _)| path.ends_with(Path::new(FOLDER).join(name)));
    if scene.layers.iter().any(|layer| is_ours(&layer.path) && !layer.path.exists()) {
        // If it fails, the layers say that their files are missing.
        unpack(cache).ok();
    }
}

pub fn scene(cache: &Cache) -> Result<Scene> {
    let mut scene = Scene::default();
    scene.apply(Edit::AddLayers(crate::source::layers_in(&unpack(cache)?)));
    let credit = format!("layers.elk-mountains.attribution={CREDIT}");
    for setting in SETTINGS.into_iter().chain([&*credit]) {
        scene.apply(setting.parse::<Setting>().expect("each is a key and a value").edit(&scene)?);
    }
    Ok(scene)
}

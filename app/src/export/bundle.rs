//! An output with side files, such as a shapefile. All are written in a folder of their own, and then moved into place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use escarp_data::scene::{Layer, Scene};
use tempfile::TempDir;

use super::draft::{failure, folder_for};

/// What other programs leave beside a file, and would take to be about its successor.
const STALE: [(&str, &[&str]); 2] =
    [("shp", &["qix", "sbn", "sbx", "qpj", "shp.xml"]), ("tif", &["tif.aux.xml", "tif.ovr", "tfw"])];

pub struct Bundle {
    scratch: TempDir,
    path: PathBuf,
    inputs: Vec<PathBuf>,
}

/// Fails if a file is one that the scene reads.
pub fn spare_inputs(scene: &Scene, path: &Path) -> Result<()> {
    spare(&inputs(scene), path)
}

fn inputs(scene: &Scene) -> Vec<PathBuf> {
    let files =
        |it: &Layer| it.parts.iter().map(|part| it.path.join(part)).chain([it.path.clone()]).collect::<Vec<_>>();
    scene.layers.iter().flat_map(files).filter_map(|file| file.canonicalize().ok()).collect()
}

fn spare(inputs: &[PathBuf], path: &Path) -> Result<()> {
    let is_input = path.canonicalize().is_ok_and(|existing| inputs.contains(&existing));
    ensure!(!is_input, "{}: it is one of the inputs; choose another name for the output", path.display());
    Ok(())
}

impl Bundle {
    pub fn new(scene: &Scene, path: &Path) -> Result<Self> {
        let (inputs, is) = (inputs(scene), |kind| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(kind)));
        spare(&inputs, path)?;
        // Both keep their CRS in a side file of the same name.
        let rival = match path.with_extension("prj").exists() {
            _ if is("csv") => Some(path.with_extension("shp")),
            true if is("shp") && !path.exists() => Some(path.with_extension("csv")),
            _ => None,
        };
        if let Some(rival) = rival.filter(|rival| rival.exists()) {
            bail!("{}: its .prj file would be that of {}; choose another name", path.display(), rival.display());
        }
        let scratch = tempfile::Builder::new().prefix(".escarp").tempdir_in(folder_for(path)?);
        Ok(Self { scratch: scratch.with_context(|| failure(path))?, path: path.to_owned(), inputs })
    }

    /// Where to write the main file.
    pub fn draft(&self) -> PathBuf {
        self.scratch.path().join(self.path.file_name().unwrap_or_default())
    }

    pub fn publish(self) -> Result<()> {
        let names =
            std::fs::read_dir(&self.scratch)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
        names.iter().try_for_each(|name| spare(&self.inputs, &self.path.with_file_name(name)))?;
        for name in names {
            let path = self.path.with_file_name(&name);
            std::fs::rename(self.scratch.path().join(name), &path).with_context(|| failure(&path))?;
            let stale = STALE.iter().filter(|(main, _)| path.extension().is_some_and(|it| it == *main));
            stale.flat_map(|(_, sides)| *sides).for_each(|side| _ = std::fs::remove_file(path.with_extension(side)));
        }
        Ok(())
    }
}

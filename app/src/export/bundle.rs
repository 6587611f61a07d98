//! An output with side files, such as a shapefile. All are written in a folder of their own, and then moved into place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use escarp_data::scene::{Layer, Scene};
use escarp_data::source::has_extension;
use tempfile::TempDir;

use super::draft::{failure, folder_for};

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
        let (inputs, is) = (inputs(scene), |kind| has_extension(path, &[kind]));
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
        for name in &names {
            let path = self.path.with_file_name(name);
            std::fs::rename(self.scratch.path().join(name), &path).with_context(|| failure(&path))?;
            // GDAL may have just written one of these itself, for a CRS that the file cannot hold.
            let is_fresh = |side: &PathBuf| names.iter().any(|name| side.file_name() == Some(name.as_os_str()));
            for side in side_files(&path).into_iter().filter(|side| !is_fresh(side)) {
                _ = std::fs::remove_file(side);
            }
        }
        Ok(())
    }
}

/// What other programs leave beside a file, and would take to be about its successor.
fn side_files(path: &Path) -> Vec<PathBuf> {
    let (in_place, added): (&[&str], &[&str]) = if has_extension(path, &["shp"]) {
        (&["qix", "sbn", "sbx", "qpj"], &["xml"])
    } else if has_extension(path, &["tif"]) {
        (&["tfw"], &["aux.xml", "ovr"])
    } else if has_extension(path, &["tiff"]) {
        (&[], &["aux.xml", "ovr"])
    } else {
        (&[], &[])
    };
    let in_place = in_place.iter().map(|side| path.with_extension(side));
    in_place.chain(added.iter().map(|side| path.with_added_extension(side))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_side_files_go_and_new_ones_stay() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.tif", "b.TIF", "c.tiff"] {
            let path = folder.path().join(name);
            let [notes, overviews] = ["aux.xml", "ovr"].map(|side| path.with_added_extension(side));
            for side in [&notes, &overviews] {
                std::fs::write(side, "old").unwrap();
            }
            let bundle = Bundle::new(&Scene::default(), &path).unwrap();
            for file in [bundle.draft(), bundle.draft().with_added_extension("aux.xml")] {
                std::fs::write(file, "new").unwrap();
            }
            bundle.publish().unwrap();
            assert!(std::fs::read(notes).unwrap() == b"new" && !overviews.exists(), "{name}");
        }
    }
}

//! Reading and writing a project file as a `Scene`. That is written in format 2, which alone holds all of a `Scene`:
//! a later format would drop the name in a reference to a layer that does not exist.

use std::path::{Path, PathBuf};

use escarp_scene::compat::{make_paths_relative, read_toml};
pub use escarp_scene::project::{EXTENSION, is_project};
use escarp_scene::{Document, Layer, Project, no_layer_kinds};
use serde::Serialize;

use super::Scene;
use crate::{Error, Result};

const FORMAT: i64 = 2;

#[derive(Serialize)]
struct SceneFile {
    format: i64,
    #[serde(flatten)]
    scene: Scene,
}

/// The project among a user's files, if there is one, and the layers in the other files.
#[doc(hidden)]
#[deprecated(note = "use `escarp_data::kinds::discover`")]
#[inline]
pub fn and_layers(paths: &[PathBuf]) -> Result<(Option<Scene>, Vec<Layer>)> {
    let (projects, files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_project(path));
    if let Some(second) = projects.get(1) {
        return Err(Error::file(second, "only one project can be opened at a time"));
    }
    Ok((projects.first().map(|path| read(path)).transpose()?, crate::compat::source::layers_in(&files)))
}

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Project::read`")]
#[inline]
pub fn read(path: &Path) -> Result<Scene> {
    let project = Project::read(path, no_layer_kinds)?;
    let mut file = read_toml(path)?;
    let is_released_format = file.remove("format").and_then(|format| format.as_integer()) <= Some(FORMAT);
    match file.try_into::<Scene>() {
        Ok(scene) if is_released_format => Ok(with_paths_of(scene, project.document)),
        _ => Ok(Scene::from_project(&project)),
    }
}

/// The text to write to a project file at `path`.
#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Project::to_text`")]
#[inline]
pub fn text(scene: &Scene, path: &Path) -> Result<String> {
    let mut document = scene.to_document();
    make_paths_relative(&mut document, path)?;
    let file = SceneFile { format: FORMAT, scene: with_paths_of(scene.clone(), document) };
    toml::to_string(&file).map_err(|error| Error::file(path, error))
}

/// `document` has the same layers as `scene`.
#[inline]
fn with_paths_of(mut scene: Scene, document: Document) -> Scene {
    for (layer, entry) in scene.layers.iter_mut().zip(document.layers) {
        layer.path = entry.layer.path;
        layer.parts = entry.layer.parts;
        layer.style.model = entry.layer.style.model;
    }
    scene.look.materials = document.look.materials;
    scene
}

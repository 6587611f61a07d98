//! Reading and writing a project file as a `Scene`.

use std::path::{Path, PathBuf};

pub use escarp_scene::project::{EXTENSION, is_project};
use escarp_scene::{Layer, Project, no_layer_kinds};

use super::Scene;
use crate::{Error, Result};

/// The project among a user's files, if there is one, and the layers in the other files.
#[doc(hidden)]
#[deprecated(note = "use `escarp_data::kinds::discover`")]
pub fn and_layers(paths: &[PathBuf]) -> Result<(Option<Scene>, Vec<Layer>)> {
    let (projects, files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_project(path));
    if let Some(second) = projects.get(1) {
        return Err(Error::file(second, "only one project can be opened at a time"));
    }
    Ok((projects.first().map(|path| read(path)).transpose()?, crate::compat::source::layers_in(&files)))
}

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Project::read`")]
pub fn read(path: &Path) -> Result<Scene> {
    Ok(Scene::from_project(&Project::read(path, no_layer_kinds)?))
}

/// The text to write to a project file at `path`.
#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Project::to_text`")]
pub fn text(scene: &Scene, path: &Path) -> Result<String> {
    scene.to_project().to_text(path)
}

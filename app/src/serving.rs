//! What `escarp serve` and the window both give a server: a renderer, and the scene's name.

use std::path::Path;

use escarp_core::Wake;
use escarp_data::site::LoadedLayers;
use escarp_plan::{FrameRenderer, RenderError};
use escarp_scene::MachineSettings;

/// A renderer on a device of its own, so that browsers do not delay the window's frames.
pub fn create_renderer(machine: &MachineSettings, wake: Wake) -> Result<Box<FrameRenderer>, RenderError> {
    Ok(Box::new(crate::renderer::create_renderer(machine, wake)?))
}

/// The title that visitors see: the name of the project's file, or else that of a DEM or another layer that is shown.
pub fn scene_name(project_path: Option<&Path>, loaded: &LoadedLayers) -> String {
    let project_name = project_path.and_then(Path::file_stem).map(|stem| stem.display().to_string());
    let shown = loaded.layers.iter().filter(|open| open.is_shown());
    let layer_name = shown.min_by_key(|open| open.dem().is_none()).map(|open| open.layer.name.clone());
    project_name.or(layer_name).unwrap_or_else(|| "Escarp".into())
}

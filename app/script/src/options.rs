//! What the program gives a script server.

use std::path::{Path, PathBuf};

use escarp_data::site::LoadedLayers;
use escarp_engine::export::{ExportError, ExportInput, Exporter};
use escarp_peer::PeerOptions;

type CreateExporter = fn(ExportInput) -> Result<Exporter, ExportError>;
type NameScene = fn(Option<&Path>, &LoadedLayers) -> String;

/// The settings of a [`ScriptServer`](crate::ScriptServer).
#[derive(Clone)]
#[non_exhaustive]
pub struct ScriptOptions {
    /// The folder in which scripts look for running instances. It is made if it is missing.
    pub folder: PathBuf,
    /// Whether a user works in the scene, whose unsaved changes a script must not discard by accident.
    pub has_window: bool,
    /// The defaults for a script that shares or joins a scene.
    pub peer: PeerOptions,
    pub(crate) create_exporter: CreateExporter,
    pub(crate) name_scene: NameScene,
}

impl ScriptOptions {
    /// `create_exporter` is first called when a script renders, on that script's thread. `name_scene` gives a scene's
    /// title, from its project file and its layers.
    pub fn new(create_exporter: CreateExporter, name_scene: NameScene) -> Self {
        let folder = std::env::var_os("ESCARP_SCRIPT_DIR").filter(|folder| !folder.is_empty());
        let folder = folder.map_or_else(crate::socket::default_folder, PathBuf::from);
        Self { folder, has_window: false, peer: PeerOptions::default(), create_exporter, name_scene }
    }
}

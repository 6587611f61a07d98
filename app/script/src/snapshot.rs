//! The scene as of the last poll. Scripts read this, and so need not wait for a frame.

use std::path::PathBuf;
use std::sync::Arc;

use escarp_core::{Error, Result};
use escarp_data::pyramid::Cache;
use escarp_data::site::{LoadedLayers, Site};
use escarp_engine::Session;
use escarp_scene::{Author, Document, MachineSettings, ViewState};
use glam::UVec2;

pub struct SceneSnapshot {
    /// The effective document.
    pub document: Arc<Document>,
    pub view: ViewState,
    pub machine: MachineSettings,
    pub author: Author,
    pub loaded: Arc<LoadedLayers>,
    pub cache: Cache,
    pub is_loading: bool,
    pub project_path: Option<PathBuf>,
    /// The size of the owner's view, in pixels.
    pub size: UVec2,
}

impl SceneSnapshot {
    pub fn new(session: &Session, size: UVec2) -> Self {
        Self {
            document: session.document().clone(),
            view: session.view().clone(),
            machine: session.machine(),
            author: session.author(),
            loaded: session.loaded().clone(),
            cache: session.cache().clone(),
            is_loading: session.is_loading() || session.startup_error().is_some(),
            project_path: session.project_path().map(Into::into),
            size,
        }
    }

    pub fn site(&self) -> Result<&Arc<Site>> {
        self.loaded.site.as_ref().ok_or(Error::NoElevation)
    }
}

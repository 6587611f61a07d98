//! Builds the detail textures on another thread, when a frame first needs them.

use std::path::PathBuf;

use escarp_core::{Result, Task, Wake};

use super::build::{BuiltMaterials, build_materials};
use super::{MaterialColors, MippedLayer};
use crate::FrameRequest;

pub struct MaterialLoader {
    colors: MaterialColors,
    /// The user's folder, if any, in the last request. The outer `None` means that there has been no request.
    requested_folder: Option<Option<PathBuf>>,
    task: Option<Task<BuiltMaterials>>,
    wake: Wake,
}

impl MaterialLoader {
    pub fn new(wake: Wake) -> Self {
        Self { colors: MaterialColors::default(), requested_folder: None, task: None, wake }
    }

    /// The colours that go with the textures that were last received.
    pub fn colors(&self) -> MaterialColors {
        self.colors
    }

    /// Starts building the textures for the request's look, unless they were the last requested or a build is in
    /// progress.
    pub fn request(&mut self, request: &FrameRequest) {
        let folder = &request.document.look.materials;
        if self.requested_folder.as_ref() != Some(folder) && self.task.is_none() {
            self.requested_folder = Some(folder.clone());
            let folder = folder.clone();
            let source = request.content.materials.clone();
            self.task = Some(Task::spawn("building materials", self.wake.clone(), move |progress| {
                build_materials(folder.as_deref(), source.as_deref(), progress)
            }));
        }
    }

    pub fn is_pending(&self) -> bool {
        self.task.is_some()
    }

    /// Returns the textures, or the error, if their build has just ended.
    pub fn receive(&mut self) -> Option<Result<Vec<MippedLayer>>> {
        Some(Task::take_finished(&mut self.task)?.map(|BuiltMaterials { colors, layers }| {
            self.colors = colors;
            layers
        }))
    }
}

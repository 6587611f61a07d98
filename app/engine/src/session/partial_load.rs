//! Shows the terrain and the other layers that are ready, while the running load is held up by a slow layer.

use escarp_core::Task;
use escarp_data::site::{LayerStatus, PartialLoad};
use escarp_scene::LayerEntry;
use glam::UVec2;

use super::Session;

impl Session {
    /// The layer whose files are being opened, and the fraction of that work that is done. The fraction stays zero for
    /// a format whose reader reports no progress.
    pub fn opening_layer(&self) -> Option<(&LayerEntry, f32)> {
        let load = self.loader.running.as_ref()?;
        Some((self.document().layer(load.input.monitor.current_layer()?)?, load.task.progress().fraction_done()))
    }

    /// Whether some layer of the document has not been opened yet, so that the site lacks it.
    pub fn has_unopened_layers(&self) -> bool {
        self.document().layers.iter().any(|entry| self.loaded.status(entry) == LayerStatus::Loading)
    }

    /// Applies a finished partial load, and starts to wait for the next. Returns true if the camera was moved.
    pub(super) fn poll_partial_load(&mut self, size: UVec2) -> bool {
        let Some(load) = &mut self.loader.running else { return false };
        // An error is left for the whole load to report.
        let has_moved_camera = match Task::take_finished(&mut load.partial_task) {
            Some(Ok(partial)) => self.accept_partial_load(partial, size),
            _ => false,
        };
        if self.has_unopened_layers()
            && let Some(load) = self.loader.running.as_mut().filter(|load| load.partial_task.is_none())
        {
            let input = load.input.clone();
            load.partial_task = Some(Task::spawn("showing the open layers", self.wake.callback(), move |progress| {
                input.monitor.wait_for_partial_load(input.request(), progress)
            }));
        }
        has_moved_camera
    }

    fn accept_partial_load(&mut self, partial: PartialLoad, size: UVec2) -> bool {
        self.opener.fallback = None;
        let previous = self.replace_loaded(partial.loaded, partial.height_range);
        let may_refit_camera = self.loader.has_new_files || self.view().pose.is_none();
        let has_moved_camera = self.align_with_site(previous.site.as_deref(), partial.has_chosen_frame, size);
        // The camera is fitted again if the remaining layers make the site larger.
        self.loader.has_new_files = may_refit_camera;
        // The document may have taken the partial site's frame, which is no reason to start the load again.
        let document = self.document().clone();
        self.loader.running.iter_mut().for_each(|load| load.document = document.clone());
        has_moved_camera
    }
}

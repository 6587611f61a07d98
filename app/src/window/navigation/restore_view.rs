//! Restores the view that is stored in an exported image's metadata. A task reads the file.

use std::path::PathBuf;

use escarp_data::export::EmbeddedView;

use super::CameraMove;
use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::task::LatestTask;

#[derive(Default)]
pub struct RestoreView {
    /// The image whose view has been asked for, until it has been read.
    path: Option<PathBuf>,
    task: LatestTask<PathBuf, EmbeddedView>,
}

impl RestoreView {
    pub fn start(&mut self, path: PathBuf) {
        self.path = Some(path);
    }

    pub fn is_busy(&self) -> bool {
        self.path.is_some()
    }

    /// Applies the stored view and sun once the file has been read.
    pub fn poll(&mut self, context: &PanelContext, actions: &mut Actions) {
        let Some(path) = self.path.clone() else { return };
        let latest = self.task.request(context.wake, path.clone(), move |_| EmbeddedView::read(&path));
        match (latest, context.site()) {
            (None, _) => return,
            (Some((_, Ok(embedded))), Some(site)) => {
                let saved_view = embedded.to_saved_view(context.document, &site.frame);
                actions.edit(context, |draft| draft.sun = embedded.sun.clone());
                actions.push(Action::Camera(CameraMove::Restore(Box::new(saved_view))));
            }
            (Some((_, Ok(_))), None) => {}
            (Some((_, Err(error))), _) => actions.report(error.clone()),
        }
        self.path = None;
        self.task.cancel();
    }
}

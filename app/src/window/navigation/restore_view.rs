//! Restores the view that is stored in an exported image's metadata. The file is read on another thread.

use std::path::PathBuf;

use eframe::egui;
use escarp_data::export::StoredView;
use escarp_data::scene::Edit;

use crate::window::Window;
use crate::window::task::WindowTask;

#[derive(Default)]
pub struct RestoreView(pub WindowTask<escarp_data::Result<StoredView>>);

impl RestoreView {
    pub fn start(&mut self, path: PathBuf) {
        self.0.start(move || StoredView::read(&path));
    }
}

/// Applies the stored view and sun once the file has been read.
pub fn poll_restore_view(ui: &egui::Ui, window: &mut Window) {
    match window.navigation.restore_view.0.poll(ui).zip(window.session.site()) {
        Some((Ok(stored), site)) => {
            let bookmark = stored.bookmark_in(&site.frame);
            window.camera_mover().go_to_bookmark(&bookmark);
            window.session.apply(Edit::SetSun(stored.sun));
        }
        Some((Err(error), _)) => window.notices.error(error),
        None => {}
    }
}
